"""Read and edit a page's YAML header without disturbing a byte that the edit does not mean.

Values are built from libyaml's events, not its constructors, so `01234`, `no`, `1.10` and dates stay
as typed. The events' offsets let an edit replace one value and leave the rest of the text alone.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple

from ..base import limits
from ..base.errors import InvalidError

_FENCED = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.S | re.M)
_FIRST_LINE = re.compile(r"^[ \t]*[^#\s].*", re.M)
_KEY_LINE = re.compile(r"""\s*(?:[\w"'$@][^:\n]{0,60}:(?:\s|$)|\{)""")
_PLAIN = re.compile(r"[^\W\d][\w ./@+()'-]*(?<! )")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T[\d:]+Z?)?")
_CHARS_PER_VALUE = 100  # a long text counts as several values, since an alias can repeat it
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_MISREAD = {*_CONSTANTS, "yes", "no", "on", "off", "y", "n"}


@dataclass
class Node:
    """A YAML value, and where it stands in the page's text. `size` counts it and all values within it."""

    value: Any
    start: int
    end: int
    children: list["Node"] = field(default_factory=list)
    block: bool = False
    size: int = 1


class Problem(NamedTuple):
    """What keeps a page from being read in full."""

    line: int
    message: str


@dataclass
class Header:
    """A page's frontmatter. Offsets are into the page's text."""

    start: int = 0
    end: int = 0
    body: int = 0
    entries: dict[str, tuple[Node, Node]] = field(default_factory=dict)
    problem: Problem | None = None

    @property
    def values(self) -> dict[str, Any]:
        return {name: node.value for name, (_, node) in self.entries.items()}


class _RefusedError(Exception):
    """YAML that parses but that a page cannot hold."""

    def __init__(self, what: str, offset: int) -> None:
        self.what, self.offset = what, offset


def read_header(text: str) -> Header:
    """Find and parse the frontmatter. Prose between two rules is body, and bad YAML is a `problem`."""
    absent = Header(body=int(text.startswith("\ufeff")))
    fenced = _FENCED.match(text)
    if not fenced:
        return absent
    first = _FIRST_LINE.search(fenced[1])
    # With nothing but lines that start with #, a blank line before them shows that they are headings, not comments.
    is_prose = not _KEY_LINE.match(first[0]) if first else fenced[1].startswith(("\n#", "\r\n#"))
    if is_prose:
        return absent
    import yaml

    header = Header(fenced.start(1), fenced.end(1), fenced.end())
    try:
        header.entries = _entries(fenced[1], header.start)
    except yaml.YAMLError as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        reason = getattr(error, "problem", None) or getattr(error, "reason", "unreadable")
        header.problem = Problem(2 + (mark.line if mark else 0), f"the frontmatter is not valid YAML: {reason}")
    except _RefusedError as error:
        header.problem = Problem(text.count("\n", 0, error.offset) + 1, f"the frontmatter {error.what}")
    return header


