"""Every use of the engine's private parts. Tests fail if a Scrapy release changes them."""

from collections.abc import Callable

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter


def wake(crawler: Crawler) -> None:
    """Have the engine ask the scheduler now. Left alone, an idle engine asks every five seconds."""
    slot = crawler.engine._slot
    if slot is not None and slot.closing is None:
        slot.nextcall.schedule()


def is_closing(crawler: Crawler) -> bool:
    """The engine starts no more requests, and only waits for those under way."""
    slot = crawler.engine._slot
    return slot is None or slot.closing is not None


def when_done(crawler: Crawler, callback: Callable[[Request], None]) -> None:
    """Call back once a request is wholly dealt with, item pipelines included. No signal says that."""
    slot = crawler.engine._slot
    assert slot is not None
    remove = slot.remove_request

    def remove_and_tell(request: Request) -> None:
        callback(request)
        remove(request)

    slot.remove_request = remove_and_tell  # type: ignore[method-assign]


def flush_feeds(crawler: Crawler) -> None:
    """Hand the items that feeds have buffered to the system, where a killed process cannot lose them."""
    if exporter := crawler.get_extension(FeedExporter):
        for slot in exporter.slots:
            if slot.file is not None and not slot.file.closed:
                slot.file.flush()
