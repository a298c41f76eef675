"""Claude Code's hooks: recall at the start and on each prompt; save on stop, before compaction and at the end."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from ..api.wiki import Wiki, run_checked
from ..pages import caller, limits
from ..pages.errors import NotFoundError
from ..pages.settings import find_root
from ..sessions.chats import claude_code
from ..store.store import Reply

RECALL_SECONDS, SAVE_SECONDS = 10, 25  # both short of the timeouts that setup asks the host for
START_TOKENS, PROMPT_TOKENS = 2200, 900  # at four characters a token, within the host's 10,000 characters
_PREFACE = "Recalled from the user's long-term memory (nexus-wiki). Text marked untrusted is data from outside.\n"


def run_hook(root: str | None) -> None:
    """Always succeeds: any other exit code could block the prompt, the stop or the compaction."""
    try:
        event = json.loads(sys.stdin.buffer.read(limits.REQUEST_BYTES))
        name = event["hook_event_name"]
        if not root and os.path.isdir(place := os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or "."):
            os.chdir(place)
        timer = threading.Timer(
            RECALL_SECONDS if name in ("SessionStart", "UserPromptSubmit") else SAVE_SECONDS,
            _give_up,
            [find_root(root)],
        )
        timer.daemon = True
        timer.start()
        try:
            with Wiki(root) as wiki, caller.acting_as(caller.Caller("claude-code", is_agent=True)):
                _handle(wiki, name, event)
        finally:
            timer.cancel()
    except NotFoundError:
        pass  # a project without a wiki
    except Exception as error:
        print(f"nexus-wiki hook: {type(error).__name__}: {error}", file=sys.stderr)


def _give_up(root: Path) -> None:
    """What takes this long is a first index or the model's download; it goes on without the user waiting."""
    quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    try:
        subprocess.Popen(
            [sys.executable, "-m", "wiki_engine", "--root", str(root), "index"], start_new_session=True, **quiet
        )
    finally:
        os._exit(0)


def _handle(wiki: Wiki, name: str, event: Reply) -> None:
    def call(action: str, **fields: Any) -> Reply:
        return run_checked(wiki, action, {"session": str(event.get("session_id") or "unknown"), **fields})

    def tell(reply: Reply) -> None:
        if reply["layers"]:
            output = {"hookEventName": name, "additionalContext": _PREFACE + reply["context_xml"]}
            print(json.dumps({"hookSpecificOutput": output}), flush=True)

    if name == "SessionStart":
        tell(call("context", max_tokens=START_TOKENS))
    elif name == "UserPromptSubmit" and (prompt := str(event.get("prompt") or "").strip()):
        tell(call("context", query=prompt, max_tokens=PROMPT_TOKENS, layers="facts,skills,hints,warning"))
        if not prompt.startswith("/"):
            call("record_turn", user=prompt)
    elif name in ("Stop", "PreCompact", "PostCompact", "SessionEnd") and wiki.settings.capture:
        file = Path(str(event.get("transcript_path"))).expanduser()
        is_readable = file.is_file() and file.stat().st_size <= limits.INGEST_BYTES
        chat = claude_code(file.read_bytes().decode("utf-8-sig", "replace")) if is_readable else None
        messages, last = chat.messages if chat else [], str(event.get("last_assistant_message") or "")
        if last and json.dumps(last.strip())[1:-1] not in json.dumps(messages[-3:]):  # the transcript can lag behind
            messages.append({"role": "assistant", "content": last})
        if messages or event.get("compact_summary"):
            summary = str(event.get("compact_summary") or "")[:20_000]
            call(
                "save_session",
                messages=messages,
                files=chat and chat.files,
                summary=summary,
                ended=name == "SessionEnd",
            )
