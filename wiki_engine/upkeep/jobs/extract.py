"""The job `extract`: find the lasting facts and rules in what the user said in a session."""

from ...base.errors import InvalidError
from ...facts.remember import keep_all
from ...facts.statements import Item
from .conversations import TURN_CHARS, conversations
from .kind import FACT_CHARS, Answer, Data, Due, Kind, Workplace, drawn_from, listed

LAST_TURNS = 40
_SOURCE = "agent:model"


def _due(place: Workplace) -> Due:
    for talk in conversations(place) if place.store.settings.capture else ():
        own = [turn.text[:TURN_CHARS] for turn in talk.turns if turn.speaker == "user"]
        if own and talk.has_ended:
            yield talk.page.path, {"user_said": own[-LAST_TURNS:]}


def _apply(place: Workplace, path: str, data: Data, answer: Answer) -> None:
    if "facts" not in answer and "rules" not in answer:
        raise InvalidError("The answer needs 'facts' and 'rules': two lists, which may be empty.")
    items: list[Item] = []
    for fact in listed(answer, "facts"):
        items.append((drawn_from(data, fact, "facts", FACT_CHARS), {"source": _SOURCE}))
    for rule in listed(answer, "rules"):
        items.append((drawn_from(data, rule, "rules", FACT_CHARS), {"source": _SOURCE, "type": "rule"}))
    keep_all(place.project, items, said_at=place.store.record(path).recorded)


EXTRACT = Kind(
    _due,
    "List the lasting facts that the user stated about themselves or their work, and their standing instructions. "
    'Leave out questions and one-off requests. Use their words, as {"facts": ["..."], "rules": ["..."]}.',
    _apply,
)
