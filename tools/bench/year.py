"""A year of use, and ten times that: each everyday command and hook at both sizes, with no server running.

The pages are made up, and committed forty at a time as loose objects, just as forty commands would leave them. After
each batch the wiki's own packing gets its turn. Everything that is timed is a whole process, as a user starts it.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import NamedTuple

from wiki_engine import Wiki
from wiki_engine.base.dates import DAY, stamp
from wiki_engine.base.paths import slug
from wiki_engine.git import packing
from wiki_engine.git.authors import WIKI_EMAIL
from wiki_engine.git.history import History
from wiki_engine.git.log import Commit, FileChange
from wiki_engine.git.repository import BRANCH
from wiki_engine.git.rewrite import ImportStream
from wiki_engine.pages.frontmatter import new_header
from wiki_engine.pages.transcript import Turn, as_paragraph

SESSIONS = 30  # in a year; each has twenty commits
FACTS, SAVES, LOG_LINES = 10, 8, 2  # the commits of one session
TURNS_A_SAVE = 4
LAPS = 5
AGENT = "claude-code"
Rows = dict[str, dict[str, float]]

_PARTS = "billing search mailer gateway ledger importer scheduler dashboard archive checkout tracker printer".split()
_ASPECTS = "queue cache backup rollout timeout schema alert certificate quota export replica report".split()
_STATEMENTS = (
    "The {part} {aspect} for {name} runs on port {number}.",
    "{name} owns the {aspect} of the {part} service since release {number}.",
    "We moved the {part} {aspect} to {name} because it failed {number} times.",
    "Restart the {part} worker on {name} before changing its {aspect}.",
    "The {aspect} of {part} is kept for {number} days on {name}.",
)


class Save(NamedTuple):
    path: str
    text: str
    reason: str


def _sentence(chance: random.Random) -> str:
    name = "".join(chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(3)).title()
    words = {"part": chance.choice(_PARTS), "aspect": chance.choice(_ASPECTS), "number": chance.randrange(9000)}
    return chance.choice(_STATEMENTS).format(name=name, **words)


def _saves(sessions: int) -> Iterator[tuple[int, Save]]:
    """What an agent writes over the last year, each with its time."""
    chance, log = random.Random(1), "# Log\n\n"
    for number in range(sessions):
        seconds = int(time.time() - 365 * DAY * (1 - number / sessions))
        created = stamp(datetime.fromtimestamp(seconds, UTC))
        labels = {"created": created, "source": "agent", "by": AGENT}
        path = f"sessions/{created[:10]}-talk-{number}.md"
        page = new_header({"type": "session", "session": f"talk-{number}", **labels}) + "## Transcript\n"
        for _ in range(SAVES):
            for speaker in ("user", "assistant") * (TURNS_A_SAVE // 2):
                said = " ".join(_sentence(chance) for _ in range(1 if speaker == "user" else 6))
                page += f"\n{as_paragraph(Turn(speaker, said))}\n"
            yield seconds, Save(path, page, "Record turns")
        for _ in range(FACTS):
            fact = _sentence(chance)
            text = f"{new_header({'type': 'fact', **labels})}{fact}\n"
            yield seconds, Save(f"facts/{slug(fact)}.md", text, f"Remember: {fact}")
        for _ in range(LOG_LINES):
            log += f"- {created[:10]} {_sentence(chance)}\n"
            yield seconds, Save("log.md", log, "Log")


def _commit_batch(history: History, batch: list[tuple[int, Save]]) -> None:
    stream, parent = ImportStream(history), history.head or ""
    for seconds, save in batch:
        (history.folder / save.path).write_text(save.text, "utf-8")
        commit = Commit("", [], seconds, AGENT, WIKI_EMAIL, AGENT, WIKI_EMAIL, save.reason, "")
        parent = stream.add(commit, [parent], [FileChange(save.path, None, stream.add_blob(save.text.encode()))])
        packing.count_commit(history)
    history.git("update-ref", BRANCH, stream.run(loose=True)[parent])
    with packing.packing_lock(history):  # in real use a packing is long over before forty more commits are made
        pass
    packing.pack_if_due(history)


class Project:
    """A wiki with a past, and a remote that it has synced with."""

    def __init__(self, root: Path, sessions: int) -> None:
        self.root = root
        self._chance = random.Random(2)
        with Wiki.init(root) as wiki:
            wiki.write("notes/plan", "# Plan\n\nShip the importer.\n")
            self.history = History(wiki.settings.durable, wiki.settings.folder)
        saves = list(_saves(sessions))
        for start in range(0, len(saves), packing.COMMITS_A_PACK):
            _commit_batch(self.history, saves[start : start + packing.COMMITS_A_PACK])
        self.history.git("read-tree", BRANCH)
        self.run("index")
        subprocess.run(["git", "init", "--quiet", "--bare", root / "remote.git"], check=True)
        self.run("sync", str(root / "remote.git"))

    def run(self, *arguments: str, feed: str = "") -> None:
        command = [str(Path(sys.executable).with_name("nexus-wiki")), "--root", str(self.root), *arguments]
        subprocess.run(command, input=feed.encode(), capture_output=True, check=True)

    def sentence(self) -> str:
        return _sentence(self._chance)

    def hook(self, event: str, **fields: str) -> None:
        self.run("hook", feed=json.dumps({"hook_event_name": event, "session_id": "today", **fields}))

    def stop_hook(self) -> None:
        transcript = self.root / "today.jsonl"
        with transcript.open("a") as file:
            for role in ("user", "assistant"):
                file.write(json.dumps({"type": role, "message": {"role": role, "content": self.sentence()}}) + "\n")
        self.hook("Stop", transcript_path=str(transcript))

    def read_after_an_edit(self) -> None:
        with (self.history.folder / "notes/plan.md").open("a") as page:
            page.write(f"{self.sentence()}\n")
        self.run("read", "notes/plan")

    def megabytes(self) -> tuple[float, float]:
        """What the history takes on disk, and what a copy of it takes once `git gc` has packed it."""
        with packing.packing_lock(self.history):
            copy = shutil.copytree(self.history.directory, self.root / "packed.git")
        subprocess.run(["git", "--git-dir", copy, "gc", "--quiet", "--prune=now"], check=True)
        return _megabytes(self.history.directory), _megabytes(Path(copy))


def _megabytes(folder: Path) -> float:
    return sum(file.stat().st_blocks for file in folder.rglob("*")) * 512 / 1e6


_EVERYDAY: dict[str, Callable[[Project], None]] = {
    "recall": lambda project: project.run("recall", "where does the billing queue run?"),
    "search": lambda project: project.run("search", "certificate"),
    "list": lambda project: project.run("list"),
    "read": lambda project: project.run("read", "notes/plan"),
    "read, after an edit by hand": Project.read_after_an_edit,
    "write": lambda project: project.run("write", "notes/plan", project.sentence(), "--mode", "append"),
    "log": lambda project: project.run("log", project.sentence()),
    "remember": lambda project: project.run("remember", project.sentence()),
    "history of a page": lambda project: project.run("history", "notes/plan"),
    "history": lambda project: project.run("history"),
    "hook: SessionStart": lambda project: project.hook("SessionStart", source="startup"),
    "hook: UserPromptSubmit": lambda project: project.hook("UserPromptSubmit", prompt=f"Why? {project.sentence()}"),
    "hook: Stop": Project.stop_hook,
    "sync": lambda project: project.run("sync"),
}


def _seconds(work: Callable[[Project], None], project: Project) -> float:
    start = time.perf_counter()
    work(project)
    return time.perf_counter() - start


def _row(small: float, large: float) -> dict[str, float]:
    return {"a year": small, "ten times that": large, "ratio": large / small}


def measure(data: Path, sessions: int = SESSIONS, laps: int = LAPS) -> Rows:
    """Median seconds of each operation, then the history's sizes. It needs nothing from `data`."""
    settings_before = os.environ.get("XDG_CONFIG_HOME", "")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch  # where the remotes are noted
        try:
            start = time.perf_counter()
            small, large = Project(Path(scratch, "small"), sessions), Project(Path(scratch, "large"), 10 * sessions)
            building = time.perf_counter() - start
            timings: dict[tuple[str, Project], list[float]] = {}
            for _ in range(laps):
                for name, work in _EVERYDAY.items():
                    for project in (small, large):
                        timings.setdefault((name, project), []).append(_seconds(work, project))
            (small_size, small_packed), (large_size, large_packed) = small.megabytes(), large.megabytes()
        finally:
            os.environ["XDG_CONFIG_HOME"] = settings_before
    rows = {f"{name}, seconds": _row(median(timings[name, small]), median(timings[name, large])) for name in _EVERYDAY}
    return rows | {
        "history.git, MB": _row(small_size, large_size),
        "packed by git gc, MB": _row(small_packed, large_packed),
        "times its packed size": {"a year": small_size / small_packed, "ten times that": large_size / large_packed},
        "building both, seconds": {"ten times that": building},
    }
