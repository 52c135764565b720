"""The paper's two decay curves (eq. 8 and 19)."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

#: Lambda is "far above 1" from here on.
CRITICAL_LIKELIHOOD = 2.0


def similarity_curve(delta: Floats, noise: float, a1: float, a2: float) -> Floats:
    return noise + (1 - noise) * np.exp(-a1 * delta**a2)


def likelihood_curve(delta: Floats, a3: float, a4: float, a5: float) -> Floats:
    return 1 + a3 * np.exp(-a4 * delta**a5)
