"""Ask the search service again when the queue runs poor.

A query is an entry in the frontier, free of the budget. So one worker makes it, in its turn at the host.
robots.txt is not asked: the user has named this service, and most of them keep crawlers from their results.
"""

import asyncio
import logging
from functools import partial

import msgspec
from xxhash import xxh3_64_intdigest

from scenthound.extensions.searching.client import ANSWER_LIMIT, RefusalError, ask, query_gap
from scenthound.extensions.searching.queries import learned_queries, topic_queries
from scenthound.extensions.searching.state import FAILURES, QUERIES, RESULTS, SEARCHES, Searches
from scenthound.fetching.fetch import Fetch, pack
from scenthound.fetching.http import HttpFetcher
from scenthound.fetching.requests import Requests
from scenthound.frontier.contract import Entry, Progress
from scenthound.frontier.session import Session
from scenthound.outcomes import Outcome
from scenthound.records import Kind, Link
from scenthound.web.guard import Guard
from scenthound.web.search_services import SearchError
from scenthound.web.urls import locate
from scenthound.worker.crawl import Crawl
from scenthound.worker.extension import Extension
from scenthound.worker.scoring import Scorer

logger = logging.getLogger(__name__)

#: The yield is looked at after this many pages, or after this share of the budget if that is more.
WINDOW, WINDOW_SHARE = 10, 0.02
#: The queue is poor while no more than this share of those pages was relevant.
POOR = 0.3
#: A run has this many queries, and one more for so many pages of its budget, up to the most.
FEWEST_QUERIES, PAGES_A_QUERY, MAX_QUERIES = 4, 25, 50
#: Of a query's results that are not fetched yet, so many go first. The ordering ranks the others.
FIRST_RESULTS = 5
#: It is not asked again in a run after so many failures, or queries with nothing new, in a row.
MAX_FAILURES, MAX_BARREN = 2, 3
_REMEMBERED = 500
_TURN = ["search service"]
_WORDS = "search words"


