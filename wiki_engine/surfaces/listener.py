"""Let a long-lived process answer for hooks and one-shot commands. `handoff.py` is the other end."""

import json
import os
import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..api.wiki import Wiki, failure, run_checked
from ..base import caller
from ..base.errors import WikiError
from ..base.settings import load_settings
from . import handoff, hook_events

WORKERS = 2  # each keeps a connection to the index, and its cache
CALLER_SECONDS = 5  # how long a caller may take to send a line


@contextmanager
def answering_for_others(wiki: Wiki) -> Iterator[None]:
    """While this lasts, the user's other commands on this wiki can hand their requests to this process."""
    listener = _Listener(wiki)
    if handoff.is_possible():
        with suppress(OSError):  # without a socket, each command does its own work
            listener.start()
    try:
        yield
    finally:
        listener.stop()


class _Listener:
    def __init__(self, wiki: Wiki) -> None:
        self._wiki = wiki
        self._circumstances = handoff.circumstances(wiki.settings.root)
        self._workers = ThreadPoolExecutor(WORKERS)
        self._socket: socket.socket | None = None
        self._address = Path()

    def start(self) -> None:
        folder = handoff.sockets_folder()
        folder.mkdir(mode=0o700, exist_ok=True)
        if not handoff.is_private(folder):
            return
        name = handoff.socket_prefix(self._wiki.settings.root) + os.urandom(4).hex()
        self._socket, self._address = socket.socket(socket.AF_UNIX), folder / name
        # Under its own name only once it listens, since a socket that refuses is taken to be dead.
        self._socket.bind(str(unready := folder / f"new-{name}"))
        self._socket.listen()
        unready.rename(self._address)
        threading.Thread(target=self._accept, args=(self._socket,), daemon=True).start()

    def stop(self) -> None:
        if self._socket:
            self._address.unlink(missing_ok=True)
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)  # wakes `accept`
            self._socket.close()
        self._workers.shutdown(cancel_futures=True)

    def _accept(self, listening: socket.socket) -> None:
        with suppress(OSError, RuntimeError):  # stopped
            while True:
                self._workers.submit(self._converse, listening.accept()[0])

    def _converse(self, connection: socket.socket) -> None:
        with connection, connection.makefile("rb") as lines, suppress(OSError, ValueError):  # the caller went away
            connection.settimeout(CALLER_SECONDS)
            is_the_same = json.loads(lines.readline()) == self._circumstances and self._has_current_settings()
            handoff.send(connection, is_the_same)
            if is_the_same:
                handoff.send(connection, self._answer(json.loads(lines.readline())))

    def _has_current_settings(self) -> bool:
        """Whether a process that started now would read the settings that this one has."""
        token = caller.notices.set([])
        try:
            return load_settings(self._wiki.settings.root) == self._wiki.settings
        except WikiError:
            return False
        finally:
            caller.notices.reset(token)

    def _answer(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            if "event" in request:
                return dict(hook_events.handle(self._wiki, request["host"], request["event"]))
            with caller.acting_as(caller.Caller(folder=Path(request["folder"]))):
                return {"status": "ok"} | run_checked(self._wiki, request["action"], request["fields"])
        except Exception as error:
            return failure(error)
