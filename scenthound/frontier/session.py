"""A worker's connection to the frontier, and the thread that keeps its blocking calls off the event loop."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from scenthound.errors import ScenthoundError
from scenthound.frontier.contract import Batch, Frontier, Lease, Progress
from scenthound.frontier.retry import outlast, persistent
from scenthound.frontier.shared import Value
from scenthound.frontier.thread import DaemonThread

T = TypeVar("T")


class Session:
    """One worker's use of an open frontier. Calls wait out an outage, and run in the order of asking."""

    def __init__(
        self,
        frontier: Frontier,
        worker_id: str,
        lease_time: float,
        stopping: Callable[[], bool],
        fail: Callable[[BaseException], None],
    ) -> None:
        """While `stopping`, an outage is not waited out for long. `fail` is told what `call` raises."""
        self.worker_id, self.lease_time, self._fail = worker_id, lease_time, fail
        #: Only for `thread`. On the event loop, go through `call`.
        self.frontier = persistent(frontier, stopping, self._doubt)
        self.thread = DaemonThread("frontier")
        #: The figures as of the latest round of leasing.
        self.progress = Progress()
        #: The back end was away, and may have lost its latest writes.
        self.in_doubt = False
        self._direct, self._stopping, self._leased_at = frontier, stopping, time.monotonic()

    async def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Run something on the frontier's thread."""
        try:
            return await asyncio.get_running_loop().run_in_executor(self.thread, function, *arguments)
        except ScenthoundError as error:
            self._fail(error)
            raise

    async def get(self, value: Value[T]) -> T | None:
        return await self.call(value.get, self.frontier)

    async def put(self, value: Value[T], content: T) -> None:
        await self.call(value.write, self.frontier, content)

    def lease(self, limit: int, floor: float | None, held: Sequence[Lease], ahead: int = 0) -> Batch:
        """On the frontier's thread: lease more. After a gap, as in an outage, first renew the `held` leases.

        Leasing ends those that have expired, and could get to them before the heartbeat does.
        """

        def attempt() -> Batch:
            if (now := time.monotonic()) - self._leased_at > self.lease_time / 2:
                self._direct.heartbeat(self.worker_id, self.lease_time, held)
            batch = self._direct.lease(self.worker_id, limit, self.lease_time, floor, ahead)
            self._leased_at = now
            return batch

        return outlast(attempt, self._stopping, self._doubt)

    def fresh_progress(self) -> Progress:
        """On the frontier's thread: the figures as they are now."""
        return self.frontier.lease(self.worker_id, 0, self.lease_time).progress

    def _doubt(self) -> None:
        self.in_doubt = True
