"""Lead the spool's captures through the frontier, a few at a time and free of the budget.

So each is leased and settled as in any run: its links are queued, the ranker learns from it, and a crash
loses nothing.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import msgspec

from scenthound.extensions.nightly.revisits import NAME, Stored
from scenthound.fetching.failures import Failure
from scenthound.fetching.fetch import Fetch
from scenthound.fetching.leased import Setback
from scenthound.frontier.contract import FREE, MAX_SCORE, Deferral, Entry, Progress
from scenthound.frontier.session import Session
from scenthound.importing.spool import Chosen, Spool
from scenthound.outcomes import PAGES, Outcome
from scenthound.records import Link, Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.segments import segment_names
from scenthound.web.urls import FILES_HOST, locate
from scenthound.worker.crawl import Crawl
from scenthound.worker.extension import Extension
from scenthound.worker.scoring import Scorer, bounded

#: The most captures that are in the frontier at a time.
WINDOW = 32
#: Free entries of earlier runs, such as sitemaps, wait under this name until the import wakes them.
_ASIDE = Deferral("import", 365 * 86400.0)


class _Queued(NamedTuple):
    """A capture that is in the frontier, and the stored version that it would replace."""

    entry: Entry
    stored: Stored | None


class Feeder(Extension):
    """Queues the captures that are due, and keeps all else in the frontier for a live run."""

    def __init__(self, spool: Spool, crawl: Crawl, session: Session, scorer: Scorer) -> None:
        self._spool, self._folder, self._frontier, self._scorer = (
            spool,
            crawl.folder,
            session.frontier,
            scorer,
        )
        self._seeds = {locate(url).key for url in crawl.folder.manifest().seeds}
        self._due: Iterator[Chosen] = spool.due()
        self._is_exhausted = False
        self._queued: dict[int, _Queued] = {}  # by key
        self._catalogue: Catalogue | None = None
        self._is_paced = False

    def begin(self) -> None:
        self._frontier.set_pace(0, WINDOW)
        if segment_names(self._folder):
            self._catalogue = Catalogue([self._folder.path])

    def floor(self) -> float:
        if not self._is_exhausted and len(self._queued) <= WINDOW // 2:
            self._feed()
        return FREE - MAX_SCORE

    def has_more(self) -> bool:
        return not self._is_done()

    def is_over(self, progress: Progress) -> bool:
        return self._is_done()

    async def admit(self, fetch: Fetch) -> None:
        record = fetch.record
        if (capture := self._spool.find(record.key)) is None or record.key not in self._queued:
            fetch.requeue()
            fetch.setback = Setback(deferral=_ASIDE)
            return
        record.url = capture.url  # a link may have queued it in another spelling
        fetch.payload.pop(NAME, None)
        if stored := self._queued[record.key].stored:
            fetch.payload[NAME] = msgspec.to_builtins(stored)

    def examine(self, fetch: Fetch) -> None:
        """Have the links that name a site's file in another way lead to its page."""
        links: dict[int, Link] = {}
        for link in fetch.record.links:
            if meant := self._spool.meant_by(link.key):
                link.url, link.key, link.host = meant.url, meant.key, meant.host
            links.setdefault(link.key, link)
        fetch.record.links = list(links.values())

    def review(self, fetch: Fetch) -> None:
        record = fetch.record
        for name in ("requests", "failed requests", "probes", "bytes"):
            fetch.counters.pop(name, None)
        if self._is_paced:
            fetch.contact = None
        if fetch.requeued or (capture := self._spool.find(record.key)) is None:
            return
        fetch.setback, record.fetched_at = None, capture.date
        if record.outcome is Outcome.STORED:
            record.detail = record.detail or f"imported from {capture.file}"
        if Failure.of(record.outcome, record.detail, record.status) and record.host != FILES_HOST:
            score = self._scorer.ordering.rate_unlinked(capture.link).score
            if self._scorer.scope.refusal(capture.link) is None:  # the live site may answer better
                fetch.found.append(Entry(record.key, record.host, record.url, bounded(score), again=True))
        for entry in fetch.found:  # a redirect's target takes after its entry
            entry.free, entry.again = False, entry.again and record.outcome is not Outcome.REDIRECT
        self._queued.pop(record.key, None)

    def _is_done(self) -> bool:
        """The worker is idle, so look for captures that will not come by themselves."""
        for entry, _ in list(self._queued.values()):
            found, host = self._frontier.find(entry.key, entry.host), self._frontier.host(entry.host)
            if found is None or found.place == "finished" or (host and host.blocked):
                self._queued.pop(entry.key, None)  # set aside for its crashes, or blocked just now
            elif found.deferred:  # an interrupted import had left it, and it was leased before its turn
                self._frontier.add([entry])
        return self._is_exhausted and not self._queued

    def _feed(self) -> None:
        captures = list(islice(self._due, WINDOW // 2))
        self._is_exhausted = not captures
        score, state = self._scorer.ordering.rate_seed(max(1, self._scorer.seeds))
        entries = []
        for key, host, url, date, *_ in captures:
            source = key if key in self._seeds else 0
            entries.append(Entry(key, host, url, bounded(score), state, 0, source, free=True, again=True))
            self._queued[key] = _Queued(entries[-1], self._stored(key, date))
        self._avoid_crawl_delays({capture.host for capture in captures})
        self._frontier.add(entries)

    def _stored(self, key: int, date: float) -> Stored | None:
        version: Record | None = self._catalogue.record(key) if self._catalogue else None
        if version is None or version.outcome not in PAGES or version.fetched_at == date:
            return None
        return Stored.of(version, version)

    def _avoid_crawl_delays(self, hosts: set[str]) -> None:
        """A host's Crawl-delay holds unless it lends one entry at a time, and is told of no request."""
        known = map(self._frontier.host, hosts if self._catalogue and not self._is_paced else ())
        if any(host and host.crawl_delay for host in known):
            self._is_paced = True
            self._frontier.set_pace(0, 1)
