"""Reads one or more folders as one crawl, in which each page appears once.

Reading a page's response and its history:

    with Catalogue(["crawl"]) as catalogue:
        for page in catalogue.pages(corpus=True):
            body, content_type = catalogue.body(page)
            versions = catalogue.history(page.key)
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import msgspec

from scenthound.errors import ScenthoundError
from scenthound.outcomes import Outcome
from scenthound.records import Kind, Link, Record
from scenthound.store import database, duplicate_promotion, frames, indexing, warc
from scenthound.store.folder import Folder
from scenthound.store.retention import load_retention
from scenthound.store.segments import RECORDS, segment_names

if TYPE_CHECKING:
    from scenthound.text.tfidf import Frequencies

#: A page's outcome as readers see it, in SQL over `urls`.
OUTCOME = "iif(heir, 'stored', iif(outranked_by IS NULL, urls.outcome, 'copy'))"
_PLACE = "name, offset, length"
_SEGMENT = "CROSS JOIN segments ON segments.id = segment"
#: The arguments of `_current`: a record's place, and what has become of it since it was written.
_STANDING = f"{_PLACE}, heir, coalesce(copy_of, outranked_by), iif(visits.id = version, urls.relevance, NULL)"
_CURRENT = f"{_STANDING} FROM urls CROSS JOIN visits ON visits.id = current {_SEGMENT}"
_VERSION = (
    f"nullif(altered, version), {_STANDING} FROM urls CROSS JOIN visits ON visits.id = version {_SEGMENT}"
)
_IN_FETCH_ORDER = "ORDER BY visits.run_began, fetched_at, visits.id"
_OPEN_FILES = 64


class Run(NamedTuple):
    """One run of a crawl, such as the first or a night's, and when it fetched."""

    name: str
    started_at: float  # its first and last fetch, by the run's clock
    ended_at: float


class Change(NamedTuple):
    """A URL whose record is new, with its place in the catalogue's sequence of changes."""

    cursor: int  # pass the last one seen to `changes` to go on from there
    key: int
    record: Record  # as `records` gives it; unless its outcome is in PAGES, there is no live page


class Selection(NamedTuple):
    """Which pages a reader wants."""

    corpus: bool = False
    least: float = 0.0

    def holds(self, outcome: str, relevance: float) -> bool:
        return bool(outcome) and relevance >= self.least and (outcome == Outcome.STORED or not self.corpus)


