"""What the caller of `remember` is told."""

from typing import Literal, NotRequired

from ..base.replies import Reply, TypedDict

MOST_RELATED = 5
SHOWN_CHARS = 300  # of another fact's text

Outcome = Literal["created", "duplicate", "superseded", "pending", "retired"]


class Related(TypedDict):
    """A current fact that the new one may replace."""

    path: str
    text: str
    wiki: NotRequired[str]


class Conflict(TypedDict):
    path: str
    text: str
    winner: str
    runner_up: str
    reason: str


class Kept(Reply):
    path: str
    outcome: Outcome
    type: str
    conflicts: list[Conflict]
    related: list[Related]
    superseded: NotRequired[list[str]]
    replaces: NotRequired[list[str]]
    overrides: NotRequired[list[str]]
    private: NotRequired[bool]
    branch: NotRequired[str]  # on which alone it holds
    files: NotRequired[list[str]]
    advice: NotRequired[str]


class KeptSeveral(Reply):
    results: list[Kept]
    advice: NotRequired[str]
