"""What a focused crawl does in each round of the lease loop: write, settle, rank and choose what to lease."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from scenthound.fetching.fetch import Fetch
from scenthound.fetching.outage import OutageWatch
from scenthound.fetching.rendering.renderer import Renderer
from scenthound.fetching.requests import Requests
from scenthound.frontier.contract import Batch, Lease, Merge, Progress
from scenthound.frontier.session import Session
from scenthound.pool.pool import Pool
from scenthound.store.answers import topic_hash
from scenthound.store.segments import SegmentWriter, reap
from scenthound.web.user_agent import user_agent_header
from scenthound.worker.answers import AnswerWatcher
from scenthound.worker.crawl import Crawl
from scenthound.worker.extension import Extension
from scenthound.worker.failover import REMEMBERED, RecentSettlements
from scenthound.worker.heartbeat import beat_interval
from scenthound.worker.learning import Learning
from scenthound.worker.lease_loop import Demand
from scenthound.worker.lease_policy import LeasePolicy
from scenthound.worker.plan import Plan, PlanWatcher
from scenthound.worker.scoring import Scorer
from scenthound.worker.seen_cache import SeenCache
from scenthound.worker.waiting import OutageWait

MAX_SHELLS_ASIDE = 64


@dataclass
class _News:
    """What the frontier's thread found in one round, for the event loop to take in."""

    settled: list[Fetch] = field(default_factory=list)
    plan: Plan | None = None


