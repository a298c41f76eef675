"""The nexus-wiki command. Each operation is a command; those that start a process are written here."""

import gc
import io
import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from ..api.tools import PROFILES
from ..api.wiki import OPERATIONS, Wiki, failure
from ..pages import caller
from ..pages.errors import WikiError
from ..pages.settings import find_root
from ..sessions.hosts import CLIENTS
from ..store.layout import lay_out
from ..store.store import Reply
from . import options
from .json_lines import answer_lines, as_json
from .render import harmless, render, warnings

EXIT_CODES = {"invalid": 2, "not_found": 3, "conflict": 4, "too_large": 5}
GROUPS = {
    "Start": "init setup status",
    "Find": "recall search read list similar ground",
    "Pages": "write log move delete ingest export-skill",
    "Facts": "remember observe update confirm pin feedback forget purge",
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
        action = cmd_name.replace("-", "_")
        return _command(action) if action in OPERATIONS else self.commands.get(cmd_name)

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
            if ctx.meta.get("json"):
                _print_json(reply)
            else:
                click.echo(click.style("Error: ", fg="red") + harmless(reply["error"]), err=True)
            ctx.exit(EXIT_CODES.get(reply["code"], 1))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option("--root", type=click.Path(readable=False), help="The folder that holds .nexus.  [default: the nearest]")
@click.version_option(package_name="nexus-wiki", prog_name="nexus-wiki")
def cli(root: str | None) -> None:
    """Long-term memory for AI agents that a person can read, edit and trust."""


def _root() -> str | None:
    root: str | None = click.get_current_context().find_root().params["root"]
    return root


def _print_json(reply: Reply) -> None:
    click.echo(as_json(reply))


@contextmanager
def _progress() -> Iterator[Callable[[str, int, int], None]]:
    """Bars on a terminal, and elsewhere a line for each long task, on standard error."""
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

    with ExitStack() as stack:
        yield report


def _run(wiki: Wiki, action: str, fields: Reply) -> Reply:
    with _progress() as report, caller.acting_as(caller.Caller(progress=report)):
        return OPERATIONS[action].run(wiki._store, fields)


def _show(action: str, reply: Reply, request: Reply) -> None:
    if click.get_current_context().meta.get("json"):
        return _print_json({"status": "ok"} | reply)
    notices = reply.pop("notices", [])
    if action == "read":
        notices += [f"This page is {warning}." for warning in warnings(reply)]
        click.echo(harmless(reply["content"]) if sys.stdout.isatty() else reply["content"].encode(), nl=False)
    else:
        click.echo(render(action, reply, request))
    for notice in notices:
        click.echo(click.style("Note: ", fg="yellow") + harmless(notice), err=True)


def _remember_json(context: click.Context, _: click.Parameter, value: bool) -> None:
    context.meta["json"] = value


def _json_option() -> click.Option:
    described = "Print the reply as JSON."
    return click.Option(["--json"], is_flag=True, expose_value=False, callback=_remember_json, help=described)


def _command(action: str) -> click.Command:
    operation = OPERATIONS[action]

    def run(**parsed: Any) -> None:
        fields, has_json = options.collect(operation.fields, parsed)
        if action == "purge" and not fields.get("confirm") and sys.stdin.isatty():
            fields["confirm"] = click.confirm(f"Erase {fields['path']} and all its history for good?", abort=True)
        with Wiki(_root()) as wiki:
            reply = _run(wiki, action, operation.validate(fields) if has_json else fields)
        _show(action, reply, fields)
        if reply.get("failed") or reply.get("errors"):
            sys.exit(1)

    arguments = [f"{field.name.upper()}: {field.description}" for field in operation.fields if field.is_positional]
    described = operation.description + ("\n\n\b\n" + "\n".join(arguments) if arguments else "")
    parameters = [*map(options.parameter, operation.fields), _json_option()]
    return click.Command(action.replace("_", "-"), callback=run, params=parameters, help=described)


@cli.command(params=[_json_option()])
@click.option("--here", is_flag=True, help="Adopt the markdown files in this folder, such as an Obsidian vault.")
def init(here: bool) -> None:
    """Make a wiki in this folder, or in --root. No existing file is changed."""
    root = Path(_root() or os.environ.get("NEXUS_WIKI_ROOT") or ".").expanduser().resolve()
    is_new = lay_out(root, here)
    with Wiki(root) as wiki:
        reply = {"root": str(root), "folder": str(wiki._store.folder)} | _run(wiki, "index", {})
    if not click.get_current_context().meta["json"]:
        click.echo(f"{'Made a' if is_new else 'There is already a'} wiki; its pages are in {reply['folder']}")
    _show("index", reply, {})


@cli.command()
def watch() -> None:
    """Index and commit edits as they are saved, and do the upkeep, until interrupted."""

    def report(counts: dict[str, int]) -> None:
        click.echo(f"{time.strftime('%H:%M:%S')} " + ", ".join(f"{count} {name}" for name, count in counts.items()))

    with Wiki(_root()) as wiki, suppress(KeyboardInterrupt):
        wiki.watch(report)
        _show("index", _run(wiki, "index", {}), {})
        click.echo(f"Watching {wiki._store.folder}; Ctrl-C stops.")
        while True:
            time.sleep(3600)


@cli.command()
@click.option("--actor", default="user", help="The name that commits carry.")
@click.option("--agent", is_flag=True, help="Requests come from an agent, and get an agent's rights.")
@click.option("--watch", is_flag=True, help="Watch the pages and do the upkeep while running.")
def call(actor: str, agent: bool, watch: bool) -> None:
    """Answer JSON requests: one a line on standard input, one reply a line out."""
    with Wiki(_root()) as wiki, caller.acting_as(caller.Caller(actor, agent)):
        answer_lines(wiki, watch)


@cli.command()
@click.option("--tools", type=click.Choice(PROFILES), default="default", help="How many to offer.")
@click.option("--read-only", is_flag=True, help="Offer only tools that change nothing.")
def mcp(tools: str, read_only: bool) -> None:
    """Serve the wiki to an agent: MCP on standard input and output."""
    from .mcp_server import serve_stdio

    with Wiki(_root() or _project_root()) as wiki:
        serve_stdio(wiki, tools, read_only)


@cli.command()
@click.argument("client", type=click.Choice(list(CLIENTS), case_sensitive=False))
@click.option("--user", is_flag=True, help="Write the client's settings for all projects, not for this one.")
@click.option("--dry-run", "--preview", is_flag=True, help="Show the changes without making them.")
@click.option("--undo", "--remove", is_flag=True, help="Take nexus-wiki out of the client's settings.")
def setup(client: str, user: bool, dry_run: bool, undo: bool) -> None:
    """Connect an agent to this wiki. The rest of the client's settings is kept."""
    from .setup import apply, plan, preview

    # Hermes keeps a wiki for each profile, unless one is named.
    root = None if client == "hermes" and not _root() else find_root(_root())
    edits = plan(client, root, user, undo)
    if dry_run:
        click.echo(preview(edits) or "Nothing would change.")
        return
    apply(edits)
    for file, text in edits.items():
        click.echo(f"{'Removed' if text is None else 'Wrote'} {file}")
    click.echo(f"Restart {client} for it to take effect." if edits else "Nothing to change.")


@cli.command(context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def hook() -> None:
    """Handle one Claude Code hook event from standard input. It never blocks the user, even when it fails."""
    from .hook import run_hook

    run_hook(_root())


@cli.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a token.")
@click.option("--port", default=8765, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one.")
@click.option("--token", multiple=True, metavar="[NAME:]SECRET[:read-only]", help="Also from the `tokens` setting.")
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
    from .web.guard import Policy
    from .web.server import run_server

    with Wiki(_root()) as wiki:
        policy = Policy.of(host, [*token, *wiki._store.settings.tokens], allow_host, rate, read_only)
        run_server(wiki, host, port, policy, tools)


def _project_root() -> str | None:
    """Claude Code names the project, and may start a server elsewhere."""
    project = "" if os.environ.get("NEXUS_WIKI_ROOT") else os.environ.get("CLAUDE_PROJECT_DIR", "")
    return project if project and Path(project, ".nexus").is_dir() else None


def main() -> None:
    # The matrices here are small: starting and waking BLAS's threads costs more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may not have every character that a page has
    handler = logging.StreamHandler()
    caller.log.addHandler(handler)
    caller.log.propagate = False
    gc.set_threshold(50_000)  # imports and indexing make many objects, and few cycles
    try:
        cli(prog_name="nexus-wiki")
    finally:
        gc.freeze()  # spares the exit a collection
