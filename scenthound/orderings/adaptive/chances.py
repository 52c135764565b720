"""From the link model's features to each URL's chances, and from those to a forecast.

A URL's promise is `v / (1 + v) * (1 - waste) ** 2`, where `v = worth * gateway - ln(1 - on topic)`. While the
crawl has found little, a gateway is worth more, so unopened hubs near the seeds go before one more near miss.
"""

from collections.abc import Mapping

import numpy as np

from scenthound.orderings.adaptive.tables import Array, log_odds, sigmoid
from scenthound.orderings.adaptive.weights import Weights
from scenthound.orderings.protocol import Forecast

#: A value for each URL, or one for all.
Values = Array | float
#: The head of the queue, in URLs.
TOP = 20
AHEAD = 100
#: Priors: a sure gateway is worth this many relevant pages. The first holds while the crawl's best pages
#: have the first of these relevances, and so are near misses at most, and the second once they are sure.
GATEWAY_WORTH, BEST_PAGES = (40.0, 10.0), (0.2, 0.7)
#: While the latest pages bring many new URLs each, the crawl explores anyway, and this share of that is left.
WHILE_OPENING, NEW_LINKS = 0.1, (2, 10)


def odds_of(features: Mapping[str, Values], weights: Mapping[str, float], urls: int) -> Array:
    odds = np.zeros(urls)
    for name, weight in weights.items():
        if name in features:
            odds += weight * features[name]
    return odds


def level_features(odds: Array, queued: Array, state: Mapping[str, float]) -> dict[str, Values]:
    """What turns the URLs' `odds`, which alone only rank them, into log-odds."""
    ranked = np.sort(odds[queued]) if queued.any() else np.zeros(1)
    top = float(ranked[-TOP:].mean())
    return {
        **state,
        "base": 1.0,
        "top": top,
        "slope": odds - top,
        "bulk": float(ranked[len(ranked) // 2]),
        "queued": float(np.log(len(ranked))),
    }


class Chances:
    """Each URL's chance to be on the topic, and to be a gateway: the way to relevant pages still unknown.

    `promise`, from 0 to 1, grows with both. `useful` is the chance that a request for it is not wasted.
    """

    def __init__(
        self,
        features: Mapping[str, Array],
        queued: Array,
        useful: Array,
        state: Mapping[str, float],
        weights: Weights,
    ) -> None:
        self._queued, self._state, self._weights = queued, state, weights

        def chance(ranking: Mapping[str, float], level: Mapping[str, float]) -> Array:
            odds = odds_of(features, ranking, len(queued))
            return sigmoid(odds + odds_of(level_features(odds, queued, state), level, len(odds)))

        relevant = chance(weights.links, weights.link_level)
        gateway = chance(weights.gateways, weights.gateway_level)
        self.relevant, self.gateway = relevant * useful, gateway * useful
        worth = np.interp(state["best_pages"], [log_odds(bound) for bound in BEST_PAGES], GATEWAY_WORTH)
        worth *= np.interp(state["opening"], np.log1p(NEW_LINKS), (1.0, WHILE_OPENING))
        value = worth * gateway - np.log1p(-relevant)
        # Twice, since a wasteful URL that names the topic would else beat any page once that is exhausted.
        self.promise: Array = value / (1 + value) * useful**2

    def forecast_features(self) -> dict[str, float]:
        ahead = np.argsort(-self.promise * self._queued)[: min(AHEAD, self._queued.sum())]
        return {
            **self._state,
            "base": 1.0,
            "relevant_ahead": log_odds(self.relevant[ahead].sum() / AHEAD),
            "gateways_ahead": log_odds(self.gateway[ahead].sum() / AHEAD),
        }

    def forecast(self, correction: float) -> Forecast:
        """`correction` is the factor by which earlier chances fell short of what the requests gave."""
        chances = np.minimum(self.relevant[self._queued] * correction, 1)
        share = sigmoid(odds_of(self.forecast_features(), self._weights.forecast, 1))[0]
        # URLs that the ranker has forgotten or not shortlisted are among the poorer ones.
        of_others = float(np.quantile(chances, 0.25)) if len(chances) else 0.0
        return Forecast(
            len(chances), float(chances.sum()), of_others, AHEAD * min(1.0, correction * float(share))
        )
