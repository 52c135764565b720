"""The passages that answer a query best: the chunks of the best pages, ranked by BM25."""

import math
import threading
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from scenthound.records import Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.chunks import Chunker, Cutting
from scenthound.store.export import Row
from scenthound.store.search import Filters, Hit, Search
from scenthound.store.search_index import update_index
from scenthound.store.search_query import Part
from scenthound.store.snippets import lowered
from scenthound.web.urls import locate_page

#: So many of the best pages are cut into chunks, or as many as there are to be passages.
PAGES = 12
KEPT_PAGES = 100
#: A page gives more passages than this only if the other pages have too few.
PER_PAGE = 2
#: What a word counts in a chunk's own heading, and in its page's title or a heading further up.
IN_HEADING, ABOVE = 2.0, 0.5
_K1, _B = 1.2, 0.5


class Found(NamedTuple):
    """A chunk of a page that a search found."""

    hit: Hit
    url: str  # with the section's anchor
    headings: list[str]
    text: str
    counts: list[float]  # for each word of the query


class Passages(NamedTuple):
    """The answer to a query."""

    best: list[Found]
    pages: int  # that match
    has_all_words: bool  # or else no page has, and these have some


class PassageSearch:
    """Searches one crawl. It keeps recent pages' chunks, since a model's queries return to them."""

    def __init__(self) -> None:
        self._chunks: dict[tuple[int, float], list[Row]] = {}  # by version, the latest used last
        self._lock = threading.Lock()

    def find(self, catalogue: Catalogue, query: str, filters: Filters, limit: int) -> Passages:
        update_index(catalogue)
        search, pages = Search(catalogue), max(PAGES, limit)
        results = search.find(query, filters, pages)
        if not (has_all_words := bool(results.hits)):  # as is common when a model asks a whole question
            results = search.find(query, filters, pages, any_word=True)
        parts = [part for part in search.parts(query) if not part.unwanted]
        chunker, found = Chunker(catalogue, Cutting(link_urls=False)), []
        for hit in results.hits:
            page = catalogue.page(locate_page(hit.url).key)
            rows = self._chunks_of(page, chunker) if page else []
            for row in rows or [{"url": hit.url, "headings": [], "text": hit.snippet}]:
                counts = _counts(parts, page, hit.title, row["headings"], row["text"])
                found.append(Found(hit, row["url"], row["headings"], row["text"], counts))
        return Passages(_varied(_ranked(found), limit), results.total, has_all_words)

    def _chunks_of(self, page: Record, chunker: Chunker) -> list[Row]:
        with self._lock:
            rows = self._chunks.pop(version := (page.key, page.fetched_at), None) or list(
                chunker.rows([page])
            )
            self._chunks[version] = rows
            if len(self._chunks) > KEPT_PAGES:
                del self._chunks[next(iter(self._chunks))]
        return rows


def _counts(
    parts: Sequence[Part], page: Record | None, title: str, headings: list[str], text: str
) -> list[float]:
    language = (page and page.language) or "en"
    places = ((1.0, text), (IN_HEADING, "".join(headings[-1:])), (ABOVE, "\n".join([title, *headings[:-1]])))
    lowered_places = [(weight, lowered(place)) for weight, place in places]
    return [
        sum(weight * len(part.mentions(place, language)) for weight, place in lowered_places)
        for part in parts
    ]


def _ranked(found: list[Found]) -> list[Found]:
    """Those with any of the words. A word is rare by these chunks, and a better page lifts its own."""
    if not found:
        return []
    having = [sum(map(bool, column)) for column in zip(*(one.counts for one in found), strict=True)]
    # The 1 keeps a word that all of these chunks have, since the pages were chosen for it.
    rarities = [1 + math.log((len(found) + 1) / (count + 1)) for count in having]
    mean_length = sum(len(one.text) for one in found) / len(found) or 1.0
    best_page = max(one.hit.score for one in found) or 1.0

    def score(one: Found) -> float:
        half = _K1 * (1 - _B + _B * len(one.text) / mean_length)
        words = sum(rarity * n / (n + half) for rarity, n in zip(rarities, one.counts, strict=True))
        return words * (1 + one.hit.score / best_page)

    return sorted([one for one in found if any(one.counts)] or found[:1], key=score, reverse=True)


def _varied(ranked: list[Found], limit: int) -> list[Found]:
    by_text: dict[str, Found] = {}
    for one in ranked:
        by_text.setdefault(one.text, one)
    taken, first, further = Counter[str](), list[Found](), list[Found]()
    for one in by_text.values():
        taken[one.hit.url] += 1
        (first if taken[one.hit.url] <= PER_PAGE else further).append(one)
    return [*first, *further][:limit]
