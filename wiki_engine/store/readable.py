"""Reading for work that goes through many pages, which one odd file must not stop."""

from ..pages.errors import WikiError
from ..pages.page import Page
from .store import Store


def readable(store: Store, path: str) -> Page | None:
    """The page, or None if it is gone, too large or cannot be opened. Lint reports the last two."""
    try:
        return store.get(path)
    except (WikiError, OSError):
        return None
