"""Have the ordering rate the links that are left."""

from scenthound.fetching.fetch import Fetch
from scenthound.orderings.protocol import Rating
from scenthound.worker.component import Component
from scenthound.worker.worker import Worker


class Links(Component):
    """Adds a page's new links to what its settlement queues, with the ordering's note for the ranker."""

    def set_up(self, worker: Worker) -> None:
        self.scorer, self.seen = worker.scorer, worker.seen

    def process_item(self, fetch: Fetch) -> Fetch:
        if fetch.requeued:
            return fetch
        entry = fetch.lease.entry
        entries, note = self.scorer.rate_links(fetch.record, Rating(entry.score, entry.state), self.seen)
        if fetch.has_links:  # the spider queues a redirect's target, together with the chain that led to it
            fetch.found += entries
        fetch.note = note or fetch.note
        return fetch
