"""The interface's routes. A new one is a line here."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from scenthound.ui import browse, changes, corpus, document, lists, live, review, search, starting
from scenthound.ui.visit import Page, Visit

View = Callable[[Visit], Awaitable[Page]]
Change = Callable[[Visit], str | Page | Awaitable[str]]  # returns where to go next, or its form again


class Route(NamedTuple):
    """A page: what makes it, and the page of the navigation that it belongs under."""

    view: View
    section: str


#: Each also answers with ".json" after its name.
PAGES = {
    "index": Route(corpus.corpus, "index"),
    "pages": Route(lists.pages, "pages"),
    "document": Route(document.document, "pages"),
    "review": Route(review.review, "review"),
    "changes": Route(changes.changes, "changes"),
    "difference": Route(changes.page_difference, "changes"),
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
    "answer": review.answer,
    "skip": review.skip,
    "undo": review.undo,
    # Keywords and their contexts
    "keywords": browse.add_keywords,
    "remove-keyword": browse.remove_keyword,
    "rename-category": browse.rename_category,
    "remove-category": browse.remove_category,
    "crawl-more": browse.crawl_more,
    # The running crawl
    "start": starting.start,
    "continue": starting.go_on,
    "pause": live.pause,
    "resume": live.resume,
}
