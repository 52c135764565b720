"""Brings the catalogue up to date with the segments, at a cost that follows what is new in them."""

import sqlite3
import time
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import msgspec
from msgspec.structs import astuple, replace

from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.store import duplicate_promotion, frames, judgment_index
from scenthound.store.database import as_json, start_afresh, transaction
from scenthound.store.folder import Folder
from scenthound.store.history import UrlState, Visit, one_per_run
from scenthound.store.judgments import judgment_files
from scenthound.web.urls import former_link, locate_page

VISIT = ", ".join(Visit.__struct_fields__)
URL_STATE = ", ".join(UrlState.__struct_fields__)
_URL = ("url", "host", "kind", *UrlState.__struct_fields__)
_SAVE_STATE = (
    f"INSERT INTO urls (key, {', '.join(_URL)}) VALUES (?{', ?' * len(_URL)}) "
    f"ON CONFLICT (key) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in _URL)}"
)
_ADD_URL = f"INSERT INTO urls (key, {', '.join(_URL)}, sequence, revised) VALUES (?{', ?' * len(_URL)}, ?, ?)"
_ADD_VISIT = f"INSERT INTO visits VALUES (?{', ?' * 22})"
_ENTANGLED = """
SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM urls WHERE urls.key = value)
    OR EXISTS (SELECT 1 FROM urls WHERE copy_of = value)
    OR EXISTS (SELECT 1 FROM urls WHERE redirects_to = value)
    OR EXISTS (SELECT 1 FROM judgments WHERE judgments.key = value)
"""
_REFERRING = duplicate_promotion.COPIES | {Outcome.REDIRECT}
#: Frames in one transaction. Other processes get their turn in between.
_BATCH = 5000


class _Head(msgspec.Struct, gc=False):
    """The fields of a record that are indexed. Skipping the rest makes decoding several times quicker."""

    url: str
    key: int
    host: str
    outcome: str
    run: str
    fetched_at: float
    kind: str = "page"
    depth: int = 0
    source: int = 0
    status: int = 0
    size: int = 0
    modified_at: float | None = None
    content_hash: str = ""
    relevance: float = 0.0
    provisional: bool = False
    changed: bool = False
    copy_of: str = ""
    precedence: int = 0
    revised_at: float | None = None
    on_demand: bool = False
    language: str = ""


class _Found(msgspec.Struct, gc=False):
    """A record on its way into the catalogue."""

    head: _Head
    place: tuple[int, int, int]  # its segment, offset and length
    written_at: int
    whole: Record | None  # of a copy or a redirect


_heads = msgspec.msgpack.Decoder(_Head)


def update(db: sqlite3.Connection, paths: Mapping[str, Path], folders: Sequence[Folder]) -> bool:
    """Index what is new in these records files, given by segment name, and in the folders' judgments.

    Return whether anything was.
    """
    news = False
    # Listed second, so that it has every file that another process may have indexed meanwhile.
    judged, files = judgment_index.indexed_sizes(db), judgment_files(folders)
    was_pruned = any(name not in files or _size(files[name]) != size for name, size in judged.items())
    if was_pruned or _is_outdated(_progress(db), paths):
        judged = {}
        with transaction(db):
            start_afresh(db)
        news = True
    known = _progress(db)
    for name, path in sorted(paths.items()):
        size = _size(path)
        if size != known.get(name, (0, 0))[1]:
            while _index_batch(db, name, path, size):
                pass
            news = True
    for name in sorted(files.keys() - judged.keys()):
        with transaction(db):
            judgment_index.index_file(db, files[name], _size(files[name]))
        news = True
    return news


def _progress(db: sqlite3.Connection) -> dict[str, tuple[int, int]]:
    return {row[0]: row[1:] for row in db.execute("SELECT name, position, size FROM segments")}


def _is_outdated(known: Mapping[str, tuple[int, int]], paths: Mapping[str, Path]) -> bool:
    """Whether something that was indexed is no longer there: pruned, or rolled back on a full disk."""
    # Another process may have indexed a segment that was begun after `paths` was listed.
    directories = {path.parent for path in paths.values()}
    for name, (position, _) in known.items():
        places = [paths[name]] if name in paths else [place / f"{name}.records" for place in directories]
        if max(map(_size, places), default=0) < position:
            return True
    return False


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def _index_batch(db: sqlite3.Connection, name: str, path: Path, size: int) -> bool:
    """Return whether more is left."""
    with transaction(db):
        db.execute("INSERT OR IGNORE INTO segments (name, position, size) VALUES (?, 0, 0)", (name,))
        segment, position = db.execute("SELECT id, position FROM segments WHERE name = ?", (name,)).fetchone()
        batch = []
        for frame in islice(frames.scan(path, position), _BATCH) if size else ():
            head, position = _heads.decode(frame.packed()), frame.end
            whole = _without_content(frame.record()) if head.outcome in _REFERRING else None
            batch.append(
                _Found(head, (segment, frame.offset, position - frame.offset), frame.written_at, whole)
            )
        _add_visits(db, batch)
        _stretch_runs(db, [found.head for found in batch])
        more = len(batch) == _BATCH
        db.execute(
            "UPDATE segments SET position = ?, size = ? WHERE id = ?",
            (position, position if more else size, segment),
        )
    return more


