"""How far a source is trusted, and the one rule that follows for text from outside."""

import re
from typing import Protocol

TRUST_LEVELS = ("external", "agent", "user")  # least trusted first

_EXTERNAL_SOURCE = re.compile(r"[a-z][a-z0-9+.-]*://|www\.|(?:web|ingest|research|external|fetch|url)\b", re.I)
_USER_SOURCE = re.compile(r"(?:user|human|manual)(?::|$)", re.I)


class Sourced(Protocol):
    @property
    def is_external(self) -> bool: ...


def trust_of(source: str) -> str:
    """The most trust that a source can have. A page that names none is a person's own."""
    if _EXTERNAL_SOURCE.match(source):
        return "external"
    return "user" if not source or _USER_SOURCE.match(source) else "agent"


def gives_way(one: Sourced, other: Sourced) -> bool:
    """Outside text never beats the wiki's own: it cannot supersede it, outrank it, or be shown as its update."""
    return one.is_external and not other.is_external
