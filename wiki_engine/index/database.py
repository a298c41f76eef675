"""The index's SQLite file: its schema, its connections, starting it anew, and giving back unused room."""

import json
import os
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import Stemmer

from ..base.caller import notify
from ..base.errors import NotFoundError
from ..base.locks import ProcessLock
from ..pages.conditions import passes
from .location import index_file

# The same choice as sqlite-utils makes, since two drivers in one process do not see each other's locks.
if TYPE_CHECKING or not find_spec("pysqlite3"):
    import sqlite3 as sqlite3
else:
    import pysqlite3 as sqlite3

T = TypeVar("T")

# Raise the number whenever the schema, what reconcile derives from a page, or the transformer changes.
VERSION = f"16/{Stemmer.version()}/{sqlite3.sqlite_version_info >= (3, 43)}"

BUSY_SECONDS = 30  # how long a statement waits for another process's write
BLOCK_BYTES = 8192  # SQLite's unit of storage
PAGE_BITS = 22  # a passage's id, shifted right by this, is its page's id
_CONTENTLESS = ", content = '', contentless_delete = 1" if sqlite3.sqlite_version_info >= (3, 43) else ""

SCHEMA = f"""
create table meta (key text primary key, value) without rowid;
insert into meta values ('version', '{VERSION}'), ('uncommitted', 1);
create table files (path text primary key, name text, signature integer, hash text) without rowid;
create index files_name on files (name);
create table pages (
    id integer primary key, path text unique, title text, type text, project text, state text, trust text,
    date real, modified real, valid_from real, valid_until real, passages integer, terms integer,
    hash text, words text, agent text, props text, problem text
);
create index pages_words on pages (words);
create table credits (words text primary key, agent text) without rowid;
create index pages_type on pages (type);
create index pages_hidden on pages (state) where state != 'canonical';
create table page_terms (page integer primary key, names blob, anchors text, terms blob);
create table names (
    key text, page integer, is_alias integer, is_proper integer, primary key (key, page)
) without rowid;
create index names_page on names (page);
create table properties (key text, value text, page integer, primary key (key, value, page)) without rowid;
create index properties_page on properties (page);
create table audiences (page integer primary key, is_private integer); -- 0: only if one of its sources is
create table tasks (page integer, line integer, text text, primary key (page, line)) without rowid;
create table passages (
    id integer primary key, page integer, digest text, position integer, section integer,
    first_line integer, last_line integer, heading text, speaker text, text text, terms blob
);
create index passages_page on passages (page, position);
create index passages_digest on passages (digest);
create table vectors (id integer primary key, vector blob);
create table unembedded (id integer primary key);
create table second_vectors (digest text primary key, vector blob); -- null for text that the model cannot read
create table second_pages (page integer primary key, vector blob);
create table second_queue (id integer primary key);
create table second_signs (serial integer primary key autoincrement, id integer unique, entry blob);
create trigger passage_removed after delete on passages begin
    delete from vectors where id = old.id;
    delete from unembedded where id = old.id;
    delete from second_signs where id = old.id;
    delete from second_queue where id = old.id;
    delete from second_pages where page = old.page;
    delete from second_vectors
    where digest = old.digest and not exists (select 1 from passages where digest = old.digest);
end;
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
HOLES = 1.5  # the table of nearest vectors is made anew when it has this much room for each vector
SPARE_SLOTS = 8192  # two of its chunks, which a small table has without any holes
MERGED_BLOCKS = 200  # of the keyword index, in one run
FREE_SHARE = 1 / 3  # of the file; with more unused, it is written anew


def listed(values: Iterable[Any]) -> str:
    return json.dumps(list(values))


def new_token() -> str:
    """Stands for one version of something, in the table `meta`."""
    return os.urandom(8).hex()


def is_damage(error: Exception) -> bool:
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _code(error: Exception) -> int:
    """SQLite's primary result code, or 0 for another's error."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _remove(file: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{file}{suffix}").unlink(missing_ok=True)


def _write_empty(file: Path) -> None:
    """Make the file an empty index in one step, leaving none of its old content on disk."""
    with closing(sqlite3.connect(":memory:")) as empty, closing(sqlite3.connect(file, timeout=BUSY_SECONDS)) as target:
        empty.executescript(f"pragma page_size = {BLOCK_BYTES}; {SCHEMA}")
        target.executescript(f"pragma page_size = {BLOCK_BYTES}; pragma journal_mode = wal")
        empty.backup(target)
        target.executescript("pragma wal_checkpoint(truncate)")


