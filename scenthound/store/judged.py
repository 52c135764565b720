"""Queries on what the judgings have made of a crawl's pages."""

from typing import NamedTuple

import msgspec

from scenthound.records import Record
from scenthound.store.catalogue import OUTCOME, Catalogue
from scenthound.store.judgment_index import JUDGED

_MAX_HOPS = 20


class Grounds(NamedTuple):
    """Where a page's relevance comes from."""

    relevance_at_fetch: float
    judged_at: float | None  # None while the relevance is that at fetching
    decided_by: str | None
    evidence: dict[str, float]


class CorpusCount(NamedTuple):
    """How many live originals a crawl has, and how many of them are in the corpus."""

    pages: int
    corpus: int
    examples: int  # in the corpus as an --example


class DepthCount(NamedTuple):
    """The pages that one run stored at one depth, and how many were relevant then and are now."""

    depth: int | None  # None for pages that no link led to
    pages: int
    relevant_at_fetch: int
    relevant: int
    promoted: int  # relevant copies that stand in for their originals


def grounds(catalogue: Catalogue, key: int) -> Grounds | None:
    """None if the URL has no stored page."""
    row = catalogue.db.execute(
        "SELECT visits.relevance, judged_at, decided_by, evidence FROM urls "
        "JOIN visits ON visits.id = version "
        "LEFT JOIN judgments ON judgments.id = judgment LEFT JOIN judgings ON judgings.id = judging "
        "WHERE urls.key = ?",
        (key,),
    ).fetchone()
    return Grounds(row[0], row[1], row[2], msgspec.msgpack.decode(row[3]) if row[3] else {}) if row else None


def original_of(catalogue: Catalogue, key: int) -> int | None:
    """The original page that a URL leads to, through redirects and copies."""
    for _ in range(_MAX_HOPS):
        is_original, target, heir = catalogue.db.execute(
            f"SELECT outcome IN {JUDGED} AND {OUTCOME} = 'stored', coalesce(redirects_to, copy_of), "
            "(SELECT key FROM urls WHERE copy_of = ?1 AND heir = 1) "
            "FROM (SELECT ?1 AS key) LEFT JOIN urls USING (key)",
            (key,),
        ).fetchone()
        if is_original:
            return key
        if (key := heir or target) is None:
            break
    return None


def seed_pages(catalogue: Catalogue, limit: int) -> list[Record]:
    """Pages that start URLs lead to. They go by key, so that the choice does not move with revisits."""
    query = (
        "SELECT version FROM urls JOIN visits ON visits.id = version "
        f"WHERE is_seed AND urls.outcome IN {JUDGED} ORDER BY urls.key LIMIT ?"
    )
    return [catalogue.visit(visit) for (visit,) in catalogue.db.execute(query, (limit,)).fetchall()]


def seed_keys(catalogue: Catalogue) -> list[int]:
    """The fetched URLs that are their own source, in fetch order."""
    query = (
        "SELECT current FROM urls JOIN visits ON visits.id = current WHERE is_seed AND urls.kind = 'page' "
        "ORDER BY visits.run_began, fetched_at, id"
    )
    records = (catalogue.visit(visit) for (visit,) in catalogue.db.execute(query).fetchall())
    return [record.key for record in records if record.source == record.key]


def count_corpus(catalogue: Catalogue) -> CorpusCount:
    counts = catalogue.db.execute(
        "SELECT count(*), total(urls.relevance >= ?1), total(urls.relevance >= ?1 AND decided_by = ?2) "
        f"FROM urls LEFT JOIN judgments ON judgments.id = judgment WHERE {OUTCOME} = 'stored'",
        (catalogue.selection(corpus=True).least, "example"),
    ).fetchone()
    return CorpusCount(*map(int, counts))


def count_by_depth(catalogue: Catalogue, run: str, threshold: float) -> list[DepthCount]:
    rows = catalogue.db.execute(
        "SELECT depth, sum(NOT heir), sum(NOT heir AND visits.relevance >= ?1), "
        "sum(NOT heir AND outranked_by IS NULL AND urls.relevance >= ?1), sum(heir AND urls.relevance >= ?1) "
        "FROM runs CROSS JOIN visits ON visits.run_began = began JOIN urls ON urls.key = visits.key "
        "WHERE name = ?2 AND version = id AND (heir OR urls.outcome = 'stored') GROUP BY depth",
        (threshold, run),
    )
    return list(map(DepthCount._make, rows))


def has_final_scores(catalogue: Catalogue) -> bool:
    """Whether a live original has a relevance that is neither a judgment nor meant to give way to one."""
    query = (
        "SELECT 1 FROM urls JOIN visits ON id = version "
        f"WHERE {OUTCOME} = 'stored' AND judgment IS NULL AND NOT provisional"
    )
    return catalogue.db.execute(query).fetchone() is not None


def judging_count(catalogue: Catalogue) -> int:
    return int(catalogue.db.execute("SELECT count(*) FROM judgings").fetchone()[0])


def judged_topic(catalogue: Catalogue) -> str:
    """The hash of the latest judging's topic; empty if there was none."""
    row = catalogue.db.execute("SELECT topic FROM judgings ORDER BY written_at DESC LIMIT 1").fetchone()
    return row[0] or "" if row else ""


def judged_after(catalogue: Catalogue, cursor: int, limit: int) -> list[tuple[int, int]]:
    """The id and key of the stored pages' judgments that were indexed after the id `cursor`."""
    query = "SELECT id, key FROM judgments JOIN urls USING (key) WHERE id > ? ORDER BY id LIMIT ?"
    return catalogue.db.execute(query, (cursor, limit)).fetchall()


def last_judgment(catalogue: Catalogue) -> int:
    """The id of the judgment that was indexed last; 0 if there is none."""
    return catalogue.db.execute("SELECT max(id) FROM judgments").fetchone()[0] or 0
