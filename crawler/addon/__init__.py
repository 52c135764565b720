"""One line gives any Scrapy project's own spiders the shared frontier:

ADDONS = {"scenthound.crawler.addon.FrontierAddon": 0}
"""

from contextlib import closing
from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings, Settings
from scrapy.utils.misc import load_object

from scenthound.errors import ScenthoundError, UsageError
from scenthound.frontier.connect import connect

from .leftovers import check_leftovers
from .policy import SLOT, Policy

SCHEDULER = f"{__name__}.scheduler.SharedScheduler"
ROBOTS = f"{__name__}.robots.SharedRobots"
ITEMS = f"{__name__}.items.RedisItems"
STOCK_ROBOTS = "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware"
SCRAPY_REDIS_ITEMS = "scrapy_redis.pipelines.RedisPipeline"


class FrontierAddon:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        try:
            check_leftovers(settings, SCHEDULER)
        except UsageError as error:
            # Scrapy has no handler around this hook, and would print a traceback for anything else.
            raise SystemExit(f"scenthound: {error}") from None

    def update_settings(self, settings: Settings) -> None:
        check_leftovers(settings, SCHEDULER, self.crawler.spidercls)
        if self.crawler.spider is not None:
            _check_redis(Policy.of(settings, self.crawler.spider))
        settings.set("SCHEDULER", SCHEDULER, "addon")
        # Leased requests have had their wait, so they pass through a slot that adds none.
        slots = settings.getdict("DOWNLOAD_SLOTS") | {SLOT: {"delay": 0, "concurrency": 10**6}}
        settings.set("DOWNLOAD_SLOTS", slots, settings.getpriority("DOWNLOAD_SLOTS") or 0)
        if settings.getbool("ROBOTSTXT_OBEY"):
            _replace(settings, "DOWNLOADER_MIDDLEWARES", STOCK_ROBOTS, ROBOTS, 100)
        pipelines = settings.getdict("ITEM_PIPELINES")
        if settings.getbool("SCENTHOUND_PUSH_ITEMS") or pipelines.get(SCRAPY_REDIS_ITEMS) is not None:
            _replace(settings, "ITEM_PIPELINES", SCRAPY_REDIS_ITEMS, ITEMS, 1000)


def _check_redis(policy: Policy) -> None:
    """Before the engine is built, which would bury a wrong address or password under errors of its own."""
    if policy.in_redis:
        try:
            with closing(connect(redis=policy.redis(), name=policy.name)) as frontier:
                frontier.open()
        except ScenthoundError as error:
            raise error.with_traceback(None) from None


def _replace(settings: Settings, name: str, old: str, new: str, default_place: int) -> None:
    components = settings.getdict(name)
    place = components.get(old, components.get(load_object(old), default_place))
    settings.set_in_component_priority_dict(name, load_object(old), None)
    settings.set_in_component_priority_dict(name, load_object(new), place)
