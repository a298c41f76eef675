"""Speed on the real vault, beside qmd's keyword search in the same run."""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import anyio
import psutil
from mcp import Client, StdioServerParameters

from wiki_engine import Wiki

from .scratch import unpack_vault

OURS = str(Path(sys.executable).with_name("nexus-wiki"))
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
    shutil.rmtree(vault / ".nexus", ignore_errors=True)
    start, peak = time.perf_counter(), 0.0
    with psutil.Popen([OURS, "--root", vault, "init", "--here"], stdout=subprocess.DEVNULL, stderr=-3) as process:
        while True:
            try:
                assert process.wait(0.5) == 0
                return time.perf_counter() - start, peak
            except psutil.TimeoutExpired:
                peak = max(peak, _megabytes(process))


def _warm(
    server: StdioServerParameters, tool: str, arguments: Callable[[str], Any], queries: list[str]
) -> tuple[float, float]:
    """Median seconds of a call, each query asked once, and the server's megabytes afterwards."""

    async def run() -> tuple[float, float]:
        async with Client(server) as client:
            laps = []
            for query in ["warm up"] * 5 + queries:
                start = time.perf_counter()
                assert not (await client.call_tool(tool, arguments(query))).is_error
                laps.append(time.perf_counter() - start)
            return median(laps[5:]), sum(map(_megabytes, psutil.Process().children()))

    return anyio.run(run)


def _our_warm(vault: Path, queries: list[str]) -> tuple[float, float]:
    server = StdioServerParameters(command=OURS, args=["--root", str(vault), "mcp"], env=dict(os.environ))
    return _warm(server, "wiki_recall", lambda query: {"query": query}, queries)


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
    numbers = iter(range(10**6))

    def bare() -> None:
        (vault / (name := f"bare-{next(numbers)}.md")).write_text("A note about kilns.\n")
        _run(*git, "add", name, cwd=vault)
        _run(*git, "commit", "-m", name, cwd=vault)

    with Wiki(vault) as wiki:
        ours = timed(lambda: wiki.write(f"note-{next(numbers)}", "A note about kilns.\n"), 21)
    return {"ours": ours, "peer": timed(bare, 21)}


def measure(data: Path, qmd: str | None) -> dict[str, dict[str, float]]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        vault, copy = unpack_vault(data, scratch / "ours"), unpack_vault(data, scratch / "theirs")
        titles = sorted(page.stem for page in (vault / "en").rglob("*.md"))
        queries = QUESTIONS + random.Random(1).sample(titles, 50)
        Wiki.init(scratch / "model").index()  # the one-time download is not indexing
        rows: dict[str, dict[str, float]] = {
            "First index": {"ours": median(_first_index(vault)[0] for _ in range(3))},
            "Index, nothing changed": {"ours": timed(lambda: _run(OURS, "--root", vault, "index"), 7)},
            "One-shot recall": {
                "ours": median(timed(lambda q=q: _run(OURS, "--root", vault, "recall", q)) for q in QUESTIONS)
            },
        }
        warm, megabytes = _our_warm(vault, queries)
        rows |= {"Warm recall over MCP": {"ours": warm}, "Server megabytes": {"ours": megabytes}}
        if qmd:
            for row, seconds in _qmd(qmd, scratch, copy, queries).items():
                rows[row]["peer"] = seconds
        for command in ("lint", "graph"):
            seconds = timed(lambda c=command: subprocess.run([OURS, "--root", vault, c], capture_output=True), 3)
            rows[f"`{command}`, beside our first index"] = {"ours": seconds, "peer": rows["First index"]["ours"]}
        rows["Write, beside git add and commit"] = _writes(vault, scratch)
    return rows


def _qmd(qmd: str, scratch: Path, vault: Path, queries: list[str]) -> dict[str, float]:
    env = {"PATH": os.environ["PATH"], "NODE_LLAMA_CPP_SKIP_DOWNLOAD": "true"}
    firsts = []
    for _ in range(3):
        env["HOME"] = tempfile.mkdtemp(dir=scratch)
        firsts.append(timed(lambda: _run(qmd, "collection", "add", vault, "--name", "main", env=env)))
    server = StdioServerParameters(command=qmd, args=["mcp"], env=env)
    warm = _warm(
        server, "query", lambda query: {"searches": [{"type": "lex", "query": query}], "rerank": False}, queries
    )
    return {
        "First index": median(firsts),
        "Index, nothing changed": timed(lambda: _run(qmd, "update", env=env), 7),
        "One-shot recall": median(timed(lambda q=q: _run(qmd, "search", q, "--json", env=env)) for q in QUESTIONS),
        "Warm recall over MCP": warm[0],
        "Server megabytes": warm[1],
    }


def scale(data: Path) -> dict[str, dict[str, float]]:
    """The vault once, and ten times over."""
    rows: dict[str, dict[str, float]] = {"First index": {}, "Peak megabytes": {}, "Warm recall over MCP": {}}
    for label, copies in (("once", 1), ("ten times", 10)):
        with tempfile.TemporaryDirectory() as name:
            for number in range(copies):
                unpack_vault(data, Path(name, f"copy{number}"))
            titles = sorted(page.stem for page in Path(name, "copy0/en").rglob("*.md"))
            rows["First index"][label], rows["Peak megabytes"][label] = _first_index(Path(name))
            rows["Warm recall over MCP"][label] = _our_warm(
                Path(name), QUESTIONS + random.Random(1).sample(titles, 50)
            )[0]
    return rows
