"""The values of properties, as filters, sorting and counting see them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..base import dates, paths
from ..text.terms import fold
from .frontmatter import as_text
from .links import find_links, plain

VALUE_CHARS = 300  # two values that agree this far count as equal

_YEAR = re.compile(r"\d{4}")
_NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?(?:e[-+]?\d+)?|[-+]?\.\d+", re.I)


def property_value(value: Any) -> str:
    """The form in which a filter and a property are compared."""
    return paths.key(plain(as_text(value)).strip())[:VALUE_CHARS]


def without_labels(text: str) -> str:
    """A text in which each wikilink is known by its target alone."""
    return re.sub(r"\|[^\[\]|]*\]\]", "]]", text)


def items(value: Any) -> list[Any]:
    """The values in a property: none if it is blank, each item of a list, or the one value."""
    if isinstance(value, list):  # also the list within a list that YAML makes of an unquoted [[link]]
        return [item for member in value for item in items(member)]
    return [] if value is None or value == "" or value == {} else [value]


def flattened(properties: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each name with each of its values. What is nested under `a` as `b` is named `a.b`."""
    for name, value in properties.items():
        for item in items(value):
            yield prefix + name.lower(), item
            if isinstance(item, dict):
                yield from flattened(item, f"{prefix}{name.lower()}.")


def looked_up(properties: Mapping[str, Any], name: str) -> Any:
    """A property's value as it was written, or None. The name is in lower case, and may be `a.b`."""
    if name in properties or "." not in name:
        return properties.get(name)
    nested = [item for key, item in flattened(properties) if key == name]
    return nested[0] if len(nested) == 1 else nested or None


def spellings(value: Any) -> set[str]:
    """All that a filter may call a value. A link goes by its label, its target and its target's name."""
    text = as_text(value)
    found = {property_value(text)}
    if "]" in text:
        for link in find_links(text, text, 0, len(text)):
            target = link.target.removesuffix(".md")
            found |= {property_value(target), property_value(target.rpartition("/")[2])}
    return found - {""}


def as_number(text: str) -> float | None:
    return float(text.replace(",", "")) if _NUMBER.fullmatch(text) else None


def as_time(text: str) -> float | None:
    """The time in a value, which comparing has put in lower case."""
    return dates.seconds(text.upper())


class SortKey(NamedTuple):
    kind: int
    size: float = 0
    text: str = ""


NUMBER, DATE, TEXT = range(3)


def sort_keys(values: list[Any]) -> list[SortKey]:
    """Numbers sort by size, then dates by time, then text by the alphabet. Among dates, `2019` is a year."""
    texts = [property_value(value) for value in values]
    numbers = {text: as_number(text) for text in texts}
    has_dates = any(number is None and as_time(text) is not None for text, number in numbers.items())
    are_years = has_dates and all(_YEAR.fullmatch(text) for text, number in numbers.items() if number is not None)
    keys = {}
    for text, number in numbers.items():
        if (number is None or are_years) and (time := as_time(text)) is not None:
            keys[text] = SortKey(DATE, time)
        elif number is not None:
            keys[text] = SortKey(NUMBER, number)
        else:
            keys[text] = SortKey(TEXT, text=fold(text))
    return [keys[text] for text in texts]
