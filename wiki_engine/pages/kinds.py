"""The types of page. A new type is a row."""

from typing import Literal, NamedTuple, get_args

Expiry = Literal["static", "normal", "volatile"]
Enrichment = Literal["store", "keywords", "links"]
FactType = Literal[
    "profile", "preference", "decision", "rule", "goal", "project", "pattern",
    "setup", "entity", "event", "issue", "learning", "request", "fact",
]  # fmt: skip

EXPIRY_DAYS = {"normal": 90, "volatile": 7}


class Kind(NamedTuple):
    folder: str
    importance: float
    decay: tuple[float, float] | None  # Weibull scale in days, and shape
    expiry: Expiry
    enrichment: Enrichment


KINDS = {
    "profile": Kind("facts", 0.9, None, "static", "keywords"),
    "preference": Kind("facts", 0.8, (180, 1.2), "static", "keywords"),
    "decision": Kind("decisions", 0.8, (365, 1.2), "static", "links"),
    "rule": Kind("rules", 0.9, None, "static", "links"),
    "goal": Kind("facts", 0.7, (45, 1.5), "normal", "keywords"),
    "project": Kind("facts", 0.75, (60, 1.4), "normal", "links"),
    "pattern": Kind("facts", 0.65, (60, 1.2), "normal", "links"),
    "setup": Kind("facts", 0.8, (120, 1.3), "normal", "links"),
    "entity": Kind("facts", 0.5, (90, 1.1), "normal", "keywords"),
    "event": Kind("facts", 0.4, (7, 2.5), "static", "store"),
    "issue": Kind("facts", 0.6, (14, 2.0), "normal", "keywords"),
    "learning": Kind("facts", 0.55, (45, 1.1), "normal", "keywords"),
    "request": Kind("facts", 0.3, (3, 3.0), "volatile", "store"),
    "fact": Kind("facts", 0.5, (30, 1.0), "normal", "store"),
}
ABOUT_USER = ("profile", "preference", "pattern")  # these follow the user, and are not the team's to see
NOTE = Kind("", 0.5, None, "static", "store")  # any other page: a concept, a session, a person's note

# A page with no `type` takes the type of its top folder.
FOLDER_TYPES = {
    "facts": "fact", "decisions": "decision", "rules": "rule", "concepts": "concept",
    "insights": "insight", "skills": "skill", "sources": "source", "sessions": "session",
}  # fmt: skip

Relation = Literal["depends_on", "extends", "contradicts", "required_by", "references", "supersedes"]
RELATIONS: tuple[str, ...] = get_args(Relation)
STATES = ("pending", "canonical", "deprecated", "rolled_back")
