"""What the agent did in a session: the files that it edited, the commands that it ran, and what mended a failure."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ...base.replies import TypedDict
from ...hosts.logs import Message
from ...text.prompt import both_ends, error_line
from ...text.sentences import split_sentences

COMMAND_CHARS, ERROR_CHARS, REMARK_CHARS = 200, 200, 240
OPEN_FAILURES, STEPS = 5, 8  # a fix is looked for to this many failures at once, and names this many steps
OPEN_CALLS = 20
TELLING_WORDS = 4  # an error with fewer, such as a failed assertion, must recur to the letter
REMARK_OPENING = " The assistant said: "

_SHELL_TOOLS = ("bash", "powershell", "shell", "shell_command", "exec_command", "terminal", "run_shell_command")
_EDITING_TOOLS = ("edit", "write", "multiedit", "notebookedit", "create", "write_file", "patch", "apply_patch")
PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update) File: (.+)$", re.M)
_CHANGE_OF_FOLDER = re.compile(r"^cd \S+ *(?:&&|;) *")
# Commands that only look around. They teach nothing, and fail whenever they find nothing.
_LOOKS = re.compile(
    r"(?:ls|cat|head|tail|grep|rg|find|fd|pwd|cd|echo|wc|sort|tree|which|diff|test|stat|file|nl|sleep|true|sed -n"
    r"|git (?:status|diff|log|show|grep|blame|ls-files))(?: (?!.*[^2]>).*)?"
)
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_NOT_RUN = re.compile(r"The user (?:doesn't want|rejected)|\[Request interrupted|<tool_use_error>|Permission to use")
_FIX = re.compile(r"^- (`[^`\n]*` failed with `([^`\n]*)`\. .*?)\r?$", re.M)


class Failure(TypedDict):
    command: str
    error: str
    steps: list[str]  # what was done since
    remark: str  # the first thing that the assistant said since


@dataclass
class Unfinished:
    """What one reading of a log leaves for the next."""

    calls: dict[str, str] = field(default_factory=dict)  # the commands that have not ended, by their call's id
    failures: list[Failure] = field(default_factory=list)


class Work:
    """Follows messages in order. Every text that it keeps goes through `mask` first."""

    def __init__(self, unfinished: Unfinished, mask: Callable[[str], str], relative: Callable[[str], str]) -> None:
        self.unfinished, self._mask, self._relative = unfinished, mask, relative
        self.files: list[str] = []
        self.commands: list[str] = []
        self._mended: list[tuple[Failure, str]] = []
        self._alternatives: dict[str, tuple[list[str], str]] = {}  # for a failed command: steps, and one that worked

    def follow(self, messages: Iterable[Message]) -> None:
        for block in _blocks(messages):
            if block["type"] == "tool_use":
                self._call(block)
            elif block["type"] == "tool_result":
                self._result(block)
            else:
                self._remark(block["text"])
        self.unfinished.calls = dict(list(self.unfinished.calls.items())[-OPEN_CALLS:])
        # A command that was never got to work, where one much like it did, was the wrong command.
        for failure in list(self.unfinished.failures):
            if failure["command"] in self._alternatives:
                failure["steps"], worked = self._alternatives[failure["command"]]
                self.unfinished.failures.remove(failure)
                self._mended.append((failure, worked))

    @property
    def fixes(self) -> list[str]:
        return [_as_note(failure, worked) for failure, worked in self._mended]

    def _call(self, block: dict[str, Any]) -> None:
        tool, arguments = str(block.get("name")).lower(), block.get("input")
        arguments = arguments if isinstance(arguments, dict) else {"input": arguments}
        if tool in _SHELL_TOOLS:
            command = _command(arguments.get("command") or arguments.get("cmd"), self._mask)
            if command and not _only_looks(command):
                self.unfinished.calls[str(block.get("id"))] = command
        elif tool in _EDITING_TOOLS:
            named = arguments.get("file_path") or arguments.get("notebook_path") or arguments.get("path")
            patch = str(arguments.get("input") or arguments.get("patch"))
            for file in [str(named)] if named else PATCHED_FILE.findall(patch):
                shown = _code(self._relative(file), COMMAND_CHARS)
                self.files.append(shown)
                self._step(f"editing `{shown}`")

    def _result(self, block: dict[str, Any]) -> None:
        command = self.unfinished.calls.pop(str(block.get("tool_use_id")), None)
        if not command:
            return
        output = _text(block.get("content"))
        if not block.get("is_error"):
            self._succeeded(command)
        elif not _NOT_RUN.match(output):
            self._failed(command, _code(error_line(output, self._mask), ERROR_CHARS))

    def _failed(self, command: str, error: str) -> None:
        self.commands.append(f"`{command}` failed" + (f": `{error}`" if error else ""))
        failures = self.unfinished.failures
        if error and not any(known["error"] == error for known in failures):
            failures.append(Failure(command=command, error=error, steps=[], remark=""))
            del failures[:-OPEN_FAILURES]

    def _succeeded(self, command: str) -> None:
        self.commands.append(f"`{command}`")
        for failure in list(self.unfinished.failures):
            if failure["command"] == command:
                self.unfinished.failures.remove(failure)
                self._mended.append((failure, command))
            elif _are_alike(failure["command"], command):
                self._alternatives[failure["command"]] = (failure["steps"], command)
        self._step(f"`{command}`")

    def _step(self, step: str) -> None:
        for failure in self.unfinished.failures:
            if step not in failure["steps"]:
                failure["steps"] = [*failure["steps"], step][-STEPS:]

    def _remark(self, text: str) -> None:
        """Said after the fix, it is the report on the whole task, of which only the opening is likely to be on this."""
        for failure in self.unfinished.failures:
            failure["remark"] = failure["remark"] or _code(self._mask(text), REMARK_CHARS)
        for failure, _ in self._mended:
            failure["remark"] = failure["remark"] or "".join(split_sentences(_code(self._mask(text), REMARK_CHARS))[:1])


def _blocks(messages: Iterable[Message]) -> Iterator[dict[str, Any]]:
    """Tool calls, their results and the assistant's words, from the Messages API's form or from OpenAI's."""
    for message in messages:
        role, content = message.get("role"), message.get("content")
        if role == "assistant" and (said := _text(content).strip()):
            yield {"type": "text", "text": said}
        for block in content if isinstance(content, list) else []:
            if isinstance(block, dict) and block.get("type") in ("tool_use", "tool_result"):
                yield block
        with suppress(LookupError, TypeError, ValueError):
            for call in message.get("tool_calls") or []:
                arguments = json.loads(call["function"]["arguments"])
                yield {"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": arguments}
            if role == "tool":
                result = json.loads(_text(content))
                outcome = {"content": result["output"], "is_error": result["exit_code"] != 0}
                yield {"type": "tool_result", "tool_use_id": message["tool_call_id"]} | outcome


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(str(part.get("text") or "") if isinstance(part, dict) else str(part) for part in content)
    return str(content or "")


