"""Sixteen clients on loopback against `serve`: nine recalls to one write, for 30 seconds."""

import json
import random
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles

from wiki_engine import Wiki

from .scratch import unpack_vault
from .speed import OURS, QUESTIONS

CLIENTS, SECONDS = 16, 30


def _client(port: int, number: int, deadline: float) -> list[tuple[float, bool, str]]:
    """Each request's seconds, whether it succeeded, and the line that it wrote, if any."""
    connection, chance, done = HTTPConnection("127.0.0.1", port, timeout=60), random.Random(number), []
    while time.monotonic() < deadline:
        line = f"client {number} line {len(done)}." if (len(done) + number) % 10 == 0 else ""
        write = {"action": "write", "path": f"load/page{number % 4}", "mode": "append", "content": line}
        start = time.perf_counter()
        connection.request(
            "POST", "/api", json.dumps(write if line else {"action": "recall", "query": chance.choice(QUESTIONS)})
        )
        is_ok = json.load(connection.getresponse())["status"] == "ok"
        done.append((time.perf_counter() - start, is_ok, line))
    return done


def measure(data: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        vault = unpack_vault(data, Path(scratch))
        with Wiki.init(vault, here=True) as wiki:
            wiki.index()
        with subprocess.Popen(
            [OURS, "--root", vault, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                port = int(re.findall(r":(\d+) ", server.stdout.readline())[0])
                _client(port, 1, time.monotonic() + 1)  # warms the server up
                deadline = time.monotonic() + SECONDS
                with ThreadPoolExecutor(CLIENTS) as clients:
                    done = [
                        row
                        for rows in clients.map(lambda n: _client(port, n + 10, deadline), range(CLIENTS))
                        for row in rows
                    ]
            finally:
                server.terminate()
        kept = {line for page in (vault / "load").glob("*.md") for line in page.read_text().splitlines()}
    cuts = quantiles([row[0] for row in done], n=20)
    return {
        "requests a second": len(done) / SECONDS,
        "p50, seconds": cuts[9],
        "p95, seconds": cuts[18],
        "writes": sum(bool(row[2]) for row in done),
        "writes lost": sum(bool(row[2]) and row[2] not in kept for row in done),
        "errors": sum(not row[1] for row in done),
    }
