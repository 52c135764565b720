"""The scheduler of the `focused` spider."""

import asyncio
import logging
from functools import partial

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from scenthound.outcomes import Outcome
from scenthound.worker.component import FETCH, Component

from . import engine

logger = logging.getLogger(__name__)


class FrontierScheduler(Component, BaseScheduler):
    """Hands the engine what the worker has leased from the frontier, a batch at a time.

    A URL becomes a `Request` only here. The frontier is never asked from the event loop.
    """

    def open(self, spider: Spider) -> None:
        self.errback = spider.failed  # type: ignore[attr-defined]
        self.pumping = asyncio.ensure_future(
            self.worker.pump.run(partial(engine.wake, self.crawler), partial(engine.is_closing, self.crawler))
        )

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._drain())

    async def _drain(self) -> None:
        await self.pumping

    def has_pending_requests(self) -> bool:
        return not self.worker.pump.done

    def enqueue_request(self, request: Request) -> bool:
        """URLs enter the frontier with the page that links to them. A stray request has no such page."""
        logger.warning("dropped %s: the focused spider fetches only what it leases", request)
        if fetch := request.meta.get(FETCH):
            fetch.finish(Outcome.DROPPED, "a middleware turned it into another request")
            self.worker.pump.commit(fetch)
        return False

    def next_request(self) -> Request | None:
        if not self.worker.pump.ready:
            return None
        fetch = self.worker.pump.ready.popleft()
        meta = {FETCH: fetch, "verbatim_url": True}
        return Request(fetch.record.url, meta=meta, errback=self.errback, dont_filter=True)
