"""The `hook` command: have one of a host's events handled, and never get in the user's way.

A running process usually does all the work, down to reading the event, so whatever else is needed is imported late.
`hook_events.py` says what each event does.
"""

import os
import sys
import time

from ..base import limits
from ..base.errors import NotFoundError
from .handoff import LostError, hand_off

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path
    from typing import Any

SECONDS = 25  # short of the timeout that setup asks the host for
RECALL_SECONDS = 10  # of work, once the engine is loaded, while the user waits


def run_hook(root: str | None, host: str | None = None, detach: bool = False) -> None:
    """Always succeeds: any other exit code could block the prompt, the stop or the compaction."""
    if os.environ.get("NEXUS_WIKI_NO_HOOKS"):
        return  # this session is a model answering our own jobs
    run = _HookRun()
    try:
        named = root or os.environ.get("NEXUS_WIKI_ROOT")
        run.handle(named and os.path.realpath(os.path.expanduser(named)), host, detach)
    except Exception as error:
        run.note(described(error))
        print(f"nexus-wiki hook: {described(error)}", file=sys.stderr)
    if run.is_child:
        os._exit(0)


def understood(request: "dict[str, Any]") -> "tuple[Path | None, str, dict[str, Any]]":
    """The wiki, if the project has one, the host and its event."""
    import json

    from ..base.roots import RemovedError
    from ..hosts.connections import root_for_host
    from ..hosts.host import PARENT
    from ..hosts.table import USUAL_HOST, project_folder, read_event

    env = request["env"] | {PARENT: request["parent"]}
    host, event = read_event(request["host"] or USUAL_HOST, json.loads(request["stdin"]), env)
    try:
        return root_for_host(request["root"], os.path.join(request["cwd"], project_folder(event, env))), host, event
    except NotFoundError:
        return None, host, event
    except RemovedError as error:
        return None, host, event | {"removed": str(error)}


def printed(output: "dict[str, Any]") -> str:
    import json

    return json.dumps(output) + "\n" if output else ""


def described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


class _HookRun:
    def __init__(self) -> None:
        self.is_child = False
        self._deadline = time.monotonic() + SECONDS
        self._request: dict[str, Any] = {}
        self._has_answered = False

    def handle(self, named: str | None, host: str | None, detach: bool) -> None:
        self._request = {"root": named, "host": host, "stdin": sys.stdin.buffer.read(limits.REQUEST_BYTES)}
        parent = "" if sys.platform == "win32" else str(os.getppid())  # Windows does not tell its command line
        self._request |= {"env": dict(os.environ), "parent": parent, "cwd": _working_folder()}
        if detach and self._has_left_a_child():  # a host that is closing waits for a moment at most
            return
        likely = [named or _working_folder()]
        while not named and (above := os.path.dirname(likely[-1])) != likely[-1]:
            likely.append(above)
        if self._hand_off(*likely):
            return
        root, host, event = understood(self._request)
        if event["moment"] == "start" and "removed" in event:
            self._print(printed({"systemMessage": f"nexus-wiki: {event['removed']}"}))
        if root:
            self._request["root"] = str(root)
            if named == str(root) or not self._hand_off(str(root)):
                self._work(str(root), host, event)

    def _hand_off(self, *roots: str) -> bool:
        """Whether a running process saw to the event. Handling it again after that one was killed does no harm."""
        if not (wire := hand_off(self._request, *roots)):
            return False
        unrecorded = None
        try:
            with wire:
                if not (answer := wire.receive(self._deadline - time.monotonic())):
                    return False
                text, unrecorded = answer
                wire.send(self._print(text))
                if unrecorded and self._has_left_a_child():  # which stays until the turn is safe
                    return True
                root_with_jobs, problem = wire.receive(self._deadline - time.monotonic())
        except LostError:
            if unrecorded:
                self._work(*unrecorded)
            return self._has_answered
        if problem:
            print(f"nexus-wiki hook: {problem}", file=sys.stderr)
        if root_with_jobs:
            _start_detached(root_with_jobs, "run-jobs", "--patient")
        return True

    def _work(self, root: str, host: str, event: "dict[str, Any]") -> None:
        import threading

        from ..api.wiki import Wiki
        from ..hosts.host import WHILE_WORKING
        from .hook_events import handle

        left = self._deadline - time.monotonic()
        is_awaited = event["moment"] in WHILE_WORKING and not self._has_answered
        timer = threading.Timer(min(left, RECALL_SECONDS) if is_awaited else left, self._give_up, [root])
        timer.daemon = True
        timer.start()
        try:
            with Wiki(root) as wiki:
                handled = handle(wiki, host, event, lambda output: self._print(printed(output)))
        finally:
            timer.cancel()
        self.note("")
        if handled["has_jobs"]:
            _start_detached(root, "run-jobs", "--patient")

    def _print(self, text: str) -> bool:
        """Whether the host got it. It takes one answer."""
        if self._has_answered:
            return False
        print(text, end="", flush=True)
        self._has_answered = True
        return True

    def note(self, problem: str) -> None:
        from contextlib import suppress

        from ..hosts.hook_runs import note_run

        with suppress(Exception):  # the event itself is what is wrong
            root, host, event = understood(self._request)
            if root:
                note_run(root, host, event["hook_event_name"], problem)

    def _has_left_a_child(self) -> bool:
        """The host need not wait for a child that goes on from here."""
        if self.is_child or not hasattr(os, "fork"):
            return False
        if os.fork():
            return True
        self.is_child = True
        os.setsid()
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        return False

    def _give_up(self, root: str) -> None:
        """What takes this long is a first index or the model's download; it goes on without the user waiting."""
        try:
            self.note("it took too long, and was given up")
            _start_detached(root, "index")
        finally:
            os._exit(0)


def _working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # a host removes a session's worktree as the session ends
        return os.sep


def _start_detached(root: str, *command: str) -> None:
    """The command ends by itself when its work is done."""
    import subprocess

    subprocess.Popen(
        [sys.executable, "-P", "-m", "wiki_engine", "--root", root, *command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # on Windows, so that it outlives the console
    )
