"""Make turns of what was spoken, and tell which of them a session's pages do not hold yet."""

from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from ...base.settings import Settings
from ...hosts.log import Spoke, Step
from ...pages.page import Page
from ...pages.transcript import Turn, storable, turns_of
from ...privacy.mask import masked
from ...privacy.private_tags import without_private
from ...text.prompt import own_words, without_injections

TURN_CHARS = 100_000


class Said(NamedTuple):
    turn: Turn
    time: float  # 0 if unknown
    is_choice: bool = False  # an answer in a dialog, whose question and options a model worded


def words_of(spoke: Spoke) -> str:
    """Without injected context or private parts."""
    text = storable(spoke.text)
    return storable(own_words(text) if spoke.speaker == "user" else without_private(without_injections(text)))


def said_in(steps: Iterable[Step], settings: Settings) -> list[Said]:
    """The turns as they are stored. Each is masked whole, since half of a secret is not recognised."""
    return [
        Said(
            Turn(step.speaker, _both_ends(masked(settings, text, strict=True))),
            step.time,
            step.is_dialog and " -> " in text,
        )
        for step in steps
        if isinstance(step, Spoke) and (text := words_of(step))
    ]


def _both_ends(text: str) -> str:
    if len(text) <= TURN_CHARS:
        return text
    head, tail = text[: TURN_CHARS // 2], text[-TURN_CHARS // 2 :]
    return storable(f"{head}\n\n[… {len(text) - TURN_CHARS:,} characters were left out …]\n\n{tail}")


def held_by(pages: Iterable[Page]) -> Counter[Turn]:
    return Counter(turn for page in pages for turn in turns_of(page))


def take_unrecorded(said: list[Said], held: Counter[Turn]) -> list[Said]:
    """The turns that are not held. Each that is uses up its count, so that something said twice is held twice."""
    unrecorded = []
    for item in said:
        if held[item.turn] > 0:
            held[item.turn] -= 1
        else:
            unrecorded.append(item)
    return unrecorded


def closes(turns: list[Turn], answer: Turn) -> bool:
    """Whether the turns already end with this answer, which a host may have split or joined."""
    last = list(takewhile(lambda turn: turn.speaker != "user", reversed(turns)))
    return " ".join(answer.text.split()) in " ".join(word for turn in reversed(last) for word in turn.text.split())
