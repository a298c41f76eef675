"""The tables in state.db in which this machine keeps track of sessions."""

from typing import NamedTuple

from .state import Table


class Activity(NamedTuple):
    session: str
    host: str = ""  # empty unless a host's hooks are recording the session
    time: float = 0
    is_answering: bool = False
    folder: str = ""


class Given(NamedTuple):
    """One thing that a reader has been given since its conversation began, or was last compacted."""

    session: str
    reader: str
    digest: str
    tag: str = ""
    page: str = ""
    is_standing: bool = False  # it holds for the whole conversation, and no prompt needs it again


class Bookmark(NamedTuple):
    """How much of a host's log is on the pages. It outlasts them, so that what a person deletes stays away."""

    session: str
    opening: str = ""  # the id of the log's first prompt, which a fork shares
    steps: int = 0
    until: float = 0  # the time of the last turn among them


class PrivateWords(NamedTuple):
    session: str
    fingerprints: str  # of what its user put between <private> tags, with spaces between them
    time: float


ACTIVITIES = Table("sessions", Activity)
GIVEN = Table("given", Given, key=3)
PRIVATE_WORDS = Table("private_words", PrivateWords)
BOOKMARKS = Table("bookmarks", Bookmark)
