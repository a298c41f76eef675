"""Bounds on an operation's fields, read by validation, JSON Schema and the CLI alike."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, get_type_hints

from .errors import InvalidError


@dataclass(frozen=True)
class Between:
    low: float
    high: float

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return {**handler(source), "ge": self.low, "le": self.high}


Limit = Annotated[int, Between(1, 1000)]
Offset = Annotated[int, Between(0, 10**9)]


@cache
def _adapter(shape: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(shape)


def checked(group: Any, given: dict[str, Any]) -> Any:
    """The members of a TypedDict of fields, validated, where they come nested in a request."""
    from pydantic import ValidationError

    hints, valid = get_type_hints(group, include_extras=True), {}
    for name, value in given.items():
        if name not in hints:
            raise InvalidError(f"There is no field '{name[:40]}'. The fields are: text, {', '.join(hints)}.")
        try:
            valid[name] = _adapter(hints[name]).validate_python(value)
        except ValidationError as error:
            raise InvalidError(f"{name}: {error.errors()[0]['msg']}.") from None
    return valid
