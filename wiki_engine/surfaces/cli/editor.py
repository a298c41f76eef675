"""The `edit` command: a page, a search's best hit or a new page, in the person's own editor."""

import os
import re
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

import click

from ...base import paths
from ...base.errors import ConflictError, NotFoundError, WikiError
from ...base.settings import Settings
from ...pages.page import Page
from ...pages.templates import new_page
from .options import complete_page
from .printing import show, tell
from .running import folder_of, named_root, quiet_settings, run_action, with_wiki_names

_GO_TO_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "joe", "gedit")  # with `+12`


@click.command()
@click.argument("name", nargs=-1, required=True, shell_complete=complete_page)
@click.option("--new", is_flag=True, help="Start a new page, rather than search.")
@click.option("--template", help="Start it from this one, in .nexus/templates or Obsidian's templates folder.")
def edit(name: tuple[str, ...], new: bool, template: str | None) -> None:
    """Open a page in $EDITOR.

    NAME is a page, or words to search for, or the path of a page to start from its template.
    """
    request = with_wiki_names({"path": " ".join(name)})
    settings = quiet_settings(named_root())
    if new or template:
        _start(settings, request["path"], template)
    elif place := _named(request) or _best_hit(request["path"]):
        _open(*place)
        run_action(named_root(), "list", {"limit": 1})  # any operation indexes the edit, and commits it as by hand
    else:
        _start(settings, request["path"], None)


def _named(request: dict[str, str]) -> tuple[Path, int] | None:
    """The file that the name means, and the line to open it at."""
    try:
        reply = run_action(named_root(), "read", {**request, "display": True})
    except NotFoundError:
        if re.search(r"\S#|:\d+$", request["path"]):
            raise
        return None
    file = folder_of(reply.get("wiki")) / reply["path"]
    if numbered := re.search(r":(\d+)[\d:-]*$", request["path"]):
        return file, int(numbered[1])
    text = file.read_bytes().decode(errors="replace")
    return file, text.count("\n", 0, max(text.find(reply["content"]), 0)) + 1


def _best_hit(words: str) -> tuple[Path, int] | None:
    """None for what is spelled like a path, and for a single word that finds nothing: those name a new page."""
    if "/" in words or paths.is_page(words):
        return None
    reply = run_action(named_root(), "recall", {"query": words, "limit": 1})
    if reply["hits"] and reply["relevant"]:
        hit = reply["hits"][0]
        tell(f"Opening {hit['path']}, the best hit.")
        return folder_of(hit.get("wiki")) / hit["path"], hit["lines"][0]
    if " " in words:
        raise NotFoundError(f"No page is named '{words}' or is about that. Add --new to start one.")
    return None


def _open(file: Path, line: int) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if editor and line > 1 and Path(editor.split()[0]).name in _GO_TO_A_LINE:
        editor += f" +{line}"
    click.edit(filename=str(file), editor=editor)


def _start(settings: Settings, name: str, template: str | None) -> None:
    """The page is drafted outside the wiki, so that leaving the editor without saving leaves nothing behind."""
    path = paths.page_path(name)
    paths.check_portable(path)
    if (settings.folder / path).exists():
        raise ConflictError(f"{path} exists already. Choose another name.")
    draft = Path(tempfile.mkdtemp(prefix="nexus-wiki-"), Path(path).name)
    draft.write_bytes(new_page(settings, path, template, datetime.now().astimezone()).encode())
    os.utime(draft, (0, 0))  # so that any save shows, however soon
    try:
        _open(draft, 1)
        if draft.stat().st_mtime:
            request = {"path": path, "content": Page(path, draft.read_bytes()).editable}
            show("write", run_action(named_root(), "write", request), request)
        else:
            tell(f"Nothing was saved, so {path} was not made.")
    except (WikiError, click.ClickException):
        tell(f"Your text is kept in {draft}.")
        raise
    shutil.rmtree(draft.parent)
