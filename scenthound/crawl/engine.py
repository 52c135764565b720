"""Run one worker in this process, on Scrapy's engine."""

import gc
import logging
import os
import resource
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from scrapy.crawler import AsyncCrawlerProcess, CrawlerProcessBase
from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from scenthound.crawl.scrapy_settings import check_settings, choose_event_loop
from scenthound.errors import ScenthoundError
from scenthound.worker.crawl import Crawl
from scenthound.worker.memory import releasing_large_blocks
from scenthound.worker.worker import MakeWorker

SPIDER = "scenthound.spiders.focused.FocusedSpider"
SIGNALS = (signal.SIGINT, signal.SIGTERM)
OPEN_FILES = 8192


def run_worker(
    crawl: Crawl,
    settings: Settings,
    process: CrawlerProcessBase | None = None,
    dismissed: threading.Event | None = None,
    make_worker: MakeWorker | None = None,
) -> bool:
    """Return whether it was interrupted, and raise what made it fail."""
    dismissed = dismissed or threading.Event()
    with _stopping_on_signals(dismissed):
        check_settings(settings)
        if process is None:
            choose_event_loop(settings)
            process = AsyncCrawlerProcess(settings)
        # Scrapy filters at the handler, after it has made several records for each page.
        logging.getLogger("scrapy").setLevel(settings["LOG_LEVEL"])
        crawler = process.create_crawler(load_object(SPIDER))
        started = process.crawl(crawler, crawl=crawl, dismissed=dismissed, make_worker=make_worker)
        _tune_process()
        with releasing_large_blocks():
            process.start(install_signal_handlers=False)
    gc.freeze()  # else leaving the interpreter would search all that the worker knew for cycles
    if error := started.exception():  # type: ignore[attr-defined]
        if isinstance(error, ScenthoundError):
            raise error
        raise ScenthoundError(f"Scrapy could not start: {type(error).__name__}: {error}")
    if failure := crawler.spider.worker.life.failure:  # type: ignore[union-attr]
        raise failure
    return bool(crawler.stats.get_value("finish_reason") != "finished")


@contextmanager
def _stopping_on_signals(dismissed: threading.Event) -> Iterator[None]:
    """The first signal stops the worker cleanly. The second ends the process, whatever it is waiting for."""

    def dismiss(*_: object) -> None:
        for number in SIGNALS:
            signal.signal(number, _end_at_once)
        dismissed.set()

    on_main_thread = threading.current_thread() is threading.main_thread()
    handlers = {number: signal.signal(number, dismiss) for number in SIGNALS if on_main_thread}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _end_at_once(number: int, _: object) -> None:
    # As after any crash, what was not settled is leased again, so nothing needs cleaning up but the cursor.
    with suppress(OSError):
        cursor = b"\x1b[?25h\n" if os.isatty(2) else b""
        os.write(2, cursor + b"scenthound: ended at once; the same command resumes\n")
    os._exit(128 + number)


def _tune_process() -> None:
    # Nearly all of a page's objects die by reference count, so frequent collections find nothing.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    # The frontier's thread lets go of the interpreter at every query, and waits this long to get it back.
    sys.setswitchinterval(0.001)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
