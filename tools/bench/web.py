"""How long Review and Health take to answer on the whole vault, over HTTP from a real `serve`.

The vault holds no facts, so it is then given some, and drafts that change them. Each screen has a server of its own,
and is the first thing that this is asked for.
"""

import re
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from wiki_engine import Wiki

from .datasets import load
from .scratch import unpack_vault

SCREENS = {"Review": "/review", "Health": "/health-report"}
REPEATS = 5
FACTS, DRAFTS = 150, 50
_STILL_CHECKING = b"The pages are being checked"


def _get(port: int, address: str) -> tuple[float, bytes]:
    connection = HTTPConnection("127.0.0.1", port, timeout=120)
    start = time.perf_counter()
    connection.request("GET", address)
    reply = connection.getresponse()
    body = reply.read()
    seconds = time.perf_counter() - start
    connection.close()
    if reply.status != 200:
        raise RuntimeError(f"{address} answered {reply.status}.")
    return seconds, body


def _until_complete(port: int, address: str) -> tuple[float, float]:
    """The seconds to the first answer, and to the first that does not say that it is still checking."""
    start = time.perf_counter()
    first, body = _get(port, address)
    while _STILL_CHECKING in body:
        _, body = _get(port, address)
    return first, time.perf_counter() - start


def _screen(port: int, address: str, page: Path) -> dict[str, float]:
    first, first_complete = _until_complete(port, address)
    again = [_get(port, address)[0] for _ in range(REPEATS)]
    edited = []
    for number in range(REPEATS):
        with page.open("a") as file:
            file.write(f"\nEdit {number}.\n")
        edited.append(_until_complete(port, address))
    return {
        "on a fresh server": first,
        "on a fresh server, complete": first_complete,
        "again": median(again),
        "after an edit": median(answer for answer, _ in edited),
        "after an edit, complete": median(complete for _, complete in edited),
    }


def measure(data: Path) -> dict[str, dict[str, float]]:
    """Seconds, for each screen."""
    with tempfile.TemporaryDirectory() as scratch:
        vault = unpack_vault(data, Path(scratch))
        with Wiki.init(vault, here=True) as wiki:
            wiki.index()
            page = vault / wiki.list(limit=1)["pages"][0]["path"]
        rows = {"Review, the vault alone": _served(vault, SCREENS["Review"], page)}
        with Wiki(vault) as wiki:
            changes = load(data, "worded_changes.jsonl")
            wiki.remember(facts=[change["old"] for change in changes[:FACTS]])
            wiki.remember(facts=[change["new"] for change in changes[:DRAFTS]], stage=True)
        return rows | {name: _served(vault, address, page) for name, address in SCREENS.items()}


def _served(vault: Path, address: str, page: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "wiki_engine", "--root", str(vault), "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.findall(r":(\d+) ", server.stdout.readline())[0])
            _get(port, "/health")  # waits until it answers, and reads no page
            return _screen(port, address, page)
        finally:
            server.terminate()
