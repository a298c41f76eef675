"""The `hook` command: read one event from a host, have it handled, and never get in the user's way.

It imports little, since a running process usually does the work. `hook_events.py` says what each event does.
"""

import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..base import limits
from ..base.errors import NotFoundError
from ..hosts.connections import root_for_host
from ..hosts.hook_runs import note_run
from ..hosts.host import PARENT, WHILE_WORKING
from ..hosts.table import USUAL_HOST, project_folder, read_event
from .handoff import LostError, hand_off

RECALL_SECONDS, SAVE_SECONDS = 10, 25  # both short of the timeouts that setup asks the host for


def run_hook(root: str | None, host: str | None = None, detach: bool = False) -> None:
    """Always succeeds: any other exit code could block the prompt, the stop or the compaction."""
    if os.environ.get("NEXUS_WIKI_NO_HOOKS"):
        return  # this session is a model answering our own jobs
    found, name, problem, host = None, "unknown", "", host or USUAL_HOST
    try:
        fields = json.loads(sys.stdin.buffer.read(limits.REQUEST_BYTES))
        host, event = read_event(host, fields, {**os.environ, PARENT: str(os.getppid())})
        name = event["hook_event_name"]
        with suppress(NotFoundError):  # a project without a wiki
            found = root_for_host(root, project_folder(event, os.environ))
        if found and detach and _has_left_a_child():
            return
        if found and event["moment"]:
            _respond(found, host, event)
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        print(f"nexus-wiki hook: {problem}", file=sys.stderr)
    if found:
        note_run(found, host, name, problem)


def _has_left_a_child() -> bool:
    """A host that is closing waits for a moment at most, so a child that outlives it does the work."""
    if not hasattr(os, "fork"):
        return False
    if os.fork():
        return True
    os.setsid()
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    return False


def _respond(root: Path, host: str, event: dict[str, Any]) -> None:
    is_saving = event["moment"] not in WHILE_WORKING
    timer = threading.Timer(SAVE_SECONDS if is_saving else RECALL_SECONDS, _give_up, [root, host, event])
    timer.daemon = True
    timer.start()
    try:
        outcome = _handled(root, host, event)
    finally:
        timer.cancel()
    if outcome["output"]:
        print(json.dumps(outcome["output"]), flush=True)
    if outcome["has_jobs"]:
        _start_detached(root, "run-jobs")


def _handled(root: Path, host: str, event: dict[str, Any]) -> dict[str, Any]:
    answer = None
    with suppress(LostError):  # handling an event twice does no harm
        answer = hand_off(root, {"host": host, "event": event})
    if answer and "error" in answer:
        raise RuntimeError(answer["error"])
    if answer:
        return answer
    from ..api.wiki import Wiki
    from .hook_events import handle

    with Wiki(root) as wiki:
        return dict(handle(wiki, host, event))


def _give_up(root: Path, host: str, event: dict[str, Any]) -> None:
    """What takes this long is a first index or the model's download; it goes on without the user waiting."""
    try:
        note_run(root, host, event["hook_event_name"], "it took too long, and was given up")
        _start_detached(root, "index")
    finally:
        os._exit(0)


def _start_detached(root: Path, command: str) -> None:
    """The command ends by itself when its work is done."""
    import subprocess

    subprocess.Popen(
        [sys.executable, "-P", "-m", "wiki_engine", "--root", str(root), command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
