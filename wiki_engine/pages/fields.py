"""Bounds on an operation's fields, read by validation, JSON Schema and the CLI alike."""

from dataclasses import dataclass
from typing import Annotated, Any


@dataclass(frozen=True)
class Between:
    low: float
    high: float

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return {**handler(source), "ge": self.low, "le": self.high}


Limit = Annotated[int, Between(1, 1000)]
