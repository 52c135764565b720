"""Ask a site for a URL that nothing links to, in a page's own turn at its host."""

from scenthound.extract.images import images_in
from scenthound.extract.page import Page
from scenthound.extract.reading import is_slow, read_page
from scenthound.fetching.fetch import Fetch
from scenthound.fetching.fetcher import AbandonedError, FetchError
from scenthound.fetching.rendering.renderer import Renderer
from scenthound.fetching.requests import Requests
from scenthound.fetching.robots import RobotsCache
from scenthound.outcomes import Outcome
from scenthound.records import Exchange, Kind, Record
from scenthound.web.codings import decoded, document_in, header_map
from scenthound.web.holdings import Shown
from scenthound.web.urls import link_to

PROBE_LIMIT = 2**20


class Probes:
    """Makes the requests by which soft 404s and traps are recognised."""

    def __init__(self, requests: Requests, robots: RobotsCache, renderer: Renderer | None = None) -> None:
        self._requests, self._robots, self._renderer = requests, robots, renderer

    async def get(self, fetch: Fetch, url: str) -> Exchange | None:
        """None if robots.txt forbids it or nothing answers. Raises AbandonedError in a worker that stops."""
        rules = self._robots.rules(url)
        if rules is None or not rules.allows(url):
            return None
        fetch.count("probes")
        try:
            return await self._requests.aside(fetch, url, PROBE_LIMIT)
        except FetchError:
            return None

    async def page_at(self, fetch: Fetch, url: str, exchange: Exchange | None) -> Record | None:
        """The page in a probe's answer. To compare with a page that was rendered, it is rendered too."""
        probe, renderer = probed_page(fetch, exchange), self._renderer
        if not (probe and exchange and renderer and fetch.record.rendered):
            return probe
        body, headers, as_sent = decoded(exchange, PROBE_LIMIT)[0], header_map(exchange), Page(probe.outcome)
        if not renderer.wants(as_sent, body, headers):
            return probe
        async with self._requests.one_visit(fetch) as get:
            rendering = await renderer.render(url, body, headers, as_sent, get)
        if not rendering.html:
            return None
        exchange.rendered, probe.url, probe.key = rendering.html, url, link_to(url).key
        rendering.page.fill(probe)
        return probe

    async def shown_at(self, fetch: Fetch, url: str) -> Shown | None:
        try:
            exchange = await self.get(fetch, url)
            page = await self.page_at(fetch, url, exchange)
        except AbandonedError:
            return None
        return Shown(page, images_in(document_in(exchange, PROBE_LIMIT)[0])) if page and exchange else None


def probed_page(fetch: Fetch, exchange: Exchange | None) -> Record | None:
    """The page that a probe gave, if it gave one that is quick to read."""
    if exchange is None or exchange.status != 200:
        return None
    body, headers = decoded(exchange, PROBE_LIMIT)[0], header_map(exchange)
    if is_slow(body, headers):
        return None
    link, run, now = link_to(exchange.url), fetch.record.run, fetch.record.fetched_at
    page = Record(link.url, link.key, link.host, Outcome.READ, run, now, Kind.PROBE)
    read_page(body, link.url, headers).fill(page)
    return page
