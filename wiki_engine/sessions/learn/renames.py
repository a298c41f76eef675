"""Note a changed name on each earlier fact of a model's that uses it, since the model was shown only a few of them."""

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
    facts = wiki.current().pages(where.FACTS) if renames else []
    earlier = [fact for fact in facts if fact.is_in_a_models_words and fact.recorded <= parts[-1].session.ended]
    for pair in list(renames.items())[:MOST_RENAMES] if isinstance(renames, dict) else ():
        old, new = (line_of(name).replace("`", "") for name in pair)
        if new not in shown or not all(SHORTEST_NAME <= len(name) <= LONGEST_NAME for name in (old, new)):
            caller.notify(f"The rename to `{new[:LONGEST_NAME]}` was left out. Spell it as the sessions do.")
            continue
        for fact in earlier:
            page = change.page(fact.path)
            if _uses(page.body, old) and new not in page.body:
                text = f"{page.editable.rstrip()} (`{old}` has since been renamed to `{new}`.)\n"
                if change.attempt(lambda attempt: attempt.write(page.path, text)):  # noqa: B023 (called at once)
                    retie(wiki, change, page.path)
                    caller.notify(f"The facts that name `{old}` now say that it is `{new}`.")


def _uses(text: str, name: str) -> bool:
    """In prose, a plain word may mean another thing."""
    can_only_be_code = re.search(r"_|[a-z][A-Z]", name)
    code = text if can_only_be_code else " ".join(found["span"] or "" for found in CODE.finditer(text))
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", code))
