"""Scenthound: a focused web crawler built on Scrapy.

    crawl = scenthound.crawl("https://example.org/", topic="honey bees", max_pages=200, out="bees")
    for page in crawl.corpus():
        print(page.url, page.relevance)

The API is imported on first use. Type checkers read its names from `__init__.pyi`.
"""

import os
import sys
from importlib import import_module
from types import ModuleType

from scenthound import moved

__version__ = "0.3.0"

#: Each public name's module.
_HOMES = {
    **dict.fromkeys(("crawl", "acrawl", "start", "import_files", "RunningCrawl"), "api.running"),
    **dict.fromkeys(("open", "Crawl"), "api.crawls"),
    **dict.fromkeys(("Page", "Change"), "api.pages"),
    **dict.fromkeys(("Chunk", "ChunkChange"), "api.chunks"),
    **dict.fromkeys(("ScenthoundError", "UsageError"), "errors"),
    "read": "api.reading",
    "CrawlOptions": "api.keywords",
    "Delivered": "delivery.deliver",
    "Judged": "api.judging",
    **dict.fromkeys(("Question", "Taught"), "judging.sitting"),
    "Hits": "api.search",
    "CrawlStatus": "api.status",
    "Summary": "crawl.progress",
}
# Without `open`, so that a star import leaves the built-in one alone.
__all__ = [name for name in _HOMES if name != "open"]


class _Package(ModuleType):
    """This package, whose `crawl` is both a function and a subpackage."""

    def __getattr__(self, name):
        if name not in _HOMES:
            raise AttributeError(f"module 'scenthound' has no attribute {name!r}")
        value = getattr(import_module(f"scenthound.{_HOMES[name]}"), name)
        if name == "crawl":
            # The function's attributes are the subpackage's, so that `scenthound.crawl.open` is found too.
            value.__dict__ = vars(import_module("scenthound.crawl"))
        return value

    def __setattr__(self, name, value):
        # Importing the subpackage would put it in the function's place.
        if not (name == "crawl" and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self):
        return [*super().__dir__(), *_HOMES]


sys.modules[__name__].__class__ = _Package

# A wheel holds the four Scrapy folders inside this package. A checkout keeps them beside it, where
# Scrapy users expect them, so there the package has to look one level up as well.
_root = os.path.dirname(__path__[0])
if os.path.exists(os.path.join(_root, "scrapy.cfg")):
    __path__.append(_root)

moved.install()
