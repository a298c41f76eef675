"""Keep a prompt's private parts and secrets out of whatever an agent says or runs afterwards."""

from collections.abc import Collection

from ...hosts.log import Distilled, Edited, Ran, Spoke, Step
from ...index.session_state import PRIVATE_WORDS, PrivateWords
from ...privacy.mask import secret_values
from ...privacy.private_tags import fingerprints, without_repeats
from ...store.store import Store
from ...text.prompt import without_injections
from .notes import LIVE_SECONDS


def private_words(store: Store, session: str | None = None) -> set[str]:
    """The fingerprints of one session, or else of all that are under way."""
    if session is None:
        rows = [row for row in store.usage.rows(PRIVATE_WORDS) if store.now - row.time < LIVE_SECONDS]
    else:
        rows = store.usage.rows(PRIVATE_WORDS, session=session)
    return {fingerprint for row in rows for fingerprint in row.fingerprints.split()}


def without_private_words(store: Store, session: str, steps: list[Step]) -> list[Step]:
    """A part that is among the steps counts from its place on, so that earlier turns stay as they were recorded."""
    typed = [_typed(step) for step in steps]
    noted, here = private_words(store, session), set[str]().union(*typed)
    if here - noted:
        store.usage.put(PRIVATE_WORDS, PrivateWords(session, " ".join(noted | here), store.now))
    known, hidden = noted - here, []
    for step, own in zip(steps, typed, strict=True):
        hidden.append(_hidden(step, known) if known else step)
        known |= own
    return hidden


def _typed(step: Step) -> set[str]:
    if isinstance(step, Spoke) and step.speaker == "user":
        text = without_injections(step.text)
        return fingerprints(text, secret_values(text))
    return set()


def _hidden(step: Step, known: Collection[str]) -> Step:
    """What users type without the tags is their own choice."""
    match step:
        case Ran():
            return Ran(without_repeats(step.command, known), without_repeats(step.output, known), step.has_failed)
        case Edited():
            return Edited(without_repeats(step.file, known))
        case Distilled() | Spoke(speaker="assistant") | Spoke(is_dialog=True):
            return step._replace(text=without_repeats(step.text, known))
    return step
