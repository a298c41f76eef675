"""The `skill` job: a language model writes an exported skill's prose, and may neither add nor drop anything."""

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
from ..store.store import Store
from ..text.markdown import CODE, printable
from ..text.overlap import share_held
from . import files as skill_files
from . import page as skill_page
from .draft import gather
from .procedure import steps_in
from .standalone import standalone

LONGEST_DRAFT = 12_000  # characters; a longer skill is left as its pages have it
LEAST_HELD = 0.5  # of a step's words must stand in the guide, and of each line of the guide in the draft
PROMPT = (
    "This is the draft of a skill, which an agent will follow to do a task. Rewrite it so that it reads as one clear "
    "guide in markdown, without its title and its notes of sources. Keep every step, their order and their numbers, "
    "copy commands, code and addresses exactly, and add nothing that the draft does not say. In the description, say "
    'what the skill does and when to use it, with the words "Use when". '
    'Answer as {"description": "...", "guide": "..."}.'
)


def due(store: Store) -> Iterator[tuple[str, dict[str, Any]]]:
    """The exported skills that are up to date, and that neither a person nor a model has rewritten."""
    exported = where.of_type("skill") & where.has_property("topic") & ~where.has_property("prose_by")
    for known in store.current().pages(exported, "path"):
        page, sources = store.page(known.path), links.targets(store.db, known.path, "derived_from")
        is_fresh = skill_page.is_untouched(page) and sources_hash(store, sources) == page.prop("sources_hash")
        if is_fresh and len(page.body) <= LONGEST_DRAFT:
            draft = skill_files.with_plain_sources(page.body.partition("\n## References\n")[0])
            yield page.path, {"topic": page.prop("topic"), "draft": draft}


def apply(store: Store, path: str, data: dict[str, Any], answer: dict[str, Any]) -> None:
    skill = gather(store, data["topic"])
    guide = standalone(_text(answer, "guide", 2 * LONGEST_DRAFT))
    description = " ".join(_text(answer, "description", skill_page.DESCRIPTION_CHARS).split())
    _check_drawn_from(guide, data["draft"])
    _check_drawn_from(description, f"{data['draft']} Use this skill when you need to, or when the user asks.")
    steps = steps_in(skill.procedure.blocks) if skill.procedure else list(skill.facts.values())
    _check_steps_kept([standalone(step) for step in steps], guide)
    body = skill_page.body_of(store, skill, guide)
    with store.change(f"Write the prose of {path}") as change:
        page = change.page(path)
        change.write(path, page.editable[: page.header.body] + body)
        who = caller.current.get().name
        change.set(path, description=description, prose_by=who, text_hash=skill_page.text_hash(body))
    _renew_files(store, store.page(path))


def _text(answer: dict[str, Any], name: str, longest: int) -> str:
    given = answer.get(name)
    if not isinstance(given, str) or not 0 < len(given.strip()) <= longest:
        raise InvalidError(f"The answer needs '{name}': text of at most {longest} characters.")
    return printable(given).strip()


def _literals(text: str) -> list[str]:
    """Its code and then its addresses, with white space evened out."""
    code = [found["code"] or found["span"] or "" for found in CODE.finditer(text)]
    return [" ".join(literal.split()) for literal in code + re.findall(r"https?://[^\s)>`]*\w", text)]


def _check_drawn_from(text: str, draft: str) -> None:
    squashed = " ".join(draft.split())
    if invented := [literal for literal in _literals(text) if literal not in squashed]:
        raise InvalidError(f"The draft does not hold `{invented[0][:80]}`. Copy code and addresses exactly.")
    for line in CODE.sub("", text).splitlines():
        if len(line.split()) > 3 and not line.startswith("#") and share_held(line, draft) < LEAST_HELD:
            raise InvalidError(f"This is not drawn from the draft: {line[:80]}")


def _check_steps_kept(steps: list[str], guide: str) -> None:
    """Every step, and the code in them in its order, must be in the guide."""
    squashed, reached = " ".join(guide.split()), 0
    for step in steps:
        if share_held(step, guide) < LEAST_HELD:
            raise InvalidError(f"The answer leaves out a step: {step[:80]}")
        places = [(squashed.find(literal, reached), literal) for literal in _literals(step)]
        if places and min(places)[0] < 0:
            raise InvalidError(f"The guide lacks `{min(places)[1][:80]}`, or has it out of order.")
        reached = min(places)[0] if places else reached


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
