"""The quick ways to a page's neighbours and regressions give what the plain ways do."""

import numpy as np
import pytest

from scenthound.relevance.neighbours import NEAREST, _nearest
from scenthound.relevance.regression import CAUTION, LeaveOneOut


def cosines(size):
    """Of short rows, so that many tie and some are empty."""
    rows = (np.random.default_rng(size).random((size, 14)) < 0.2).astype("f4")
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1)
    return rows @ rows.T


@pytest.mark.parametrize("size", [1, NEAREST, NEAREST + 1, 97, 500])
def test_the_nearest_are_those_above_the_next_one(size):
    others = cosines(size) * (1 - np.eye(size))
    limit = np.sort(others)[:, -NEAREST - 1, None] if size > NEAREST else 0
    weights = np.where(others > limit + 1e-6, others**2, 0)
    expected = weights / (weights.sum(axis=1, keepdims=True) + 0.02)
    assert np.allclose(_nearest(alike := cosines(size)).toarray(), expected, atol=1e-6)
    assert (alike == cosines(size)).all()


@pytest.mark.parametrize("size", [1, 40, 320, 500])
def test_each_page_is_estimated_by_a_regression_on_the_others(size):
    alike, labels = cosines(size).astype("f8"), np.random.default_rng(0).normal(size=size).astype("f4")
    estimates = LeaveOneOut(cosines(size)) @ labels
    for page in (0, size // 2, size - 1):
        rest = np.arange(size) != page
        weights = np.linalg.solve(alike[rest][:, rest] + CAUTION * np.eye(size - 1), labels[rest])
        assert estimates[page] == pytest.approx(alike[page, rest] @ weights, abs=1e-4)
