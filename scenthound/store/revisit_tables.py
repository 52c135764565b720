"""The revisit index's tables in the catalogue. `extensions.nightly` decides what goes into them."""

from collections.abc import Generator, Iterable, Mapping
from contextlib import closing
from typing import NamedTuple

from scenthound.store import listing_tables
from scenthound.store.catalogue import OUTCOME, Catalogue
from scenthound.store.database import as_json, transaction
from scenthound.store.judgment_index import relevance_of

_TABLES = """
CREATE TABLE night_pages (
    key INTEGER PRIMARY KEY, host TEXT, evidence BLOB, checked_at REAL DEFAULT 0, leads_to INTEGER DEFAULT 0,
    since REAL, -- when its wait began, which is in the future while it rests after failures
    run TEXT, -- the last that visited it or planned to
    rate INTEGER DEFAULT 0, weight INTEGER, -- in halvings from 1, or NULL for a page that is left alone
    announced INTEGER DEFAULT 0, discount INTEGER DEFAULT 0,
    of_corpus INTEGER DEFAULT 0 -- it is in the corpus, or once was
);
CREATE INDEX night_pages_of_corpus ON night_pages (since) WHERE of_corpus;
CREATE INDEX night_pages_by_class ON night_pages (rate, weight, discount, announced, since)
    WHERE weight NOT NULL;
CREATE TABLE night_sites (host TEXT PRIMARY KEY, curve BLOB);
CREATE TABLE night_referrers (key INTEGER PRIMARY KEY, referrer INTEGER)
"""
_CLASS = "rate, weight, discount, announced"
_GIVEN = "(SELECT value FROM json_each(?1))"


class PageClass(NamedTuple):
    """What the pages in one queue for revisits have in common."""

    rate: int  # a step on the scale of change rates
    weight: int  # importance, in halvings from 1
    discount: int  # further halvings, because a trusted sitemap reports no change
    announced: int  # 1 if a trusted sitemap reports a change


class PageState(NamedTuple):
    """What a page's importance and wait are worked out from, besides its visits."""

    outcome: str
    relevance: float
    checked_at: float
    leads_to: int  # the relevant pages that it links to


class Weighed(NamedTuple):
    """How much a page's revisit is wanted."""

    key: int
    since: float  # when its wait began
    weight: int | None  # in halvings
    of_corpus: bool  # it is in the corpus, or once was


