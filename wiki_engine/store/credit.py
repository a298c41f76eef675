"""Tell the index which words agents wrote: as they write them, and from the history after a rebuild or a sync."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ..index.credits import add_credits
from ..index.database import Database
from ..pages import caller, paths
from ..pages.page import Page
from .history import BRANCH, History

AGENTS_EMAIL = "nexus-wiki@localhost"
BLOBS_AT_ONCE = 2000
Edit = tuple[Page | None, Page | None]  # one path, before and after


class FileChange(NamedTuple):
    path: str
    old_blob: str
    new_blob: str


def new_words(edits: list[Edit]) -> set[str]:
    """What one change says that its pages did not. Moving a page, or mending its links, says nothing new."""
    said = {before.words for before, _ in edits if before}
    return {after.words for _, after in edits if after} - said


def credit_from_history(db: Database, history: History) -> None:
    """Read the commits that have not been read yet."""
    head, last_read = history.resolve(BRANCH, db.get("credited") or "none")
    if head and head != last_read:
        agents: dict[str, str] = {}
        for batch in _batches(_agents_commits(history, f"{last_read}..{head}" if last_read else head)):
            blobs = list({blob for _, files in batch for file in files for blob in (file.old_blob, file.new_blob)})
            contents = dict(zip(blobs, history.contents(*blobs), strict=True))
            for agent, files in batch:
                edits = [(_page(f.path, contents[f.old_blob]), _page(f.path, contents[f.new_blob])) for f in files]
                for words in new_words(edits):
                    agents.setdefault(words, agent)
        add_credits(db, agents)
    db.put("credited", head or "none")


def _page(path: str, data: bytes | None) -> Page | None:
    return None if data is None else Page(path, data)


def _agents_commits(history: History, commits: str) -> Iterator[tuple[str, list[FileChange]]]:
    """Each agent's commit, newest first, with the pages that it changed."""
    shape = ["--no-merges", "--no-renames", "--raw", "--no-abbrev", "-z", "--format=%x00%x00%an"]
    log = history.git("log", *shape, "--fixed-strings", f"--author=<{AGENTS_EMAIL}>", commits, "--")
    transcripts: set[str] = set()
    for entry in log.split(b"\0\0")[1:]:
        author, *fields = entry.strip(b"\0").split(b"\0")
        agent = author.decode(errors="replace")
        if caller.names_a_person(agent):
            continue
        files = []
        for summary, name in zip(fields[::2], fields[1::2], strict=False):
            path = os.fsdecode(name)
            _, _, old_blob, new_blob, _ = summary.decode().split()
            if path.startswith("sessions/"):
                # A transcript has a long version for every few turns. Only the last matters.
                if path in transcripts:
                    continue
                transcripts.add(path)
                old_blob = "none"
            if paths.is_page(path):
                files.append(FileChange(path, old_blob, new_blob))
        yield agent, files


def _batches(commits: Iterator[tuple[str, list[FileChange]]]) -> Iterator[list[tuple[str, list[FileChange]]]]:
    batch, size = [], 0
    for commit in commits:
        batch.append(commit)
        size += len(commit[1])
        if size > BLOBS_AT_ONCE:
            yield batch
            batch, size = [], 0
    if size:
        yield batch
