"""A downloader without slots, since the frontier alone decides when a host may be asked."""

import time
from collections import deque
from collections.abc import Mapping

from scrapy import Request, signals
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from scenthound.fetching.failures import THROTTLING
from scenthound.fetching.fetch import Fetch
from scenthound.fetching.requests import Requests
from scenthound.fetching.responses import supplied_exchange
from scenthound.frontier.contract import Contact
from scenthound.records import Exchange
from scenthound.worker.component import ASIDE, FETCH, REROUTED

from . import engine
from .handler import WIRE

#: How often middlewares may answer a request with another one for the same URL.
MAX_REISSUES = 20


class SlotlessDownloader:
    """Takes each request through the middlewares, within the manners of its lease.

    A request that a middleware gives back for the same URL is sent again, after the host's delay. One for
    another URL counts as a redirect, so that robots.txt, scope and delay apply to that URL too.
    """

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.active: set[Request] = set()
        self.handlers = DownloadHandlers(crawler)
        self.middleware = DownloaderMiddlewareManager.from_crawler(crawler)
        # Whatever the priorities, no middleware may get to fetch a URL before it is admitted.
        methods = self.middleware.methods
        methods["process_request"] = deque(sorted(methods["process_request"], key=_goes_later))
        requests: Requests = crawler.spider.worker.requests  # type: ignore[union-attr]
        requests.aside, self._turns = self._fetch_aside, requests.turns

    def fetch(self, request: Request) -> Deferred[Response | Request]:
        self.active.add(request)
        return deferred_from_coro(self._fetch(request))

    def needs_backout(self) -> bool:
        """Never: a worker leases no more than it may start."""
        return False

    def close(self) -> None:
        pass

    async def _fetch(self, request: Request) -> Response | Request:
        try:
            if FETCH not in request.meta:
                return await self.middleware.download_async(self._download, request)
            async with self._turns.take(request.meta[FETCH]):
                return await self._fetch_in_turn(request, [])
        finally:
            self.active.remove(request)

    async def _fetch_in_turn(self, request: Request, downloaded: list[Response]) -> Response:
        """The middlewares' last word on a request. The handler's responses are added to `downloaded`."""
        url, fetch = request.url, request.meta[FETCH]
        ours = {key: request.meta[key] for key in (FETCH, ASIDE, "verbatim_url") if key in request.meta}

        async def download(request: Request) -> Response:
            if request.url != url:
                return _redirect(url, request.url)
            downloaded.append(await self._download(request))
            return downloaded[-1]

        for _ in range(MAX_REISSUES):
            result = await self.middleware.download_async(download, request)
            if isinstance(result, Request):
                if not _is_same(result.url, url):
                    result = _redirect(url, result.url)
                elif downloaded and downloaded[-1].status in THROTTLING:
                    result = downloaded[-1]  # the host's back-off says when to ask again
                else:
                    request = result.replace(url=url, meta=result.meta | ours)
                    continue
            if fetch.contact is None and not (fetch.decided or {"cached", REROUTED} & set(result.flags)):
                # A middleware that supplies a response may have fetched it, so the host gets its delay.
                fetch.contact, fetch.ended_at = Contact(), time.monotonic()
            result.request = request
            return result
        raise RuntimeError(f"the downloader middlewares asked for it again {MAX_REISSUES} times")

    async def _fetch_aside(
        self, fetch: Fetch, url: str, limit: int, headers: Mapping[str, str] = {}
    ) -> Exchange:
        """Request robots.txt or the like. Middlewares may route it, but not filter it or alter its answer."""
        meta = {FETCH: fetch, ASIDE: limit, "verbatim_url": True, "dont_obey_robotstxt": True}
        request = Request(url, NO_CALLBACK, headers=headers, meta=meta, dont_filter=True)
        downloaded: list[Response] = []
        async with self._turns.take(fetch):
            try:
                response = await self._fetch_in_turn(request, downloaded)
            except IgnoreRequest:
                if not downloaded:
                    await engine.prepare_unfiltered(self.middleware, request)
                    downloaded.append(await self._download(request))
        if downloaded:
            wire: Exchange = downloaded[-1].meta[WIRE]
            return wire
        return supplied_exchange(url, response.status, response.headers.items(), response.body)

    async def _download(self, request: Request) -> Response:
        send, spider = self.crawler.signals.send_catch_log, self.crawler.spider
        send(signals.request_reached_downloader, request=request, spider=spider)
        try:
            response = await self.handlers.download_request_async(request)
            send(signals.response_downloaded, response=response, request=request, spider=spider)
            return response
        finally:
            send(signals.request_left_downloader, request=request, spider=spider)


def _goes_later(method: object) -> bool:
    return not getattr(getattr(method, "__self__", None), "goes_first", False)


def _is_same(other: str, url: str) -> bool:
    """Whether `other` is `url`, perhaps as Scrapy spells it in a new request."""
    return other in (url, Request(url).url)


def _redirect(url: str, target: str) -> Response:
    return Response(url, status=307, headers={"Location": target}, flags=[REROUTED])
