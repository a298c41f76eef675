"""The sessions with what was learned from each, and what the next one will be told."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from starlette.responses import Response

from ....api.wiki import Wiki
from ....base.caller import acting_as
from ....hosts.table import HOSTS, USUAL_HOST
from ....pages.frontmatter import as_text
from ....pages.page import Page
from ....pages.transcript import OUTCOME, Turn, as_paragraph, gist, section, source_of, turns_of
from ....recall.list import ListedPage
from ....text.overlap import share_held
from ...hook_events import PROMPT_TOKENS, START_TOKENS
from .. import urls
from ..frame import Visit
from ..reading import render

CARDS, SAID_CHARS = 15, 300
_ALL = 1_000_000


def sessions(visit: Visit) -> Response:
    listed, branch, day = _first_pages(visit.wiki), visit.asked("branch"), visit.asked("day")
    branches = Counter(filter(None, (_property(page, "branch") for page in listed)))
    chosen = [
        page for page in listed if branch in ("", _property(page, "branch")) and page.get("date", "").startswith(day)
    ]
    paging = visit.paging(CARDS)
    cards = [_card(visit, page) for page in chosen[paging.offset : paging.offset + paging.size]]
    return visit.show("sessions", cards=cards, total=len(chosen), branches=branches, paging=paging)


def _first_pages(wiki: Wiki) -> list[ListedPage]:
    """Newest first. A long session goes on in further pages, and only the first has its card."""
    pages = wiki.list(type="session", columns="session,branch,created", limit=_ALL)["pages"]
    pages.sort(key=lambda page: (page.get("date", ""), _property(page, "created"), len(page["path"])))
    first: dict[str, ListedPage] = {}
    for page in pages:
        first.setdefault(_property(page, "session") or page["path"], page)
    return list(first.values())[::-1]


def _property(page: ListedPage, name: str) -> str:
    return as_text(page["properties"][name])


def _card(visit: Visit, listed: ListedPage) -> dict[str, Any]:
    page = _page(visit, listed["path"])
    return {
        **listed,
        **{name: page.prop(name) for name in ("branch", "by")},
        "gist": render.as_text(gist(page)),
        "outcome": render.as_text(section(page, OUTCOME)),
        "was_read": "learned" in page.props,
        "learned": learned_from(visit.wiki, page.path, page.prop("session")),
    }


def learned_from(wiki: Wiki, path: str, session: str) -> list[Mapping[str, Any]]:
    """What a model drew from a session, and the facts that were kept from its prompts."""
    incoming = wiki.links(path, order="importance")["incoming"]
    drawn = [{**edge, "state": edge.get("status")} for edge in incoming if edge["relation"] == "derived_from"]
    kept = wiki.list(where={"source": source_of(session)})["pages"] if session else []
    kept += wiki.list(where=[f'session="{session}"', "type!=session"])["pages"] if session else []
    return list({fact["path"]: fact for fact in [*drawn, *kept]}.values())


def origin(visit: Visit, fact: Mapping[str, Any], sources: list[str]) -> dict[str, str]:
    """The session that a fact came from, with the address of the turn that holds its words."""
    source, quote, named = (as_text(fact["frontmatter"].get(name)) for name in ("source", "quote", "session"))
    pages = [page for page in (_page(visit, path) for path in sources) if page.type == "session"]
    session = source.removeprefix(source_of("")) if source.startswith(source_of("")) else named
    if session := (pages[0].prop("session") if pages else session):
        parts = visit.wiki.list(type="session", where={"session": session})["pages"]
        pages = sorted((_page(visit, part["path"]) for part in parts), key=lambda page: len(page.path))
    if not pages:
        return {}
    said = (quote or fact["body"]).strip()[:SAID_CHARS]
    page = max(pages, key=lambda page: share_held(said, _turn_with(page, said).text))
    return {"title": page.title, "address": f"{urls.with_query(urls.page_url(page.path), said=said)}#b-said"}


def with_turn_marked(read: Mapping[str, Any], said: str) -> str:
    """A session's text, in which the turn that holds these words is the block `^said`."""
    turn = _turn_with(Page(read["path"], read["content"].encode()), said)
    line = as_paragraph(turn).partition("\n")[0]
    return str(read["body"].replace(line, f"{line} ^said", 1))


def _turn_with(page: Page, said: str) -> Turn:
    return max([Turn("", ""), *turns_of(page)], key=lambda turn: (said in turn.text, share_held(said, turn.text)))


def _page(visit: Visit, path: str) -> Page:
    return Page(path, visit.page_at(path).get("content", "").encode())


def next_session(visit: Visit) -> Response:
    """As the visitor's own agent would be told, so with the personal wiki only for one who may see that."""
    hosts = [name for name, host in HOSTS.items() if host.hooks]
    host, prompt = visit.asked("host") if visit.asked("host") in hosts else USUAL_HOST, visit.asked("q")
    with acting_as(replace(visit.known or visit.who, name=host, is_agent=True, is_host=True)):
        if prompt:
            told = visit.wiki.context(prompt, event="prompt", max_tokens=PROMPT_TOKENS, explain=True)
        else:
            told = visit.wiki.context(event="startup", max_tokens=START_TOKENS, explain=True)
    return visit.show("next_session", told=told, hosts=hosts, host=host, prompt=prompt)
