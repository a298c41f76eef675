"""The conversations in a ChatGPT or Claude export: one JSON file, or archives that are mostly attachments."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from ...base import caller, dates, limits
from ...base.errors import InvalidError
from ...pages.page import content_hash
from .convert import decoded, opened_zip, parsed_json

Json = dict[str, Any]
ARCHIVE_DEPTH = 3  # the privacy portal wraps an export in one more archive
_CONVERSATIONS = re.compile(r"(?:^|/)conversations[\w-]*\.json$", re.I)
# ChatGPT writes a citation as U+E200 kind U+E202 data U+E201, and older ones as 【4†source】.
_CITATION = re.compile(" ?\ue200[^\ue200\ue201]*\ue201| ?【[^【】†]*†[^【】]*】|[\ue200-\ue206]")
_ENTITY = re.compile('\ue200(?:product_)?entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue200\ue201]*\ue201')


class Conversation(NamedTuple):
    id: str
    title: str
    when: datetime | None
    messages: list[Json]  # each with its role and content


def holds_conversations(name: str) -> bool:
    """Whether an export's file of this name is one of those that matter."""
    return bool(_CONVERSATIONS.search(name))


def in_zip(file: Path) -> Iterator[Conversation]:
    """Only the conversations are unpacked, so the size of the attachments does not matter."""
    with opened_zip(file) as archive:
        yield from _in_archive(archive, ARCHIVE_DEPTH)


def _in_archive(archive: zipfile.ZipFile, depth: int) -> Iterator[Conversation]:
    shards = [member for member in archive.infolist() if holds_conversations(member.filename)]
    for shard in shards:
        limits.refuse_past(limits.INGEST_BYTES, shard.file_size, shard.filename, "bytes unpacked")
        try:
            data = archive.read(shard)
        except Exception as error:  # a password, a bad checksum and each kind of compression raise their own
            raise InvalidError(f"{shard.filename} cannot be unpacked: {error}.") from error
        yield from in_json(decoded(data))
    if shards or depth == 1:
        return  # any archive beside the conversations is somebody's attachment
    for member in archive.infolist():
        if member.filename.lower().endswith(".zip"):
            yield from _in_nested(archive, member, depth - 1)


def _in_nested(archive: zipfile.ZipFile, member: zipfile.ZipInfo, depth: int) -> Iterator[Conversation]:
    # An archive hardly shrinks in another, so one that unpacks to far more is a bomb.
    limits.refuse_past(limits.INGEST_BYTES, member.file_size - member.compress_size, member.filename, "bytes unpacked")
    with tempfile.TemporaryFile() as copy:  # an archive is read from its end, which a packed one cannot be
        try:
            with archive.open(member) as packed:
                shutil.copyfileobj(packed, copy)
            inner = zipfile.ZipFile(copy)
        except Exception as error:  # as above
            caller.notify(f"{member.filename} cannot be unpacked, and was skipped: {error}.")
            return
        yield from _in_archive(inner, depth)


def in_json(text: str) -> Iterator[Conversation]:
    """Nothing, if the JSON is not an export."""
    parsed = parsed_json(text)
    for number, talk in enumerate(parsed if isinstance(parsed, list) else [parsed], 1):
        if isinstance(talk, dict) and ("mapping" in talk or "chat_messages" in talk):
            try:
                yield _chatgpt(talk) if "mapping" in talk else _claude(talk)
            except (ValueError, LookupError, TypeError, AttributeError, OverflowError, OSError):
                caller.notify(f"Conversation {number} of the export is damaged, and was skipped.")


def _time(value: Any) -> datetime | None:
    epoch = value if isinstance(value, int | float) else dates.seconds(value)
    return datetime.fromtimestamp(epoch, UTC) if epoch else None


def _branch(nodes: dict[str, Json], last: str | None, parent: str) -> list[Json]:
    """The nodes from the first to `last`. The other branches are questions and answers that the user discarded."""
    unseen, branch = dict(nodes), []
    while node := unseen.pop(last or "", None):
        branch.append(node)
        last = node.get(parent)
    return branch[::-1]


def _chatgpt(talk: Json) -> Conversation:
    nodes: dict[str, Json] = dict(talk["mapping"])
    last = talk.get("current_node")
    if last not in nodes:
        last = max(reversed(nodes), key=lambda id: (nodes[id].get("message") or {}).get("create_time") or 0, default="")
    shown = [node["message"] for node in _branch(nodes, last, "parent") if _is_shown(node.get("message"))]
    messages = [{"role": message["author"]["role"], "content": _chatgpt_parts(message)} for message in shown]
    name = talk.get("conversation_id") or talk.get("id") or content_hash(str(messages[:1]).encode())
    return Conversation(str(name), str(talk.get("title") or ""), _time(talk.get("create_time")), messages)


def _is_shown(message: Json | None) -> bool:
    if not message or message.get("recipient") not in (None, "all"):  # the rest are addressed to tools
        return False
    return not (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")


def _chatgpt_parts(message: Json) -> list[str]:
    texts = []
    for part in (message.get("content") or {}).get("parts") or []:
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, dict) and part.get("content_type") == "audio_transcription":
            texts.append(str(part.get("text") or ""))
    if message["author"]["role"] == "user":
        return texts
    return [_CITATION.sub("", _ENTITY.sub(r"\1", text)) for text in texts]


def _claude(talk: Json) -> Conversation:
    said: list[Json] = talk["chat_messages"]
    if said and all(message.get("uuid") and message.get("parent_message_uuid") for message in said[1:]):
        newest = max(reversed(said), key=lambda message: str(message.get("created_at") or ""))
        nodes = {message["uuid"]: message for message in said if message.get("uuid")}
        last = talk.get("current_leaf_message_uuid")
        said = _branch(nodes, last if last in nodes else newest.get("uuid"), "parent_message_uuid") or said
    messages = [{"role": message.get("sender"), "content": _claude_parts(message)} for message in said]
    name = talk.get("uuid") or content_hash(f"{talk.get('name')} {talk.get('created_at')}".encode())
    return Conversation(str(name), str(talk.get("name") or ""), _time(talk.get("created_at")), messages)


def _claude_parts(message: Json) -> list[str]:
    """Its `text` runs thinking and tool calls into the answer, so it counts only where there are no blocks."""
    blocks = message.get("content") or [{"text": message.get("text")}]
    if isinstance(blocks, str):
        return [blocks]
    return list(filter(None, map(_claude_block, blocks)))


def _claude_block(block: Json) -> str:
    """A document that Claude wrote stands in the call of a tool. Of a later edit, that has the new words."""
    if block.get("type") in (None, "text", "voice_note"):
        return str(block.get("text") or "")
    given = block.get("input") or {} if block.get("name") in ("artifacts", "create_file", "str_replace") else {}
    text = given.get("content") or given.get("file_text") or given.get("new_str")
    name = given.get("title") or given.get("path") or given.get("id")
    return f"{'Changed in' if given.get('new_str') else 'Document'} “{name}”:\n\n{text}" if text else ""
