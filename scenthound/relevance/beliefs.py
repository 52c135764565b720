"""What answers about some pages say of the others, and which answer would say the most.

A page is on the topic if a hidden, normally distributed score is above 0. Its mean is what the judge made
of the page, and the judge errs alike on pages that are alike: a Gaussian process. Expectation propagation
fits it to the answers, each of which may be wrong (Rasmussen and Williams 2006, section 3.6).
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from scenthound.relevance.answers import Answer
from scenthound.relevance.covariance import Covariance, margins
from scenthound.relevance.neighbours import Array

#: The share of answers that are expected to be wrong.
WRONG = 0.05
#: How many of the most doubtful pages are weighed as questions.
CANDIDATES = 300
_SWEEPS, _DAMPING = 6, 0.7


class Fit(NamedTuple):
    """The answers' effect: `pull` moves the scores' means, and `grip` narrows their covariance."""

    pull: Array
    grip: Array


def learned(chances: Array, covariance: Covariance, answers: Mapping[int, Answer]) -> Array:
    """The judge's chances, moved by the answers, which are by row."""
    asked = {row: answer.on_topic for row, answer in answers.items() if answer.asked}
    picked = {row: answer.on_topic for row, answer in answers.items() if not answer.asked}
    fairness = _fairness(np.array(list(picked.values()), bool), chances[list(picked)] >= 0.5)
    if fairness == 1 or not picked:
        return Beliefs(chances, covariance, asked | picked).chances()
    chances = Beliefs(chances, covariance, asked).chances()
    return Beliefs(chances, covariance, picked, fairness).chances()


class Beliefs:
    """The pages' hidden scores, given the answers."""

    def __init__(
        self, chances: Array, covariance: Covariance, answers: Mapping[int, bool], fairness: float = 1.0
    ) -> None:
        """`chances` are the judge's. The broad errors are learned as far as the answers have `fairness`."""
        self._before, self._covariance, self._breadth = chances, covariance, fairness**2
        rows, self._said = np.fromiter(answers, int, len(answers)), np.fromiter(answers.values(), bool)
        self._shared = self._between(rows)
        # At these means the scores, with a noise of variance 1, give the judge's chances.
        variances = covariance.local.diagonal() + self._breadth * covariance.broad.diagonal()
        means = margins(chances) * np.sqrt(1 + variances)
        fit = propagate(means[rows], self._shared[:, rows].astype("f8"), 2.0 * self._said - 1)
        self._gripped = fit.grip @ self._shared
        self._means = means + fit.pull @ self._shared
        self._variances = variances - (self._gripped * self._shared).sum(axis=0)

    def chances(self) -> Array:
        """Each page's chance to be on the topic. Noes alone raise none, and yeses alone lower none."""
        moves = ndtr(self._means / np.sqrt(1 + self._variances)) - ndtr(margins(self._before))
        moves = np.clip(moves, 0 if self._said.all() else -1, 1 if self._said.any() else 0)
        chances: Array = np.clip(self._before + moves, 0, 1)
        return chances

    def questions(self, count: int, askable: Array, counted: Array) -> list[int]:
        """The `askable` rows whose answers are expected to mend the most of the `counted` rows."""
        spread = np.sqrt(1 + self._variances)
        margin = self._means / spread
        doubtful = np.argsort(abs(margin), kind="stable")
        rows = doubtful[askable[doubtful]][: max(CANDIDATES, count)]
        between = self._between(rows) - self._shared[:, rows].T @ self._gripped
        yes = WRONG + (1 - 2 * WRONG) * ndtr(margin[rows])
        # The share of a hidden score's variance that a yes or a no accounts for.
        telling = ((1 - 2 * WRONG) * _density(margin[rows])) ** 2 / (yes * (1 - yes))
        stakes, variances = (_density(margin) / spread) ** 2 * counted, self._variances[rows]
        chosen: list[int] = []
        for _ in range(min(count, len(rows))):
            gains = telling / (1 + variances) * (between**2 @ stakes)
            gains[chosen] = -1
            chosen.append(best := int(gains.argmax()))
            # The next question is chosen as if this one had been answered.
            effect = between[best] * np.sqrt(telling[best] / (1 + variances[best]))
            between -= np.outer(effect[rows], effect)
            variances = variances - effect[rows] ** 2
        return [int(rows[place]) for place in chosen]

    def _between(self, rows: Array) -> Array:
        """The covariance of these pages' scores with all others, before any answer."""
        between: Array = self._covariance.local[rows] + self._breadth * self._covariance.broad[rows]
        return between


def _fairness(said: Array, judged: Array) -> float:
    """How far answers about pages that the user picked can say where the line is, from 0 to 1.

    Only yeses, only noes, or only the judge's mistakes cannot: three noes about wrong pages that someone
    noticed would be taken to mean that the whole corpus is wrong.
    """
    rarest = min(said.sum(), (~said).sum(), (said == judged).sum()) / max(1, len(said))
    return float(np.clip((rarest - 0.1) / 0.15, 0, 1))


def propagate(means: Array, covariance: Array, signs: Array) -> Fit:
    """Fit the scores of the answered pages to their answers, whose signs are 1 for yes and -1 for no."""
    precisions, shifts = np.full(len(signs), 1e-6), np.zeros(len(signs))
    fit = Fit(shifts, np.diag(precisions))
    # Each of several surprising answers would look wrong by itself, so at first all are believed.
    for wrong in np.repeat([1e-6, WRONG], _SWEEPS):
        variances = np.diag(covariance) - ((covariance @ fit.grip) * covariance).sum(axis=1)
        # Each score as the other answers have it, counted from its prior mean.
        others = 1 / (1 / variances - precisions)
        offsets = others * (covariance @ fit.pull / variances - shifts)
        spread = np.sqrt(1 + others)
        margin = signs * (means + offsets) / spread
        surprise = (1 - 2 * wrong) * _density(margin) / (wrong + (1 - 2 * wrong) * ndtr(margin))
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
