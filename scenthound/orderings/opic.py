"""OPIC: a fetched page splits its cash equally among its links, and the richest URL goes first.

The seeds share `cash`. A page is fetched once in a run, so cash sent to a fetched page is not passed on.
"""

from collections.abc import Sequence
from typing import ClassVar

from scenthound.frontier.contract import Merge
from scenthound.orderings.protocol import Ordering, Rating
from scenthound.records import Link, Record


class Opic(Ordering):
    """Scores a URL by the cash that its parents have passed to it."""

    merge = Merge.SUM
    tunables: ClassVar = {"cash": 1.0}
    ranges: ClassVar = {"cash": (1e-6, 1e6)}

    def rate_seed(self, seeds: int) -> Rating:
        return Rating(self.tuning["cash"] / seeds)

    def rate_links(self, page: Record, links: Sequence[Link], own: Rating) -> list[Rating]:
        return [Rating(own.score / len(links)) for _ in links]
