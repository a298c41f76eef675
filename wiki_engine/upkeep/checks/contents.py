"""Checks on a page's frontmatter, text and generated list."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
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
from ...pages.page import Page
from ...privacy.mask import find_secrets, mask_secrets
from ...store.change import Change
from ...store.store import Store
from .survey import Finding, Survey

_DATES = ("created", "date", "valid_from", "valid_until", "confirmed")
_SAY_NOTHING = {"title", "type", "created", "tags"}  # a page with only these properties is still empty


# By path and hash, so that an edit costs the reading of one page and not of all.
_readings: WeakKeyDictionary[Store, dict[tuple[str, str], list[Finding]]] = WeakKeyDictionary()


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
    versions = {(page.path, page.hash): page for page in survey.pages.values()}
    readings = {version: found for version, found in _readings.get(survey.store, {}).items() if version in versions}
    for version, known in versions.items():
        if survey.covers(known.path):
            if version not in readings:
                readings[version] = [finding for page in survey.texts([known]) for finding in _faults(known, page)]
            yield from readings[version]
    _readings[survey.store] = readings


def _faults(known: Record, page: Page) -> Iterator[Finding]:
    fix = partial(_mask, page.path) if page.is_utf8 else None
    for start, _, kind, _ in find_secrets(page.text):
        message = f"looks like a leaked {kind}; revoke it, since the history keeps it until the page is purged"
        yield Finding("secret", page.path, page.text.count("\n", 0, start) + 1, message, fix)
    for line in page.merge_markers:
        yield Finding("merge-marker", page.path, line, "an unresolved merge conflict")
    if known.props.keys() <= _SAY_NOTHING and not is_standing_page(page.path) and _says_nothing(page):
        yield Finding("empty", page.path, 1, "the page has no text")


def _says_nothing(page: Page) -> bool:
    return not re.sub(r"\A\s*# .*", "", page.body).strip()


def _mask(path: str, change: Change) -> None:
    change.write(path, mask_secrets(change.page(path).text)[0])


def same_texts(survey: Survey) -> Iterator[Finding]:
    """Only the pages that the index has with the same words are read. Facts are compared as facts."""
    alike = defaultdict(list)
    for known in survey.current:
        if not is_standing_page(known.path) and known.path not in survey.statements:
            alike[known.words].append(known)
    for group in alike.values():
        first_with: dict[str, str] = {}
        for page in survey.texts(group if group[1:] and any(survey.covers(known.path) for known in group) else ()):
            said = (page.text.lstrip("\ufeff") if page.props else page.body).replace("\r\n", "\n").strip()
            if not _says_nothing(page) and (first := first_with.setdefault(said, page.path)) != page.path:
                yield Finding("duplicate", page.path, 1, f"has the same text as {first}", other=first)


def generated_lists(survey: Survey) -> Iterator[Finding]:
    for path in lists.existing(survey.store):
        refresh = partial(lists.refresh, survey.store, path=path)
        trial = survey.store.draft()
        refresh(trial)
        if trial.differs(path):
            yield Finding("stale-list", path, 1, "its generated list is out of date", refresh)
