"""Group the pages that carry a keyword by what they mean by it, and name each group."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from operator import mul
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_matrix
from scipy.spatial.distance import squareform

#: The share of two pages' similarity that comes from the words next to the keyword. The rest is from
#: their subjects. Subjects misplace a passing mention, and a single mention has too few words near it.
NEAR_SHARE = 0.3
PAGE_TERMS = 200
MAX_DIMENSIONS = 18
#: Groups join while the mean cosine between their pages is above this.
JOIN_ABOVE = 0.17
#: A page stays in its group if it is this many times more like it than like the other pages.
MIN_CONTRAST = 2.0
#: Where that leaves more pages out than the largest group has, these are tried in turn.
LOWER_CONTRASTS = (1.75, 1.5, 1.25, 1.0)
NAME_TERMS = 3
TOPIC_TERMS = 12
#: A term names a group only if this share of its pages has it, and more than one.
MIN_SUPPORT = 0.1
_UNREADABLE = re.compile(r"\d|^[a-z]{1,2}$|^.$")  # figures, units and single letters make poor names

Matrix = NDArray[np.float64]
Idf = Callable[[str], float]


class Use(NamedTuple):
    """How one page uses the keyword, in term counts that leave the keyword out."""

    near: dict[str, int]
    page: dict[str, int]


class Meaning(NamedTuple):
    """A group of pages that use a keyword in the same sense."""

    members: list[int]  # positions among the uses, in their order
    terms: list[str]  # what sets it apart, the most telling first, with spares for those that read badly


def group_by_meaning(uses: Sequence[Use], idf: Idf) -> list[Meaning]:
    """The meanings, the commonest first. Uses that fit none are left out."""
    if not uses:
        return []
    idf = cache(idf)
    near = _cosines([_weigh(use.near, idf) for use in uses])
    subject = _cosines([_weigh(use.page, idf, PAGE_TERMS) for use in uses])
    labels = _labels(NEAR_SHARE * near + (1 - NEAR_SHARE) * subject)
    groups = [np.flatnonzero(labels == label).tolist() for label in np.unique(labels[labels >= 0])]
    groups.sort(key=lambda members: (-len(members), members[0]))
    everywhere = _presence(uses)
    return [
        Meaning(members, _distinctive_terms([uses[i] for i in members], everywhere, idf))
        for members in groups
    ]


def _labels(cosines: Matrix) -> NDArray[np.intp]:
    """Each page's group, or -1."""
    pages, smallest = len(cosines), _smallest_group(len(cosines))
    clusters = _cluster(cosines, smallest)
    labels = _without_strays(clusters, cosines, MIN_CONTRAST, smallest)
    if _leaves_most_out(labels):  # the large meanings have hidden smaller ones
        rest = np.flatnonzero(labels < 0)
        found, more = np.full(pages, -1), _cluster(cosines[np.ix_(rest, rest)], smallest + 1)
        found[rest] = np.where(more < 0, -1, more + pages)
        for contrast in (MIN_CONTRAST, *LOWER_CONTRASTS):
            kept = np.maximum(labels, _without_strays(found, cosines, contrast, smallest))
            kept = np.where(kept < 0, _without_strays(clusters, cosines, contrast, smallest), kept)
            if not _leaves_most_out(kept):
                break
        return kept
    return labels


def _leaves_most_out(labels: NDArray[np.intp]) -> bool:
    """Whether the pages in no group are more than those of any group."""
    sizes = Counter(labels.tolist())
    return sizes.pop(-1, 0) > max(sizes.values(), default=0)


def latent_vectors(cosines: Matrix, dimensions: int) -> Matrix:
    """LSI: each page on the leading singular vectors of the term-page matrix, at unit length.

    With far fewer pages than terms, the eigenvectors of the pages' cosines give that decomposition
    exactly, where gensim's LsiModel approximates it from random samples.
    """
    values, vectors = np.linalg.eigh(cosines)
    return _unit_rows(vectors[:, -dimensions:] * np.sqrt(np.maximum(values[-dimensions:], 0)))