def _entries(source: str, offset: int) -> dict[str, tuple[Node, Node]]:
    import yaml

    if len(source) > limits.FRONTMATTER_CHARS:
        raise _RefusedError(f"is longer than {limits.FRONTMATTER_CHARS:,} characters", offset)
    events = yaml.parse(source, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    next(events)
    if isinstance(next(events), yaml.StreamEndEvent):
        return {}
    root = _build(next(events), events, offset, {}, 0)
    list(events)
    if not isinstance(root.value, dict):
        raise _RefusedError("is not a list of `key: value` lines", offset)
    entries: dict[str, tuple[Node, Node]] = {}
    for name, value in zip(root.children[::2], root.children[1::2], strict=True):
        if str(name.value) in entries:
            raise _RefusedError(f"has the key '{name.value}' twice", name.start)
        entries[str(name.value)] = (name, value)
    return entries


def _build(event: Any, events: Iterator[Any], offset: int, anchors: dict[str, Node], depth: int) -> Node:
    kind = type(event).__name__
    node = Node(None, offset + event.start_mark.index, offset + event.end_mark.index)
    if kind == "AliasEvent":
        if event.anchor not in anchors:
            raise _RefusedError(f"has a value that starts with *; put *{event.anchor} in quotes", node.start)
        node.value, node.size = anchors[event.anchor].value, anchors[event.anchor].size
        return node
    if kind == "ScalarEvent":
        node.value = event.value if event.style else _typed(event.value)
        node.size += len(event.value) // _CHARS_PER_VALUE
    else:
        if depth >= limits.YAML_DEPTH:
            raise _RefusedError(f"nests deeper than {limits.YAML_DEPTH} levels", node.start)
        while not type(inner := next(events)).__name__.endswith("EndEvent"):
            node.children.append(_build(inner, events, offset, anchors, depth + 1))
        node.block = not event.flow_style
        node.end = node.children[-1].end if node.block else offset + inner.end_mark.index
        node.size += sum(child.size for child in node.children)
        if node.size > limits.YAML_VALUES:
            raise _RefusedError(f"expands to more than {limits.YAML_VALUES:,} values", node.start)
        items = [child.value for child in node.children]
        is_list = kind == "SequenceStartEvent"
        node.value = items if is_list else dict(zip(map(str, items[::2]), items[1::2], strict=True))
    if event.anchor:
        anchors[event.anchor] = node
    return node


def _typed(text: str) -> Any:
    """A plain scalar is a number only if writing that number gives the same text back."""
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if re.fullmatch(r"-?\d{1,30}(\.\d{1,20})?(e[-+]\d\d)?", text):
        number = float(text) if "." in text or "e" in text else int(text)
        if text in (str(number), _flow(number)):
            return number
    return text


def as_text(value: Any) -> str:
    """A single value as it is spelled in YAML, not in Python."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if value is None else str(value).strip()


def as_list(value: Any) -> list[str]:
    """A property that should be a list, however it was typed."""
    if isinstance(value, list | tuple):
        return [text for text in map(as_text, value) if text]
    return as_list(as_text(value).split(","))


def as_names(value: Any) -> list[str]:
    """A list in which no item can hold a comma. The command line gives `a,b` as a list of one."""
    return [name for item in as_list(value) for name in as_list(item)]


def as_tags(value: Any) -> list[str]:
    """The one normaliser of tags, for files, the CLI and tools."""
    tags = (tag.lstrip("#").casefold() for item in as_list(value) for tag in re.split(r"[,;\s]+", item))
    return list(dict.fromkeys(tag for tag in tags if tag))


def line_end(text: str) -> str:
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"


def set_properties(text: str, changes: Mapping[str, Any]) -> str:
    """Set keys, or remove those set to None. Everything else keeps its bytes."""
    for name, value in changes.items():
        before = read_header(text)
        if before.problem:
            raise InvalidError(
                f"Line {before.problem.line}: {before.problem.message}. Mend it before setting properties."
            )
        if not name.strip():
            raise InvalidError("A property needs a name.")
        name = next((known for known in before.entries if known.lower() == name.lower()), name)
        value = json.loads(json.dumps(value, default=_date_text))
        expected = {k: v for k, v in {**before.values, name: value}.items() if k != name or v is not None}
        if expected == before.values:
            continue
        text = _set(text, before, name, value)
        after = read_header(text)
        if after.problem or after.values != expected:
            raise InvalidError(f"'{name}' cannot be set without disturbing the frontmatter. Edit the page's text.")
    return text


def new_header(values: Mapping[str, Any]) -> str:
    """The frontmatter of a new page."""
    return "".join(["---\n", *(f"{_scalar(name)}: {_flow(value)}\n" for name, value in values.items()), "---\n"])


def _date_text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    raise InvalidError(f"A property cannot hold a {type(value).__name__}. Use text, numbers and lists.")


def _set(text: str, header: Header, name: str, value: Any) -> str:
    eol = line_end(text)
    if name not in header.entries:
        line = f"{_scalar(name)}: {_flow(value)}{eol}"
        if not header.start:
            return f"{text[: header.body]}---{eol}{line}---{eol}{text[header.body :]}"
        first = next(iter(header.entries.values()), None)
        indent = text[_line_start(text, first[0].start) : first[0].start] if first else ""
        return text[: header.end] + indent + line + text[header.end :]
    label, node = header.entries[name]
    end = len(text[: node.end].rstrip())
    if value is None:
        return text[: _line_start(text, label.start)] + text[_line_after(text, end) :]
    if isinstance(value, list) and isinstance(node.value, list) and value and node.children:
        return _set_list(text, node, value)
    start = text.index(":", label.end) + 1
    if node.start < end and "\n" not in text[start : node.start]:
        return text[: node.start] + _flow(value) + text[end:]
    return f"{text[:start]} {_flow(value)}{text[max(start, end) :]}"


def _set_list(text: str, node: Node, items: list[Any]) -> str:
    """Items that stay keep their own spelling, and in a block list their comments."""
    if not node.block:
        spelled = {repr(child.value): text[child.start : child.end] for child in node.children}
        inner = ", ".join(spelled.get(repr(item)) or _flow(item) for item in items)
        return f"{text[: node.start]}[{inner}]{text[node.end :]}"
    start = cursor = _line_start(text, node.start)
    indent = text[start : text.index("-", start)]
    lines = {}
    for child in node.children:
        end = _line_after(text, len(text[: child.end].rstrip()))
        lines[repr(child.value)], cursor = text[cursor:end], end
    listed = (lines.get(repr(item)) or f"{indent}- {_flow(item)}{line_end(text)}" for item in items)
    return text[:start] + "".join(listed) + text[cursor:]


def _line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def _line_after(text: str, offset: int) -> int:
    return text.index("\n", offset) + 1


def _flow(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_scalar(k)}: {_flow(v)}" for k, v in value.items()) + "}"
    if isinstance(value, str):
        return _scalar(value)
    return re.sub(r"^(-?\d)e", r"\1.0e", json.dumps(value))  # to YAML 1.1, a number with an exponent needs a point


def _is_date(text: str) -> bool:
    try:
        return bool(_DATE.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False


def _scalar(text: str) -> str:
    """Text is quoted unless every reader of YAML would take it as meant."""
    if (_PLAIN.fullmatch(text) and text.lower() not in _MISREAD) or _is_date(text):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda c: f"\\u{ord(c[0]):04x}", quoted)
