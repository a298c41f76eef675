"""The `skill` job: a language model writes an exported skill's prose, and each statement still names its page."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..base import caller, paths
from ..base.errors import ConflictError, InvalidError
from ..facts.edits import sources_hash
from ..index import where
from ..index.queries import links
from ..pages.page import Page
from ..sources.markup import printable
from ..store.store import Store
from ..text.terms import content_stems
from . import files as skill_files
from . import page as skill_page
from .draft import expanded, gather
from .procedures import Item
from .sections import SECTIONS
from .standalone import standalone

LONGEST_DRAFT = 12_000  # characters; a longer skill is left as its pages have it
MOST_ITEMS = 100
_LEAST_DRAWN = 0.5  # of a statement's words must stand in the page that it cites
_LEAST_KEPT = 0.5  # of the words of each step must come through
_LITERAL = re.compile(r"```[^\n]*\n(.*?)```|`([^`\n]+)`|(https?://[^\s)>`]*\w)", re.S)

PROMPT = (
    "This is the draft of a skill, which an agent will follow to do a task. Rewrite it so that it reads as one clear "
    "guide. Keep every step and their order, copy commands, code and addresses exactly, and add nothing that the "
    "draft does not say. Give each item the source that the draft gives it. In the description, say what the skill "
    'does and when to use it, with the words "Use when". Answer as {"description": "...", "prerequisites": ITEMS, '
    '"steps": ITEMS, "pitfalls": ITEMS, "verification": ITEMS, "notes": ITEMS}, where ITEMS is '
    '[{"text": "...", "source": "..."}].'
)


def due(store: Store) -> Iterator[tuple[str, dict[str, Any]]]:
    """The exported skills that are up to date, and that neither a person nor a model has rewritten."""
    exported = where.of_type("skill") & where.has_property("topic") & ~where.has_property("prose_by")
    for known in store.current().pages(exported, "path"):
        page, sources = store.page(known.path), links.targets(store.db, known.path, "derived_from")
        is_fresh = skill_page.is_untouched(page) and sources_hash(store, sources) == page.prop("sources_hash")
        if is_fresh and len(page.body) <= LONGEST_DRAFT:
            draft = skill_files.with_plain_sources(page.body.partition("\n## References\n")[0])
            yield page.path, {"topic": page.prop("topic"), "draft": draft, "sources": sorted(sources)}


def apply(store: Store, path: str, data: dict[str, Any], answer: dict[str, Any]) -> None:
    draft = gather(store, data["topic"])
    items = _items(store, answer, data["sources"])
    _check_steps_kept([item for item in draft.items if item.path in data["sources"]], items)
    description = _description(answer, data["draft"])
    draft.items = items
    body = skill_page.body_of(store, draft)
    with store.change(f"Write the prose of {path}") as change:
        page = change.page(path)
        change.write(path, page.editable[: page.header.body] + body)
        who = caller.current.get().name
        change.set(path, description=description, prose_by=who, text_hash=skill_page.text_hash(body))
    _renew_files(store, store.page(path))


def _items(store: Store, answer: dict[str, Any], sources: list[str]) -> list[Item]:
    texts = {path: standalone(expanded(store, store.page(path))[0]) for path in sources}
    items = []
    for section in SECTIONS:
        given = answer.get(section.lower()) or []
        if not isinstance(given, list) or len(given) > MOST_ITEMS:
            raise InvalidError(f"'{section.lower()}' must be a list of at most {MOST_ITEMS} items.")
        for item in given:
            if not isinstance(item, dict) or not isinstance(item.get("text"), str) or item.get("source") not in sources:
                raise InvalidError(f"Each item needs 'text', and as its 'source' one of: {', '.join(sources)}.")
            text = standalone(item["text"]).strip()
            _check_drawn_from(text, texts[item["source"]], item["source"])
            items.append(Item(section, text, item["source"]))
    return items


def _literals(text: str) -> list[str]:
    """Its code and addresses, with white space evened out."""
    return [" ".join("".join(groups).split()) for groups in _LITERAL.findall(text)]


def _share_held(text: str, other: str) -> float:
    stems = set(content_stems(text))
    return len(stems & set(content_stems(other))) / len(stems) if stems else 1


def _check_drawn_from(text: str, source_text: str, source: str) -> None:
    squashed = " ".join(source_text.split())
    if invented := [literal for literal in _literals(text) if literal not in squashed]:
        raise InvalidError(f"{source} does not hold `{invented[0][:80]}`. Copy code and addresses exactly.")
    if not text or _share_held(text, source_text) < _LEAST_DRAWN:
        raise InvalidError(f"This is not drawn from {source}: {text[:80]}")


def _check_steps_kept(drafted: list[Item], items: list[Item]) -> None:
    """The draft's steps, and the code in them in its order, must all be in the answer."""
    steps = " ".join(" ".join(item.text.split()) for item in items if item.section == "Steps")
    everything = " ".join(item.text for item in items)
    reached = 0
    for step in (item for item in drafted if item.section == "Steps" and item.entries):
        if _share_held(step.text, everything) < _LEAST_KEPT or not steps:
            raise InvalidError(f"The answer leaves out a step: {step.text[:80]}")
        for literal in _literals(step.text):
            reached = steps.find(literal, reached)
            if reached < 0:
                raise InvalidError(f"The steps lack `{literal[:80]}`, or have it out of order.")


def _description(answer: dict[str, Any], draft: str) -> str:
    given = answer.get("description")
    if not isinstance(given, str) or not 0 < len(given.strip()) <= skill_page.DESCRIPTION_CHARS:
        raise InvalidError(
            f"The answer needs 'description': text of at most {skill_page.DESCRIPTION_CHARS} characters."
        )
    _check_drawn_from(given, f"{draft} Use this skill when you need to, or when the user asks.", "the draft")
    return " ".join(printable(given).split())


def _renew_files(store: Store, page: Page) -> None:
    """Where the skill was last exported to, if it is still there."""
    noted = store.usage.note(f"skill folder {page.path}")
    if not noted or not Path(noted, "SKILL.md").is_file():
        return
    files = skill_files.skill_files(store, paths.stem(page.path), page.prop("description"), page.path, page.body)
    try:
        skill_files.check_free(Path(noted), files)
    except ConflictError as error:
        caller.notify(f"{page.path} has the new prose, but {error}")
        return
    skill_files.write(Path(noted), files)
