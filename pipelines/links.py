"""Have the ordering rate the links that are left."""

from scenthound.worker.component import Component
from scenthound.worker.fetch import Fetch


class Links(Component):
    def process_item(self, fetch: Fetch) -> Fetch:
        if not fetch.requeued:
            self.worker.queue_links(fetch)
        return fetch
