"""The job `learn`: find what lasts in the sessions that wait."""

from ...pages.page import content_hash
from ...sessions.learn.keep import apply_answer
from ...sessions.learn.prompt import prompt_for
from ...sessions.learn.waiting import batches, is_full
from ...sources.memories.files import instructions_in
from .kind import Answer, Data, Due, Kind, Workplace
from .spending import spent_today


def _due(place: Workplace) -> Due:
    for parts in batches(place.store, place.project):
        shown = "\n".join(str(line) for part in parts for line in part.lines)
        extents = [(part.session.first.path, part.start, part.end) for part in parts]
        yield parts[0].session.first.path, {"extents": extents, "shown": content_hash(shown.encode()), "_parts": parts}


def _prompt(place: Workplace, data: Data) -> str:
    return prompt_for(place.project, data["_parts"], instructions_in(place.project.settings.root))


def _apply(place: Workplace, path: str, data: Data, answer: Answer) -> object:
    instructions = instructions_in(place.project.settings.root)
    return apply_answer(place.store, place.project, data["_parts"], answer, instructions)


LEARN = Kind(
    _due,
    _prompt,
    _apply,
    most=1,  # each call is told what the one before it learned
    is_noted=False,
    can_wait=lambda place, data: spent_today(place.project).calls > 0 and not is_full(data["_parts"]),
)
