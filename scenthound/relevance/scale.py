"""What a crawl's best pages reach, which is the scale for its other pages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def best(values: NDArray[Any], most: int = 8) -> float:
    """The mean of the highest few values, or 0 if there are none."""
    return float(np.sort(values)[-max(1, min(most, len(values) // 3)) :].mean()) if len(values) else 0.0
