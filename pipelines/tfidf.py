"""Count a page's terms, weigh them, and compare them with the topic's."""

from scenthound.fetching.fetch import Fetch
from scenthound.signals.spam import flags
from scenthound.text.terms import count_page
from scenthound.worker.component import Component
from scenthound.worker.worker import Worker


class Tfidf(Component):
    """Sets a page's `terms`, `similarity` and `cosine`, and adds it to the document frequencies."""

    def set_up(self, worker: Worker) -> None:
        self.scorer, self.plan = worker.scorer, worker.plan

    async def process_item(self, fetch: Fetch) -> Fetch:
        if not fetch.is_page:
            return fetch
        page = fetch.record
        if fetch.ahead and (terms := fetch.ahead.terms(page)):
            page.terms = terms
        else:
            count_page(page)
        page.flags = flags(page, fetch.ahead.is_stuffed(page) if fetch.ahead else None)
        if not page.changed:  # else its first version was counted
            self.scorer.shared_frequencies.add(page.terms)
        if fetch.is_seed and self.scorer.wants_as_example(page):
            await self.plan.add_seed_page(page)
        self.scorer.topic.compare(page)
        return fetch
