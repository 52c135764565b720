"""The document frequencies of a running crawl, which each page adds to and reads in a few array operations.

In a dict with a crawl's vocabulary, each of a page's terms misses the processor's cache three times in a row.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import compress, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenthound.text.tfidf import Frequencies

SLOTS = 2**19  # 8 MB
_HASH, _COUNT = 0, 1

_Integers = NDArray[np.int64]


class CountTable(Mapping[str, int]):
    """A count for each term, in the order in which the terms came. As in a `Counter`, any other has 0.

    A term's hash gives it one slot, which the first to come keeps. Those that come later are few and mostly
    rare, and go to a dict. One thread may add while others read.
    """

    def __init__(self, counts: Mapping[str, int]) -> None:
        self._terms: list[str] = []
        self._slots = np.zeros((SLOTS, 2), np.int64)
        self._overflow: dict[str, int] = {}
        amounts = iter(counts.values())
        for terms in _batches(counts):
            self.add(terms, np.fromiter(amounts, np.int64, len(terms)))

    def add(self, terms: list[str], amounts: int | _Integers) -> _Integers:
        """Raise the counts of these distinct terms, and return them."""
        hashes, places = self._locate(terms)
        free = np.flatnonzero(self._slots.take(places, axis=0)[:, _COUNT] == 0)[::-1]  # the last write stays
        self._slots[places[free], _HASH] = hashes[free]
        before, has_slot, others = self._read(terms, hashes, places)
        after = before + amounts
        self._slots[places[has_slot], _COUNT] = after[has_slot]
        self._overflow.update(zip(others, after[~has_slot].tolist(), strict=True))
        self._terms += compress(terms, (before == 0).tobytes())
        return after

    def counts_of(self, terms: list[str]) -> _Integers:
        return self._read(terms, *self._locate(terms))[0]

    def as_dict(self) -> dict[str, int]:
        counts: dict[str, int] = {}
        for terms in _batches(self._terms):
            counts.update(zip(terms, self.counts_of(terms).tolist(), strict=True))
        return counts

    def get(self, term: str, default: Any = None) -> Any:
        return self[term] or default

    def __getitem__(self, term: str) -> int:
        hashed = hash(term) ^ len(term)
        place, slots = hashed % SLOTS, self._slots
        return (
            slots.item(place, _COUNT) if slots.item(place, _HASH) == hashed else self._overflow.get(term, 0)
        )

    def __contains__(self, term: object) -> bool:
        return isinstance(term, str) and self[term] > 0

    def __iter__(self) -> Iterator[str]:
        return iter(self._terms)

    def __len__(self) -> int:
        return len(self._terms)

    @staticmethod
    def _locate(terms: list[str]) -> tuple[_Integers, _Integers]:
        hashes = np.fromiter(map(hash, terms), np.int64, len(terms))
        # Python hashes a string's bytes in memory, which are the same for "ba" and "慢".
        hashes ^= np.fromiter(map(len, terms), np.int64, len(terms))
        return hashes, hashes & (SLOTS - 1)

    def _read(
        self, terms: list[str], hashes: _Integers, places: _Integers
    ) -> tuple[_Integers, NDArray[np.bool], list[str]]:
        """Each term's count, whether it has its slot, and the terms that do not."""
        held, counts = self._slots.take(places, axis=0).T
        has_slot = held == hashes
        rest = np.flatnonzero(~has_slot)
        others = [terms[number] for number in rest.tolist()]
        counts[rest] = [self._overflow.get(term, 0) for term in others]
        return counts, has_slot, others


class RunningFrequencies(Frequencies):
    """Keeps the frequencies of the page that was added last at hand, since its next steps ask for them."""

    counts: CountTable

    def __init__(self, pages: int = 0, counts: Mapping[str, int] | None = None) -> None:
        self.pages, self.counts = pages, CountTable(counts or {})
        self._latest: tuple[list[str], _Integers] | None = None

    def add(self, terms: Collection[str]) -> None:
        self.pages += 1
        listed = list(terms)
        self._latest = listed, self.counts.add(listed, 1)

    def replace(self, pages: int, counts: CountTable) -> None:
        # Readers take no lock. In this order, none sees a count above the number of pages.
        self.pages = max(self.pages, pages)
        self.counts, self._latest = counts, None

    def of(self, terms: Collection[str]) -> _Integers:
        listed, latest = list(terms), self._latest
        if latest and latest[0] == listed:
            return latest[1]
        return np.maximum(self.counts.counts_of(listed), 1)


def _batches(terms: Iterable[str]) -> Iterator[list[str]]:
    """The working arrays for a whole vocabulary would take more memory than its table."""
    rest = iter(terms)
    while batch := list(islice(rest, 4096)):
        yield batch
