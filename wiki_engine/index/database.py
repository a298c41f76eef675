"""The index's SQLite file: its schema, its connections, and starting it anew."""

import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import Stemmer

from ..pages import limits
from ..pages.caller import notify
from ..pages.errors import WikiError

# The same choice as sqlite-utils makes, since two drivers in one process do not see each other's locks.
if TYPE_CHECKING or not find_spec("pysqlite3"):
    import sqlite3 as sqlite3
else:
    import pysqlite3 as sqlite3

T = TypeVar("T")

# Raise the number whenever the schema, or what reconcile derives from a page, changes.
VERSION = f"4/{Stemmer.version()}/{sqlite3.sqlite_version_info >= (3, 43)}"

PAGE_BITS = 22  # a passage's id, shifted right by this, is its page's id
_CONTENTLESS = ", content = '', contentless_delete = 1" if sqlite3.sqlite_version_info >= (3, 43) else ""

SCHEMA = f"""
create table meta (key text primary key, value) without rowid;
create table files (path text primary key, name text, signature integer, hash text) without rowid;
create index files_name on files (name);
create table pages (
    id integer primary key, path text unique, title text, type text, project text, state text, trust text,
    date real, modified real, valid_from real, valid_until real, passages integer, terms integer,
    hash text, props text, problem text
);
create index pages_type on pages (type);
create index pages_hidden on pages (state) where state != 'canonical';
create table page_terms (page integer primary key, names blob, anchors text, terms blob);
create table properties (key text, value text, page integer, primary key (key, value, page)) without rowid;
create index properties_page on properties (page);
create table passages (
    id integer primary key, page integer, digest text, position integer, first_line integer, last_line integer,
    heading text, speaker text, text text, terms blob
);
create index passages_page on passages (page, position);
create index passages_digest on passages (digest);
create table vectors (id integer primary key, vector blob);
create table unembedded (id integer primary key);
create virtual table words using fts5 (stems, tokenize = "ascii tokenchars '+#._'" {_CONTENTLESS});
insert into words (words, rank) values ('hashsize', 16000000);
create virtual table vocabulary using fts5vocab (words, row);
create table links (
    source text, relation text, written text, name text, anchor text, line integer, target text, rivals integer
);
create index links_source on links (source);
create index links_name on links (name);
create index links_typed on links (relation) where relation != 'link';
create index links_target on links (target, relation);
"""


IN = "in (select value from json_each(?))"  # takes `listed(...)`, however long


def listed(values: Iterable[Any]) -> str:
    return json.dumps(list(values))


def is_damage(error: Exception) -> bool:
    signs = ("malformed", "not a database", "no such table", "no such column", "vtable constructor", "corrupt", "fts5:")
    return isinstance(error, sqlite3.DatabaseError) and any(sign in str(error) for sign in signs)


class Database:
    """One connection for each thread. Whoever writes holds `lock()`, which spans processes."""

    def __init__(self, home: Path) -> None:
        self.file = home / "index.db"
        self.knn_problem = ""
        self._local = threading.local()
        self.thread_lock = threading.RLock()
        self._processes: Any = None
        self._memo: tuple[Any, dict[Any, Any]] = (None, {})

    @contextmanager
    def lock(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        with self.thread_lock:
            self._processes = self._processes or FileLock(self.file.with_name("lock"), thread_local=False)
            try:
                self._processes.acquire(timeout=limits.LOCK_SECONDS, poll_interval=0.005)
            except Timeout:
                raise WikiError(
                    "Another process has held the wiki's lock for minutes. Try again, or stop it."
                ) from None
            try:
                yield
            finally:
                self._processes.release()

    def open(self) -> None:
        """Connect this thread to the file that is now the index, making it if need be."""
        if self.connect():
            return
        with self.lock():
            if not self.connect():
                self.reset("The index is damaged or from another version" if self.file.exists() else "")

    def connect(self) -> bool:
        """Whether this thread is now connected to a usable index."""
        try:
            identity = os.stat(self.file).st_ino
            if getattr(self._local, "identity", None) != identity:
                self.close()
                self._local.connection = self._new_connection()
                if self.get("version") != VERSION:
                    return False
                self._local.identity = identity
        except (FileNotFoundError, sqlite3.DatabaseError) as error:
            if isinstance(error, sqlite3.DatabaseError) and not is_damage(error):
                raise
            return False
        return True

    def _new_connection(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.file, timeout=30)
        connection.row_factory = sqlite3.Row
        # Found by hand: importing sqlite_vec imports numpy, which a keyword-only command can do without.
        extension = find_spec("sqlite_vec")
        try:
            connection.enable_load_extension(True)
            connection.load_extension(str(Path(extension.origin or "").with_name("vec0")) if extension else "vec0")
        except (AttributeError, sqlite3.OperationalError) as error:
            self.knn_problem = f"{sqlite3.__name__} cannot load sqlite-vec ({error})"
        connection.executescript("pragma synchronous = normal; pragma cache_size = -16000")
        return connection

    def reset(self, why: str = "") -> None:
        """Start an empty index; the next reconcile fills it."""
        from sqlite_utils import Database as Tables

        with self.lock():
            self.close()
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self.file}{suffix}").unlink(missing_ok=True)
            self._local.connection = self._new_connection()
            tables = Tables(self.connection, execute_plugins=False)
            tables.execute("pragma page_size = 8192")
            tables.enable_wal()
            tables.executescript(SCHEMA)
            tables.table("meta").insert_all(
                {"key": k, "value": v} for k, v in (("uncommitted", 1), ("version", VERSION))
            )
            self.connect()
        if why:
            notify(f"{why}, so it was rebuilt from the pages.")

    def close(self) -> None:
        if connection := vars(self._local).pop("connection", None):
            connection.close()
        self._local.identity = None

    @property
    def connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self.open()
        connection: sqlite3.Connection = self._local.connection
        return connection

    @contextmanager
    def transaction(self, kind: str = "deferred") -> Iterator[None]:
        """Group writes, or give several reads one view of the index."""
        if self.connection.in_transaction:
            yield
            return
        with self.connection:
            self.connection.execute(f"begin {kind}")
            yield

    @contextmanager
    def filling(self) -> Iterator[None]:
        """Within a transaction that fills an empty index: sorting once at the end beats inserting in order."""
        later = "name glob 'links_*' or name in ('properties_page', 'passages_digest')"
        indexes = self.rows(f"select name, sql from sqlite_master where type = 'index' and ({later})")
        for name, _ in indexes:
            self.rows(f"drop index {name}")
        yield
        for _, sql in indexes:
            self.rows(sql)

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.connection.execute(sql, values).fetchall()

    def each(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self.connection.executemany(sql, rows)

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.connection.execute(sql, values)]

    def get(self, key: str) -> Any:
        return next(iter(self.column("select value from meta where key = ?", key)), None)

    def put(self, key: str, value: Any) -> None:
        with self.transaction("immediate"):
            self.rows("insert or replace into meta values (?, ?)", key, value)

    def memo(self, key: str, make: Callable[[], T]) -> T:
        """A value that holds until any process changes the indexed pages."""
        generation, memo = self.get("generation"), self._memo
        if memo[0] != generation:
            memo = self._memo = (generation, {})
        if key not in memo[1]:
            memo[1][key] = make()
        value: T = memo[1][key]
        return value
