"""How the wiki sits among the user's files: what it leaves out, and what the user should change."""

import re
from typing import NotRequired

from ..base import caller
from ..base.phrases import counted
from ..base.replies import TypedDict
from ..git.project import ProjectGit
from ..git.run import GitError
from ..index import where
from ..index.location import shared_by
from ..index.queries import overview
from ..index.queries.passages import sample_texts
from ..index.queries.records import count
from ..index.scan import list_files
from ..pages.kinds import KINDS
from ..pages.properties import as_time
from ..pages.selection import Reason, Selection
from ..store.project_git.safeguards import describe_held
from ..store.store import Store
from ..text.languages import ENGLISH, language_of

SHOWN_PATHS = 10  # for each reason
COMMON_SHARE = 0.1  # a property is suggested if this share of the pages has it in place of ours
FOREIGN_SHARE = 0.3
SAMPLED_VALUES = 50
_NO_RUNTIME = "onnxruntime is not installed, so recall runs on the first tier alone, and misses more paraphrases."

_TITLE_KEY = re.compile(r"(?:(?:display|full|page|note)[ _-]?)?(?:name|title)|headline")
_DATE_KEY = re.compile(
    r"(?:(?:last|date)[ _-]?)?(?:updated?|modified|edited|created|creation|added|ingested|clipped|published|timestamp)"
    r"(?:[ _-]?(?:at|on|date|time))?"
)


class LeftOut(TypedDict):
    """The files, and whole folders, that are left out for one reason. `paths` holds the first few."""

    reason: str
    count: int
    paths: list[str]


class Surroundings(TypedDict):
    left_out: NotRequired[list[LeftOut]]
    advice: NotRequired[list[str]]


def describe_surroundings(store: Store, reply: Surroundings) -> None:
    if not caller.current.get().sees_other_wikis:  # a guest is not told even the names of the host's private files
        return
    if left_out := _left_out(store):
        reply["left_out"] = left_out
    dated = [name for name in _unused_keys(store, "date", _DATE_KEY) if _holds_dates(store, name)]
    said = [
        _on_keys("take pages' titles from", "title_keys", _unused_keys(store, "title", _TITLE_KEY)),
        _on_keys("date pages by", "date_keys", dated),
        _on_language(store),
        _NO_RUNTIME if store.vectors.lacks_runtime else "",
        _on_git(store),
        store.setbacks.describe(),
        describe_held(store.settings.durable) if store.settings.is_in_git else "",
        _on_sharing(store),
    ]
    if advice := list(filter(None, said)):
        reply["advice"] = advice


def _left_out(store: Store) -> list[LeftOut]:
    grouped: dict[Reason, list[str]] = {}
    for path, reason in list_files(Selection(store.settings.root, store.folder)).left_out.items():
        grouped.setdefault(reason, []).append(path)
    groups: list[LeftOut] = []
    for reason in filter(grouped.get, Reason):
        # Folders and notes first: those are what someone might miss.
        paths = sorted(grouped[reason], key=lambda path: (not path.endswith(("/", ".md")), path.count("/"), path))
        groups.append({"reason": reason.value, "count": len(paths), "paths": paths[:SHOWN_PATHS]})
    return groups


def _on_keys(purpose: str, setting: str, names: list[str]) -> str:
    quoted = ", ".join(f'"{name}"' for name in names)
    return quoted and f"To {purpose} their own properties, add `{setting} = [{quoted}]` to .nexus/config.toml."


def _unused_keys(store: Store, ours: str, likely: re.Pattern[str]) -> list[str]:
    """The properties that an adopted vault seems to use in place of ours, unless its settings already name some."""
    if not store.settings.is_adopted or getattr(store.settings, f"{ours}_keys"):
        return []
    notes = where.MARKDOWN & ~where.of_type(*KINDS, "session")
    fewest = COMMON_SHARE * count(store.db, notes)
    names = overview.property_names(store.db, notes & ~where.has_property(ours))
    return [name for name, pages in names.items() if pages >= fewest and name != "created" and likely.fullmatch(name)]


def _holds_dates(store: Store, name: str) -> bool:
    values = overview.property_sample(store.db, name, SAMPLED_VALUES)
    return sum(as_time(value) is not None for value in values) > len(values) / 2


def _on_language(store: Store) -> str:
    texts = sample_texts(store.db, SAMPLED_VALUES) if store.vectors.reads_only_english else []
    if sum(language_of(text) != ENGLISH for text in texts) <= FOREIGN_SHARE * len(texts):
        return ""
    return (
        "Much of this wiki is not in English, and is found by its words alone. To find it by meaning too, "
        'set `model = "multilingual"` in .nexus/config.toml (a download of 470 MB).'
    )


def _on_git(store: Store) -> str:
    """No pattern keeps git from staging a file that it tracks already."""
    if not store.settings.is_in_git or not store.settings.private_from_git:
        return ""
    try:
        tracked = ProjectGit(store.folder).tracked.intersection(overview.private_pages(store.db))
    except GitError:
        return ""  # without a working git, nothing is committed either
    if not tracked:
        return ""
    return (
        f"The project's git already tracks {counted(len(tracked), 'private page')}. To take them out, run "
        f"`git ls-files -ciz --exclude-standard | git update-index -z --force-remove --stdin` in {store.folder}, "
        "and commit. They stay on this disk, and earlier commits still hold them."
    )


def _on_sharing(store: Store) -> str:
    if not (sharer := shared_by(store.settings.home)):
        return ""
    return (
        f"This folder is shared through {sharer}, so the index is kept at {store.db.file}. History cannot be shared "
        "that way: use nexus-wiki here from one machine only, or keep .nexus from being shared and let "
        "`nexus-wiki sync` carry the pages."
    )
