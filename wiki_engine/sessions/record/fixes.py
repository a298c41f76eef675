"""What mended a failed command: found in a session's steps, kept as a row of a table, and found again by its error."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...hosts.log import Edited, Ran, Spoke, Step
from ...pages.transcript import one_line
from ...text.overlap import share_held
from ...text.prompt import both_ends, error_line
from ...text.sentences import split_sentences
from .commands import LONGEST, is_worth_repeating, purpose_of, trimmed

ERROR_CHARS, CAUSE_CHARS = 200, 300
REACH = 40  # steps; what works after more than these may have been mended by anything
CURE_STEPS = 3
ALIKE = 0.5  # of a failed command's words stand in one that was run in its place
TELLING_WORDS = 4  # an error with fewer, such as a failed assertion, must recur to the letter
HEADER = ["| Command | Error | Cure | Cause |", "|---|---|---|---|"]

_GIVES_A_CAUSE = re.compile(
    r"\b(?:because|caused by|due to|turns out|(?:issue|problem|reason|cause) (?:is|was)(?= \w+ \w+ \w))\b", re.I
)
_OF_ANY_FAILURE = "error errors fail failed exit exited status code task with"
_CELL_END = re.compile(r"(?<!\\)\|")


class Fix(NamedTuple):
    command: str
    error: str
    cure: str  # the commands that helped, or that worked instead
    cause: str  # as the assistant put it

    @property
    def row(self) -> str:
        cells = [*(f"`{code}`" if code else "" for code in self[:3]), self.cause]
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    def mends(self, text: str) -> bool:
        """Whether its error stands in a text, whatever the line numbers and folders."""
        wanted = _error_words(self.error)
        own = wanted - _error_words(f"{self.command} {_OF_ANY_FAILURE}")
        is_telling = len(own) >= TELLING_WORDS or (len(own) > 1 and self.error in text)
        return is_telling and wanted <= _error_words(both_ends(text))


def fixes_in_table(table: str) -> Iterator[Fix]:
    for line in table.splitlines():
        cells = [cell.strip().replace("\\|", "|") for cell in _CELL_END.split(line)[1:-1]]
        if len(cells) == len(Fix._fields) and line.strip() not in HEADER:
            yield Fix._make([*(code.strip("`") for code in cells[:3]), cells[3]])


def fixes_in(steps: Sequence[Step], start: int, mask: Callable[[str], str]) -> list[Fix]:
    """Those that name a cause or a cure, and that were completed at step `start` or later."""
    found: dict[str, Fix] = {}
    for at, step in enumerate(steps):
        if at + REACH < start or not (isinstance(step, Ran) and step.has_failed and trimmed(step.command)):
            continue
        failed, following = trimmed(step.command), steps[at + 1 : at + 1 + REACH]
        end = _success(failed, following)
        if end is None or at + 1 + end < start:
            continue
        said = [step.text for step in following[: end + 2] if isinstance(step, Spoke) and step.speaker == "assistant"]
        causes = filter(_GIVES_A_CAUSE.search, split_sentences(mask("\n".join(said))))
        cure, cause = mask(_cure(failed, following[: end + 1])), one_line(next(causes, ""), CAUSE_CHARS)
        if (cure or cause) and (error := _code(error_line(step.output, mask), ERROR_CHARS)):
            found.setdefault(error, Fix(_code(mask(failed), LONGEST), error, _code(cure, 2 * LONGEST), cause))
    return list(found.values())


def _success(failed: str, following: Sequence[Step]) -> int | None:
    """Where the command worked. If it never did, and one much like it came next and did, it was the wrong command."""
    runs = [(at, step) for at, step in enumerate(following) if isinstance(step, Ran) and trimmed(step.command)]
    same = [at for at, run in runs if not run.has_failed and trimmed(run.command) == failed]
    next_worked = [(at, trimmed(run.command)) for at, run in runs[:1] if not run.has_failed]
    alike = [
        at for at, run in next_worked if share_held(failed, run) >= ALIKE and purpose_of(run) == purpose_of(failed)
    ]
    return next(iter(same + alike), None)


def _cure(failed: str, steps: Sequence[Step]) -> str:
    """Where files were edited, that is the likelier cure, and no command is named."""
    if any(isinstance(step, Edited) for step in steps):
        return ""
    *helped, worked = [trimmed(step.command) for step in steps if isinstance(step, Ran) and not step.has_failed]
    cure = [command for command in helped if command and not purpose_of(command)][-CURE_STEPS:]
    return " && ".join([*cure, worked] if worked != failed and is_worth_repeating(worked) else cure)


def _code(text: str, longest: int) -> str:
    return one_line(text, longest).replace("`", "'")


def _error_words(text: str) -> set[str]:
    plain = re.sub(r"(?<![\w.-])(?:[\w.-]*[/\\])+|\b\w*…$|\b0x\w+", " ", text.lower())
    return set(re.findall(r"\b[^\W\d]\w+", plain))
