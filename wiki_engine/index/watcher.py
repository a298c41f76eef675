"""Watch the pages folder. Events only say that something may have changed; reconcile finds out what."""

import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from ..base.caller import notify
from ..base.paths import is_indexed
from ..pages.selection import Selection, holds_rules, is_hidden

MARKER_SECONDS = 1  # how long the marker's event may take before the watch counts as dead
UNCHECKED_SECONDS = 30  # macOS does not say when it has lost events, so there the disk is checked this often

# Reading a page emits events too, so only these are asked for.
_CHANGES = [
    events.FileCreatedEvent, events.FileModifiedEvent, events.FileDeletedEvent, events.FileMovedEvent,
    events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent, events.EventsLostEvent,
]  # fmt: skip


class Watcher(events.FileSystemEventHandler):
    def __init__(self, folder: Path, home: Path, on_change: Callable[[], None]) -> None:
        self._folder, self._root, self._on_change = folder, home.parent, on_change
        self._markers = home if home.is_relative_to(folder) else folder
        self._awaited: dict[str, threading.Event] = {}
        self._guard = threading.Lock()
        self._hints: set[str] | None = None
        # Folders that may have no watch. When the system has none left to give, only starting a watch says so.
        self._doubtful: set[str] = set()
        self._observer: BaseObserver | None = None
        self._checked = time.monotonic()
        self.start()

    def start(self) -> None:
        self.stop()
        observer = Observer()
        try:
            observer.schedule(self, str(self._folder), recursive=True, event_filter=_CHANGES)
            observer.start()
            self._observer = observer
        except OSError as error:
            notify(f"The pages cannot be watched ({error}), so each answer checks the disk first.")

    def stop(self) -> None:
        observer, self._observer = self._observer, None
        if observer:
            observer.stop()

    @property
    def is_running(self) -> bool:
        return self._observer is not None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for name in filter(None, (os.fsdecode(event.src_path), os.fsdecode(event.dest_path))):
            path = name[len(str(self._folder)) + 1 :].replace(os.sep, "/")
            if marker := self._awaited.get(os.path.basename(name)):
                marker.set()
            elif holds_rules(path):
                self.hint(None)
            elif is_hidden(path):
                continue
            elif isinstance(event, events.DirCreatedEvent):
                self._doubt(f"{path}/")
            elif sys.platform == "win32" and isinstance(event, events.FileDeletedEvent) and not is_indexed(path):
                self.hint(None)  # it may have been a folder
            else:
                self.hint(None if event.is_directory or not path.isprintable() else path)

    def on_events_lost(self, event: events.EventsLostEvent) -> None:
        self._doubt("")

    def _doubt(self, folder: str) -> None:
        with self._guard:
            self._doubtful.add(folder)
        self.hint(None)

    def hint(self, path: str | None) -> None:
        """Note that one file, or with None any, may have changed."""
        with self._guard:
            if path is None or self._hints is None:
                self._hints = None
            else:
                self._hints.add(path)
        self._on_change()

    def take_hints(self) -> set[str] | None:
        """The files changed since the last call, up to this very moment; None if that cannot be known."""
        if not self._observer:
            return None
        try:
            is_alive = self._await_marker()
        except OSError:
            return None
        with self._guard:
            hints, self._hints = self._hints, set()
            doubtful, self._doubtful = self._doubtful, set()
        # Events end without a word when the pages folder is deleted and made again.
        if not is_alive or self._holds_pages(doubtful):
            self.start()
            return None
        if sys.platform == "darwin" and time.monotonic() > self._checked + UNCHECKED_SECONDS:
            self._checked = time.monotonic()
            return None
        return hints

    def _await_marker(self) -> bool:
        """Events arrive in order, so once a marker file's event is here, every earlier edit's is too."""
        marker = self._markers / f".nexus-{os.getpid()}-{os.urandom(4).hex()}"
        # By its name alone, since an event spells the folder in the disk's own letter case.
        seen = self._awaited[marker.name] = threading.Event()
        try:
            os.close(os.open(marker, os.O_CREAT | os.O_WRONLY))
            return seen.wait(MARKER_SECONDS)
        finally:
            del self._awaited[marker.name]
            with suppress(OSError):
                os.unlink(marker)

    def _holds_pages(self, folders: set[str]) -> bool:
        if not folders:
            return False
        selection = Selection(self._root, self._folder)
        return not all(selection.why_ignored(folder) for folder in folders)
