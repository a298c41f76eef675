"""Check the items of a model's answer against the sessions that it was shown."""

import re
from typing import Any, NamedTuple

from ...base.errors import InvalidError
from ...editing.topics import ABOUT, DROPPED, LIMIT, PROPOSED
from ...pages.frontmatter import as_list
from ...pages.kinds import FactType
from ...pages.transcript import storable
from ...text.overlap import is_drawn_from
from ...text.prompt import sentences
from ...text.terms import words
from .excerpts import USER, Line
from .prompt import session_id
from .waiting import Part

TEXT_CHARS, REASON_CHARS, QUOTE_CHARS, TOPIC_CHARS = 700, 500, 400, 50
MOST_FILES = 5
QUOTE_WORDS = 3  # fewer prove nothing, unless they are all that the user said
DRAWN_SHARE = 0.4  # of a text's words must stand in what the model was shown
# For each kind of item, the type and the tag of its fact.
KINDS_OF_ITEM: dict[str, tuple[FactType, str]] = {
    "rule": ("rule", ""),
    "decision": ("decision", ""),
    "dropped": ("decision", DROPPED),
    "fix": ("learning", ""),
    "limit": ("learning", LIMIT),
    "about": ("fact", ABOUT),
    "fact": ("fact", ""),
}
_GAP = re.compile(r"\[?(?:…|\.\.\.)\]?")
_QUESTION = re.compile(r"^.*\? -> ", re.M)


class Lesson(NamedTuple):
    """An item that has passed its checks."""

    part: Part
    text: str
    type: FactType
    tags: list[str]
    reason: str
    quote: str
    is_the_users: bool  # the quotation is
    said_at: float
    topic: str
    files: list[str]
    replaces: list[str]  # ids
    scope: str


def line_of(value: Any) -> str:
    return " ".join(storable(value).split()) if isinstance(value, str) else ""


def topic_in(value: Any) -> str:
    return " ".join(re.sub(r"[\[\]<>|#`,]", " ", line_of(value))[:TOPIC_CHARS].split())


def is_borne_out(text: str, parts: list[Part], also: str) -> bool:
    return is_drawn_from(text, " ".join([*(line.text for part in parts for line in part.lines), also]), DRAWN_SHARE)


def lesson_in(item: Any, parts: list[Part], known: dict[str, str]) -> Lesson:
    """Raises `InvalidError`, which says what is wrong with the item. `known` has each known fact's text by its id."""
    if not isinstance(item, dict) or not 0 < len(text := line_of(item.get("text"))) <= TEXT_CHARS:
        raise InvalidError(f"An item is an object with a `text` of at most {TEXT_CHARS} characters.")
    if (kind := line_of(item.get("kind")).lower()) not in KINDS_OF_ITEM:
        raise InvalidError(f"Its `kind` must be one of {', '.join(KINDS_OF_ITEM)}.")
    quote = line_of(item.get("quote"))
    part, line = _quoted(quote, line_of(item.get("session")), parts)
    is_the_users = _is_typed(quote, line) and not part.session.first.flag("unattended")
    if kind == "rule" and not is_the_users:
        raise InvalidError("A rule must quote words that the user typed.")
    replaces = [name for name in as_list(item.get("replaces")) if name in known]
    if not is_borne_out(text, parts, " ".join(known[name] for name in replaces)):
        raise InvalidError("Its `text` is not drawn from the sessions.")
    type, tag = KINDS_OF_ITEM[kind]
    if str(item.get("proposed")).lower() == "true":
        type, tag, text = "fact", PROPOSED, f"Only proposed: {text}"
    return Lesson(
        part=part,
        text=text,
        type=type,
        tags=[tag] if tag else [],
        reason=line_of(item.get("reason"))[:REASON_CHARS],
        quote=quote[:QUOTE_CHARS],
        is_the_users=is_the_users,
        said_at=_when(part, line),
        topic=topic_in(item.get("topic")),
        files=as_list(item.get("files"))[:MOST_FILES],
        replaces=[] if tag == PROPOSED else replaces,
        scope=line_of(item.get("scope")).lower(),
    )


def _quoted(quote: str, named: str, parts: list[Part]) -> tuple[Part, Line]:
    """Where a quotation stands: in the session that the item names if it can, and in the user's words if it can."""
    places = [
        (session_id(place) != named, line.label != USER, place, at)
        for place, part in enumerate(parts)
        for at, line in enumerate(part.lines)
        if _holds(line.text, quote) and (len(words(quote)) >= QUOTE_WORDS or words(quote) == words(line.whole))
    ]
    if not places:
        raise InvalidError("Its `quote` is not in the sessions. Copy a few consecutive words exactly.")
    *_, place, at = min(places)
    return parts[place], parts[place].lines[at]


def _holds(text: str, quote: str) -> bool:
    """Letter case and punctuation do not count, and the quotation may skip words where it has an ellipsis."""
    pieces = [" ".join(found) for found in map(words, _GAP.split(quote)) if found]
    rest = f" {' '.join(words(text))} "
    for piece in pieces:
        _, found, after = rest.partition(f" {piece}")
        if not found:
            return False
        rest = after
    return bool(pieces)


def _is_typed(quote: str, line: Line) -> bool:
    """What the user pasted, such as a log, is not their word. Nor is a dialog's question, which a model worded."""
    typed = " ".join(sentence.text for sentence in sentences(_QUESTION.sub("", line.whole)))
    return line.label == USER and _holds(typed, _QUESTION.sub("", quote))


def _when(part: Part, line: Line) -> float:
    """A page has only the times of its session's start and end, so a prompt's is reckoned from its place."""
    before = part.lines[: next(at for at, other in enumerate(part.lines) if other is line) + 1]
    prompts = sum(other.label == USER for other in before)
    share = min((part.start + prompts) / part.total, 1) if prompts else 1  # the card tells how it ended
    began = part.session.first.recorded
    return began + share * (part.session.ended - began)
