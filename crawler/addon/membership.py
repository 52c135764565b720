"""How a worker joins the project's frontier, and how it leaves."""

import fcntl
import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from scenthound.errors import ScenthoundError, UsageError
from scenthound.frontier.connect import connect
from scenthound.frontier.contract import Frontier, State
from scenthound.frontier.parking import start_afresh
from scenthound.frontier.shared import Value
from scenthound.worker.identity import new_id
from scenthound.worker.plan import read_plan

from .connection import command
from .policy import Policy

logger = logging.getLogger(__name__)

NO_BUDGET = 10**14
#: What the queued requests' scores are by; empty for their priorities.
TOPIC = Value("topic", str)


class Membership:
    """One worker's place in the frontier. The first to join and the last to leave may empty it."""

    def __init__(self, policy: Policy) -> None:
        self.policy, self.id = policy, new_id()
        self.client: Any = policy.redis() if policy.in_redis else None
        if self.client is None:
            policy.path.parent.mkdir(parents=True, exist_ok=True)

    def connect(self) -> Frontier:
        return connect(path=self.policy.path, redis=self.client, name=self.policy.name)

    def check(self) -> None:
        """Raise if the frontier cannot be reached, or is not the add-on's to use."""
        with closing(self.connect()) as frontier:
            if not frontier.open():
                return
            if read_plan(frontier):
                name = self.policy.name
                raise ScenthoundError(f"{name!r} names a focused crawl: set SCENTHOUND_NAME to another")
            progress = frontier.status().progress
            if progress.run and (progress.workers or not self.policy.flush_on_start):
                self._check_topic(frontier)

    def join(self, frontier: Frontier) -> str:
        """Open the frontier, and return the run."""
        policy = self.policy
        with self._alone():
            frontier.open(self.id)
            if policy.flush_on_start and frontier.status().progress.workers:
                logger.info("SCHEDULER_FLUSH_ON_START is not applied, as other workers are running")
            elif policy.flush_on_start:
                frontier.destroy()
                frontier.close()
                frontier.open(self.id)
            progress = frontier.status().progress
            if progress.run:
                self._check_topic(frontier)
            elif policy.topic:
                TOPIC.write(frontier, policy.topic)
            run = progress.run
            if not run or (progress.drained and progress.spent and not progress.workers):
                # Start requests are queued once in a run, however many workers yield them.
                run = str(int(run or 0) + 1)
                frontier.begin_run(run, NO_BUDGET)
            if not progress.workers:
                start_afresh(frontier)
            if progress.state is State.STOPPED:
                frontier.set_state(State.RUNNING)
            frontier.set_pace(policy.delay, policy.host_concurrency)
            frontier.heartbeat(self.id, policy.lease_time)
        return run

    def leave(self, frontier: Frontier, failed: bool) -> None:
        with self._alone():
            frontier.leave(self.id)
            if not (failed or self.policy.persist or frontier.status().progress.workers):
                frontier.destroy()

    def _check_topic(self, frontier: Frontier) -> None:
        if (theirs := TOPIC.get(frontier) or "") != self.policy.topic:
            raise UsageError(
                f"the frontier {self.policy.name!r} is ordered by "
                f"{f'the topic {theirs!r}' if theirs else 'priority, with no topic'}: give the same "
                "SCENTHOUND_TOPIC, another SCENTHOUND_NAME, or SCHEDULER_FLUSH_ON_START to begin again"
            )

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Workers join and leave one at a time, so that none empties the frontier under another."""
        if self.client is None:
            with open(self.policy.path.with_suffix(".lock"), "a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                yield
            return
        key, run = f"scenthound:door:{self.policy.name}", partial(command, self.client, lambda: True)
        while not run("SET", key, self.id, "NX", "PX", int(self.policy.lease_time * 1000)):
            time.sleep(0.02)
        try:
            yield
        finally:
            if run("GET", key) == self.id.encode():
                run("DEL", key)
