"""Turn messages into turns, and tell which of them a session's pages do not hold yet."""

from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

from ...base import dates
from ...base.settings import Settings
from ...hosts.logs import Message
from ...pages.page import Page, content_hash
from ...pages.transcript import Turn, storable, turns_of
from ...privacy.mask import masked
from ...privacy.private_tags import without_private
from ...text.prompt import own_words, without_injections

TURN_CHARS = 100_000
_SPEAKERS = {"user": "user", "human": "user", "assistant": "assistant"}


class Said(NamedTuple):
    turn: Turn
    time: float  # 0 if unknown


def spoken(messages: Iterable[Message]) -> list[Turn]:
    """What the user and the assistant said, without system prompts, tool traffic, injected context or private parts."""
    turns = []
    for message in messages:
        speaker = _SPEAKERS.get(str(message.get("role")).lower())
        if not speaker:
            continue
        text = storable(_text_of(message))
        text = storable(own_words(text) if speaker == "user" else without_private(without_injections(text)))
        if text:
            turns.append(Turn(speaker, text if len(text) <= TURN_CHARS else f"{text[:TURN_CHARS]} […]"))
    return turns


def _text_of(message: Message) -> str:
    content = message.get("content") or message.get("text") or ""
    if not isinstance(content, list):
        return str(content)
    blocks = [block if isinstance(block, dict) else {"text": block} for block in content]
    return "\n\n".join(str(b["text"]) for b in blocks if b.get("type", "text") == "text" and b.get("text"))


def said_in(messages: Iterable[Message], settings: Settings) -> list[Said]:
    """The turns as they are stored: masked."""
    return [
        Said(Turn(turn.speaker, masked(settings, turn.text)), dates.seconds(message.get("time")) or 0)
        for message in messages
        for turn in spoken([message])
    ]


def digest(turn: Turn) -> str:
    return content_hash(f"{turn.speaker} {turn.text}".encode())


def held_by(pages: Iterable[Page]) -> Counter[str]:
    return Counter(digest(turn) for page in pages for turn in turns_of(page))


def take_unrecorded(said: list[Said], held: Counter[str]) -> list[Said]:
    """The turns that are not held. Each that is uses up its count, so that something said twice is held twice."""
    unrecorded = []
    for item in said:
        if held[key := digest(item.turn)] > 0:
            held[key] -= 1
        else:
            unrecorded.append(item)
    return unrecorded


def copied_opening(said: list[Said], held: Counter[str]) -> int:
    """How many of a fork's first turns are copies of those held."""
    left = held.copy()
    for count, item in enumerate(said):
        if take_unrecorded([item], left):
            return count
    return len(said)


def closes(turns: list[Turn], answer: Turn) -> bool:
    """Whether the turns already end with this answer, which a host may have split or joined."""
    last = list(takewhile(lambda turn: turn.speaker != "user", reversed(turns)))
    return " ".join(answer.text.split()) in " ".join(word for turn in reversed(last) for word in turn.text.split())
