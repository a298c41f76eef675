"""Read the conversations in Claude Code transcripts, and in ChatGPT and Claude exports."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ..pages import caller, dates
from ..pages.errors import InvalidError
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


def _chatgpt(talk: dict[str, Any]) -> Chat:
    """Only the branch that the user ended on, without tool calls and hidden messages."""
    nodes, messages = dict(talk["mapping"]), []
    at = talk.get("current_node") or next(reversed(nodes), None)
    while node := nodes.pop(at, None):
        at, message = node.get("parent"), node.get("message") or {}
        is_hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        if message and not is_hidden and message.get("recipient") in (None, "all"):
            parts = [part for part in (message.get("content") or {}).get("parts") or [] if isinstance(part, str)]
            messages.append({"role": message["author"]["role"], "content": parts})
    name = talk.get("conversation_id") or talk.get("id") or content_hash(str(messages[-1:]).encode())
    return Chat(str(name), talk.get("title") or "", _time(talk.get("create_time")), messages[::-1], [])


def _claude(talk: dict[str, Any]) -> Chat:
    messages = [{"role": m.get("sender"), "content": m.get("content") or m.get("text")} for m in talk["chat_messages"]]
    name = talk.get("uuid") or content_hash(f"{talk.get('name')} {talk.get('created_at')}".encode())
    return Chat(str(name), talk.get("name") or "", _time(talk.get("created_at")), messages, [])


def exported(text: str) -> Iterator[Chat]:
    """Nothing, if the JSON is not an export."""
    try:
        talks = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"It is not valid JSON ({error}).") from None
    for number, talk in enumerate(talks if isinstance(talks, list) else [talks], 1):
        if isinstance(talk, dict) and ("mapping" in talk or "chat_messages" in talk):
            try:
                yield _chatgpt(talk) if "mapping" in talk else _claude(talk)
            except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
                caller.notify(f"Conversation {number} of the export is damaged, and was skipped.")
