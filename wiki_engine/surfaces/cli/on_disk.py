"""Between a page's name in the wiki and its file as the shell sees it."""

import os
import re
from pathlib import Path
from typing import Any

from ...store.wikis import PROJECT
from .running import named_root, quiet_settings, run_action

_NAMING_FIELDS = ("path", "to", "other")
_PLACE = re.compile(r"(?P<file>.+?\.md)(?P<within>:\d[\d:-]*|#.+)", re.I)
_IN_A_WIKI = re.compile(r"(?P<wiki>[\w-]{2,}):(?P<path>\S.*\.md(?::\d+)?)")


def with_wiki_names(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields, with a path on disk, or a hit's `wiki:path`, named as the wiki would."""
    fields = dict(fields)
    path = fields.get("path")
    if isinstance(path, str) and (hit := _IN_A_WIKI.fullmatch(path)) and not os.path.exists(path):
        fields |= {"wiki": fields.get("wiki") or hit["wiki"], "path": hit["path"]}
    for name in _NAMING_FIELDS:
        if isinstance(fields.get(name), str) and not fields.get("wiki"):
            fields[name] = wiki_name(fields[name])
    return fields


def wiki_name(name: str) -> str:
    """A name that could also be a path in the wiki stays one, unless it starts with `./`."""
    place = _PLACE.fullmatch(name)
    file, within = (place["file"], place["within"]) if place else (name, "")
    is_surely_on_disk = file == "." or os.path.isabs(file) or file.startswith(("./", "../"))
    if "\0" in file or not (is_surely_on_disk or file.startswith(".nexus/") or os.path.exists(file)):
        return name
    folder = folder_of(None)
    on_disk = Path(os.path.realpath(os.path.dirname(file) or "."), os.path.basename(file))
    is_in_the_wiki_too = not is_surely_on_disk and os.path.exists(folder / file)
    if is_in_the_wiki_too or not on_disk.is_relative_to(folder):
        return name
    final_slash = "/" if name.endswith("/") else ""
    return on_disk.relative_to(folder).as_posix() + final_slash + within


def folder_of(wiki: str | None) -> Path:
    """The pages folder of the wiki that a reply names, or else of this one."""
    root = named_root()
    if wiki and wiki != PROJECT:
        root = run_action(root, "status", {})["other_wikis"][wiki]
    return quiet_settings(root).folder
