"""How Scrapy components find their worker."""

from typing import Any, Self

from scenthound.worker.worker import Worker

#: The key of the `Fetch` in a request's meta.
FETCH = "fetch"


class Component:
    def __init__(self, crawler: Any) -> None:
        self.crawler = crawler
        self.worker: Worker = crawler.spider.worker

    @classmethod
    def from_crawler(cls, crawler: Any) -> Self:
        return cls(crawler)
