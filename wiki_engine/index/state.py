"""state.db: how pages are used, and what this machine notes for itself. It is durable, and outside git."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..base.caller import notify
from .database import BUSY_SECONDS, IN, is_damage, listed, sqlite3
from .location import shared_by

_TABLES: dict[str, dict[str, Any]] = {  # the first column of each is its key
    "uses": {"path": str, "reads": int, "helpful": int, "unhelpful": int, "last": float},
    "notes": {"key": str, "value": str},
}


class Use(NamedTuple):
    reads: int = 0
    helpful: int = 0
    unhelpful: int = 0
    last: float = 0


def _create_tables(connection: sqlite3.Connection) -> None:
    from sqlite_utils import Database as Tables

    tables = Tables(connection, execute_plugins=False)
    for name, columns in _TABLES.items():
        tables.create_table(name, columns, pk=next(iter(columns)), if_not_exists=True)


class Usage:
    def __init__(self, home: Path) -> None:
        self._file = home / "state.db"
        self._guard = threading.RLock()
        self._connection: sqlite3.Connection | None = None

    def _run(self, sql: str, *values: Any) -> list[Any]:
        with self._guard:
            try:
                return self._connect().execute(sql, values).fetchall()
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
            self.close()
            kept = self._file.replace(self._file.with_name(f"state.damaged-{int(time.time())}.db"))
            notify(f"state.db was damaged, so use counts start again. No page is affected; the old file is {kept}.")
            return self._connect().execute(sql, values).fetchall()

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = sqlite3.connect(
                self._file, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection.executescript("pragma synchronous = normal; pragma secure_delete = on")
            # A write-ahead log is quicker, but unsafe in a folder that another program or machine shares.
            mode = "delete" if shared_by(self._file.parent) else "wal"
            with suppress(sqlite3.OperationalError):  # another process has it open; the mode is tried again next time
                self._connection.execute(f"pragma journal_mode = {mode}")
            existing = {name for (name,) in self._connection.execute("select name from sqlite_master")}
            if not existing.issuperset(_TABLES):  # sqlite-utils is too slow to import for every command
                _create_tables(self._connection)
        return self._connection

    def close(self) -> None:
        with self._guard:
            if self._connection:
                self._connection.close()
            self._connection = None

    def add(self, path: str, use: Use) -> None:
        sql = """insert into uses values (?, ?, ?, ?, ?) on conflict (path) do update set
            reads = reads + excluded.reads, helpful = helpful + excluded.helpful,
            unhelpful = unhelpful + excluded.unhelpful, last = max(last, excluded.last)"""
        self._run(sql, path, *use)

    def of(self, paths: Iterable[str]) -> dict[str, Use]:
        rows = self._run(f"select * from uses where path {IN}", listed(paths))
        return {path: Use(*use) for path, *use in rows}

    def move(self, path: str, to: str) -> None:
        self._run("update or replace uses set path = ? where path = ?", to, path)

    def erase(self, path: str) -> None:
        self._run("delete from uses where path = ?", path)
        self._run("delete from notes where instr(key || value, ?)", path.removesuffix(".md"))
        self._run("pragma wal_checkpoint(truncate)")

    def note(self, key: str) -> str:
        """What this machine has noted for itself, such as when maintenance last ran."""
        rows = self._run("select value from notes where key = ?", key)
        return str(rows[0][0]) if rows else ""

    def set_note(self, key: str, value: str) -> None:
        self._run("insert or replace into notes values (?, ?)", key, value)

    def drop_note(self, key: str) -> None:
        self._run("delete from notes where key = ?", key)
