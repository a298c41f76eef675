"""Kill writers at random moments, and check what they leave behind.

    python tools/kill_writers.py [--kills 200] [--seed 1] [--only sync]

After each kill: no acknowledged write is lost, no change is half applied, and the next command and the history
work. It needs fork and SIGKILL, and works in a temporary folder.
"""

import argparse
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path

from wiki_engine import Wiki
from wiki_engine.base.roots import HISTORY, durable_folder

KINDS = ("write", "move", "supersede", "maintain", "sync")
LINKERS = 4


def pages(root: Path) -> dict[str, str]:
    folder = root / ".nexus" / "wiki"
    return {file.relative_to(folder).as_posix(): file.read_text("utf-8") for file in folder.rglob("*.md")}


def shared_pages(root: Path) -> dict[str, str]:
    texts = {path: text for path, text in pages(root).items() if not path.startswith("diary/")}
    return texts | {"index.md": re.sub(r".*diary.*\n", "", texts["index.md"])}


def believed(texts: dict[str, str]) -> list[str]:
    return [path for path, text in texts.items() if "attribute: build" in text and "status: deprecated" not in text]


def act(kind: str, token: str, wiki: Wiki, place: Path) -> None:
    """One round of a kind of work, which leaves `token` in the wiki."""
    if kind == "write":
        wiki.write("notes/lines.md", f"- {token}", mode="append")
    elif kind == "move":
        (target,) = (path for path in pages(place / "ours") if path.startswith("moving/"))
        wiki.move(target, f"moving/{token}.md")
    elif kind == "supersede":
        wiki.remember(f"The current build is {token}.", subject="release", attribute="build", type="fact")
    elif kind == "maintain":
        wiki.write(f"notes/{token}.md", f"# {token}\n\nA page for the index to list.\n")
        wiki.maintain()
    else:
        wiki.log("Ours.")
        with Wiki(place / "theirs") as theirs:
            theirs.log(token)
            theirs.sync()
        wiki.sync()


def work(kind: str, number: int, place: Path, pipe: int) -> None:
    """The writer: it acknowledges each round down the pipe, until it is killed."""
    try:
        os.setsid()
        wiki = Wiki(place / "ours")
        for turn in range(10**6):
            token = f"k{number}t{turn}z"
            act(kind, token, wiki, place)
            os.write(pipe, f"{token}\n".encode())
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def kill_one(kind: str, number: int, place: Path, delay: float, with_git: bool) -> list[str]:
    """Start a writer and kill it. Returns what it had acknowledged."""
    reading, writing = os.pipe()
    if not (writer := os.fork()):
        work(kind, number, place, writing)
    os.close(writing)
    time.sleep(delay)
    os.kill(writer, signal.SIGKILL)
    if with_git:
        with suppress(ProcessLookupError):
            os.killpg(writer, signal.SIGKILL)
    assert os.WIFSIGNALED(os.waitpid(writer, 0)[1]), "the writer failed before it was killed"
    if with_git:  # a real server does not die with its client
        for lock in (place / "remote.git").rglob("*.lock"):
            lock.unlink(missing_ok=True)
    with open(reading) as acknowledged:
        return acknowledged.read().split()


