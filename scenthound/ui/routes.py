"""The interface's routes. A new one is a line here."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from scenthound.ui import browse, document, live, search
from scenthound.ui.visit import Page, Visit

View = Callable[[Visit], Awaitable[Page]]
Change = Callable[[Visit], str | Awaitable[str]]  # returns where to go next


class Route(NamedTuple):
    """A page: what makes it, and the page of the navigation that it belongs under."""

    view: View
    section: str


#: Each also answers with ".json" after its name.
PAGES = {
    "index": Route(browse.tree, "index"),
    "document": Route(document.document, "pages"),
    # Keywords and their contexts
    "browse": Route(browse.tree, "browse"),
    "category": Route(browse.category, "browse"),
    "keyword": Route(browse.keyword, "browse"),
    "context": Route(browse.context, "browse"),
    "search": Route(search.search, "search"),
    "live": Route(live.live, "live"),
}
CHANGES: dict[str, Change] = {
    "fetch": document.fetch,
    # Keywords and their contexts
    "keywords": browse.add_keywords,
    "crawl-more": browse.crawl_more,
    # The running crawl
    "pause": live.pause,
    "resume": live.resume,
}
