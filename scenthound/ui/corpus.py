"""The first page: what was asked for, how the crawl stands, what it holds, and what to do next."""

import asyncio
from typing import Any

from scenthound.contexts.matcher import Matcher
from scenthound.store.page_lists import ListFilters, best_rows
from scenthound.ui import browse
from scenthound.ui.entries import Entry, entries_of
from scenthound.ui.starting import failure_of, next_step
from scenthound.ui.visit import Page, Visit

_BEST, _MAX_SEEDS = 8, 50


async def corpus(visit: Visit) -> Page:
    """The topic, the corpus's best pages and sub-topics. Its JSON also has the keys of /browse."""
    crawl, answers = visit.crawl, visit.answers
    overview, found = await asyncio.gather(
        crawl.overview(), crawl.subtopics.latest(2.0 if visit.wants_json else 0.05)
    )
    manifest = crawl.folder.manifest()
    # With nothing in the corpus, the pages that came nearest tell what went wrong.
    filters = ListFilters(in_corpus=True if overview.corpus else None)

    def best(matcher: Matcher) -> list[Entry]:
        return entries_of(matcher.catalogue, best_rows(matcher.catalogue, filters, _BEST), answers)

    data: dict[str, Any] = {
        "topic": overview.topic,
        "seeds": manifest.seeds[:_MAX_SEEDS],
        "state": overview.state,
        "ending": overview.ending,
        "stored": overview.pages,
        "corpus": overview.corpus,
        "answers": len(answers),
        "best": await crawl.read(best),
        "subtopics": [
            {"name": one.name, "pages": len(one.keys), "examples": one.examples} for one in found.subtopics
        ],
        "subtopics_complete": found.is_complete,
    }
    if visit.wants_json:  # the category tree was once the first page, and its keys stay
        data = (await browse.tree(visit)).data | data
    extras = {
        "overview": overview,
        "options": manifest.options,
        "seed_count": len(manifest.seeds),
        "failure": failure_of(visit, overview),
        "step": next_step(visit, overview),
    }
    return Page("corpus.html", data, extras)
