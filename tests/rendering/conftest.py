import asyncio
import socket

import pytest
import uvloop

from scenthound.extract.reading import read_page
from scenthound.fetching.http import HttpFetcher
from scenthound.fetching.rendering.renderer import Renderer
from scenthound.fetching.rendering.resources import Resources
from scenthound.fetching.robots import RobotsCache
from scenthound.options import Options
from scenthound.web.codings import header_map
from scenthound.web.guard import Guard
from tests.conftest import need

#: The one loopback address that these tests' guard refuses, as a crawl's refuses a private one.
INSIDE = "127.0.0.9"


class OutsideOnly(Guard):
    def permits(self, ip):
        return ip.startswith("127.") and ip != INSIDE


def look_up(name):
    if not name.endswith(".test"):
        raise socket.gaierror(socket.EAI_NONAME, "no such name")
    return [INSIDE if name == "inside.test" else "127.0.0.1"]


class Reader:
    """Fetches and renders URLs as a worker does. One browser serves all calls, whatever their options."""

    def __init__(self, runner):
        self.runner, self.browser = runner, None

    def __call__(self, *urls, blocked=(), **options):
        renderings = self.runner.run(self._read(urls, blocked, Options(**options)))
        return renderings[0] if len(urls) == 1 else renderings

    async def _read(self, urls, blocked, options):
        async def is_blocked(host):
            return host in blocked

        async def read(url):
            exchange = await fetcher.fetch(url)
            headers = header_map(exchange)
            page = read_page(exchange.body, url, headers)
            assert renderer.wants(page, exchange.body, headers)
            return await renderer.render(
                url, exchange.body, headers, page, lambda at, limit, sent: fetcher.fetch(at, sent, limit)
            )

        fetcher = HttpFetcher(options, OutsideOnly((), False), look_up)
        robots = RobotsCache(options.user_agent, 0)
        renderer = Renderer(options, robots, is_blocked)
        if self.browser:
            renderer._parts = self.browser, Resources(options, robots, is_blocked)
        try:
            return await asyncio.gather(*map(read, urls))
        finally:
            self.browser = renderer._parts[0] if renderer._parts else None
            await fetcher.close()


@pytest.fixture(scope="module")
def render():
    need("chromium")
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        reader = Reader(runner)
        yield reader
        if reader.browser:
            runner.run(reader.browser.close())


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