def check(place: Path, kept: list[str], moves: list[str]) -> None:
    with Wiki(place / "ours") as wiki:
        notices = wiki.list(limit=1).get("notices", [])
        texts = pages(place / "ours")
        notices += wiki.write("notes/next.md", f"- {time.time_ns()}", mode="append").get("notices", [])
        assert not notices, f"the next command complained: {notices}"
        assert wiki.history(limit=1)["versions"][0]["paths"] == ["notes/next.md"], "the history is behind"
    everything = "\n".join(texts.values())
    assert not (lost := [token for token in kept if token not in everything]), f"lost: {lost}"
    moved = [path for path in texts if path.startswith("moving/")]
    assert len(moved) == 1, f"half moved: {moved}"
    position = [int(part) for part in re.findall(r"\d+", moved[0])]
    assert all(position >= [int(part) for part in re.findall(r"\d+", token)] for token in moves), "a move is lost"
    assert all(f"{Path(moved[0]).stem}]]" in texts[f"notes/link-{n}.md"] for n in range(LINKERS)), "half relinked"
    assert len(believed(texts)) == 1, f"half superseded: {believed(texts)}"
    repeated = [token for token, count in Counter(re.findall(r"k\d+t\d+z", texts["log.md"])).items() if count > 1]
    assert not repeated, f"merged twice: {repeated}"
    assert not (copies := [path for path in texts if "(conflict" in path]), f"false conflicts: {copies}"
    root = place / "ours"
    assert not (left := os.listdir(durable_folder(root) / "journal")), f"left in the journal: {left}"
    assert not (dirty := git(root, "status", "--porcelain")), f"not committed: {dirty}"


def git(root: Path, *arguments: str) -> str:
    command = ["git", f"--git-dir={durable_folder(root) / HISTORY}", f"--work-tree={root / '.nexus/wiki'}", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def prepare(place: Path) -> dict[str, float]:
    """Make two wikis with a remote, ours in a project's git. Returns how long a round of each kind takes."""
    subprocess.run(["git", "init", "--quiet", "--bare", place / "remote.git"], check=True)
    subprocess.run(["git", "init", "--quiet", place / "ours"], check=True)
    with Wiki.init(place / "ours", tracked=True) as wiki, Wiki.init(place / "theirs") as theirs:
        wiki.write("moving/start.md", "# Target\n\nThis page keeps moving.\n")
        wiki.write("notes/lines.md", "# Lines\n")
        wiki.write("notes/next.md", "# Next\n")
        for number in range(LINKERS):
            wiki.write(f"notes/link-{number}.md", f"Note {number} is about [[moving/start]].\n")
        # With something to keep back, our side syncs copies of its commits, and theirs the commits themselves.
        wiki.write("diary/today.md", "Never sent.")
        with (wiki.settings.home / "config.toml").open("a") as config:
            config.write('never_send = ["diary/"]\n')
        for each in (wiki, theirs):
            each.sync(str(place / "remote.git"))
        seconds = {}
        for turn, kind in enumerate(KINDS * 2):
            start = time.monotonic()
            act(kind, f"k0t{turn}z", wiki, place)
            seconds[kind] = time.monotonic() - start
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description="Kill writers at random, and check what they leave behind.")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=KINDS, help="Kill only this kind of writer.")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    kept: list[str] = []
    moves: list[str] = []
    interrupted = 0
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        place = Path(scratch)
        # No model: its threads would not survive a fork, and a writer would spend its short life loading it.
        os.environ.update(HOME=scratch, XDG_CONFIG_HOME=scratch, NEXUS_WIKI_MODEL="none", NEXUS_WIKI_PERSONAL="")
        seconds = prepare(place)
        for number in range(1, options.kills + 1):
            kind = options.only or KINDS[number % len(KINDS)]
            try:
                delay = 0.02 + chance.uniform(0, 2.5 * seconds[kind])
                acknowledged = kill_one(kind, number, place, delay, with_git=chance.random() < 0.5)
                (moves if kind == "move" else kept).extend(acknowledged)
                interrupted += any((durable_folder(place / "ours") / "journal").iterdir())
                check(place, kept, moves)
            except AssertionError as error:
                sys.exit(f"Kill {number} ({kind}, seed {options.seed}): {error}")
        for name in ("theirs", "ours", "theirs"):
            with Wiki(place / name) as wiki:
                wiki.sync()
            git(place / name, "fsck")
        assert shared_pages(place / "ours") == shared_pages(place / "theirs"), "the two wikis differ after syncing"
        check(place, kept, moves)
    print(
        f"{options.kills} kills, {interrupted} of them inside a change; {len(kept) + len(moves)} "
        "acknowledged writes, none lost; nothing half applied."
    )


if __name__ == "__main__":
    main()
