"""What a run found, and how old the corpus is."""

from collections import Counter, defaultdict
from typing import NamedTuple

from scenthound.outcomes import FAILURES
from scenthound.store.catalogue import OUTCOME, Catalogue
from scenthound.store.history import Event
from scenthound.store.judgment_index import relevance_of


class RunTotals(NamedTuple):
    """How many pages one run found new, changed, unchanged and gone, and how many bytes that took.

    Documents that a user asked for meanwhile are left out.
    """

    run: str
    new: int
    changed: int
    unchanged: int
    gone: int
    failed: int  # stored pages that could not be checked
    bytes_received: int
    bytes_saved: int  # the sizes of the pages that answered 304


class CorpusAge(NamedTuple):
    """The size of the corpus, and the seconds since its pages were last fetched or confirmed."""

    pages: int
    mean: float
    oldest: float


class PageTotals(NamedTuple):
    """The pages that a crawl holds now."""

    pages: int  # with copies and tables of contexts
    relevant: int  # originals, by their latest judgments
    corpus: int
    hosts: int
    bytes: int


def page_totals(catalogue: Catalogue) -> PageTotals:
    totals = catalogue.db.execute(
        f"SELECT count(*), total({OUTCOME} IN ('stored', 'context-only') AND urls.relevance >= ?), "
        f"total({OUTCOME} = 'stored' AND urls.relevance >= ?), count(DISTINCT host), total(size) "
        "FROM urls CROSS JOIN visits ON id = current "
        "WHERE urls.kind = 'page' AND urls.outcome NOT IN ('', 'gone')",
        (catalogue.manifest.options.min_relevance, catalogue.selection(corpus=True).least),
    ).fetchone()
    return PageTotals(*map(int, totals))


def failed_visits(catalogue: Catalogue, limit: int) -> list[tuple[str, int, list[int]]]:
    """For each way of failing, the commonest first: how many pages' last visits did, and the latest ids."""
    rows = catalogue.db.execute(
        "SELECT visits.outcome, id FROM urls CROSS JOIN visits ON id = latest "
        "WHERE urls.kind = 'page' AND urls.outcome != 'gone' AND latest != version "
        f"AND visits.outcome IN ({', '.join('?' * len(FAILURES))}) ORDER BY id DESC",
        list(FAILURES),
    )
    counts, latest = Counter[str](), defaultdict(list)
    for outcome, visit in rows:
        counts[outcome] += 1
        if counts[outcome] <= limit:
            latest[outcome].append(visit)
    return [(outcome, count, latest[outcome]) for outcome, count in counts.most_common()]


def run_totals(catalogue: Catalogue, run: str) -> RunTotals:
    rows = catalogue.db.execute(
        "SELECT event, count(*), total(size), total(iif(status = 304, ("
        "    SELECT size FROM visits AS earlier WHERE key = visits.key AND run_began < began"
        "    AND content_hash != '' AND status != 304 ORDER BY run_began DESC LIMIT 1), 0)) "
        "FROM runs CROSS JOIN visits ON run_began = began "
        "WHERE name = ? AND event NOT NULL AND NOT on_demand GROUP BY event",
        (run,),
    ).fetchall()
    counts = Counter({event: count for event, count, _, _ in rows})
    new, changed, unchanged = counts[Event.NEW], counts[Event.CHANGED], counts[Event.UNCHANGED]
    received = int(sum(size for _, _, size, _ in rows))
    saved = int(sum(size for event, _, _, size in rows if event == Event.UNCHANGED))
    return RunTotals(run, new, changed, unchanged, counts[Event.GONE], counts[Event.FAILED], received, saved)


def totals_by_run(catalogue: Catalogue) -> list[RunTotals]:
    """The totals of every run that was not pruned, the oldest first."""
    return [run_totals(catalogue, run.name) for run in catalogue.runs()]


def failed_checks(catalogue: Catalogue, run: str) -> Counter[str]:
    """The stored pages that the run asked for and could not check, by outcome."""
    query = (
        "SELECT outcome, count(*) FROM runs CROSS JOIN visits ON run_began = began "
        "WHERE name = ? AND event = ? GROUP BY outcome"
    )
    return Counter(dict(catalogue.db.execute(query, (run, Event.FAILED))))


def corpus_turnover(catalogue: Catalogue, run: str) -> tuple[int, int]:
    """How many pages the latest run's answers have added to the corpus, and how many they have removed."""
    added, removed = catalogue.db.execute(
        "SELECT total(is_in AND event = 'new'), total(NOT is_in AND was_in) FROM ("
        f"    SELECT event, {OUTCOME} = 'stored' AND urls.relevance >= ?2 AS is_in, event != 'new' AND ("
        "        SELECT outcome = 'stored'"
        f"        AND iif(visits.event = 'gone', urls.relevance, {relevance_of('earlier')}) >= ?2"
        "        FROM visits AS earlier WHERE key = urls.key AND run_began < began"
        "        AND event IN ('new', 'changed') ORDER BY run_began DESC LIMIT 1) AS was_in"
        "    FROM runs CROSS JOIN visits ON visits.run_began = began JOIN urls USING (key)"
        "    WHERE name = ?1 AND event IN ('new', 'changed', 'gone'))",
        (run, catalogue.selection(corpus=True).least),
    ).fetchone()
    return int(added), int(removed)


def visit_count(catalogue: Catalogue, run: str) -> int:
    """How many records the run wrote, repeats included."""
    query = "SELECT count(*) FROM runs CROSS JOIN visits ON run_began = began WHERE name = ?"
    return int(catalogue.db.execute(query, (run,)).fetchone()[0])


def corpus_age(catalogue: Catalogue, now: float) -> CorpusAge:
    pages, mean, oldest = catalogue.db.execute(
        "SELECT count(*), avg(checked_at), min(checked_at) FROM urls "
        f"WHERE {OUTCOME} = 'stored' AND relevance >= ?",
        (catalogue.selection(corpus=True).least,),
    ).fetchone()
    return CorpusAge(pages, max(0, now - mean), max(0, now - oldest)) if pages else CorpusAge(0, 0, 0)
