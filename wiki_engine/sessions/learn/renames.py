"""Note a changed name on each earlier learned fact that uses it, since the model was shown only a few of them."""

import re
from typing import Any

from ...base import caller
from ...code.ties import retie
from ...index import where
from ...store.change import Change
from ...store.store import Store
from ...text.markdown import CODE
from .items import line_of
from .waiting import Part

MOST_RENAMES, SHORTEST_NAME, LONGEST_NAME = 10, 4, 80


def note_renames(wiki: Store, change: Change, renames: Any, parts: list[Part]) -> None:
    """The new name must stand in the sessions. A fact keeps its words, and one that has the new name knows already."""
    shown = " ".join(line.text for part in parts for line in part.lines)
    for pair in list(renames.items())[:MOST_RENAMES] if isinstance(renames, dict) else ():
        old, new = (line_of(name).replace("`", "") for name in pair)
        if new not in shown or not all(SHORTEST_NAME <= len(name) <= LONGEST_NAME for name in (old, new)):
            caller.notify(f"The rename to `{new[:LONGEST_NAME]}` was left out. Spell it as the sessions do.")
            continue
        for fact in wiki.current().pages(where.FACTS & where.has_property("quote")):
            page = change.page(fact.path)
            code = " ".join(found["span"] or "" for found in CODE.finditer(page.body))  # prose may mean another thing
            uses_it = re.search(rf"(?<!\w){re.escape(old)}(?!\w)", code) and new not in page.body
            if uses_it and fact.trust == "agent" and fact.recorded <= parts[-1].session.ended:
                text = f"{page.editable.rstrip()} (`{old}` has since been renamed to `{new}`.)\n"
                if change.attempt(lambda attempt: attempt.write(page.path, text)):  # noqa: B023 (called at once)
                    retie(wiki, change, page.path)
                    caller.notify(f"The facts that name `{old}` now say that it is `{new}`.")
