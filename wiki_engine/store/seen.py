"""Which version of each page each caller last got, so that nobody overwrites text that they have not seen."""

from ..base import caller
from ..base.errors import ConflictError
from ..pages.page import Page


class Seen:
    def __init__(self) -> None:
        self._whole: dict[tuple[str, str], str] = {}  # by caller and path, the page's hash
        self._part: dict[tuple[str, str], str] = {}

    def saw_whole(self, page: Page) -> None:
        self._whole[_key(page.path)] = page.hash
        self._part[_key(page.path)] = page.hash

    def saw_part(self, page: Page) -> None:
        """Having seen part of a newer text does not entitle the caller to replace the whole of it."""
        self._whole.setdefault(_key(page.path), page.hash)
        self._part[_key(page.path)] = page.hash

    def has_seen_part(self, page: Page) -> bool:
        return self._part.get(_key(page.path)) == page.hash

    def changed(self, path: str, old_hash: str | None, new_hash: str) -> None:
        """A caller knows the result of their own change, if they knew the page that it was made on."""
        if self._whole.get(_key(path)) == old_hash:
            self._whole[_key(path)] = new_hash

    def check(self, page: Page | None, expect: str | None, is_blind: bool) -> None:
        """Refuse a stale `expect`. An edit that overwrites text unseen is checked against the version last served."""
        if page is None:
            return
        if not expect and is_blind:
            expect = self._whole.get(_key(page.path))
        if expect and expect != page.hash:
            raise ConflictError(
                f"{page.path} has changed since you read it. "
                "Read the whole page again, then redo your edit on the new text."
            )


def _key(path: str) -> tuple[str, str]:
    return caller.current.get().name, path
