"""nexus-wiki as a Hermes MemoryProvider. `nexus-wiki setup hermes` copies this folder into Hermes's plugins.

It uses the standard library alone and drives `nexus-wiki call`, so nothing is installed among Hermes's packages.
"""

import json
import logging
import os
import queue
import re
import subprocess
import threading
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent.memory_provider import MemoryProvider
from agent.skill_commands import extract_user_instruction_from_skill_message

log = logging.getLogger(__name__)
PREFETCH_SECONDS = 7  # Hermes waits for 8
START_TOKENS, PROMPT_TOKENS, SUMMARY_TOKENS = 2000, 900, 600
ANSWER_SECONDS = 600  # a first request may wait for the model's download
NO_ANSWER = {"status": "error", "code": "unavailable", "error": "The wiki gave no answer. Run `nexus-wiki status`."}
MIRROR_TAG = "hermes-memory"
ENTRY_CHARS = 300  # of an entry in its built-in memory, which are enough to find the mirror
# Hermes puts notes of its own among the messages, as if the user had typed them.
_SCAFFOLDING = re.compile(r"\s*\[(?:CONTEXT [A-Z]|IMPORTANT: |(?i:system)(?: note)?: |ASYNC DELEG|Your active task)")


class WikiProcess:
    """One `nexus-wiki call` process, started again whenever it has died."""

    def __init__(self, command: list[str], root: Path) -> None:
        self._command, self._root = [*command, "--root", str(root)], root
        self._guard = threading.Lock()
        self._process: Any = None
        self._waiting: queue.SimpleQueue[queue.SimpleQueue[bytes]] = queue.SimpleQueue()

    def _start(self) -> None:
        # Hermes's own packages must not shadow ours.
        env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
        if not (self._root / ".nexus" / "config.toml").exists():
            subprocess.run([*self._command, "init"], capture_output=True, env=env, timeout=600)
        arguments = [*self._command, "call", "--actor", "hermes", "--agent", "--watch"]
        self._process = subprocess.Popen(
            arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env
        )
        self._waiting = queue.SimpleQueue()
        threading.Thread(target=self._deliver, args=(self._process, self._waiting), daemon=True).start()

    def _deliver(self, process: Any, waiting: Any) -> None:
        """Replies come in the order of requests, so one that nobody waits for any more goes to no one else."""
        for line in process.stdout:
            waiting.get().put(line)
        process.kill()
        process.wait()
        with self._guard:
            while not waiting.empty():
                waiting.get().put(b"")

    def ask(self, request: dict[str, Any], seconds: float = 120) -> dict[str, Any]:
        # An append that died half way may have landed; every other request is safe to send twice.
        for _ in range(1 if request["action"] in ("write", "log") else 2):
            try:
                return dict(json.loads(self._send(request).get(timeout=seconds)))
            except (OSError, ValueError, queue.Empty, subprocess.SubprocessError) as error:
                log.warning("nexus-wiki gave no answer: %r", error)
                if not isinstance(error, ValueError | BrokenPipeError):
                    break
                with suppress(subprocess.SubprocessError):
                    self._process.wait(2)
        return NO_ANSWER

    def _send(self, request: dict[str, Any]) -> queue.SimpleQueue[bytes]:
        reply: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        with self._guard:
            if self._process is None or self._process.poll() is not None:
                self._start()
            self._waiting.put(reply)
            self._process.stdin.write(json.dumps(request, default=str).encode() + b"\n")
            self._process.stdin.flush()
        return reply

    def close(self) -> None:
        if self._process:
            with suppress(OSError):
                self._process.stdin.close()
            try:
                self._process.wait(4)
            except subprocess.TimeoutExpired:
                self._process.kill()


