"""Obsidian's canvases and bases, as the index reads them."""

import json
from collections.abc import Iterator
from functools import cached_property

from ...base import paths
from ..frontmatter import Header, Problem
from ..links import Link
from ..page import Page, Task
from ..structure import Passage, Structure
from .boards import JSON_MEMBER, board_links, is_canvas


class Board(Page):
    """A canvas's passages are its cards and labels, each at its line in the file. A base has only a name and links."""

    @cached_property
    def header(self) -> Header:
        try:
            if is_canvas(self.path) and self.text.strip():
                json.loads(self.text.removeprefix("\ufeff"))
        except json.JSONDecodeError as error:
            return Header(problem=Problem(error.lineno, f"the canvas is not valid JSON: {error.msg}"))
        except (ValueError, RecursionError):
            return Header(problem=Problem(1, "the canvas is not valid JSON"))
        return Header()

    @cached_property
    def type(self) -> str:
        return "canvas" if is_canvas(self.path) else "base"

    @cached_property
    def title(self) -> str:
        return paths.stem(self.path)

    @cached_property
    def cards(self) -> list[tuple[int, str]]:
        """The line and the markdown of each card, and of each label of a group or an arrow."""
        return list(self._cards()) if is_canvas(self.path) and not self.header.problem else []

    def _cards(self) -> Iterator[tuple[int, str]]:
        for member in JSON_MEMBER.finditer(self.text):
            if member["key"] in ('"text"', '"label"', '"url"') and member["value"]:
                yield self.structure.line(member.start()), _encodable(json.loads(member["value"]))

    @cached_property
    def prose(self) -> str:
        return "\n\n".join(Structure(text, 0).prose() for _, text in self.cards)

    @cached_property
    def passages(self) -> list[Passage]:
        found = [
            passage._replace(first_line=line, last_line=line)
            for line, text in self.cards
            for passage in Structure(text, 0).passages(is_session=False)
        ]
        return found or [Passage("", 1, 1, "", "")]

    @property
    def open_tasks(self) -> list[Task]:
        return []

    @property
    def long_headings(self) -> list[str]:
        return []

    @cached_property
    def links(self) -> list[Link]:
        links = board_links(self.path, self.text)
        return [link._replace(target=_encodable(link.target), anchor=_encodable(link.anchor)) for link in links]


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no UTF-8 text can hold."""
    return text.encode(errors="replace").decode()
