"""Have the leases that a host has lent ahead take their turns at it."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from scenthound.extract.interstitials import is_suspect
from scenthound.fetching.fetch import Fetch


class _Line:
    """One host's fetches in this worker."""

    def __init__(self, width: int) -> None:
        self._width = width
        self.held: set[Fetch] = set()
        #: Those that were lent ahead, and have had no turn yet.
        self.early: set[Fetch] = set()
        #: Those whose answer may have been a failure. Until that is decided, early ones wait.
        self.doubtful: set[Fetch] = set()
        #: Early ones that were lent before a failure, of which the frontier did not know.
        self.recalled: set[Fetch] = set()
        self.taking: set[Fetch] = set()
        self._waiting: dict[Fetch, asyncio.Future[None]] = {}

    async def enter(self, fetch: Fetch) -> None:
        turn = self._waiting[fetch] = asyncio.get_running_loop().create_future()
        self.advance()
        await turn

    def leave(self, fetch: Fetch) -> None:
        self._waiting.pop(fetch, None)
        self.taking.discard(fetch)
        self.advance()

    def advance(self) -> None:
        for fetch, turn in list(self._waiting.items()):
            if len(self.taking) >= self._width:
                break
            if not (turn.cancelled() or (self.doubtful and fetch in self.early)):
                del self._waiting[fetch]
                self.taking.add(fetch)
                turn.set_result(None)


class Turns:
    """Keeps to `width` requests at a host, where the frontier has lent this worker more of its URLs."""

    def __init__(self, width: int, may_hurry: Callable[[str], bool]) -> None:
        """`may_hurry` tells whether a URL may follow the last response with no pause."""
        self._width, self._may_hurry = width, may_hurry
        self._lines: dict[str, _Line] = {}

    def expect(self, fetch: Fetch) -> None:
        """Take note of a new lease."""
        host = fetch.lease.entry.host
        line = self._lines.get(host) or self._lines.setdefault(host, _Line(self._width))
        line.held.add(fetch)
        if fetch.lease.ahead:
            line.early.add(fetch)

    @asynccontextmanager
    async def take(self, fetch: Fetch) -> AsyncIterator[None]:
        """Wait for a turn, unless the fetch has one. One that was lent ahead in vain is requeued."""
        line = self._lines.get(fetch.lease.entry.host)
        if line is None or fetch in line.taking:
            yield
            return
        try:
            await line.enter(fetch)
            if fetch in line.early and (fetch in line.recalled or not self._may_hurry(fetch.record.url)):
                fetch.requeue()
            line.early.discard(fetch)
            yield
        finally:
            if fetch in line.held and _may_have_failed(fetch):
                line.doubtful.add(fetch)
            line.leave(fetch)

    def release(self, fetch: Fetch) -> None:
        """Forget a fetch that is about to be settled."""
        if (line := self._lines.get(host := fetch.lease.entry.host)) is None:
            return
        for fetches in (line.held, line.early, line.doubtful, line.recalled):
            fetches.discard(fetch)
        if fetch.setback is not None or fetch.block:
            line.recalled |= line.early
        line.advance()
        if not line.held:
            del self._lines[host]


def _may_have_failed(fetch: Fetch) -> bool:
    if fetch.contact is None or (status := fetch.record.status) in (404, 410):
        return False
    return not 0 < status < 400 or is_suspect(fetch.body, fetch.headers)