def _weigh(counts: Mapping[str, int], idf: Idf, limit: int | None = None) -> dict[str, float]:
    terms = list(counts)
    if limit is not None and len(terms) > limit:
        worth = dict(zip(terms, map(mul, counts.values(), map(idf, terms)), strict=True))
        terms = sorted(terms, key=worth.__getitem__, reverse=True)[:limit]
    return {term: (1 + math.log(counts[term])) * idf(term) for term in terms}


def _cosines(vectors: Sequence[Mapping[str, float]]) -> Matrix:
    columns: dict[str, int] = {}
    indices = [columns.setdefault(term, len(columns)) for vector in vectors for term in vector]
    weights = [weight for vector in vectors for weight in vector.values()]
    starts = np.cumsum([0, *map(len, vectors)])
    matrix = csr_matrix((weights, indices, starts), shape=(len(vectors), len(columns) + 1), dtype=float)
    products: Matrix = (matrix @ matrix.T).toarray()
    lengths = np.sqrt(np.diag(products)) + 1e-12
    return np.asarray(products / np.outer(lengths, lengths))


def _unit_rows(matrix: Matrix) -> Matrix:
    # A row that is only rounding error must not be blown up into a direction.
    return np.asarray(matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-6))


def _cluster(cosines: Matrix, smallest: int) -> NDArray[np.intp]:
    """Each page's group, or -1. Average linkage finds how many there are, and k-means mends its edges."""
    if len(cosines) == 1:
        return np.zeros(1, dtype=np.intp)
    vectors = latent_vectors(cosines, min(MAX_DIMENSIONS, math.ceil(1.4 * math.sqrt(len(cosines)))))
    distances = squareform(np.maximum(1 - vectors @ vectors.T, 0), checks=False)
    labels = fcluster(linkage(distances, "average"), 1 - JOIN_ABOVE, "distance")
    for _ in range(10):
        kept = [label for label, size in Counter(labels.tolist()).items() if label >= 0 and size >= smallest]
        if not kept:
            return np.full(len(vectors), -1, dtype=np.intp)
        fits = vectors @ _unit_rows(np.array([vectors[labels == label].sum(axis=0) for label in kept])).T
        labels = np.where(fits.max(axis=1) < JOIN_ABOVE, -1, fits.argmax(axis=1))
    return np.asarray(labels)


def _without_strays(
    labels: NDArray[np.intp], cosines: Matrix, contrast: float, smallest: int
) -> NDArray[np.intp]:
    """Take out of the groups the pages that share too few words with them.

    LSI puts pages that have nothing in common with any other close together. The words show that.
    """
    kept = labels.copy()
    for label in np.unique(labels[labels >= 0]):
        inside = labels == label
        if 1 < (size := int(inside.sum())) < len(labels):
            rows = cosines[inside]
            within = (rows[:, inside].sum(axis=1) - np.diag(cosines)[inside]) / (size - 1)
            stays = within >= contrast * rows[:, ~inside].mean(axis=1)
            kept[inside] = np.where(stays & (stays.sum() >= smallest), label, -1)
    return kept


def _smallest_group(pages: int) -> int:
    return 1 if pages < 20 else 2 if pages < 100 else 3


def _presence(uses: Sequence[Use]) -> dict[str, float]:
    """For each term, how many of the pages have it: fully if next to the keyword, less if only elsewhere."""
    presence: dict[str, float] = {}
    for use in uses:
        for term, count in use.near.items():
            presence[term] = presence.get(term, 0.0) + 1 + math.log(count) / 2
        for term in sorted(use.page, key=use.page.__getitem__, reverse=True)[:20]:
            presence[term] = presence.get(term, 0.0) + 0.4
    return presence


def _distinctive_terms(uses: Sequence[Use], everywhere: Mapping[str, float], idf: Idf) -> list[str]:
    """Terms that are common in the group and rare in the others."""
    scores = {
        term: amount * amount / (everywhere[term] + 2) * math.sqrt(idf(term))
        for term, amount in _presence(uses).items()
        if not _UNREADABLE.search(term)
    }
    best = sorted(scores, key=lambda term: (-scores[term], term))[: 5 * TOPIC_TERMS]
    enough = max(min(2, len(uses)), MIN_SUPPORT * len(uses))
    return sorted(best, key=lambda term: sum(term in use.page for use in uses) < enough)
