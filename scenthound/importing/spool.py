"""An import's captures in temporary files, so that memory does not grow with their number.

All of them have to be seen before the first is imported: a better capture of its URL may follow, and a
revisit record may come before its original.
"""

import os
import sqlite3
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
from isal import isal_zlib

from scenthound.errors import ScenthoundError
from scenthound.importing.captures import Capture, Found, NotGet, Revisit, Skip, Skipped, Worth
from scenthound.records import Exchange, Link
from scenthound.web.urls import link_to

_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE captures (key, host, url, date, worth, file, offset, length, record_id, digest, request_id);
CREATE TABLE revisits (key, host, url, date, file, digest, original_id, original_key, is_page);
CREATE TABLE not_get (id PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE aliases (alias INTEGER PRIMARY KEY, key);
CREATE TABLE chosen (key INTEGER UNIQUE, host, url, date, worth, file, offset, length, is_due);
"""
_PAGE = f"worth >= {Worth.PART:d}"
_RESOLVE = f"""
DELETE FROM captures WHERE record_id IN not_get OR request_id IN not_get;
CREATE INDEX by_digest ON captures (digest);
CREATE INDEX by_id ON captures (record_id);
CREATE INDEX by_key ON captures (key, date);
CREATE TABLE resolved AS SELECT *, coalesce(
    (SELECT rowid FROM captures WHERE record_id = original_id AND original_id != '' AND {_PAGE}),
    (SELECT rowid FROM captures WHERE digest = revisits.digest AND digest != '' AND {_PAGE}),
    (SELECT rowid FROM captures WHERE key = original_key AND date <= revisits.date AND {_PAGE}
        AND '' IN (digest, revisits.digest) ORDER BY date DESC)
) AS original FROM revisits;
INSERT INTO captures (key, host, url, date, worth, file, offset, length)
SELECT resolved.key, resolved.host, resolved.url, resolved.date, worth, resolved.file, offset, length
FROM resolved JOIN captures ON captures.rowid = original;
INSERT INTO chosen SELECT key, host, url, date, worth, file, offset, length, 1 FROM (
    SELECT *, rowid AS place,
        row_number() OVER (PARTITION BY key ORDER BY worth DESC, date DESC, rowid DESC) AS rank
    FROM captures
) WHERE rank = 1 ORDER BY place;
CREATE INDEX by_size ON chosen (host, length);
"""
_CHOSEN = "key, host, url, date, worth, file, offset, length"
_BATCH = 1000


class Chosen(NamedTuple):
    """The capture that stands for a URL, and where its response lies in the spool."""

    key: int
    host: str
    url: str
    date: float
    worth: int
    file: str
    offset: int
    length: int

    @property
    def link(self) -> Link:
        return Link(self.url, self.key, self.host)


class Spool:
    """Takes in all that the files hold, and after `choose` gives one capture a URL. Threads may share it."""

    def __init__(self, near: Path) -> None:
        """The responses lie on the disk of `near`, since the folder for temporary files may be in memory."""
        place = next(path for path in (near.absolute(), *near.absolute().parents) if path.is_dir())
        self._responses = tempfile.TemporaryFile(dir=place)  # noqa: SIM115
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_SCHEMA)
        self._lock = threading.Lock()
        self._has_aliases = False
        self.skipped = Counter[Skip]()
        self.damaged = Counter[str]()  # by file

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._db.close()
        self._responses.close()
        if isinstance(error, sqlite3.OperationalError) and error.sqlite_errorcode == sqlite3.SQLITE_FULL:
            raise ScenthoundError("the disk is full: make room, also in TMPDIR, and the same command goes on")

    def add(self, found: Found) -> None:
        match found:
            case Capture():
                self._add_capture(found)
            case Revisit(url, date, file, digest, original_id, original_url, is_page):
                link, original = link_to(url), link_to(original_url).key
                row = (link.key, link.host, url, date, file, digest, original_id, original, is_page)
                self._db.execute("INSERT INTO revisits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            case NotGet():
                self._db.executemany("REPLACE INTO not_get VALUES (?)", [(name,) for name in found if name])
            case Skipped(why, file):
                self.skipped[why] += 1
                if why is Skip.DAMAGED:
                    self.damaged[file] += 1

    def choose(self) -> int:
        """Give revisits their originals' responses, and each URL its best capture. Return how many URLs."""
        self._responses.flush()
        posted = self._count("captures WHERE record_id IN not_get OR request_id IN not_get")
        self._db.executescript(_RESOLVE)
        self.skipped[Skip.NO_PAGE] += posted + self._count("resolved WHERE original IS NULL AND NOT is_page")
        self.skipped[Skip.NO_ORIGINAL] += self._count("resolved WHERE original IS NULL AND is_page")
        self.skipped[Skip.SURPASSED] += self._count("captures") - self._count("chosen")
        return self._count("chosen")

    def leave_out(self, why: Skip, is_unwanted: Callable[[Chosen], bool]) -> None:
        """Captures that are left out are no longer due, but can still be looked up."""
        for capture in filter(is_unwanted, self.due()):
            self._rows("UPDATE chosen SET is_due = 0 WHERE key = ?", capture.key)
            self.skipped[why] += 1

    def due(self) -> Iterator[Chosen]:
        """The captures that are to be imported, in the order of their files."""
        query, last = f"SELECT rowid, {_CHOSEN} FROM chosen WHERE rowid > ? AND is_due LIMIT {_BATCH}", 0
        while rows := self._rows(query, last):
            last = rows[-1][0]
            yield from (Chosen(*row[1:]) for row in rows)

    def count_due(self) -> int:
        return self._count("chosen WHERE is_due")

    def front_pages(self, limit: int) -> list[str]:
        """The shortest URL that is due of each host, for the hosts with most pages."""
        query = (
            f"SELECT url, min(length(url)) FROM chosen WHERE is_due AND worth >= {Worth.TEXT:d} "
            "GROUP BY host ORDER BY count(*) DESC, host LIMIT ?"
        )
        return [url for url, _ in self._rows(query, limit)]

    def find(self, key: int) -> Chosen | None:
        rows = self._rows(f"SELECT {_CHOSEN} FROM chosen WHERE key = ?", key)
        return Chosen(*rows[0]) if rows else None

    def meant_by(self, key: int) -> Chosen | None:
        """The capture for which a URL that has none of its own is another name."""
        query = "SELECT key FROM aliases WHERE alias = ?1 AND ?1 NOT IN (SELECT key FROM chosen)"
        rows = self._rows(query, key) if self._has_aliases else []
        return self.find(rows[0][0]) if rows else None

    def nearest_in_size(self, capture: Chosen, count: int) -> list[Chosen]:
        """Of its host's other captures, the next `count` larger ones and the next `count` smaller."""
        query = f"SELECT {_CHOSEN} FROM chosen WHERE host = ? AND key != ? AND length %s LIMIT {count}"
        sides = (">= ? ORDER BY length", "< ? ORDER BY length DESC")
        values = (capture.host, capture.key, capture.length)
        return [Chosen(*row) for side in sides for row in self._rows(query % side, *values)]

    def response(self, capture: Chosen) -> Exchange:
        packed = isal_zlib.decompress(os.pread(self._responses.fileno(), capture.length, capture.offset))
        exchange = msgspec.msgpack.decode(packed, type=Exchange)
        exchange.url = capture.url  # a revisit's original may have another
        return exchange

    def _add_capture(self, capture: Capture) -> None:
        link, offset = link_to(capture.exchange.url), self._responses.tell()
        length = self._responses.write(isal_zlib.compress(msgspec.msgpack.encode(capture.exchange), 1))
        row = (link.key, link.host, link.url, capture.date, int(capture.worth), capture.file, offset, length)
        self._db.execute(
            "INSERT INTO captures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*row, capture.record_id, capture.digest, capture.request_id),
        )
        for alias in capture.aliases:
            self._has_aliases = True
            self._db.execute("REPLACE INTO aliases VALUES (?, ?)", (link_to(alias).key, link.key))

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            return self._db.execute(query, values).fetchall()

    def _count(self, what: str) -> int:
        return int(self._rows(f"SELECT count(*) FROM {what}")[0][0])
