"""Each page's similarity to its source during the crawl, with the document frequencies known so far."""

import heapq
import zlib
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from operator import itemgetter

import msgspec
import numpy as np
from numpy.typing import NDArray

from scenthound.frontier.contract import Frontier
from scenthound.records import Record
from scenthound.text.tfidf import Frequencies

#: A source is represented by this many of its commonest terms at most.
SOURCE_TERMS = 2000
#: A worker keeps the sources that it used last, up to this many terms in all: about 25 MB.
TERMS_IN_MEMORY = 200_000
#: A source's weights are worked out again when the crawl has grown by this factor.
GROWTH = 1.5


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


@dataclass
class _Source:
    """A source's term counts, and their unit vector as of when the crawl had `weighed_at` pages."""

    terms: Mapping[str, int]
    vector: dict[str, float] = field(default_factory=dict)
    weighed_at: int = 0


class Sources:
    """The sources that one worker has in memory."""

    def __init__(self, frequencies: Frequencies) -> None:
        self._frequencies = frequencies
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
        if pages > source.weighed_at * GROWTH:
            source.vector = dict(zip(source.terms, self._unit(source.terms, pages).tolist(), strict=True))
            source.weighed_at = pages
        in_source = np.fromiter(map(source.vector.get, terms, repeat(0.0)), float, len(terms))
        return min(1.0, float(self._unit(terms, pages) @ in_source))

    def _unit(self, terms: Mapping[str, int], pages: int) -> NDArray[np.float64]:
        """Menczer's weights, `f · (1 + ln(N / n))`, scaled to length 1."""
        counts = np.fromiter(terms.values(), np.int64, len(terms))
        weights = counts * (1 + np.log(pages / self._frequencies.of(terms)))
        return np.asarray(weights / (weights @ weights) ** 0.5, dtype=np.float64)
