"""How alike the judge's errors are on every two pages."""

from collections.abc import Sequence

import numpy as np

from scenthound.relevance.neighbours import Array, Neighbours
from scenthound.relevance.profile import Profile


def covariance(pages: Sequence[Profile], near: Neighbours, chances: Array) -> Array:
    total: Array = 0.4 + np.sum([alike for _, alike in near.likenesses(pages)], axis=0)
    np.fill_diagonal(total, total.diagonal().max())
    return total
