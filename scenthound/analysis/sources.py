"""Each page's similarity to its source during the crawl, with the document frequencies known so far."""

import heapq
import zlib
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from itertools import repeat
from math import hypot, log
from operator import itemgetter, mul

import msgspec

from scenthound.frontier.contract import Frontier
from scenthound.records import Record
from scenthound.text.tfidf import Frequencies

#: A source is represented by this many of its commonest terms at most.
SOURCE_TERMS = 2000
#: A worker keeps the sources that it used last, up to this many terms in all: about 30 MB.
TERMS_IN_MEMORY = 200_000
#: Weights are worked out again when the crawl has grown by this factor.
GROWTH = 1.2


def _name(source: int) -> str:
    return f"source {source}"


def share_source(frontier: Frontier, seed_page: Record) -> None:
    """Give every worker the terms of a seed's page. Must come before its links are queued."""
    if seed_page.terms and seed_page.links:
        terms = dict(heapq.nlargest(SOURCE_TERMS, seed_page.terms.items(), key=itemgetter(1)))
        frontier.write(_name(seed_page.source), zlib.compress(msgspec.msgpack.encode(terms), 1))


def read_sources(frontier: Frontier, sources: Sequence[int]) -> list[dict[str, int]]:
    """Each source's terms. They are empty if its page had none."""
    shared = frontier.read([_name(source) for source in set(sources)])
    terms = {name: msgspec.msgpack.decode(zlib.decompress(value.data)) for name, value in shared.items()}
    return [terms.get(_name(source), {}) for source in sources]


class _Idf(dict[int, float]):
    """Menczer's `1 + ln(N / n)` by n, since a look-up costs less than a logarithm."""

    def __init__(self, pages: int) -> None:
        self.pages = pages

    def __missing__(self, pages_with_term: int) -> float:
        idf = self[pages_with_term] = 1 + log(max(1.0, self.pages / max(1, pages_with_term)))
        return idf


class _Source:
    def __init__(self, terms: Mapping[str, int]) -> None:
        self.terms = terms
        self.vector: dict[str, float] = {}  # of unit length
        self.weighed_at = 0


class Sources:
    """The sources that one worker has in memory."""

    def __init__(self, frequencies: Frequencies) -> None:
        self._frequencies = frequencies
        self._idf = _Idf(1)
        self._sources: OrderedDict[int, _Source] = OrderedDict()
        self._size = 0

    def __contains__(self, source: int) -> bool:
        return source in self._sources

    def remember(self, source: int, terms: Mapping[str, int]) -> None:
        self.forget(source)
        self._size += len(terms) + 1
        while self._size > TERMS_IN_MEMORY and self._sources:
            self.forget(next(iter(self._sources)))
        self._sources[source] = _Source(terms)

    def forget(self, source: int) -> None:
        if known := self._sources.pop(source, None):
            self._size -= len(known.terms) + 1

    def similarity(self, key: int, terms: Mapping[str, int]) -> float | None:
        """The cosine of a page's terms and a remembered source's. None if either has no terms."""
        self._sources.move_to_end(key)
        source, pages = self._sources[key], max(1, self._frequencies.pages)
        if not (terms and source.terms):
            return None
        if pages > self._idf.pages * 1.01:
            self._idf = _Idf(pages)
        if pages > source.weighed_at * GROWTH:
            weights = self._weights(source.terms)
            length = hypot(*weights)
            source.vector = {
                term: weight / length for term, weight in zip(source.terms, weights, strict=True)
            }
            source.weighed_at = pages
        weights = self._weights(terms)
        product: float = sum(map(mul, weights, map(source.vector.get, terms, repeat(0.0))))
        return min(1.0, product / hypot(*weights))

    def _weights(self, terms: Mapping[str, int]) -> list[float]:
        # Chained maps keep the loop over the terms in C.
        pages_with_term = map(self._frequencies.counts.get, terms, repeat(1))
        return list(map(mul, terms.values(), map(self._idf.__getitem__, pages_with_term)))
