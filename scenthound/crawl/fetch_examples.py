"""Fetch the few pages that the user names as examples, before the crawl and with its manners."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

from scenthound.errors import UsageError
from scenthound.extract.page import Page
from scenthound.extract.reading import read_page
from scenthound.fetching.fetcher import FetchError
from scenthound.fetching.http import HttpFetcher
from scenthound.fetching.redirects import MAX_HOPS, redirect_target
from scenthound.fetching.rendering.renderer import Renderer
from scenthound.fetching.robots import RobotsCache, fetch_robots, robots_body
from scenthound.options import Options
from scenthound.outcomes import Outcome
from scenthound.records import Exchange, Record
from scenthound.text.terms import count_page
from scenthound.web.codings import decoded, header_map
from scenthound.web.guard import Guard, seed_classes
from scenthound.web.urls import Address, locate_page, masked, route_of, with_route


def fetch_pages(urls: list[str], options: Options) -> list[Record]:
    """A record with text and terms for each URL. One that gives no page is a usage error."""
    if not urls:
        return []
    # On a thread, because the caller's may have an event loop of its own.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _Visitor(urls, options).pages(urls)).result()


class _Visitor:
    """Fetches pages one after another, with no frontier."""

    def __init__(self, urls: list[str], options: Options) -> None:
        self.options = options
        self.fetcher = HttpFetcher(options, Guard(seed_classes(urls), options.allow_private))
        self.robots = RobotsCache(options.user_agent, options.delay)
        self.renderer = Renderer(options, self.robots)
        self.last_url = ""

    async def pages(self, urls: list[str]) -> list[Record]:
        records = []
        try:
            for url in urls:
                records.append(await self.page(locate_page(url)))
            await self.rest()  # the crawl may go to the same host next
        except FetchError as error:
            raise UsageError(f"cannot fetch {masked(url)}: {error.outcome}: {error.detail}") from None
        finally:
            await self.renderer.close()
            await self.fetcher.close()
        return records

    async def page(self, address: Address) -> Record:
        for _ in range(MAX_HOPS):
            exchange = await self.get(address)
            if target := redirect_target(exchange):
                address = with_route(target, route_of(address.url))
                continue
            if not 200 <= exchange.status < 300:
                raise FetchError(Outcome.HTTP_ERROR, f"status {exchange.status}")
            record = Record(address.url, address.key, address.host, Outcome.STORED, "", 0.0)
            (await self.read(address.url, exchange)).fill(record)
            if record.outcome is not Outcome.REDIRECT:
                count_page(record)
                return record
            address = locate_page(record.links[0].url)
        raise FetchError(Outcome.BAD_REDIRECT, "too many redirects")

    async def read(self, url: str, exchange: Exchange) -> Page:
        body, headers = decoded(exchange, self.options.max_bytes)[0], header_map(exchange)
        page = read_page(body, url, headers)
        if self.renderer.wants(page, body, headers):
            page = (await self.renderer.render(url, body, headers, page, self.load)).page
        if page.outcome is Outcome.RENDER_FAILED:
            raise FetchError(page.outcome, page.detail)
        return page

    async def load(self, url: str, limit: int, headers: Mapping[str, str]) -> Exchange:
        return await self.fetcher.fetch(url, headers, limit)

    async def get(self, address: Address) -> Exchange:
        if (rules := self.robots.rules(address.url)) is None:
            exchange = await fetch_robots(self.send, address.origin)
            if (body := robots_body(exchange)) is None:
                raise FetchError(Outcome.HTTP_ERROR, f"robots.txt answers {exchange.status}")
            rules = self.robots.remember(address.origin, self.robots.copy_of(body))
        if objection := self.robots.objection(rules):
            raise FetchError(Outcome.ROBOTS_DISALLOWED, objection)
        if not rules.allows(address.url):
            raise FetchError(Outcome.ROBOTS_DISALLOWED, "save the page and give the file instead")
        return await self.send(address.url)

    async def send(self, url: str) -> Exchange:
        await self.rest()
        self.last_url = url
        return await self.fetcher.fetch(url)

    async def rest(self) -> None:
        if self.last_url:
            await asyncio.sleep(self.robots.delay(self.last_url))
