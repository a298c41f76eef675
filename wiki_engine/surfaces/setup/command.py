"""What the `setup` command asks, does and tells."""

import sys
from pathlib import Path

import click

from ...api.tools import INSTRUCTIONS, offered, tool_schema
from ...base.errors import InvalidError, NotFoundError
from ...base.roots import find_root
from ...base.settings import user_config
from ...git.branches import callers_root
from ...hosts.connections import connections
from ...hosts.host import NAME, Edits, settings_text
from ...hosts.table import HOSTS, installed
from ...models.llm import is_configured
from ...sources.memories.import_memory import import_hints
from ..cli.running import named_root, quiet_settings
from . import files
from .clients import USUAL_TOOLS, Connection

VAULT_TOOLS = "default,links,move"  # notes that were there before have links to keep whole


def set_up(hosts: tuple[str, ...], user: bool, jobs: bool, dry_run: bool, undo: bool) -> None:
    names = list(dict.fromkeys(hosts)) or _chosen(user, dry_run, undo)
    roots = {name: _wiki_for(name, user) for name in names}
    learner = next((name for name in names if HOSTS[name].job_command), "")
    if jobs and names and not learner:
        able = " and ".join(name for name, host in HOSTS.items() if host.job_command)
        raise InvalidError(f"--jobs works with {able}. For another, set llm_command yourself.")
    changed = [name for name in names if _connect(name, roots[name], user, jobs and name == learner, dry_run, undo)]
    if not undo and (root := next(filter(None, map(roots.get, changed)), None)):
        _next_steps(root, learner)


def _is_at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _chosen(for_user: bool, dry_run: bool, undo: bool) -> list[str]:
    found = list(connections(callers_root(find_root(named_root())))) if undo else installed()
    if not found:
        raise NotFoundError(f"No host was found. Name one of: {', '.join(HOSTS)}.")
    click.echo(f"Found {', '.join(found)}.")
    if dry_run:
        return found
    if not _is_at_a_terminal():
        command = " ".join([NAME, "setup", *found, *["--user"] * for_user, *["--undo"] * undo])
        click.echo(f"Nothing was changed. For all of them, run `{command}`.")
        return []
    if not for_user:
        find_root(named_root())  # before any question is asked
    return [name for name in found if click.confirm(f"{'Disconnect' if undo else 'Connect'} {name}?", default=True)]


def _wiki_for(name: str, for_user: bool) -> Path | None:
    if HOSTS[name].provider and not named_root():
        return None  # it keeps a wiki for each profile
    try:
        return find_root(named_root())
    except NotFoundError:
        if for_user and HOSTS[name].project_file:
            return None
        raise


def _connect(name: str, root: Path | None, for_user: bool, jobs: bool, dry_run: bool, undo: bool) -> bool:
    """Whether anything was changed."""
    serves_a_vault = root and not (for_user and HOSTS[name].project_file) and quiet_settings(root).is_adopted
    place = callers_root(root) if root and HOSTS[name].project_file else root or Path()
    connection = Connection(name, place, for_user, VAULT_TOOLS if serves_a_vault else USUAL_TOOLS)
    if provider := HOSTS[name].provider:
        tools = [tool_schema(action, connection.tools) for action in offered(connection.tools)]
        link = {"command": files.program(), "instructions": INSTRUCTIONS, "tools": tools}
        edits = provider.edits(root, None if undo else link)
    else:
        edits = connection.edits(undo)
    if jobs:
        edits |= _jobs_setting(name, undo)
    edits = {file: text for file, text in edits.items() if (text or "") != settings_text(file)}
    if dry_run:
        click.echo(files.preview(edits) or f"Nothing would change for {name}.")
        return False
    files.apply(edits)
    for file, text in edits.items():
        click.echo(f"{'Removed' if text is None else 'Wrote'} {file}")
    click.echo(f"Restart {name} for it to take effect." if edits else f"Nothing to change for {name}.")
    if edits and not undo:
        if HOSTS[name].approval:
            click.echo(HOSTS[name].approval)
        for file in connection.shared_files:
            click.echo(f"{file.name} is shared with your team, so it names no path: {NAME} must be on the PATH.")
    return bool(edits)


def _jobs_setting(name: str, undo: bool) -> Edits:
    def change(settings: dict[str, str]) -> None:
        if not undo:
            settings["llm_command"] = HOSTS[name].job_command
        elif settings.get("llm_command") == HOSTS[name].job_command:
            del settings["llm_command"]

    return {user_config(): files.edited(user_config(), change)}


def _next_steps(root: Path, learner: str) -> None:
    for hint in import_hints(root):
        click.echo(hint)
    if not learner or is_configured(quiet_settings(root)):
        return
    offer = (
        f"`{HOSTS[learner].job_command}` can learn from your sessions, on a cheap model and in at most "
        f"{quiet_settings(root).llm_calls_per_day} calls a day. That needs no key, but uses your quota."
    )
    if not _is_at_a_terminal():
        click.echo(f"With --jobs, {offer}")
    elif click.confirm(f"{offer} Let it?"):
        files.apply(_jobs_setting(learner, undo=False))
        click.echo(f"Wrote {user_config()}")