def _without_content(record: Record) -> Record:
    return replace(record, text="", terms={}, links=record.links[:1])


def _add_visits(db: sqlite3.Connection, batch: Sequence[_Found]) -> None:
    """Most are the first visits to URLs that nothing else in the catalogue bears on. Those go in together."""
    keys = as_json(found.head.key for found in batch)
    entangled = {key for (key,) in db.execute(_ENTANGLED, (keys,))}
    # Ids start from the clock, so that one from before a rebuild never names another visit after it.
    last_id = db.execute("SELECT max(id) FROM visits").fetchone()[0] or time.time_ns() // 1000
    runs: dict[str, int] = {}
    plain: list[tuple[_Found, Visit]] = []
    for visit_id, found in enumerate(batch, last_id + 1):
        head = found.head
        if head.run not in runs:
            runs[head.run] = _run_began(db, head, found.written_at)
        facts = (head.fetched_at, head.outcome, head.status, head.content_hash, head.relevance, head.changed)
        visit = Visit(visit_id, runs[head.run], *facts)
        if head.revised_at:
            db.execute("INSERT INTO revisions VALUES (?, ?)", (visit_id, head.revised_at))
        if found.whole or head.key in entangled:
            _add_first_visits(db, plain)
            plain.clear()
            refers_to = _refers_to(db, found.whole) if found.whole else None
            _add_visit(db, found, visit, refers_to)
            entangled.add(refers_to)
        else:
            plain.append((found, visit))
        entangled.add(head.key)
    _add_first_visits(db, plain)


def _add_first_visits(db: sqlite3.Connection, plain: Sequence[tuple[_Found, Visit]]) -> None:
    if not plain:
        return
    (sequence,) = db.execute(f"SELECT {duplicate_promotion.NEXT}").fetchone()
    visits, urls = [], []
    for found, visit in plain:
        head, state, sequence = found.head, UrlState(), max(sequence, visit.id)
        visits.append(_visit_row(found, visit, None, state.take(visit).value))
        urls.append((head.key, head.url, head.host, head.kind, *astuple(state), sequence, sequence))
        sequence += 1
    db.executemany(_ADD_VISIT, visits)
    db.executemany(_ADD_URL, urls)


def _add_visit(db: sqlite3.Connection, found: _Found, visit: Visit, refers_to: int | None) -> None:
    head, visits = found.head, [visit]
    db.execute(_ADD_VISIT, _visit_row(found, visit, refers_to, None))
    known = db.execute(f"SELECT {URL_STATE} FROM urls WHERE key = ?", (head.key,)).fetchone()
    state = UrlState(*known or ())
    before = (state.current, state.altered)
    if state.run_began >= visit.run_began:  # a repeat, or a late write: go through the history again
        db.execute("UPDATE visits SET event = NULL WHERE key = ?", (head.key,))
        rows = db.execute(f"SELECT {VISIT} FROM visits WHERE key = ?", (head.key,))
        visits, state = one_per_run(Visit(*row) for row in rows), UrlState()
    db.executemany("UPDATE visits SET event = ? WHERE id = ?", [(state.take(v), v.id) for v in visits])
    db.execute(_SAVE_STATE, (head.key, head.url, head.host, head.kind, *astuple(state)))
    if (state.current, state.altered) != before:
        duplicate_promotion.follow(db, head.key, state.current, visit.id)
    judgment_index.apply(db, head.key, state.version)


def _visit_row(found: _Found, visit: Visit, refers_to: int | None, event: str | None) -> tuple[object, ...]:
    head = found.head
    return (
        *astuple(visit),
        head.key,
        head.kind,
        head.size,
        head.modified_at,
        *found.place,
        head.depth == 0 and head.source != 0,
        refers_to,
        head.provisional,
        head.depth if head.source else None,
        head.precedence,
        head.on_demand,
        head.language,
        event,
    )


def _refers_to(db: sqlite3.Connection, record: Record) -> int | None:
    if record.outcome is Outcome.REDIRECT:
        return next((link.key for link in record.links), None)
    try:
        key, former = locate_page(record.copy_of).key, former_link(record.copy_of)
    except ValueError:
        return None
    # Release 0.1.0, whose extractor was the first, may have stored the original under another key.
    if former and (
        record.extractor <= 1 or db.execute("SELECT 1 FROM urls WHERE key = ?", (former.key,)).fetchone()
    ):
        return former.key
    return key


def _run_began(db: sqlite3.Connection, head: _Head, written_at: int) -> int:
    while not (run := db.execute("SELECT began FROM runs WHERE name = ?", (head.run,)).fetchone()):
        row = (written_at, head.run, head.fetched_at, head.fetched_at)
        db.execute("INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?)", row)
        written_at += 1
    return int(run[0])


def _stretch_runs(db: sqlite3.Connection, heads: Sequence[_Head]) -> None:
    for name in {head.run for head in heads}:
        times = [head.fetched_at for head in heads if head.run == name]
        db.execute(
            "UPDATE runs SET started_at = min(started_at, ?), ended_at = max(ended_at, ?) WHERE name = ?",
            (min(times), max(times), name),
        )
