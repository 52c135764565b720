"""A worker whose web is the spool. All that follows a response is the same as in a live crawl."""

import threading
from collections.abc import Mapping

from scenthound.extensions.nightly.revisits import Revisits
from scenthound.fetching.failures import Failure
from scenthound.fetching.fetcher import FetchError, MakeRoom
from scenthound.fetching.leased import Leased
from scenthound.fetching.retries import Retries
from scenthound.fetching.robots import RobotsCache
from scenthound.importing.feeder import Feeder
from scenthound.importing.soft404 import Soft404s
from scenthound.importing.spool import Spool
from scenthound.outcomes import Outcome
from scenthound.records import Exchange
from scenthound.web.proxies import Proxy
from scenthound.web.robots import Rules
from scenthound.web.urls import locate
from scenthound.worker.crawl import Crawl
from scenthound.worker.worker import Worker


class SpoolFetcher:
    """The `Fetcher` that answers from the spool, and never uses the network."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool

    async def fetch(
        self,
        url: str,
        headers: Mapping[str, str] = {},
        limit: int | None = None,
        proxy: Proxy | None = None,
        make_room: MakeRoom | None = None,
        delay: float = 0.0,
    ) -> Exchange:
        if (capture := self._spool.find(locate(url).key)) is None:
            raise FetchError(Outcome.NOT_FOUND, "it is in none of the imported files")
        return self._spool.response(capture)

    async def close(self) -> None:
        """The spool outlives the worker."""


class NoRules(RobotsCache):
    """robots.txt is about requests, and an import makes none. A later run fetches the real files."""

    def rules(self, url: str) -> Rules:
        return _ALLOW_ALL


class NoRetries(Retries):
    """A capture would fail in the same way again, and says nothing about its host today."""

    def url_failed(self, leased: Leased, failure: Failure, delay: float) -> None:
        leased.finish(failure.outcome, failure.detail)


class ImportWorker(Worker):
    """Imports the spool's captures that are due."""

    robots_cache = NoRules

    def __init__(self, spool: Spool, crawl: Crawl, dismissed: threading.Event | None = None) -> None:
        super().__init__(
            crawl,
            dismissed,
            lambda crawl, session, scorer, *_: [
                Revisits(crawl, session.frontier),
                *([] if "soft-404" in crawl.options.without else [Soft404s(spool)]),
                Feeder(spool, crawl, session, scorer),
            ],
        )
        self.requests.fetcher = SpoolFetcher(spool)
        self.retries = NoRetries(self.retries.policy, self.session)
        # No order matters before a live run, whose ranker reads the page log first. But Redis has that log
        # in memory, and only a ranker trims it.
        self.ranking.needed &= bool(crawl.options.redis)


_ALLOW_ALL = Rules(b"", "scenthound")
