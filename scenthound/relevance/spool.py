"""Cut a crawl's profiles into blocks, through a temporary file, so that memory does not grow with the crawl.

A block is a run of neighbouring URLs. In a large crawl, each also gets the same few pages from all over it,
the likeliest among them and those with an answer, so that all blocks are judged by one standard.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from math import ceil

import msgspec

from scenthound.errors import ScenthoundError
from scenthound.relevance.profile import Profile

#: The most pages that are judged together.
BLOCK = 1600
#: The shares of a block that go to the crawl's likeliest pages, and to a fair sample of it.
LIKELIEST, FAIR = 0.08, 0.17

# Keys are hashes, so the least of them are a fair sample.
_LIKELIEST_FIRST, _AT_RANDOM = "guess DESC, key", "key"
# Several profiles fit a page, and those of a few thousand pages never leave the cache.
_SETTINGS = "PRAGMA page_size = 16384; PRAGMA cache_size = -16000; PRAGMA journal_mode = OFF"
_decode = msgspec.msgpack.Decoder(Profile).decode


def blocks(
    pages: Iterable[tuple[Profile, float]], answered: Collection[int] = ()
) -> Iterator[tuple[list[Profile], list[Profile]]]:
    """Each block's own pages, and its others. Every page comes with a rough guess at its relevance."""
    with _spooled(pages, answered) as (db, count):
        shared: dict[int, Profile] = {}
        for order, share in ((_LIKELIEST_FIRST, LIKELIEST), (_AT_RANDOM, FAIR)) if count > BLOCK else ():
            shared |= {page.key: page for page in _chosen(db, order, int(share * BLOCK))}
        size = ceil(count / ceil(count / (BLOCK - len(shared)))) if count > 0 else 1
        shared |= _answered(db)
        db.execute("CREATE INDEX by_url ON pages (url, key)")
        ordered = db.execute("SELECT profile FROM pages ORDER BY url, key")
        while own := [_decode(profile) for (profile,) in ordered.fetchmany(size)]:
            keys = {page.key for page in own}
            yield own, [page for page in shared.values() if page.key not in keys]


def sample(pages: Iterable[tuple[Profile, float]], answered: Collection[int] = ()) -> list[Profile]:
    """One block that stands for all the pages: the answered ones, the likeliest, and a fair sample."""
    with _spooled(pages, answered) as (db, _):
        chosen = _answered(db)
        chosen |= {page.key: page for page in _chosen(db, _LIKELIEST_FIRST, BLOCK // 4)}
        for (profile,) in db.execute(f"SELECT profile FROM pages ORDER BY {_AT_RANDOM} LIMIT ?", (BLOCK,)):
            if len(chosen) < BLOCK + len(answered):
                page = _decode(profile)
                chosen[page.key] = page
    return sorted(chosen.values(), key=lambda page: (page.url, page.key))


@contextmanager
def _spooled(
    pages: Iterable[tuple[Profile, float]], answered: Collection[int]
) -> Iterator[tuple[sqlite3.Connection, int]]:
    """A temporary database of the pages, and their number."""
    try:
        with closing(sqlite3.connect("")) as db:
            db.executescript(_SETTINGS)
            db.execute(
                "CREATE TABLE pages (key INTEGER, url TEXT, guess REAL, answered INTEGER, profile BLOB)"
            )
            rows = (
                (page.key, page.url, guess, page.key in answered, msgspec.msgpack.encode(page))
                for page, guess in pages
            )
            yield db, db.executemany("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", rows).rowcount
    except sqlite3.OperationalError as error:
        raise ScenthoundError(f"judging needs room for a temporary file: {error}") from None


def _answered(db: sqlite3.Connection) -> dict[int, Profile]:
    rows = db.execute("SELECT key, profile FROM pages WHERE answered ORDER BY key")
    return {key: _decode(profile) for key, profile in rows}


def _chosen(db: sqlite3.Connection, order: str, most: int) -> list[Profile]:
    query = f"SELECT profile FROM pages WHERE rowid IN (SELECT rowid FROM pages ORDER BY {order} LIMIT ?)"
    return [_decode(profile) for (profile,) in db.execute(f"{query} ORDER BY key", (most,))]
