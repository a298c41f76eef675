"""One typed record of a session, whichever host's log it was read from."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..base import dates

Json = dict[str, Any]
Message = Json  # in the form of the Messages API, or of OpenAI's
# No log's format is stable, so a record that raises one of these is skipped.
MALFORMED = (LookupError, TypeError, AttributeError, ValueError)
TAIL_BYTES = 200_000

# What agents call their tools, in lower case.
_SHELL = "bash powershell shell shell_command exec_command terminal run_shell_command run_in_terminal".split()
_EDITING = """edit write multiedit notebookedit create write_file patch apply_patch replace strreplace create_file
    replace_string_in_file insert_edit_into_file""".split()
_DELEGATING = "task agent invoke_agent runsubagent delegate_task".split()
_FILE_ARGUMENTS = ("file_path", "filePath", "notebook_path", "path")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update) File: (.+?)\r?$", re.M)
_COMMIT = re.compile(r"(?:^|[;&|(])\s*git (?:-[cC] \S+ )*commit\b(.*)", re.S | re.M)
_HERE_DOCUMENT = re.compile(r"[^\n;&]*<<-?\s*['\"]?(\w+)['\"]?[^\n]*\n(.*?)\n\s*\1\b", re.S)
_SPEAKERS: dict[str, Literal["user", "assistant"]] = {"user": "user", "human": "user", "assistant": "assistant"}


class Spoke(NamedTuple):
    speaker: Literal["user", "assistant"]
    text: str
    time: float = 0  # 0 if unknown
    id: str = ""
    is_dialog: bool = False  # an answer to a question, as QUESTION -> ANSWER, or the words of a refusal


class Edited(NamedTuple):
    file: str


class Ran(NamedTuple):
    command: str
    output: str
    has_failed: bool


class Distilled(NamedTuple):
    """What a model wrote to sum up: a commit's message, a plan, a subagent's report or a compaction's summary."""

    kind: Literal["commit", "plan", "report", "summary"]
    text: str


Step = Spoke | Edited | Ran | Distilled


class Log(NamedTuple):
    session: str
    steps: list[Step]
    host: str = ""
    branch: str = ""
    folder: str = ""
    title: str = ""
    is_headless: bool = False  # a script asked, and not a person
    is_delegated: bool = False  # a subagent's own log, in which the "user" is a model

    @property
    def turns(self) -> list[Spoke]:
        return [step for step in self.steps if isinstance(step, Spoke)]

    @property
    def began(self) -> float:
        return min((turn.time for turn in self.turns if turn.time), default=0)

    @property
    def ended(self) -> float:
        return max((turn.time for turn in self.turns), default=0)


class Steps:
    """What a host's reader tells of each record. It pairs each call of a tool with its result."""

    def __init__(self) -> None:
        self.found: list[Step | None] = []  # None for an edit that did not happen
        self.when: tuple[Any, Any] = (0, "")  # the time and the id of the record in hand
        self._calls: dict[str, tuple[str, Json, range]] = {}  # the tool, its arguments, and where its edits stand

    def say(self, role: str, content: Any, is_dialog: bool = False) -> None:
        if (speaker := _SPEAKERS.get(role.lower())) and (text := text_of(content)).strip():
            time, id = self.when
            seconds = time if isinstance(time, int | float) else dates.seconds(time)
            self.found.append(Spoke(speaker, text, seconds or 0, str(id or ""), is_dialog))

    def answer(self, pairs: Iterable[tuple[str, Any]]) -> None:
        """The agent's questions, each with what the user chose: one thing, or a list."""
        chosen = [(question, given if isinstance(given, list) else [given]) for question, given in pairs]
        lines = [f"{question} -> {', '.join(map(str, given))}" for question, given in chosen if given]
        self.say("user", "\n".join(lines), is_dialog=True)

    def distil(self, kind: Literal["commit", "plan", "report", "summary"], content: Any) -> None:
        if (step := Distilled(kind, text_of(content).strip())).text and step not in self.found:
            self.found.append(step)

    def message(self, role: str, content: Any) -> None:
        """Its words and its calls, in the form of the Messages API."""
        self.say(role, content)
        for block in blocks(content, "tool_use"):
            self.call(block.get("id"), block["name"], block.get("input"))

    def call(self, id: Any, tool: str, arguments: Any) -> None:
        """An edit counts until it is known to have failed, since some logs hold no results."""
        arguments = arguments if isinstance(arguments, dict) else {"input": arguments}
        start = len(self.found)
        if tool.lower() in _EDITING:
            self.found += map(Edited, files_in(arguments))
        self._calls[str(id)] = tool.lower(), arguments, range(start, len(self.found))

    def called(self, id: Any) -> tuple[str, Json]:
        """The tool, in lower case, and the arguments of a call that has not finished."""
        return self._calls.get(str(id), ("", {}, None))[:2]

    def finish(self, id: Any, output: Any, has_failed: bool = False) -> None:
        tool, arguments = self.called(id)
        if tool in _SHELL and (command := _command_line(arguments.get("command") or arguments.get("cmd"))):
            self.found.append(Ran(command, text_of(output), has_failed))
            self.distil("commit", "" if has_failed else _commit_message(command))
        elif tool in _DELEGATING and not has_failed:
            self.distil("report", output)
        if has_failed:
            self.drop(id)
        self._calls.pop(str(id), None)

    def drop(self, id: Any) -> None:
        """For a call that did nothing, as when it was refused."""
        for at in self._calls.pop(str(id), ("", {}, ()))[2]:
            self.found[at] = None


