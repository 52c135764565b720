"""Menczer's cosine similarity, whose weights depend on the set of pages that is looked at."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array


class Reweighter:
    """Works on rows of a matrix of term counts. A call costs by its rows, not by the vocabulary."""

    def __init__(self, counts: csr_array) -> None:
        self._counts = counts
        # Each term's column among those of the current set. Column 0 is for terms that the set lacks.
        self._columns = np.zeros(counts.shape[1], dtype=np.intp)

    def mean_similarity(self, sources: Sequence[int], members: Sequence[int]) -> NDArray[np.float64]:
        """For each source, the mean of its cosines to the members, with the members' weights (eq. 3 to 5)."""
        pages, queries = self._counts[np.asarray(members)], self._counts[np.asarray(sources)]
        terms = pages.indices.astype(np.intp)
        # The last write to a term's place wins, which singles out one of its occurrences without sorting.
        places = np.arange(len(terms))
        self._columns[terms] = places
        distinct = terms[self._columns[terms] == places]
        self._columns[distinct] = np.arange(1, len(distinct) + 1)
        page_columns, query_columns = self._columns[terms], self._columns[queries.indices]
        self._columns[distinct] = 0

        pages_with_term = np.bincount(page_columns)
        pages_with_term[0] = 1
        idf = 1 + np.log(len(members) / pages_with_term)
        page_weights, page_lengths = _weigh(pages, page_columns, idf)
        query_weights, query_lengths = _weigh(queries, query_columns, idf)
        centroid = (1 / page_lengths) @ page_weights / len(members)
        return np.minimum(np.asarray(query_weights @ centroid / query_lengths, dtype=np.float64), 1.0)


def _weigh(
    rows: csr_array, columns: NDArray[np.intp], idf: NDArray[np.float64]
) -> tuple[csr_array, NDArray[np.float64]]:
    """The rows' weights and their lengths. No row is empty."""
    weights = rows.data * idf[columns]
    lengths = np.sqrt(np.add.reduceat(weights * weights, rows.indptr[:-1]))
    return csr_array((weights, columns, rows.indptr), shape=(rows.shape[0], len(idf))), lengths
