"""How alike the judge's errors are on every two pages."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from scenthound.relevance.block import Block
from scenthound.relevance.neighbours import Array

#: The variances of the errors that pages share by their terms, by all kinds of likeness together,
#: and as a close group, such as a section of a site.
BY_TERMS, BY_LIKENESS, BY_GROUP = 3.0, 4.0, 1.0
#: Of those that all pages share, that grow with the judge's sureness, and that follow a page's own signs.
SHIFT, SLOPE, BY_SIGNS = 6.0, 3.0, 3.0
#: The judge is never taken to be surer than this, so that answers can overrule it.
SUREST = 0.995


class Covariance(NamedTuple):
    """Two independent kinds of error, each with a row and a column for every page."""

    local: Array  # which pages belong on which side of the line
    broad: Array  # where the line is, and how far the judge can be trusted at all


def margins(chances: Array) -> Array:
    """How many standard deviations each page is above the line."""
    found: Array = ndtri(np.clip(chances, 1 - SUREST, SUREST))
    return found


def covariance(block: Block, chances: Array) -> Covariance:
    """For the pages of a block that learns, which the judge gave these chances."""
    assert block.near.likenesses is not None
    size = block.size
    by_terms, alike = (_second_order(cosines[:size, :size]) for cosines in block.near.likenesses)
    local = BY_TERMS * by_terms + BY_LIKENESS * alike
    # The pages on the topic are all somewhat alike, and a no about one must not take out the rest.
    line = np.linalg.qr(np.c_[np.ones(size), chances])[0].astype("f4")
    local -= line @ (line.T @ local)
    local -= (local @ line) @ line.T
    # But a close group can be wrong as a whole, even if it is most of the corpus.
    local += BY_GROUP * (alike * alike) ** 2 * alike
    sureness = margins(chances).astype("f4")
    return Covariance(local, SHIFT + SLOPE * np.outer(sureness, sureness) + BY_SIGNS * _by_signs(block))


def _second_order(alike: Array) -> Array:
    """How far two pages are like the same others. That brings out groups, which single cosines blur."""
    means = alike.mean(axis=0)
    centred = alike - means - means[:, None] + means.mean()
    np.fill_diagonal(centred, 0)
    np.fill_diagonal(centred, centred.max(axis=1))
    products = centred @ centred.T
    scale = 1 / np.sqrt(np.maximum(products.diagonal(), 1e-6))
    cosines: Array = products * scale * scale[:, None]
    return cosines


def _by_signs(block: Block) -> Array:
    """How alike two pages are in their use of the topic's words, and in their likeness to the examples."""
    signs = {name: values for own in block.own.values() for name, values in own.items()}
    columns = [values[: block.size] for name, values in signs.items() if not name.startswith("shape")]
    table = np.array(columns or [np.zeros(block.size)], "f4").T
    table = (table - table.mean(axis=0)) / (table.std(axis=0) + 0.05) / len(table.T) ** 0.5
    squares = (table * table).sum(axis=1)
    closeness: Array = np.exp(-0.6 * (squares + squares[:, None] - 2 * table @ table.T))
    return closeness
