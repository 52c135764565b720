"""The scores that the frontier has been sent, so that it hears only of those that have moved."""

import numpy as np

from scenthound.frontier.contract import Rescore
from scenthound.orderings.adaptive.estimate import Estimate
from scenthound.orderings.adaptive.tables import look_up

#: A queued URL is re-scored when its score has moved by this share. Those far from the top must move more.
MOVED, FAR_MOVED = 0.05, 0.5


class SentScores:
    """What was last sent for each URL that was open at the latest fit."""

    def __init__(self) -> None:
        self._keys, self._scores = np.zeros(0, np.int64), np.zeros(0)  # sorted by key

    def dropped(self, estimate: Estimate) -> set[int]:
        """The keys that are no longer open."""
        return set(self._keys[~look_up(estimate.tables.url_keys[estimate.open], self._keys)[1]].tolist())

    def changes(self, estimate: Estimate, top: int) -> list[Rescore]:
        """The scores to send, which count as sent from now on. The first `top` places are near the top."""
        rows, scores = np.flatnonzero(estimate.open), estimate.scores()
        keys, hosts = estimate.tables.url_keys[rows], estimate.tables.url_hosts
        places, known = look_up(self._keys, keys)
        old = np.full(len(keys), -1.0)
        old[known] = self._scores[places[known]]
        near = np.sort(scores)[-top - 1 :][:1]
        higher = np.maximum(old, scores)
        moved = abs(scores - old) > higher * np.where(higher >= near, MOVED, FAR_MOVED)
        self._keys, self._scores = keys, np.where(moved, scores, old)
        columns = (column[moved].tolist() for column in (keys, rows, scores))
        return [Rescore(key, hosts[row], score) for key, row, score in zip(*columns, strict=True)]
