"""Best-first: a URL is as good as the best page that links to it."""

from collections.abc import Sequence
from math import log

from scenthound.orderings.protocol import Ordering, Rating
from scenthound.records import Link, Record
from scenthound.text.tfidf import cosine

#: Taken off a score for each link before it, so that equal links of one page keep their order.
PLACE = 1e-12


class BestFirst(Ordering):
    """Scores a link by its page's similarity to the topic."""

    def rate_unlinked(self, link: Link) -> Rating:
        return Rating(-1.0)

    def rate_links(self, page: Record, links: Sequence[Link], own: Rating) -> list[Rating]:
        score = self._similarity(page) if links and page.cosine else 0.0
        return [Rating(score - place * PLACE) for place in range(len(links))]

    def _similarity(self, page: Record) -> float:
        """The cosine with weights of `(1 + ln f) * idf`.

        In `page.cosine` one mention weighs half as much as a hundred. That is too flat where, as here,
        nothing else tells a page on the topic from one that touches on it.
        """
        topic = self.setting.topic
        frequencies = topic.frequencies
        uses = zip(page.terms.items(), frequencies.of(page.terms).tolist(), strict=True)
        pages = frequencies.pages + 1
        vector = {term: (1 + log(count)) * log(pages / df) for (term, count), df in uses}
        return cosine(topic.vector(page.language), vector)
