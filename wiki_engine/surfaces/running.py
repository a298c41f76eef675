"""Run one action for the command line."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from ..api.wiki import Wiki, run_checked
from ..pages import caller
from ..pages.settings import Settings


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
    with Wiki(root) as wiki, at_the_terminal():
        return run_checked(wiki, action, fields)


@contextmanager
def at_the_terminal() -> Iterator[None]:
    with _progress() as report, caller.acting_as(caller.Caller(progress=report, folder=Path.cwd())):
        yield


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
