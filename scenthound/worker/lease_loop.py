"""The lease loop: rounds of settling what has ended and leasing more, for the spider and for the add-on.

A round runs on the frontier's thread and takes all that ended during the round before, so a busy worker
makes few disk syncs and round trips for many pages.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, NamedTuple, Protocol, TypeVar

from scenthound.errors import ScenthoundError
from scenthound.fetching.leased import Leased
from scenthound.fetching.retry_policy import RetryPolicy
from scenthound.frontier.contract import Batch, Lease, State
from scenthound.frontier.session import Session
from scenthound.outcomes import Outcome
from scenthound.worker.heartbeat import Heartbeat
from scenthound.worker.lifecycle import Lifecycle, StopReason
from scenthound.worker.quarantine import Quarantine, is_culprit
from scenthound.worker.waiting import ParkedHosts

Item = TypeVar("Item", bound=Leased)

#: How long a worker that is stopping waits for responses.
GRACE = 5.0
SHORTEST_REST, LONGEST_REST = 0.01, 0.25
WATCH_INTERVAL = 0.05
#: A round costs about as much as a page. So a worker with at least this many leases waits for this share of
#: them to end, for at most this many seconds.
MANY_LEASES, WORTH_A_ROUND, LONGEST_GATHERING = 16, 1 / 3, 0.03


class Demand(NamedTuple):
    """What to lease in one round."""

    limit: int
    floor: float | None = None  # the lowest priority that is wanted
    ahead: int = 0  # the leases to hold even if their hosts are busy


class Work(Protocol[Item]):
    """What a lease loop leases for. The loop calls these in the order in which they stand here."""

    def begin(self) -> None:
        """On the frontier's thread: prepare for the first round."""

    async def before_round(self, ended: Sequence[Item]) -> None:
        """Prepare to settle `ended`."""

    def settle(self, ended: Sequence[Item]) -> None:
        """On the frontier's thread: make the results of `ended` safe, then settle them. It may be empty."""

    def demand(self, held: int) -> Demand:
        """On the frontier's thread: what to lease, beside the `held` leases."""

    def is_over(self, batch: Batch, idle: bool) -> bool:
        """On the frontier's thread: whether this worker is done. It is `idle` if it holds no lease."""

    def after_round(self) -> bool:
        """Take in what the round found. Return whether the next should follow with no rest."""

    def item(self, lease: Lease) -> Item:
        """The item for a new lease. If it is decided already, it is settled without a request."""

    def abandon(self) -> None:
        """Stop waiting for responses."""

    async def end(self, failed: bool) -> None:
        """After the last round, while the worker is still in the frontier."""

    def leave(self, failed: bool) -> None:
        """On the frontier's thread: leave the frontier."""