class SearchAgain(Extension):
    """Queues a query when few of the latest pages were relevant or none is left, and then its results."""

    def __init__(self, crawl: Crawl, session: Session, scorer: Scorer, requests: Requests) -> None:
        self._options, self._run = crawl.options, crawl.run
        self._session, self._frontier = session, session.frontier
        self._scorer, self._requests = scorer, requests
        self._gap, self._looked_at = query_gap(crawl.options), 0

    def begin(self) -> None:
        self._frontier.reserve([_TURN], self._gap, 0)  # setting the crawl up may have just asked

    def floor(self) -> None:
        progress = self._session.progress
        if progress.finished - self._looked_at >= _window(progress) // 4:
            self._looked_at = progress.finished
            self._consider(progress, is_drained=False)

    def has_more(self) -> bool:
        return self._consider(self._session.fresh_progress(), is_drained=True)

    async def admit(self, fetch: Fetch) -> None:
        if fetch.record.kind is not Kind.SEARCH:
            return
        state, words = await self._session.get(SEARCHES), fetch.payload[_WORDS]
        if state is None or state.pending is None or state.pending.key != fetch.record.key:
            fetch.finish(Outcome.DROPPED, "a query that is no longer wanted")
            return
        await asyncio.sleep((await self._session.call(self._frontier.reserve, [_TURN], self._gap, 3600))[0])
        fetcher = HttpFetcher(self._options, Guard(state.address_classes, self._options.allow_private))
        get = partial(self._requests.send, fetch, limit=ANSWER_LIMIT, fetcher=fetcher)
        fetch.count(QUERIES)
        try:
            results = await ask(get, state.service, fetch.record.url)
        except SearchError as error:
            await self._session.call(self._take_failure, fetch, words, error)
        else:
            await self._session.call(self._take_results, fetch, words, results)
        finally:
            await fetcher.close()

    # On the frontier's thread

    def _consider(self, progress: Progress, is_drained: bool) -> bool:
        """Queue a query if one is due. Return whether one is on its way."""
        found = SEARCHES.read(self._frontier) if progress.spent < progress.budget else None
        if found is None or found[1].url != self._options.search:
            return False
        version, state = found
        if state.run != self._run:
            state = Searches(state.url, state.service, state.address_classes, state.asked, self._run)
        if state.pending and self._is_coming(state.pending):
            return True
        allowed = min(MAX_QUERIES, FEWEST_QUERIES + progress.budget // PAGES_A_QUERY)
        if state.given_up or state.count >= allowed or (is_drained and state.barren >= MAX_BARREN):
            return False
        counters = self._frontier.status().counters
        judged, relevant = counters.get("judged", 0), counters.get("relevant", 0)
        pages = judged - state.judged
        if not is_drained and pages < _window(progress) * (1 + state.barren):
            return False
        is_poor = is_drained or relevant - state.relevant <= POOR * pages
        state.judged, state.relevant, state.pending = judged, relevant, None
        if is_poor and (words := self._next_words(state)):
            state.pending = self._entry(state, words)
            state.count += 1
        if SEARCHES.write(self._frontier, state, expect=version) is None:
            return True  # another worker has decided
        return state.pending is not None and self._is_coming(state.pending)

    def _is_coming(self, query: Entry) -> bool:
        """It is queued here if it is not yet, since the worker that chose it may have died."""
        host = self._frontier.host(query.host)
        if host and host.blocked:
            return False
        self._frontier.add([query])
        found = self._frontier.find(query.key, query.host)
        return found is not None and found.place != "finished"

    def _next_words(self, state: Searches) -> str:
        """Queries that were never asked come first, and then those of earlier runs, the oldest first."""
        topic = self._scorer.topic.description
        learned = learned_queries(topic, self._scorer.ordering.learned_terms())
        queries = [*learned, *topic_queries(topic)]
        age = {words: place for place, words in enumerate(state.asked)}
        unasked = (words for words in queries if state.asked.get(words) != self._run)
        return min(unasked, key=lambda words: age.get(words, -1), default="")

    def _entry(self, state: Searches, words: str) -> Entry:
        address = locate(state.service.url_for(words, self._options.language))
        key = xxh3_64_intdigest(f"{self._run} {state.count} {address.url}".encode()) >> 1
        payload = pack({_WORDS: words})
        return Entry(key, address.host, address.url, depth=1, kind=Kind.SEARCH, payload=payload, free=True)

    def _take_results(self, fetch: Fetch, words: str, results: list[Link]) -> None:
        places = {link.key: self._frontier.find(link.key, link.host) for link in results}
        unfetched = [link for link in results if (at := places[link.key]) is None or at.place == "queued"]
        entries = self._scorer.listed_entries((link, None) for link in unfetched)
        for entry in entries[:FIRST_RESULTS]:
            entry.urgent = True
        kept = {entry.key for entry in entries}
        note = self._scorer.ordering.note_listing([(link, None) for link in unfetched if link.key in kept])
        fetch.found += entries
        fetch.note = b"" if note is None else msgspec.msgpack.encode(note)
        for link in results:
            link.skipped = self._scorer.scope.refusal(link)
        fetch.record.links = results
        fetch.count(RESULTS, sum(places[key] is None for key in kept))
        fetch.finish(Outcome.READ, f"{len(results)} results for {words!r}")

        def answered(state: Searches) -> None:
            state.asked.pop(words, None)
            state.asked = dict([*state.asked.items(), (words, self._run)][-_REMEMBERED:])
            state.failures, state.barren = 0, 0 if entries else state.barren + 1

        SEARCHES.update(self._frontier, answered)

    def _take_failure(self, fetch: Fetch, words: str, error: SearchError) -> None:
        def failed(state: Searches) -> None:
            state.failures += 1
            state.given_up = isinstance(error, RefusalError) or state.failures >= MAX_FAILURES

        fetch.count(FAILURES)
        fetch.finish(Outcome.READ, f"no results for {words!r}: {error}")
        if (state := SEARCHES.update(self._frontier, failed)).given_up:
            host = locate(state.service.url_for(words)).host
            logger.warning(
                "the search service at %s failed, and this run goes on without it: %s", host, error
            )


def _window(progress: Progress) -> int:
    return max(WINDOW, int(min(progress.budget, 50_000) * WINDOW_SHARE))
