"""“Crawl more like this”: from a context's stored pages to the crawl's focus and a larger budget."""

from typing import NamedTuple

from msgspec.structs import replace

from scenthound.contexts.document_request import document_entry
from scenthound.contexts.focus import (
    FOCUS,
    FOCUS_TOPIC,
    MAX_CANDIDATES,
    Focus,
    mark_documents,
    promising_links,
)
from scenthound.contexts.matcher import Matcher
from scenthound.contexts.topic import description_of
from scenthound.errors import UsageError
from scenthound.frontier.contract import Entry, Frontier
from scenthound.outcomes import Outcome
from scenthound.relevance.topic import Description, Topic
from scenthound.store.visits import last_indexed
from scenthound.web.urls import locate

#: The links of so many of the context's best pages are the first candidates.
_PAGES = 40
#: Above any link's promise.
_OWN_PAGE = 10.0


class Wish(NamedTuple):
    """A context that a user wants more of, as the stored pages show it."""

    name: str
    description: Description
    candidates: list[Entry]
    documents: list[int]  # in a crawl of tables of contexts: the keys of those that are stored


def wish_for(matcher: Matcher, keyword: str, context: str) -> Wish:
    catalogue, chosen = matcher.catalogue, matcher.context(keyword, context)
    if catalogue.manifest.options.study:
        raise UsageError("a study's pages must stay a breadth-first sample, so it cannot be steered")
    contexts_only = catalogue.manifest.options.contexts_only
    description = description_of(matcher, keyword, chosen)
    topic, candidates = Topic(description, matcher.frequencies), []
    for place, page in enumerate(matcher.records(chosen.keys[: MAX_CANDIDATES if contexts_only else _PAGES])):
        if page.outcome is Outcome.CONTEXT_ONLY:
            entry = document_entry(locate(page.url), page, None)
            candidates.append(replace(entry, free=False, score=_OWN_PAGE + 1 / (1 + place)))
        else:
            unseen = replace(
                page, links=[link for link in page.links if not last_indexed(catalogue, link.key)]
            )
            candidates += promising_links(page if contexts_only else unseen, topic)
    documents = [page.key for page in catalogue.pages()] if contexts_only else []
    return Wish(f"{keyword}: {chosen.name}", description, candidates, documents)


def grant(frontier: Frontier, wish: Wish, pages: int) -> None:
    """Add `pages` to the budget, and have the workers spend them on the wish."""
    progress = frontier.status().progress
    if not (wish.candidates or progress.queued or progress.leased):
        raise UsageError("this crawl has fetched every page that its links and its scope lead to")
    FOCUS_TOPIC.write(frontier, wish.description)
    mark_documents(frontier, wish.documents)

    def extend(focus: Focus) -> None:
        if (focus.run, focus.name) != (progress.run, wish.name):
            focus.candidates = []
        focus.left = pages + focus.left * (focus.run == progress.run)
        focus.run, focus.name = progress.run, wish.name
        focus.take_in(wish.candidates)

    FOCUS.update(frontier, extend, first=Focus())
    frontier.set_budget(max(progress.budget, progress.spent) + pages)
