"""What a reader must be told beside a fact or a turn: that it may be, or has been, overtaken."""

from typing import NotRequired

from ..index.records import Record
from ..pages.replies import TypedDict
from ..store.store import Store
from .checkout import Checkout
from .stale_code import code_state


class Later(TypedDict):
    """A newer fact that may have replaced this one."""

    path: str
    text: str
    date: str


class Retired(TypedDict):
    """A fact that a turn or summary states, and that is no longer believed."""

    path: str
    text: str
    replaced_by: NotRequired[Later]


class Marks(TypedDict, total=False):
    state: str
    superseded_by: str
    later: list[Later]
    files: list[str]
    stale_code: str
    retired: list[Retired]


class Marker:
    """Marks for one request, over the wikis that it searches."""

    def __init__(self, layers: dict[str, Store]) -> None:
        self._layers = layers
        self._checkouts = {name: Checkout(store.settings) for name, store in layers.items()}

    def of_fact(self, wiki: str, page: Record) -> Marks:
        marks = Marks()
        files, staleness = code_state(self._checkouts[wiki or "project"], page.props)
        if files:
            marks["files"] = files
        if staleness:
            marks["stale_code"] = staleness.message
        return marks
