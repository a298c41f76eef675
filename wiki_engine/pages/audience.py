"""Whom a page is for. This is the one place that says whether a page is private: for its owner alone.

A page that was made from a private one is private too, unless its `scope` says otherwise. Only the index can follow
those links, so `index.where.PRIVATE` is the whole answer for the pages that it has.
"""

import re
from collections.abc import Mapping
from typing import Any, Literal

from ..privacy.private_tags import without_private
from .frontmatter import as_tags
from .kinds import ABOUT_USER, KINDS
from .page import Page

Scope = Literal["project", "branch", "personal"]
SHARED = ("project", "branch")

_TODOS = re.compile(r"projects/[^/]+/todos\.md")
# A header that is indented, or stands below a title or a blank line, is only text. Its writer still meant it.
_MEANT_AS_PERSONAL = re.compile(r"\s*+(?:#.*+\s*+)?---\s*+(?:(?!---).++\s*+)*?scope: *+[\"']?personal\b", re.I)
# What was kept from a prompt has the source `user:SESSION`, or `agent:model` if a job found it there.
_FROM_A_PROMPT = re.compile(r"user:(?!.*\.(?:md|mdc|markdown|txt|cursorrules)$).|agent:model$", re.I)
# An import has the source `AUTHOR:FILE`. A file outside the project is one person's, as is an export of their chats.
_FROM_A_PERSONAL_FILE = re.compile(
    r"(?:user|agent):(?:[~/]|[a-z]:/|.*\.local\.\w+$|(?:.*/)?(?:user\.md|mem0[^/]*\.json)$)", re.I
)
_MACHINE = r"(?:own |local |dev |work )?(?:machine|laptop|computer|mac|macbook|pc|desktop)\b"
_ABOUT_A_PERSON = re.compile(
    r"^(?:my|(?:the )?user's) |^(?:I|(?:the )?user)(?:'m|'ve| (?:am|is|ha(?:ve|s)|was|(?:earn|live|own|take|use|work)s?"
    r"|(?:feel|need|suffer|want)s?|go(?:es)?|said|mentioned|can(?:not|'t)|(?:do|does)(?: not|n't) (?:have|use)))\b"
    rf"|\b(?:this|my|his|her|user's) {_MACHINE}",
    re.I,
)
_THE_USER = re.compile(r"^user\b|\bthe user\b", re.I)
_SPEAKER = re.compile(rf"\b(?:(?-i:I)|me|my|this {_MACHINE})\b", re.I)


def is_private(page: Page) -> bool:
    """By what the page itself holds. Most pages have no `scope`, so their kind, source and words decide."""
    scope = page.prop("scope").lower()
    if scope == "personal" or _MEANT_AS_PERSONAL.match(page.body) or without_private(page.text) != page.text:
        return True
    if scope in SHARED:
        return False
    if page.header.problem:  # it may have said that it is private
        header = page.text[: page.header.end]
        return page.type in (*KINDS, "session") or "personal" in header or is_private_path(page.path)
    if page.type in KINDS:
        is_feedback = "feedback" in as_tags(page.props.get("tags"))
        return is_feedback or is_private_path(page.path) or is_personal(page.type, page.prop("source"), page.body)
    if _TODOS.fullmatch(page.path):
        return "[[sessions/" in page.text or page.body.lstrip().startswith("# To do: ")  # as a session begins the list
    is_transcript = page.type == "session" and "session" in page.props
    is_diary = page.type == "diary" and page.path.startswith("sessions/")
    return is_transcript or is_diary or is_private_path(page.path)


def is_private_path(path: str) -> bool:
    """The profile, whatever lies beside it, and a person's own instructions to a host in an adopted vault."""
    return path.lower().startswith("user/") or path.lower().endswith(".local.md")


def is_personal(kind: str, source: str, text: str) -> bool:
    """Whether a statement is for its owner alone when nobody says whom it is for."""
    return is_from_a_prompt(source) or bool(_FROM_A_PERSONAL_FILE.match(source)) or is_about_a_person(kind, text)


def is_from_a_prompt(source: str) -> bool:
    return bool(_FROM_A_PROMPT.match(source))


def is_only_overheard(page: Page) -> bool:
    """Whether a fact is private for no other reason than that it was kept from a prompt."""
    return is_from_a_prompt(page.prop("source")) and not is_about_a_person(page.type, page.body)


def is_about_a_person(kind: str, text: str) -> bool:
    """Or about their machine. Such a fact is as true in their other projects."""
    return kind in ABOUT_USER or bool(_ABOUT_A_PERSON.search(text.strip().replace("’", "'")))


def may_be_private(page: Page) -> bool:
    """For a page that the index does not have, so that a fact's sources cannot be followed."""
    return is_private(page) or (follows_its_sources(page) and page.type in KINDS)


def follows_its_sources(page: Page) -> bool:
    """Whether the page is private as soon as one that it was made from is."""
    return "derived_from" in page.props and page.prop("scope").lower() not in SHARED


def branch_of(properties: Mapping[str, Any]) -> str:
    """The git branch on which alone a fact holds; empty if it holds on all."""
    is_narrow = str(properties.get("scope")).lower() in ("branch", "personal") and str(properties.get("type")) in KINDS
    return str(properties.get("branch") or "") if is_narrow else ""


def reaches_fewer(new: Page, old: Page) -> bool:
    """Whether some who are given the old page are not given the new one, which then cannot end it for them."""
    return branch_of(new.props) not in ("", branch_of(old.props)) or (is_private(new) and not is_private(old))


def in_the_name_of(person: str, text: str) -> str:
    """A statement about the user as others can read it, who would take "I" and "the user" for themselves."""
    text = _THE_USER.sub(lambda _: person, text)
    if person in text:
        return re.sub(rf"\bthis(?= {_MACHINE})", "their", text)
    return f"{person}: {text}" if _SPEAKER.search(text) else text
