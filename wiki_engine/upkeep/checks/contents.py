"""Checks on a page's frontmatter, text and generated list."""

import re
from collections.abc import Iterator
from functools import partial

from ...editing import lists
from ...graph.mentions import is_standing_page
from ...index.records import Record
from ...pages import dates
from ...pages.errors import InvalidError
from ...pages.frontmatter import as_list
from ...pages.kinds import EXPIRY_DAYS, KINDS
from ...pages.page import content_hash
from ...store.masking import find_secrets, mask_secrets
from .survey import Finding, Survey


def frontmatter(survey: Survey) -> Iterator[Finding]:
    for page in survey.pages.values():
        if page.problem:
            check = "bad-frontmatter" if page.problem.kind == "frontmatter" else "unreadable"
            yield Finding(check, page.path, page.problem.line, page.problem.message)
        faults = {name: fault for name in page.props if (fault := _property_fault(page, name))}
        file = survey.store.page(page.path) if faults else None
        for name, (label, _) in file.header.entries.items() if file else ():
            if file and name.lower() in faults:
                yield Finding(
                    "bad-property", page.path, file.structure.line(label.start), f"{name}: {faults[name.lower()]}"
                )


def _property_fault(page: Record, name: str) -> str:
    value = page.props[name]
    if value and name in ("created", "date", "valid_from", "valid_until", "confirmed") and "{{" not in str(value):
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
    by_text: dict[str, str] = {}
    current = {page.path for page in survey.current if page.path not in survey.statements}
    for page in survey.texts(survey.pages.values()):
        for start, _, kind in find_secrets(page.text):
            fix = (
                (lambda change, path=page.path: change.write(path, mask_secrets(change.page(path).text)[0]))
                if page.is_utf8
                else None
            )
            message = f"looks like a leaked {kind}; revoke it, since the history keeps it until the page is purged"
            yield Finding("secret", page.path, page.text.count("\n", 0, start) + 1, message, fix)
        for marker in re.finditer(r"^<{7} .*(?=(?s:.*?)^>{7} )", page.prose, re.M) if "<<<<<<< " in page.text else ():
            yield Finding(
                "merge-marker", page.path, page.structure.line(marker.start()), "an unresolved merge conflict"
            )
        known = survey.pages[page.path]
        if (
            len(page.text) < 2000
            and not is_standing_page(page.path)
            and not re.sub(r"\A\s*# .*", "", page.body).strip()
        ):
            if not known.props.keys() - {"title", "type", "created", "tags"}:
                yield Finding("empty", page.path, 1, "the page has no text")
        elif page.path in current and not is_standing_page(page.path):
            digest = content_hash(
                page.text.replace("\r\n", "\n").lstrip("\ufeff").encode() if known.props else page.body.strip().encode()
            )
            if (first := by_text.setdefault(digest, page.path)) != page.path:
                yield Finding("duplicate", page.path, 1, f"has the same text as {first}", other=first)


def generated_lists(survey: Survey) -> Iterator[Finding]:
    for path in lists.existing(survey.store):
        trial = survey.store.draft()
        lists.refresh(survey.store, trial, path)
        if trial.page(path).hash != trial.before[path]:
            yield Finding(
                "stale-list",
                path,
                1,
                "its generated list is out of date",
                partial(lists.refresh, survey.store, path=path),
            )
