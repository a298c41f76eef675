"""What the index notes of itself and of the history. All of it starts again when the index is rebuilt."""

from ..database import Database


def is_filled(db: Database) -> bool:
    """Whether a first index has been finished."""
    return bool(db.get("filled"))


def generation(db: Database) -> str:
    """It changes whenever an indexed page does."""
    return str(db.get("generation"))


def vector_width(db: Database) -> int:
    """Of the first tier; 0 while no passage has a vector."""
    return int(db.get("width") or 0)


def model_name(db: Database) -> str | None:
    """The model that made the first tier's vectors."""
    name: str | None = db.get("model")
    return name


def has_uncommitted(db: Database) -> bool:
    """Whether a file may have changed on disk since the last commit."""
    return bool(db.get("uncommitted"))


def note_uncommitted(db: Database, has_any: bool = True) -> None:
    db.put("uncommitted", has_any)


def last_credited(db: Database) -> str:
    """The last commit that was read for `credits.py`; empty if the history has not been read yet."""
    return str(db.get("credited") or "")


def note_credited(db: Database, commit: str) -> None:
    db.put("credited", commit)
