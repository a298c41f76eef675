"""Home: search, the overview and topic pages, what agents have done since the last look, and the list of pages."""

from functools import partial
from typing import Any

from markupsafe import Markup, escape
from starlette.responses import Response

from ....base.errors import InvalidError, NotFoundError, WikiError
from ....text.terms import content_stems, stem, words
from ...cli.render.text import highlighted
from ..frame import Visit
from ..reading.render import as_text
from ..words import without_commands

HITS, HITS_PER_PAGE, PAGES, TYPES, TOPICS = 20, 2, 30, 30, 40
NEWS, OLD_NEWS = 20, 3  # the most of the agents' changes to show, and how many when few are new
SNIPPET_WORDS, WORDS_BEFORE_MATCH = 60, 12
FILTERS = ("type", "tags", "folder", "project", "since", "until")
_UNCUT = 1_000_000  # tokens: the page makes its own snippets
_SITTING = 30 * 60  # seconds for which news stays new
_YEAR = 365 * 24 * 3600


def home(visit: Visit) -> Response:
    query, include_inactive = visit.asked("q"), "all" in visit.request.query_params
    filters: Any = {name: visit.asked(name) for name in FILTERS if visit.asked(name)}
    paging = visit.paging(HITS if query else PAGES)
    types = [counted["value"] for counted in visit.wiki.list(count="type", limit=TYPES)["counts"]]
    shown = {"query": query, "filters": filters, "include_inactive": include_inactive, "paging": paging, "types": types}
    wanted = filters | {"limit": paging.size, "offset": paging.offset, "include_inactive": include_inactive}
    try:
        if query:
            found = visit.wiki.recall(query, per_page=HITS_PER_PAGE, max_tokens=_UNCUT, wikis="project", **wanted)
            return visit.show("search", found=found, snippet=snippet, **shown)
        listed = visit.wiki.list(order="newest", **wanted)
    except (InvalidError, NotFoundError) as error:
        return visit.show("search", 400, problem=without_commands(str(error)), **shown)
    if filters or include_inactive or paging.number > 1:
        return visit.show("search", listed=listed, **shown)
    current = partial(visit.wiki.list, include_inactive=False)
    written, made = current(type="project")["pages"], current(where="topic=Overview")["pages"]
    overviews = {page["path"]: page["title"] for page in written + made if page["path"].endswith("/overview.md")}
    topics = current(type="topic", limit=TOPICS)
    return _with_news(visit, listed=listed, overviews=overviews, topics=topics, **shown)


def _with_news(visit: Visit, **shown: Any) -> Response:
    """One cookie holds the agents' latest version that this browser was shown, and one that before this sitting."""
    try:
        versions = visit.wiki.history(actor="agents", limit=NEWS + 1)["versions"]
    except WikiError:  # search works without git; Activity says what is wrong
        versions = []
    ids, seen = [version["id"] for version in versions], visit.cookie("before") or visit.cookie("seen") or "nothing"
    seen = visit.asked("seen") if visit.asked("seen") in ids else seen
    new = versions[: ids.index(seen)] if seen in ids else versions
    news = {"new": new[:NEWS], "has_more": len(new) > NEWS, "earlier": versions[len(new) : OLD_NEWS]}
    response = visit.show("search", news=news, **shown)
    if ids:
        visit.set_cookie(response, "seen", ids[0], _YEAR)
    visit.set_cookie(response, "before", seen, _SITTING)
    return response


def snippet(markdown: str, query: str) -> Markup:
    """A passage's words, from shortly before the first that matches, with the matches marked."""
    parts, wanted = as_text(markdown).split(), set(content_stems(query))
    first_match = next((at for at, part in enumerate(parts) if wanted.intersection(map(stem, words(part)))), 0)
    start = max(min(first_match - WORDS_BEFORE_MATCH, len(parts) - SNIPPET_WORDS), 0)
    text = " ".join(parts[start : start + SNIPPET_WORDS])
    if start:
        text = f"… {text}"
    if start + SNIPPET_WORDS < len(parts):
        text = f"{text} …"
    return Markup(highlighted(text, query, Markup("<mark>{}</mark>").format, escape))
