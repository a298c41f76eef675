"""Health: drift, and the findings of the checks. On a large wiki they take seconds, so the screen does not wait."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from starlette.responses import Response

from ....api.wiki import Wiki
from ....base.caller import Caller, acting_as
from ....upkeep.health import DriftReply, LintReply
from ....upkeep.status import Status
from ..frame import Visit

FINDINGS, RECENT = 40, 5
PATIENCE_SECONDS = 0.25
FRESH_SECONDS = 30  # some checks look at the clock and the project's code, which change without a new version
REST = 20  # a report also stays fresh this many times as long as it took


class Report(NamedTuple):
    """It holds every finding, so that choosing a kind or turning a page runs no check."""

    version: str  # the wiki's latest when the checks began
    fresh_until: float
    status: Status
    lint: LintReply
    drift: DriftReply

    def is_fresh(self, version: str) -> bool:
        return self.version == version and time.monotonic() < self.fresh_until


def screen() -> Callable[[Visit], Response]:
    """All guests are shown one report, and the owner another."""
    reports = {is_guest: Health(is_guest) for is_guest in (True, False)}
    return lambda visit: reports[visit.who.is_guest](visit)


class Health:
    """Runs the checks on a thread, one run at a time, and shows the last report until the next is ready."""

    def __init__(self, is_guest: bool) -> None:
        self._checker = Caller("nexus-wiki", read_only=True, sees_other_wikis=False, is_guest=is_guest)
        self._lock, self._thread = threading.Lock(), threading.Thread()
        self._last: Report | None = None
        self._error: Exception | None = None  # of the last run, until someone has seen it

    def __call__(self, visit: Visit) -> Response:
        recent = visit.wiki.history(limit=RECENT)
        version = recent["versions"][0]["id"] if recent["versions"] else ""
        if not (self._error or (self._last and self._last.is_fresh(version))):
            with self._lock:
                if not self._thread.is_alive():  # a daemon, so that stopping the server does not wait for it
                    self._thread = threading.Thread(target=self._check, args=(visit.wiki, version), daemon=True)
                    self._thread.start()
                running = self._thread
            running.join(PATIENCE_SECONDS)
        report, error, self._error = self._last, self._error, None
        if error:
            raise error
        is_checking = not report or report.version != version
        return visit.show(
            "health", recent=recent, report=report, is_checking=is_checking, paging=visit.paging(FINDINGS)
        )

    def _check(self, wiki: Wiki, version: str) -> None:
        began = time.monotonic()
        try:
            with acting_as(self._checker):
                status, lint, drift = wiki.status(), wiki.lint(), wiki.drift(limit=1)
        except Exception as error:
            self._error = error
            return
        kinds = list(lint["kinds"])  # the most severe first
        lint["findings"].sort(key=lambda finding: kinds.index(finding["check"]))
        now = time.monotonic()
        self._last = Report(version, now + max(FRESH_SECONDS, REST * (now - began)), status, lint, drift)
