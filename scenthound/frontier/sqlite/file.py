"""The frontier's SQLite file: opening it among other processes, and naming what goes wrong with it."""

import sqlite3
import time
from functools import cache
from importlib.resources import files
from pathlib import Path

from scenthound.errors import ScenthoundError
from scenthound.frontier.contract import FrontierFullError, FrontierLostError, FrontierUnavailableError

FORMAT = 2
OLDEST_SQLITE = (3, 32)
#: How long a call waits for another process's write.
BUSY_SECONDS = 10.0

#: On macOS, a plain fsync leaves the data in the drive's cache, and a power cut could damage the file.
_FLUSH_DRIVE = "PRAGMA fullfsync = ON"
_PROCEDURES = ("common", "queue", "leases", "waits", "workers", "runs", "shared", "reports")
_FAILED_WRITES = {
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_IOERR_WRITE,
    sqlite3.SQLITE_IOERR_FSYNC,
    sqlite3.SQLITE_IOERR_SHMSIZE,
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_TRUNCATE,
}


@cache
def sql(name: str) -> str:
    return files(__package__).joinpath("sql", f"{name}.sql").read_text("utf-8")


def open_file(path: Path) -> sqlite3.Connection:
    """A connection with the tables and procedures in place."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise ScenthoundError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and the frontier needs 3.32 or later: "
            "use a newer Python, or --redis"
        )
    db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        db.execute(_FLUSH_DRIVE)
        [version] = db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise ScenthoundError(
                f"{path} was written by a newer Scenthound: upgrade to go on with this crawl"
            )
        if version == 0:
            _lay_out(db)
        elif version == 1:
            _upgrade(db)
        # A power cut may take the latest commits, never part of one: those pages are fetched again.
        db.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -16384;"
            "PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864;"
        )
        db.executescript("\n".join(map(sql, _PROCEDURES)))
    except BaseException:
        db.close()
        raise
    return db


def _lay_out(db: sqlite3.Connection) -> None:
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # When two processes switch to WAL at once, SQLite fails one without waiting.
            if not _is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    db.executescript(f"BEGIN IMMEDIATE; {sql('schema')} PRAGMA user_version = {FORMAT}; COMMIT;")


def _upgrade(db: sqlite3.Connection) -> None:
    steps = sql("from_format_1") + sql("schema")
    try:
        db.executescript(f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = {FORMAT}; COMMIT;")
    except sqlite3.OperationalError:
        db.rollback()
        if db.execute("PRAGMA user_version").fetchone() != (FORMAT,):  # else another process was first
            raise


def empty_file(path: Path) -> None:
    """Remove every row. The file stays, so that processes which have it open see that the crawl is gone."""
    db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
    try:
        db.execute(_FLUSH_DRIVE)
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        db.executescript(f"BEGIN IMMEDIATE; {''.join(f'DELETE FROM {name};' for (name,) in tables)} COMMIT;")
        db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
    finally:
        db.close()


def lost(path: Path) -> FrontierLostError:
    return FrontierLostError(f"the crawl is no longer in {path}")


def explain(error: sqlite3.Error | OSError, path: Path) -> Exception:
    """The error as the contract names it."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
    if code == sqlite3.SQLITE_CONSTRAINT_TRIGGER:
        return lost(path)
    if _is_busy(error):
        return FrontierUnavailableError(f"another process keeps {path} locked")
    if code in _FAILED_WRITES:
        return FrontierFullError(f"cannot write {path}: {error}; make room on its disk")
    if code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return ScenthoundError(f"{path} is damaged ({error}): delete it, and the crawl rebuilds it")
    return ScenthoundError(f"cannot use {path}: {error}")


def _is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)
