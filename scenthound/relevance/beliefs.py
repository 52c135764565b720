"""What answers about some pages say of the others, and which answer would say the most.

A page is on the topic if a hidden, normally distributed score is above 0. Its mean is what the judge made
of the page, and the judge errs alike on pages that are alike: a Gaussian process. Expectation propagation
fits it to the answers, each of which may be wrong (Rasmussen and Williams 2006, section 3.6).
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from scenthound.relevance.neighbours import Array

#: The share of answers that are expected to be wrong.
WRONG = 0.05
#: The judge is never taken to be surer than this, so that answers can overrule it.
SUREST = 0.995
#: How many of the most doubtful pages are weighed as questions.
CANDIDATES = 300
_SWEEPS, _DAMPING = 12, 0.7


class Fit(NamedTuple):
    """The answers' effect: `pull` moves the scores' means, and `grip` narrows their covariance."""

    pull: Array
    grip: Array


class Beliefs:
    """The pages' hidden scores, given the answers."""

    def __init__(self, chances: Array, covariance: Array, answers: Mapping[int, bool]) -> None:
        """`chances` are the judge's, and `answers` are by row."""
        self._covariance, self._rows = covariance, np.fromiter(answers, int, len(answers))
        self._prior = prior_means(chances, np.diag(covariance))
        self._before = chances
        signs = np.where(np.fromiter(answers.values(), bool, len(answers)), 1.0, -1.0)
        self._shared = shared = covariance[self._rows].astype("f8")
        fit = propagate(self._prior[self._rows], shared[:, self._rows], signs)
        self._gripped = fit.grip @ shared
        self._means = self._prior + fit.pull @ shared
        self._variances = np.diag(covariance) - (self._gripped * shared).sum(axis=0)

    def chances(self) -> Array:
        chances: Array = ndtr(self._means / np.sqrt(1 + self._variances))
        # What the judge is surer of than that stays as it was, unless the answers move it.
        unmoved = np.clip(self._before, 1 - SUREST, SUREST)
        moved: Array = np.clip(chances + (self._before - unmoved), 0, 1)
        return moved

    def questions(self, count: int, askable: Array, counted: Array) -> list[int]:
        """The `askable` rows whose answers are expected to mend the most of the `counted` rows."""
        spread = np.sqrt(1 + self._variances)
        doubt = np.exp(-((self._means / spread) ** 2) / 2)
        rows = np.argsort(-doubt * askable + ~askable, kind="stable")[
            : min(askable.sum(), max(CANDIDATES, count))
        ]
        between = self._covariance[rows] - self._shared[:, rows].T @ self._gripped
        variances = self._variances[rows]
        chosen: list[int] = []
        margin = self._means[rows] / spread[rows]
        yes = WRONG + (1 - 2 * WRONG) * ndtr(margin)
        # The share of a hidden score's variance that a yes or a no accounts for.
        telling = ((1 - 2 * WRONG) * _density(margin)) ** 2 / (yes * (1 - yes))
        stakes = (doubt / spread) ** 2 * counted
        for _ in range(min(count, len(rows))):
            gains = telling / (1 + variances) * (between**2 @ stakes)
            gains[chosen] = -1
            chosen.append(best := int(gains.argmax()))
            # The next question is chosen as if this one had been answered.
            effect = between[best] * np.sqrt(telling[best] / (1 + variances[best]))
            between -= np.outer(effect[rows], effect)
            variances = variances - effect[rows] ** 2
        return [int(rows[place]) for place in chosen]


def prior_means(chances: Array, variances: Array) -> Array:
    """The means at which the hidden scores, with a noise of variance 1, give these chances."""
    means: Array = ndtri(np.clip(chances, 1 - SUREST, SUREST)) * np.sqrt(1 + variances)
    return means


def propagate(means: Array, covariance: Array, signs: Array) -> Fit:
    """Fit the scores of the answered pages to their answers, whose signs are 1 for yes and -1 for no."""
    precisions, shifts = np.full(len(signs), 1e-6), np.zeros(len(signs))
    fit = Fit(shifts, np.diag(precisions))
    for _ in range(_SWEEPS):
        variances = np.diag(covariance) - ((covariance @ fit.grip) * covariance).sum(axis=1)
        # Each score as the other answers have it, counted from its prior mean.
        others = 1 / (1 / variances - precisions)
        offsets = others * (covariance @ fit.pull / variances - shifts)
        spread = np.sqrt(1 + others)
        margin = signs * (means + offsets) / spread
        surprise = (1 - 2 * WRONG) * _density(margin) / (WRONG + (1 - 2 * WRONG) * ndtr(margin))
        slope, bend = signs * surprise / spread, np.maximum(surprise * (surprise + margin), 1e-6) / spread**2
        precision = bend / (1 - others * bend)
        precisions += _DAMPING * (precision - precisions)
        shifts += _DAMPING * (slope * (1 + others * precision) + offsets * precision - shifts)
        roots = np.sqrt(precisions)
        grip = np.outer(roots, roots) * np.linalg.inv(
            np.eye(len(signs)) + np.outer(roots, roots) * covariance
        )
        fit = Fit(shifts - grip @ (covariance @ shifts), grip)
    return fit


def _density(values: Array) -> Array:
    density: Array = np.exp(-(values**2) / 2) / np.sqrt(2 * np.pi)
    return density
