"""Checking a request's fields, and their bounds, which JSON Schema and the command line read too."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, get_type_hints

from .errors import InvalidError

FAULTS_SHOWN = 5


@dataclass(frozen=True)
class Between:
    low: float
    high: float

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return {**handler(source), "ge": self.low, "le": self.high}


Limit = Annotated[int, Between(1, 1000)]
Offset = Annotated[int, Between(0, 10**9)]


def adapter(hint: Any) -> Any:
    from pydantic import ConfigDict, TypeAdapter

    return TypeAdapter(hint, config=ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False))


_kept_adapter = cache(adapter)  # not for schemas: the cache takes `str | int` and `int | str` for the same


def validated(hints: Mapping[str, Any], given: Mapping[str, Any], required: Iterable[str] = ()) -> dict[str, Any]:
    """The given fields, each converted to the type that `hints` has for it."""
    from pydantic import ValidationError

    valid, faults = {}, [f"{name}: Field required" for name in required if name not in given]
    for name, value in given.items():
        if name not in hints:
            faults.append(f"{str(name)[:40]}: no such field")
            continue
        try:
            valid[name] = _kept_adapter(hints[name]).validate_python(value)
        except ValidationError as error:
            faults.append(f"{name}: {error.errors()[0]['msg']}")
    if faults:
        raise InvalidError(f"{'; '.join(faults[:FAULTS_SHOWN])}. The fields are: {', '.join(hints) or 'none'}.")
    return valid


def checked(group: Any, given: dict[str, Any]) -> Any:
    """The members of a TypedDict of fields, where they come nested in a request beside a text."""
    return validated({"text": str} | get_type_hints(group, include_extras=True), given)
