"""Print a reply in the form that was asked for. Notices go to standard error, so that a pipe gets only the answer."""

import sys
from typing import Any

import click

from ...store.wikis import PROJECT
from ..json_lines import as_json
from .render.dispatch import render
from .render.found import warnings
from .render.table import as_csv, listed_rows
from .render.text import Fields, harmless
from .running import folder_of

# For each command that lists pages, the keys of its reply that may hold them.
LISTS = {
    "recall": ("hits",),
    "similar": ("hits",),
    "search": ("matches",),
    "list": ("tasks", "pages"),
    "links": ("outgoing", "incoming"),
    "lint": ("findings",),
}
_FORMS = {
    "json": "Print the reply as JSON.",
    "paths": "Print only the pages' paths, one a line.",
    "full-paths": "The same, as paths on disk.",
    "csv": "Print the rows as CSV.",
}


def form_options(action: str) -> list[click.Option]:
    forms = _FORMS if action == "list" else ("json", "paths", "full-paths") if action in LISTS else ("json",)
    return [
        click.Option([f"--{form}"], is_flag=True, expose_value=False, callback=_choose_form, help=_FORMS[form])
        for form in forms
    ]


def _choose_form(context: click.Context, option: click.Parameter, is_set: bool) -> None:
    form = option.opts[0].removeprefix("--")
    if is_set and (other := context.meta.setdefault("form", form)) != form:
        raise click.UsageError(f"Choose one of --{other} and --{form}.")


def chosen_form() -> str | None:
    return click.get_current_context().meta.get("form")


def show(action: str, reply: dict[str, Any], request: Fields) -> None:
    form = chosen_form()
    if form == "json":
        click.echo(as_json({"status": "ok"} | reply))
        return
    notices = reply.pop("notices", [])
    rows = listed_rows(reply)[0] if action == "list" else []
    if form and action == "list" and len(rows) < reply["total"] and not request.get("count"):
        notices.append(f"These are {len(rows):,} of {reply['total']:,}; --limit and --offset give the others.")
    if form == "csv":
        click.echo(as_csv(harmless(rows)), nl=False)
    elif form:
        for path in _paths(action, reply, on_disk=form == "full-paths"):
            click.echo(harmless(path))
    elif action == "read":
        notices += [f"This page is {warning}." for warning in warnings(reply)]
        click.echo(harmless(reply["content"]) if sys.stdout.isatty() else reply["content"].encode(), nl=False)
    else:
        click.echo(render(action, reply, request))
    for notice in notices:
        tell(notice)


def show_failure(reply: dict[str, Any]) -> None:
    if chosen_form() == "json":
        click.echo(as_json(reply))
    else:
        click.echo(click.style("Error: ", fg="red") + harmless(reply["error"]), err=True)


def tell(notice: str) -> None:
    click.echo(click.style("Note: ", fg="yellow") + harmless(notice), err=True)


def _paths(action: str, reply: Fields, on_disk: bool) -> list[str]:
    """Each once, in the reply's order. A page of another wiki is named as `wiki:path`."""
    entries = [entry for key in LISTS[action] for entry in reply.get(key, [])]
    pages = dict.fromkeys((entry["path"], entry.get("wiki") or reply.get("wiki")) for entry in entries)
    if on_disk:
        folders = {wiki: folder_of(wiki) for wiki in {wiki for _, wiki in pages}}
        return [str(folders[wiki] / path) for path, wiki in pages]
    return [f"{wiki}:{path}" if wiki not in (None, PROJECT) else path for path, wiki in pages]
