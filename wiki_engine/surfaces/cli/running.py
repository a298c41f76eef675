"""Run one action for the command line, where a page may be named by its file as the shell sees it."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from ...api.wiki import Wiki, run_checked
from ...base import caller, limits
from ...base.errors import WikiError
from ...base.roots import find_root
from ...base.settings import Settings
from ...store.wikis import PROJECT
from ..handoff import hand_off

# These load a model, and are over in moments, so a running process answers them far sooner.
HANDED_OFF = ("recall", "similar", "ground", "context", "remember", "observe", "update")
_NAMING_FIELDS = ("path", "to", "other")
_PLACE = re.compile(r"(?P<file>.+?\.md)(?P<within>:\d[\d:-]*|#.+)", re.I)
_IN_A_WIKI = re.compile(r"(?P<wiki>[\w-]{2,}):(?P<path>\S.*\.md(?::\d+)?)")


def named_root() -> str | None:
    """What was given as --root."""
    root: str | None = click.get_current_context().find_root().params["root"]
    return root


def quiet_settings(root: str | Path | None) -> Settings:
    """A wiki's settings. What is wrong with them is told with an action's reply, not here."""
    with Wiki(root) as wiki:
        return wiki.settings


def run_action(root: str | Path | None, action: str, fields: dict[str, Any]) -> dict[str, Any]:
    """Run as the person at the terminal, with fields that are already checked."""
    request = {"action": action, "fields": fields, "folder": str(Path.cwd())}
    with at_the_terminal():
        if action in HANDED_OFF and (line := hand_off(request, str(find_root(root)))):
            with line:
                return _reply_in(json.loads(line.receive(limits.LOCK_SECONDS)))
        with Wiki(root) as wiki:
            return run_checked(wiki, action, fields)


def _reply_in(answer: dict[str, Any]) -> dict[str, Any]:
    if answer.pop("status") == "ok":
        return answer
    error = WikiError(answer["error"])
    error.code = answer["code"]
    raise error


@contextmanager
def at_the_terminal() -> Iterator[None]:
    """Long tasks are told on standard error: as bars on a terminal, and elsewhere as a line each."""
    tasks: dict[str, Any] = {}

    def report(task: str, done: int, total: int) -> None:
        if not total or not sys.stderr.isatty():
            if task not in tasks:
                tasks[task] = None
                click.echo(f"{task}…", err=True)
            return
        if tasks.get(task) is None:
            from tqdm import tqdm

            tasks[task] = stack.enter_context(tqdm(desc=task, total=total, leave=False, bar_format="{l_bar}{bar}|"))
        tasks[task].total = total
        tasks[task].update(done - tasks[task].n)

    with ExitStack() as stack, caller.acting_as(caller.Caller(progress=report, folder=Path.cwd())):
        yield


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
