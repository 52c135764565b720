"""Count a page's terms, weigh them, and compare them with the topic's."""

from scenthound.worker.component import Component
from scenthound.worker.fetch import Fetch


class Tfidf(Component):
    async def process_item(self, fetch: Fetch) -> Fetch:
        if fetch.is_page:
            await self.worker.weigh(fetch)
        return fetch
