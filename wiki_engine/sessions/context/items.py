"""An item of the context, and how items are packed into a budget of tokens."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any, NamedTuple

from ...base.phrases import shortened
from ...pages.links import plain
from ...pages.page import content_hash
from ...privacy.private_tags import without_private
from ...recall.hits import Later, tokens

PASSAGE_TOKENS = 260  # the most that an item gets, if it can be cut
SHORTEST_CUT_CHARS, SMALLEST_CUT_TOKENS = 120, 20  # less than this is not worth showing
TITLE_CHARS = 70
CHARS_PER_TOKEN = 4
LAST_PLACE = 1000
OURS = "-"
LATER_MEANS = "newer; may replace the above"
OPENING, CLOSING = "<memory_context>", "</memory_context>"

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Item(NamedTuple):
    tag: str
    text: str
    attributes: dict[str, Any]
    is_whole: bool = False  # a rule or a fact is never cut, since half of one can mislead
    later: tuple[Later, ...] = ()  # newer facts, without which this one is not shown
    place: int = 0  # items are shown in this order within their layer, whatever order they were chosen in
    origin: str = ""  # the page that it is made from, where no attribute names it; OURS for a fixed text of our own

    @property
    def digest(self) -> str:
        """The same in any layer. A fact that has since been overtaken, or whose code has changed, is new again."""
        about = [self.attributes.get(name) or "" for name in ("page", "stale_code")]
        return content_hash(str([*about, self.text.strip(), [newer["path"] for newer in self.later]]).encode())

    def xml(self, room: int) -> str:
        """Empty if not even a useful part fits."""
        later = "".join(_later(newer, self.tag) for newer in self.later if newer["text"])
        room = room if self.is_whole else min(room, PASSAGE_TOKENS + tokens(later))
        text = plain(self.text).strip()
        while text:
            element = _element(self.tag, _escaped(text) + later, self.attributes) + "\n"
            if tokens(element) <= room:
                return element
            if self.is_whole or len(text) < SHORTEST_CUT_CHARS or room < SMALLEST_CUT_TOKENS:
                break
            text = text[: min(len(text) * 9 // 10, room * CHARS_PER_TOKEN)] + "…"
        return ""

    def as_title(self) -> "Item":
        title = shortened(plain(self.text), TITLE_CHARS)
        marks = {name: self.attributes.get(name) for name in ("page", "wiki", "stale_code")}
        return Item("more", title, marks, is_whole=True, later=self.later, place=LAST_PLACE, origin=self.origin)


def _later(newer: Later, inside: str) -> str:
    means = "replaces the above" if inside == "no_longer_true" else LATER_MEANS
    return _element("later", _escaped(newer["text"]), {"is": means, "date": newer["date"], "page": newer["path"]})


def _escaped(text: str) -> str:
    return escape(_NOT_XML.sub("", without_private(text)), quote=False)


def _element(tag: str, content: str, attributes: dict[str, Any]) -> str:
    values = {name: _escaped(str(value)).replace('"', "&quot;") for name, value in attributes.items() if value}
    shown = "".join(f' {name}="{value}"' for name, value in values.items())
    return f"<{tag}{shown}>{content}</{tag}>"


class LayerItems:
    """A layer's items, best first. Each is made only when its turn comes, since its marks take time to find."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._items = iter(items)
        self._put_back: list[Item] = []

    def __iter__(self) -> Iterator[Item]:
        return self

    def __next__(self) -> Item:
        return self._put_back.pop() if self._put_back else next(self._items)

    def put_back(self, item: Item) -> None:
        self._put_back.append(item)


class Packing:
    """The items chosen so far, by layer, and the tokens that are left."""

    def __init__(self, layers: Iterable[str], budget: int, given: Iterable[str]) -> None:
        self.left = budget - tokens(f"{OPENING}\n{CLOSING}")
        self.chosen: dict[str, list[tuple[Item, str]]] = {layer: [] for layer in layers}
        self._seen = set(given)

    def is_new(self, item: Item) -> bool:
        return item.digest not in self._seen and bool(item.text.strip())

    def fill(self, layer: str, waiting: LayerItems, room: int, misfits: int = 1) -> None:
        """Add items until that many have not fitted. Those are left waiting."""
        floor, left_out = self.left - room, []
        for item in filter(self.is_new, waiting):
            # A layer's best rule or fact may exceed its room, or a small budget would go to lesser layers.
            is_best = item.is_whole and not self.chosen[layer]
            if not self.add(layer, item, self.left if is_best else self.left - max(floor, 0)):
                left_out.append(item)
                if len(left_out) == misfits:
                    break
        for item in reversed(left_out):
            waiting.put_back(item)

    def add(self, layer: str, item: Item, room: int) -> bool:
        wrapper = 0 if self.chosen[layer] else tokens(f"<{layer}>\n</{layer}>\n")
        if element := item.xml(room - wrapper):
            self.chosen[layer].append((item, element))
            self._seen.add(item.digest)
            self.left -= wrapper + tokens(element)
        return bool(element)

    def shown(self, layer: str) -> list[tuple[Item, str]]:
        return sorted(self.chosen[layer], key=lambda pair: pair[0].place)

    def xml(self) -> str:
        parts = [f"{OPENING}\n"]
        for layer in self.chosen:
            if elements := [element for _, element in self.shown(layer)]:
                parts += [f"<{layer}>\n", *elements, f"</{layer}>\n"]
        return "".join(parts) + CLOSING
