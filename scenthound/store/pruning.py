"""Drops what old runs recorded, except what still says how a URL stands."""

from array import array
from collections import defaultdict
from itertools import groupby
from operator import itemgetter

import msgspec

from scenthound.store import database
from scenthound.store.catalogue import Catalogue, Run
from scenthound.store.export import Point, first_judging_after
from scenthound.store.history import Event, UrlState, Visit
from scenthound.store.indexing import VISIT
from scenthound.store.judgment_draft import stored_judgment
from scenthound.store.judgments import judgment_files, read_judging, write_file
from scenthound.store.key_set import KeySet
from scenthound.store.retention import Retention, load_retention, save_retention
from scenthound.store.rewriting import require_rest, rewrite
from scenthound.store.segments import RECORDS
from scenthound.store.templates import Templates


class Pruned(msgspec.Struct):
    """What pruning dropped, or would drop."""

    runs: list[str]
    records: int = 0
    bytes: int = 0


def prune(catalogue: Catalogue, oldest_kept: Run, dry_run: bool = False) -> Pruned:
    """Drop all that had been superseded by the end of that run.

    A segment is deleted only after what is kept of it is durable in another. Readers take a record that
    is in both for one, so an interrupted prune loses nothing, and the next one finishes it.
    """
    if not dry_run:
        require_rest(catalogue, "prune")
    runs = [run.name for run in catalogue.runs()]
    pruned = Pruned(runs[: runs.index(oldest_kept.name)])
    dropped = _dropped(catalogue, oldest_kept)
    if pruned.runs and not dry_run:
        Templates(catalogue).keep(pruned.runs)
        names = load_retention(catalogue.folders).pruned + pruned.runs
        save_retention(catalogue.folders, Retention(names, oldest_kept.name, oldest_kept.ended_at))
    for segment, offsets in sorted(dropped.items()):
        pruned.records += len(offsets)
        pruned.bytes += rewrite(catalogue, catalogue.file(segment + RECORDS), offsets, dry_run=dry_run)
    freed = _prune_judgments(catalogue, oldest_kept, dry_run)
    pruned.bytes += freed
    if (dropped or freed) and not dry_run:
        catalogue.refresh()
        catalogue.db.execute("VACUUM")
        database.delete_others(catalogue.folders)
    return pruned


def _dropped(catalogue: Catalogue, oldest_kept: Run) -> dict[str, KeySet]:
    """The offsets to drop, by segment. The last check stays, or every page would look overdue."""
    (began,) = catalogue.db.execute("SELECT began FROM runs WHERE name = ?", (oldest_kept.name,)).fetchone()
    names = dict(catalogue.db.execute("SELECT id, name FROM segments"))
    rows = catalogue.db.execute(
        f"SELECT key, segment, offset, event, {VISIT} FROM visits WHERE run_began <= ? "
        "ORDER BY key, run_began",
        (began,),
    )
    dropped = defaultdict[str, "array[int]"](lambda: array("q"))
    for _, group in groupby(rows, itemgetter(0)):
        state, last_check, places = UrlState(), 0, {}
        for _, segment, offset, event, *columns in group:
            visit = Visit(*columns)
            places[visit.id] = names[segment], offset
            if event is not None and state.take(visit) is Event.UNCHANGED:
                last_check = visit.id
        needed = {state.latest, state.current, state.version, state.altered, last_check}
        for name, offset in (place for visit_id, place in places.items() if visit_id not in needed):
            dropped[name].append(offset)
    return {name: KeySet(offsets) for name, offsets in dropped.items()}


def _prune_judgments(catalogue: Catalogue, oldest_kept: Run, dry_run: bool) -> int:
    """Drop the judgments that others had replaced before that run's last fetch. Return the bytes freed."""
    db = catalogue.db
    (began,) = db.execute("SELECT began FROM runs WHERE name = ?", (oldest_kept.name,)).fetchone()
    points = (Point(run_began=began), Point(time=oldest_kept.ended_at))
    horizon = min(first_judging_after(catalogue, point) for point in points)
    kept = (
        "FROM judgments AS own WHERE judging = ?1 AND NOT EXISTS ("
        "SELECT 1 FROM judgments AS later JOIN judgings ON judgings.id = later.judging WHERE key = own.key "
        "AND version_at >= own.version_at AND written_at > ?2 AND written_at < ?3)"
    )
    files, freed = judgment_files(catalogue.folders), 0
    old = db.execute(
        "SELECT id, name, size FROM judgings WHERE written_at < ? ORDER BY written_at", (horizon,)
    )
    for number, name, size in old.fetchall()[:-1]:
        if (judging := read_judging(files[name])) is None:
            continue
        values = (number, judging.written_at, horizon)
        (total,) = db.execute("SELECT count(*) FROM judgments WHERE judging = ?", (number,)).fetchone()
        (left,) = db.execute(f"SELECT count(*) {kept}", values).fetchone()
        # By share, so that a dry run gives the same figure.
        freed += size * (total - left) // total if left else size
        if not (dry_run or left):
            files[name].unlink()
        elif not dry_run and left < total:
            rows = db.execute(f"SELECT key, version_at, relevance, decided_by, evidence {kept}", values)
            write_file(files[name], judging, (stored_judgment(*row) for row in rows))
    return freed
