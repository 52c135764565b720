"""Have every fetch written to disk and then settled, also when an earlier pipeline gave up on it."""

from scrapy import signals
from scrapy.utils.defer import ensure_awaitable
from twisted.python.failure import Failure

from scenthound.fetching.fetch import Fetch
from scenthound.fetching.retries import handle_error
from scenthound.outcomes import Outcome
from scenthound.worker.component import Component
from scenthound.worker.worker import Worker

from .links import Links
from .scope import Scope
from .traps import Traps


class Store(Component):
    """Hands each fetch to the lease loop, whose next round writes its record and then settles its lease."""

    def set_up(self, worker: Worker) -> None:
        self.loop, self.extensions, self.profiles = worker.loop, worker.extensions, worker.crawl.profiles
        self.crawler.signals.connect(self.failed, signals.item_error)
        self.crawler.signals.connect(self.dropped, signals.item_dropped)

    def process_item(self, fetch: Fetch) -> Fetch:
        # By identity, since a user's pipeline may set the very value that the page had.
        fetch.record.provisional = fetch.is_page and fetch.record.relevance is fetch.provisional_relevance
        for extension in self.extensions:
            extension.review(fetch)
        if self.profiles and fetch.record.outcome is Outcome.STORED:
            self.profiles.keep(fetch.record, fetch.ahead.profile(fetch.record) if fetch.ahead else None)
        self.loop.commit(fetch)
        return fetch

    def failed(self, item: object, failure: Failure) -> None:
        """Have a fetch on which a pipeline raised tried again, or set aside."""
        if isinstance(item, Fetch) and not item.committed and failure.value is not None:
            handle_error(item, failure.value)
            self.loop.commit(item)

    async def dropped(self, item: object, exception: Exception) -> None:
        """Store nothing of a page that a pipeline dropped. Its links are followed, as in any spider."""
        if not isinstance(item, Fetch) or item.committed:
            return
        try:
            if item.is_page:
                item.filter(f"by an item pipeline: {exception}".removesuffix(": "))
            if not (item.found or item.note):
                for step in filter(None, map(self.crawler.get_item_pipeline, (Scope, Traps, Links))):
                    await ensure_awaitable(step.process_item(item))
            self.process_item(item)
        except Exception as error:
            handle_error(item, error)
            self.loop.commit(item)
