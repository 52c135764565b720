"""Every use of the engine's private parts. Tests fail if a Scrapy release changes them."""

from scrapy.crawler import Crawler


def wake(crawler: Crawler) -> None:
    """Have the engine ask the scheduler now. Left alone, an idle engine asks every five seconds."""
    slot = crawler.engine._slot
    if slot is not None and slot.closing is None:
        slot.nextcall.schedule()


def is_closing(crawler: Crawler) -> bool:
    """The engine starts no more requests, and only waits for those under way."""
    slot = crawler.engine._slot
    return slot is None or slot.closing is not None
