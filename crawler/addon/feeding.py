"""scrapy-redis's `<name>:start_urls` key. An element is removed only once its request is in the frontier."""

import json
import logging
from collections.abc import Iterable
from typing import Any

from scrapy import FormRequest, Request, Spider, signals

from .link import Link
from .policy import is_redis_spider

logger = logging.getLogger(__name__)

ROLE, BATCH = "feeder", 200
#: By the key's type in Redis: the command that looks at the first elements, and the one that removes one.
COMMANDS: dict[bytes, tuple[tuple[Any, ...], tuple[Any, ...]]] = {
    b"list": (("LRANGE", 0, BATCH - 1), ("LREM", 1)),
    b"set": (("SRANDMEMBER", BATCH), ("SREM",)),
    b"zset": (("ZREVRANGE", 0, BATCH - 1), ("ZREM",)),
}


class Feeder:
    def __init__(self, link: Link, spider: Spider) -> None:
        self.link, self.spider = link, spider
        pattern = getattr(spider, "redis_key", None) or spider.settings.get("REDIS_START_URLS_KEY")
        self.key = (pattern or "%(name)s:start_urls").replace("%(name)s", spider.name)
        self.kind = b"none"
        if is_redis_spider(spider):
            # Left alone, it would pop URLs that a crash then loses, and never let the spider close.
            spider.crawler.signals.disconnect(spider.spider_idle, signals.spider_idle)  # type: ignore[attr-defined]
            spider.fetch_data = lambda *_: []  # type: ignore[attr-defined]

    def peek(self) -> list[bytes] | None:
        """On the frontier's thread: elements for this worker to queue; None if the key is empty."""
        kind = self.link.command("TYPE", self.key)
        self.kind = kind.encode() if isinstance(kind, str) else kind
        if self.kind not in COMMANDS:
            return None
        if not self.link.frontier.hold(ROLE, self.link.id, self.link.policy.lease_time):
            return []
        command, *words = COMMANDS[self.kind][0]
        return list(self.link.command(command, self.key, *words))

    def remove(self, elements: list[bytes]) -> None:
        """On the frontier's thread."""
        command, *words = COMMANDS[self.kind][1]
        for element in elements:
            self.link.command(command, self.key, *words, element)

    def requests(self, element: bytes) -> list[Request]:
        try:
            made = getattr(self.spider, "make_request_from_data", _request_from)(element)
            return list(made) if isinstance(made, Iterable) else [made] if made else []
        except Exception as error:
            logger.error("Skipped %r from %s: %s", element[:200], self.key, error)
            return []


def _request_from(element: bytes) -> Request:
    """A URL, or scrapy-redis's JSON: `url`, `method`, `meta`, and the rest as form data."""
    text = element.decode().strip()
    if not text.startswith("{"):
        return Request(text, dont_filter=True)
    values = json.loads(text)
    url, method, meta = values.pop("url"), values.pop("method", "GET"), values.pop("meta", {})
    return FormRequest(url, method=method.upper(), meta=meta, formdata=values, dont_filter=True)
