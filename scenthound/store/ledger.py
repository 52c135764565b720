"""What a target of deliveries holds: a digest of each row that it was sent, by page.

Each target and format has an SQLite file in `deliveries/`. Its table is part of the folder's format.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

import msgspec
import xxhash

from scenthound.errors import ScenthoundError
from scenthound.store.database import transaction
from scenthound.store.folder import Folder, all_locked
from scenthound.store.key_set import KeySet

#: In place of a digest or a stamp: the target may have any version of the row, or none.
UNSURE = 0
_LOCK = "delivery"


class Sent(NamedTuple):
    """A row as it was delivered."""

    url: str
    digest: int


class Entry(NamedTuple):
    """What was delivered of one page."""

    key: int
    crawl: str = ""  # the id of the crawl that had the page, since a ledger outlives --restart
    stamp: int = UNSURE  # a digest of all that the rows were made from
    rows: dict[str, Sent] = {}  # noqa: RUF012 - never changed; by id


_entries = msgspec.msgpack.Decoder(Entry)


class Ledger:
    """One target's entries."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.execute("PRAGMA fullfsync = ON")  # on macOS, a plain fsync does not flush the drive
        db.execute("CREATE TABLE IF NOT EXISTS pages (key INTEGER PRIMARY KEY, entry BLOB)")

    def keys(self) -> KeySet:
        return KeySet(key for (key,) in self._db.execute("SELECT key FROM pages"))

    def entry(self, key: int) -> Entry:
        row = self._db.execute("SELECT entry FROM pages WHERE key = ?", (key,)).fetchone()
        return _entries.decode(row[0]) if row else Entry(key)

    def save(self, entries: Iterable[Entry]) -> None:
        """All or none, and on the disk when it returns."""
        with transaction(self._db):
            for entry in entries:
                if entry.rows:
                    self._db.execute(
                        "REPLACE INTO pages VALUES (?, ?)", (entry.key, msgspec.msgpack.encode(entry))
                    )
                else:
                    self._db.execute("DELETE FROM pages WHERE key = ?", (entry.key,))

    def doubt_all(self) -> None:
        """Have every row sent again, and still every delete that is due."""
        self.save(
            Entry(old.key, old.crawl, UNSURE, {id: Sent(sent.url, UNSURE) for id, sent in old.rows.items()})
            for old in map(self.entry, self.keys())
        )


@contextmanager
def open_ledger(folders: Sequence[Folder], address: str, form: str) -> Iterator[Ledger]:
    """The ledger in whichever folder has it, or a new one in the first. Other deliveries wait meanwhile."""
    writable = [folder for folder in folders if os.access(folder.path, os.W_OK)]
    if not writable:
        raise ScenthoundError(f"{folders[0].path} is read-only, and what was delivered is noted in it")
    name = f"{form}-{xxhash.xxh3_64_hexdigest(os.fsencode(address))}.sqlite"
    with all_locked(writable, _LOCK):
        paths = [folder.path / "deliveries" / name for folder in writable]
        path = max(paths, key=lambda path: path.stat().st_mtime if path.exists() else 0)
        path.parent.mkdir(exist_ok=True)
        try:
            with closing(sqlite3.connect(path, isolation_level=None)) as db:
                yield Ledger(db)
        except (sqlite3.Error, msgspec.DecodeError) as error:
            raise ScenthoundError(
                f"cannot keep track of the delivery in {path}: {error}; without that file, all is sent again"
            ) from None
