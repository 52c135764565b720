"""Brings the catalogue up to date with the segments, at a cost that follows what is new in them."""

import sqlite3
import time
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import msgspec
from msgspec.structs import astuple

from scenthound.outcomes import Outcome
from scenthound.store import duplicate_promotion, frames, judgment_index
from scenthound.store.database import start_afresh, transaction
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
#: Frames in one transaction. Other processes get their turn in between.
_BATCH = 2000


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
        heads = []
        if size:
            for frame in islice(frames.scan(path, position), _BATCH):
                heads.append(_heads.decode(frame.packed()))
                _add_visit(db, heads[-1], frame, segment)
                position = frame.end
        _stretch_runs(db, heads)
        more = len(heads) == _BATCH
        db.execute(
            "UPDATE segments SET position = ?, size = ? WHERE id = ?",
            (position, position if more else size, segment),
        )
    return more


def _add_visit(db: sqlite3.Connection, head: _Head, frame: frames.Frame, segment: int) -> None:
    began = _run_began(db, head, frame.written_at)
    facts = (head.fetched_at, head.outcome, head.status, head.content_hash, head.relevance, head.changed)
    is_seed = head.depth == 0 and head.source != 0
    place = (segment, frame.offset, frame.end - frame.offset)
    row = (
        began,
        *facts,
        head.key,
        head.kind,
        head.size,
        head.modified_at,
        *place,
        is_seed,
        _refers_to(db, head, frame),
        head.provisional,
        head.depth if head.source else None,
        head.precedence,
        head.on_demand,
        head.language,
    )
    # Ids start from the clock, so that one from before a rebuild never names another visit after it.
    visit_id = (db.execute("SELECT max(id) FROM visits").fetchone()[0] or time.time_ns() // 1000) + 1
    db.execute(f"INSERT INTO visits VALUES (?, {'?, ' * len(row)} NULL)", (visit_id, *row))
    if head.revised_at:
        db.execute("INSERT INTO revisions VALUES (?, ?)", (visit_id, head.revised_at))
    visits = [Visit(visit_id, began, *facts)]

    known = db.execute(f"SELECT {URL_STATE} FROM urls WHERE key = ?", (head.key,)).fetchone()
    state = UrlState(*known or ())
    before = (state.current, state.altered)
    if state.run_began >= began:  # a repeat, or a late write: go through the history again
        db.execute("UPDATE visits SET event = NULL WHERE key = ?", (head.key,))
        rows = db.execute(f"SELECT {VISIT} FROM visits WHERE key = ?", (head.key,))
        visits, state = one_per_run(Visit(*row) for row in rows), UrlState()
    db.executemany("UPDATE visits SET event = ? WHERE id = ?", [(state.take(v), v.id) for v in visits])
    db.execute(_SAVE_STATE, (head.key, head.url, head.host, head.kind, *astuple(state)))
    if (state.current, state.altered) != before:
        duplicate_promotion.follow(db, head.key, state.current, visit_id)
    judgment_index.apply(db, head.key, state.version)


def _refers_to(db: sqlite3.Connection, head: _Head, frame: frames.Frame) -> int | None:
    if head.outcome == Outcome.REDIRECT:
        return next((link.key for link in frame.record().links), None)
    if head.outcome not in duplicate_promotion.COPIES:
        return None
    try:
        key, former = locate_page(head.copy_of).key, former_link(head.copy_of)
    except ValueError:
        return None
    # Release 0.1.0, whose extractor was the first, may have stored the original under another key.
    if former and (
        frame.record().extractor <= 1
        or db.execute("SELECT 1 FROM urls WHERE key = ?", (former.key,)).fetchone()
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
