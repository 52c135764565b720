"""The scheduler that the add-on installs."""

import logging
import time
from collections import deque
from functools import partial
from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import is_asyncio_available

from scenthound.errors import ScenthoundError, UsageError
from scenthound.frontier.session import Session
from scenthound.worker.heartbeat import Heartbeat
from scenthound.worker.lease_loop import LeaseLoop
from scenthound.worker.lifecycle import Lifecycle, StopReason

from ..scheduler import LeaseScheduler
from .codec import CodecError
from .connection import command
from .entries import Entries
from .feeding import Feeder
from .hosts import Hosts
from .leased import Downloads, LeasedRequest
from .membership import Membership
from .policy import Policy
from .rounds import ProjectRounds

if TYPE_CHECKING:
    from .steering import Steering

logger = logging.getLogger(__name__)


class SharedScheduler(LeaseScheduler[LeasedRequest]):
    """Keeps another project's requests in the frontier, and hands its engine those that are leased."""

    close_reasons = LeaseScheduler.close_reasons | {StopReason.STOPPED: "stopped"}

    def __init__(self, crawler: Crawler) -> None:
        if not is_asyncio_available():
            raise UsageError("Scenthound's add-on needs asyncio: remove the TWISTED_REACTOR setting")
        spider = crawler.spider
        assert spider is not None
        self.policy = policy = Policy.of(crawler.settings, spider)
        member, life = Membership(policy), Lifecycle()
        frontier = member.connect()
        session = Session(frontier, member.id, policy.lease_time, life.stopping, life.fail)
        self._entries = Entries(spider, session.thread.submit(member.join, frontier).result())
        #: On the frontier's thread: run a command on one of the project's own keys.
        self.command = partial(command, member.client, life.stopping)
        feeder = Feeder(spider, session, self.command, member.client) if policy.in_redis else None
        self.downloads = Downloads(crawler, policy)
        self.steering: Steering | None = None
        if policy.topic:
            from . import steering

            self.steering = steering.Steering(policy, session, self.downloads)
        self._rounds = ProjectRounds(spider, session, member, feeder, self.steering)
        self._unstorable: deque[Request] = deque()
        self.hosts = Hosts(crawler, policy)
        heartbeat = Heartbeat(member.connect, member.id, policy.lease_time)
        super().__init__(crawler, LeaseLoop(session, heartbeat, life, self._rounds, policy.retries))
        logger.info("Scenthound: %s", policy)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def has_pending_requests(self) -> bool:
        return bool(self._unstorable) or not self._rounds.idle or self.loop.life.stopping()

    def enqueue_request(self, request: Request) -> bool:
        if (leased := self.downloads.of(request)) and leased.outcome is None:
            return True  # it goes back with its lease
        key = self._entries.key(request)
        score = self.steering.rate(request, key) if self.steering else request.priority
        if not self._entries.is_new(key):
            self.crawler.stats.inc_value("dupefilter/filtered")
            return False
        try:
            self._rounds.add(self._entries.entry(key, request, score))
            self.loop.life.news.set()
        except CodecError as error:
            self._keep_in_memory(request, error)
        return True

    def next_request(self) -> Request | None:
        while leased := self.loop.next():
            if leased.request and time.monotonic() - leased.leased_at < self.policy.lease_time:
                self.crawler.stats.inc_value("scheduler/dequeued")
                self.downloads.begin(leased, leased.request)
                return leased.request
            leased.requeue()  # the engine has had no room for so long that another worker may do better
            self.loop.commit(leased)
        return self._unstorable.popleft() if self._unstorable else None

    def request_done(self, request: Request) -> None:
        if leased := self.downloads.of(request):
            self.hosts.judge(leased)
            if self.steering:
                leased.note = self.steering.note(leased)
            self.downloads.end(leased)
            self.loop.commit(leased)

    async def _wait_for_loop(self) -> None:
        self._rounds.closed.set()
        await super()._wait_for_loop()
        if error := self.loop.life.failure:
            logger.error("Scenthound: %s", error, exc_info=not isinstance(error, ScenthoundError) and error)

    def _keep_in_memory(self, request: Request, error: Exception) -> None:
        self._unstorable.append(request)
        if not self.crawler.stats.get_value("scheduler/unserializable"):
            logger.warning(
                "%s and others like it stay in this worker's memory, where a crash loses them and other "
                "workers do not see them: %s",
                request,
                error,
            )
        self.crawler.stats.inc_value("scheduler/unserializable")


def scheduler_of(crawler: Crawler) -> SharedScheduler:
    scheduler = crawler.engine.scheduler
    assert isinstance(scheduler, SharedScheduler)
    return scheduler
