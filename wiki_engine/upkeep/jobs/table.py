"""Every kind of job, in the order that they are offered. The longer ones have modules of their own."""

from ...base.errors import InvalidError
from ...facts.edits import sources_hash
from ...index.queries.links import targets
from ...pages import edit
from ...pages.page import content_hash
from ...pages.transcript import turns_of
from ...sessions.learn.keep import apply_answer
from ...sessions.learn.prompt import prompt_for
from ...sessions.learn.waiting import batches, is_full, sessions_in
from ...skills import job
from ...sources.memories.files import instructions_in
from .judge import JUDGE
from .kind import Answer, Data, Due, JobKind, Workplace, drawn_from
from .research import RESEARCH
from .spending import spent_today

SUMMARY_CHARS = 600
EVERY_TURNS, LAST_TURNS = 10, 6  # each new turn must not make the job due again
GOAL_CHARS, TURN_CHARS = 200, 500


def _learn_due(place: Workplace) -> Due:
    for parts in batches(place.store, place.project):
        shown = "\n".join(str(line) for part in parts for line in part.lines)
        extents = [(part.session.first.path, part.start, part.end) for part in parts]
        yield parts[0].session.first.path, {"extents": extents, "shown": content_hash(shown.encode()), "_parts": parts}


def _learn_prompt(place: Workplace, data: Data) -> str:
    return prompt_for(place.project, data["_parts"], instructions_in(place.project.settings.root))


def _learn_apply(place: Workplace, path: str, data: Data, answer: Answer) -> object:
    instructions = instructions_in(place.project.settings.root)
    return apply_answer(place.store, place.project, data["_parts"], answer, instructions)


def _consolidate_due(place: Workplace) -> Due:
    """The pages on which maintenance has grouped minor facts, to be summed up."""
    survey = place.survey
    for page in survey.current:
        if page.type == "insight" and page.text("source") == "consolidation" and page.path in survey.own:
            members = targets(place.store.db, page.path, "derived_from")
            if facts := [survey.statements[path] for path in members if path in survey.statements]:
                yield page.path, {"facts": facts}


def _consolidate_apply(place: Workplace, path: str, data: Data, answer: Answer) -> None:
    store, summary = place.store, drawn_from(data, answer.get("summary"), "summary", SUMMARY_CHARS)
    with store.change(f"Sum up {path}") as change:
        without_summary = change.page(path).text.partition("\n## Summary")[0]
        change.write(path, edit.append(without_summary, f"\n## Summary\n\n{summary}"))
        change.set(path, sources_hash=sources_hash(store, targets(store.db, path, "derived_from")))


def _goal_due(place: Workplace) -> Due:
    """The live sessions, which are warned if they have drifted from what they set out to do."""
    for session in sessions_in(place.store, place.project):
        if not session.has_ended:
            turns = turns_of(place.store.page(session.last.path))
            said = [f"{turn.speaker}: {turn.text[:TURN_CHARS]}" for turn in turns]
            if settled := said[: len(said) // EVERY_TURNS * EVERY_TURNS]:
                yield session.last.path, {"goal": settled[:1], "latest": settled[-LAST_TURNS:]}


def _goal_apply(place: Workplace, path: str, data: Data, answer: Answer) -> None:
    if not isinstance(answer.get("drifted"), bool):
        raise InvalidError("The answer needs 'drifted': true or false.")
    warning = f"The conversation may have drifted from its goal ({data['goal'][0][:GOAL_CHARS]})."
    place.store.usage.set_note(f"warning {path}", warning if answer["drifted"] else "")


JOBS = {
    "learn": JobKind(
        _learn_due,
        _learn_prompt,
        _learn_apply,
        most=1,  # each call is told what the one before it learned
        is_noted=False,
        can_wait=lambda place, data: spent_today(place.project).calls > 0 and not is_full(data["_parts"]),
    ),
    "judge": JUDGE,
    "consolidate": JobKind(
        _consolidate_due,
        'Say what these facts say together, adding nothing, as {"summary": "..."}.',
        _consolidate_apply,
    ),
    "skill": JobKind(
        lambda place: job.due(place.store),
        job.PROMPT,
        lambda place, target, data, answer: job.apply(place.store, target, data, answer),
    ),
    "goal": JobKind(
        _goal_due, 'Has the conversation drifted from its goal? Answer as {"drifted": true or false}.', _goal_apply
    ),
    "research": RESEARCH,
}
