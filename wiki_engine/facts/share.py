"""Let others have a page that was private, or held on one branch."""

from ..base import caller
from ..base.errors import InvalidError
from ..pages.audience import is_private_path
from ..pages.kinds import KINDS
from ..privacy.private_tags import without_private
from ..store.store import Store
from .remember import keep_all, labels_of
from .rulings import Changed, check_unchanged, version_of
from .scope import widen


class Shared(Changed):
    path: str


def share(store: Store, path: str, *, expect: dict[str, str] | None = None) -> Shared:
    """Make a private page, or a branch's fact, the project's. The next sync sends it.

    Args:
        path: The page. A fact in your personal wiki is copied to the project's.
        expect: By path, the hash that the page must still have.
    """
    home = store.wikis.holding(path)
    with home.change("") as change:
        known = home.record(path)
        check_unchanged([known], expect)
        page = change.page(known.path)
        if without_private(page.text) != page.text:
            raise InvalidError(f"{page.path} has text in <private> tags. Take that out first.")
        if is_private_path(page.path) or (home is not store and page.type not in KINDS):
            raise InvalidError(f"{page.path} is private by its place. Copy what you want to share to another page.")
        if home is store:
            widen(store, change, page.path)
            change.reason = f"Share: {change.page(page.path).title}"
    shared: Shared = {**version_of(change), "path": page.path}
    if home is not store:
        details = labels_of(home, known, page) | {"scope": "project", "source": "user"}
        shared["path"] = keep_all(store, [(page.body, details)])[0]["path"]
    if (now := store.page(shared["path"])).body.strip() != page.body.strip():
        caller.notify(f"So that others know whom it is about, it reads: {now.statement}")
    return shared
