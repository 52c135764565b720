"""Which pages belong together: by their terms, by their URLs, and by how their site links them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from scenthound.relevance.profile import Profile
from scenthound.relevance.regression import LeaveOneOut

Array = NDArray[Any]
NEAREST = 12
_GROUPS = 96


class Neighbours:
    """The ways in which a page's opinion follows other pages'.

    Each of `graphs` has a row for each page that sums to less than 1, by how much evidence it has.
    Each of `regressions` gives a page's estimate by a ridge regression on all the other pages.
    """

    def __init__(self, pages: Sequence[Profile], keeps_likenesses: bool = False) -> None:
        self.vectors = joined(pages, "vector", "i1").reshape(len(pages), -1) / np.float32(400)
        self.terms = _rows([page.terms for page in pages], np.uint32, joined(pages, "strengths", "f4"))
        self.links = links = Links(pages)
        self.graphs = links.graphs()
        by_terms = _cosines(self.terms)
        total = by_terms.copy()
        self.graphs["terms"] = _nearest(by_terms)
        for name, alike in self._other_likenesses(pages):
            total += alike
            self.graphs[name] = _cubed(alike) if name == "folders" else _nearest(alike)
            del alike  # before the next is made
        #: If they are kept: the cosines by terms, and the sum of all kinds of cosine.
        self.likenesses = (by_terms.copy(), total.copy()) if keeps_likenesses else None
        total /= 3
        self.regressions = {"learned terms": LeaveOneOut(by_terms), "learned places": LeaveOneOut(total)}

    def _other_likenesses(self, pages: Sequence[Profile]) -> Iterator[tuple[str, Array]]:
        """The cosine of every two pages, by each kind of likeness but their terms."""
        yield "names", _cosines(_rows([page.names for page in pages], np.uint32))
        yield "same links", _cosines(_rows([page.links for page in pages], np.int64))
        yield "same hubs", _cosines(_weighed(self.links.matrix(1 / np.log(self.links.degree + 2)).T.tocsr()))
        if pages[0].vector:
            centred = self.vectors - self.vectors.mean(axis=0)
            centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6
            yield "meaning", centred @ centred.T
        # Last, since its graph is dense and would add to the memory that the others need.
        yield "folders", _cosines(_rows([page.folders for page in pages], np.uint32))


class Links:
    """The links between the pages. Arrays have a value for each such link."""

    def __init__(self, pages: Sequence[Profile]) -> None:
        keys = np.array([page.key for page in pages], np.int64)
        order, targets = np.argsort(keys), joined(pages, "links", "i8")
        target = order[np.minimum(np.searchsorted(keys[order], targets), len(keys) - 1)]
        self.degrees = np.array([len(page.links) // 8 for page in pages])
        source = np.repeat(np.arange(len(pages)), self.degrees)
        at = joined(pages, "places", "i4")
        self.text_degrees = np.bincount(source, at >= 0, len(pages))
        self.position = np.flatnonzero((keys[target] == targets) & (target != source))
        self.size, self.source, self.target = len(pages), source[self.position], target[self.position]
        self.in_text, self.anchor = at[self.position] >= 0, joined(pages, "anchors", "f4")[self.position]
        self.degree = self.degrees[self.source]
        self.in_links = np.bincount(self.target, minlength=self.size)

    def matrix(self, values: Array) -> csr_array:
        return csr_array((values.astype("f4"), (self.source, self.target)), (self.size, self.size))

    def graphs(self) -> dict[str, Any]:
        # A link that most pages have says little about either end.
        rare = np.log((self.size + 1) / self.in_links[self.target]) ** 2 / np.log(self.size + 1) ** 2
        few = 1 / np.sqrt(self.degree + 1)
        beside = csr_array((self.size, self.size), dtype="f4")
        for step in range(1, 5):
            gap = self.position[step:] - self.position[:-step]
            pairs = np.flatnonzero((self.source[step:] == self.source[:-step]) & (gap < 12))
            closeness = np.minimum(rare[pairs], rare[pairs + step]) / (gap[pairs] + 1)
            beside += csr_array((closeness, (self.target[pairs], self.target[pairs + step])), beside.shape)
        return {
            "links to": _shares(self.matrix(rare * self.in_text), 0.3),
            "menu links to": _shares(self.matrix(rare * ~self.in_text), 0.3),
            "linked from": _shares(self.matrix(few * self.in_text).T, 0.05),
            "menu linked from": _shares(self.matrix(few * rare * ~self.in_text).T, 0.05),
            "listed beside": _shares(beside + beside.T, 0.1),
        }


def joined(pages: Sequence[Profile], field: str, kind: str) -> Array:
    return np.frombuffer(b"".join(getattr(page, field) for page in pages), kind)


def _rows(packed: Sequence[bytes], kind: type, values: Array | None = None) -> csr_array:
    """Unit TF-IDF rows, with a column for each distinct number in `packed`."""
    numbers: Array = np.frombuffer(b"".join(packed), kind)
    distinct, columns = np.unique(numbers, return_inverse=True)
    ends = np.cumsum([0, *map(len, packed)]) // numbers.itemsize
    values = np.ones(len(columns), "f4") if values is None else values
    return _weighed(csr_array((values, columns, ends), (len(packed), max(1, len(distinct)))))


def _cosines(matrix: csr_array) -> Array:
    """All products of two rows. Columns that many rows have are quicker as a dense matrix."""
    uses = np.bincount(matrix.indices, minlength=matrix.shape[1])
    is_common = uses > matrix.shape[0] / 18
    common, rare = matrix[:, is_common].toarray(), matrix[:, ~is_common & (uses > 1)]
    products: Array = (rare @ rare.T).toarray()
    if common.size:
        products += common @ common.T
    np.fill_diagonal(products, np.diff(matrix.indptr) > 0)
    return products


def _weighed(matrix: csr_array) -> csr_array:
    uses = np.bincount(matrix.indices, minlength=matrix.shape[1])
    values = matrix.data * (np.log((matrix.shape[0] + 1) / (uses[matrix.indices] + 0.5)) + 0.1)
    row = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    values /= np.sqrt(np.bincount(row, values**2))[row]
    return csr_array((values.astype("f4"), matrix.indices, matrix.indptr), matrix.shape)


def _nearest(alike: Array) -> Any:
    """Each page's nearest others. Where very many tie, none of them says anything."""
    size, own = len(alike), alike.diagonal().copy()
    np.fill_diagonal(alike, 0)
    floor = _floors(alike)
    row, column = np.divmod(np.flatnonzero(alike > floor[:, None]), size)
    np.fill_diagonal(alike, own)
    # Few values are above their row's floor, so those are laid side by side to find the exact limit.
    values, place = alike[row, column], np.arange(len(row)) - np.searchsorted(row, np.arange(size))[row]
    few = np.repeat(floor[:, None], place.max(initial=0) + NEAREST + 1, axis=1)
    few[row, place] = values
    near = values > np.sort(few)[row, -NEAREST - 1] + 1e-6
    return _shares(csr_array((values[near] ** 2, (row[near], column[near])), alike.shape), 0.02)


def _floors(alike: Array) -> Array:
    """For each row, a value that more than NEAREST of its values reach, or else 0.

    The highest values of groups of columns give nearly the greatest such value, at a fraction of the work.
    """
    size = len(alike)
    if size <= NEAREST:
        return np.zeros(size, alike.dtype)
    groups = min(size, _GROUPS)
    highest = alike[:, : size - size % groups].reshape(size, -1, groups).max(axis=1)
    floors: Array = np.maximum(np.sort(highest)[:, -NEAREST - 1], 0)
    return floors


def _cubed(alike: Array) -> Any:
    """All others, the near ones counting far more."""
    weights = alike * alike
    weights *= alike
    np.fill_diagonal(weights, 0)
    weights /= weights.sum(axis=1, keepdims=True) + 0.5
    return weights


def _shares(weights: Any, doubt: float) -> Any:
    return (weights * (1 / (weights.sum(axis=1) + doubt))[:, None].astype("f4")).tocsr()
