"""Checks on a page's frontmatter, text and generated list."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ...base import dates
from ...base.errors import InvalidError
from ...base.paths import is_page
from ...editing import lists
from ...graph.mentions import is_standing_page
from ...index import where
from ...index.queries.records import Record, records
from ...pages.frontmatter import as_list
from ...pages.kinds import EXPIRY_DAYS, KINDS
from ...pages.page import Page, content_hash
from ...privacy.mask import find_secrets, mask_secrets
from ...store.change import Change
from ...store.store import Store
from .survey import Finding, Survey

_DATES = ("created", "date", "valid_from", "valid_until", "confirmed")
_SAY_NOTHING = {"title", "type", "created", "tags"}  # a page with only these properties is still empty


class _Reading(NamedTuple):
    """What one page's text alone shows."""

    findings: list[Finding]
    digest: str  # equal for pages that say the same; empty for one that says nothing


# By path and hash, so that an edit costs the reading of one page and not of all.
_readings: WeakKeyDictionary[Store, dict[tuple[str, str], _Reading]] = WeakKeyDictionary()


def frontmatter(survey: Survey) -> Iterator[Finding]:
    for page in [*survey.pages.values(), *records(survey.store.db, ~where.MARKDOWN)]:
        if page.problem:
            check = "bad-frontmatter" if page.problem.kind == "frontmatter" and is_page(page.path) else "unreadable"
            yield Finding(check, page.path, page.problem.line, page.problem.message)
        faults = {name: fault for name in page.props if (fault := _property_fault(page, name))}
        if faults and (file := survey.store.get_if_readable(page.path)):
            for name, (label, _) in file.header.entries.items():
                if name.lower() in faults:
                    line = file.structure.line(label.start)
                    yield Finding("bad-property", page.path, line, f"{name}: {faults[name.lower()]}")


def _property_fault(page: Record, name: str) -> str:
    value = page.props[name]
    if value and name in _DATES and "{{" not in str(value):
        try:
            dates.parse_time(value)
        except InvalidError as error:
            return "" if isinstance(value, dict) else str(error)
    if name == "expiry" and page.type in KINDS and str(value).lower() not in ("static", *EXPIRY_DAYS):
        return "use static, normal or volatile"
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list):
        return 'put the link in quotes, as "[[page]]", or Obsidian will not see it'
    if name in ("supersedes", "depends_on", "contradicts") and value and "]" not in str(as_list(value))[:-1]:
        return 'write it as a link, "[[folder/page]]", or it has no effect'
    return ""


def texts(survey: Survey) -> Iterator[Finding]:
    versions = {(page.path, page.hash) for page in survey.pages.values()}
    readings = {version: reading for version, reading in _readings.get(survey.store, {}).items() if version in versions}
    asked_words = {page.words for page in survey.pages.values() if survey.covers(page.path)}
    comparable = {page.path for page in survey.current if not is_standing_page(page.path)} - survey.statements.keys()
    first_with: dict[str, str] = {}
    for known in survey.pages.values():
        if known.words not in asked_words:  # neither asked about, nor perhaps a copy of a page that is
            continue
        version = known.path, known.hash
        reading = readings[version] = readings.get(version) or _read(survey, known)
        yield from reading.findings
        if reading.digest and known.path in comparable:
            first = first_with.setdefault(reading.digest, known.path)
            if first != known.path:
                yield Finding("duplicate", known.path, 1, f"has the same text as {first}", other=first)
    _readings[survey.store] = readings


def _read(survey: Survey, known: Record) -> _Reading:
    page = next(survey.texts([known]), None)
    if page is None:
        return _Reading([], "")
    findings = [*_secrets(page), *_merge_markers(page)]
    if not re.sub(r"\A\s*# .*", "", page.body).strip():
        if known.props.keys() <= _SAY_NOTHING and not is_standing_page(page.path):
            findings.append(Finding("empty", page.path, 1, "the page has no text"))
        return _Reading(findings, "")
    said = page.text.lstrip("\ufeff") if known.props else page.body
    return _Reading(findings, content_hash(said.replace("\r\n", "\n").strip().encode()))


def _secrets(page: Page) -> Iterator[Finding]:
    fix = partial(_mask, page.path) if page.is_utf8 else None
    for start, _, kind, _ in find_secrets(page.text):
        message = f"looks like a leaked {kind}; revoke it, since the history keeps it until the page is purged"
        yield Finding("secret", page.path, page.text.count("\n", 0, start) + 1, message, fix)


def _mask(path: str, change: Change) -> None:
    change.write(path, mask_secrets(change.page(path).text)[0])


def _merge_markers(page: Page) -> Iterator[Finding]:
    for line in page.merge_markers:
        yield Finding("merge-marker", page.path, line, "an unresolved merge conflict")


def generated_lists(survey: Survey) -> Iterator[Finding]:
    for path in lists.existing(survey.store):
        refresh = partial(lists.refresh, survey.store, path=path)
        trial = survey.store.draft()
        refresh(trial)
        if trial.differs(path):
            yield Finding("stale-list", path, 1, "its generated list is out of date", refresh)
