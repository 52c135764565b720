"""Mark the links that scope and depth rule out."""

from scenthound.worker.component import Component
from scenthound.worker.fetch import Fetch


class Scope(Component):
    def process_item(self, fetch: Fetch) -> Fetch:
        if fetch.has_links:
            self.worker.scorer.screen(fetch.record)
        return fetch
