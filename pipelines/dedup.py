"""Tell original pages from soft 404s, copies, near copies and pages that name another as canonical."""

import asyncio
import os
from collections import OrderedDict

from scenthound.extract.images import telling_images
from scenthound.extract.soft404 import Answer, apologises, repeats_oddly
from scenthound.fetching.fetch import Fetch
from scenthound.fetching.fetcher import AbandonedError
from scenthound.fetching.redirects import redirect_target
from scenthound.frontier.shared import Value
from scenthound.outcomes import Outcome
from scenthound.text import copies
from scenthound.web.urls import link_to, locate, route_of
from scenthound.worker.component import Component
from scenthound.worker.worker import Worker

ORIGINS_IN_MEMORY = 2_000
#: By origin: what it answers for a made-up URL.
PROBE = Value("probe", Answer)


class Dedup(Component):
    """Changes the outcome of a stored page that is no original. A copy's links are still followed."""

    def set_up(self, worker: Worker) -> None:
        self.session, self.probes = worker.session, worker.probes
        self.scope, self.without = worker.scorer.scope, worker.options.without
        self.copies = copies.Copies(worker.claim, worker.tally)
        self.answers: OrderedDict[str, Answer] = OrderedDict()
        self.probing: dict[str, asyncio.Event] = {}

    async def process_item(self, fetch: Fetch) -> Fetch:
        # A page that is known by its TOC file alone has no document to compare.
        if fetch.is_page and fetch.record.outcome is Outcome.STORED and fetch.body:
            await self._check(fetch)
        return fetch

    async def _check(self, fetch: Fetch) -> None:
        record = fetch.record
        if await self._settled_by_probe(fetch, suspect=False):
            return
        if "canonical" not in self.without and await self._names_another(fetch):
            return
        if "copies" in self.without and "soft-404" in self.without:
            return
        known = fetch.ahead.fingerprint(record, fetch.body) if fetch.ahead else None
        earlier = await self.copies.find(
            record, known or copies.Fingerprint.of(record, telling_images(fetch.body, record.text))
        )
        if any(repeats_oddly(record, one.url) for one in earlier) and await self._settled_by_probe(
            fetch, suspect=True
        ):
            return
        if "copies" not in self.without:
            await self.copies.attach(record, earlier)

    async def _names_another(self, fetch: Fetch) -> bool:
        record = fetch.record
        canonical = copies.canonical_of(record)
        if canonical is None or self.scope.refusal(canonical):
            return False
        if any(link_to(url).key == canonical.key for url in fetch.payload.get("chain", ())):
            return False  # the canonical URL redirects here
        if all(link.key != canonical.key for link in record.links):
            record.links.append(canonical)
        return await self.copies.attach(record, [copies.Earlier(Outcome.NOT_CANONICAL, canonical.url)])

    async def _settled_by_probe(self, fetch: Fetch, suspect: bool) -> bool:
        """Whether the page is what its site shows for any URL: a soft 404, or else the home page itself."""
        if "soft-404" in self.without:
            return False
        record, origin = fetch.record, locate(fetch.record.url).origin
        apologising = apologises(record)
        if (suspect or apologising) and origin not in self.answers:
            await self._learn(fetch, origin)
        answer = self.answers.get(origin)
        if answer is None or not answer.matches(record, apologising):
            return False
        if copies.is_home(record.url) or (fetch.is_seed and not apologising):
            # Only the seed or "/" is the home page itself; "/index.html" is checked as its copy.
            return fetch.is_seed or record.url == f"{origin}/"
        record.outcome, record.detail = Outcome.SOFT_404, "the site shows the same for a made-up URL"
        return True

    async def _learn(self, fetch: Fetch, origin: str) -> None:
        if origin in self.probing:
            await self.probing[origin].wait()
            return
        self.probing[origin] = asyncio.Event()
        try:
            answer = await self.session.get(PROBE.of(origin))
            if answer is None or answer.run != fetch.record.run:
                answer = await self._probe(fetch, origin)
                await self.session.put(PROBE.of(origin), answer)
            self.answers[origin] = answer
            if len(self.answers) > ORIGINS_IN_MEMORY:
                self.answers.popitem(last=False)
        except AbandonedError:
            pass  # the page is kept as it is, and the next worker will probe
        finally:
            self.probing.pop(origin).set()

    async def _probe(self, fetch: Fetch, origin: str) -> Answer:
        """Request a made-up URL in this page's turn at its host, so that even the first suspect is judged."""
        record = fetch.record
        address, route = locate(record.url), route_of(record.url)
        folder = (route or address.path).partition("?")[0].rstrip("/").rpartition("/")[0]
        # Beside a route, the made-up page is a route of the same document.
        url = f"{f'{address.url}#' if route else origin}{folder}/no-such-page-{os.urandom(6).hex()}"
        exchange = await self.probes.get(fetch, url)
        if exchange and (target := redirect_target(exchange)):
            return Answer(record.run, redirect=target.key)
        page = await self.probes.page_at(fetch, url, exchange)
        return Answer.of(page) if page and page.outcome is Outcome.STORED else Answer(record.run)
