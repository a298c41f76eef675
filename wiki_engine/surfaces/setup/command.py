"""The `setup` command."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...base.errors import InvalidError, NotFoundError
from ...base.roots import find_root
from ...base.settings import user_config
from ...hosts.table import CLIENTS, NAME
from ..cli.running import named_root, quiet_settings

if TYPE_CHECKING:
    from .files import Edits


@click.command()
@click.argument("client", type=click.Choice(list(CLIENTS), case_sensitive=False))
@click.option("--user", is_flag=True, help="Connect the client in every project, each to its own wiki.")
@click.option("--jobs", is_flag=True, help="Also let this client's command answer jobs after a session, on your quota.")
@click.option("--dry-run", "--preview", is_flag=True, help="Show the changes without making them.")
@click.option("--undo", "--remove", is_flag=True, help="Take nexus-wiki out of the client's settings.")
def setup(client: str, user: bool, jobs: bool, dry_run: bool, undo: bool) -> None:
    """Connect an agent to this wiki. The rest of the client's settings is kept."""
    from . import files, hermes
    from .clients import Connection

    root = _wiki_for(client, user)
    connection = Connection(client, root or Path(), user)
    edits = hermes.edits(root, undo) if client == "hermes" else connection.edits(undo)
    if jobs:
        edits |= _jobs_setting(client, undo)
    edits = {file: text for file, text in edits.items() if (text or "") != files.read(file)}
    if dry_run:
        click.echo(files.preview(edits) or "Nothing would change.")
        return
    files.apply(edits)
    for file, text in edits.items():
        click.echo(f"{'Removed' if text is None else 'Wrote'} {file}")
    click.echo(f"Restart {client} for it to take effect." if edits else "Nothing to change.")
    if edits and not undo:
        for advice in _next_steps(client, root, connection.shared_files):
            click.echo(advice)


def _wiki_for(client: str, for_user: bool) -> Path | None:
    if client == "hermes" and not named_root():
        return None  # it keeps a wiki for each profile
    try:
        return find_root(named_root())
    except NotFoundError:
        if for_user and CLIENTS[client].project_file:
            return None
        raise


def _jobs_setting(client: str, undo: bool) -> "Edits":
    from ...models.llm import COMMANDS
    from .files import edited

    if client not in COMMANDS:
        raise InvalidError(f"--jobs works with {' and '.join(COMMANDS)}. For another, set llm_command yourself.")

    def change(settings: dict[str, str]) -> None:
        if not undo:
            settings["llm_command"] = COMMANDS[client]
        elif settings.get("llm_command") == COMMANDS[client]:
            del settings["llm_command"]

    return {user_config(): edited(user_config(), change)}


def _next_steps(client: str, root: Path | None, shared_files: list[Path]) -> list[str]:
    from ...models.llm import COMMANDS, is_configured
    from ...sources.memories.files import import_hint

    steps = [CLIENTS[client].approval]
    for file in shared_files:
        steps.append(f"{file.name} is shared with your team, so it names no path: {NAME} must be on the PATH.")
    if root:
        steps.append(import_hint(root))
        if client in COMMANDS and not is_configured(quiet_settings(root)):
            steps.append(
                f"With --jobs, `{COMMANDS[client]}` would also pick out facts and judge conflicts after each session. "
                "That needs no key, but uses your quota."
            )
    return [step for step in steps if step]
