"""Whether the code that a fact cites is still as it was."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..base import dates
from ..git.run import NoAnswerError
from ..index import where
from ..index.queries.records import Record, records
from ..store.store import Store
from ..store.wikis import PERSONAL
from ..store.workspace import sessions_here
from .checkout import Checkout
from .citations import Citation, citations, definition, mentions, share_kept

# Code has changed much once no more than this share of it is left. A whole file gets more room, since a fact
# that names only the file is seldom about all of it.
KEPT_OF_DEFINITION, KEPT_OF_FILE = 0.5, 0.25
FILES_SEARCHED = 20  # for a name that has left its file
LONGEST_SESSION = 3 * dates.DAY


class Staleness(NamedTuple):
    message: str
    is_gone: bool


class CodeState(NamedTuple):
    files: list[str]  # where the cited files are, after any renames
    staleness: Staleness | None  # the worst


def code_state(checkout: Checkout, props: Mapping[str, Any]) -> CodeState:
    files: list[str] = []
    faults: list[Staleness] = []
    for cited in citations(props):
        try:
            place, fault = _check(checkout, cited)
        except NoAnswerError:
            place, fault = cited.file, None
        files.append(place)
        if fault:
            faults.append(fault)
    return CodeState(list(dict.fromkeys(files)), max(faults, key=lambda fault: fault.is_gone, default=None))


def branch_apart(store: Store, fact: Record) -> str:
    """The branch of the session in which a fact was said, if it is not merged here. Its code is then only absent."""
    when, home = fact.recorded, store.wikis.searched().get(PERSONAL, store)
    recent = where.dated_from(when - LONGEST_SESSION) & where.dated_until(when) & where.has_property("branch")
    branches = {
        page.text("branch")
        for page in records(home.db, sessions_here(store, home) & recent)
        if page.recorded <= when <= (dates.seconds(page.text("ended")) or page.modified)
    }
    return next((name for name in branches if len(branches) == 1 and store.branches.is_apart(name, when)), "")


def _check(checkout: Checkout, cited: Citation) -> tuple[str, Staleness | None]:
    place = checkout.place_of(cited.file)
    if place is None:
        return cited.file, Staleness(f"{cited.file} is gone", is_gone=True)
    if not (code := checkout.text(place)) and not (cited.name and checkout.exists(place)):
        return place, None
    if cited.name:
        return _check_name(checkout, cited, place)
    if cited.fingerprint and share_kept(cited.fingerprint, code) <= KEPT_OF_FILE:
        return place, Staleness(f"{place} has changed much", is_gone=False)
    return place, None


def _check_name(checkout: Checkout, cited: Citation, place: str) -> tuple[str, Staleness | None]:
    """A name with a fingerprint was defined in its file. One without was only used there."""
    name, code = cited.name, checkout.text(place)
    if not cited.fingerprint:
        if mentions(code, name) or checkout.holding(name):
            return place, None
    elif block := definition(code, name):
        has_changed = share_kept(cited.fingerprint, block) <= KEPT_OF_DEFINITION
        return place, Staleness(f"{name} in {place} has changed much", is_gone=False) if has_changed else None
    else:
        for file in checkout.holding(name)[:FILES_SEARCHED]:
            if share_kept(cited.fingerprint, definition(checkout.text(file), name)) > KEPT_OF_DEFINITION:
                return file, Staleness(f"{name} has moved from {place} to {file}", is_gone=False)
    return place, Staleness(f"{name} is gone from {place}", is_gone=True)
