"""Best-first: a URL is as good as the best page that links to it."""

from collections.abc import Sequence

from scenthound.orderings.protocol import Ordering, Rating
from scenthound.records import Link, Record

#: Taken off a score for each link before it, so that equal links of one page keep their order.
PLACE = 1e-12


class BestFirst(Ordering):
    def rate_unlinked(self, link: Link) -> Rating:
        return Rating(-1.0)

    def rate_links(self, page: Record, links: Sequence[Link], own: Rating) -> list[Rating]:
        return [Rating(page.cosine - place * PLACE) for place in range(len(links))]
