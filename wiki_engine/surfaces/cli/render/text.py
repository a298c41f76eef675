"""What every renderer uses: colours, safe text, and the outline that suits any reply."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from click import style

from ....base.phrases import counted
from ....base.replies import with_each_text
from ....text.markdown import printable
from ....text.terms import content_stems, stem, words

Fields = Mapping[str, Any]
Lines = Iterator[str]
# A renderer takes the reply, as its operation's own type, and the request's fields.
Renderer = Callable[[Any, Fields], Lines]


def harmless(value: Any) -> Any:
    """A reply without control characters, so that a page cannot drive the terminal."""
    return with_each_text(value, printable)


def highlighted(text: str, query: str, mark: Callable[[str], str], other: Callable[[str], str] = str) -> str:
    """`text` with `mark` applied to the query's words, and `other` to all else."""
    wanted = set(content_stems(query))
    parts = []
    for part in re.split(r"(\W+)", text):
        is_wanted = any(stem(word) in wanted for word in words(part))
        parts.append(mark(part) if is_wanted else other(part))
    return "".join(parts)


def cyan(path: str) -> str:
    return style(path, fg="cyan")


def dim(text: str) -> str:
    return style(text, dim=True)


def bold(text: str) -> str:
    return style(text, bold=True)


def red(text: str) -> str:
    return style(text, fg="red")


def marked(text: str) -> str:
    return style(text, fg="yellow", bold=True)


def way_back(reply: Fields) -> Lines:
    if reply.get("version"):
        yield dim(f"`nexus-wiki undo {reply['version']}` takes it back.")


def listed(heading: str, paths: Sequence[str]) -> Lines:
    if paths:
        yield f"{heading}:"
        yield from (f"  {cyan(path)}" for path in paths)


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
            for item in value:
                yield f"{indent}  {inline(item)}"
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
