"""Shark search: what a link inherits from its ancestors, mixed with what its anchor and its context say.

With the values of --tune:

    score         = r * inherited + (1 - r) * neighbourhood
    inherited     = decay * (the parent's similarity if it is relevant, else the parent's inherited)
    neighbourhood = anchor * the anchor's similarity + (1 - anchor) * context
    context       = 1 if the anchor is relevant, else the similarity of the text around the link

A text is relevant if its similarity is above 0. A relevant page gives its links an allowance of `depth`, and
any other page one less than its own; with none left it queues nothing. Beyond `buffer` queued URLs, the
lowest are dropped. The default for `anchor` was chosen on the tasks of `benchmarks.orderings`.
"""

from collections.abc import Sequence
from typing import ClassVar

from scenthound.orderings.best_first import PLACE
from scenthound.orderings.protocol import Ordering, Rating, Setting
from scenthound.records import Link, Record

_BELOW_ONE = 0.999999


class Shark(Ordering):
    """Scores a link by what it inherits and by the words in and around it.

    A URL's state holds two values: its depth allowance, and as the fraction its inherited score.
    """

    tunables: ClassVar = {"r": 0.5, "decay": 0.5, "anchor": 0.5, "depth": 3, "buffer": 100_000}
    ranges: ClassVar = {
        "r": (0, 1),
        "decay": (0, 1),
        "anchor": (0, 1),
        "depth": (1, 1e6),
        "buffer": (1, 1e12),
    }

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.capacity = int(self.tuning["buffer"])
        self._depth = int(self.tuning["depth"])

    def rate_seed(self, seeds: int) -> Rating:
        return Rating(1.0, self._depth)

    def rate_unlinked(self, link: Link) -> Rating:
        return Rating(-1.0)

    def rate_links(self, page: Record, links: Sequence[Link], own: Rating) -> Sequence[Rating | None]:
        allowance, inherited = divmod(own.state, 1)
        if page.cosine > 0:
            allowance, inherited = self._depth, page.cosine
        elif allowance > 0:
            allowance -= 1
        else:
            return [None] * len(links)
        inherited = min(inherited * self.tuning["decay"], _BELOW_ONE)
        r, state = self.tuning["r"], allowance + inherited
        return [
            Rating(r * inherited + (1 - r) * self._neighbourhood(page, link) - place * PLACE, state)
            for place, link in enumerate(links)
        ]

    def _neighbourhood(self, page: Record, link: Link) -> float:
        cosine = self.setting.topic.text_cosine
        anchor = cosine(link.anchor, page.language)
        if anchor > 0:
            context = 1.0
        elif page.cosine > 0:
            context = cosine(page.around(link), page.language)
        else:
            context = 0.0  # no part of the page has a word of the topic
        return self.tuning["anchor"] * anchor + (1 - self.tuning["anchor"]) * context
