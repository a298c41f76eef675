"""Let a long-lived process answer for hooks and one-shot commands. `handoff.py` is the other end."""

import hmac
import json
import os
import socket
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ..api.wiki import Wiki, failure, last_settings, run_checked
from ..base import caller
from ..base.errors import WikiError
from ..hosts.connections import read_request
from ..hosts.hook_runs import note_run
from . import handoff, hook_events
from .handoff import KEY_BYTES, Wire

CALLER_SECONDS = 5  # how long a caller may take to send a message


@contextmanager
def answering_for_others(wiki: Wiki) -> Iterator[None]:
    """While this lasts, the user's other commands on this wiki can hand their requests to this process."""
    with ExitStack() as stack:
        with suppress(OSError):  # without an address, each command does its own work
            _Listener(wiki).start(stack)
        yield


class _Listener:
    def __init__(self, wiki: Wiki) -> None:
        self._wiki, self._root = wiki, wiki.settings.root
        self._circumstances = handoff.circumstances(str(self._root))
        # One, so that a request finds done what those before it left for after their answers.
        self._worker = ThreadPoolExecutor(1)
        self._keys = b""  # the caller's and ours, where any user could reach the socket

    def start(self, stack: ExitStack) -> None:
        folder = Path(handoff.addresses_folder())
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not handoff.is_private(str(folder)):
            return
        address = folder / f"{handoff.address_prefix(str(self._root))}{os.getpid()}-{os.urandom(4).hex()}"
        stack.callback(self._worker.shutdown, cancel_futures=True)
        stack.callback(address.unlink, missing_ok=True)
        if sys.platform == "win32":
            listening = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            self._keys = os.urandom(2 * KEY_BYTES)
            held_open = stack.enter_context(address.open("xb", buffering=0))
            held_open.write(b"%s%d" % (self._keys, listening.getsockname()[1]))
        else:
            # Under its own name only once it listens, since a socket that refuses is taken to be dead.
            unready = address.with_name(f"new-{address.name}")
            listening = stack.enter_context(socket.create_server(str(unready), family=socket.AF_UNIX))
            unready.rename(address)
        stack.callback(_wake, listening)
        threading.Thread(target=self._accept, args=(listening,), daemon=True).start()

    def _accept(self, listening: socket.socket) -> None:
        with suppress(OSError, RuntimeError):  # stopped
            while True:
                threading.Thread(target=self._converse, args=(Wire(listening.accept()[0]),), daemon=True).start()

    def _converse(self, wire: Wire) -> None:
        with wire, suppress(OSError, WikiError, RuntimeError):  # the caller went away, or this process is ending
            if self._keys and not hmac.compare_digest(wire.read(KEY_BYTES, CALLER_SECONDS), self._keys[:KEY_BYTES]):
                return
            wire.write(self._keys[KEY_BYTES:])
            if wire.receive(CALLER_SECONDS) != self._circumstances:
                return
            settings = last_settings(self._wiki)
            proof = settings.home / f".nexus-{os.urandom(8).hex()}"
            places = [settings.folder, settings.durable, settings.personal and Path(settings.personal).expanduser()]
            wire.send({"proof": str(proof), "places": [str(place) for place in places if place and place.exists()]})
            try:
                request = wire.receive(CALLER_SECONDS)
            finally:
                proof.unlink()  # which fails unless the caller made it
            self._worker.submit(self._hook if "stdin" in request else self._command, wire, request).result()

    def _command(self, wire: Wire, request: dict[str, Any]) -> None:
        try:
            with caller.acting_as(caller.Caller(folder=Path(request["folder"]))):
                reply = {"status": "ok"} | run_checked(self._wiki, request["action"], request["fields"])
        except Exception as error:
            reply = failure(error)
        wire.send(json.dumps(reply))

    def _hook(self, wire: Wire, request: dict[str, Any]) -> None:
        """The hook gets the output as soon as there is one, and last how it ended; nothing, if it is another wiki's."""
        root = None
        # That variable would decide here in place of the hook's folder. The hook then asks again, naming the root.
        if request["root"] or not os.environ.get("NEXUS_WIKI_ROOT"):
            with suppress(Exception):  # the hook finds the same fault, and tells it
                root, host, event = read_request(request)
        if root != self._root:
            return wire.send({})

        def deliver(output: str) -> bool:
            with suppress(WikiError):
                wire.send({"output": output, "is_unrecorded": event["moment"] == "prompt"})
                return bool(wire.receive(CALLER_SECONDS))
            return False

        has_jobs, problem = False, ""
        try:
            has_jobs = hook_events.handle(self._wiki, host, event, deliver)["has_jobs"]
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
        note_run(self._root, host, event["hook_event_name"], problem)
        wire.send({"root": str(root), "has_jobs": has_jobs, "problem": problem})


def _wake(listening: socket.socket) -> None:
    """On Linux, closing a socket does not end an `accept` that waits on it."""
    with suppress(OSError):
        listening.shutdown(socket.SHUT_RDWR)