def _command(given: Any, mask: Callable[[str], str]) -> str:
    if isinstance(given, list):
        words = [str(word) for word in given]
        given = words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else shlex.join(words)
    return _code(_CHANGE_OF_FOLDER.sub("", mask(str(given or "").strip())), COMMAND_CHARS)


def _only_looks(command: str) -> bool:
    return all(_LOOKS.fullmatch(part.strip()) for part in re.split(r"&&|\|\|?|;", _QUOTED.sub("x", command)))


def _code(text: str, longest: int) -> str:
    """One printable line that can stand between backticks."""
    line = "".join(filter(str.isprintable, " ".join(text[: 4 * longest].split()))).replace("`", "'")
    return line if len(line) <= longest else line[:longest] + "…"


def _are_alike(failed: str, worked: str) -> bool:
    """Whether the second command has at least half the words of the first."""
    wanted, given = (set(re.findall(r"[a-z]\w+", command.lower())) for command in (failed, worked))
    return bool(wanted) and 2 * len(wanted & given) >= len(wanted)


def _as_note(failure: Failure, worked: str) -> str:
    subject = "It" if worked == failure["command"] else f"`{worked}`"
    if failure["steps"]:
        how = f"worked after {', '.join(failure['steps'])}"
    else:
        how = "worked when run again" if worked == failure["command"] else "worked instead"
    remark = REMARK_OPENING + failure["remark"] if failure["remark"] else ""
    return f"`{failure['command']}` failed with `{failure['error']}`. {subject} {how}.{remark}"


def fixes_for(text: str, notes: str) -> Iterator[str]:
    """The notes on fixes whose error stands in a text, whatever its line numbers and folders."""
    present = _error_words(both_ends(text))
    for note, error in _FIX.findall(notes):
        wanted = _error_words(error)
        if wanted <= present and (len(wanted) >= TELLING_WORDS or (len(wanted) > 1 and error in text)):
            yield note


def _error_words(text: str) -> set[str]:
    plain = re.sub(r"(?<![\w.-])(?:[\w.-]*[/\\])+|\b\w*…$|\b0x\w+", " ", text.lower())
    return set(re.findall(r"\b[^\W\d]\w+", plain))
