"""The job `consolidate`: sum up the minor facts that maintenance has grouped on one page."""

from ...facts.edits import sources_hash
from ...index.queries.links import targets
from ...pages import edit
from .kind import Answer, Data, Due, Kind, Workplace, drawn_from

SUMMARY_CHARS = 600


def _due(place: Workplace) -> Due:
    survey = place.survey
    for page in survey.current:
        if page.type == "insight" and page.text("source") == "consolidation" and page.path in survey.own:
            members = targets(place.store.db, page.path, "derived_from")
            if facts := [survey.statements[path] for path in members if path in survey.statements]:
                yield page.path, {"facts": facts}


def _apply(place: Workplace, path: str, data: Data, answer: Answer) -> None:
    store, summary = place.store, drawn_from(data, answer.get("summary"), "summary", SUMMARY_CHARS)
    with store.change(f"Sum up {path}") as change:
        without_summary = change.page(path).text.partition("\n## Summary")[0]
        change.write(path, edit.append(without_summary, f"\n## Summary\n\n{summary}"))
        change.set(path, sources_hash=sources_hash(store, targets(store.db, path, "derived_from")))


CONSOLIDATE = Kind(_due, 'Say what these facts say together, adding nothing, as {"summary": "..."}.', _apply)
