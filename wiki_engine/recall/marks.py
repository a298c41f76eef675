"""What a reader must be told beside a fact or a turn: that it may be, or has been, overtaken. `marker.py` finds it."""

from typing import NotRequired

from ..base.replies import TypedDict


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
