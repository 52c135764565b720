"""One process of the pool, as its worker sees it. `child.py` is the other side."""

import asyncio
import fcntl
import logging
import os
import subprocess
import sys
from collections import deque
from contextlib import suppress
from typing import IO

from scenthound.pool import wire

logger = logging.getLogger(__name__)

#: After so many seconds without a result, a process gives back all of its jobs but the first.
PATIENCE = 0.5
#: After so many, it is killed.
MAX_SECONDS = 30
_LOOK_INTERVAL = 0.1
#: A worker's event loop hands over many jobs at once, and is then away for a while.
_PIPE_BYTES = 2**20


class Process:
    """Starts at once, and does jobs in the order in which they come."""

    def __init__(self) -> None:
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.child", str(2 * MAX_SECONDS)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": path},
            start_new_session=True,  # Ctrl-C asks the worker to finish its pages
        )
        self.pid = self._child.pid
        self.has_started = self.has_failed = False
        self._is_dismissed = False
        #: The time that its jobs have taken. Whoever reads it may reset it.
        self.seconds = 0.0
        self._waiting: deque[asyncio.Future[bytes | None]] = deque()
        self._input: asyncio.WriteTransport | None = None
        # For the present job. It is added up look by look, so that time in which the worker itself was busy
        # or suspended does not count.
        self._waited = 0.0
        self._watch: asyncio.TimerHandle | None = None
        self._task = asyncio.create_task(self._converse())

    @property
    def is_ready(self) -> bool:
        return self.has_started and not self._is_dismissed and self._waited <= PATIENCE

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    @property
    def has_ended(self) -> bool:
        return self._task.done()

    async def do(self, job: bytes) -> bytes | None:
        """The result. It is empty if the process failed at this job, and None if it never got to it."""
        assert self._input is not None
        result: asyncio.Future[bytes | None] = asyncio.get_running_loop().create_future()
        self._waiting.append(result)
        if not self._input.is_closing():  # else it has died, which `_converse` is about to see
            self._input.writelines((wire.JOB.pack(len(job)), job))
        self._watch = self._watch or asyncio.get_running_loop().call_later(_LOOK_INTERVAL, self._look)
        return await result

    def dismiss(self) -> None:
        """It holds nothing that could be lost, so it is killed."""
        self._is_dismissed = True
        self._child.kill()

    async def ended(self) -> None:
        await self._task

    async def _converse(self) -> None:
        loop, results, output = asyncio.get_running_loop(), asyncio.StreamReader(_PIPE_BYTES), None
        try:
            self._input, _ = await loop.connect_write_pipe(asyncio.Protocol, _widened(self._child.stdin))
            protocol = asyncio.StreamReaderProtocol(results)
            output, _ = await loop.connect_read_pipe(lambda: protocol, _widened(self._child.stdout))
            while True:
                length, seconds = wire.RESULT.unpack(await results.readexactly(wire.RESULT.size))
                self._answer(await results.readexactly(length))
                self.seconds += seconds
                self._waited, self.has_started = 0.0, True
        except (asyncio.IncompleteReadError, OSError):
            self._fail("died")
        finally:
            self.dismiss()
            self._answer(b"")
            self._give_back(0)
            if self._watch:
                self._watch.cancel()
            if self._input and not self._input.is_closing():
                self._input.abort()
            if output:
                output.close()
            self._child.wait()  # also so that its CPU time counts as the worker's

    def _fail(self, how: str) -> None:
        if not self._is_dismissed:
            logger.warning("a process that reads pages has %s; no page is lost", how)
            self.has_failed = True
            self.dismiss()

    def _answer(self, result: bytes) -> None:
        if self._waiting and not (first := self._waiting.popleft()).done():
            first.set_result(result)

    def _give_back(self, start: int) -> None:
        for result in list(self._waiting)[start:]:
            if not result.done():
                result.set_result(None)

    def _look(self) -> None:
        self._watch = None
        if not self._waiting:
            return
        self._watch = asyncio.get_running_loop().call_later(_LOOK_INTERVAL, self._look)
        self._waited += _LOOK_INTERVAL
        if self._waited > MAX_SECONDS:
            self._fail("hung")
        elif self._waited > PATIENCE:
            self._give_back(1)


def _widened(pipe: IO[bytes] | None) -> IO[bytes]:
    assert pipe is not None
    if sys.platform == "linux":
        with suppress(OSError):  # the user's pipes have used up their allowance
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return pipe
