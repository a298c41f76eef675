"""Health: drift, and the findings of the checks. On a large wiki they take seconds, so the screen does not wait."""

import threading
import time
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import NamedTuple

from starlette.responses import Response

from ....api.wiki import Wiki
from ....upkeep.health import DriftReply, LintReply
from ....upkeep.status import Status
from ..frame import Paging, Visit

FINDINGS, RECENT = 40, 5
PATIENCE_SECONDS = 0.25
FRESH_SECONDS = 30  # some checks look at the clock and the project's code, which change without a new version


class Question(NamedTuple):
    check: str
    paging: Paging


class Report(NamedTuple):
    question: Question
    version: str  # the wiki's latest when the checks began
    finished: float
    status: Status
    lint: LintReply
    drift: DriftReply

    def answers(self, question: Question, version: str) -> bool:
        is_fresh = time.monotonic() - self.finished < FRESH_SECONDS
        return is_fresh and (self.question, self.version) == (question, version)


class Health:
    """Runs the checks on a thread, one run at a time, and shows the last report until the next is ready."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._run: Future[Report] | None = None
        self._last: Report | None = None

    def __call__(self, visit: Visit) -> Response:
        question = Question(visit.asked("check"), visit.paging(FINDINGS))
        recent = visit.wiki.history(limit=RECENT)
        version = recent["versions"][0]["id"] if recent["versions"] else ""
        if not (self._last and self._last.answers(question, version)):
            run = self._started(visit.wiki, question, version)
            if wait([run], PATIENCE_SECONDS).done:
                self._run = None
                run.result()  # raises what the checks raised
        report = self._last if self._last and self._last.question == question else None
        is_checking = not (report and report.answers(question, version))
        return visit.show("health", recent=recent, report=report, is_checking=is_checking)

    def _started(self, wiki: Wiki, question: Question, version: str) -> Future[Report]:
        """The run that is under way or whose error nobody has seen; otherwise a new one."""
        with self._lock:
            run = self._run
            if run is None or (run.done() and not run.exception()):
                run = self._run = Future()
                arguments = (self._check, wiki, question, version, run)
                # A daemon, so that stopping the server does not wait for it.
                threading.Thread(target=copy_context().run, args=arguments, daemon=True).start()
            return run

    def _check(self, wiki: Wiki, question: Question, version: str, run: Future[Report]) -> None:
        try:
            lint = wiki.lint(check=question.check or None, limit=question.paging.size, offset=question.paging.offset)
            status, drift = wiki.status(), wiki.drift(limit=1)
        except Exception as error:
            run.set_exception(error)
        else:
            self._last = Report(question, version, time.monotonic(), status, lint, drift)
            run.set_result(self._last)
