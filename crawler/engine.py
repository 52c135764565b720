"""Every use of the engine's private parts. Tests fail if a Scrapy release changes them."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress

from scrapy import Request
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.extensions.feedexport import FeedExporter
from scrapy.http import Response
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.defer import aiter_errback, ensure_awaitable
from twisted.python.failure import Failure


def wake(crawler: Crawler) -> None:
    """Have the engine ask the scheduler now. Left alone, an idle engine asks every five seconds."""
    slot = crawler.engine._slot
    if slot is not None and slot.closing is None:
        slot.nextcall.schedule()


def is_closing(crawler: Crawler) -> bool:
    """The engine starts no more requests, and only waits for those under way."""
    slot = crawler.engine._slot
    return slot is None or slot.closing is not None


async def close(crawler: Crawler, reason: str) -> None:
    """Close the spider, once the engine has started: closed earlier, it would never stop."""
    while not (crawler.engine.running or is_closing(crawler)):
        await asyncio.sleep(0.01)
    if not is_closing(crawler):
        await crawler.engine.close_spider_async(reason=reason)


def when_done(crawler: Crawler, callback: Callable[[Request], None]) -> None:
    """Call back once a request is wholly dealt with, item pipelines included. No signal says that."""
    slot = crawler.engine._slot
    assert slot is not None
    remove = slot.remove_request

    def remove_and_tell(request: Request) -> None:
        callback(request)
        remove(request)

    slot.remove_request = remove_and_tell  # type: ignore[method-assign]


def take_output_in_turn(crawler: Crawler) -> None:
    """With CONCURRENT_ITEMS = 1, spare each response the queue and the two tasks that come to the same."""
    scraper = crawler.engine.scraper

    async def take(
        result: Iterable[object] | AsyncIterator[object], request: Request, response: Response | Failure
    ) -> None:
        outputs = result if isinstance(result, AsyncIterator) else as_async_generator(result)
        async for output in aiter_errback(outputs, scraper.handle_spider_error, request, response):
            await scraper._process_spidermw_output_async(output, response)

    if scraper.concurrent_items == 1:
        scraper.handle_spider_output_async = take  # type: ignore[method-assign]


def flush_feeds(crawler: Crawler) -> None:
    """Hand the items that feeds have buffered to the system, where a killed process cannot lose them."""
    if exporter := crawler.get_extension(FeedExporter):
        for slot in exporter.slots:
            if slot.file is not None and not slot.file.closed:
                slot.file.flush()


async def prepare_unfiltered(middleware: DownloaderMiddlewareManager, request: Request) -> None:
    """Let every downloader middleware set the request's proxy and headers, and none keep it back."""
    for method in filter(None, middleware.methods["process_request"]):
        with suppress(IgnoreRequest):
            await ensure_awaitable(middleware._handle_mw_method(method, request=request))
