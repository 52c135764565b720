"""A crawl's focus: a context that it turns to for some pages, after "Crawl more like this".

The crawl stays one crawl, with its topic, scope and delays. Only the order of fetching changes for a while.
"""

import heapq
from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter

from msgspec import Struct

from scenthound.fetching.fetch import DOCUMENT, pack
from scenthound.frontier.contract import Entry, Frontier
from scenthound.frontier.shared import Value
from scenthound.records import Record
from scenthound.relevance.topic import Description, Topic

MAX_CANDIDATES = 1000
_LINKS_A_PAGE = 100
#: A link's promise: its page's relevance, less for a link in a menu, and the cosines of its words.
_IN_MENU, _ANCHOR, _AROUND = 0.3, 2.0, 1.0
_WANTED = pack({DOCUMENT: None})
#: Sets the tallies of documents apart from others that go by a URL's key.
_DOCUMENTS = 0x2F6C_7573_646F_6373


class Focus(Struct):
    """The pages that are still to be fetched for a context, and the URLs to choose them from."""

    run: str = ""
    name: str = ""
    left: int = 0
    candidates: list[Entry] = []  # the best first, with their promise as their score

    def take_in(self, entries: Iterable[Entry]) -> None:
        """Keep the best, each URL once."""
        by_key = {entry.key: entry for entry in sorted(chain(self.candidates, entries), key=_promise)}
        self.candidates = heapq.nlargest(MAX_CANDIDATES, by_key.values(), key=_promise)


FOCUS = Value("focus", Focus)
#: Apart from the focus, since it is large and seldom changes.
FOCUS_TOPIC = Value("focus topic", Description)
_promise = attrgetter("score")


def promising_links(page: Record, topic: Topic) -> list[Entry]:
    """The page's links that the crawl may follow and that promise most."""
    relevance, language = topic.relevance(page), page.language

    def entries() -> Iterator[Entry]:
        for link in page.links:
            if link.skipped is None:
                promise = relevance * (_IN_MENU if link.at < 0 else 1.0)
                promise += _ANCHOR * topic.text_cosine(link.anchor, language)
                promise += _AROUND * topic.text_cosine(page.around(link), language)
                place = (page.depth + 1, page.source)
                yield Entry(link.key, link.host, link.url, promise, 0.0, *place, payload=_WANTED)

    return heapq.nlargest(_LINKS_A_PAGE, entries(), key=_promise)


def mark_documents(frontier: Frontier, keys: Iterable[int]) -> list[bool]:
    """Note that these URLs are had as documents, and return for each whether that is new.

    The frontier itself cannot tell a table of contexts from a document.
    """
    return [total == 1 for total in frontier.tally([(key ^ _DOCUMENTS, 1) for key in keys])]
