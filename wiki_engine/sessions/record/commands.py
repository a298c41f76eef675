"""Which of a session's commands are worth running again, and what they are for."""

import re

LONGEST = 160
_RUNNER = (
    r"pytest|tox|nox|make|just|mise|task|npm|pnpm|yarn|bun|npx|deno|cargo|go|mvn|gradlew?|dotnet|uv|poetry|hatch"
    r"|python3?|rake|rspec|bundle|mix|composer|phpunit|cmake|ctest|bazel|swift|xcodebuild|flutter|docker|ruff|mypy|tsc"
    r"|jest|vitest"
)
NAMES_A_RUNNER = re.compile(rf"\b(?:{_RUNNER})\b", re.I)
_RUNS_A_TASK = re.compile(rf"(?:\w+=\S+ )*(?:\S*/\S+|{_RUNNER})(?: (?!install|add|-c )|$)")
# What a command is for, by the first of these that it holds.
_PURPOSES = {
    "test": re.compile(r"\b(?:py|c|vi)?tests?\b|\b(?:jest|rspec|tox|nox|phpunit|unittest)\b"),
    "build": re.compile(r"\b(?:build|compile|tsc)\b|^make$"),
    "check": re.compile(r"\b(?:(?:es)?lint|check|typecheck|ruff|mypy|clippy|vet)\b"),
}
# The folder that it ran in, and how its output was thinned, are no part of a command.
_TRIMMINGS = re.compile(r"^cd \S+ *(?:&&|;) *| +2>(?:&1|/dev/null)| *\|+ *(?:head|tail|grep|true)\b.*$")
# Commands that only look around. They teach nothing, and fail whenever they find nothing.
_LOOKS = re.compile(
    r"(?:ls|cat|head|tail|grep|rg|find|fd|pwd|cd|echo|wc|sort|tree|which|diff|test|stat|file|nl|sleep|true|sed -n|jq"
    r"|git (?:-C \S+ )?(?:status|diff|log|show|grep|blame|ls-\w+|branch|rev-parse))(?: (?!.*[^2]>).*)?"
)
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_ONE_OFF = re.compile(
    r"(?:^|[;&|] *)(?:git|gh|rm|mv|cp|mkdir|touch|chmod|cat|echo|sed|awk|perl|kill|curl|find|printf|for|if|#)(?: |$)"
    r"|/tmp/|<<|\$\(| -[ce] | (?:--help|-h|--version|version|doc)(?: |$)"
)
_HIDES_ITS_EXIT = re.compile(r"[|;]")
_TELLS_OF_FAILURE = re.compile(
    r"\b(?:error|ERROR|fatal): |^(?:FAIL|Traceback)|\b[1-9]\d* (?:failed|errors?)\b|command not found|No module named",
    re.M,
)
_ONE_TEST = re.compile(r" (?:-k|-t|-run|--grep|--filter)[ =]|::")
_ONE_TARGET = re.compile(r"(?:^| )[\w.]\S*(?:/|\.[a-z])")


def has_failed_unseen(command: str, output: str) -> bool:
    """A pipe or a further command gives its own exit code, so then only the output tells."""
    return bool(_HIDES_ITS_EXIT.search(_QUOTED.sub("x", command)) and _TELLS_OF_FAILURE.search(output))


def trimmed(command: str) -> str:
    """The command itself; empty for one that only looks around, and for a script of several lines."""
    command = command.strip().replace("\\\n", " ")
    if "\n" in command or len(command) > 4 * LONGEST:
        return ""
    command = _TRIMMINGS.sub("", " ".join(command.split()))
    parts = re.split(r"&&|\|\|?|;", _QUOTED.sub("x", command))
    return "" if all(_LOOKS.fullmatch(part.strip()) for part in parts) else command


def tasks_in(command: str) -> list[str]:
    """Tasks that were only chained are each a command of their own."""
    parts = command.split(" && ")
    return parts if all(map(_RUNS_A_TASK.match, parts)) and not _QUOTED.search(command) else [command]


def is_worth_repeating(command: str) -> bool:
    return len(command) <= LONGEST and not (_ONE_OFF.search(command) or _ONE_TEST.search(command))


def purpose_of(command: str) -> str:
    """Empty unless it tests, builds or checks the project."""
    purposes = (name for name, pattern in _PURPOSES.items() if pattern.search(command))
    return next(purposes, "") if _RUNS_A_TASK.match(command) else ""


def narrows(command: str, general: str) -> bool:
    """Whether it is the general command, kept to one file or test. A flag that was added may be needed, and stays."""
    added = command.removeprefix(general)
    return added != command and added.startswith(" ") and bool(_ONE_TARGET.search(added) or _ONE_TEST.search(added))
