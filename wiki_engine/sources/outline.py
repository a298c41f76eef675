"""A markdown text as a flat run of blocks, each with its source text and the headings above it."""

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

Shape = Literal["heading", "paragraph", "bullets", "steps", "code", "table", "quote", "other"]
_SHAPES: dict[str, Shape] = {
    "heading": "heading", "paragraph": "paragraph", "bullet_list": "bullets", "ordered_list": "steps",
    "fence": "code", "code_block": "code", "table": "table", "blockquote": "quote",
}  # fmt: skip
_MARKER = re.compile(r"\s*(?:[-+*]|\d{1,9}[.)])[ \t]*")


class Block(NamedTuple):
    shape: Shape
    text: str  # as written; for a heading its words, and for code what stands between the fences
    source: str  # as written, whole
    headings: tuple[str, ...]  # from the outermost down; a heading is the last of its own
    items: tuple[str, ...] = ()  # a list's items without their markers, or a table's rows with their columns' names
    language: str = ""
    level: int = 0  # of a heading


def outline(text: str) -> list[Block]:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    text = re.sub(r"\r\n?", "\n", text)
    lines = text.split("\n")
    blocks: list[Block] = []
    above: dict[int, str] = {}
    for node in SyntaxTreeNode(MarkdownIt().enable("table").parse(text)).children:
        shape, source = _SHAPES.get(node.type, "other"), _source(node, lines)
        block = Block(shape, source, source, tuple(above.values()))
        if shape == "heading":
            level, words = int(node.tag[1]), " ".join(node.children[0].content.split())
            above = {depth: heading for depth, heading in above.items() if depth < level} | {level: words}
            block = block._replace(text=words, headings=tuple(above.values()), level=level)
        elif shape == "code":
            block = block._replace(text=node.content.strip("\n"), language=node.info.strip().partition(" ")[0].lower())
        elif shape == "table":
            block = block._replace(items=tuple(_rows(node)))
        elif shape in ("bullets", "steps"):
            block = block._replace(items=tuple(_unmarked(_source(item, lines)) for item in node.children))
        blocks.append(block)
    return blocks


def _source(node: "SyntaxTreeNode", lines: list[str]) -> str:
    return "\n".join(lines[slice(*node.map)]).rstrip() if node.map else ""


def _unmarked(item: str) -> str:
    first, _, rest = item.partition("\n")
    return f"{_MARKER.sub('', first, count=1)}\n{dedent(rest)}".strip()


def _rows(table: "SyntaxTreeNode") -> Iterator[str]:
    every_row = [row for head_or_body in table.children for row in head_or_body.children]
    names, *rows = ([cell.children[0].content for cell in row.children] for row in every_row)
    for row in rows:
        yield "; ".join(f"{name}: {cell}" if name else cell for name, cell in zip(names, row, strict=False) if cell)
