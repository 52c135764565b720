"""The catalogue's SQLite file: where it lies, its tables, and starting it afresh."""

import os
import sqlite3
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

import msgspec
import xxhash

from scenthound.store.folder import Folder

#: A catalogue of another version is rebuilt, so the tables are no part of the folder's format.
VERSION = 11
_WAIT_SECONDS = 600
_PACKED_ROWS, _HELD_BYTES = 2000, 4 * 2**20

_TABLES = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value);
CREATE TABLE segments (id INTEGER PRIMARY KEY, name TEXT UNIQUE, position INTEGER, size INTEGER);
CREATE TABLE runs (began INTEGER PRIMARY KEY, name TEXT UNIQUE, started_at REAL, ended_at REAL);
CREATE TABLE visits (
    id INTEGER PRIMARY KEY, run_began INTEGER, fetched_at REAL, outcome TEXT, status INTEGER,
    content_hash TEXT, relevance REAL, changed INTEGER,
    key INTEGER, kind TEXT, size INTEGER, modified_at REAL, segment INTEGER, offset INTEGER, length INTEGER,
    is_seed INTEGER, refers_to INTEGER, -- the key of a copy's original, or of a redirect's target
    provisional INTEGER, depth INTEGER, -- NULL if no link led here
    precedence INTEGER, on_demand INTEGER, language TEXT,
    event TEXT -- NULL for a repeat
);
CREATE INDEX visits_by_key ON visits (key, run_began);
CREATE INDEX visits_by_run ON visits (run_began);
CREATE TABLE urls (
    key INTEGER PRIMARY KEY, url TEXT, host TEXT, kind TEXT,
    sequence INTEGER, revised INTEGER, -- the last change of its record, and that of its record or relevance
    judgment INTEGER, -- see `judgment_index`
    latest INTEGER, run_began INTEGER, current INTEGER, version INTEGER, altered INTEGER,
    outcome TEXT, content_hash TEXT, relevance REAL, checked_at REAL, was_read INTEGER,
    copy_of INTEGER, redirects_to INTEGER,
    heir INTEGER DEFAULT 0, flipped INTEGER DEFAULT 0, -- these four: see `duplicate_promotion`
    precedence INTEGER DEFAULT 0, outranked_by INTEGER
);
CREATE INDEX urls_by_precedence ON urls (copy_of, precedence, key) WHERE precedence > 0;
CREATE INDEX urls_by_flip ON urls (flipped) WHERE flipped > 0;
CREATE INDEX urls_by_original ON urls (copy_of, heir, key) WHERE copy_of NOT NULL;
CREATE INDEX urls_by_target ON urls (redirects_to) WHERE redirects_to NOT NULL;
CREATE INDEX urls_by_host ON urls (host);
CREATE TABLE revisions (visit INTEGER PRIMARY KEY, revised_at REAL);
CREATE INDEX revisions_by_time ON revisions (revised_at);
CREATE INDEX urls_by_sequence ON urls (sequence);
CREATE INDEX urls_by_revision ON urls (revised);
CREATE TABLE judgings (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, size INTEGER, -- the rest is NULL for a damaged file
    written_at INTEGER, judged_at REAL, run TEXT, in_run INTEGER, topic TEXT, pages INTEGER, threshold REAL
);
CREATE TABLE judgments (
    id INTEGER PRIMARY KEY, key INTEGER, judging INTEGER, version_at REAL, relevance REAL, decided_by TEXT,
    evidence BLOB
);
CREATE INDEX judgments_by_key ON judgments (key);
CREATE INDEX judgments_by_judging ON judgments (judging)
"""


def path_for(folders: Sequence[Folder]) -> Path:
    """Each set of folders that are read as one has a catalogue of its own, in the first of them."""
    others = sorted(os.fsencode(folder.path.resolve()) for folder in folders[1:])
    mark = "-" + xxhash.xxh32_hexdigest(b"\0".join(others)) if others else ""
    return folders[0].path / f"catalogue{mark}.sqlite"


def open_shared(path: Path) -> sqlite3.Connection:
    # Two processes that switch a new file to WAL at once do not wait for each other.
    with Folder(path.parent).locked("catalogue"):
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(path)
        db = _connect(path)
        try:
            db.execute("PRAGMA fullfsync = ON")  # on macOS, a plain fsync does not flush the drive
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")
            _ensure_tables(db)
        except sqlite3.Error:
            db.close()
            raise
    return db


def open_private(path: Path) -> sqlite3.Connection:
    """A temporary catalogue, for a folder that cannot be written. It starts from the folder's own."""
    db = _connect("")
    busy = path.with_name(path.name + "-wal").exists()
    address = f"{path.resolve().as_uri()}?mode=ro&immutable={int(not busy)}"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as stored:
        stored.backup(db)
    _ensure_tables(db)
    return db


def delete(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def delete_others(folders: Sequence[Folder]) -> None:
    """Delete the catalogues of other sets of folders, which rewritten segments have outdated."""
    for other in folders[0].path.glob("catalogue*.sqlite"):
        if other != path_for(folders):
            delete(other)


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """Write as one step, after other writers have finished. Joins a transaction that is open."""
    if db.in_transaction:
        yield
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def snapshot(rows: sqlite3.Cursor) -> Iterator[list[Any]]:
    """A query's rows as they are now, holding no lock. If they are many, they wait in a temporary file."""
    spool, sizes = SpooledTemporaryFile(_HELD_BYTES), []  # noqa: SIM115 - closed with the iterator
    while some := rows.fetchmany(_PACKED_ROWS):
        sizes.append(spool.write(msgspec.msgpack.encode(some)))
    spool.seek(0)
    taken = (row for size in sizes for row in msgspec.msgpack.decode(spool.read(size)))
    weakref.finalize(taken, spool.close)
    return taken


def as_json(keys: Iterable[int]) -> str:
    """For `json_each`. In ascending order, so that a query goes through a table from one end to the other."""
    return msgspec.json.encode(sorted(keys)).decode()


def start_afresh(db: sqlite3.Connection) -> None:
    """Empty the catalogue. Derived indexes go too, along with the cursors that they keep here."""
    tables = (
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY rootpage"
    )
    for (name,) in db.execute(tables).fetchall():
        db.execute(f'DROP TABLE IF EXISTS main."{name}"')
    for statement in _TABLES.split(";"):
        db.execute(statement)
    db.execute(f"PRAGMA user_version = {VERSION}")


def _connect(path: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)


def _ensure_tables(db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
        with transaction(db):
            start_afresh(db)
