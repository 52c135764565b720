"""What the add-on does in each round of the lease loop: feed, queue, settle, and see whether all is done."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from scrapy import Spider, signals
from scrapy.exceptions import DontCloseSpider

from scenthound.frontier.contract import Batch, Entry, Lease
from scenthound.frontier.session import Session
from scenthound.outcomes import Outcome
from scenthound.worker.lease_loop import Demand
from scenthound.worker.quarantine import is_culprit

from .. import engine
from . import codec
from .feeding import Feeder
from .leased import LeasedRequest
from .membership import Membership
from .policy import is_redis_spider

if TYPE_CHECKING:
    from .steering import Steering

logger = logging.getLogger(__name__)

#: A RedisSpider is often started first and fed afterwards.
FIRST_URL_WAIT = 30.0


class ProjectRounds:
    """The lease loop's `Work` for another project's spider."""

    def __init__(
        self,
        spider: Spider,
        session: Session,
        member: Membership,
        feeder: Feeder | None,
        steering: "Steering | None" = None,
    ) -> None:
        self._spider, self._crawler, self._session = spider, spider.crawler, session
        self._member, self._feeder, self._steering = member, feeder, steering
        self._found: list[Entry] = []
        self._queuing: list[Entry] = []  # in this round
        self._new = 0
        self._last_work = time.monotonic()
        self._may_close = False
        #: No worker has anything to do.
        self.idle = False
        #: Set once the spider can make no more requests.
        self.closed = asyncio.Event()
        spider.crawler.signals.connect(self._keep_open, signals.spider_idle)

    def add(self, entry: Entry) -> None:
        self._found.append(entry)
        self.idle = False

    def begin(self) -> None:
        """The worker has joined already: the keys of its start requests depend on the run."""
        if self._steering:
            self._steering.learning.begin()

    async def before_round(self, ended: Sequence[LeasedRequest]) -> None:
        if self._feeder and not engine.is_closing(self._crawler):
            await self._feeder.feed()
        if ended:
            engine.flush_feeds(self._crawler)
        self._queuing, self._found = self._found, []

    def settle(self, ended: Sequence[LeasedRequest]) -> None:
        # Requests are queued before their source is settled or removed, so none is lost.
        self._new = self._session.frontier.add(self._queuing) if self._queuing else 0
        if ended:
            self._session.frontier.settle([leased.settlement() for leased in ended])
        if self._feeder:
            self._feeder.remove_fed()
        if self._steering:
            self._steering.learning.step()

    def demand(self, held: int) -> Demand:
        if self._steering:
            return self._steering.demand(held)
        return Demand(max(0, self._member.policy.concurrency - held))

    def is_over(self, batch: Batch, idle: bool) -> bool:
        """Never: the engine closes the spider, unless a handler of `spider_idle` has more to do."""
        return False

    def after_round(self) -> bool:
        self._crawler.stats.inc_value("scheduler/enqueued", self._new)
        self._crawler.stats.inc_value("dupefilter/filtered", len(self._queuing) - self._new)
        progress, before = self._session.progress, (self.idle, self._may_close)
        self.idle = progress.drained and not self._found and (not self._feeder or self._feeder.is_empty)
        if not self.idle:
            self._last_work = time.monotonic()
        wait = self._member.policy.wait_for_urls
        if is_redis_spider(self._spider) and not progress.spent:
            wait = max(wait, FIRST_URL_WAIT)
        self._may_close = self.idle and time.monotonic() - self._last_work >= wait
        if (self.idle, self._may_close) != before:
            engine.wake(self._crawler)
        if self._steering is None:
            return False
        self._steering.learning.adopt()
        return self._steering.learning.ranking.behind

    def item(self, lease: Lease) -> LeasedRequest:
        leased = LeasedRequest(lease)
        try:
            leased.request = codec.decode(lease.entry.payload, self._spider)
        except codec.CodecError as error:
            logger.error("Set aside a request to %s that cannot be read back: %s", lease.entry.host, error)
            leased.finish(Outcome.UNREADABLE)
        if is_culprit(lease):
            logger.error("Set aside %s: %d workers died while they held it", leased.request, lease.crashes)
        return leased

    def abandon(self) -> None:
        """The project's downloads run to their end, as they do in Scrapy."""

    async def end(self, failed: bool) -> None:
        await self.closed.wait()
        if self._found and not failed:
            await self._session.call(self._session.frontier.add, self._found)
        if self._steering and not failed:
            await self._session.call(self._steering.learning.leave)

    def leave(self, failed: bool) -> None:
        self._member.leave(self._session.frontier, failed)

    def _keep_open(self) -> None:
        # The spider's own handler has run just before, and may have pushed start URLs.
        if not self._may_close or (self._feeder and self._feeder.was_refilled()):
            raise DontCloseSpider
