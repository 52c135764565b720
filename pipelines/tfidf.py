"""Count a page's terms, weigh them, and compare them with the topic's."""

from scenthound.fetching.fetch import Fetch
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
        if ahead := fetch.ahead:
            self.scorer.count(page, ahead.terms(page), ahead.is_stuffed(page))
        else:
            self.scorer.count(page)
        if fetch.is_seed and self.scorer.wants_as_example(page):
            await self.plan.add_seed_page(page)
        self.scorer.topic.compare(page)
        return fetch
