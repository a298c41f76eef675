"""What every renderer uses: colours, safe text, and the outline that suits any reply."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from click import style

from ....base.phrases import counted, shortened
from ....base.replies import with_each_text
from ....text.markdown import printable
from ....text.terms import content_stems, stem, words

Fields = Mapping[str, Any]
Lines = Iterator[str]
_GIST_CHARS = 200

cyan = partial(style, fg="cyan")  # for paths
red = partial(style, fg="red")
marked = partial(style, fg="yellow", bold=True)
bold = partial(style, bold=True)
dim = partial(style, dim=True)


def harmless(value: Any) -> Any:
    """A reply without control characters, so that a page cannot drive the terminal."""
    return with_each_text(value, printable)


def highlighted(text: str, query: str, mark: Callable[[str], str], other: Callable[[str], str] = str) -> str:
    """`text` with `mark` applied to the query's words, and `other` to all else."""
    wanted = set(content_stems(query))
    parts = re.split(r"(\W+)", text)
    return "".join(mark(part) if wanted.intersection(map(stem, words(part))) else other(part) for part in parts)


def gist(fact: Fields) -> str:
    """Its text, as a list shows it."""
    return shortened(fact["text"], _GIST_CHARS)


def way_back(reply: Fields) -> Lines:
    if reply.get("version"):
        yield dim(f"`nexus-wiki undo {reply['version']}` takes it back.")


def rest(shown: int, total: int, noun: str) -> Lines:
    """That a list was cut short."""
    if shown < total:
        yield dim(f"{shown:,} of {counted(total, noun)}; --limit shows more.")


def outline(reply: Fields, request: Fields, indent: str = "") -> Lines:
    """Any reply, as indented `name: value` lines."""
    for name, value in reply.items():
        if value in (None, [], {}, ""):
            continue
        label = indent + dim(f"{name.replace('_', ' ')}:")
        if isinstance(value, dict) and any(isinstance(item, dict | list | str) for item in value.values()):
            yield label
            yield from outline(value, request, indent + "  ")
        elif isinstance(value, list):
            yield label
            yield from (f"{indent}  {inline(item)}" for item in value)
        else:
            yield f"{label} {inline(value)}"


def inline(value: Any) -> str:
    """Any value, on one line."""
    if isinstance(value, dict):
        return "  ".join(_named(name, item) for name, item in value.items() if item not in (None, [], ""))
    if isinstance(value, list):
        return ", ".join(map(inline, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)


def _named(name: str, value: Any) -> str:
    return cyan(value) if name == "path" else f"{dim(name.replace('_', ' '))} {inline(value)}"
