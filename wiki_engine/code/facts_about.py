"""The facts that are about given files of the project."""

from contextlib import suppress
from fnmatch import fnmatchcase

from ..base.paths import is_within
from ..git.run import NoAnswerError
from ..index import where
from ..index.queries.records import Record
from ..store.store import Store
from .checkout import Checkout
from .citations import cited_files, is_pattern


def facts_about(store: Store, files: list[str], project: str = "") -> list[Record]:
    """The current facts that cite one of these files, newest first; then those on a folder above or a file below.

    Paths may be absolute or start from the root. One that leads out of the project matches nothing.
    """
    checkout = Checkout(store.settings)
    wanted = [path for path in map(checkout.inside, files) if path]
    citing = store.current(project=project).pages(where.FACTS & where.has_property("files"), "newest") if wanted else []
    exact, wider = [], []
    for page in citing:
        places = [_place(checkout, file) for file in cited_files(page.props)]
        if not set(places).isdisjoint(wanted):
            exact.append(page)
        elif any(_covers(place, path) for place in places for path in wanted):
            wider.append(page)
    return exact + wider


def _place(checkout: Checkout, file: str) -> str:
    with suppress(NoAnswerError):
        return checkout.place_of(file) or file
    return file


def _covers(place: str, path: str) -> bool:
    if is_pattern(place):
        forms = (place, place.replace("[", "[[]"))  # brackets may be part of a name, as in app/[id]/**
        return any(fnmatchcase(path, form) or fnmatchcase(path, form.replace("**/", "")) for form in forms)
    return is_within(path, place) or is_within(place, path)
