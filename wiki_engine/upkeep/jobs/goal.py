"""The job `goal`: warn a live session that has drifted from what it set out to do."""

from ...base.errors import InvalidError
from ...pages.transcript import turns_of
from ...sessions.learn.waiting import sessions_in
from .kind import Answer, Data, Due, Kind, Workplace

EVERY_TURNS, LAST_TURNS = 10, 6  # each new turn must not make the job due again
GOAL_CHARS, TURN_CHARS = 200, 500


def _due(place: Workplace) -> Due:
    for session in sessions_in(place.store, place.project):
        if not session.has_ended:
            turns = turns_of(place.store.page(session.last.path))
            said = [f"{turn.speaker}: {turn.text[:TURN_CHARS]}" for turn in turns]
            if settled := said[: len(said) // EVERY_TURNS * EVERY_TURNS]:
                yield session.last.path, {"goal": settled[:1], "latest": settled[-LAST_TURNS:]}


def _apply(place: Workplace, path: str, data: Data, answer: Answer) -> None:
    if not isinstance(answer.get("drifted"), bool):
        raise InvalidError("The answer needs 'drifted': true or false.")
    warning = f"The conversation may have drifted from its goal ({data['goal'][0][:GOAL_CHARS]})."
    place.store.usage.set_note(f"warning {path}", warning if answer["drifted"] else "")


GOAL = Kind(_due, 'Has the conversation drifted from its goal? Answer as {"drifted": true or false}.', _apply)
