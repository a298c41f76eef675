"""What there is to know of a host. Each host's file fills one `Host`, and `table.py` lists them."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from ..base.errors import InvalidError
from .log import Json, Log

NAME = "nexus-wiki"
PLUGINS = Path(__file__).with_name("plugins")
Edits = dict[Path, str | None]  # each file's new text; None removes it
Environment = Mapping[str, str]  # a hook's, which a running process may be handed
Moment = Literal[
    "start", "subagent", "prompt", "file", "failure", "call", "stop", "before compaction", "after compaction", "end"
]  # fmt: skip
WHILE_WORKING: tuple[Moment, ...] = ("start", "subagent", "prompt", "file", "failure", "call")
TIMEOUT = 30  # seconds that a host is asked to wait; a hook gives up sooner by itself
SAVING_TOOL = ".*wiki_save_session"  # each host puts the server's name before it in a way of its own
PARENT = "PPID"  # in a hook's environment, the id of the process that started it


class Hook(NamedTuple):
    moment: Moment
    matcher: str = ""  # the tools that it is for

    def entry(self, **fields: object) -> Json:
        """Hosts read each other's files. Some refuse an empty matcher and drop `args`, so it has neither."""
        return ({"matcher": self.matcher} if self.matcher else {}) | fields


CONVERSATION = {
    "SessionStart": Hook("start"),
    "SubagentStart": Hook("subagent"),
    "UserPromptSubmit": Hook("prompt"),
    "PreToolUse": Hook("call", SAVING_TOOL),
    "PreCompact": Hook("before compaction"),
    "Stop": Hook("stop"),
    "SessionEnd": Hook("end"),
}


def group_entry(command: str, hook: Hook, timeout: int = TIMEOUT) -> Json:
    return hook.entry(hooks=[{"type": "command", "command": command, "timeout": timeout}])


def nested_output(event: Json, text: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], "additionalContext": text}}


def command_entry(command: list[str]) -> Json:
    return {"command": command[0], "args": command[1:]}


class Hooks(NamedTuple):
    """`read` gives the fields of an event that its host names otherwise, or leaves to be worked out, as these:

    hook_event_name, session_id, agent_id, cwd, transcript_path, source, prompt, tool_name, tool_input, error,
    last_assistant_message, compact_summary, is_headless, was_compacted, is_a_plan,
    and moment where the event's name does not settle it.
    """

    project_file: str
    user_file: Callable[[], Path]
    events: dict[str, Hook]
    read: Callable[[Json, Environment], Json]
    entry: Callable[[str, Hook], Json] = group_entry  # one item in an event's list, given the command
    output: Callable[[Json, str], Json] = nested_output  # what adds text to the context, given the event
    version: int | None = None  # of the file's format, where the host wants one
    has_powershell: bool = True  # whether that runs its hooks on Windows; else bash does
    plugin: str = ""  # for a host that runs no commands: the file in PLUGINS that does so for it
    written_for: str = ""  # the host that its hooks name, if it shares another's file
    is_guest: Callable[[Json, Environment], bool] = lambda event, env: False  # is it running another host's hook?

    def file(self, root: Path, for_user: bool) -> Path:
        return self.user_file() if for_user else root / self.project_file


class Logs(NamedTuple):
    wrote: Callable[[Json], bool]  # whether a record is in this host's format
    read: Callable[[list[Json]], Log]
    find: Callable[[list[Path]], Iterable[Path]]  # those of sessions in or below these folders
    load: Callable[[Path], list[Json]] = lambda path: []  # the records of a log that is no file of its own


class Provider(NamedTuple):
    """For a host that takes a memory provider in place of a server and hooks. It mirrors the host's own memory."""

    problem: Callable[[str], str]  # given the text of its settings
    edits: Callable[[Path | None, Json | None], Edits]  # given a root, and the command and tools; None to undo


class Host(NamedTuple):
    project_file: str | None  # the settings that name its MCP servers
    user_file: Callable[[], Path]
    key: str = "mcpServers"
    server: Callable[[list[str]], Json] = command_entry
    project_variable: str = ""  # how its settings name the open project, if it starts servers elsewhere
    approval: str = ""  # what the user must still do there
    program: str = ""
    hooks: Hooks | None = None
    logs: Logs | None = None
    instructions: tuple[str, ...] = ()  # the files of a project that it loads by itself, as globs
    own_instructions: Callable[[], list[Path]] = list  # those that it loads in every project
    also_loads: Callable[[Path], list[Path]] = lambda root: []
    memories: Callable[[Path], list[Path]] = lambda root: []  # what its model has noted
    skills: Callable[[], Path] | None = None
    job_command: str = ""  # its headless command
    confinement: Callable[[list[str]], list[str]] = lambda given: []  # flags for it: a cheap model, and no tools
    is_chat: bool = False  # then earlier talk is quoted to it, and not only named
    provider: Provider | None = None

    def file(self, root: Path, for_user: bool) -> Path:
        return self.user_file() if for_user or not self.project_file else root / self.project_file


def home(variable: str, usual: str) -> Callable[..., Path]:
    """Finds a host's folder when it is called, in this process's environment or in a hook's."""
    return lambda env=None: Path((env or os.environ).get(variable) or Path.home() / usual)


def settings_text(file: Path) -> str:
    try:
        return file.read_bytes().decode() if file.is_file() else ""
    except UnicodeDecodeError:
        raise InvalidError(f"{file} is not UTF-8, so it was left alone. Save it as UTF-8.") from None


def applications() -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return home("APPDATA" if os.name == "nt" else "XDG_CONFIG_HOME", ".config")()


def is_within(folder: object, folders: list[Path]) -> bool:
    return bool(folder) and any(Path(str(folder)).resolve().is_relative_to(other) for other in folders)


def was_started_with(env: Environment, program: str, *flags: str) -> bool:
    """Whether the host that runs a hook was given one of these flags. A shell or two may stand between them."""
    process = env.get(PARENT, "")
    for _ in range(3):
        process, words = _process(process)
        if any(program in Path(word).name for word in words[:4] if " " not in word and not word.startswith("-")):
            return any(word.partition("=")[0] in flags for word in words)
    return False


def _process(id: str) -> tuple[str, list[str]]:
    """Its parent's id and its command line; nothing where the system does not tell."""
    try:
        if not id.isdecimal() or os.name == "nt":
            return "", []
        if sys.platform == "linux":
            parent = Path(f"/proc/{id}/stat").read_bytes().rpartition(b")")[2].split()[1]
            return parent.decode(), os.fsdecode(Path(f"/proc/{id}/cmdline").read_bytes()).split("\0")
        import subprocess

        listed = os.fsdecode(subprocess.run(["ps", "-ww", "-o", "ppid=,args=", "-p", id], capture_output=True).stdout)
        return listed.split()[0], listed.split()[1:]
    except (OSError, IndexError):
        return "", []
