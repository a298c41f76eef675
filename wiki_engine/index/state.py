"""state.db: how pages are used, and what this machine notes for itself. It is durable, and outside git."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from ..base.caller import notify
from .database import BUSY_SECONDS, IN, is_damage, listed, sqlite3
from .location import shared_by

Row = TypeVar("Row", bound=NamedTuple)


class Table(Generic[Row]):
    """A table of state.db, made with its first row. Its columns are a named tuple's: text, numbers and flags.

    Args:
        key: How many of the first fields tell one row from another.
    """

    def __init__(self, name: str, row: type[Row], key: int = 1) -> None:
        self.name, self.row, self.key = name, row, row._fields[:key]
        self.columns: dict[str, Any] = row.__annotations__

    def parse(self, values: Iterable[Any]) -> Row:
        return self.row._make(kind(value) for kind, value in zip(self.columns.values(), values, strict=True))


class Use(NamedTuple):
    reads: int = 0
    helpful: int = 0
    unhelpful: int = 0
    last: float = 0


class _PageUse(NamedTuple):
    path: str
    reads: int
    helpful: int
    unhelpful: int
    last: float


class _Note(NamedTuple):
    key: str
    value: str


_USES, _NOTES = Table("uses", _PageUse), Table("notes", _Note)


def _where(equal: dict[str, Any]) -> str:
    return " and ".join(f"[{column}] = ?" for column in equal) or "1"


class Usage:
    def __init__(self, home: Path) -> None:
        self._file = home / "state.db"
        self._guard = threading.RLock()
        self._connection: sqlite3.Connection | None = None

    def _run(self, table: Table[Any] | None, sql: str, *values: Any) -> list[Any]:
        with self._guard:
            try:
                return self._execute(table, sql, values)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
            self.close()
            kept = self._file.replace(self._file.with_name(f"state.damaged-{int(time.time())}.db"))
            notify(f"state.db was damaged, so use counts start again. No page is affected; the old file is {kept}.")
            return self._execute(table, sql, values)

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
        return self._connection

    def _execute(self, table: Table[Any] | None, sql: str, values: tuple[Any, ...]) -> list[Any]:
        connection = self._connect()
        if table and not connection.execute("select 1 from sqlite_master where name = ?", (table.name,)).fetchall():
            if not sql.startswith("insert"):
                return []
            from sqlite_utils import Database as Tables  # too slow to import for every command

            tables = Tables(connection, execute_plugins=False)
            tables.create_table(table.name, table.columns, pk=table.key, if_not_exists=True)
        return connection.execute(sql, values).fetchall()

    def close(self) -> None:
        with self._guard:
            if self._connection:
                self._connection.close()
            self._connection = None

    def rows(self, table: Table[Row], **equal: Any) -> list[Row]:
        """The rows with these values, in the order in which they were last put."""
        sql = f"select * from [{table.name}] where {_where(equal)} order by rowid"
        return [table.parse(row) for row in self._run(table, sql, *equal.values())]

    def put(self, table: Table[Row], *rows: Row) -> None:
        """All or none. Each takes the place of the row with its key."""
        if rows:
            places = ", ".join([f"({', '.join('?' * len(table.columns))})"] * len(rows))
            self._run(table, f"insert or replace into [{table.name}] values {places}", *chain(*rows))

    def drop(self, table: Table[Any], **equal: Any) -> None:
        self._run(table, f"delete from [{table.name}] where {_where(equal)}", *equal.values())

    def add(self, path: str, use: Use) -> None:
        sql = """insert into uses values (?, ?, ?, ?, ?) on conflict (path) do update set
            reads = reads + excluded.reads, helpful = helpful + excluded.helpful,
            unhelpful = unhelpful + excluded.unhelpful, last = max(last, excluded.last)"""
        self._run(_USES, sql, path, *use)

    def of(self, paths: Iterable[str]) -> dict[str, Use]:
        rows = self._run(_USES, f"select * from uses where path {IN}", listed(paths))
        return {path: Use(*use) for path, *use in rows}

    def move(self, path: str, to: str) -> None:
        self._run(_USES, "update or replace uses set path = ? where path = ?", to, path)

    def erase(self, path: str) -> None:
        """Leave no row, in any table, that names the page."""
        self.drop(_USES, path=path)
        sql = "select m.name, c.name from sqlite_master m, pragma_table_info(m.name) c where m.type = 'table'"
        for table, column in self._run(None, f"{sql} and m.name != 'uses'"):
            self._run(None, f"delete from [{table}] where instr([{column}], ?)", path.removesuffix(".md"))
        self._run(None, "pragma wal_checkpoint(truncate)")

    def note(self, key: str) -> str:
        """A single text that this machine has noted for itself, such as when maintenance last ran."""
        return next((note.value for note in self.rows(_NOTES, key=key)), "")

    def notes(self) -> dict[str, str]:
        return dict(self.rows(_NOTES))

    def set_note(self, key: str, value: str) -> None:
        self.put(_NOTES, _Note(key, value))

    def drop_note(self, key: str) -> None:
        self.drop(_NOTES, key=key)
