"""Document frequencies in arrays, so that all of a page's terms are counted or looked up at once."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenthound.text.tfidf import Frequencies

Numbers = NDArray[np.int64]

_FEWEST_SLOTS = 2**12
_FEW = 24  # terms, for which a loop is quicker than another round of array operations
_SLOTS_A_TERM = 4  # sparse, since a page's slowest term sets the number of steps for all


class HashedCounts(dict[str, int]):
    """Term counts with the arrays that were a by-product of counting, in the same order."""

    hashes: Numbers
    numbers: Numbers


def hashes_of(terms: Collection[str]) -> Numbers:
    """Never 0. They hold within this process only."""
    if isinstance(terms, HashedCounts) and len(terms.hashes) == len(terms):
        return terms.hashes
    return np.fromiter(map(hash, terms), np.int64, len(terms)) | 1


def numbers_of(terms: Mapping[str, int]) -> Numbers:
    if isinstance(terms, HashedCounts) and len(terms.numbers) == len(terms):
        return terms.numbers
    return np.fromiter(terms.values(), np.int64, len(terms))


class _Slots:
    """Open addressing, with a term's 64-bit hash standing for it."""

    def __init__(self, room: int) -> None:
        size = max(_FEWEST_SLOTS, 1 << (room * _SLOTS_A_TERM).bit_length())
        self.mask = size - 1
        self.cells = np.zeros(2 * size, np.int64)  # a hash, then its count: one read from memory
        self.terms = np.empty(size, object)
        self.view = self.cells.data  # quicker than the array for single values
        self.used = 0
        self.latest: tuple[Numbers, Numbers] | None = None  # a page is looked up right after it is added

    def find(self, hashes: Numbers, claim: bool) -> Numbers:
        """The cell of each hash, or the free one where it would go."""
        wrap, cells = 2 * self.mask, self.cells
        places = hashes & wrap
        waiting = np.flatnonzero(cells[places] != hashes)
        while len(waiting) > _FEW:
            at, wanted = places[waiting], hashes[waiting]
            if claim:
                free = cells[at] == 0
                cells[at[free]] = wanted[free]
            found = cells[at]
            waiting = waiting[(found != wanted) & (found != 0)]
            places[waiting] = (places[waiting] + 2) & wrap
        view, ends = self.view, []
        for place, one in zip(places[waiting].tolist(), hashes[waiting].tolist(), strict=True):
            while view[place] not in (one, 0):
                place = (place + 2) & wrap
            if claim:
                view[place] = one
            ends.append(place)
        places[waiting] = ends
        return places

    def add(self, terms: Collection[str], amounts: Numbers | int) -> None:
        hashes = hashes_of(terms)
        places = self.find(hashes, claim=True)
        self.latest = hashes, places
        before = self.cells[places + 1]
        new = np.flatnonzero(before == 0)
        if len(new):
            self.terms[places[new] >> 1] = list(map(list(terms).__getitem__, new.tolist()))
            self.used += len(new)
        self.cells[places + 1] = before + amounts


class FrequencyTable(Mapping[str, int]):
    """One thread at a time may add to it. Others may read meanwhile."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self._slots = self._filled(counts, len(counts))

    def add(self, terms: Collection[str]) -> None:
        """Count distinct terms once more each."""
        room = self._slots.used + len(terms)
        if room * _SLOTS_A_TERM // 2 > self._slots.mask:
            self._slots = self._filled(self.to_dict(), room)
        self._slots.add(terms, 1)

    def of(self, hashes: Numbers) -> Numbers:
        """The count for each hash; 0 if there is none."""
        slots = self._slots
        latest = slots.latest
        places = latest[1] if latest and latest[0] is hashes else slots.find(hashes, claim=False)
        return slots.cells[places + 1]

    def get(self, term: str, default: Any = None) -> Any:
        slots, wanted = self._slots, hash(term) | 1
        cells, wrap = slots.view, 2 * slots.mask
        place = wanted & wrap
        while found := cells[place]:
            if found == wanted:
                return cells[place + 1] or default
            place = (place + 2) & wrap
        return default

    def to_dict(self) -> dict[str, int]:
        slots = self._slots
        used = np.flatnonzero(slots.cells[1::2])
        return dict(zip(slots.terms[used].tolist(), slots.cells[2 * used + 1].tolist(), strict=True))

    def __getitem__(self, term: str) -> int:
        count: int | None = self.get(term)
        if count is None:
            raise KeyError(term)
        return count

    def __iter__(self) -> Iterator[str]:
        return iter(self.to_dict())

    def __len__(self) -> int:
        return self._slots.used

    @staticmethod
    def _filled(counts: Mapping[str, int], room: int) -> _Slots:
        slots = _Slots(room)
        slots.add(counts.keys(), numbers_of(counts))
        return slots


class GrowingFrequencies(Frequencies):
    """A crawl's own, to which every page adds."""

    counts: FrequencyTable

    def __init__(self, pages: int = 0, counts: Mapping[str, int] | None = None) -> None:
        self.pages = pages
        self.counts = FrequencyTable(counts or {})

    def add(self, terms: Collection[str]) -> None:
        self.pages += 1
        self.counts.add(terms)
