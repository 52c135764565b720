"""A note on each URL, in a temporary table, for figures that are worked out again as a crawl grows."""

from collections.abc import Iterable, Iterator

from scenthound.store.catalogue import Catalogue

_PUT = (
    "INSERT INTO page_notes VALUES (?, ?, ?) "
    "ON CONFLICT (key) DO UPDATE SET fetched_at = excluded.fetched_at, note = excluded.note"
)


class PageNotes:
    """It starts empty, and lasts while the catalogue is open. A catalogue has one."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self._db = catalogue, catalogue.db
        self._db.execute("DROP TABLE IF EXISTS temp.page_notes")
        self._db.execute("CREATE TEMP TABLE page_notes (key INTEGER UNIQUE, fetched_at REAL, note BLOB)")

    def put(self, notes: Iterable[tuple[int, float, bytes]]) -> None:
        """Each is a URL's key, when it was fetched, and what replaces its note."""
        self._db.execute("BEGIN")  # not IMMEDIATE, which would lock the catalogue too
        with self._db:
            self._db.executemany(_PUT, notes)

    def __iter__(self) -> Iterator[bytes]:
        """In fetch order."""
        return (
            note for (note,) in self._db.execute("SELECT note FROM page_notes ORDER BY fetched_at, rowid")
        )
