"""Find and read the logs that hosts keep of their sessions."""

from contextlib import suppress
from pathlib import Path

from ..base import limits
from ..base.roots import in_every_worktree
from ..pages.page import content_hash
from .log import MALFORMED, Json, Log, Spoke, records_in
from .table import HOSTS


def read_log(path: Path) -> Log | None:
    """A session as its host logged it; None if there is no such log, or nothing in it yet."""
    if not path.is_file():
        return _read([record for host in HOSTS.values() if host.logs for record in host.logs.load(path)], path.name)
    limits.refuse_past(limits.INGEST_BYTES, path.stat().st_size, str(path), "bytes")
    with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as lines:
        log = _read(list(records_in(lines)), path.stem)
    if log and not log.began:  # the file's own time is the nearest there is
        time = path.stat().st_mtime
        return log._replace(steps=[step._replace(time=time) if isinstance(step, Spoke) else step for step in log.steps])
    return log


def whole_log(text: str) -> Log | None:
    return _read(list(records_in(text.split("\n"))), "")


def _read(records: list[Json], name: str) -> Log | None:
    """`name` is for a session whose log does not hold its id."""
    readers = (
        (host, row.logs) for record in records for host, row in HOSTS.items() if row.logs and row.logs.wrote(record)
    )
    host, logs = next(readers, ("", None))
    with suppress(*MALFORMED):
        if logs and (log := logs.read(records)).steps:
            return log._replace(host=host, session=log.session or name or content_hash(str(log.steps[0]).encode()))
    return None


def logs_of_project(root: Path) -> list[Path]:
    """The logs that hosts have kept of sessions in a project and its worktrees, the oldest first."""
    folders = in_every_worktree(root)
    found = [path for host in HOSTS.values() if host.logs for path in host.logs.find(folders)]
    return sorted(dict.fromkeys(found), key=_last_written)


def _last_written(log: Path) -> float:
    """A log that is no file of its own has the time of what holds it."""
    with suppress(OSError):
        return (log if log.is_file() else log.parent).stat().st_mtime
    return 0
