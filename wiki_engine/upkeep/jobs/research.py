"""The job `research`: turn the results of a web search into pending, untrusted facts."""

import json

from ...base.errors import InvalidError
from ...base.replies import Reply
from ...facts.remember import keep_all
from ...facts.statements import Details, Item
from ...models.web import search_web
from ...store.store import Store
from .kind import Answer, Data, Due, JobKind, Workplace, drawn_from

KEPT_TOPICS, MOST_FACTS, FACT_CHARS = 20, 20, 300
_NOTE = "research"


class Researched(Reply):
    topic: str
    results: int


def research(store: Store, topic: str) -> Researched:
    """Search the web for a topic, and queue a job that turns the results into pending, untrusted facts.

    Args:
        topic: What to look up. It is sent to a search engine.
    """
    if not store.settings.research:
        raise InvalidError("Research is off. The user can set research = true in their own config.")
    results = search_web(topic)
    queued = _queued(store) | {topic: {"topic": topic, "results": results}}
    store.usage.set_note(_NOTE, json.dumps(dict(list(queued.items())[-KEPT_TOPICS:])))
    return {"topic": topic, "results": len(results)}


def _queued(store: Store) -> dict[str, Data]:
    return dict(json.loads(store.usage.note(_NOTE) or "{}"))


def _due(place: Workplace) -> Due:
    if place.store.settings.research:
        yield from _queued(place.store).items()


def _apply(place: Workplace, topic: str, data: Data, answer: Answer) -> None:
    if not isinstance(facts := answer.get("facts"), list) or len(facts) > MOST_FACTS:
        raise InvalidError(f"The answer needs 'facts': a list of at most {MOST_FACTS}, which may be empty.")
    items: list[Item] = []
    for fact in facts:
        found = [result for result in data["results"] if isinstance(fact, dict) and result["url"] == fact.get("url")]
        if not found:
            raise InvalidError("Each of 'facts' needs 'text', and the 'url' of the result that it comes from.")
        details: Details = {"source": f"web:{fact['url']}", "type": "fact", "tags": ["research"], "stage": True}
        items.append((drawn_from(found, fact.get("text"), "text", FACT_CHARS), details))
    keep_all(place.store, items)


RESEARCH = JobKind(
    _due,
    'State up to five facts on the topic from these results, as {"facts": [{"text": "...", "url": "..."}]}.',
    _apply,
)
