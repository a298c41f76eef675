"""The commands that run as a host's process."""

import os
import sys
import time
from contextlib import nullcontext, suppress

import click

from ...api.tools import offered
from ...api.wiki import Wiki, run_checked
from ...base import caller
from ...base.errors import InvalidError, NotFoundError
from ...base.roots import RemovedError
from ...hosts.connections import root_for_host
from ...hosts.table import USUAL_HOST, project_folder
from ..json_lines import answer_lines
from ..setup.command import setup
from .printing import tell
from .render.dispatch import render
from .running import at_the_terminal, named_root


def _checked_tools(context: click.Context, option: click.Parameter, tools: str) -> str:
    try:
        offered(tools)
    except InvalidError as error:
        raise click.BadParameter(str(error)) from None
    return tools


tools_option = click.option(
    "--tools",
    default="default",
    callback=_checked_tools,
    help="The MCP tools to offer: small, default or full, and any single ones, as in small,links.",
)


@click.command()
def watch() -> None:
    """Index and commit edits as they are saved, and do the upkeep, until interrupted."""
    from ..listener import answering_for_others

    def report(counts: dict[str, int]) -> None:
        click.echo(f"{time.strftime('%H:%M:%S')} " + ", ".join(f"{count} {name}" for name, count in counts.items()))

    with Wiki(named_root()) as wiki, answering_for_others(wiki), suppress(KeyboardInterrupt):
        wiki.watch(report)
        with at_the_terminal():
            indexed = run_checked(wiki, "index", {})
        click.echo(render("index", indexed, {}))
        for notice in indexed.get("notices", []):
            tell(notice)
        click.echo(f"Watching {wiki.settings.folder}; Ctrl-C stops.")
        while True:
            time.sleep(3600)


@click.command()
@click.option("--actor", default="user", help="The name that commits carry.")
@click.option("--agent", is_flag=True, help="Requests come from an agent, and get an agent's rights.")
@click.option("--watch", is_flag=True, help="Watch the pages and do the upkeep while running.")
def call(actor: str, agent: bool, watch: bool) -> None:
    """Answer JSON requests: one a line on standard input, one reply a line out."""
    with Wiki(named_root()) as wiki, caller.acting_as(caller.Caller(actor, agent)):
        answer_lines(wiki, watch)


@click.command()
@tools_option
@click.option("--read-only", is_flag=True, help="Offer only tools that change nothing.")
def mcp(tools: str, read_only: bool) -> None:
    """Serve the wiki to an agent: MCP on standard input and output."""
    from ..listener import answering_for_others
    from ..mcp_server import serve_nothing, serve_stdio

    try:
        root = root_for_host(named_root(), project_folder({}, os.environ))
    except (NotFoundError, RemovedError) as error:
        if sys.stdin.isatty() or (named_root() and not os.path.isdir(named_root() or "")):
            raise
        serve_nothing(str(error))  # a client that is set up for every project also starts it in those without a wiki
        return
    with Wiki(root) as wiki, nullcontext() if read_only else answering_for_others(wiki):
        serve_stdio(wiki, tools, read_only)


@click.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
@click.option("--host", default=USUAL_HOST, show_default=True, help="The host that runs the hook.")
@click.option("--detach", is_flag=True, help="Return at once, and do the work in the background.")
def hook(host: str, detach: bool) -> None:
    """Handle one of a host's hook events from standard input. It never blocks the user, even when it fails."""
    from ..hook import run_hook

    run_hook(named_root(), host, detach)


COMMANDS = (watch, call, mcp, setup, hook)
