"""Decide where a page is read, and how many processes a worker has for that."""

import asyncio
import logging
import math
import time
from collections.abc import Callable

import msgspec

from scenthound.extract.page import Page
from scenthound.extract.reading import is_document, is_slow
from scenthound.pool import wire
from scenthound.pool.ahead import Ahead
from scenthound.pool.cpus import usable_cpus
from scenthound.pool.jobs import Job
from scenthound.pool.process import Process

logger = logging.getLogger(__name__)

#: The event loop's own part of a page keeps no more than this many busy.
MAX_PROCESSES = 3
#: The need is reviewed after this many seconds of reading, which is about what it costs to start a process.
REVIEW_AFTER = 0.3
#: The first process starts if reading took this share of the time, and another if each was at work for that.
BUSY, SATURATED = 0.1, 0.9
#: And only if this much of a core is free. Else it would bring nothing but its own start and cold caches.
SPARE = 0.5
#: Processes that have not been needed for this many seconds are ended.
IDLE_SECONDS = 120.0


def pool_size(workers: int) -> int:
    """The most processes for each of so many workers on this machine. On one core they would only cost."""
    cores = usable_cpus() / workers
    return min(MAX_PROCESSES, math.ceil(cores)) if cores >= 1.5 else 0


class Pool:
    """Reads a worker's pages: in the worker until that keeps it busy, and then in other processes."""

    def __init__(
        self,
        size: int,
        has_other_work: Callable[[], bool] = lambda: True,
        cores: float = math.inf,
        is_judging: Callable[[], bool] | None = None,
    ) -> None:
        """Unless the worker `has_other_work`, it would only wait for a process, and so reads for itself.

        While the run `is_judging`, that takes one of the `cores`.
        """
        self._size, self._has_other_work = size, has_other_work
        self._cores, self._is_judging = cores, is_judging
        self.processes: list[Process] = []
        self._seconds = self._cpu = 0.0  # of reading in the worker, since the last review
        self._reviewed_at = self._needed_at = time.monotonic()
        self._worker_cpu = time.process_time()  # at the last review
        self._failures, self._no_start_before = 0, 0.0

    async def read(self, job: Job) -> tuple[Page, Ahead | None]:
        """The same page wherever it is read, with what else a process has worked out for it."""
        self._review()
        if is_document(job.body, job.headers):  # it gets a process of its own, with tighter limits
            return await asyncio.to_thread(job.read), None
        is_long, is_crowded = is_slow(job.body, job.headers), self._has_other_work()
        while (is_long or is_crowded) and (ready := [one for one in self.processes if one.is_ready]):
            try:
                answer = await min(ready, key=lambda one: one.backlog).do(wire.encode_job(job))
                if answer is None:
                    continue
                result = wire.decode_result(answer)
            except (UnicodeError, msgspec.DecodeError):  # the job cannot be sent, or has failed
                return await asyncio.to_thread(job.read), None
            return result.page, Ahead(job, result)
        page, seconds, cpu = await asyncio.to_thread(_timed, job) if is_long else _timed(job)
        if is_crowded:
            self._seconds, self._cpu = self._seconds + seconds, self._cpu + cpu
        return page, None

    def dismiss(self) -> None:
        """End the processes for good. The worker reads what they had, and all that follows."""
        self._size = 0
        for process in self.processes:
            process.dismiss()

    async def close(self) -> None:
        self.dismiss()
        await asyncio.gather(*(process.ended() for process in self.processes))

    def _review(self) -> None:
        now = time.monotonic()
        for process in [one for one in self.processes if one.has_ended]:
            self.processes.remove(process)
            if process.has_failed:
                self._back_off()
        for process in self.processes[self._most() :]:
            process.dismiss()
        pooled = sum(process.seconds for process in self.processes)
        is_overdue = bool(self.processes) and now - self._reviewed_at > IDLE_SECONDS
        if self._cpu < REVIEW_AFTER and pooled < 5 * REVIEW_AFTER and not is_overdue:
            return
        elapsed, worker_cpu = max(now - self._reviewed_at, 1e-9), time.process_time()
        share = (self._seconds + pooled) / elapsed
        spare = self._cores - (worker_cpu - self._worker_cpu + pooled) / elapsed
        self._seconds = self._cpu = 0.0
        self._reviewed_at, self._worker_cpu = now, worker_cpu
        for process in self.processes:
            process.seconds = 0.0
        if share >= BUSY:
            self._needed_at = now
            is_saturated = share >= SATURATED * len(self.processes) and spare >= SPARE
            if not self.processes or (is_saturated and all(one.has_started for one in self.processes)):
                self._grow()
        elif now - self._needed_at > IDLE_SECONDS:
            for process in self.processes:
                process.dismiss()

    def _most(self) -> int:
        """Beside a judging, a process with no core of its own would add nothing but its memory."""
        if self._is_judging and self._is_judging():
            return int(min(self._size, max(0, self._cores - 2)))  # the worker has one too
        return self._size

    def _grow(self) -> None:
        if len(self.processes) < self._most() and time.monotonic() >= self._no_start_before:
            try:
                self.processes.append(Process())
            except OSError as error:
                logger.warning("no process for reading pages could be started: %s", error)
                self._back_off()

    def _back_off(self) -> None:
        self._no_start_before = time.monotonic() + 4 ** min(self._failures, 6) - 1
        self._failures += 1


def _timed(job: Job) -> tuple[Page, float, float]:
    """The page, and the seconds that reading it took by the clock and of CPU."""
    began, cpu = time.monotonic(), time.thread_time()
    return job.read(), time.monotonic() - began, time.thread_time() - cpu
