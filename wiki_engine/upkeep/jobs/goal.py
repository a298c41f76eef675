"""The job `goal`: warn a live session that has drifted from what it set out to do."""

from ...base.errors import InvalidError
from .conversations import conversations, said
from .kind import Answer, Data, Due, Kind, Workplace

LAST_TURNS = 6
GOAL_CHARS = 200


def _due(place: Workplace) -> Due:
    for talk in conversations(place):
        if talk.settled and not talk.has_ended:
            latest = talk.turns[: talk.settled][-LAST_TURNS:]
            yield talk.page.path, {"goal": said(talk.turns[:1]), "latest": said(latest)}


def _apply(place: Workplace, path: str, data: Data, answer: Answer) -> None:
    if not isinstance(answer.get("drifted"), bool):
        raise InvalidError("The answer needs 'drifted': true or false.")
    warning = f"The conversation may have drifted from its goal ({data['goal'][0][:GOAL_CHARS]})."
    place.store.usage.set_note(f"warning {path}", warning if answer["drifted"] else "")


GOAL = Kind(_due, 'Has the conversation drifted from its goal? Answer as {"drifted": true or false}.', _apply)
