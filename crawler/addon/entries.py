"""Another project's requests as frontier entries."""

import os
from collections import Counter

from scrapy import Request, Spider
from scrapy.utils.httpobj import urlparse_cached
from xxhash import xxh3_64_intdigest

from scenthound.frontier.contract import Entry
from scenthound.worker.scoring import bounded

from . import codec
from .leased import TOKEN, own_slot, stored_meta

SEEN_IN_MEMORY = 500_000


class Entries:
    """Gives each request its key in the frontier, and its entry."""

    def __init__(self, spider: Spider, run: str) -> None:
        self.spider, self.run = spider, run
        self.seen: set[int] = set()  # spares the frontier most of the repeats
        self.starts: Counter[bytes] = Counter()

    def key(self, request: Request) -> int:
        name = self.spider.crawler.request_fingerprinter.fingerprint(request)
        if not request.dont_filter:
            return xxh3_64_intdigest(name) >> 1
        if request.meta.get("is_start_request") and TOKEN not in request.meta:
            # Every worker yields the start requests, and they must agree on each one's key.
            self.starts[name] += 1
            return xxh3_64_intdigest(name + f"{self.run} {self.starts[name]}".encode()) >> 1
        return xxh3_64_intdigest(os.urandom(16)) >> 1

    def is_new(self, key: int) -> bool:
        """False if this worker has queued the same request before."""
        if key in self.seen:
            return False
        if len(self.seen) >= SEEN_IN_MEMORY:
            self.seen.clear()
        self.seen.add(key)
        return True

    def entry(self, key: int, request: Request, score: float) -> Entry:
        payload = codec.encode(request, self.spider, stored_meta(request))
        # The URL is in the payload.
        return Entry(key, host_of(request), "", bounded(score), payload=payload)


def host_of(request: Request) -> str:
    """What the request is paced by."""
    return str(own_slot(request) or urlparse_cached(request).hostname or "local")
