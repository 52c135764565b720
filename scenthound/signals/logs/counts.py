"""The four counts of each URL by day, their accuracies, and the weighted score (eq. 8 and 9).

The file holds URLs, counts by day and the logs' checksums: no address, hash of an address, User-Agent or
referrer. Visitors are told apart in memory during one import, so one who returns in a later import is unique
again.
"""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from scenthound.errors import ScenthoundError

#: Beyond this many days, neighbours are merged, so that years of logs take no more room than weeks.
MAX_PERIODS = 64
#: A log is short if its earlier or its later part has fewer visits.
MIN_VISITS = 100

_SCHEMA = """
CREATE TABLE IF NOT EXISTS traces (id INTEGER PRIMARY KEY, trace BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS pages (key INTEGER PRIMARY KEY, url TEXT NOT NULL, host TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS days (day, key, te, ue, ti, ui, PRIMARY KEY (day, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS totals (key INTEGER PRIMARY KEY, te, ue, ti, ui, score REAL);
CREATE TABLE IF NOT EXISTS accuracies (te, ue, ti, ui);
"""
_SUMS = "sum(te) te, sum(ue) ue, sum(ti) ti, sum(ui) ui"
_ADD = (
    "ON CONFLICT (day, key) DO UPDATE SET te = te + excluded.te, ue = ue + excluded.ue, "
    "ti = ti + excluded.ti, ui = ui + excluded.ui"
)


class Counts(NamedTuple):
    """A value for each of the four counts of visits: total and unique, from outside and inside."""

    total_external: float = 0
    unique_external: float = 0
    total_internal: float = 0
    unique_internal: float = 0

    def __str__(self) -> str:
        pairs = zip(self._fields, self, strict=True)
        return ", ".join(f"{name.replace('_', ' ')} {round(value, 2):,}" for name, value in pairs)


@contextmanager
def opened(path: Path, write: bool = False) -> Iterator[sqlite3.Connection]:
    """Open the database of counts in a transaction: what is written is kept whole or not at all."""
    try:
        address = f"{path.resolve().as_uri()}?mode={'rwc' if write else 'rw'}"
        with closing(sqlite3.connect(address, uri=True, timeout=600)) as db, db:
            if write:
                db.execute("PRAGMA fullfsync = ON")  # on macOS, a plain fsync does not flush the drive
                # Readers are locked out only when changes spill to the file.
                db.executescript(f"PRAGMA cache_size = -65536; BEGIN; {_SCHEMA} COMMIT; BEGIN IMMEDIATE;")
            yield db
    except sqlite3.Error as error:
        raise ScenthoundError(f"{path}: {error}") from None


def add_days(db: sqlite3.Connection, counts: Mapping[tuple[int, int], list[int]]) -> None:
    rows = (day_and_key + tuple(four) for day_and_key, four in counts.items())
    db.executemany(f"INSERT INTO days VALUES (?, ?, ?, ?, ?, ?) {_ADD}", rows)


def accuracies(db: sqlite3.Connection) -> Counts | None:
    """Each count's stored accuracy; None if the log is too short to measure them."""
    row = db.execute("SELECT * FROM accuracies").fetchone()
    return Counts(*row) if row else None


def weigh(db: sqlite3.Connection) -> None:
    """Measure the accuracies anew, and give each URL its totals and its score."""
    visits = dict(db.execute("SELECT day, sum(te + ti) FROM days GROUP BY day ORDER BY day"))
    measured = _measure(db, visits)
    db.execute("DELETE FROM accuracies")
    if measured:
        db.execute("INSERT INTO accuracies VALUES (?, ?, ?, ?)", measured)
    weights = [accuracy / sum(measured) for accuracy in measured] if measured else [0.25] * 4
    db.execute(
        f"REPLACE INTO totals SELECT *, te * ? + ue * ? + ti * ? + ui * ? "
        f"FROM (SELECT key, {_SUMS} FROM days GROUP BY key)",
        weights,
    )
    if len(visits) > MAX_PERIODS:
        _merge_days(db, visits)


def _measure(db: sqlite3.Connection, visits: dict[int, int]) -> Counts | None:
    """Measure the accuracies. Each count picks its top tenth of the URLs from the earlier half of the visits.

    Its accuracy is the later visits to those, as a share of the most that so many URLs got.
    """
    total = sum(visits.values())
    halves = [
        (min(so_far, total - so_far), day)
        for day, so_far in zip(visits, accumulate(visits.values()), strict=True)
    ]
    smaller, last_early = max(halves, default=(0, 0))
    if smaller < MIN_VISITS:
        return None
    earlier = db.execute(
        f"SELECT key, {_SUMS} FROM days WHERE day <= ? GROUP BY key", (last_early,)
    ).fetchall()
    later = dict(db.execute("SELECT key, sum(te + ti) FROM days WHERE day > ? GROUP BY key", (last_early,)))
    top = max(1, len(earlier) // 10)
    best = sum(sorted(later.values())[-top:])
    measured = []
    for column in range(1, 5):
        picked = sorted((row[column], row[0]) for row in earlier if row[column])[-top:]
        measured.append(sum(later.get(key, 0) for _, key in picked) / best)
    return Counts(*measured) if any(measured) else None


def _merge_days(db: sqlite3.Connection, visits: dict[int, int]) -> None:
    """Merge the days into periods with about equally many visits, each under its first day."""
    enough = 2 * sum(visits.values()) / MAX_PERIODS
    first, held = min(visits), 0
    for day, count in visits.items():
        if held and held + count > enough:
            first, held = day, 0
        held += count
        if day != first:
            db.execute(
                f"INSERT INTO days SELECT ?, key, te, ue, ti, ui FROM days WHERE day = ? {_ADD}", (first, day)
            )
            db.execute("DELETE FROM days WHERE day = ?", (day,))
