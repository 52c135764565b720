"""What each feature adds to the log-odds: the fitted weights, and the priors that no fit could give.

`python -m benchmarks.adaptive REPLAY --fit` writes weights.json. A few more values are set and not fitted: a
gateway's worth in `chances` (10 was chosen among 3, 10 and 25, by the harvest of the manuals' `tune` tasks),
the start of `waste` (the training webs have none), and the first guess at a link in `ordering`.
"""

from pathlib import Path

import msgspec

#: Link weights that are set and not fitted. The training webs have next to no spam or excluded words,
#: their hosts say little of their pages, and their URLs are of few shapes.
PRIORS = {"spam": -2.0, "excluded": -3.0, "site": 0.5, "explored": -0.4, "same_site": 0.15, "patterns": 1.5}
#: Two more, for the chance to be on the topic: a subject's main pages go before their sub-pages. The
#: training crawls are too short to show what digging into those costs. They were added when the referee's
#: `courses` was seen to do that, and sized on the universities' other tasks.
SHALLOW_FIRST = {"below": -1.1, "steps": -0.6}
FILE = Path(__file__).with_name("weights.json")


class Weights(msgspec.Struct):
    """The weight of each feature in each model."""

    pages: dict[str, float]  # for `pages.features`
    links: dict[str, float]  # for `links.Links.features`: is the URL on the topic?
    gateways: dict[str, float]  # for the same: is it the way to pages on the topic that are still unknown?
    link_level: dict[str, float]  # for `chances.level_features`
    gateway_level: dict[str, float]
    forecast: dict[str, float]  # for `chances.Chances.forecast_features`


WORDS_ONLY, SEMANTIC = (
    msgspec.json.decode(FILE.read_bytes(), type=dict[str, Weights])[name] for name in ("words", "semantic")
)
