"""The job `judge`: say whether the newer of two facts replaces the older. Conflicts come first, then the nearest."""

from ...base import dates
from ...base.errors import InvalidError
from ...compare.disagreements import disagreements, may_have_replaced, sync_conflicts
from ...facts.settle import settle
from ...store.authority import is_newer, said_order
from .kind import Answer, Data, Due, JobKind, Workplace

AT_A_TIME = 10
_BETWEEN = "\n"  # the two paths of a job's target; no path holds it


def _due(place: Workplace) -> Due:
    store, survey = place.store, place.survey
    verdicts = [found.verdict for found in disagreements(store, survey.current) if found.relation != "same"]
    pairs = [(verdict.runner_up, verdict.winner) for verdict in verdicts]
    pairs += [(pair.older.path, pair.newer.path) for pair in may_have_replaced(store)]
    copies = {copy.path for _, copy in sync_conflicts(store)}
    for pair in pairs:
        if all(path in survey.statements and path not in copies for path in pair):
            first, second = (survey.pages[path] for path in pair)
            if is_newer(store.db, first, second):
                first, second = second, first
            sides = {
                side: {"text": survey.statements[page.path], "date": dates.day(said_order(page)[0])}
                for side, page in (("first", first), ("second", second))
            }
            yield f"{first.path}{_BETWEEN}{second.path}", sides


def _apply(place: Workplace, pair: str, data: Data, answer: Answer) -> None:
    verdict = answer.get("keep")
    if verdict not in ("first", "second", "both"):
        raise InvalidError("The answer needs 'keep': first, second or both.")
    first, second = pair.split(_BETWEEN)
    winner, loser = (second, first) if verdict == "second" else (first, second)
    settle(place.store, winner, loser, keep_both=verdict == "both", reason="judged by a model")


JUDGE = JobKind(
    _due,
    "The second statement came after the first. Can both be true now? If so, or if you cannot tell, keep both. "
    'If not, keep the one that holds. Answer as {"keep": "first" or "second" or "both"}.',
    _apply,
    most=AT_A_TIME,
    changes_facts=True,
)
