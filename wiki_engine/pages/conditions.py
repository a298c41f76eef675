"""Questions about a property, such as `rating>6`: reading them, and answering them for one value."""

import re
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from ..base import dates, limits, paths
from ..base.errors import InvalidError
from .frontmatter import as_list, as_tags, as_text, read_header
from .links import plain
from .properties import as_number, as_time, items, property_value, without_labels

Where = Mapping[str, Any] | Sequence[str] | str

_FORMS = "Write KEY=VALUE, KEY!=VALUE, KEY>6 (or <, <=, >=), KEY~TEXT, KEY to ask that it is set, or !KEY."
_EXPRESSION = re.compile(r"(?P<name>[^<>=!~]*)(?:(?P<sign>[<>!]=|==?|[<>~])(?P<value>.*))?", re.S)
_COMPARISON = re.compile(r"([<>]=?)(.+)")
_ALTERNATIVE = re.compile(r"(?:\[\[.*?\]\]|[^|])+")  # a bar within a link starts its label
_JOINED = re.compile(r"(?:[\s,;]|&&|\|\|)[\w.-]+\s*(?:[<>=]|!=)")  # the start of a second condition
_DAY_OR_MONTH = re.compile(r"\d{4}-\d\d(?:-\d\d)?")


class Test(StrEnum):
    PRESENT = ""
    EQUALS = "="
    WITHIN = "/"  # a tag, or one nested under it
    CONTAINS = "~"
    LESS = "<"
    AT_MOST = "<="
    GREATER = ">"
    AT_LEAST = ">="


_COMPARING = (Test.LESS, Test.AT_MOST, Test.GREATER, Test.AT_LEAST)


class Question(NamedTuple):
    test: Test
    wanted: str = ""
    first: float | None = None  # the period that is wanted, if it reads as a date
    last: float | None = None

    @property
    def is_exact(self) -> bool:
        """Whether only the very text that is wanted passes, so that it can be looked up."""
        return self.test is Test.EQUALS and self.first is None


class Condition(NamedTuple):
    """A page meets it if any value of the property passes any of the questions; if negated, when none does."""

    name: str
    questions: tuple[Question, ...]
    is_negated: bool = False

    @property
    def requires_a_value(self) -> bool:
        return not self.is_negated and all(question.test is Test.EQUALS for question in self.questions)

    @property
    def compares(self) -> bool:
        return any(question.test in _COMPARING for question in self.questions)


def property_name(typed: str) -> str:
    name = typed.strip().lower()
    return {"tag": "tags", "alias": "aliases"}.get(name, name)


def parse_where(where: Where | None) -> tuple[Condition, ...]:
    """The conditions, all of which a page must meet."""
    if isinstance(where, Mapping):
        conditions = [condition for name, value in where.items() for condition in _from_pair(name, value)]
    else:
        texts = [where] if isinstance(where, str) else where or []
        conditions = [condition for text in texts if text.strip() for condition in _from_text(text.strip())]
    count = sum(len(condition.questions) for condition in conditions)
    limits.refuse_past(limits.FILTER_VALUES, count, "The filter", "values")
    limits.refuse_past(limits.FILTER_CONDITIONS, len(conditions), "The filter", "conditions")
    return tuple(conditions)


def _from_text(text: str) -> list[Condition]:
    limits.refuse_past(limits.QUERY_CHARS, len(text), "The filter")
    found = _EXPRESSION.fullmatch(text.removeprefix("!"))
    if not found or not found["name"].strip() or (found["sign"] and text.startswith("!")):
        raise _not_understood(text, _FORMS)
    name, sign, value = property_name(found["name"]), found["sign"], (found["value"] or "").strip()
    if not sign:
        if re.search(r"[:\[\]|&]|\s\d+$|\s(?:is|in|has|not|contains|like|and|or)\s", name):
            raise _not_understood(text, _FORMS)
        return [Condition(name, (Question(Test.PRESENT),), text.startswith("!"))]
    if not value or value[0] in "<>=":
        raise _not_understood(text, f'{_FORMS} Put a value that starts with a sign in quotes: KEY=">=3".')
    is_quoted = len(value) > 1 and value[0] == value[-1] in "\"'" and value[0] not in value[1:-1]
    if not is_quoted and _JOINED.search(value):
        raise _not_understood(text, "Give each condition on its own, write KEY=A|B for either, or quote the value.")
    values = [value[1:-1]] if is_quoted else _alternatives(value)
    if not values:
        raise _not_understood(text, _FORMS)
    if sign == "~":
        return [Condition(name, tuple(Question(Test.CONTAINS, property_value(item)) for item in values))]
    if sign in ("=", "==", "!="):
        return _equal_to(name, values, is_negated=sign == "!=", is_either="|" in value)
    if not (comparison := _comparison(sign, value[1:-1] if is_quoted else value)):
        raise _not_understood(text, f"{sign} compares a number, or a date written as YYYY-MM-DD.")
    return [Condition(name, (comparison,))]


