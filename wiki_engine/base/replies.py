"""What every operation's reply has in common. Each operation declares its own reply beside its function."""

from collections.abc import Callable
from typing import Any, NotRequired

from typing_extensions import TypedDict as TypedDict  # before Python 3.12, pydantic can only describe this one


class Reply(TypedDict):
    notices: NotRequired[list[str]]
    wiki: NotRequired[str]


def with_each_text(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a reply, or of any JSON, in which each key and each string is changed."""
    if isinstance(value, dict):
        return {with_each_text(key, change): with_each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
