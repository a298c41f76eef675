"""nexus-wiki as a Hermes MemoryProvider. `nexus-wiki setup hermes` copies this folder into Hermes's plugins.

It uses the standard library alone and drives `nexus-wiki call`, so nothing is installed among Hermes's packages.
"""

import json
import logging
import os
import queue
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from agent.memory_provider import MemoryProvider

log = logging.getLogger(__name__)
PREFETCH_SECONDS = 7  # Hermes waits for 8


class Connection:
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
        self._process = subprocess.Popen(arguments, stdin=-1, stdout=-1, stderr=subprocess.DEVNULL, env=env)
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

    def ask(self, request: dict[str, Any], seconds: float = 120, can_repeat: bool = True) -> dict[str, Any]:
        reply: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        try:
            with self._guard:
                if self._process is None or self._process.poll() is not None:
                    self._start()
                self._waiting.put(reply)
                self._process.stdin.write(json.dumps(request, default=str).encode() + b"\n")
                self._process.stdin.flush()
            return dict(json.loads(reply.get(timeout=seconds)))
        except (OSError, ValueError, queue.Empty, subprocess.SubprocessError) as error:
            # An append that died half way may have landed; every other request is safe to send twice.
            if (
                can_repeat
                and isinstance(error, ValueError | BrokenPipeError)
                and request["action"] not in ("write", "log")
            ):
                with suppress(subprocess.SubprocessError):
                    self._process.wait(2)
                return self.ask(request, seconds, can_repeat=False)
            log.warning("nexus-wiki gave no answer: %r", error)
            return {
                "status": "error",
                "code": "unavailable",
                "error": "The wiki gave no answer. Try again, or run `nexus-wiki status`.",
            }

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
        self._session, self._is_primary, self._is_new = "", True, True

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
        self._wiki = Connection(self._setup["command"], self._root())
        threading.Thread(target=self._wiki.ask, args=({"action": "rules"},), daemon=True).start()

    def system_prompt_block(self) -> str:
        return str(self._setup["instructions"])

    def get_tool_schemas(self) -> list[dict[str, Any]]:
        return list(self._setup.get("tools", []))

    def handle_tool_call(self, tool_name: str, args: dict[str, Any], **kwargs: Any) -> str:
        more = {"session": self._session} if tool_name == "wiki_save_session" else {}
        return json.dumps(
            self._wiki.ask({**more, **args, "action": tool_name.removeprefix("wiki_")}), ensure_ascii=False
        )

    def prefetch(self, query: str, *, session_id: str = "", **kwargs: Any) -> str:
        # Hermes holds this conversation's turns itself, and needs the background only once.
        layers = None if self._is_new else "rules,profile,facts,skills,hints,warning"
        request = {"action": "context", "query": query, "session": session_id or self._session, "layers": layers}
        reply = self._wiki.ask(request, PREFETCH_SECONDS)
        self._is_new &= reply["status"] != "ok"
        return str(reply["context_xml"]) if reply.get("layers") else ""

    def _save(self, action: str, **fields: Any) -> None:
        if self._is_primary:
            self._wiki.ask({"action": action, **fields})

    def sync_turn(self, user_content: str, assistant_content: str, *, session_id: str = "", **kwargs: Any) -> None:
        self._save("record_turn", session=session_id or self._session, user=user_content, assistant=assistant_content)

    def on_memory_write(self, action: str, target: str, content: str, metadata: Any = None, **kwargs: Any) -> None:
        old = (metadata or {}).get("old_text") or (content if action == "remove" else "")
        if old and self._is_primary:
            found = self._wiki.ask(
                {"action": "search", "pattern": old[:300], "tags": "hermes-memory", "where": {"source": "hermes"}}
            )
            pages = {match["path"] for match in found.get("matches", [])}
            live = [p for p in pages if "state" not in self._wiki.ask({"action": "read", "path": p})]
            if len(live) == 1 and action == "replace":
                return self._save("update", path=live[0], text=content, source="hermes")
            if len(live) == 1:
                return self._save("forget", path=live[0], reason="removed from Hermes's memory")
        if action != "remove":
            self._save(
                "remember",
                text=content,
                source="hermes",
                tags="hermes-memory",
                type="profile" if target == "user" else None,
            )

    def on_pre_compress(self, messages: list[Any], **kwargs: Any) -> str:
        self.on_session_end(messages, ended=False)
        self._is_new = True
        reply = self._wiki.ask({"action": "context", "session": self._session, "layers": "session", "max_tokens": 600})
        return str(reply["context_xml"]) if reply.get("layers") else ""

    def on_session_end(self, messages: list[Any], ended: bool = True, **kwargs: Any) -> None:
        said = [message for message in messages or [] if isinstance(message, dict)]
        self._save("save_session", session=self._session, messages=said, ended=ended)

    def on_session_switch(self, new_session_id: str, **kwargs: Any) -> None:
        self._session, self._is_new = new_session_id, True

    def get_config_schema(self) -> list[dict[str, Any]]:
        return [{"key": "root", "description": "The wiki's folder; empty for one of this profile's own", "default": ""}]

    def save_config(self, values: dict[str, Any], hermes_home: str) -> None:
        Path(hermes_home, "nexus-wiki.json").write_text(json.dumps({"root": values.get("root") or ""}), "utf-8")

    def backup_paths(self) -> list[str]:
        return [] if self._root().is_relative_to(self._home) else [str(self._root() / ".nexus")]

    def shutdown(self) -> None:
        if hasattr(self, "_wiki"):
            self._wiki.close()


def register(ctx: Any) -> None:
    ctx.register_memory_provider(NexusWikiProvider())
