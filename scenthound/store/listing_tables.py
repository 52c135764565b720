"""The revisit index's tables of listings, which are sitemaps and feeds, and of the dates that they give."""

from collections.abc import Iterable
from typing import NamedTuple

from scenthound.store.catalogue import Catalogue
from scenthound.store.database import as_json

TABLES = """
CREATE TABLE night_listings (
    key INTEGER PRIMARY KEY, visit INTEGER, edition INTEGER, entries INTEGER, due_at REAL, failures INTEGER,
    trust BLOB, believed INTEGER, discount INTEGER -- the last two as its pages were last marked
);
CREATE INDEX night_listings_by_due ON night_listings (due_at);
CREATE TABLE night_listed (
    listing INTEGER, key INTEGER, date REAL, announced INTEGER, PRIMARY KEY (listing, key)
) WITHOUT ROWID;
CREATE INDEX night_listed_by_key ON night_listed (key)
"""


class ListingState(NamedTuple):
    """What is known of one sitemap or feed: a row of `night_listings`."""

    key: int
    visit: int = 0  # the latest
    edition: int = 0  # the latest visit that read its content
    entries: int = 0
    due_at: float = 0.0
    failures: int = 0  # in a row
    trust: bytes = b""  # encoded by the caller
    believed: int = 0
    discount: int = 0


class ListingTables:
    """Reads and writes the rows for listings and their entries. Write inside `Catalogue.transaction`."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._db = catalogue.db

    def get(self, key: int) -> ListingState:
        """The stored row, or a blank one."""
        row = self._db.execute("SELECT * FROM night_listings WHERE key = ?", (key,)).fetchone()
        return ListingState._make(row) if row else ListingState(key)

    def save(self, state: ListingState) -> None:
        self._db.execute("REPLACE INTO night_listings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", state)

    def due(self, now: float, limit: int) -> list[ListingState]:
        """The listings that are due, the longest overdue first."""
        query = "SELECT * FROM night_listings WHERE due_at <= ? ORDER BY due_at LIMIT ?"
        return list(map(ListingState._make, self._db.execute(query, (now, limit))))

    def dates(self, listing: int) -> dict[int, float]:
        """The date that a listing gives for each page, by key."""
        return dict(self._db.execute("SELECT key, date FROM night_listed WHERE listing = ?", (listing,)))

    def add_dates(self, listing: int, entries: Iterable[tuple[int, float, float]]) -> None:
        """Store each (key, date, cutoff). It announces a change if the last check was before the cutoff."""
        self._db.executemany(
            "INSERT INTO night_listed VALUES (?1, ?2, ?3, "
            "EXISTS (SELECT 1 FROM night_pages WHERE key = ?2 AND checked_at < ?4))",
            [(listing, *entry) for entry in entries],
        )

    def move_dates(self, listing: int, entries: Iterable[tuple[int, float]]) -> None:
        """Store each key's new date, as announcing a change."""
        rows = [(listing, *entry) for entry in entries]
        self._db.executemany("REPLACE INTO night_listed VALUES (?, ?, ?, 1)", rows)

    def remove_dates(self, listing: int, keys: Iterable[int]) -> None:
        rows = [(listing, key) for key in keys]
        self._db.executemany("DELETE FROM night_listed WHERE listing = ? AND key = ?", rows)

    def listed(self, keys: Iterable[int]) -> set[int]:
        """Those of the pages that any listing has."""
        query = "SELECT key FROM night_listed WHERE key IN (SELECT value FROM json_each(?))"
        return {key for (key,) in self._db.execute(query, (as_json(keys),))}

    def pop_announcements(self, key: int) -> list[tuple[int, int]]:
        """Each listing that has the page, and 1 if it announced a change. Clears the announcements."""
        query = "SELECT listing, announced FROM night_listed WHERE key = ?"
        rows = self._db.execute(query, (key,)).fetchall()
        if any(announced for _, announced in rows):
            self._db.execute("UPDATE night_listed SET announced = 0 WHERE key = ?", (key,))
        return rows

    def mark_pages(self, keys: Iterable[int]) -> None:
        """Copy to these pages' rows what the believed listings say of them."""
        self._db.execute(
            "UPDATE night_pages SET (announced, discount) = ("
            "    SELECT coalesce(max(announced), 0), iif(max(announced), 0, coalesce(max(discount), 0))"
            "    FROM night_listed JOIN night_listings ON night_listings.key = listing"
            "    WHERE night_listed.key = night_pages.key AND believed"
            ") WHERE key IN (SELECT value FROM json_each(?)) "
            "AND (announced OR discount OR EXISTS (SELECT 1 FROM night_listed WHERE key = night_pages.key))",
            (as_json(keys),),
        )
