"""One page, and one attachment."""

import re
from contextlib import suppress
from functools import partial
from urllib.parse import quote

from markupsafe import Markup, escape
from starlette.responses import FileResponse, Response

from ....api.wiki import Wiki
from ....base import paths
from ....base.errors import InvalidError, NotFoundError
from ....editing.reading import ReadReply
from ....pages.frontmatter import read_header
from ....pages.kinds import KINDS
from ....pages.links import plain
from ....store.journal import safe_file
from .. import urls, words
from ..frame import Banner, Visit
from ..reading.attachments import SANDBOX, media_type
from ..reading.render import Markdown, as_text, render_line, render_page
from .sessions import learned_from, origin, with_turn_marked

BACKLINKS = 15
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:]+Z")
_OPENING_HEADING = re.compile(r"\s*# +(.+?)[ #]*\r?(?:\n|$)")


def page(visit: Visit) -> Response:
    read = at_address(visit, visit.path)
    if isinstance(read, Response):
        return read
    path = read["path"]
    if not paths.is_page(path):
        return visit.redirect(urls.page_url(path))
    source = _source(read)
    if said := visit.asked("said"):
        source = source._replace(text=with_turn_marked(read, said))
    heading = _OPENING_HEADING.match(source.text)
    has_title = bool(heading and plain(heading[1]) == read["title"])
    is_statement = read["type"] in KINDS and not heading and "title" not in read["frontmatter"]
    links = visit.wiki.links(path, order="importance", limit=BACKLINKS)
    sources = [edge["path"] for edge in links["outgoing"] if edge["relation"] == "derived_from"]
    session = str(read["frontmatter"].get("session") or "")
    return visit.show(
        "page",
        page=read,
        body=render_page(source, partial(_embedded, visit.wiki)),
        needs_title=not (has_title or is_statement),
        is_statement=is_statement,
        properties={
            name: _property(words.plainly(str(value)) if name == "status_reason" else value, source)
            for name, value in read["frontmatter"].items()
            if not _is_bookkeeping(name, value, read["type"] in KINDS)
        },
        header=read["content"].removesuffix(read["body"]),
        problem=read_header(read["content"]).problem,
        hides_text=bool(read.get("state")) and as_text(source.text).split() != words.visibly(source.text).split(),
        links=links,
        origin=origin(visit, read, sources) if is_statement else {},
        lessons=learned_from(visit.wiki, path, session) if read["type"] == "session" else None,
        provenance=visit.wiki.provenance(path),
        lineage=visit.wiki.lineage(path),
    )


def _source(read: ReadReply) -> Markdown:
    return Markdown(read["path"], read["body"], {link["written"]: link["target"] for link in read["links"]})


def _embedded(wiki: Wiki, path: str, anchor: str) -> Markdown | None:
    try:
        return _source(wiki.read(path, section=anchor or None, display=True))
    except (NotFoundError, InvalidError):
        return None


def _is_bookkeeping(name: str, value: object, is_fact: bool) -> bool:
    """A person's own property may have the name of one that the wiki keeps."""
    if name == "was":
        return isinstance(value, list) and all(": " in str(entry) for entry in value)
    return name in ("replaces_hash", "sources_hash") or (is_fact and name in ("inferred", "sequence", "source", "by"))


def _property(value: object, source: Markdown) -> Markup:
    """A frontmatter value, as Obsidian's properties view would word it."""
    if value is None or value in ("", [], {}):
        return Markup('<span class="quiet">empty</span>')
    if isinstance(value, bool):
        return Markup("yes" if value else "no")
    if isinstance(value, list):
        return Markup(", ").join(_property(item, source) for item in value)
    if isinstance(value, dict):
        pairs = (Markup("{}: {}").format(name, _property(item, source)) for name, item in value.items())
        return Markup('<div class="nested">{}</div>').format(Markup("<br>").join(pairs))
    if _STAMP.fullmatch(str(value)):
        return escape(words.local_time(str(value)))
    return render_line(Markdown(source.path, str(value), source.targets))


def at_address(visit: Visit, address: str) -> ReadReply | Response:
    """The file that an address means, or the way on. Its own history comes before another file of that name."""
    read = None
    with suppress(NotFoundError):
        read = visit.wiki.read(address, display=True)
    if read and read["path"] in (address, f"{address}.md"):
        return read
    try:
        history = visit.wiki.history(address, limit=1)
    except NotFoundError:
        return read or visit.error(
            f"There is no page or file “{address}”.", 404, wanted=paths.stem(address).replace("-", " ")
        )
    path = history.get("moved_to", history["path"])
    if history.get("deleted"):
        return visit.show("deleted", 404, path=path, first=history["path"], last=visit.wiki.history(path, limit=2))
    if "moved_to" in history:
        banner = Banner(f"{history['path']} has moved here.") if paths.is_page(path) else None
        return visit.redirect(urls.page_url(path), banner)
    return read or visit.error(f"{path} cannot be shown.", 404)


def attachment(visit: Visit) -> Response:
    read = at_address(visit, visit.path)
    if isinstance(read, Response):
        return read
    if paths.is_page(read["path"]):
        return visit.redirect(urls.page_url(read["path"]))
    headers = {"content-security-policy": SANDBOX, "etag": f'"{read["hash"]}"', "cache-control": "private, no-cache"}
    if visit.request.headers.get("if-none-match") == headers["etag"]:
        return Response(status_code=304, headers=headers)
    kind = media_type(read["path"])
    if not kind:
        headers["content-disposition"] = f"attachment; filename*=UTF-8''{quote(read['path'].rpartition('/')[2])}"
    # A file's response answers ranges, without which a browser cannot seek in a recording.
    file = safe_file(visit.wiki.settings.folder, read["path"])
    return FileResponse(file, headers=headers, media_type=kind or "application/octet-stream")
