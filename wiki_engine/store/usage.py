"""How pages are used. state.db is durable, and outside git."""

import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ..index.database import IN, is_damage, listed, sqlite3
from ..pages.caller import notify

_SCHEMA = """
pragma journal_mode = wal;
pragma synchronous = normal;
pragma secure_delete = on;
create table if not exists uses (
    path text primary key, reads integer not null, helpful integer not null, unhelpful integer not null, last real
);
create table if not exists notes (key text primary key, value text not null);
"""


class Use(NamedTuple):
    reads: int = 0
    helpful: int = 0
    unhelpful: int = 0
    last: float = 0


class Usage:
    def __init__(self, home: Path) -> None:
        self._file = home / "state.db"
        self._guard = threading.RLock()
        self._connection: sqlite3.Connection | None = None

    def _run(self, sql: str, *values: Any) -> list[Any]:
        with self._guard:
            try:
                return self._execute(sql, values)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
            self.close()
            kept = self._file.replace(self._file.with_name(f"state.damaged-{int(time.time())}.db"))
            notify(f"state.db was damaged, so use counts start again. No page is affected; the old file is {kept}.")
            return self._execute(sql, values)

    def _execute(self, sql: str, values: tuple[Any, ...]) -> list[Any]:
        if self._connection is None:
            self._connection = sqlite3.connect(self._file, timeout=30, isolation_level=None, check_same_thread=False)
            self._connection.executescript(_SCHEMA)
        return self._connection.execute(sql, values).fetchall()

    def close(self) -> None:
        with self._guard:
            if self._connection:
                self._connection.close()
            self._connection = None

    def add(self, path: str, use: Use) -> None:
        self._run(
            """insert into uses values (?, ?, ?, ?, ?) on conflict (path) do update set reads = reads + excluded.reads,
            helpful = helpful + excluded.helpful, unhelpful = unhelpful + excluded.unhelpful,
            last = max(last, excluded.last)""",
            path,
            *use,
        )

    def of(self, paths: Iterable[str]) -> dict[str, Use]:
        return {path: Use(*use) for path, *use in self._run(f"select * from uses where path {IN}", listed(paths))}

    def move(self, path: str, to: str) -> None:
        self._run("update or replace uses set path = ? where path = ?", to, path)

    def erase(self, path: str) -> None:
        self._run("delete from uses where path = ?", path)
        self._run("delete from notes where instr(key || value, ?)", path[:-3])
        self._run("pragma wal_checkpoint(truncate)")

    def note(self, key: str) -> str:
        """What this machine has noted for itself, such as when maintenance last ran."""
        return str(next(iter(self._run("select value from notes where key = ?", key)), [""])[0])

    def set_note(self, key: str, value: str) -> None:
        self._run("insert or replace into notes values (?, ?)", key, value)
