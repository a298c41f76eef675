"""The head of a session's page, made from its log with no model."""

import re
from collections.abc import Sequence
from pathlib import Path

from ...base import caller
from ...base.settings import Settings
from ...git.branches import callers_root
from ...hosts.log import Distilled, Edited, Log, Ran, Spoke, Step
from ...pages import transcript
from ...pages.transcript import one_line, section, storable
from ...privacy.mask import masked
from ...privacy.private_tags import without_private
from ...text.markdown import FENCED
from .commands import has_failed_unseen, is_worth_repeating, narrows, tasks_in, trimmed
from .fixes import HEADER, fixes_in
from .session_page import SessionPages
from .titles import titles_for
from .turns import Said

OUTCOME_CHARS, COMMIT_CHARS, FINDING_CHARS, PLAN_CHARS, SUMMARY_CHARS = 700, 500, 1000, 2000, 4000
LISTED_COMMANDS, PATH_CHARS = 12, 200
SHORT_ANSWER = 200  # characters; the last longer answer says how the work stands
PREAMBLE_CHARS = 400

_HEADING = re.compile(r"^ {0,3}#+ +(.*\S)", re.M)
_FILLER = re.compile(r"\A(?:Perfect|Excellent|Great)[!.] |^ {0,3}[-=*_]{3,} *$", re.M)


class Card:
    """What the steps from `start` on add to a card. It is masked when it is made, so that no lock is held for it."""

    def __init__(self, settings: Settings, steps: Sequence[Step], start: int = 0, log: Log | None = None) -> None:
        steps = [_as_it_ended(step) for step in steps]
        self._settings, new, title = settings, steps[start:], log.title if log else ""
        self._bases = [callers_root(settings.root), settings.root, caller.current.get().folder, log and log.folder]
        self._files = [self._relative(step.file) for step in new if isinstance(step, Edited)]
        ran = (trimmed(step.command) for step in new if isinstance(step, Ran) and not step.has_failed)
        worked = (task for command in ran for task in tasks_in(command))
        self._commands = [self._mask(run) for run in dict.fromkeys(worked) if run and is_worth_repeating(run)]
        self._fixes = fixes_in(steps, start, self._mask)
        self._commits, self._findings = self._distilled(new, "commit"), self._distilled(new, "report")
        self._plans, self._summaries = self._distilled(new, "plan"), self._distilled(new, "summary")
        self._named = [self._mask(title), *self._distilled(steps, "plan")[:1], *self._distilled(steps, "commit")[:1]]
        self._used_tools = any(not isinstance(step, Spoke) for step in steps)

    @property
    def has_work(self) -> bool:
        return bool(self._files or self._commands or self._fixes or self._commits)

    @property
    def title(self) -> str:
        """What the host or its model called the work, if anything."""
        return next(iter(titles_for([], self._named)), "")

    def _mask(self, text: str) -> str:
        """Nobody is told of a secret here, since most of what a tool printed is not kept anyway."""
        for base in filter(None, self._bases):
            text = text.replace(f" {base}/", " ").replace(f"`{base}/", "`")
        with caller.collecting([]):
            return masked(self._settings, without_private(storable(text)), strict=True)

    def _distilled(self, steps: Sequence[Step], kind: str) -> list[str]:
        return [self._mask(step.text) for step in steps if isinstance(step, Distilled) and step.kind == kind]

    def _relative(self, file: str) -> str:
        """Empty for a host's own scratch files, which lie in a hidden folder outside the project."""
        path = Path(storable(file))
        for base in filter(None, self._bases):
            if path.is_relative_to(base):
                return path.relative_to(base).as_posix()
        return "" if path.is_absolute() and any(part.startswith(".") for part in path.parts[:-1]) else str(path)

    def write(self, pages: SessionPages, added: list[Said]) -> None:
        self._retitle(pages)
        answers = [_opening(item.turn.text, OUTCOME_CHARS) for item in added if item.turn.speaker == "assistant"]
        telling = [answer for answer in answers if len(answer) > SHORT_ANSWER]
        if self._used_tools and answers and (telling or not section(pages.first, transcript.OUTCOME)):
            pages.add(transcript.OUTCOME, (telling or answers)[-1])
        pages.add(transcript.COMMITS, [_commit(message) for message in self._commits])
        pages.add(
            transcript.FILES, [f"`{one_line(file, PATH_CHARS).replace('`', '')}`" for file in self._files if file]
        )
        general = [run for run in self._commands if not any(narrows(run, other) for other in self._commands)]
        shown = [f"`{run}`" for run in sorted(general, key=len) if "`" not in run]
        pages.add(transcript.COMMANDS, shown, LISTED_COMMANDS)
        pages.add_lines(transcript.FIXES, [*HEADER, *(fix.row for fix in self._fixes)] if self._fixes else [])
        pages.add(transcript.FINDINGS, [_finding(report) for report in self._findings])
        pages.add(transcript.PLAN, _opening("".join(self._plans[-1:]), PLAN_CHARS))
        pages.add(transcript.SUMMARY, host_summary("".join(self._summaries[-1:])))

    def _retitle(self, pages: SessionPages) -> None:
        """A title that a person or a model chose is none of ours, and stays."""
        titles = titles_for(pages.prompts(), self._named) or [pages.first.title]
        if pages.first.title in (*titles, pages.untitled) and not pages.first.prop("learned"):
            pages.retitle(titles[0])


def _as_it_ended(step: Step) -> Step:
    if isinstance(step, Ran) and has_failed_unseen(step.command, step.output):
        return step._replace(has_failed=True)
    return step


def host_summary(text: str) -> str:
    """A host's summary of a compacted conversation comes with the model's working, and can be very long."""
    text = text.rpartition("</analysis>")[2].strip().removeprefix("<summary>").removesuffix("</summary>")
    return _opening(text, SUMMARY_CHARS)


def _commit(message: str) -> str:
    subject, _, body = message.strip().partition("\n")
    body = re.sub(r"^[A-Z]\w+(?:-\w+)+: .*", "", body, flags=re.M).strip()  # git's trailers
    return one_line(f"{subject.rstrip('.')}. {body}" if body else subject, COMMIT_CHARS)


def _finding(report: str) -> str:
    """A report begins at its first heading, if a few words on having finished stand before that."""
    start = heading.start() if (heading := _HEADING.search(report, 0, PREAMBLE_CHARS)) else 0
    return one_line(_opening(report[start:], FINDING_CHARS), FINDING_CHARS)


def _opening(text: str, longest: int) -> str:
    """The first lines of a model's text. A code block is cut to its first line, and a heading is only bold."""
    text = _HEADING.sub(lambda heading: f"**{heading[1].replace('*', '')}**", FENCED.sub(_first_line, text))
    text = re.sub(r"\n{3,}", "\n\n", _FILLER.sub("", text)).strip()
    if len(text) <= longest:
        return text
    lines = text[:longest].rpartition("\n")[0].rstrip()
    return (lines if len(lines) > longest / 2 else text[:longest].rsplit(" ", 1)[0]) + " […]"


def _first_line(block: re.Match[str]) -> str:
    first, _, rest = block["code"].strip().replace("`", "'").partition("\n")
    return f"`{one_line(first, PATH_CHARS)}`{' …' if rest else ''}" if first else ""