def _alternatives(value: str) -> list[Any]:
    """The values in `a|b`, or in a list as frontmatter has it."""
    if value.startswith("[") and not value.startswith("[["):
        listed = read_header(f"---\nvalue: {value}\n---\n").values.get("value")
        if isinstance(listed, list):
            return items(listed)
    return [item.strip() for item in _ALTERNATIVE.findall(value)]


def _from_pair(name: str, value: Any) -> list[Condition]:
    name, values = property_name(name), items(value)
    if not name or re.search("[<>=!]", name) or any(isinstance(item, dict) for item in values):
        raise _not_understood(f"{name}: {value}", 'To compare, give `where` as a list, such as ["rating>6"].')
    if not values:
        return [] if name == "tags" else [Condition(name, (Question(Test.PRESENT),), is_negated=True)]
    # Models write {"rating": ">6"}; a page may also hold just that text, as in `python: ">=3.11"`.
    if (found := _COMPARISON.fullmatch(as_text(value))) and (comparison := _comparison(found[1], found[2])):
        return [Condition(name, (comparison, Question(Test.EQUALS, property_value(value))))]
    return _equal_to(name, values)


def _equal_to(name: str, values: list[Any], is_negated: bool = False, is_either: bool = False) -> list[Condition]:
    if name == "tags":
        tags = tuple(Question(Test.WITHIN, paths.key(tag)) for tag in as_tags(values))
        groups = [tags] if is_either else [(tag,) for tag in tags]
        return [Condition(name, group, is_negated) for group in groups]
    if name in ("type", "project", "trust"):
        values = [item for value in values for item in as_list(value)]
    wanted = sorted({property_value(without_labels(as_text(value))) for value in values})
    return [Condition(name, tuple(map(_equality, wanted)), is_negated)]


def _comparison(sign: str, value: str) -> Question | None:
    wanted = plain(value).strip()
    if as_time(wanted) is not None:
        return Question(Test(sign), wanted, *dates.span(wanted))
    return None if as_number(wanted) is None else Question(Test(sign), wanted)


def _not_understood(text: str, advice: str) -> InvalidError:
    return InvalidError(f"The filter '{text[:80]}' is not understood. {advice}")


def _equality(wanted: str) -> Question:
    """A day or a month also equals every time within it."""
    is_period = _DAY_OR_MONTH.fullmatch(wanted) and as_time(wanted) is not None
    return Question(Test.EQUALS, wanted, *dates.span(wanted)) if is_period else Question(Test.EQUALS, wanted)


def passes(value: str | None, test: str, wanted: str, first: float | None, last: float | None) -> bool:
    """Whether one value passes a `Question`, whose fields follow it. SQLite calls this for each value."""
    if not value:
        return False
    if test == Test.PRESENT:
        return True
    value = paths.key(value)
    if test == Test.CONTAINS:
        return wanted in value
    if test == Test.WITHIN:
        return value == wanted or value.startswith(f"{wanted}/")
    if test != Test.EQUALS and (number := as_number(wanted)) is not None and (amount := as_number(value)) is not None:
        return _lies(amount, Test(test), number, number)
    if first is not None and last is not None and (time := as_time(value)) is not None:
        return _lies(time, Test(test), first, last)
    return test == Test.EQUALS and value == wanted


def _lies(amount: float, test: Test, first: float, last: float) -> bool:
    """Whether an amount lies as asked towards a range. After March means after its last day."""
    return {
        Test.LESS: amount < first,
        Test.AT_MOST: amount <= last,
        Test.EQUALS: first <= amount <= last,
        Test.AT_LEAST: amount >= first,
        Test.GREATER: amount > last,
    }[test]
