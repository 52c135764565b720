"""Find out what kind of service --search names, and ask it for the topic, before anything is stored."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from scenthound.errors import UsageError
from scenthound.extensions.searching.client import ANSWER_LIMIT, ask, last_response, query_gap
from scenthound.extensions.searching.queries import topic_queries
from scenthound.extensions.searching.state import SEARCHES, Searches
from scenthound.fetching.http import HttpFetcher
from scenthound.frontier.contract import Frontier
from scenthound.options import Options
from scenthound.records import Exchange, Link
from scenthound.relevance.topic import Description
from scenthound.web.codings import decoded
from scenthound.web.guard import Guard, seed_classes
from scenthound.web.scope import Scope
from scenthound.web.search_services import (
    Described,
    Dialect,
    SearchError,
    Service,
    searxng_at,
    service_at,
    service_in,
)
from scenthound.web.urls import locate

#: The topic is asked in wider words until there are this many results, but no more often than this.
SEEDS, MAX_QUERIES = 10, 3
_KINDS = "a SearXNG, a MediaWiki, an OpenSearch description, or a template with {searchTerms}"


@dataclass
class FirstSearch:
    """The service, and what it has for the topic."""

    state: Searches
    queries: list[str]
    results: list[Link]  # those in scope, the best first

    def seeds(self, budget: int) -> list[str]:
        return [link.url for link in self.results[: min(SEEDS, max(1, budget // 4))]]

    def share(self, frontier: Frontier, run: str) -> None:
        """Tell all workers how to ask the service, and what it has been asked."""
        self.state.asked = dict.fromkeys(self.queries, run)
        SEARCHES.write(frontier, self.state)

    def opened_classes(self) -> list[str]:
        """A site's own search counts as a start URL. Results from elsewhere open no addresses."""
        own = locate(self.state.url).host
        is_sites = self.state.service.dialect is not Dialect.SEARXNG and self.results
        return self.state.address_classes if is_sites and all(to.host == own for to in self.results) else []


def first_search(options: Options, topic: Description, seeds: list[str]) -> FirstSearch:
    """Results must be within the scope of `seeds`. Without any, the results will make the scope."""
    if not options.has_topic:
        raise UsageError("--search needs something to ask for: add --topic or --example")
    # On a thread, because the caller's may have an event loop of its own.
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(asyncio.run, _Asker(options).search(topic, seeds)).result()
        except SearchError as error:
            raise SearchError(f"cannot search with {options.search}: {error}") from None


class _Asker:
    """Makes its requests one after another, with no frontier."""

    def __init__(self, options: Options) -> None:
        self.options, self.classes = options, sorted(seed_classes([options.search]))
        self.fetcher = HttpFetcher(options, Guard(self.classes, options.allow_private))
        self.free_at = 0.0

    async def search(self, topic: Description, seeds: list[str]) -> FirstSearch:
        scope, found = Scope(self.options), dict[int, Link]()
        for seed in seeds:
            scope.widen(seed)
        try:
            service, is_guess = await self.discover()
            search = FirstSearch(Searches(self.options.search, service, self.classes), [], [])
            for words in topic_queries(topic)[:MAX_QUERIES]:
                await asyncio.sleep(query_gap(self.options) if search.queries else 0)
                search.queries.append(words)
                for link in await self.ask(service, words, is_guess and len(search.queries) == 1):
                    if scope.refusal(link) is None if seeds else scope.allows(link.url):
                        found.setdefault(link.key, link)
                if len(found) >= SEEDS:
                    break
            await self.rest()  # the crawl may go to the same host next
        finally:
            await self.fetcher.close()
        search.results = list(found.values())
        return search

    async def discover(self) -> tuple[Service, bool]:
        """The service, and whether it is only a guess: a SearXNG need not show what it is."""
        url = self.options.search
        if service := service_at(url):
            return service, False
        for _ in range(2):
            exchange = await last_response(self.get, url)
            found = service_in(decoded(exchange, ANSWER_LIMIT)[0], exchange.url)
            if isinstance(found, Service):
                return found, False
            if not isinstance(found, Described):
                break
            url = found.url
        return searxng_at(self.options.search), True

    async def ask(self, service: Service, words: str, is_guess: bool) -> list[Link]:
        try:
            return await ask(self.get, service, service.url_for(words, self.options.language))
        except SearchError as error:
            if not is_guess:
                raise
            raise SearchError(
                f"it does not show itself to be {_KINDS}. Asked as a SearXNG: {error}"
            ) from None

    async def get(self, url: str) -> Exchange:
        await self.rest()
        try:
            return await self.fetcher.fetch(url, limit=ANSWER_LIMIT)
        finally:
            self.free_at = time.monotonic() + self.options.delay

    async def rest(self) -> None:
        await asyncio.sleep(max(0.0, self.free_at - time.monotonic()))
