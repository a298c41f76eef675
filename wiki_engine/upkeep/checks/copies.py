"""Checks for one thing kept in two places."""

from collections.abc import Iterator

from ...base.paths import is_page
from ...index.queries.files import all_files
from ...pages.merge import conflict_original
from ...pages.selection import Reason, original_of
from .survey import Finding, Survey


def twins(survey: Survey) -> Iterator[Finding]:
    from ...graph.twins import all_twins

    for lesser, greater, _, reason in all_twins(survey.store.db, survey.current, survey.covers):
        message = f"may be about the same thing as {greater.path} ({reason}); `move --merge` makes them one"
        yield Finding("twin", lesser.path, 1, message, other=greater.path)


def conflict_copies(survey: Survey) -> Iterator[Finding]:
    for path, reason in survey.link_checker.left_out.entries.items():
        if reason is Reason.CONFLICT_COPY:
            message = f"is a sync program's copy of {original_of(path)}; carry over what it adds, then delete it"
            yield Finding("conflict-copy", path, 1, message)


def attachments_in_conflict(survey: Survey) -> Iterator[Finding]:
    for _, path in all_files(survey.store.db):
        if not is_page(path) and (original := conflict_original(path)):
            yield Finding("conflict-copy", path, 1, f"is the other side's version of {original}; keep one of the two")