class Database:
    """One connection for each thread. Whoever writes holds `lock()`, which spans processes."""

    def __init__(self, home: Path) -> None:
        self.home, self.file = home, index_file(home)
        self.knn_problem = ""
        self._local = threading.local()
        self.thread_lock = threading.RLock()
        self._processes: ProcessLock | None = None
        self._memo: tuple[Any, dict[Any, Any]] = (None, {})

    @contextmanager
    def lock(self) -> Iterator[None]:
        with self.thread_lock:
            if not self.home.is_dir():  # taking the lock would make the folder again
                raise NotFoundError(
                    f"The wiki is no longer at {self.home.parent}. If it was moved, start this program again there."
                )
            self._processes = self._processes or ProcessLock(self.home / "lock")
            with self._processes.held():
                yield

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
                self._local.connection, self._local.identity = self._new_connection(), identity
            is_usable: bool = self.get("version") == VERSION
        except FileNotFoundError:
            return False
        except sqlite3.DatabaseError as error:
            if not self.is_damaged(error):
                raise
            is_usable = False
        if not is_usable:
            self.close()
        return is_usable

    def is_damaged(self, error: Exception) -> bool:
        """Whether an error means that the index must be made anew. A lost table has no code of its own."""
        if _code(error) != sqlite3.SQLITE_ERROR:
            return is_damage(error)
        tables = re.findall(r"create (?:virtual )?table (\w+)", SCHEMA)
        try:
            for table in [*tables, *(["nearest"] if self.has_knn else [])]:
                self.rows(f"select * from {table} limit 0")
        except sqlite3.DatabaseError:
            return True
        return False

    @property
    def has_knn(self) -> bool:
        """Whether the table `nearest` is there, and this process can use it."""
        return bool(self.get("knn")) and not self.knn_problem

    def _new_connection(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.file, timeout=BUSY_SECONDS)
        connection.row_factory = sqlite3.Row
        connection.create_function("passes", -1, passes, deterministic=True)
        # Found by hand: importing sqlite_vec imports numpy, which a keyword-only command can do without.
        if (package := find_spec("sqlite_vec")) and package.origin:
            try:
                connection.enable_load_extension(True)
                connection.load_extension(str(Path(package.origin).with_name("vec0")))
            except (AttributeError, sqlite3.OperationalError) as error:
                self.knn_problem = f"{sqlite3.__name__} cannot load sqlite-vec ({error})"
        else:
            self.knn_problem = "sqlite-vec is not installed, since it has no build for this platform"
        try:
            connection.executescript("pragma synchronous = normal; pragma cache_size = -16000")
        except sqlite3.DatabaseError:
            connection.close()  # or the damaged file would be held open while it is replaced
            raise
        return connection

    def reset(self, why: str = "") -> None:
        """Start an empty index; the next reconcile fills it."""
        with self.lock():
            self.close()
            if self.file.parent != self.home:
                self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(OSError):
                    _remove(self.home / self.file.name)  # from before the folder was shared
            # A new file is best: those who are reading the old one can finish.
            with suppress(PermissionError):  # Windows removes no file that is open, so there it is overwritten
                _remove(self.file)
            try:
                _write_empty(self.file)
            except sqlite3.DatabaseError as error:
                if not is_damage(error):
                    raise
                self.file.write_bytes(b"")  # too damaged for SQLite to overwrite
                _write_empty(self.file)
            self.connect()
        if why:
            notify(f"{why}, so it was rebuilt from the pages.")

    def copy_in(self, home: Path) -> "Database":
        home.mkdir()
        copy = Database(home)
        copy.file = home / self.file.name
        with closing(sqlite3.connect(copy.file)) as target:
            self.connection.backup(target)
        return copy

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
    def writing(self) -> Iterator[None]:
        with self.lock(), self.transaction("immediate"):
            yield

    @contextmanager
    def filling(self) -> Iterator[None]:
        """Within a transaction that fills an empty index: sorting once at the end beats inserting in order."""
        later = "name glob 'links_*' or name in ('properties_page', 'names_page', 'passages_digest')"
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


def compact(db: Database) -> None:
    with db.lock():
        if db.has_knn:
            # sqlite-vec frees only chunks that are wholly empty.
            room, used = db.rows("select (select total(size) from nearest_chunks), count(*) from vectors")[0]
            if room > HOLES * used + SPARE_SLOTS:
                with db.transaction("immediate"):
                    db.rows("insert or ignore into unembedded select id from vectors")
                    db.put("width", None)
        with db.transaction("immediate"):
            db.rows("insert into words (words, rank) values ('merge', ?)", MERGED_BLOCKS)
        if db.column("pragma freelist_count")[0] > FREE_SHARE * db.column("pragma page_count")[0]:
            db.rows("vacuum")


def scrub(db: Database) -> bool:
    """Leave no trace of deleted rows in the files. False if a reader kept some in the write-ahead log."""
    with db.lock():
        with db.transaction("immediate"):
            db.rows("insert into words (words) values ('optimize')")
        db.rows("vacuum")
        is_busy, *_ = db.rows("pragma wal_checkpoint(truncate)")[0]
        return not is_busy
