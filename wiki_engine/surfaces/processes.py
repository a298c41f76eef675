"""The commands that run as a host's process, or that connect one."""

import os
import time
from contextlib import suppress
from pathlib import Path

import click

from ..api.tools import PROFILES
from ..api.wiki import Wiki, run_checked
from ..pages import caller
from ..pages.settings import find_root
from ..sessions.hosts import CLIENTS
from .json_lines import answer_lines
from .render import harmless, render
from .running import at_the_terminal, named_root


@click.command()
def watch() -> None:
    """Index and commit edits as they are saved, and do the upkeep, until interrupted."""

    def report(counts: dict[str, int]) -> None:
        click.echo(f"{time.strftime('%H:%M:%S')} " + ", ".join(f"{count} {name}" for name, count in counts.items()))

    with Wiki(named_root()) as wiki, suppress(KeyboardInterrupt):
        wiki.watch(report)
        with at_the_terminal():
            indexed = run_checked(wiki, "index", {})
        click.echo(render("index", indexed, {}))
        for notice in indexed.get("notices", []):
            click.echo(f"Note: {harmless(notice)}", err=True)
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
@click.option("--tools", type=click.Choice(PROFILES), default="default", help="How many to offer.")
@click.option("--read-only", is_flag=True, help="Offer only tools that change nothing.")
def mcp(tools: str, read_only: bool) -> None:
    """Serve the wiki to an agent: MCP on standard input and output."""
    from .mcp_server import serve_stdio

    with Wiki(named_root() or _project_root()) as wiki:
        serve_stdio(wiki, tools, read_only)


@click.command()
@click.argument("client", type=click.Choice(list(CLIENTS), case_sensitive=False))
@click.option("--user", is_flag=True, help="Write the client's settings for all projects, not for this one.")
@click.option("--dry-run", "--preview", is_flag=True, help="Show the changes without making them.")
@click.option("--undo", "--remove", is_flag=True, help="Take nexus-wiki out of the client's settings.")
def setup(client: str, user: bool, dry_run: bool, undo: bool) -> None:
    """Connect an agent to this wiki. The rest of the client's settings is kept."""
    from .setup import apply, plan, preview

    # Hermes keeps a wiki for each profile, unless one is named.
    root = None if client == "hermes" and not named_root() else find_root(named_root())
    edits = plan(client, root, user, undo)
    if dry_run:
        click.echo(preview(edits) or "Nothing would change.")
        return
    apply(edits)
    for file, text in edits.items():
        click.echo(f"{'Removed' if text is None else 'Wrote'} {file}")
    click.echo(f"Restart {client} for it to take effect." if edits else "Nothing to change.")


@click.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def hook() -> None:
    """Handle one Claude Code hook event from standard input. It never blocks the user, even when it fails."""
    from .hook import run_hook

    run_hook(named_root())


def _project_root() -> str | None:
    """Claude Code names the project, and may start a server elsewhere."""
    project = "" if os.environ.get("NEXUS_WIKI_ROOT") else os.environ.get("CLAUDE_PROJECT_DIR", "")
    return project if project and Path(project, ".nexus").is_dir() else None


COMMANDS = (watch, call, mcp, setup, hook)