class Rounds:
    """The lease loop's `Work` for the focused spider."""

    def __init__(
        self,
        crawl: Crawl,
        session: Session,
        scorer: Scorer,
        plan: PlanWatcher,
        requests: Requests,
        outages: OutageWatch,
        extensions: Sequence[Extension],
        renderer: Renderer | None = None,
        pool: Pool | None = None,
    ) -> None:
        self._renderer, self._pool = renderer, pool or Pool(0)
        self._crawl, self._session, self._frontier = crawl, session, session.frontier
        self._plan, self._requests, self._extensions = plan, requests, extensions
        self._ordering, self._learning = scorer.ordering, Learning(session, scorer)
        self._capacity = min(filter(None, (crawl.options.max_queue, scorer.ordering.capacity)), default=None)
        self.seen = SeenCache(queued_too=scorer.ordering.merge is Merge.KEEP and self._capacity is None)
        self._policy = LeasePolicy(session.frontier, crawl.options)
        self.ranking = self._learning.ranking
        self._outages, self._outage_wait = outages, OutageWait(session.frontier, outages)
        plan.subscribe(
            lambda plan: self.ranking.follow_seeds(len(plan.seeds), lambda: scorer.ranked_seeds(plan))
        )
        self._scorer = scorer
        self._answers = AnswerWatcher(session.frontier, crawl.folder, topic_hash(crawl.options))
        # SQLite forgets nothing while a worker lives, and the settlements hold all of their pages' links.
        self._recent = RecentSettlements(REMEMBERED if crawl.options.redis else 0)
        self._writer: SegmentWriter | None = None
        self._news = _News()
        self._next_reaping = 0.0

    def begin(self) -> None:
        crawl = self._crawl
        self._writer = SegmentWriter(crawl.folder, self._session.worker_id, user_agent_header(crawl.options))
        self._reap()
        self._learning.begin()
        for extension in self._extensions:
            extension.begin()

    async def before_round(self, ended: Sequence[Fetch]) -> None:
        # This only fills buffers. On the frontier's thread, each step would queue for the interpreter.
        assert self._writer is not None
        for fetch in ended:
            if fetch.is_recorded:
                _append(self._writer, fetch)
            for record in fetch.retractions:
                self._writer.append(record, None)
            if fetch.contact is not None and fetch.setback is None:
                self._outages.answered(fetch.record.host)
            self._requests.release(fetch)

    def settle(self, ended: Sequence[Fetch]) -> None:
        assert self._writer is not None
        if any(fetch.retractions or fetch.is_recorded for fetch in ended):
            self._writer.sync()
        if settlements := [fetch.settlement() for fetch in ended]:
            accepted = self._frontier.settle(settlements, self._ordering.merge)
            self._recent.add(settlements)
            self._news.settled = [fetch for fetch, ok in zip(ended, accepted, strict=True) if ok]
        if time.monotonic() >= self._next_reaping:
            self._reap()
        if (answers := self._answers.poll()) is not None:
            self._scorer.follow_answers(answers)
            self.ranking.follow_answers(self._scorer.steering_answers)
        self._learning.step(urgently=self._crawl.options.strict_order)
        if self._session.in_doubt:
            self._session.in_doubt = False
            self.seen.forget()
            self._answers.forget()
            self._recent.redo(self._frontier, self._ordering.merge)

    def demand(self, held: int) -> Demand:
        progress = self._session.progress
        if self._capacity is not None and progress.queued > self._capacity:
            self._frontier.trim(self._capacity)
        wanted = 0 if self.ranking.behind else max(0, self._room(progress) - held)
        wanted = self._outage_wait.limit(wanted)
        floors = [extension.floor() for extension in self._extensions]
        if wanted:
            floors.append(self._policy.floor(progress))
        highest = max((floor for floor in floors if floor is not None), default=None)
        return Demand(wanted, highest, self._policy.ahead(progress))

    def is_over(self, batch: Batch, idle: bool) -> bool:
        progress = batch.progress
        if batch.leases:  # they may be seeds that the plan has just gained
            self._news.plan = self._plan.poll()
        if progress.run != self._crawl.run:
            return True
        if idle and progress.drained:
            return not any(extension.has_more() for extension in self._extensions)
        return idle and any(extension.is_over(progress) for extension in self._extensions)

    def after_round(self) -> bool:
        news, self._news = self._news, _News()
        if news.plan is not None:
            self._plan.follow(news.plan)
        self._learning.adopt()
        for fetch in news.settled:
            self.seen.learn(fetch)
        return self.ranking.behind

    def item(self, lease: Lease) -> Fetch:
        fetch = Fetch.of(lease, self._crawl.run, self._crawl.now())
        self._requests.turns.expect(fetch)
        return fetch

    def abandon(self) -> None:
        self._requests.abandon()
        self._pool.dismiss()

    async def end(self, failed: bool) -> None:
        await self._pool.close()
        if self._renderer:
            await self._renderer.close()
        await self._requests.fetcher.close()
        if not failed:
            await self._session.call(self._learning.leave)
            for extension in self._extensions:
                await self._session.call(extension.leave)

    def leave(self, failed: bool) -> None:
        try:
            self._frontier.leave(self._session.worker_id)
        finally:
            if self._writer is not None:
                # All that was settled is on disk already.
                with suppress(OSError):
                    self._writer.close()

    def _room(self, progress: Progress) -> int:
        """The leases to hold. Shells that wait for the browser leave their places to other pages."""
        options, room = self._crawl.options, self._policy.in_flight(progress)
        if self._renderer is None or options.strict_order or options.render == "always":
            return room
        return min(options.concurrency, room + min(self._renderer.busy, MAX_SHELLS_ASIDE))

    def _reap(self) -> None:
        """Release the leases of workers that died in this folder, which shows long before they expire."""
        self._next_reaping = time.monotonic() + beat_interval(self._session.lease_time)
        for dead in reap(self._crawl.folder):
            self._frontier.leave(dead, crashed=True)


def _append(writer: SegmentWriter, fetch: Fetch) -> None:
    if fetch.ahead and (members := fetch.ahead.members(fetch.record, fetch.exchange)):
        fetch.record.payload_digest = members.payload_digest
        writer.append_members(fetch.record, members.request, members.response)
    else:
        writer.append(fetch.record, fetch.exchange)