class NexusWikiProvider(MemoryProvider):  # type: ignore[misc]
    def __init__(self) -> None:
        file = Path(__file__).with_name("connection.json")
        self._setup = json.loads(file.read_bytes()) if file.exists() else {}
        self._home = Path(__file__).parents[2]
        self._wiki: Any = None
        self._session, self._user_id, self._is_primary = "", "", True
        self._is_briefed = self._is_compressing = False
        self._recalled: deque[str] = deque()  # context that Hermes has yet to be given
        self._continued: dict[str, str] = {}  # for each id that a compression gave a session, the one it began with
        self._others_words: dict[str, str] = {}  # what others in a group chat said, and how it is recorded

    @property
    def name(self) -> str:
        return "nexus-wiki"

    def is_available(self) -> bool:
        return bool(self._setup) and os.path.exists(self._setup["command"][0])

    def _root(self) -> Path:
        file = self._home / "nexus-wiki.json"
        chosen = os.environ.get("NEXUS_WIKI_ROOT") or (file.exists() and json.loads(file.read_bytes()).get("root"))
        return Path(chosen).expanduser() if chosen else self._home / "nexus-wiki"

    def initialize(self, session_id: str, **kwargs: Any) -> None:
        self._home = Path(kwargs.get("hermes_home") or self._home)
        # What cron jobs and subagents are told is not the user speaking.
        self._session, self._is_primary = session_id, kwargs.get("agent_context", "primary") == "primary"
        self._user_id = str(kwargs.get("user_id") or "")
        self._wiki = WikiProcess(self._setup["command"], self._root())
        threading.Thread(target=self._wiki.ask, args=({"action": "rules"},), daemon=True).start()

    def system_prompt_block(self) -> str:
        return str(self._setup["instructions"])

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        return list(self._setup.get("tools", []))

    def handle_tool_call(self, tool_name: str, args: dict[str, Any], **kwargs: Any) -> str:
        more = {"session": self._session, "ended": False} if tool_name == "wiki_save_session" else {}
        reply = self._wiki.ask({**more, **args, "action": tool_name.removeprefix("wiki_")})
        return json.dumps(reply, ensure_ascii=False)

    def prefetch(self, query: str, *, session_id: str = "", **kwargs: Any) -> str:
        """Hermes keeps what it is given, so nothing is recalled twice. What comes too late goes with the next turn."""
        recalled = self._recalled
        work = threading.Thread(target=self._recall, args=(query, self._recorded_as(session_id), recalled), daemon=True)
        work.start()
        work.join(PREFETCH_SECONDS)
        return "\n".join(filter(None, [recalled.popleft() for _ in range(len(recalled))]))

    def _recall(self, query: str, session: str, recalled: deque[str]) -> None:
        request = {"action": "context", "session": session}
        if not self._is_briefed:
            self._is_briefed = True
            reply = self._wiki.ask(request | {"event": "startup", "max_tokens": START_TOKENS}, ANSWER_SECONDS)
            self._is_briefed &= reply["status"] == "ok"
            recalled.append(_injected(reply))
        layers = {} if self._is_primary else {"layers": "facts,skills"}
        prompt = {"event": "prompt", "query": query, "max_tokens": PROMPT_TOKENS, **layers}
        recalled.append(_injected(self._wiki.ask(request | prompt, ANSWER_SECONDS)))

    def _recorded_as(self, session_id: str) -> str:
        return self._continued.get(session_id, session_id) or self._session

    def _save(self, action: str, **fields: Any) -> None:
        if self._is_primary:
            self._wiki.ask({"action": action, **fields})

    def sync_turn(self, user_content: str, assistant_content: str, *, session_id: str = "", **kwargs: Any) -> None:
        if name := self._someone_else(kwargs.get("turn_author")):
            self._others_words[user_content] = f"{name} wrote:\n" + re.sub("(?m)^", "> ", user_content)
        else:
            self._others_words.pop(user_content, None)
        session = self._recorded_as(session_id)
        self._save("record_turn", session=session, user=self._as_typed(user_content), assistant=assistant_content)

    def _someone_else(self, author: Any) -> str:
        """The name of a turn's author in a group chat, unless it is the user."""
        if not isinstance(author, dict):
            author = {"id": author}
        is_other = author.get("is_bot") or (self._user_id and str(author.get("id") or self._user_id) != self._user_id)
        return str(author.get("name") or "Someone else") if is_other else ""

    def _as_typed(self, content: Any) -> Any:
        """A user's message without the body of a skill. Another person's words are marked as a quotation."""
        if not isinstance(content, str):
            return content
        if not _SCAFFOLDING.match(content):
            return self._others_words.get(content, content)
        typed = extract_user_instruction_from_skill_message(content)
        return "" if typed == content else typed

    def on_memory_write(self, action: str, target: str, content: str, metadata: Any = None, **kwargs: Any) -> None:
        old = (metadata or {}).get("old_text") or (content if action == "remove" else "")
        path = self._mirror_of(old) if old and self._is_primary else None
        if path and action == "replace":
            self._save("update", path=path, text=content, source="hermes")
        elif path:
            self._save("forget", path=path, reason="removed from Hermes's memory")
        elif action != "remove":
            kind = "profile" if target == "user" else None
            self._save("remember", text=content, source="hermes", tags=MIRROR_TAG, type=kind)

    def _mirror_of(self, entry: str) -> str | None:
        """The current fact that mirrors an entry of Hermes's own memory, if just one does."""
        search = {"pattern": entry[:ENTRY_CHARS], "tags": MIRROR_TAG, "where": {"source": "hermes"}}
        paths = {match["path"] for match in self._wiki.ask({"action": "search", **search}).get("matches", [])}
        current = [path for path in paths if "state" not in self._wiki.ask({"action": "read", "path": path})]
        return current[0] if len(current) == 1 else None

    def on_pre_compress(self, messages: list[Any], **kwargs: Any) -> str:
        self.on_session_end(messages, ended=False)
        self._is_briefed, self._is_compressing, self._recalled = False, True, deque()
        request = {"action": "context", "session": self._session, "event": "precompact", "max_tokens": SUMMARY_TOKENS}
        return _injected(self._wiki.ask(request))

    def on_session_end(self, messages: list[Any], ended: bool = True, **kwargs: Any) -> None:
        said = []
        for message in messages or []:
            if isinstance(message, dict) and message.get("role") == "user":
                said.append({"role": "user", "content": self._as_typed(message.get("content"))})
            elif isinstance(message, dict) and not _SCAFFOLDING.match(str(message.get("content"))):
                said.append(message)
        self._save("save_session", session=self._session, messages=said, ended=ended)

    def on_session_switch(self, new_session_id: str, *, parent_session_id: str = "", **kwargs: Any) -> None:
        """A compression gives the session a new id, and brings its last turns again. It stays one session here."""
        follows_compression = self._is_compressing and parent_session_id and not kwargs.get("reset")
        if follows_compression or kwargs.get("reason") == "compression":
            self._continued[new_session_id] = self._session
        elif kwargs.get("rewound"):  # what the undone turns were given went with them
            self._wiki.ask({"action": "context", "session": self._session, "event": "precompact"})
        self._session = self._recorded_as(new_session_id)
        self._is_briefed, self._is_compressing, self._recalled = False, False, deque()

    def get_config_schema(self) -> list[dict[str, Any]]:
        return [{"key": "root", "description": "The wiki's folder; empty for one of this profile's own", "default": ""}]

    def save_config(self, values: dict[str, Any], hermes_home: str) -> None:
        Path(hermes_home, "nexus-wiki.json").write_text(json.dumps({"root": values.get("root") or ""}), "utf-8")

    def backup_paths(self) -> list[str]:
        root = self._root()
        histories = [top / ".git/nexus-wiki" for top in (root, *root.parents) if (top / ".git/nexus-wiki").is_dir()]
        return [] if root.is_relative_to(self._home) else [str(place) for place in (root / ".nexus", *histories[:1])]

    def shutdown(self) -> None:
        if self._wiki:
            self._wiki.close()


def _injected(reply: dict[str, Any]) -> str:
    for notice in reply.get("notices", []):
        log.warning("nexus-wiki: %s", notice)
    return str(reply["context_xml"]) if reply.get("layers") else ""


def register(ctx: Any) -> None:
    ctx.register_memory_provider(NexusWikiProvider())
