"""The judgments in the catalogue, and which of them gives a page its relevance.

In `urls`, `relevance` is what readers see, and `judgment` is the row that it comes from, if any.
"""

import sqlite3
from collections.abc import Mapping
from pathlib import Path

import msgspec

from scenthound.store.duplicate_promotion import COPIES, NEXT
from scenthound.store.judgments import read_judging, read_judgments

#: The outcomes of the versions that are judged, in SQL.
JUDGED = "('stored', {})".format(", ".join(f"'{outcome}'" for outcome in sorted(COPIES)))
_RELEVANCE = "coalesce(judgments.relevance, visits.relevance)"
# A version that waits to be judged keeps the judgment of the one before it.
_STANDING = f"""
FROM visits LEFT JOIN judgments ON judgments.key = visits.key AND visits.outcome IN {JUDGED}
    AND (version_at = fetched_at OR provisional)
LEFT JOIN judgings ON judgings.id = judging
WHERE visits.id = {{}} ORDER BY version_at = fetched_at DESC, written_at DESC, name DESC LIMIT 1
"""
# `apply` for all the pages of a judging. They are written in the table's order, and revised in the file's.
_APPLY_ALL = f"""
UPDATE urls SET (revised, relevance, judgment) = (
    SELECT iif({_RELEVANCE} = urls.relevance, revised,
            ?2 + (SELECT max(id) FROM judgments WHERE key = urls.key)),
        {_RELEVANCE}, judgments.id {_STANDING.format("version")}
) WHERE version AND key IN (SELECT key FROM judgments WHERE id >= ?1)
"""


def relevance_of(visit: str) -> str:
    """In SQL, the relevance that a version was last given. `visit` names its row of `visits`."""
    return (
        "coalesce((SELECT judged.relevance FROM judgments AS judged JOIN judgings ON judgings.id = judging "
        f"WHERE judged.key = {visit}.key AND version_at = {visit}.fetched_at "
        f"ORDER BY written_at DESC LIMIT 1), {visit}.relevance)"
    )


def indexed_sizes(db: sqlite3.Connection) -> dict[str, int]:
    """The size that each file had when it was indexed, by its name."""
    return dict(db.execute("SELECT name, size FROM judgings"))


def index_file(db: sqlite3.Connection, path: Path, size: int) -> None:
    """Take in one file, inside a transaction, so that no reader sees half of a judging."""
    added = db.execute("INSERT OR IGNORE INTO judgings (name, size) VALUES (?, ?)", (path.name, size))
    if not added.rowcount or (judging := read_judging(path)) is None:
        return
    names = ("written_at", "judged_at", "run", "in_run", "topic", "pages", "threshold")
    values: Mapping[str, object] = msgspec.structs.asdict(judging) | {"id": added.lastrowid}
    db.execute(f"UPDATE judgings SET {', '.join(f'{n} = :{n}' for n in names)} WHERE id = :id", values)
    first, place = db.execute(f"SELECT coalesce(max(id), 0) + 1, {NEXT} FROM judgments").fetchone()
    encode = msgspec.msgpack.Encoder().encode
    db.executemany(
        "INSERT INTO judgments VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        (
            (one.key, added.lastrowid, one.version_at, one.relevance, one.decided_by, encode(one.evidence))
            for one in read_judgments(path)
        ),
    )
    db.execute(_APPLY_ALL, (first, place - first))


def apply(db: sqlite3.Connection, key: int, version: int) -> None:
    """Give a page the relevance of its standing judgment, or else that of its version."""
    if not version:
        db.execute("UPDATE urls SET judgment = NULL WHERE key = ? AND judgment", (key,))
        return
    query = f"SELECT {_RELEVANCE}, judgments.id {_STANDING.format('?')}"
    relevance, judgment = db.execute(query, (version,)).fetchone()
    db.execute(
        f"UPDATE urls SET revised = iif(relevance = ?1, revised, {NEXT}), relevance = ?1, judgment = ?2 "
        "WHERE key = ?3 AND (relevance, judgment) IS NOT (?1, ?2)",
        (relevance, judgment, key),
    )
