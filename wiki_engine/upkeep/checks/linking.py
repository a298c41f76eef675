"""Checks on links."""

from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache, partial

from ...editing.moving import retarget
from ...graph.mentions import is_standing_page
from ...index import links, where
from ...index.files import all_files, files_named
from ...index.records import aliases, anchors, page_paths
from ...pages import paths
from ...pages.links import anchor_key, link_name, matches, shared_folders, wikilink
from ...store.change import Change
from .survey import Finding, Survey

SUGGESTIONS = 300  # searching for a near name is slow, so only this many names get one


def links_astray(survey: Survey) -> Iterator[Finding]:
    db = survey.store.db
    names = dict(sorted(all_files(db), key=lambda file: -len(file[1])))
    called = {alias: path for path, alias in aliases(db)}
    called |= {paths.key(page.title): page.path for page in survey.pages.values()}
    anchors_of = cache(partial(anchors, db))
    near: dict[str, list[str]] = {}
    for source, _, written, name, anchor, line, target, rivals in links.links_to_check(db):
        if {"origin", "session"} & survey.pages[source].props.keys():
            continue  # the links of an ingested text or a transcript belong to where it came from
        if written and target is None:
            if name not in near and len(near) < SUGGESTIONS and "." not in name[-5:]:
                near[name] = get_close_matches(name, [other for other in names if other[:1] == name[:1]], 1, 0.8)
            meant = called.get(name) or names.get(name) or next((names[other] for other in near.get(name, [])), None)
            hint = f"; did you mean {wikilink(meant) if paths.is_page(meant) else meant}?" if meant else ""
            # Only a link to a page's alias, or to the one file of that name in another folder, is beyond doubt.
            candidates = files_named(db, name) or page_paths(db, where.with_property("aliases", name))
            fix = partial(_repoint, source, written, candidates[0]) if len(candidates) == 1 else None
            yield Finding("broken-link", source, line, f"[[{written}]] leads nowhere{hint}", fix)
        elif rivals and (choices := _equally_near(survey, source, name, written)):
            yield Finding(
                "ambiguous-link", source, line, f"[[{written}]] could be {' or '.join(choices[:4])}; add the folder"
            )
        if anchor and (target or not written) and (known := anchors_of(target or source)):
            wanted = anchor.lower() if anchor[0] == "^" else anchor_key(anchor.rpartition("#")[2])
            if wanted and wanted not in known and anchor_key(anchor) not in known:
                close = get_close_matches(wanted, known, 1, 0.6)
                hint = f"; did you mean #{close[0]}?" if close else ""
                yield Finding("broken-anchor", source, line, f"{target or 'this page'} has no #{anchor}{hint}")


def _equally_near(survey: Survey, source: str, name: str, written: str) -> list[str]:
    """The files that a link could mean, unless one of them is nearer to it than the rest."""
    found = matches(written, source, files_named(survey.store.db, name))
    tied = [file for file in found if shared_folders(file, source) == shared_folders(found[0], source)]
    return tied if len(tied) > 1 else []


def _repoint(source: str, written: str, target: str, change: Change) -> None:
    page = change.page(source)
    if page.is_utf8:
        spelled = target if paths.is_page(written) or not paths.is_page(target) else target[:-3]
        keeps_words = link_name(written) != link_name(target)
        change.write(
            source, retarget(page, {link: spelled for link in page.links if link.target == written}, keeps_words)
        )


def orphans(survey: Survey) -> Iterator[Finding]:
    reached = links.linked_to(survey.store.db)
    for page in survey.current:
        # What the wiki wrote itself is found by recall and in the generated lists.
        if page.path not in reached and not is_standing_page(page.path) and "by" not in page.props:
            yield Finding("orphan", page.path, 1, "no page links here")
