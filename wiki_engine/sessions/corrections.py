"""The lines of a host's own instructions, such as CLAUDE.md, that the wiki no longer believes."""

from collections.abc import Iterator

from ..index import where
from ..index.records import Record, first_passages, records
from ..pages import caller, dates
from ..recall.marks import Later
from ..store.store import Store
from .items import Item
from .loaded import file_loaded_by
from .request import Request


def corrections(request: Request) -> Iterator[Item]:
    """The host reads such a line in every session, so leaving out its fact is not enough."""
    host, root = caller.current.get().name, request.store.settings.root
    for wiki in request.wikis.values():
        current = wiki.current(project=request.known_project)
        imported = where.FACTS & where.with_property("loaded_by", host)
        for page in records(wiki.db, imported & where.in_state("deprecated"), "last touched"):
            file = file_loaded_by(host, root, wiki.page(page.path))
            successor = current.version_of(page)
            if not file or (successor and file_loaded_by(host, root, wiki.page(successor.path))):
                continue
            later = (_as_later(wiki, successor),) if successor else ()
            about = {"still_in": file, "page": page.path}
            yield Item("no_longer_true", _text(wiki, page), about, is_whole=True, later=later)


def _as_later(wiki: Store, page: Record) -> Later:
    return {"path": page.path, "text": _text(wiki, page), "date": dates.day(page.date or page.recorded)}


def _text(wiki: Store, page: Record) -> str:
    return first_passages(wiki.db, [page.id]).get(page.id, "")
