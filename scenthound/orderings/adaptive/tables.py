"""The notes as tables of pages, links and URLs, for arithmetic on all of them at once."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.sparse import csr_array

from scenthound.orderings.adaptive.notes import Content, Fact, Note
from scenthound.relevance import scale

Array = NDArray[Any]
#: Terms whose hashes agree in this many bits share a column.
BITS = 21
#: A column that so many rows have is multiplied sooner as part of a dense matrix.
COMMON = 16


def buckets(terms: bytes) -> Array:
    return np.frombuffer(terms, np.uint32) & np.uint32(2**BITS - 1)


def vectors(rows: Iterable[bytes], size: int) -> Array:
    """Embeddings, as they were packed by `meaning.pack`."""
    return np.frombuffer(b"".join(rows), np.int8).reshape(-1, size) * np.float32(1 / 400)


def unit_rows(matrix: csr_array) -> csr_array:
    """Scale each row to length 1, in place."""
    squares = csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    lengths = np.sqrt(squares @ np.ones(matrix.shape[1], np.float32))
    matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
    return matrix


def best(values: Array) -> float:
    """The mean of the highest few values: fewer than for the judge, since the crawl is still young."""
    return scale.best(values, most=5)


def sigmoid(odds: Array) -> Array:
    chance: Array = 1 / (1 + np.exp(-np.clip(odds, -30, 30)))
    return chance


def log_odds(chance: float) -> float:
    """Within bounds, so that a chance of 0 or 1 gives a number too."""
    return float(np.log((chance + 0.01) / (1.01 - chance)))


class Ridge:
    """Ridge regression, solved over the examples, which also gives each one's estimate without itself."""

    def __init__(self, rows: Any, caution: float) -> None:
        self.rows = rows
        products = rows @ rows.T if isinstance(rows, np.ndarray) else _products(rows)
        factor, _ = lapack.spotrf(products + np.float32(caution) * np.eye(len(products), dtype=np.float32))
        upper, _ = lapack.spotri(factor)
        self._inverse = upper + np.triu(upper, 1).T

    def fit(self, labels: Array) -> tuple[Array, Array]:
        """The columns' weights, and the leave-one-out estimates."""
        shares = self._inverse @ labels.astype(np.float32)
        return self.rows.T @ shares, labels - shares / np.diag(self._inverse)


def _products(rows: csr_array) -> Array:
    """Of each row with each."""
    columns = rows.T.tocsr()
    users = np.diff(columns.indptr)
    common, rare = columns[users >= COMMON].toarray(), columns[(users > 0) & (users < COMMON)]
    products: Array = common.T @ common + (rare.T @ rare).toarray()
    return products


class Tables:
    """The notes as arrays, with a row for each page, for each link, and for each URL that is linked to."""

    def __init__(self, notes: Sequence[Note], moved: Mapping[int, tuple[int, str]]) -> None:
        self.notes = notes
        self.page_keys = np.array([note.key for note in notes], np.int64)
        self.spam = np.array([note.spam for note in notes], bool)
        self.content = np.array([note.content for note in notes], int)
        self.depths = np.array([note.depth for note in notes], int)
        self.degrees = np.array([len(note.link_hosts) for note in notes])
        self.parent = np.repeat(np.arange(len(notes)), self.degrees)
        self.facts = np.frombuffer(b"".join(note.facts for note in notes), np.int32).reshape(-1, Fact.COUNT)
        self.described = self.facts[:, Fact.PATTERNS] > 0

        keys = np.frombuffer(b"".join(note.link_keys for note in notes), np.int64)
        self.url_keys, self.first, self.target = self._urls(keys, moved)
        hosts = list(chain.from_iterable(note.link_hosts for note in notes))
        pairs = zip(keys[self.first].tolist(), self.first.tolist(), strict=True)
        self.url_hosts = [moved[key][1] if key in moved else hosts[link] for key, link in pairs]
        by_key = np.argsort(self.page_keys)
        places, self.noted = look_up(self.page_keys[by_key], self.url_keys)
        self.url_page = by_key[places]  # the row of the URL's own note, if it is `noted`
        #: For each page, the URLs that it was the first to link to.
        self.opened = np.bincount(self.parent[self.first], self.described[self.first], len(notes))
        sites: dict[str, int] = {}
        self.page_site = np.array([sites.setdefault(note.host, len(sites)) for note in notes], int)
        self.url_site = np.array([sites.setdefault(host, len(sites)) for host in self.url_hosts], int)
        self.sites = len(sites)

        names = ("terms", "anchors", "contexts", "url_terms", "patterns")
        terms = [buckets(b"".join([getattr(note, name) for note in notes])) for name in names]
        used = np.zeros(2**BITS, bool)
        for some in terms:
            used[some] = True
        self.terms = np.flatnonzero(used)  # the bucket of each column
        column = np.empty(2**BITS, np.int32)
        column[self.terms] = np.arange(len(self.terms))

        def matrix(some: Array, counts: Array, values: Array | None = None) -> csr_array:
            values = np.ones(len(some), np.float32) if values is None else values
            ends = np.concatenate(([0], np.cumsum(counts))).astype(np.int32)
            return csr_array((values, column[some], ends), (len(counts), max(1, len(self.terms))))

        lengths = np.array([len(note.terms) // 4 for note in notes])
        self.has_text = lengths > 0
        self.strengths = matrix(terms[0], lengths, np.frombuffer(b"".join(n.strengths for n in notes), "f4"))
        self.anchors = matrix(terms[1], self.facts[:, Fact.ANCHOR_TERMS])
        self.contexts = matrix(terms[2], self.facts[:, Fact.CONTEXT_TERMS])
        self.url_terms = matrix(terms[3], self.facts[:, Fact.URL_TERMS])[self.first]
        self.patterns = matrix(terms[4], self.facts[:, Fact.PATTERNS])[self.first]
        self.kept = self.has_text & (self.content != Content.NOTHING)
        self.columns = self.strengths.shape[1]
        self.pages_with = np.bincount(self.strengths.indices, minlength=self.columns)

    def columns_of(self, terms: bytes) -> tuple[Array, Array]:
        """Each term's column, and whether it has one."""
        return look_up(self.terms, buckets(terms))

    def dense(self, terms: bytes, values: Iterable[float]) -> Array:
        """A value for each column, from those of some terms."""
        result = np.zeros(self.columns, np.float32)
        places, known = self.columns_of(terms)
        np.maximum.at(result, places[known], np.fromiter(values, np.float32)[known])
        return result

    def _urls(self, keys: Array, moved: Mapping[int, tuple[int, str]]) -> tuple[Array, Array, Array]:
        """Number the link targets. A link to a URL that redirects counts for where it leads."""
        if moved:
            old = np.array(sorted(moved), np.int64)
            places, known = look_up(old, keys)
            keys = np.where(known, np.array([moved[key][0] for key in old.tolist()], np.int64)[places], keys)
        urls, target = np.unique(keys, return_inverse=True)
        # Each URL's first link, or rather the first that describes it.
        first = np.full(len(urls), 2 * len(keys))
        np.minimum.at(first, target, np.arange(len(keys)) + len(keys) * ~self.described)
        return urls, first % max(1, len(keys)), target


def look_up(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    """Where each wanted value is in a sorted array, and whether it is there at all."""
    if not len(ordered):
        return np.zeros(len(wanted), int), np.zeros(len(wanted), bool)
    places = np.minimum(np.searchsorted(ordered, wanted), len(ordered) - 1)
    return places, ordered[places] == wanted
