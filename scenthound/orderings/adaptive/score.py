"""The site score's three factors, each estimated for one URL, and how they make its score."""

import math
from typing import Any

from scenthound.orderings.protocol import Setting
from scenthound.signals.change_rate import DAY
from scenthound.signals.factors import PAPER_WEIGHTS, Factors, weights_of
from scenthound.signals.site_score import WINDOW_DAYS

#: The chance of a URL of which nothing is known.
UNKNOWN = 0.002
#: A URL that the logs do not show gets this share of an average page's popularity on its site.
UNSEEN = 0.25
#: What likeness to the seed pages counts for when the user gave logs and no topic.
UNASKED = 0.05


class Formula:
    """Combines a URL's popularity, freshness and chance of being on the topic into its score."""

    def __init__(self, setting: Setting) -> None:
        options, visits = setting.options, setting.popularity
        self.setting = setting
        self._typical = math.fsum(visits.values()) / max(len(visits), 1)
        asked = options.has_topic or bool(setting.topic.description.words.strip())
        weights = weights_of(options)
        if visits and not asked and "similarity" not in options.weights:
            weights = weights._replace(similarity=weights.similarity * UNASKED)
        self.weights = weights.shares()
        # With a topic, a page that is popular or fresh is worth more only as far as it is on the topic.
        self._gate = min(1.0, self.weights.similarity / PAPER_WEIGHTS.shares().similarity) if asked else 0.0

    def popularity(self, key: int, host: str, new: bool = False) -> float:
        """A URL's popularity. A new page has had no visits yet, so it counts as its site's average page."""
        own = self.setting.popularity.get(key)
        if own is not None:
            return own
        return self._typical * self.setting.site_popularity.get(host, 0.0) * (1.0 if new else UNSEEN)

    def is_recent(self, modified_at: float | None) -> bool:
        return modified_at is not None and -DAY <= self.setting.now - modified_at <= WINDOW_DAYS * DAY

    def parts(self, popularity: Any, freshness: Any, chance: Any) -> Factors:
        """Each factor's part of the score, from floats or arrays. `chance` is that of being on the topic."""
        gate, weights = chance**self._gate, self.weights
        return Factors(
            weights.popularity * popularity * gate,
            weights.freshness * freshness * gate,
            weights.similarity * chance,
        )

    def score(self, key: int, host: str, chance: float, freshness: float = 0.0, new: bool = False) -> float:
        weights = self.weights
        rest = weights.freshness * freshness
        if self._typical:
            rest += weights.popularity * self.popularity(key, host, new)
        return weights.similarity * chance + (rest * math.pow(chance, self._gate) if rest else 0.0)
