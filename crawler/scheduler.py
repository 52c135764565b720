"""The scheduler: it hands Scrapy's engine what a lease loop has leased."""

import asyncio
import logging
from typing import ClassVar, Generic, Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from scenthound.crawl.scrapy_settings import check_settings
from scenthound.fetching.fetch import Fetch
from scenthound.worker.component import FETCH
from scenthound.worker.lease_loop import Item, LeaseLoop
from scenthound.worker.lifecycle import StopReason
from scenthound.worker.worker import Worker

from . import engine

logger = logging.getLogger(__name__)


class LeaseScheduler(BaseScheduler, Generic[Item]):
    """Runs a lease loop beside the engine, and stops each when the other does.

    Scrapy calls a scheduler synchronously, so it only uses the loop's buffers, and never the frontier.
    """

    #: Scrapy's reason for closing the spider, by the loop's reason for stopping.
    close_reasons: ClassVar[dict[StopReason, str]] = {
        StopReason.FINISHED: "finished",
        StopReason.STOPPED: "finished",
        StopReason.DISMISSED: "shutdown",
        StopReason.FAILED: "frontier_error",
    }

    def __init__(self, crawler: Crawler, loop: LeaseLoop[Item]) -> None:
        self.crawler, self.loop = crawler, loop
        self._closing: asyncio.Future[None] | None = None

    def open(self, spider: Spider) -> None:
        engine.when_done(self.crawler, self.request_done)
        self._running = asyncio.ensure_future(self.loop.run(self._wake, self.must_stop))

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._wait_for_loop())

    def has_pending_requests(self) -> bool:
        return not self.loop.life.stopping()

    def must_stop(self) -> StopReason | None:
        return StopReason.DISMISSED if engine.is_closing(self.crawler) else None

    def request_done(self, request: Request) -> None:
        """Called once the engine has wholly dealt with a request, item pipelines included."""

    async def _wait_for_loop(self) -> None:
        await self._running

    def _wake(self) -> None:
        reason = self.loop.life.reason
        if reason in (None, StopReason.FINISHED):
            engine.wake(self.crawler)  # at the end it finds itself idle, and sends `spider_idle`
        elif self._closing is None and not engine.is_closing(self.crawler):
            self._closing = asyncio.ensure_future(engine.close(self.crawler, self.close_reasons[reason]))


class FrontierScheduler(LeaseScheduler[Fetch]):
    """The focused spider's scheduler. A URL becomes a `Request` only here."""

    def __init__(self, crawler: Crawler) -> None:
        check_settings(crawler.settings)  # once more, now that add-ons have had their say
        worker: Worker = crawler.spider.worker  # type: ignore[union-attr]
        super().__init__(crawler, worker.loop)
        self._worker_must_stop = worker.must_stop
        self._errback = crawler.spider.failed  # type: ignore[union-attr]
        self._started: dict[Request, Fetch] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        engine.take_output_in_turn(self.crawler)
        super().open(spider)

    def must_stop(self) -> StopReason | None:
        return self._worker_must_stop() or super().must_stop()

    def enqueue_request(self, request: Request) -> bool:
        """Refuse it. URLs enter the frontier with the page that links to them, and this has no such page."""
        logger.warning("dropped %s: the focused spider fetches only what it leases", request)
        return False

    def next_request(self) -> Request | None:
        if (fetch := self.loop.next()) is None:
            return None
        meta = {FETCH: fetch, "verbatim_url": True}
        request = Request(fetch.record.url, meta=meta, errback=self._errback, dont_filter=True)
        self._started[request] = fetch
        return request

    def request_done(self, request: Request) -> None:
        """Settle a fetch that never reached the pipelines, and would otherwise be held for ever."""
        fetch = self._started.pop(request, None)
        if fetch is not None and not fetch.committed:
            if fetch.is_page or not fetch.decided:
                fetch.filter("by a spider middleware")
            self.loop.commit(fetch)