class Catalogue:
    """An index over the segments, kept in the first folder. One thread at a time may use an instance.

    Pages come with the relevance of their latest judgment, except from `history` and `visit`.

    Derived indexes may keep tables in `db`, written inside `transaction`, with their cursor for
    `changes`. A rebuild drops every table, so they create theirs whenever they find them missing.
    """

    def __init__(self, paths: Sequence[str | Path]) -> None:
        self.folders = list({Path(path).resolve(): Folder(path) for path in paths}.values())
        self.manifest = [folder.manifest() for folder in self.folders][0]  # noqa: RUF015 - checks them all
        self._paths: dict[str, Path] = {}
        self._files: dict[str, int] = {}
        path = database.path_for(self.folders)
        try:
            try:
                self._attach(database.open_shared(path))
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    raise
                database.delete(path)
                self._attach(database.open_shared(path))
        except (OSError, sqlite3.OperationalError):  # a read-only folder, or a full disk
            try:
                self._attach(database.open_private(path))
            except sqlite3.Error as error:
                raise ScenthoundError(f"cannot index {self.folders[0].path}: {error}") from None

    def _attach(self, db: sqlite3.Connection) -> None:
        self.db = db
        try:
            self.refresh()
        except BaseException:
            db.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._close_files()
        self.db.close()

    def refresh(self) -> bool:
        """Take in what workers have written since. Return whether this call found anything."""
        self._list_segments()
        return indexing.update(self.db, self._paths, self.folders)

    @property
    def is_private(self) -> bool:
        """The folder cannot be written, so no other connection sees what this one indexes."""
        return not self.db.execute("PRAGMA database_list").fetchone()[2]

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self.db)

    # Pages

    def selection(self, corpus: bool = False, min_relevance: float | None = None) -> Selection:
        """The corpus is the live, original pages that reach the crawl's own threshold, if it has a topic."""
        if min_relevance is None:
            options = self.manifest.options
            wanted = options.has_topic or "min_relevance" in self.manifest.settings
            min_relevance = options.min_relevance if corpus and wanted else 0.0
        return Selection(corpus, min_relevance)

    def pages(
        self, corpus: bool = False, min_relevance: float | None = None, keys: Container[int] | None = None
    ) -> Iterator[Record]:
        """The latest version of each page, in fetch order. One that is gone has the outcome GONE."""
        selection = self.selection(corpus, min_relevance)
        rows = self.db.execute(
            f"SELECT urls.key, {_VERSION} WHERE urls.relevance >= ?2 AND (NOT ?1 OR {OUTCOME} = 'stored') "
            + _IN_FETCH_ORDER,
            selection,
        )
        return (self._version(*row) for key, *row in database.snapshot(rows) if keys is None or key in keys)

    def page(self, key: int) -> Record | None:
        row = self.db.execute(f"SELECT {_VERSION} WHERE urls.key = ?", (key,)).fetchone()
        return self._version(*row) if row else None

    def knows(self, key: int) -> bool:
        """Whether the URL has a record of any kind."""
        return bool(self._column("SELECT 1 FROM urls WHERE key = ?", key))

    def records(self, kind: Kind | None = None) -> Iterator[Record]:
        """For every URL, or those of one kind, in fetch order: the live version or the record that ended it.

        A revisit that found no change, or that failed, does not hide the page.
        """
        rows = self.db.execute(
            f"SELECT {_CURRENT} WHERE ?1 IS NULL OR urls.kind = ?1 {_IN_FETCH_ORDER}", (kind,)
        )
        return (self._current(*row) for row in database.snapshot(rows))

    def record(self, key: int) -> Record | None:
        """One URL's record, as `records` gives it."""
        row = self.db.execute(f"SELECT {_CURRENT} WHERE urls.key = ?", (key,)).fetchone()
        return self._current(*row) if row else None

    def records_of(self, keys: Iterable[int]) -> Iterator[Record]:
        """As `record`, for those of the URLs that have one, in the order of indexing."""
        query = f"SELECT {_CURRENT} WHERE urls.key IN (SELECT value FROM json_each(?)) ORDER BY visits.id"
        return (self._current(*row) for row in self.db.execute(query, (database.as_json(keys),)).fetchall())

    def history(self, key: int) -> list[Record]:
        """A URL's record from each run that visited it, the oldest first."""
        ids = self._column("SELECT id FROM visits WHERE key = ? AND event NOT NULL ORDER BY run_began", key)
        return [self.visit(visit) for visit in ids]

    def changes(self, cursor: int = 0, judgments: bool = True) -> Iterator[Change]:
        """The URLs whose record, as `records` gives it, is new since the cursor.

        Without `judgments`, a new relevance alone does not make it new.
        """
        place = "revised" if judgments else "sequence"
        rows = self.db.execute(
            f"SELECT {place}, urls.key, {_CURRENT} WHERE {place} > ? ORDER BY {place}", (cursor,)
        )
        return (Change(at, key, self._current(*rest)) for at, key, *rest in database.snapshot(rows))

    def in_links(self, key: int) -> list[tuple[str, Link]]:
        """The URLs that link or redirect to this one, each with its link. Reads every record."""
        packed_key = msgspec.msgpack.encode(key)
        found = []
        places = f"SELECT {_PLACE} FROM visits {_SEGMENT} WHERE visits.id IN (SELECT current FROM urls)"
        for place in database.snapshot(self.db.execute(f"{places} ORDER BY visits.id")):
            frame = self._frame_at(*place)
            if packed_key in frame.packed():
                record = frame.record()
                found += [(record.url, link) for link in record.links if link.key == key]
        return found

    def body(self, record: Record) -> tuple[bytes, str]:
        """The response's body, its Content-Encoding undone, and its type; or the document rendered of it."""
        from scenthound.web.codings import decoded, rendered_headers

        if record.warc is None:
            raise ScenthoundError(f"no response is stored for {record.url}")
        name, offset, length = record.warc
        exchange = warc.read_response(self.file(name), offset, length)
        if exchange.rendered:
            return exchange.rendered, rendered_headers({})["content-type"]
        types = [value for name, value in exchange.headers if name.lower() == b"content-type"]
        body, _ = decoded(exchange, self.manifest.options.max_bytes)
        return body, types[-1].decode("latin-1") if types else record.content_type

    # The whole crawl

    def runs(self) -> list[Run]:
        """The oldest first, without those that were pruned."""
        pruned = set(load_retention(self.folders).pruned)
        rows = self.db.execute("SELECT name, started_at, ended_at FROM runs ORDER BY began")
        return [Run(*row) for row in rows if row[0] not in pruned]

    def outcomes(self, run: str | None = None) -> dict[str, int]:
        """How many page URLs ended in each way: in one run, or as they stand now."""
        if run is None:
            query = (
                "SELECT iif(urls.outcome = 'gone', 'gone', visits.outcome), count(*) FROM urls "
                "JOIN visits ON id = current WHERE urls.kind = 'page' GROUP BY 1 ORDER BY 2 DESC"
            )
            return dict(self.db.execute(query))
        query = (
            "SELECT outcome, count(*) FROM runs JOIN visits ON run_began = began "
            "WHERE name = ? AND kind = 'page' AND event NOT NULL GROUP BY 1 ORDER BY 2 DESC"
        )
        return dict(self.db.execute(query, (run,)))

    def frequencies(self) -> Frequencies:
        """Document frequencies over all of `pages`. `term_counts` gives them in bounded memory."""
        from scenthound.store.term_counts import all_frequencies

        return all_frequencies(self)

    # For derived indexes

    def fact(self, name: str, default: Any = None) -> Any:
        """A value that lasts as long as the tables, such as a cursor."""
        return next(iter(self._column("SELECT value FROM facts WHERE name = ?", name)), default)

    def set_fact(self, name: str, value: bytes | str | float) -> None:
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))

    def visit(self, visit: int) -> Record:
        """The record of a row of `visits`, as it was written."""
        return self.frame(visit).record()

    def visits(self, visits: Sequence[int]) -> Iterator[Record]:
        """As `visit` for several distinct rows, in the table's order and with one query."""
        places = self.db.execute(
            f"SELECT {_PLACE} FROM visits {_SEGMENT} WHERE visits.id IN (SELECT value FROM json_each(?)) "
            "ORDER BY visits.id",
            (msgspec.json.encode(visits).decode(),),
        ).fetchall()
        if len(places) < len(visits):
            raise self._pruned()
        return (self._frame_at(*place).record() for place in places)

    def frame(self, visit: int) -> frames.Frame:
        place = self.db.execute(
            f"SELECT {_PLACE} FROM visits {_SEGMENT} WHERE visits.id = ?", (visit,)
        ).fetchone()
        if place is None:
            raise self._pruned()
        return self._frame_at(*place)

    def file(self, name: str) -> Path:
        """Where one of the segments' files lies."""
        segment = name.partition(".")[0]
        if segment not in self._paths:  # another process has indexed it meanwhile
            self._list_segments()
        if segment not in self._paths:
            raise ScenthoundError(f"{name} is missing from {self.folders[0].segments}")
        return self._paths[segment].with_name(Path(name).name)

    def _current(
        self, name: str, offset: int, length: int, promoted: bool, kin: int | None, relevance: float | None
    ) -> Record:
        """`kin` is the key of its original, or of a copy that outranks it."""
        record = self._frame_at(name, offset, length).record()
        if relevance is not None:
            record.relevance = relevance
        if promoted:
            record.detail = f"stands in for {record.copy_of}, which is not stored or is gone"
            if record.precedence:
                record.detail = f"takes the place of {record.copy_of}, as the canonical or newer URL"
            record.outcome, record.copy_of = Outcome.STORED, ""
        elif kin is not None and (better := duplicate_promotion.stand_in(self.db, record.key)):
            record.outcome = Outcome.COPY if record.outcome is Outcome.STORED else record.outcome
            record.copy_of, record.detail = better, f"of {better}"
        return record

    def _version(self, ended_by: int | None, *standing: Any) -> Record:
        record = self._current(*standing)
        if ended_by:
            mark = self.visit(ended_by)
            moved = f"moved to {mark.links[0].url}" if mark.outcome is Outcome.REDIRECT and mark.links else ""
            record.outcome, record.run, record.status = Outcome.GONE, mark.run, mark.status
            record.detail = moved or mark.detail
        return record

    def _pruned(self) -> ScenthoundError:
        return ScenthoundError(f"{self.folders[0].path} was pruned while it was being read: try again")

    def _frame_at(self, name: str, offset: int, length: int) -> frames.Frame:
        if name not in self._files:
            if not self._column("SELECT 1 FROM segments WHERE name = ?", name):
                raise self._pruned()
            if len(self._files) >= _OPEN_FILES:
                os.close(self._files.pop(next(iter(self._files))))
            self._files[name] = os.open(self.file(name + RECORDS), os.O_RDONLY)
        frame = frames.decode(os.pread(self._files[name], length, offset), offset)
        if frame is None:
            raise ScenthoundError(
                f"{self.file(name + RECORDS)} is damaged at byte {offset}: "
                f"delete {database.path_for(self.folders)} to read on without that record"
            )
        return frame

    def _column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.db.execute(query, values)]

    def _list_segments(self) -> None:
        self._paths = {
            name: folder.segments / (name + RECORDS)
            for folder in reversed(self.folders)
            for name in segment_names(folder)
        }
        self._close_files()

    def _close_files(self) -> None:
        while self._files:
            os.close(self._files.popitem()[1])
