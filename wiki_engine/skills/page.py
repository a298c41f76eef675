"""A skill's page under skills/, from which its files are made."""

import re
from textwrap import shorten
from typing import NamedTuple

from ..pages import templates
from ..pages.links import wikilink
from ..pages.page import Page, content_hash
from ..sources.markup import printable
from ..store.store import Store
from . import sections as skill_sections
from .draft import Draft
from .procedures import Item

DESCRIPTION_CHARS = 1024  # the limit of Agent Skills
_TOPIC_CHARS, _SUMMARY_CHARS = 200, 300


class Entry(NamedTuple):
    """An item as the template prints it."""

    marker: str  # "1." or "-"; empty for a passage
    text: str
    source: str  # empty where the entries beside it already name the page


def is_untouched(page: Page) -> bool:
    return page.prop("text_hash") == text_hash(page.body)


def text_hash(body: str) -> str:
    return content_hash(body.replace("\r\n", "\n").encode())


def body_of(store: Store, draft: Draft) -> str:
    by_section = {name: [item for item in draft.items if item.section == name] for name in skill_sections.SECTIONS}
    references = [(wikilink(path, store.page(path).title), purpose) for path, purpose in draft.references.items()]
    text = templates.render(
        store.settings.home,
        "skill.md",
        title=draft.title,
        intro=draft.intro,
        entries={name: _entries(items) for name, items in by_section.items() if items},
        references=references,
        # The same in a simpler form, which a wiki's own template may use instead.
        sections={name: [(item.text, _trace(item)) for item in items] for name, items in by_section.items()},
    )
    return printable(text)


def _trace(item: Item) -> str:
    return wikilink(item.path, "source")


def _entries(items: list[Item]) -> list[Entry]:
    traced = {item.path for item in items if not item.is_passage}
    entries, number = [], 0
    for item in items:
        if item.is_passage:
            entries.append(Entry("", item.text, "" if item.path in traced else _trace(item)))
        else:
            number += 1
            entries.append(Entry(f"{number}." if item.section == "Steps" else "-", item.text, _trace(item)))
    return entries


def description_of(draft: Draft, topic: str) -> str:
    """It opens with when to use the skill, since some hosts show only its first 60 characters."""
    topic = re.sub(r"^how (?:to|do (?:i|we)) ", "", topic[:_TOPIC_CHARS], flags=re.I).rstrip("?")
    title = draft.title[:_TOPIC_CHARS]
    task = next((name for name in (title, topic) if skill_sections.is_order(name)), "")
    when = f"Use when you need to {task[0].lower()}{task[1:]}." if task else f"Use when a task involves {topic}."
    first_step = next(item.text for item in draft.items if item.section == "Steps")
    words = re.sub(r"[*>#\[]|\]\([a-z]+:[^)]*\)", "", draft.summary or f"It begins: {first_step.splitlines()[0]}")
    sentences = re.split(r"(?<=[.!?]) ", " ".join(words.split()))
    return f"{when} {shorten(' '.join(sentences[:2]), _SUMMARY_CHARS, placeholder='…')}"
