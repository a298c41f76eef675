"""Checks on links."""

import posixpath
from collections.abc import Iterator
from functools import partial

from ...base import paths
from ...graph.broken_links import keeps_its_links
from ...graph.mentions import is_standing_page
from ...index.queries import links
from ...index.queries.links import LinkRow
from ...pages.kinds import KINDS
from ...pages.links import link_name, names_attachment, retarget, without_md
from ...store.change import Change
from .survey import Finding, Survey

_CHOICES_SHOWN = 4


def _checked(survey: Survey, found: list[LinkRow]) -> Iterator[LinkRow]:
    for link in found:
        page = survey.pages.get(link.source)  # a canvas or a base is not among them
        if survey.covers(link.source) and (page is None or keeps_its_links(page)):
            yield link


def broken_links(survey: Survey) -> Iterator[Finding]:
    checker = survey.link_checker
    for link in filter(checker.is_broken, _checked(survey, links.broken_links(survey.store.db))):
        finding = Finding("broken-link", link.source, link.line, checker.explained(link))
        if paths.is_page(link.source) and (target := checker.sure_target(link)):
            yield finding._replace(fix=partial(_repoint, link, target))
        else:
            is_yet_to_be_written = not names_attachment(link.written) and not checker.meant(link)
            yield finding._replace(wanted=_wanted(link), is_mild=is_yet_to_be_written)


def _wanted(link: LinkRow) -> str:
    """The same for all links to one missing file, however they spell it."""
    is_relative = link.written.startswith(("./", "../"))
    path = posixpath.join(posixpath.dirname(link.source), link.written) if is_relative else link.written
    return without_md(paths.key(posixpath.normpath(path)))


def _repoint(broken: LinkRow, target: str, change: Change) -> None:
    page = change.page(broken.source)
    spelled = target if paths.is_page(broken.written) else without_md(target)
    meant = [link for link in page.links if (link.target, link.anchor) == (broken.written, broken.anchor)]
    was_an_alias = broken.name != link_name(target)
    change.write(page.path, retarget(page.editable, dict.fromkeys(meant, spelled), keep_words=was_an_alias))


def doubtful_links(survey: Survey) -> Iterator[Finding]:
    checker = survey.link_checker
    for link in _checked(survey, links.links_to_check(survey.store.db)):
        if choices := checker.equally_near(link):
            message = f"[[{link.written}]] could be {' or '.join(choices[:_CHOICES_SHOWN])}; add the folder"
            yield Finding("ambiguous-link", link.source, link.line, message)
        if missing := checker.missing_anchor(link):
            yield Finding("broken-anchor", link.source, link.line, missing)


def orphans(survey: Survey) -> Iterator[Finding]:
    reached = links.linked_to(survey.store.db)
    for page in survey.current:
        # Facts, and what the wiki wrote itself, are found by recall and in the generated lists.
        is_found_anyway = is_standing_page(page.path) or "by" in page.props or page.type in (*KINDS, "topic")
        has_its_own_check = page.type == "source" or "conflict_of" in page.props
        if page.path not in reached and not is_found_anyway and not has_its_own_check:
            yield Finding("orphan", page.path, 1, "no page links here")
