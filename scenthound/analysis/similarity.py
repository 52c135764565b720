"""Menczer's cosine similarity, whose weights depend on the set of pages that is looked at."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scenthound.store.spooled_rows import SpooledRows

#: The terms of pages that are in memory at once.
BLOCK = 250_000
_HASHED = np.dtype([("term", np.int64), ("count", np.float32)])
_NUMBERED = np.dtype([("term", np.int32), ("count", np.float32)])


class TermRows:
    """Gathers pages' term counts, a row each. A term is known by its hash, so that no word is kept."""

    def __init__(self) -> None:
        self._rows = SpooledRows()

    def append(self, terms: Mapping[str, int]) -> int:
        """Return the row's number. It needs at least one term."""
        row = np.empty(len(terms), _HASHED)
        row["term"], row["count"] = list(map(hash, terms)), list(terms.values())
        return self._rows.append(row.tobytes())

    def reweighter(self) -> "Reweighter":
        everything, parts = range(len(self._rows)), [np.empty(0, np.int64)]
        for entries, _ in _blocks(self._rows, everything, _HASHED):
            parts.append(_distinct([entries["term"]]))
            if sum(map(len, parts)) > 2 * len(parts[0]):
                parts = [_distinct(parts)]
        vocabulary, numbered = _distinct(parts), SpooledRows()
        for entries, sizes in _blocks(self._rows, everything, _HASHED):
            block = np.empty(len(entries), _NUMBERED)
            block["term"], block["count"] = np.searchsorted(vocabulary, entries["term"]), entries["count"]
            for row in np.split(block, np.cumsum(sizes)[:-1]):
                numbered.append(row.tobytes())
        return Reweighter(numbered, len(vocabulary))


class Reweighter:
    """Computes cosines between rows of term counts, with weights from the set of pages in question."""

    def __init__(self, rows: SpooledRows, terms: int) -> None:
        self._rows, self._terms = rows, terms

    def mean_similarity(self, sources: Sequence[int], members: Sequence[int]) -> NDArray[np.float64]:
        """For each source, the mean of its cosines to the members, with the members' weights (eq. 3 to 5)."""
        pages_with_term, total = np.zeros(self._terms, np.int32), np.zeros(self._terms)
        for entries, _ in _blocks(self._rows, members, _NUMBERED):
            np.add.at(pages_with_term, entries["term"], np.int32(1))
        idf = 1 + np.log(len(members) / np.maximum(np.arange(len(members) + 1), 1))

        def unit_vectors(rows: Sequence[int]) -> Iterator[tuple[NDArray[Any], NDArray[Any], NDArray[Any]]]:
            for entries, sizes in _blocks(self._rows, rows, _NUMBERED):
                terms, starts = entries["term"].astype(np.intp), np.cumsum(sizes) - sizes
                weights = entries["count"] * idf[pages_with_term[terms]]
                yield terms, weights / np.sqrt(np.add.reduceat(weights**2, starts)).repeat(sizes), starts

        # The mean of the cosines is one product with the mean of the members' unit vectors.
        for terms, weights, _ in unit_vectors(members):
            np.add.at(total, terms, weights)
        sums = [np.add.reduceat(weights * total[terms], at) for terms, weights, at in unit_vectors(sources)]
        cosines: NDArray[np.float64] = np.minimum(np.concatenate(sums) / len(members), 1.0)
        return cosines


def _blocks(
    rows: SpooledRows, numbers: Iterable[int], entry: np.dtype[Any]
) -> Iterator[tuple[NDArray[Any], NDArray[np.intp]]]:
    """Some rows at a time: their entries end to end, and how many each row has."""
    remaining = iter(numbers)
    while True:
        block, sizes = bytearray(), []
        for number in remaining:
            block += (row := rows[number])
            sizes.append(len(row))
            if len(block) >= BLOCK * entry.itemsize:
                break
        if not sizes:
            return
        yield np.frombuffer(block, entry), np.array(sizes) // entry.itemsize


def _distinct(parts: Sequence[NDArray[np.int64]]) -> NDArray[np.int64]:
    """In ascending order. `np.unique` takes several times the memory."""
    hashes = np.concatenate(parts)
    hashes.sort()
    is_first = np.ones(len(hashes), bool)
    is_first[1:] = hashes[1:] != hashes[:-1]
    return hashes[is_first]