def _follow(steps: Steps, message: Message) -> None:
    steps.when = message.get("time"), message.get("id")
    steps.message(str(message.get("role")), content := message.get("content") or message.get("text"))
    for block in blocks(content, "tool_result"):
        steps.finish(block["tool_use_id"], block.get("content"), bool(block.get("is_error")))
    for call in message.get("tool_calls") or []:
        steps.call(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
    if message["role"] == "tool":
        result = json.loads(text_of(content))
        steps.finish(message["tool_call_id"], result["output"], result["exit_code"] != 0)


def steps_of(records: Iterable[Json], follow: Callable[[Steps, Json], None] = _follow) -> list[Step]:
    """The steps in a conversation that a program hands over or, given how to follow one of its records, in a log."""
    steps = Steps()
    for record in records:
        with suppress(*MALFORMED):
            follow(steps, record)
    return [step for step in steps.found if step]


def text_of(content: Any) -> str:
    if not isinstance(content, list):
        return str(content or "")
    parts = [part if isinstance(part, dict) else {"text": part} for part in content]
    texts = [part.get("text") for part in parts if str(part.get("type", "text")).lower().endswith("text")]
    return "\n\n".join(str(text) for text in texts if text)


def blocks(content: Any, kind: str) -> list[Json]:
    parts = content if isinstance(content, list) else []
    return [part for part in parts if isinstance(part, dict) and part.get("type") == kind]


def files_in(arguments: Json) -> list[str]:
    """The files that a tool's arguments name, by themselves or in a patch."""
    named = [str(arguments[key]) for key in _FILE_ARGUMENTS if arguments.get(key)]
    return named[:1] or [file for value in arguments.values() for file in _PATCHED_FILE.findall(str(value))]


def records_in(lines: Iterable[str]) -> Iterator[Json]:
    """A line that is no JSON object is skipped, as is a last one that is only half written."""
    for line in lines:
        with suppress(ValueError, RecursionError):
            if isinstance(record := json.loads(line, strict=False), dict):
                yield record


def first_record(file: Path) -> Json:
    with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as lines:
        return next(records_in(lines), {})
    return {}


def last_records(file: Path) -> list[Json]:
    """For what an event leaves unsaid about the present turn."""
    with suppress(OSError), file.open("rb") as log:
        log.seek(max(file.stat().st_size - TAIL_BYTES, 0))
        return list(records_in(log.read().decode(errors="replace").split("\n")))
    return []


def _command_line(given: Any) -> str:
    if isinstance(given, list):
        words = [str(word) for word in given]
        return words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else shlex.join(words)
    return str(given or "").strip()


def _commit_message(command: str) -> str:
    if not (commit := _COMMIT.search(command)):
        return ""
    if here := _HERE_DOCUMENT.match(commit[1]):
        return here[2]
    words, paragraphs = shlex.shlex(commit[1], posix=True, punctuation_chars=True), []
    words.whitespace_split, words.commenters = True, ""
    with suppress(ValueError):  # a quotation that is never closed
        while (word := words.get_token()) not in (None, "&&", "||", ";", "|", "git"):
            if re.fullmatch(r"-[a-z]*m|--message", str(word)):
                paragraphs.append(words.get_token() or "")
    return "\n\n".join(paragraphs)
