"""The part of the adaptive ordering that runs in every worker."""

from collections.abc import Sequence

from scenthound.orderings.protocol import Ordering, Rating
from scenthound.records import Link, Record


class Adaptive(Ordering):
    def rate_unlinked(self, link: Link) -> Rating:
        return Rating(0.223 * self.setting.popularity.get(link.key, 0.0))

    def rate_links(self, page: Record, links: Sequence[Link], own: Rating) -> Sequence[Rating | None]:
        cosine, popularity = self.setting.topic.text_cosine, self.setting.popularity
        return [
            Rating(
                0.175 * (page.relevance + cosine(link.anchor, page.language))
                + 0.223 * popularity.get(link.key, 0.0)
            )
            for link in links
        ]
