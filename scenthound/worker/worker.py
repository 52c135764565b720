"""One worker's parts, put together."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial

from scenthound.fetching.ceiling import LONGEST_LINE, REQUESTS_A_DELAY, Ceiling
from scenthound.fetching.closed_pages import ClosedPages
from scenthound.fetching.http import HttpFetcher
from scenthound.fetching.outage import OutageWatch
from scenthound.fetching.probes import Probes
from scenthound.fetching.rendering.renderer import Renderer
from scenthound.fetching.requests import Requests
from scenthound.fetching.retries import Retries
from scenthound.fetching.retry_policy import RetryPolicy
from scenthound.fetching.robots import RobotsCache, RobotsCheck
from scenthound.frontier.contract import Frontier, FrontierLostError
from scenthound.frontier.session import Session
from scenthound.pool.cpus import usable_cpus
from scenthound.pool.pool import Pool, pool_size
from scenthound.web.guard import Guard
from scenthound.worker.batching import Batcher
from scenthound.worker.crawl import Crawl
from scenthound.worker.extension import Extension
from scenthound.worker.heartbeat import Heartbeat
from scenthound.worker.identity import new_id
from scenthound.worker.lease_loop import LeaseLoop
from scenthound.worker.lifecycle import Lifecycle, StopReason
from scenthound.worker.plan import PLAN, Plan, PlanWatcher
from scenthound.worker.rounds import Rounds
from scenthound.worker.scoring import Scorer

#: Makes the extensions that apply to a crawl, from the parts that they may use.
Extend = Callable[[Crawl, Session, Scorer, RobotsCache, Requests, Retries], Sequence[Extension]]
#: Makes a worker of another kind for a crawl. Setting the event dismisses it.
MakeWorker = Callable[[Crawl, threading.Event | None], "Worker"]


class Worker:
    """The parts of a focused crawl's worker. Each Scrapy component takes the few that it uses."""

    robots_cache = RobotsCache

    def __init__(
        self, crawl: Crawl, dismissed: threading.Event | None = None, extend: Extend = lambda *_: ()
    ) -> None:
        """Setting `dismissed`, from any thread, stops it cleanly."""
        self.crawl, self.options, self.id = crawl, crawl.options, new_id()
        self.dismissed = dismissed or threading.Event()
        self.life = life = Lifecycle()
        options = crawl.options
        self._deadline = time.monotonic() + (math.inf if options.max_time is None else options.max_time)

        self.session = session = Session(
            crawl.connect(), self.id, options.lease_time, life.stopping, life.fail
        )
        frontier = session.frontier
        version, plan = session.thread.submit(_read_plan, frontier).result()
        self.scorer = session.thread.submit(Scorer.of, frontier, plan, options).result()
        #: `Frontier.claim` and `Frontier.tally`, with many pages' questions in one round trip.
        self.claim = Batcher[tuple[int, bytes], bytes](partial(session.call, frontier.claim))
        self.tally = Batcher[tuple[int, int], int](partial(session.call, frontier.tally))

        guard = Guard(set(), options.allow_private)
        self.plan = PlanWatcher(session, version, plan)
        self.plan.subscribe(self.scorer.follow)
        self.plan.subscribe(lambda plan: guard.classes.update(plan.address_classes))

        robots = self.robots_cache(options.user_agent, options.delay, crawl.now)
        policy, fetcher = RetryPolicy(options.retry_for), HttpFetcher(options, guard)
        outages = OutageWatch(policy.scale)
        self.retries = Retries(policy, session, outages)
        self.robots = RobotsCheck(robots, session, self.retries)
        self.requests = Requests(fetcher, robots.delay, life.stopping, options.host_concurrency)
        self.renderer = Renderer(options, robots, partial(_is_blocked, session))
        self.probes = Probes(self.requests, robots, self.renderer)
        self.closed_pages = ClosedPages(session, self.probes)
        self.ceiling = _ceiling(options.delay, session, fetcher) if options.delay else None

        cores = usable_cpus() / options.workers
        self.pool: Pool = Pool(
            pool_size(options.workers), lambda: self.loop.held > 1, cores, crawl.is_judging
        )

        self.extensions = extend(crawl, session, self.scorer, robots, self.requests, self.retries)
        rounds = Rounds(
            crawl,
            session,
            self.scorer,
            self.plan,
            self.requests,
            outages,
            self.extensions,
            self.renderer,
            self.pool,
        )
        self.seen, self.ranking = rounds.seen, rounds.ranking
        heartbeat = Heartbeat(crawl.connect, self.id, options.lease_time)
        self.loop = LeaseLoop(session, heartbeat, life, rounds, policy)

    def must_stop(self) -> StopReason | None:
        if self.dismissed.is_set():
            return StopReason.DISMISSED
        return StopReason.FINISHED if time.monotonic() >= self._deadline else None


def _ceiling(delay: float, session: Session, fetcher: HttpFetcher) -> Ceiling:
    gap = delay / REQUESTS_A_DELAY
    reserve = partial(session.frontier.reserve, gap=gap, horizon=LONGEST_LINE * gap)
    batched = Batcher[list[str], float](partial(session.call, reserve))
    return Ceiling(gap, batched, fetcher.address_of, lambda: session.progress.workers)


async def _is_blocked(session: Session, host: str) -> bool:
    known = await session.call(session.frontier.host, host)
    return bool(known and known.blocked)


def _read_plan(frontier: Frontier) -> tuple[int, Plan]:
    if frontier.open() is None or (found := PLAN.read(frontier)) is None:
        raise FrontierLostError("the crawl's frontier is gone")
    return found
