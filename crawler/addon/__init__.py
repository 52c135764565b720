"""One line gives any Scrapy project's own spiders the shared frontier:

ADDONS = {"scenthound.crawler.addon.FrontierAddon": 0}
"""

import logging
from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.misc import load_object
from scrapy_redis import defaults

from scenthound.errors import ScenthoundError, UsageError

from .. import settings as checkout
from ..other_spiders import OtherSpiders
from .connection import AnyRedis
from .leftovers import check_leftovers
from .membership import Membership
from .policy import SLOT, Policy, topic_of

SCHEDULER = f"{__name__}.scheduler.SharedScheduler"
ROBOTS = f"{__name__}.robots.SharedRobots"
RETRIES = f"{__name__}.retries.OutlastFaults"
ITEMS = f"{__name__}.items.RedisItems"
JUDGE, TRACE = f"{__name__}.topic.JudgeResponses", f"{__name__}.topic.TraceRequests"
STOCK_ROBOTS = "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware"
SCRAPY_REDIS_ITEMS = "scrapy_redis.pipelines.RedisPipeline"


class FrontierAddon:
    """The Scrapy add-on. It installs the scheduler, the downloader middlewares and the item pipeline."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        _prepare_process()  # a RedisSpider makes its client before `update_settings`
        try:
            check_leftovers(settings, SCHEDULER)
        except UsageError as error:
            # Scrapy has no handler around this hook, and would print a traceback for anything else.
            raise SystemExit(f"scenthound: {error}") from None

    def update_settings(self, settings: Settings) -> None:
        _prepare_process()
        if settings["SCHEDULER"] == checkout.SCHEDULER:  # a spider that is run in Scenthound's own folder
            OtherSpiders(self.crawler).update_settings(settings)
            settings.set("SCHEDULER", SCHEDULER, "project")
        check_leftovers(settings, SCHEDULER, self.crawler.spidercls)
        if self.crawler.spider is not None:
            # Now, since the engine would bury a wrong address or password under errors of its own.
            Membership(Policy.of(settings, self.crawler.spider)).check()
        settings.set("SCHEDULER", SCHEDULER, "addon")
        # Leased requests have had their wait, so they pass through a slot that adds none.
        slots = settings.getdict("DOWNLOAD_SLOTS") | {SLOT: {"delay": 0, "concurrency": 10**6}}
        settings.set("DOWNLOAD_SLOTS", slots, settings.getpriority("DOWNLOAD_SLOTS") or 0)
        if settings.getbool("ROBOTSTXT_OBEY"):
            _replace(settings, "DOWNLOADER_MIDDLEWARES", STOCK_ROBOTS, ROBOTS, 100)
        # Just outside RetryMiddleware, at 550.
        settings.setdefault_in_component_priority_dict("DOWNLOADER_MIDDLEWARES", load_object(RETRIES), 540)
        if topic_of(settings):
            # Next to the engine, where each sees what the project's own middlewares have left.
            settings.setdefault_in_component_priority_dict("DOWNLOADER_MIDDLEWARES", load_object(JUDGE), 1)
            settings.setdefault_in_component_priority_dict("SPIDER_MIDDLEWARES", load_object(TRACE), 1)
        pipelines = settings.getdict("ITEM_PIPELINES")
        if settings.getbool("SCENTHOUND_PUSH_ITEMS") or pipelines.get(SCRAPY_REDIS_ITEMS) is not None:
            _replace(settings, "ITEM_PIPELINES", SCRAPY_REDIS_ITEMS, ITEMS, 1000)


def _prepare_process() -> None:
    if defaults.REDIS_CLS is AnyRedis.__base__:
        defaults.REDIS_CLS = AnyRedis
    for name in ("asyncio", "twisted"):
        logging.getLogger(name).addFilter(_in_one_line)


def _in_one_line(record: logging.LogRecord) -> bool:
    """Scrapy leaves a failure to start to the event loop, which would log a traceback for ours too."""
    if record.exc_info and isinstance(error := record.exc_info[1], ScenthoundError):
        record.name, record.msg, record.args, record.exc_info = __name__, "Scenthound: %s", (error,), None
    return True


def _replace(settings: Settings, name: str, old: str, new: str, default_place: int) -> None:
    components = settings.getdict(name)
    place = components.get(old, components.get(load_object(old), default_place))
    settings.set_in_component_priority_dict(name, load_object(old), None)
    settings.set_in_component_priority_dict(name, load_object(new), place)
