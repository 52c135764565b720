"""A judging while it is made. It lies in a temporary table, so that memory does not grow with the crawl."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice

import msgspec
import xxhash

from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.store.catalogue import OUTCOME, Catalogue
from scenthound.store.folder import Folder
from scenthound.store.judged import original_of
from scenthound.store.judgment_index import JUDGED
from scenthound.store.judgments import MODEL, ORIGINAL, Judging, StoredJudgment
from scenthound.store.segments import segment_names

_TABLE = """
CREATE TEMP TABLE draft (
    visit INTEGER PRIMARY KEY, key INTEGER UNIQUE, version_at REAL, content_hash TEXT, segment TEXT,
    is_original INTEGER,
    standing INTEGER, -- the row of `judgments` that holds for the page so far
    shown REAL, -- and the relevance that readers see
    relevance REAL, decided_by TEXT, evidence BLOB,
    holds INTEGER, is_sample INTEGER, -- see `hold`
    is_taken INTEGER -- see `take`
)
"""
_GIVEN = "SELECT value FROM json_each(?1)"
_HAS_OWN = f"old.id = standing AND is_original AND old.decided_by != '{ORIGINAL}'"
_IS_JUDGED = f"EXISTS (SELECT 1 FROM judgments AS old WHERE {_HAS_OWN} AND old.version_at = draft.version_at)"
_WANTED = "is_original AND (is_sample OR NOT holds) AND NOT is_taken"
#: The sample has so many of the most relevant pages, and so many by key, which is a hash.
_SAMPLE = {"shown DESC, key": 128, "key": 272}
_BATCH = 1000


class Draft:
    """The live pages as they were when it was made, each with its new judgment. A catalogue has one."""

    def __init__(self, catalogue: Catalogue, keys: Collection[int] | None = None) -> None:
        """With `keys`, it has only those pages and their copies."""
        self._catalogue, self._db = catalogue, catalogue.db
        self._db.execute("DROP TABLE IF EXISTS temp.draft")
        self._db.execute(_TABLE)
        self._db.execute(
            "INSERT INTO draft SELECT version, urls.key, fetched_at, urls.content_hash, segments.name, "
            f"{OUTCOME} = 'stored', judgment, urls.relevance, NULL, NULL, NULL, 0, 0, 0 FROM urls "
            "JOIN visits ON visits.id = version JOIN segments ON segments.id = segment "
            f"WHERE urls.outcome IN {JUDGED} AND (?1 IS NULL OR urls.key IN ({_GIVEN}) "
            f"OR copy_of IN ({_GIVEN}) OR outranked_by IN ({_GIVEN}))",
            (None if keys is None else msgspec.json.encode(list(keys)).decode(),),
        )
        self.originals: int = self._db.execute("SELECT count(*) FROM draft WHERE is_original").fetchone()[0]

    def digest(self) -> str:
        """A hash of which versions there are."""
        digest = xxhash.xxh3_64()
        for row in self._db.execute(
            "SELECT key, version_at, content_hash, is_original FROM draft ORDER BY key"
        ):
            digest.update(msgspec.msgpack.encode(row))
        return digest.hexdigest()

    def count_changes(self) -> int:
        """The originals whose present version has no judgment of its own."""
        query = f"SELECT count(*) FROM draft WHERE is_original AND NOT {_IS_JUDGED}"
        return int(self._db.execute(query).fetchone()[0])

    def hold(self, is_alike: Callable[[Record, Record], bool]) -> None:
        """Let each judgment hold that was made of the page's present version, or of one that is alike.

        Of those pages, `pages` then has only a sample for the others to be judged against.
        """
        self._db.execute(f"UPDATE draft SET holds = 1 WHERE {_IS_JUDGED}")
        query = (
            f"SELECT visit, visits.id FROM draft CROSS JOIN judgments AS old ON {_HAS_OWN} "
            "CROSS JOIN visits ON visits.key = old.key AND fetched_at = old.version_at "
            "WHERE NOT holds AND visit > ? ORDER BY visit LIMIT ?"
        )
        visit, read = 0, self._catalogue.visit
        while rows := self._db.execute(query, (visit, _BATCH)).fetchall():
            visit = rows[-1][0]
            alike = [(new,) for new, old in rows if is_alike(read(old), read(new))]
            self._write("UPDATE draft SET holds = 1 WHERE visit = ?", alike)
        if self._db.execute("SELECT 1 FROM draft WHERE is_original AND NOT holds").fetchone():
            for order, size in _SAMPLE.items():
                chosen = f"SELECT visit FROM draft WHERE is_original ORDER BY {order} LIMIT {size}"
                self._db.execute(f"UPDATE draft SET is_sample = 1 WHERE visit IN ({chosen})")

    def put_held(self) -> None:
        """Give the pages whose judgment holds that one, whatever was put."""
        self._put_standing_where("holds")

    def take(self, versions: Sequence[tuple[int, float, str]]) -> list[int]:
        """The places of those versions that are among `pages`, which from now on leaves them out.

        A version is a key, when it was fetched, and its content hash.
        """
        places = {version: place for place, version in enumerate(versions)}
        query = f"SELECT key, version_at, content_hash FROM draft WHERE key IN ({_GIVEN}) AND {_WANTED}"
        found = [row for row in self._db.execute(query, (_keys(versions),)) if row in places]
        self._db.execute(f"UPDATE draft SET is_taken = 1 WHERE key IN ({_GIVEN})", (_keys(found),))
        return [places[version] for version in found]

    def pages(self) -> Iterator[Record]:
        """The original pages, each with the relevance that it was given when it was fetched."""
        query = f"SELECT visit FROM draft WHERE {_WANTED} AND visit > ? ORDER BY visit LIMIT ?"
        visit = 0
        while rows := self._db.execute(query, (visit, _BATCH)).fetchall():
            visit = rows[-1][0]
            for page in self._catalogue.visits([one for (one,) in rows]):
                page.outcome, page.copy_of = Outcome.STORED, ""  # it may stand in for its original
                yield page

    def put(self, judgments: Iterable[tuple[int, float, str, dict[str, float] | None]]) -> None:
        """Set these keys' relevance, what decided it, and the evidence unless that is None."""
        remaining = iter(judgments)
        while batch := list(islice(remaining, _BATCH)):
            self._write(
                "UPDATE draft SET relevance = ?2, decided_by = ?3, evidence = coalesce(?4, evidence) "
                "WHERE key = ?1",
                [(*row, None if found is None else msgspec.msgpack.encode(found)) for *row, found in batch],
            )

    def put_standing(self, judging: Judging, band: float, outgrown: float) -> None:
        """Give back each standing judgment of the model's on this topic that is within `band` of the new one.

        But not one of the same run, if the crawl has since grown by more than the factor `outgrown`.
        """
        self._put_standing_where(
            "is_original AND EXISTS (SELECT 1 FROM judgments AS old JOIN judgings ON judgings.id = judging "
            "WHERE old.id = standing AND old.decided_by = ? AND topic = ? "
            "AND abs(draft.relevance - old.relevance) <= ? AND NOT (run = ? AND ? > ? * pages))",
            (MODEL, judging.topic, band, judging.run, judging.pages, outgrown),
        )

    def follow_originals(self) -> None:
        """Give each copy its original's relevance."""
        query = "SELECT visit, key FROM draft WHERE NOT is_original AND visit > ? ORDER BY visit LIMIT ?"
        visit = 0
        while rows := self._db.execute(query, (visit, _BATCH)).fetchall():
            visit = rows[-1][0]
            self._write(
                "UPDATE draft SET relevance = (SELECT relevance FROM draft WHERE key = ?), decided_by = ? "
                "WHERE key = ?",
                [(original_of(self._catalogue, key), ORIGINAL, key) for _, key in rows],
            )

    def news(self, topic: str, folders: Iterable[Folder]) -> Iterator[StoredJudgment]:
        """For the pages in these folders, the judgments that differ from the standing ones."""
        segments = msgspec.json.encode([name for folder in folders for name in segment_names(folder)])
        rows = self._db.execute(
            "SELECT draft.key, draft.version_at, draft.relevance, draft.decided_by, draft.evidence "
            "FROM draft "
            "LEFT JOIN judgments AS old ON old.id = standing LEFT JOIN judgings ON judgings.id = judging "
            "WHERE draft.relevance NOT NULL AND segment IN (SELECT value FROM json_each(?)) "
            "AND (draft.version_at, draft.relevance, draft.decided_by, ?) "
            "IS NOT (old.version_at, old.relevance, old.decided_by, topic)",
            (segments.decode(), topic),
        )
        return (stored_judgment(*row) for row in rows)

    def moves(self, old_threshold: float, threshold: float) -> tuple[int, int]:
        """How many pages enter the corpus, and how many leave it."""
        entered, left = self._db.execute(
            "SELECT total(shown < ?1 AND relevance >= ?2), total(shown >= ?1 AND relevance < ?2) "
            "FROM draft WHERE is_original",
            (old_threshold, threshold),
        ).fetchone()
        return int(entered), int(left)

    def _put_standing_where(self, condition: str, values: Sequence[object] = ()) -> None:
        self._db.execute(
            "UPDATE draft SET (relevance, decided_by, evidence) = "
            f"(SELECT relevance, decided_by, evidence FROM judgments WHERE id = standing) WHERE {condition}",
            values,
        )

    def _write(self, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
        db = self._db
        db.execute("BEGIN")  # not IMMEDIATE, which would lock the catalogue too
        with db:
            db.executemany(statement, rows)


def _keys(versions: Iterable[tuple[int, float, str]]) -> str:
    return msgspec.json.encode([key for key, _, _ in versions]).decode()


def stored_judgment(
    key: int, version_at: float, relevance: float, decided_by: str, evidence: bytes | None
) -> StoredJudgment:
    found = msgspec.msgpack.decode(evidence) if evidence else {}
    return StoredJudgment(key, version_at, relevance, decided_by, found)
