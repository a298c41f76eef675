"""Speed on the real vault, beside qmd's keyword search in the same run."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import anyio
import psutil
from mcp import Client, StdioServerParameters

from wiki_engine import Wiki

from .replay import Replay
from .scratch import unpack_vault

REPOSITORY = Path(__file__).parents[2]
Row = dict[str, float]
OURS = str(Path(sys.executable).with_name("nexus-wiki"))
HOOK_ROUNDS = 31
QUESTIONS = [
    "how do I link to a heading in another note",
    "sync conflicts between devices",
    "change the font of the editor",
    "can I publish with a custom domain",
    "keyboard shortcuts for the command palette",
    "where are my settings stored",
    "import notes from Evernote",
    "what is end-to-end encryption",
    "daily note template with date",
    "refund policy",
]


def timed(work: Callable[[], object], times: int = 1) -> float:
    """Median seconds."""
    laps = []
    for _ in range(times):
        start = time.perf_counter()
        work()
        laps.append(time.perf_counter() - start)
    return median(laps)


def _run(*command: object, **options: Any) -> None:
    subprocess.run([str(part) for part in command], check=True, capture_output=True, **options)


def _megabytes(process: psutil.Process) -> float:
    try:
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]) / 1e6
    except psutil.Error:
        return 0


def _first_index(vault: Path) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the command with its workers."""
    start, peak = time.perf_counter(), 0.0
    with psutil.Popen([OURS, "--root", vault, "init", "--here"], stdout=subprocess.DEVNULL, stderr=-3) as process:
        while True:
            try:
                assert process.wait(0.5) == 0
                return time.perf_counter() - start, peak
            except psutil.TimeoutExpired:
                peak = max(peak, _megabytes(process))


def _warm(servers: dict[str, StdioServerParameters], queries: list[str]) -> tuple[Row, Row]:
    """Each server's median seconds for a call, each query asked once and of each in turn; and its megabytes."""

    async def run() -> tuple[Row, Row]:
        async with AsyncExitStack() as stack:
            clients, processes = {}, {}
            for name, server in servers.items():
                clients[name] = await stack.enter_async_context(Client(server))
                processes[name] = max(psutil.Process().children(), key=lambda child: child.create_time())
            laps: dict[str, list[float]] = {name: [] for name in servers}
            for query in ["warm up"] * 5 + queries:
                lexical = {"searches": [{"type": "lex", "query": query}], "rerank": False}
                for name, client in clients.items():
                    call = ("wiki_recall", {"query": query}) if name == "ours" else ("query", lexical)
                    start = time.perf_counter()
                    assert not (await client.call_tool(*call)).is_error
                    laps[name].append(time.perf_counter() - start)
            return {name: median(laps[name][5:]) for name in servers}, {n: _megabytes(p) for n, p in processes.items()}

    return anyio.run(run)


def _our_server(vault: Path) -> dict[str, StdioServerParameters]:
    return {"ours": StdioServerParameters(command=OURS, args=["--root", str(vault), "mcp"], env=dict(os.environ))}


def _queries(english: Path) -> list[str]:
    return QUESTIONS + random.Random(1).sample(sorted(page.stem for page in english.rglob("*.md")), 50)


def in_turn(rounds: int, **rivals: Callable[[int], object] | None) -> Row:
    """Median seconds of each. They take turns, so that a slow minute of the machine is slow for all."""
    laps = [{name: timed(partial(work, number)) for name, work in rivals.items() if work} for number in range(rounds)]
    return {name: median(lap[name] for lap in laps) for name in laps[0]}


def _writes(vault: Path, scratch: Path) -> dict[str, float]:
    git = [
        "git",
        f"--git-dir={scratch / 'bare.git'}",
        f"--work-tree={vault}",
        "-c",
        "user.name=b",
        "-c",
        "user.email=b@b",
    ]
    git += ["-c", "gc.auto=0"]
    for step in (["init"], ["add", "--", ".", ":!.nexus"], ["commit", "-m", "start"]):
        _run(*git, *step, cwd=vault)

    def bare(number: int) -> None:
        (vault / (name := f"bare-{number}.md")).write_text("A note about kilns.\n")
        _run(*git, "add", name, cwd=vault)
        _run(*git, "commit", "-m", name, cwd=vault)

    with Wiki(vault) as wiki:
        # One after the other, or each of git's files would be a hand edit for the wiki to commit.
        rounds = [
            in_turn(7, ours=lambda n, r=r: wiki.write(f"note-{r}-{n}", "A note about kilns.\n"))
            | in_turn(7, peer=lambda n, r=r: bare(10 * r + n))
            for r in range(5)
        ]
    return {name: median(row[name] for row in rounds) for name in rounds[0]}


