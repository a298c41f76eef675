"""The job `retype`: give a type to a fact whose words suggested none."""

from ...base.errors import InvalidError
from ...pages.kinds import KINDS
from .kind import Answer, Data, Due, Kind, Workplace

LATEST = 20
_TYPES = [kind for kind in KINDS if kind != "rule"]  # a rule is injected everywhere, so no model makes one unasked


def _due(place: Workplace) -> Due:
    survey = place.survey
    guessed = [page for page in survey.current if page.type == "fact" and page.flag("inferred")]
    for page in sorted(guessed, key=lambda page: -page.modified)[:LATEST]:
        if page.path in survey.statements and page.path in survey.own:
            yield page.path, {"statement": survey.statements[page.path]}


def _apply(place: Workplace, path: str, data: Data, answer: Answer) -> None:
    if (kind := answer.get("type")) not in _TYPES:
        raise InvalidError(f"The answer needs 'type': one of {', '.join(_TYPES)}.")
    with place.store.change(f"Correct the type of {path}") as change:
        change.set(path, type=kind, inferred=None)


RETYPE = Kind(
    _due,
    f'Which type fits the statement: {", ".join(_TYPES)}? Answer as {{"type": "..."}}.',
    _apply,
    changes_beliefs=True,
)
