"""The nexus-wiki command. Each operation is a command, made from its declaration."""

import gc
import io
import logging
import os
import sys
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

from ...api.wiki import OPERATIONS, failure, make_wiki
from ...base import caller
from ...base.errors import WikiError
from ...base.phrases import counted
from ...base.roots import shared_root
from . import options, processes
from .editor import edit
from .options import TextCommand
from .printing import chosen_form, form_options, show, show_failure
from .render.text import harmless
from .running import named_root, quiet_settings, run_action, with_wiki_names

EXIT_CODES = {"invalid": 2, "not_found": 3, "conflict": 4, "too_large": 5}

_HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
GROUPS = {
    "Start": "init setup status",
    "Find": "recall search read list similar ground",
    "Pages": "edit write log move delete",
    "Sources": "ingest import-memory export-skill",
    "Facts": "remember observe update confirm pin feedback share forget purge",
    "Review": "review promote reject settle lineage provenance",
    "Graph": "links route graph discover relate",
    "Upkeep": "lint drift maintain index",
    "History": "history rollback undo sync",
    "Sessions": "context rules record-turn save-session day",
    "Models": "jobs answer-job run-jobs research",
    "Run": "watch mcp serve call hook",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self.commands, *(action.replace("_", "-") for action in OPERATIONS)])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (action := cmd_name.replace("-", "_")) in OPERATIONS:
            return _command(action)
        if cmd_name not in self.commands and not ctx.resilient_parsing:  # click would suggest no operation
            near = get_close_matches(cmd_name, self.list_commands(ctx), 1)
            ctx.fail(f"No such command {cmd_name!r}." + (f" Did you mean '{near[0]}'?" if near else ""))
        return self.commands.get(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands (COMMAND --help says more)"):
            formatter.write_dl([(group, names.replace(" ", ", ")) for group, names in GROUPS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (WikiError, OSError) as error:
            reply = failure(error if isinstance(error, WikiError) else WikiError(f"{error}."))
            show_failure(reply)
            ctx.exit(EXIT_CODES.get(reply["code"], 1))


@click.group(cls=Commands, commands=[*processes.COMMANDS, edit], context_settings=_HELP)
@click.option("--root", type=click.Path(readable=False), help="The folder that holds .nexus.  [default: the nearest]")
@click.version_option(package_name="nexus-wiki", prog_name="nexus-wiki")
def cli(root: str | None) -> None:
    """Long-term memory for AI agents that a person can read, edit and trust."""


def _command(action: str) -> click.Command:
    operation = OPERATIONS[action]

    def run(**parsed: Any) -> None:
        fields = with_wiki_names(options.collect(operation, parsed))
        if action == "purge" and not fields.get("confirm") and sys.stdin.isatty():
            fields["confirm"] = click.confirm(f"Erase {fields['path']} and all its history for good?", abort=True)
        reply = run_action(named_root(), action, fields)
        show(action, reply, fields)
        if reply.get("failed") or reply.get("errors"):
            sys.exit(1)

    arguments = [f"{field.name.upper()}: {field.description}" for field in operation.fields if field.is_positional]
    described = operation.description + ("\n\n\b\n" + "\n".join(arguments) if arguments else "")
    parameters = [*options.parameters(operation.fields), *form_options(action)]
    return TextCommand(action.replace("_", "-"), callback=run, params=parameters, help=described)


@cli.command(params=form_options("init"))
@click.option("--here", is_flag=True, help="Adopt the markdown files in this folder, such as an Obsidian vault.")
@click.option("--tracked", is_flag=True, help="Let the project's git track the pages that are not private.")
def init(here: bool, tracked: bool) -> None:
    """Make a wiki in this folder, or in --root, or bring back what `git clean` removed. No page is changed."""
    from ...sources.memories.import_memory import import_hints

    root = Path(named_root() or os.environ.get("NEXUS_WIKI_ROOT") or ".").expanduser().resolve()
    is_new, brought_back = make_wiki(root, here, tracked)
    reply = run_action(root, "index", {})
    reply = {"root": str(shared_root(root)), "folder": str(quiet_settings(root).folder)} | reply
    if chosen_form():
        return show("index", reply, {})
    state = "Made a" if is_new else "Restored the" if brought_back else "There is already a"
    click.echo(f"{state} wiki; its pages are in {reply['folder']}")
    if brought_back:
        click.echo(f"Brought back {counted(brought_back, 'file')} from the history.")
    show("index", reply, {})
    for hint in import_hints(root):
        click.echo(harmless(hint))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may not have every character that a page has
    caller.log.addHandler(logging.StreamHandler())
    caller.log.propagate = False
    try:
        cli(prog_name="nexus-wiki")
    finally:
        gc.freeze()  # spares the exit a collection
