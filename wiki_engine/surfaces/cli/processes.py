"""The commands for a host or a browser. Each imports what only it needs, so that the others start quickly."""

import os
import sys
import time
from contextlib import nullcontext, suppress

import click

from ...api.tools import PROFILES, offered
from ...api.wiki import Wiki, run_checked
from ...base import caller
from ...base.errors import NotFoundError
from ...base.roots import RemovedError
from ...hosts.connections import root_for_host
from ...hosts.table import HOSTS, USUAL_HOST, project_folder
from ..json_lines import answer_lines
from .printing import show
from .running import at_the_terminal, named_root


@click.command()
@click.argument("hosts", nargs=-1, type=click.Choice(list(HOSTS), case_sensitive=False))
@click.option("--user", is_flag=True, help="Connect the host in every project, each to its own wiki.")
@click.option("--jobs", is_flag=True, help="Also let this host's command learn from sessions, on your quota.")
@click.option("--dry-run", "--preview", is_flag=True, help="Show the changes without making them.")
@click.option("--undo", "--remove", is_flag=True, help="Take nexus-wiki out of the host's settings.")
def setup(hosts: tuple[str, ...], user: bool, jobs: bool, dry_run: bool, undo: bool) -> None:
    """Connect hosts to this wiki, and keep the rest of their settings. With none named, offer those installed."""
    from ..setup.command import set_up

    set_up(hosts, user, jobs, dry_run, undo)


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
        show("index", indexed, {})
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
@click.option(
    "--tools",
    default="default",
    help="The MCP tools to offer: small, default or full, and any single ones, as in small,links.",
)
@click.option("--read-only", is_flag=True, help="Offer only tools that change nothing.")
def mcp(tools: str, read_only: bool) -> None:
    """Serve the wiki to an agent: MCP on standard input and output."""
    from ..listener import answering_for_others
    from ..mcp_server import serve_nothing, serve_stdio

    offered(tools)  # which refuses a wrong name now, and not when the client asks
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


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a token.")
@click.option("--port", default=8765, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one.")
@click.option(
    "--token",
    multiple=True,
    metavar="[NAME:]SECRET[:person|:private][:read-only]",
    help="A guest's; with :private your agent's; with :person yours. Also from the `tokens` setting.",
)
@click.option("--allow-host", multiple=True, help="A further name by which clients reach this server.")
@click.option(
    "--rate", default=600, show_default=True, type=click.IntRange(1), help="Requests a second for each client."
)
@click.option("--tools", type=click.Choice(PROFILES), default="default", help="How many MCP tools to offer.")
@click.option("--read-only", is_flag=True, help="Nobody can change anything.")
def serve(
    host: str, port: int, token: tuple[str, ...], allow_host: tuple[str, ...], rate: int, tools: str, read_only: bool
) -> None:
    """Serve the web page, MCP over HTTP, and the JSON endpoint."""
    from ..web.access import Access
    from ..web.server import run_server

    with Wiki(named_root()) as wiki:
        access = Access.of(host, [*token, *wiki.settings.tokens], allow_host, rate, read_only)
        access.current_tokens = lambda: [*token, *wiki.settings.tokens]
        run_server(wiki, host, port, access, tools)


COMMANDS = (watch, call, mcp, serve, setup, hook)