class LeaseLoop(Generic[Item]):
    """Holds each lease from leasing to settling. A scheduler takes items by `next` and `commit`s them."""

    def __init__(
        self, session: Session, heartbeat: Heartbeat, life: Lifecycle, work: Work[Item], policy: RetryPolicy
    ) -> None:
        self.session, self.life = session, life
        self._heartbeat, self._work = heartbeat, work
        self._held: set[Item] = set()
        self._ready: deque[Item] = deque()
        self._ended: list[Item] = []
        self._gathering: asyncio.TimerHandle | None = None
        self._quarantine = Quarantine()
        self._parked = ParkedHosts(session.frontier, policy.scale)

    @property
    def held(self) -> int:
        """How many leases it holds."""
        return len(self._held)

    def next(self) -> Item | None:
        """An item whose request may be started."""
        return self._ready.popleft() if self._ready else None

    def commit(self, item: Item) -> None:
        """Have a decided item settled in the next round."""
        item.committed = True
        self._ended.append(item)
        held, news = len(self._held), self.life.news
        if held < MANY_LEASES or len(self._ended) >= held * WORTH_A_ROUND:
            news.set()
        elif self._gathering is None:
            self._gathering = asyncio.get_running_loop().call_later(LONGEST_GATHERING, news.set)

    async def run(self, wake: Callable[[], None], must_stop: Callable[[], StopReason | None]) -> None:
        """Go round until the worker has stopped and settled all. `life` then says why.

        `wake` is called when there are items to start, and once the worker is stopping.
        """
        session, life = self.session, self.life
        beats = asyncio.create_task(self._heartbeat.run(lambda: [item.lease for item in self._held]))
        watch = asyncio.create_task(self._watch(wake, must_stop))
        try:
            await session.call(self._begin)
            await self._go_round(wake)
        except Exception as error:
            life.fail(error)
        finally:
            watch.cancel()
            life.stop(StopReason.DISMISSED)
            self._ready.clear()
            self._work.abandon()
            wake()
            await self._end(beats)

    async def _go_round(self, wake: Callable[[], None]) -> None:
        life, rest = self.life, SHORTEST_REST
        while self._has_work():
            ended = self._take_ended()
            await self._work.before_round(ended)
            held = [item.lease for item in self._held.difference(ended)]
            batch, reason = await self.session.call(self._round, ended, held)
            self._held.difference_update(ended)
            if reason:
                life.stop(reason)
            hurry = self._work.after_round()
            self._take(batch.leases)
            if self._ready:
                wake()
            rest = SHORTEST_REST if ended or batch.leases else min(LONGEST_REST, rest * 1.5)
            if not hurry and self._has_work():
                await self._rest(rest, batch.wait)

    def _take_ended(self) -> list[Item]:
        self.life.news.clear()
        if self._gathering is not None:
            self._gathering.cancel()
        ended, self._ended, self._gathering = self._ended, [], None
        return ended

    def _has_work(self) -> bool:
        return self.life.failure is None and bool(self._held or not self.life.stopping())

    def _take(self, leases: list[Lease]) -> None:
        admitted = self._quarantine.admits(leases, len(self._held)) and not self.life.stopping()
        for lease in leases:
            item = self._work.item(lease)
            self._held.add(item)
            if is_culprit(lease):
                item.finish(Outcome.CRASHED, f"{lease.crashes} workers died while they held it")
            elif not (admitted or item.decided):
                item.requeue()
            if item.decided:
                self.commit(item)
            else:
                self._ready.append(item)

    async def _rest(self, rest: float, due: float | None) -> None:
        # Alone, a worker knows when there can be news. With others, it has to ask.
        seconds = rest if self.session.progress.workers > 1 or not self._held else LONGEST_REST
        news = self.life.news
        timer = asyncio.get_running_loop().call_later(min(seconds, max(0.002, due or seconds)), news.set)
        await news.wait()
        timer.cancel()

    async def _watch(self, wake: Callable[[], None], must_stop: Callable[[], StopReason | None]) -> None:
        while not (reason := self.life.reason or must_stop()):
            await asyncio.sleep(WATCH_INTERVAL)
        self.life.stop(reason)
        while item := self.next():
            item.requeue()
            self.commit(item)
        wake()
        await asyncio.sleep(GRACE)
        self._work.abandon()

    async def _end(self, beats: asyncio.Task[None]) -> None:
        try:
            await self._work.end(self.life.failure is not None)
        except Exception as error:
            self.life.fail(error)
        finally:
            beats.cancel()
            await self._heartbeat.close()
            await self.session.call(self._leave)
            self.session.thread.shutdown(wait=False)

    # On the frontier's thread

    def _begin(self) -> None:
        session = self.session
        session.frontier.heartbeat(session.worker_id, session.lease_time)
        self._work.begin()
        session.progress = session.fresh_progress()

    def _round(self, ended: list[Item], leases: list[Lease]) -> tuple[Batch, StopReason | None]:
        session, held = self.session, len(leases)
        self._parked.record(ended)
        self._work.settle(ended)
        if self.life.stopping():
            return Batch([], None, session.progress), None
        self._parked.lift_due()
        wanted, floor, ahead = self._work.demand(held)
        limit = self._quarantine.limit(wanted, held)
        batch = session.lease(limit, floor, leases, ahead)
        if batch.progress.drained and self._parked.last_try():
            batch.progress = session.fresh_progress()
        session.progress = batch.progress
        if len(batch.leases) >= limit:
            batch.wait = None  # there is no room for the host that falls due
        if batch.progress.state is State.STOPPED:
            return batch, StopReason.STOPPED
        return batch, StopReason.FINISHED if self._work.is_over(batch, not (held or batch.leases)) else None

    def _leave(self) -> None:
        # After a failure this may fail too. The leases then expire, which comes to the same.
        with suppress(ScenthoundError):
            self._work.leave(self.life.failure is not None)
        self.session.frontier.close()
