"""The host project's own settings, as they bear on the frontier."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.settings import Settings
from scrapy.utils.conf import closest_scrapy_cfg
from scrapy_redis.connection import get_redis_from_settings
from scrapy_redis.spiders import RedisMixin

from scenthound.errors import UsageError
from scenthound.fetching.retry_policy import RetryPolicy
from scenthound.frontier.connect import without_credentials
from scenthound.options import Options
from scenthound.text.terms import count_terms
from scenthound.worker.attach import REDIS_VARIABLE

#: The downloader slot of every leased request.
SLOT = "scenthound"
CONNECTION_SETTINGS = ("REDIS_URL", "REDIS_HOST", "REDIS_PORT", "REDIS_DB", "REDIS_PARAMS")


@dataclass(frozen=True)
class Policy:
    """Where a project's frontier is, how it paces hosts, and when it is emptied."""

    settings: Settings
    name: str
    in_redis: bool
    delay: float
    host_concurrency: int
    concurrency: int
    lease_time: float
    persist: bool
    flush_on_start: bool
    wait_for_urls: float
    retries: RetryPolicy
    topic: str = ""
    budget: int = 0  # the pages after which each worker closes; 0 for no limit

    @classmethod
    def of(cls, settings: Settings, spider: Spider) -> "Policy":
        delay = settings.getfloat("DOWNLOAD_DELAY")
        wait = settings.getfloat("SCENTHOUND_WAIT_FOR_URLS", float(getattr(spider, "max_idle_time", 0) or 0))
        return cls(
            settings,
            name=settings.get("SCENTHOUND_NAME") or spider.name,
            in_redis=is_redis_spider(spider)
            or settings.getbool("SCENTHOUND_PUSH_ITEMS")
            or any(map(settings.get, CONNECTION_SETTINGS))
            or bool(os.environ.get(REDIS_VARIABLE)),
            delay=delay,
            # A delay runs from the end of the last response, which leaves no room for a second request.
            host_concurrency=1 if delay else settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"),
            concurrency=settings.getint("CONCURRENT_REQUESTS") or Options.concurrency,
            lease_time=settings.getfloat("SCENTHOUND_LEASE_TIME", Options.lease_time),
            persist=settings.getbool("SCHEDULER_PERSIST", bool(settings.get("JOBDIR"))),
            flush_on_start=settings.getbool("SCHEDULER_FLUSH_ON_START"),
            wait_for_urls=math.inf if wait < 0 else wait,
            retries=RetryPolicy(settings.get("SCENTHOUND_RETRY_FOR")),
            topic=topic_of(settings),
            budget=settings.getint("CLOSESPIDER_PAGECOUNT"),
        )

    @property
    def path(self) -> Path:
        """The SQLite frontier of a project that has no Redis."""
        project = Path(closest_scrapy_cfg() or "scrapy.cfg").parent
        folder = self.settings.get("JOBDIR") or project / ".scrapy" / "scenthound"
        return Path(folder) / f"{self.name.replace('/', '_')}.sqlite"

    def redis(self) -> Any:
        """A client, by scrapy-redis's own reading of the settings."""
        settings = Settings(
            {name: self.settings.get(name) for name in (*CONNECTION_SETTINGS, "REDIS_ENCODING")}
        )
        if not any(map(settings.get, CONNECTION_SETTINGS)):
            settings["REDIS_URL"] = os.environ.get(REDIS_VARIABLE)
        # The frontier's values are bytes, whatever the project wants from its own client.
        settings["REDIS_PARAMS"] = self.settings.getdict("REDIS_PARAMS") | {"decode_responses": False}
        return get_redis_from_settings(settings)

    def pause_after(self, host: str, latency: float) -> float:
        """The delay of the host's slot, or AutoThrottle's aim. All workers keep it together."""
        delay: float = self.settings.getdict("DOWNLOAD_SLOTS").get(host, {}).get("delay", 0.0)
        if not self.settings.getbool("AUTOTHROTTLE_ENABLED"):
            return delay
        aim = latency / self.settings.getfloat("AUTOTHROTTLE_TARGET_CONCURRENCY")
        return max(delay, min(aim, self.settings.getfloat("AUTOTHROTTLE_MAX_DELAY")))

    def __str__(self) -> str:
        url = self.settings.get("REDIS_URL")
        place = f"Redis{f' at {without_credentials(url)}' if url else ''}" if self.in_redis else self.path
        waiting = "without end" if math.isinf(self.wait_for_urls) else f"{self.wait_for_urls:g} s"
        return (
            f"frontier {self.name!r} in {place}; over all workers, each host gets {self.host_concurrency} "
            f"request(s) at a time and {self.delay:g} s after each response; "
            f"robots.txt is {'obeyed' if self.settings.getbool('ROBOTSTXT_OBEY') else 'ignored'}; "
            f"the frontier is {'emptied' if self.flush_on_start else 'kept'} when the first worker starts "
            f"and {'kept' if self.persist else 'emptied'} when the last one leaves; "
            f"the wait for more start URLs is {waiting}"
        ) + (f"; requests are ordered by the topic {self.topic!r}" if self.topic else "")


def topic_of(settings: Settings) -> str:
    topic = settings.get("SCENTHOUND_TOPIC") or ""
    if not isinstance(topic, str):
        raise UsageError(f"SCENTHOUND_TOPIC must be a text that names the subject, not {topic!r}")
    if topic.strip() and not count_terms(topic, ""):
        raise UsageError(f"SCENTHOUND_TOPIC {topic!r} has only stop words or signs: add words that name it")
    return topic.strip()


def is_redis_spider(spider: Spider) -> bool:
    return isinstance(spider, RedisMixin)
