"""Send the requests of a fetch's turn at its host, and keep what they showed about the host."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Protocol

from scenthound.fetching.fetch import Fetch
from scenthound.fetching.fetcher import AbandonedError, Fetcher
from scenthound.fetching.memory import DOWNLOADING, READING, Room
from scenthound.fetching.turns import Turns
from scenthound.frontier.contract import Contact
from scenthound.records import Exchange
from scenthound.web.proxies import Proxy

#: Requests a URL, with a limit on its size and with headers.
Get = Callable[[str, int, Mapping[str, str]], Awaitable[Exchange]]


class Aside(Protocol):
    """Requests a URL other than the fetch's own, such as robots.txt, with a limit on its size."""

    async def __call__(
        self, fetch: Fetch, url: str, limit: int, headers: Mapping[str, str] = ...
    ) -> Exchange: ...


class Requests:
    """One worker's requests in flight."""

    def __init__(
        self,
        fetcher: Fetcher,
        delay: Callable[[str], float],
        stopping: Callable[[], bool],
        host_concurrency: int = 1,
    ) -> None:
        """`delay` gives the seconds that must lie between two requests to a URL's host."""
        self.fetcher, self._delay, self._stopping = fetcher, delay, stopping
        #: The downloader takes a turn around the middlewares, which may make requests in their own way.
        self.turns = Turns(host_concurrency, lambda url: not (delay(url) or stopping()))
        #: Scrapy's downloader replaces it, so that users' middlewares see these requests too.
        self.aside: Aside = self.send
        self._under_way: set[asyncio.Timeout] = set()
        self._abandoned = False
        #: A fetch with a large body holds room in these until `release`.
        self._downloading, self.reading = Room(DOWNLOADING), Room(READING)

    async def send(
        self,
        fetch: Fetch,
        url: str,
        limit: int | None,
        headers: Mapping[str, str] = {},
        proxy: Proxy | None = None,
        fetcher: Fetcher | None = None,
    ) -> Exchange:
        """Make one request. If it is not the first of the turn, wait for the host's delay before it.

        `fetcher` is for one that has an address guard of its own.
        """
        delay = self._delay(fetch.record.url)
        if fetch.contact is not None and not fetch.is_rendering:
            await self._wait_until(fetch.ended_at + delay)
        if self._abandoned:
            raise AbandonedError
        began = time.monotonic()
        fetch.contact = contact = Contact()
        fetch.count("requests")
        try:
            async with asyncio.timeout(None) as escape:
                self._under_way.add(escape)
                make_room = partial(self._downloading.take, fetch)
                exchange = await (fetcher or self.fetcher).fetch(url, headers, limit, proxy, make_room, delay)
        except TimeoutError:
            raise AbandonedError from None
        finally:
            self._under_way.discard(escape)
            fetch.ended_at = time.monotonic()
            contact.latency = fetch.ended_at - began
        fetch.count("bytes", len(exchange.body))
        return exchange

    @asynccontextmanager
    async def one_visit(self, fetch: Fetch) -> AsyncIterator[Get]:
        """Lend the fetch's turn to a browser. The host's delay then counts from the last of its requests."""
        if self._abandoned:
            raise AbandonedError
        contact, fetch.is_rendering = fetch.contact, True
        try:
            async with asyncio.timeout(None) as escape:
                self._under_way.add(escape)
                async with self.turns.take(fetch):
                    yield partial(self.aside, fetch)
        except TimeoutError:
            raise AbandonedError from None
        finally:
            self._under_way.discard(escape)
            fetch.contact, fetch.is_rendering = contact or fetch.contact, False

    def release(self, fetch: Fetch) -> None:
        """Give back the room and the place in line of a fetch that is written."""
        self.turns.release(fetch)
        self._downloading.give_back(fetch)
        self.reading.give_back(fetch)

    def abandon(self) -> None:
        """End all requests, present and future, with AbandonedError."""
        if not self._abandoned:
            self._abandoned = True
            for escape in self._under_way:
                escape.reschedule(asyncio.get_running_loop().time())

    async def _wait_until(self, due: float) -> None:
        while (left := due - time.monotonic()) > 0:
            if self._stopping():
                raise AbandonedError
            await asyncio.sleep(min(left, 0.1))