def _commands(copies: list[Path], theirs: Path, qmd: str | None, homes: list[dict[str, str]]) -> dict[str, Row]:
    """One-shot commands. Each first index is of a fresh copy."""

    def pair(rounds: int, arguments: Callable[[int], tuple[int, list[Any], list[Any]]]) -> Row:
        def ours(number: int) -> None:
            copy, own, _ = arguments(number)
            _run(OURS, "--root", copies[copy], *own)

        def peer(number: int) -> None:
            copy, _, its = arguments(number)
            _run(qmd, *its, env=homes[copy])

        return in_turn(rounds, ours=ours, peer=peer if qmd else None)

    adding = ["collection", "add", theirs, "--name", "main"]
    return {
        "First index, to the first tier": pair(len(copies), lambda n: (n, ["init", "--here"], adding)),
        "Index, nothing changed": pair(7, lambda _: (0, ["index"], ["update"])),
        "One-shot recall": pair(10, lambda n: (0, ["recall", QUESTIONS[n]], ["search", QUESTIONS[n], "--json"])),
    }


def _served(vault: Path, qmd: str | None, home: dict[str, str]) -> tuple[Row, Row]:
    servers = _our_server(vault)
    if qmd:
        servers["peer"] = StdioServerParameters(command=qmd, args=["mcp"], env=home)
    return _warm(servers, _queries(vault / "en"))


def measure(data: Path, qmd: str | None) -> dict[str, Row]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        copies = [unpack_vault(data, scratch / f"ours{number}") for number in range(3)]
        vault, theirs = copies[0], unpack_vault(data, scratch / "theirs")
        Wiki.init(scratch / "model").index(wait=True)  # the one-time download is not indexing
        common = {"PATH": os.environ["PATH"], "NODE_LLAMA_CPP_SKIP_DOWNLOAD": "true"}
        homes = [common | {"HOME": str(scratch / f"home{number}")} for number in range(len(copies))]
        rows = _commands(copies, theirs, qmd, homes)
        rows["Warm recall over MCP, during the fill"], megabytes = _served(vault, qmd, homes[0])
        rows["Server megabytes, during the fill"] = megabytes
        first_index = rows["First index, to the first tier"]["ours"]
        for command in ("lint", "graph"):
            seconds = timed(partial(subprocess.run, [OURS, "--root", copies[1], command], capture_output=True))
            rows[f"`{command}`, beside our first index"] = {"ours": seconds, "peer": first_index}
        rows["Write, beside git add and commit"] = _writes(copies[1], scratch)
        rows["Second tier, the rest of it"] = {"ours": timed(lambda: _run(OURS, "--root", vault, "index", "--wait"))}
        rows["Warm recall over MCP, both tiers"], rows["Server megabytes"] = _served(vault, qmd, homes[0])
        return rows


def hook(data: Path, sessions: int | None = None) -> dict[str, Row]:
    """Two hooks beside a running server, in the wiki that one person's real sessions leave, and bare Python's start."""
    with tempfile.TemporaryDirectory() as name:
        replay = Replay(data, "a", Path(name), sessions)
        with replay.wiki as wiki:
            prompts = random.Random(1).choices([told.prompt for told in replay.run() if told.prompt], k=HOOK_ROUNDS)
            root = wiki.settings.root
        ours = [OURS, "--root", root]

        def lap(event: str, **fields: object) -> Row:
            sent = json.dumps({"hook_event_name": event, "session_id": "timed", "cwd": str(root), **fields})
            row = in_turn(
                1,
                peer=lambda _: _run(sys.executable, "-c", ""),
                ours=lambda _: _run(*ours, "hook", input=sent.encode()),
            )
            time.sleep(1)  # as a model would, so that what the server does after its answer slows neither
            return row

        with subprocess.Popen([*ours, "mcp"], stdin=subprocess.PIPE) as server:
            time.sleep(5)  # it loads its models
            lap("SessionStart", source="startup")
            laps = {"Prompt hook, beside a running server": [lap("UserPromptSubmit", prompt=said) for said in prompts]}
            files = [{"file_path": str(root / f"src/{number}.py")} for number in range(HOOK_ROUNDS)]
            laps["File hook, beside a running server"] = [lap("PostToolUse", tool_input=file) for file in files]
            server.communicate()
        return {
            label: {who: median(row[who] for row in rows) for who in ("ours", "peer")} for label, rows in laps.items()
        }


def install() -> float:
    """The megabytes that `pip install .` adds to an empty environment."""
    with tempfile.TemporaryDirectory() as name:

        def size() -> int:
            return sum(file.lstat().st_size for file in Path(name).rglob("*"))

        _run(sys.executable, "-m", "venv", name)
        empty = size()
        _run(Path(name, "bin/pip"), "install", REPOSITORY)
        return (size() - empty) / 1e6


def scale(data: Path) -> dict[str, Row]:
    """The vault once, and ten times over."""
    rows: dict[str, Row] = {"First index": {}, "Peak megabytes": {}, "Warm recall over MCP": {}}
    for label, copies in (("once", 1), ("ten times", 10)):
        with tempfile.TemporaryDirectory() as name:
            for number in range(copies):
                unpack_vault(data, Path(name, f"copy{number}"))
            rows["First index"][label], rows["Peak megabytes"][label] = _first_index(Path(name))
            seconds, _ = _warm(_our_server(Path(name)), _queries(Path(name, "copy0/en")))
            rows["Warm recall over MCP"][label] = seconds["ours"]
    return rows
