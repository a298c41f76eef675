"""Tell the index which words agents wrote: as they write them, and from the history after a rebuild or a sync."""

from collections.abc import Iterator
from itertools import chain

from ..base import paths
from ..git.history import History
from ..git.log import Commit, FileChange, read_changes, read_commits
from ..git.repository import BRANCH
from ..index.database import Database
from ..index.queries import meta
from ..index.queries.credits import add_credits
from ..pages.page import Page

COMMITS_AT_ONCE = 500
Edit = tuple[Page | None, Page | None]  # one path, before and after


def new_words(edits: list[Edit]) -> set[str]:
    """What one change says that its pages did not. Moving a page, or mending its links, says nothing new."""
    said = {before.words for before, _ in edits if before}
    return {after.words for _, after in edits if after} - said


def credit_from_history(db: Database, history: History) -> None:
    """Read the commits that have not been read yet."""
    head, last_read = history.resolve(BRANCH, meta.last_credited(db) or "none")
    if head and head != last_read:
        commits = read_commits(history, "--no-merges", revisions=[f"{last_read}..{head}" if last_read else head])
        agents: dict[str, str] = {}
        for commit, edits in _edits(history, [commit for commit in commits if commit.is_agent]):
            for words in new_words(edits):
                agents.setdefault(words, commit.author)
        add_credits(db, agents)
    meta.note_credited(db, head or "none")


def _edits(history: History, commits: list[Commit]) -> Iterator[tuple[Commit, list[Edit]]]:
    """Each commit, newest first, with the pages that it changed."""
    transcripts: set[str] = set()
    for start in range(0, len(commits), COMMITS_AT_ONCE):
        batch = commits[start : start + COMMITS_AT_ONCE]
        changes = [_worth_reading(files, transcripts) for files in read_changes(history, batch)]
        blobs = history.blobs(*(blob for file in chain(*changes) for blob in (file.old, file.new)))
        for commit, files in zip(batch, changes, strict=True):
            yield commit, [(_page(file.path, blobs[file.old]), _page(file.path, blobs[file.new])) for file in files]


def _worth_reading(files: list[FileChange], transcripts: set[str]) -> list[FileChange]:
    """A transcript has a long version for every few turns, of which only the newest matters."""
    worth = []
    for file in files:
        if not paths.is_page(file.path) or file.path in transcripts:
            continue
        if file.path.startswith("sessions/"):
            transcripts.add(file.path)
            file = file._replace(old=None)
        worth.append(file)
    return worth


def _page(path: str, data: bytes | None) -> Page | None:
    return None if data is None else Page(path, data)
