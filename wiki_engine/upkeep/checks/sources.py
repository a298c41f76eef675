"""Whether the wiki has worked its sources in, and kept up with them."""

from collections.abc import Iterator
from contextlib import suppress

from ...base import dates, limits
from ...index.queries.records import Record
from ...pages.frontmatter import as_list
from ...pages.page import content_hash
from ...sources import readable
from ...sources.ingest.documents import cited_by
from .survey import Finding, Survey


def _sources(survey: Survey) -> list[Record]:
    return [page for page in survey.current if page.type == "source" and not page.flag("archived")]


def uncited_sources(survey: Survey) -> Iterator[Finding]:
    for source in _sources(survey):
        if not cited_by(survey.store, source.path):
            advice = "no page cites it yet; work it into the pages that it bears on, with a link"
            yield Finding("uncited-source", source.path, 1, advice)


def changed_sources(survey: Survey) -> Iterator[Finding]:
    """A source whose file has changed since it was ingested, and a page that cites an older version of one."""
    living = {page.path for page in survey.living}
    for source in _sources(survey):
        if _file_has_changed(survey, source):
            yield Finding("source-changed", source.path, 1, f"{source.text('origin')} has changed; ingest it again")
        behind = as_list(source.props.get("citing_hashes"))
        renewed = dates.seconds(source.text("renewed")) or 0
        for page in cited_by(survey.store, source.path) if behind else []:
            is_confirmed = (dates.seconds(page.text("confirmed")) or -1) >= renewed
            if page.words in behind and page.path in living and not is_confirmed:
                advice = f"its source {source.path} has changed since; bring the page up to date, or confirm it"
                yield Finding("source-changed", page.path, 1, advice, other=source.path)


def _file_has_changed(survey: Survey, source: Record) -> bool:
    """A file that is missing has not changed: it may be on a teammate's machine."""
    settings = survey.store.settings
    if not source.text("file_hash"):
        return False
    with suppress(OSError, ValueError):
        file = (settings.root / source.text("origin")).resolve()
        if readable.is_allowed(settings, file) and file.is_file() and file.stat().st_size <= limits.DOWNLOAD_BYTES:
            return content_hash(file.read_bytes()) != source.text("file_hash")
    return False
