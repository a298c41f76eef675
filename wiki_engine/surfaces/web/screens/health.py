"""Health: drift, and the findings of the checks. On a large wiki they take seconds, so the view does not wait."""

import threading
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import Any, NamedTuple

from starlette.responses import Response

from ....api.wiki import Wiki
from ..frame import Paging, Visit

FINDINGS, RECENT = 40, 5
PATIENCE_SECONDS = 0.25


class Question(NamedTuple):
    check: str
    paging: Paging


class Report(NamedTuple):
    question: Question
    lint: Any
    drift: Any


class Health:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: Future[Report] | None = None
        self._last: Report | None = None

    def __call__(self, visit: Visit) -> Response:
        question = Question(visit.asked("check"), visit.paging(FINDINGS))
        status, recent = visit.wiki.status(), visit.wiki.history(limit=RECENT)
        running = self._start(visit.wiki, question)
        if wait([running], PATIENCE_SECONDS).done:
            self._last = running.result()
        report = self._last if self._last and self._last.question == question else None
        is_checking = not (report and running.done())
        return visit.show("health", status=status, recent=recent, report=report, is_checking=is_checking)

    def _start(self, wiki: Wiki, question: Question) -> Future[Report]:
        """Run the checks, unless they are running. They remember their findings, so a second run is quick."""
        with self._lock:
            if self._running and not self._running.done():
                return self._running
            if self._running and not self._running.exception():
                self._last = self._running.result()
            self._running = Future()
            # A daemon, so that stopping the server does not wait for it.
            threading.Thread(
                target=copy_context().run, args=(_check, wiki, question, self._running), daemon=True
            ).start()
            return self._running


def _check(wiki: Wiki, question: Question, report: Future[Report]) -> None:
    try:
        lint = wiki.lint(check=question.check or None, limit=question.paging.size, offset=question.paging.offset)
        report.set_result(Report(question, lint, wiki.drift(limit=1)))
    except Exception as error:
        report.set_exception(error)
