"""A stored crawl's document frequencies. They lie in the catalogue, as a vocabulary has no bound."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import msgspec

from scenthound.text.tfidf import Frequencies

if TYPE_CHECKING:
    from scenthound.store.catalogue import Catalogue

#: The most terms that are in memory at once.
HELD_TERMS = 150_000
#: Pages in one transaction. Each may rewrite the whole table, so they are many.
_STEP = 100_000

_TABLES = """
CREATE TABLE IF NOT EXISTS term_counts (term TEXT PRIMARY KEY, pages INTEGER) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS term_counts_by_pages ON term_counts (pages) WHERE pages > 1;
CREATE TABLE IF NOT EXISTS counted_versions (key INTEGER PRIMARY KEY, version INTEGER);
CREATE TEMP TABLE IF NOT EXISTS term_changes (term TEXT, pages INTEGER)
"""
# Sorted first, so that the table is written from one end to the other.
_MERGE = """
INSERT INTO term_counts SELECT term, sum(pages) FROM term_changes WHERE pages GROUP BY term
    ON CONFLICT (term) DO UPDATE SET pages = pages + excluded.pages;
DELETE FROM term_counts WHERE pages = 0 AND term IN (SELECT term FROM term_changes WHERE pages < 0);
DELETE FROM term_changes
"""
_CURSOR, _PAGES = "terms cursor", "terms pages"


def update_counts(catalogue: Catalogue) -> None:
    """Count the versions that are new, and discount those that they replace."""
    while _count_some(catalogue):
        pass


def counted_pages(catalogue: Catalogue) -> int:
    return int(catalogue.fact(_PAGES, 0))


def all_frequencies(catalogue: Catalogue) -> Frequencies:
    """Every term, in memory."""
    update_counts(catalogue)
    with catalogue.transaction():
        counts = dict(catalogue.db.execute("SELECT term, pages FROM term_counts"))
        return Frequencies(counted_pages(catalogue), counts)


def common_frequencies(catalogue: Catalogue) -> Frequencies:
    """The commonest terms. The others count as on one page, as they do for a worker."""
    return _commonest(catalogue)[0]


def exact_frequencies(catalogue: Catalogue) -> Frequencies:
    """They give the weights that `all_frequencies` give, while the catalogue is open, in bounded memory."""
    frequencies, most_left_out = _commonest(catalogue)
    if most_left_out > 1:
        frequencies.counts = _StoredCounts(catalogue, frequencies.counts, most_left_out)
    return frequencies


class _StoredCounts(Mapping[str, int]):
    """Looks a term up in the catalogue unless it is among those that are held."""

    def __init__(self, catalogue: Catalogue, held: Mapping[str, int], most_left_out: int) -> None:
        self._db, self._held, self._most = catalogue.db, held, most_left_out

    def __getitem__(self, term: str) -> int:
        if count := self._held.get(term):
            return count
        if row := self._db.execute("SELECT pages FROM term_counts WHERE term = ?", (term,)).fetchone():
            return min(int(row[0]), self._most)  # another process may have counted more pages since
        raise KeyError(term)

    def __iter__(self) -> Iterator[str]:
        return (term for (term,) in self._db.execute("SELECT term FROM term_counts"))

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM term_counts").fetchone()[0])


def _commonest(catalogue: Catalogue) -> tuple[Frequencies, int]:
    """The terms that are on more than some number of pages, and that number. Ties all stay or all go."""
    update_counts(catalogue)
    with catalogue.transaction():
        (most_left_out,) = catalogue.db.execute(
            "SELECT pages FROM term_counts WHERE pages > 1 ORDER BY pages DESC LIMIT 1 OFFSET ?",
            (HELD_TERMS,),
        ).fetchone() or (1,)
        # One row, since each row that Python fetches has to wait its turn among the busy threads.
        (counts,) = catalogue.db.execute(
            "SELECT json_group_object(term, pages) FROM term_counts WHERE pages > 1 AND pages > ?",
            (most_left_out,),
        ).fetchone()
        return Frequencies(counted_pages(catalogue), msgspec.json.decode(counts)), most_left_out


def _count_some(catalogue: Catalogue) -> bool:
    """Return whether more may be left."""
    db, changes = catalogue.db, Counter[str]()

    def set_aside() -> None:
        packed = msgspec.json.encode(changes).decode()
        db.execute("INSERT INTO term_changes SELECT key, value FROM json_each(?)", (packed,))
        changes.clear()

    with catalogue.transaction():
        for statement in _TABLES.split(";"):
            db.execute(statement)
        rows = db.execute(
            "SELECT sequence, key, coalesce(counted.version, 0), urls.version FROM urls "
            "LEFT JOIN counted_versions AS counted USING (key) WHERE sequence > ? ORDER BY sequence LIMIT ?",
            (catalogue.fact(_CURSOR, 0), _STEP),
        ).fetchall()
        if not rows:
            return False
        pages = counted_pages(catalogue)
        for _, key, old, new in rows:
            if old == new:
                continue
            if old:
                changes.subtract(catalogue.visit(old).terms.keys())
            if new:
                changes.update(catalogue.visit(new).terms.keys())
            pages += bool(new) - bool(old)
            db.execute("REPLACE INTO counted_versions VALUES (?, ?)", (key, new))
            if len(changes) > HELD_TERMS:
                set_aside()
        set_aside()
        for statement in _MERGE.split(";"):
            db.execute(statement)
        catalogue.set_fact(_CURSOR, rows[-1][0])
        catalogue.set_fact(_PAGES, pages)
    return len(rows) == _STEP
