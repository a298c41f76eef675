"""Read the conversations in Claude Code transcripts, and in ChatGPT and Claude exports."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

from ..pages import dates
from ..pages.page import content_hash
from .logs import messages_in


class Chat(NamedTuple):
    id: str
    title: str
    when: datetime | None
    messages: list[dict[str, Any]]
    files: list[str]


def _time(value: Any) -> datetime | None:
    epoch = value if isinstance(value, int | float) else dates.seconds(value)
    return datetime.fromtimestamp(epoch, UTC) if epoch else None


def claude_code(text: str) -> Chat | None:
    """The conversation in a log of Claude Code, Codex or Copilot CLI; None if the text is no such log."""
    messages = messages_in(text.split("\n"))
    said = [message for message in messages if message["role"] != "system"]
    if not said:
        return None
    named = next((message["session"] for message in messages if message.get("session")), None)
    opening = {"role": said[0]["role"], "content": said[0]["content"]}
    return Chat(str(named or content_hash(str(opening).encode())), "", _time(said[0]["time"]), said, [])
