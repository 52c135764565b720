"""The paper's database agent: whatever the interface changes, it changes through this."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scenthound.contexts import subcrawls, taxonomy
from scenthound.contexts.document_request import document_entry, not_met, refusal_of
from scenthound.contexts.more_like_this import Wish, grant
from scenthound.contexts.subcrawls import Subcrawl
from scenthound.errors import ScenthoundError, UsageError
from scenthound.faults import meaning_of
from scenthound.frontier.contract import Frontier, State
from scenthound.records import Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.search_index import update_index
from scenthound.store.term_counts import update_counts
from scenthound.web.urls import Address
from scenthound.worker.attach import open_frontier

_MAX_ATTEMPTS = 3


class Delivery(NamedTuple):
    """How the request for a document stands."""

    waiting: bool
    obstacle: str = ""


@dataclass
class _Request:
    """A user's open request for a document."""

    address: Address
    attempts: int = 0  # workers that were started for it


class DatabaseAgent:
    """Makes the interface's changes: indexing, keywords, requests for documents and for more pages.

    `catch_up` belongs to one thread. The rest may be called from any.
    """

    def __init__(self, paths: Sequence[Path], taxonomy_path: Path | None = None) -> None:
        self.folder = Folder(paths[0])
        self.taxonomy_path = taxonomy_path or self.folder.path / taxonomy.FILE_NAME
        self.own_crawl: Subcrawl | None = None  # the last command that was run on the folder itself
        self._paths = paths
        self._catalogue: Catalogue | None = None
        self._requests: dict[int, _Request] = {}
        self._fetcher: Subcrawl | None = None
        self._granted_at: int | None = (
            None  # the budget spent when pages were added, until they are under way
        )
        self._lock = threading.Lock()
        self._closing = False

    def catch_up(self) -> None:
        """Index the TOCs and documents that the crawler has written since."""
        first = self._catalogue is None
        catalogue = self._catalogue = self._catalogue or Catalogue(self._paths)
        if catalogue.is_private:  # each reader has to keep an index of its own
            return
        catalogue.refresh()
        if first:  # they take seconds to count, which the first keyword should not have to wait for
            update_counts(catalogue)
        update_index(catalogue, lambda: not self._closing)

    def add_keywords(self, category: str, keywords: str) -> list[str]:
        with self._lock:
            return taxonomy.add_keywords(self.taxonomy_path, category, keywords)

    def edit_taxonomy(self, edit: Callable[..., None], *names: str) -> None:
        """Apply one of `taxonomy`'s edits to the file in force."""
        with self._lock:
            edit(self.taxonomy_path, *names)

    def set_state(self, state: State) -> None:
        with closing(open_frontier(self.folder)) as frontier:
            frontier.set_state(state)

    def request_document(self, address: Address, known: Record | None) -> None:
        """Queue it ahead of everything else. The crawl's own workers fetch it, or one started for it."""
        with self._lock, closing(open_frontier(self.folder)) as frontier:
            finding = frontier.find(address.key, address.host)
            if known is None and finding is None:
                raise UsageError(not_met(address))
            frontier.add([document_entry(address, known, finding.entry if finding else None)])
            self._requests[address.key] = _Request(address)
            self._serve(frontier)

    def serve_requests(self) -> None:
        """Start a worker if requests are waiting: the crawl's own may have left before they came to them."""
        with self._lock:
            if self._requests or self._granted_at is not None:
                with closing(open_frontier(self.folder)) as frontier:
                    self._see_to_grant(frontier)
                    self._serve(frontier)

    def refusal(self, address: Address, known: Record | None) -> str:
        """Why a request for the document would come to nothing; empty if it may succeed."""
        if not os.access(self.folder.path, os.W_OK):
            return "the crawl's folder is read-only"
        try:
            with closing(open_frontier(self.folder)) as frontier:
                return refusal_of(frontier, address, known, self.folder.manifest().options.allow_private)
        except ScenthoundError as error:
            return str(error)

    def delivery(self, address: Address) -> Delivery:
        with self._lock, closing(open_frontier(self.folder)) as frontier:
            request = self._requests.get(address.key) or _Request(address)
            delivery = self._delivery(frontier, request)
            if delivery.waiting:  # it may be a redirect's target, or have been asked for before a restart
                self._requests[address.key] = request
            return delivery

    def crawl_more(self, wish: Wish, pages: int) -> None:
        """Have the crawl fetch so many pages more, like a context. Its workers do, or one started for it."""
        if not 1 <= pages <= subcrawls.MAX_PAGES:
            raise UsageError(f"the number of pages must be from 1 to {subcrawls.MAX_PAGES:,}")
        with self._lock, closing(open_frontier(self.folder)) as frontier:
            grant(frontier, wish, pages)
            self._granted_at = frontier.status().progress.spent
            self._see_to_grant(frontier)

    def run_crawl(self, arguments: Sequence[str]) -> None:
        """Start or continue the crawl in the folder, unless the last such command is still running."""
        with self._lock:
            if not (self._closing or (self.own_crawl and self.own_crawl.running)):
                self.own_crawl = Subcrawl(self.folder, arguments, "crawl.log")

    def stop(self) -> None:
        """End `catch_up` early, and stop the crawls that were started from here."""
        with self._lock:
            self._closing = True
            subcrawls.stop_all(filter(None, [self.own_crawl, self._fetcher]))

    def close(self) -> None:
        if self._catalogue is not None:
            self._catalogue.close()

    def _delivery(self, frontier: Frontier, request: _Request) -> Delivery:
        address = request.address
        finding = frontier.find(address.key, address.host)
        if finding is None or finding.entry is None or not finding.entry.free:
            return Delivery(False)
        host = frontier.host(address.host)
        if host and host.blocked:
            return Delivery(False, f"its site is blocked: {host.blocked}")
        if finding.deferred:
            return Delivery(False, meaning_of(finding.deferred))
        if frontier.status().progress.state is State.PAUSED:
            return Delivery(True, "the crawl is paused")
        if request.attempts >= _MAX_ATTEMPTS and self._fetcher and not self._fetcher.running:
            return Delivery(False, self._fetcher.failure or "no worker could fetch it")
        if host and host.wait > 5:
            return Delivery(True, f"its site may be asked again in {host.wait:.0f} seconds")
        return Delivery(True)

    def _see_to_grant(self, frontier: Frontier) -> None:
        """Workers that were just leaving when the budget grew do not spend it, so one is started then."""
        if self._granted_at is None:
            return
        progress = frontier.status().progress
        if progress.workers:
            self._granted_at = None if progress.spent > self._granted_at else self._granted_at
        elif not (self._closing or (self.own_crawl and self.own_crawl.running)):
            self._granted_at, self.own_crawl = None, Subcrawl(self.folder, [], "crawl.log")

    def _serve(self, frontier: Frontier) -> None:
        deliveries = {key: self._delivery(frontier, request) for key, request in self._requests.items()}
        self._requests = {key: self._requests[key] for key, delivery in deliveries.items() if any(delivery)}
        waiting = [self._requests[key] for key, delivery in deliveries.items() if delivery.waiting]
        progress = frontier.status().progress
        busy = progress.workers or (self._fetcher and self._fetcher.running)
        if waiting and not (busy or self._closing or progress.state is State.PAUSED):
            for request in waiting:
                request.attempts += 1
            self._fetcher = Subcrawl(self.folder, ["--run=demand", "--quiet"], "demand.log")
