"""Fit a list of hits into a budget of tokens."""

import re
from typing import NotRequired

from ..base.caller import notify
from ..base.replies import Reply
from ..text.markdown import table_head
from ..text.terms import fold, stems_of
from .hits import BYTES_PER_TOKEN, ShownHit, tokens

SNIPPET_TOKENS, LEAST_SNIPPET_TOKENS = 60, 8
LABEL_TOKENS = 10  # for a hit's lines, score and the like
SNIPPET_STEMS = 12
LONGEST_WORD = 20  # a snippet starts and ends at a space, if there is one this near


class Hits(Reply):
    hits: list[ShownHit]
    truncated: NotRequired[bool]


def within_budget(hits: list[ShownHit], budget: int, stems: list[str]) -> Hits:
    """If the hits do not all fit, the first stay whole for half the budget, and the rest become snippets."""
    if sum(_label_cost(hit) + tokens(hit["text"]) for hit in hits) <= budget:
        return {"hits": hits}
    kept, left = [], budget
    for at, hit in enumerate(hits):
        even_share = left // (len(hits) - at)
        if _label_cost(hit) + tokens(hit["text"]) > max(left - budget // 2, even_share):
            hit = _with_properties_asked_for(hit, stems)
        label = _label_cost(hit)
        room = min(max(left - budget // 2, even_share, label + SNIPPET_TOKENS), left) - label
        if tokens(hit["text"]) > room:
            if room < LEAST_SNIPPET_TOKENS:
                break
            hit = _snippet(hit, room * BYTES_PER_TOKEN, stems)
        kept.append(hit)
        left -= label + tokens(hit["text"])
    shortened = sum("cut" in hit for hit in kept)
    notify(
        f"Cut to {budget:,} tokens: {len(kept)} of {len(hits)} hits shown, {shortened} shortened. "
        "`read` a hit's path for the rest, or raise max_tokens."
    )
    return {"hits": kept, "truncated": True}


def _label_cost(hit: ShownHit) -> int:
    """The tokens of all but a hit's text."""
    marks = [hit.get("later"), hit.get("retired"), hit.get("files"), hit.get("stale_code"), hit.get("properties")]
    said = "".join(str(mark) for mark in marks if mark)
    return tokens(hit["path"] + hit["title"] + hit["heading"] + said) + LABEL_TOKENS


def _with_properties_asked_for(hit: ShownHit, stems: list[str]) -> ShownHit:
    properties = hit.get("properties", {})
    asked = {name: value for name, value in properties.items() if {*stems_of(f"{name} {value}")} & {*stems}}
    return hit if asked == properties else {**hit, "properties": asked, "cut": True}


def _snippet(hit: ShownHit, size: int, stems: list[str]) -> ShownHit:
    text = hit["text"]
    head, start, end = _best_stretch(text, size, stems)
    first, last = (max(hit["lines"][1] - text.count("\n", at), hit["lines"][0]) for at in (start, end))
    return {**hit, "text": head + text[start:end], "lines": [first, last], "cut": True}


def excerpt(text: str, size: int, stems: list[str]) -> str:
    """A text in about `size` bytes, with its cuts marked."""
    if len(text.encode()) <= size:
        return text
    head, start, end = _best_stretch(text, size, stems)
    return f"{head or '…' * bool(start)}{text[start:end]}{'…' * (end < len(text))}"


def _best_stretch(text: str, size: int, stems: list[str]) -> tuple[str, int, int]:
    """Where the `size` bytes with the most query terms lie, and the header that they need if they are rows."""

    def stretch(start: int) -> str:
        return text[start : start + size].encode()[:size].decode(errors="ignore")

    def next_word(place: int) -> int:
        space = text.find(" ", place, place + LONGEST_WORD)
        return place if space < 0 else space + 1

    def matches(start: int) -> int:
        part = stretch(start)
        if start + len(part) < len(text):  # what follows a match may be the answer, so there must be room for some
            part = part[: len(part) * 3 // 4]
        folded = fold(part)
        return sum(term in folded for term in stems[:SNIPPET_STEMS])

    step = max(size // 4, LONGEST_WORD)
    lines = [line.end() for line in re.finditer(r"\n(?=\S| +\|)", text)]
    sentences = [stop.end() for stop in re.finditer(r"(?<=[^\W\d])[.!?] (?=\w)|。", text)]
    start = max([0, *lines, *sentences, *map(next_word, range(step, len(text), step))], key=matches)
    if head := table_head(text[:start]):
        size = max(size - len(head.encode()), size // 2)
        start = max([start, *(line for line in lines if start < line < start + len(head) + size)], key=matches)
    part = stretch(start)
    is_cut = start + len(part) < len(text)
    if is_cut and "\n" in part.strip() and "|" in part.rpartition("\n")[2]:  # half a row misleads
        part = part.rpartition("\n")[0]
    elif is_cut and " " in part[-LONGEST_WORD:]:
        part = part.rpartition(" ")[0]
    return head, start, start + len(part)