class RevisitTables:
    """Reads and writes the rows for pages and sites. Write inside `Catalogue.transaction`."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._db = catalogue.db

    def recreate(self) -> None:
        """Make these tables and those of `ListingTables` anew, and empty."""
        for name in ("pages", "sites", "referrers", "listings", "listed"):
            self._db.execute(f"DROP TABLE IF EXISTS night_{name}")
        for statement in f"{_TABLES};{listing_tables.TABLES}".split(";"):
            self._db.execute(statement)

    # Pages

    def note_visits(self, keys: Iterable[int]) -> None:
        """Give each page a row, with the time and the run of its last check."""
        self._db.execute(
            "INSERT INTO night_pages (key, host, checked_at, run) SELECT key, host, checked_at, name "
            f"FROM urls CROSS JOIN runs ON began = run_began WHERE key IN {_GIVEN} "
            "ON CONFLICT (key) DO UPDATE SET checked_at = excluded.checked_at, run = excluded.run",
            (as_json(keys),),
        )

    def note_planned(self, keys: Iterable[int], run: str, now: float) -> None:
        query = "UPDATE night_pages SET since = ?, run = ?, announced = 0 WHERE key = ?"
        self._db.executemany(query, [(now, run, key) for key in keys])

    def unvisited(self, run: str) -> list[tuple[int, str]]:
        """The key and host of the stored pages that the run has planned and not visited."""
        query = (
            "SELECT key, urls.host FROM night_pages JOIN urls USING (key) JOIN runs ON began = run_began "
            "WHERE run = ?1 AND name != ?1 AND version AND outcome != 'gone'"
        )
        has_tables = self._db.execute("SELECT 1 FROM sqlite_master WHERE name = 'night_pages'").fetchone()
        return self._db.execute(query, (run,)).fetchall() if has_tables else []

    def page_states(self, keys: Iterable[int]) -> dict[int, PageState]:
        """Those of the keys that have a row."""
        query = (
            f"SELECT key, {OUTCOME}, relevance, urls.checked_at, leads_to FROM night_pages "
            f"CROSS JOIN urls USING (key) WHERE key IN {_GIVEN}"
        )
        return {key: PageState(*state) for key, *state in self._db.execute(query, (as_json(keys),))}

    def set_waits_and_weights(self, pages: Iterable[Weighed]) -> None:
        query = "UPDATE night_pages SET since = ?2, weight = ?3, of_corpus = ?4 WHERE key = ?1"
        self._db.executemany(query, pages)

    def set_weights(self, pages: Iterable[Weighed]) -> None:
        self._db.executemany("UPDATE night_pages SET weight = ?3, of_corpus = ?4 WHERE key = ?1", pages)

    def were_in_corpus(self, keys: Iterable[int], least: float) -> set[int]:
        """Those of the pages that were originals of this relevance in an earlier version or judging."""
        # A page whose first known version is a changed one has lost the others to pruning.
        visited = (
            f"SELECT key FROM urls CROSS JOIN visits USING (key) WHERE key IN {_GIVEN} AND event NOT NULL "
            f"AND (id != current AND visits.outcome = 'stored' AND {relevance_of('visits')} >= ?2 "
            "    OR changed AND id = (SELECT id FROM visits WHERE key = urls.key ORDER BY run_began LIMIT 1))"
        )
        # A run's earlier judgings are only interim.
        judged = (
            "SELECT key FROM judgments CROSS JOIN judgings AS one ON one.id = judging "
            f"WHERE key IN {_GIVEN} AND relevance >= ?2 "
            "AND (SELECT outcome FROM urls WHERE key = judgments.key) = 'stored' "
            "AND written_at = (SELECT max(written_at) FROM judgings "
            "    WHERE run = one.run AND in_run = one.in_run) "
            "AND topic IS (SELECT topic FROM judgings ORDER BY written_at DESC LIMIT 1)"
        )
        return {key for (key,) in self._db.execute(f"{visited} UNION ALL {judged}", (as_json(keys), least))}

    # Links from off-topic pages

    def set_leads(self, counts: Mapping[int, int]) -> None:
        query = "UPDATE night_pages SET leads_to = ?2 WHERE key = ?1 AND leads_to != ?2"
        self._db.executemany(query, sorted(counts.items()))

    def add_referrers(self, referrers: Mapping[int, int]) -> None:
        """Remember the first page that links to each URL which is not fetched yet."""
        self._db.executemany("INSERT OR IGNORE INTO night_referrers VALUES (?, ?)", sorted(referrers.items()))

    def credit_referrers(self, keys: Iterable[int]) -> set[int]:
        """Give the first referrer of each of these pages one more lead, once, and return the referrers."""
        chosen, given = f"FROM night_referrers WHERE key IN {_GIVEN}", (as_json(keys),)
        referrers = self._db.execute(f"SELECT referrer {chosen}", given).fetchall()
        self._db.execute(f"DELETE {chosen}", given)
        self._db.executemany("UPDATE night_pages SET leads_to = leads_to + 1 WHERE key = ?", referrers)
        return {key for (key,) in referrers}

    # Change rates

    def evidence_by_host(self, keys: Iterable[int]) -> dict[str, dict[int, bytes | None]]:
        """The encoded evidence on each page's change rate, by host and key. Unknown keys are left out."""
        query = f"SELECT key, host, evidence FROM night_pages WHERE key IN {_GIVEN}"
        hosts: dict[str, dict[int, bytes | None]] = {}
        for key, host, evidence in self._db.execute(query, (as_json(keys),)):
            hosts.setdefault(host, {})[key] = evidence
        return hosts

    def site_curve(self, host: str) -> bytes | None:
        row = self._db.execute("SELECT curve FROM night_sites WHERE host = ?", (host,)).fetchone()
        return row[0] if row else None

    def set_site_curve(self, host: str, curve: bytes) -> None:
        self._db.execute("REPLACE INTO night_sites VALUES (?, ?)", (host, curve))

    def set_rates(self, pages: Iterable[tuple[int, bytes, int]]) -> None:
        """Store each page's key, evidence and rate."""
        self._db.executemany("UPDATE night_pages SET evidence = ?2, rate = ?3 WHERE key = ?1", sorted(pages))

    # Queues

    def classes(self) -> list[PageClass]:
        """The classes that have pages. Each costs one look-up, however many pages it has."""
        following = (
            f"SELECT {_CLASS} FROM night_pages WHERE weight NOT NULL AND ({_CLASS}) >= (?, ?, ?, ? + 1) "
            f"ORDER BY {_CLASS} LIMIT 1"
        )
        classes, row = [], (-1, 0, 0, 0)
        while row := self._db.execute(following, row).fetchone():
            classes.append(PageClass._make(row))
        return classes

    def waiting(self, class_: PageClass, until: float, run: str) -> Generator[tuple[int, float], None, None]:
        """The key and start of wait of the class's pages, the earliest first, without those of `run`."""
        query = (
            f"SELECT key, since FROM night_pages WHERE weight NOT NULL AND ({_CLASS}) = (?, ?, ?, ?) "
            "AND since <= ? AND run != ? ORDER BY since"
        )
        with closing(self._db.execute(query, (*class_, until, run))) as rows:
            yield from rows

    def of_corpus(self, until: float, run: str, limit: int) -> list[int]:
        """Pages that are or were in the corpus and have waited since `until`, the longest first."""
        query = (
            "SELECT key FROM night_pages WHERE of_corpus AND since <= ? AND run != ? ORDER BY since LIMIT ?"
        )
        return [key for (key,) in self._db.execute(query, (until, run, limit))]

    def rewind(self, run: str, now: float) -> None:
        """Set back to `now` the later times that runs other than `run` left on pages and listings."""
        ahead = "FROM runs WHERE ended_at > ?1 AND name != ?2"
        if self._db.execute(f"SELECT 1 {ahead}", (now, run)).fetchone():
            with transaction(self._db):
                self._db.execute(
                    "UPDATE night_pages SET since = ?1, checked_at = min(checked_at, ?1) "
                    f"WHERE since > ?1 AND run IN (SELECT name {ahead})",
                    (now, run),
                )
                self._db.execute(
                    "UPDATE night_listings SET due_at = ?1 WHERE due_at > ?1 "
                    f"AND (SELECT run_began FROM visits WHERE id = visit) IN (SELECT began {ahead})",
                    (now, run),
                )
