"""Term weights and similarities, as Sandhya and Rafiq define them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import repeat
from math import fsum, hypot, log, sqrt
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Frequencies:
    """Document frequencies: how many pages there are, and how many of them have each term."""

    def __init__(self, pages: int = 0, counts: Mapping[str, int] | None = None) -> None:
        self.pages = pages
        self.counts: Mapping[str, int] = Counter(counts)

    def add(self, terms: Collection[str]) -> None:
        """Count one more page, given its distinct terms or its term counts."""
        self.pages += 1
        # Given an iterator, a Counter counts the keys in C, and leaves the values alone.
        Counter.update(self.counts, iter(terms))  # type: ignore[call-overload]

    def idf(self, term: str) -> float:
        """`ln((N + 1) / df)`. A term that no page has yet takes df = 1."""
        return log((self.pages + 1) / self.counts.get(term, 1))

    def of(self, terms: Collection[str]) -> NDArray[np.int64]:
        """The df of each term, as `idf` takes it. The array is only to be read."""
        import numpy as np

        return np.fromiter(map(self.counts.get, terms, repeat(1)), np.int64, len(terms))


def weights(terms: Mapping[str, float], frequencies: Frequencies) -> dict[str, float]:
    """`(0.5 + 0.5 · f / max f) · ln((N + 1) / df)` for each term."""
    if not terms:
        return {}
    step, pages, df = 0.5 / max(terms.values()), frequencies.pages + 1, frequencies.counts.get
    return {term: (0.5 + step * count) * log(pages / df(term, 1)) for term, count in terms.items()}


def cosine_to(vector: Mapping[str, float], terms: Mapping[str, int], frequencies: Frequencies) -> float:
    """The cosine of a unit vector and the `weights` of a page's terms, which are too many for a loop."""
    shared = vector.keys() & terms.keys()
    if not shared:
        return 0.0
    import numpy as np

    counts, df = np.fromiter(terms.values(), np.int64, len(terms)), frequencies.of(terms)
    step = 0.5 / int(counts.max())
    page = (0.5 + step * counts) * np.log((frequencies.pages + 1) / df)
    # Summed exactly, since a set's order differs from one process to the next.
    product = fsum(vector[term] * (0.5 + step * terms[term]) * frequencies.idf(term) for term in shared)
    return min(1.0, product / (sqrt(page @ page) or 1.0))


def unit(vector: Mapping[str, float]) -> dict[str, float]:
    """The vector scaled to length 1, or an empty one if it has no length."""
    length = hypot(*vector.values())
    return {term: weight / length for term, weight in vector.items()} if length else {}


def cosine(a: Mapping[str, float], b: Mapping[str, float]) -> float:
    """The cosine of two vectors of any length."""
    if len(a) > len(b):
        a, b = b, a
    product = sum(weight * b[term] for term, weight in a.items() if term in b)
    return min(1.0, product / hypot(*a.values()) / hypot(*b.values())) if product else 0.0


def jaccard(cosine: float) -> float:
    """The extended Jaccard measure `a·b / (|a|² + |b|² − a·b)` of two unit vectors with this cosine."""
    return cosine / (2 - cosine)
