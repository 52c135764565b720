"""Kernel ridge regression that estimates each page from all the others."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

#: Added to the diagonal of the likenesses.
CAUTION = 1.0
_PANEL = 160

Matrix = NDArray[np.floating]


class LeaveOneOut:
    """Stands for the matrix that turns labels into each page's estimate by all the others."""

    def __init__(self, alike: Matrix) -> None:
        """It takes `alike` over, and overwrites it."""
        np.fill_diagonal(alike, alike.diagonal() + CAUTION)
        self._root = _inverse_root(alike)
        self._diagonal: Matrix = np.einsum("ij,ij->j", self._root, self._root)

    def __matmul__(self, labels: Matrix) -> Matrix:
        # Rasmussen and Williams 2006, equation 5.12.
        return labels - (self._root @ labels) @ self._root / self._diagonal


def _inverse_root(matrix: Matrix) -> Matrix:
    """Turn a positive definite matrix into the inverse of its lower Cholesky factor, some rows at a time.

    LAPACK is no quicker on the whole matrix, and SciPy keeps the interpreter's lock while it runs.
    """
    for top in range(0, len(matrix), _PANEL):
        rows, corner = matrix[top : top + _PANEL], slice(top, top + _PANEL)
        panels = [slice(start, start + _PANEL) for start in range(0, top, _PANEL)]
        factor: Matrix = np.empty((len(rows), top), matrix.dtype)
        for panel in panels:
            np.matmul(rows[:, : panel.stop], matrix[panel, : panel.stop].T, out=factor[:, panel])
        own, _ = lapack.spotrf(rows[:, corner] - factor @ factor.T, lower=True)
        rows[:, corner], _ = lapack.strtri(own, lower=True)
        factor = -rows[:, corner] @ factor
        for panel in panels:
            np.matmul(factor[:, panel.start :], matrix[panel.start : top, panel], out=rows[:, panel])
        rows[:, corner.stop :] = 0
    return matrix
