"""Tell the index which words agents wrote: as they write them, and from the history after a rebuild or a sync.

A clone of the project has the pages without their history. A fact's page names its agent; for the others, a tracked
wiki has a folder with a small file for each, so that no two branches ever change the same one.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from ..base import paths
from ..base.caller import NAME_CHARS
from ..base.saving import save_whole
from ..base.settings import Settings
from ..git.history import History
from ..git.log import Commit, FileChange, read_changes, read_commits
from ..git.repository import BRANCH
from ..index.database import Database
from ..index.queries import meta
from ..index.queries.credits import add_credits, shared_words
from ..pages.page import Page
from .project_git.ignore_files import is_tracked

COMMITS_AT_ONCE = 500
_CREDITS = ".by-agents"  # in the pages folder
Edit = tuple[Page | None, Page | None]  # one path, before and after


def new_words(edits: list[Edit]) -> set[str]:
    """What one change says that its pages did not. Moving a page, or mending its links, says nothing new."""
    said = {before.words for before, _ in edits if before}
    return {after.words for _, after in edits if after} - said


def credit_from_project(db: Database, settings: Settings) -> None:
    folder = settings.folder / _CREDITS
    files = [] if folder.is_symlink() else [file for file in folder.glob("?" * 16) if not file.is_symlink()]
    names = {
        file.name: file.read_text("utf-8", "replace").partition(" ")[2].strip() for file in files if file.is_file()
    }
    if names:
        add_credits(db, {words: name[:NAME_CHARS] or "agent" for words, name in names.items()})


def share_credits(db: Database, settings: Settings) -> None:
    """Let the project's git carry who wrote the pages that it tracks."""
    folder = settings.folder / _CREDITS
    if not is_tracked(settings) or folder.is_symlink():
        return
    with suppress(OSError):  # the next change tries again
        agents, present = shared_words(db), {file.name for file in folder.glob("?" * 16)}
        for words in present - agents.keys():
            os.unlink(folder / words)
        for words in agents.keys() - present:
            if agents[words]:
                folder.mkdir(exist_ok=True)
                save_whole(folder / words, f"{words} {agents[words]}\n".encode())  # no two alike, or git sees renames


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
