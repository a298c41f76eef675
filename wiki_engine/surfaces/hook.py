"""The `hook` command: have one of a host's events handled, and never get in the user's way.

A running process usually does all the work, down to reading the event, so whatever else is needed is imported late.
`hook_events.py` says what each event does.
"""

import os
import sys
import time

from ..base import limits
from .handoff import LostError, hand_off

TYPE_CHECKING = False
if TYPE_CHECKING:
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
        run.note(problem := f"{type(error).__name__}: {error}")
        print(f"nexus-wiki hook: {problem}", file=sys.stderr)
    if run.is_child:
        os._exit(0)


class _HookRun:
    def __init__(self) -> None:
        self.is_child = self._has_answered = False
        self._deadline = time.monotonic() + SECONDS
        self._request: dict[str, Any] = {}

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
        import json

        from ..hosts.connections import read_request

        root, host, event = read_request(self._request)
        if event["moment"] == "start" and "removed" in event:
            self._print(json.dumps({"systemMessage": f"nexus-wiki: {event['removed']}"}) + "\n")
        if root:
            self._request["root"] = str(root)
            if named == str(root) or not self._hand_off(str(root)):
                self._work(str(root), host, event)

    def _hand_off(self, *roots: str) -> bool:
        """Whether a running process saw to the event. Handling it again after that one was killed does no harm."""
        if not (wire := hand_off(self._request, *roots)):
            return False
        message: dict[str, Any] = {}
        try:
            with wire:
                while "output" in (message := wire.receive(self._deadline - time.monotonic())):
                    wire.send(self._print(message["output"]))
                    if message["is_unrecorded"] and self._has_left_a_child():  # which stays until the turn is safe
                        return True
        except LostError:
            return "output" in message and not message["is_unrecorded"]
        if message.get("problem"):
            print(f"nexus-wiki hook: {message['problem']}", file=sys.stderr)
        if message.get("has_jobs"):
            _start_detached(message["root"], "run-jobs", "--patient")
        return "root" in message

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
                handled = handle(wiki, host, event, self._print)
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

        from ..hosts.connections import read_request
        from ..hosts.hook_runs import note_run

        with suppress(Exception):  # the event itself is what is wrong
            root, host, event = read_request(self._request)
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
