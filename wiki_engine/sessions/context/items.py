"""An item of the context, and how items are packed into a budget of tokens."""

import re
from bisect import insort
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from ...base.phrases import shortened
from ...pages.links import plain
from ...pages.page import content_hash
from ...privacy.private_tags import without_private
from ...recall.budget import excerpt
from ...recall.hits import Later, tokens

PASSAGE_TOKENS = 260  # the most that an item gets, if it can be cut
SHORTEST_CUT_CHARS, SMALLEST_CUT_TOKENS = 120, 20  # less than this is not worth showing
TITLE_CHARS = 70
CHARS_PER_TOKEN = 4
LAST_PLACE = 1000
LATER_MEANS = "newer; holds if the two disagree"
OPENING, CLOSING = "<memory_context>", "</memory_context>"

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Item(NamedTuple):
    tag: str
    text: str
    origin: str  # the page that it is made from; empty for a fixed text of our own
    attributes: dict[str, Any]
    is_whole: bool = False  # a rule or a fact is never cut, since half of one can mislead
    later: tuple[Later, ...] = ()  # newer facts, without which this one is not shown
    place: int = 0  # items are shown in this order within their layer, whatever order they were chosen in
    asked: tuple[str, ...] = ()  # the stems of the query that found it, around which it is cut

    @property
    def digest(self) -> str:
        """The same in any layer. A fact that has since been overtaken, or whose code has changed, is new again."""
        about = [self.attributes.get(name) or "" for name in ("page", "stale_code")]
        return content_hash(str([*about, self.text.strip(), [newer["path"] for newer in self.later]]).encode())

    def xml(self, room: int) -> str:
        """Empty if not even a useful part fits."""
        later = "".join(_later(newer, self.tag) for newer in self.later if newer["text"])
        room = room if self.is_whole else min(room, PASSAGE_TOKENS + tokens(later))
        text = whole = plain(self.text).strip()
        size = len(whole)
        while text:
            element = _element(self.tag, _escaped(text) + later, self.attributes) + "\n"
            if tokens(element) <= room:
                return element
            if self.is_whole or size < SHORTEST_CUT_CHARS or room < SMALLEST_CUT_TOKENS:
                break
            size = min(size * 9 // 10, room * CHARS_PER_TOKEN)
            in_bytes = len(whole[:size].encode())
            text = excerpt(whole, in_bytes, list(self.asked)) if self.asked else f"{whole[:size]}…"
        return ""

    def as_title(self) -> "Item":
        title = shortened(plain(self.text), TITLE_CHARS)
        marks = {name: self.attributes.get(name) for name in ("page", "wiki", "stale_code")}
        return Item("more", title, self.origin, marks, is_whole=True, later=self.later, place=LAST_PLACE)


AND_MORE = Item("more", "There is more; wiki_list and wiki_recall find it.", "", {}, is_whole=True, place=LAST_PLACE)


def _later(newer: Later, inside: str) -> str:
    means = "replaces the above" if inside == "no_longer_true" else LATER_MEANS
    return _element("later", _escaped(newer["text"]), {"is": means, "date": newer["date"], "page": newer["path"]})


def _escaped(text: str) -> str:
    return escape(_NOT_XML.sub("", without_private(text)), quote=False)


def _element(tag: str, content: str, attributes: dict[str, Any]) -> str:
    values = {name: _escaped(str(value)).replace('"', "&quot;") for name, value in attributes.items() if value}
    shown = "".join(f' {name}="{value}"' for name, value in values.items())
    return f"<{tag}{shown}>{content}</{tag}>"


class Packing:
    """Each layer's items, best first, packed into a budget. An item is made only when its turn comes."""

    def __init__(self, layers: Mapping[str, Iterator[Item]], budget: int, given: Iterable[str]) -> None:
        self.left = budget - tokens(f"{OPENING}\n{CLOSING}")
        self.chosen: dict[str, list[tuple[Item, str]]] = {layer: [] for layer in layers}
        self._waiting, self._seen = dict(layers), set(given)

    def _is_new(self, item: Item) -> bool:
        return item.digest not in self._seen and bool(item.text.strip())

    def fill(self, layer: str, room: int, misfits: int = 1) -> None:
        """Add items until that many have not fitted. Those are left waiting."""
        floor, left_out = max(self.left - room, 0), []
        for item in filter(self._is_new, self._waiting[layer]):
            # A layer's best rule or fact may exceed its room, or a small budget would go to lesser layers.
            is_best = item.is_whole and not self.chosen[layer]
            if not self._add(layer, item, self.left if is_best else self.left - floor):
                left_out.append(item)
                if len(left_out) == misfits:
                    break
        self._waiting[layer] = chain(left_out, self._waiting[layer])

    def list_titles(self, layer: str, of_layers: Iterable[str]) -> None:
        """Name the pages that still wait. The layers take turns."""
        closing = tokens(AND_MORE.xml(self.left))
        for one_of_each in zip_longest(*(filter(self._is_new, self._waiting.get(name, ())) for name in of_layers)):
            for title in (item.as_title() for item in one_of_each if item and item.attributes.get("page")):
                if self._is_new(title) and not self._add(layer, title, self.left - closing):
                    if self._is_new(AND_MORE):
                        self._add(layer, AND_MORE, self.left)
                    return

    def _add(self, layer: str, item: Item, room: int) -> bool:
        wrapper = 0 if self.chosen[layer] else tokens(f"<{layer}>\n</{layer}>\n")
        if element := item.xml(room - wrapper):
            insort(self.chosen[layer], (item, element), key=lambda pair: pair[0].place)
            self._seen.add(item.digest)
            self.left -= wrapper + tokens(element)
        return bool(element)

    def xml(self) -> str:
        parts = [f"{OPENING}\n"]
        for layer, chosen in self.chosen.items():
            if chosen:
                parts += [f"<{layer}>\n", *(element for _, element in chosen), f"</{layer}>\n"]
        return "".join(parts) + CLOSING
