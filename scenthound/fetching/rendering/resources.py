"""Answer a page's requests through the crawl's own client, within robots.txt and the bounds of one visit."""

import asyncio
import json
import re
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple
from urllib.parse import urlencode
from weakref import WeakValueDictionary

from scenthound.fetching.failures import THROTTLING, Failure
from scenthound.fetching.fetcher import FetchError
from scenthound.fetching.requests import Get
from scenthound.fetching.robots import ORIGINS_IN_MEMORY, RobotsCache, fetch_robots, robots_body
from scenthound.options import Options
from scenthound.outcomes import Outcome
from scenthound.records import Exchange
from scenthound.web.access import Access
from scenthound.web.codings import decoded, header_map
from scenthound.web.domains import registered_domain
from scenthound.web.robots import ROBOTS_LIMIT, Rules
from scenthound.web.urls import URL_LIMIT, Address, host_name, locate, resolve

#: One visit may send this many requests, and take in this many times --max-bytes.
MAX_REQUESTS, MAX_SIZES = 200, 2
#: Seconds after which a request counts as a long poll, which other requests and the page do not wait for.
LONG_POLL = 8.0
CACHE_BYTES, CACHE_TIME = 64 * 2**20, 600.0
#: Seconds for which a host that cannot give its robots.txt is not asked again.
_ROBOTS_REST = 10.0

#: Kinds of request, by the DevTools protocol's names. A worker's script is "Other".
_CACHED = frozenset({"Script", "Stylesheet"})
_LOADED = _CACHED | {"XHR", "Fetch", "Other"}
#: Request headers that are the client's to set, or that would make a response partial.
_OURS = re.compile(
    r"user-agent|host|connection|te|upgrade|accept-encoding|content-length|transfer-encoding"
    r"|proxy-.*|sec-ch-.*|if-.*"
)
#: Response headers that describe the wire, or have a browser make requests of its own.
_WITHHELD = re.compile(
    r"content-(?:encoding|length)|set-cookie2?|link|refresh|alt-svc|nel|report(?:-to|ing-endpoints)"
    r"|speculation-rules|(?:www|proxy)-authenticate"
)
_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9a-z-]+")
_READERS = "access-control-allow-origin"
_GRAPHQL_QUERY = re.compile(r"\s*(?:\{|query\b|fragment\b)")


class Asked(NamedTuple):
    """A request as the browser would have sent it. Its headers have lower-case names."""

    kind: str
    method: str
    url: str
    headers: Mapping[str, str]
    body: str = ""


class Answer(NamedTuple):
    """A response as the browser is given it, with its body decoded."""

    status: int
    headers: Mapping[str, str]
    body: bytes = b""


class _RefusedError(Exception):
    """A request is not sent, or its answer is not handed on, for the reason in the message."""


class Resources:
    """What one worker's visits share: other hosts' robots.txt, the requests in flight, and cached scripts."""

    def __init__(
        self, options: Options, robots: RobotsCache, is_blocked: Callable[[str], Awaitable[bool]]
    ) -> None:
        self.options, self.access, self.is_blocked = options, Access(options), is_blocked
        # Not the crawl's cache: a host that the crawl comes to later must still have its sitemaps read.
        self._crawled, self._robots = robots, RobotsCache(options.user_agent, options.delay, robots.now)
        self._unreachable: dict[str, tuple[float, Outcome, str]] = {}  # by origin: until when, and why
        self._lines = WeakValueDictionary[Hashable, asyncio.Semaphore]()
        self._cache = OrderedDict[Hashable, tuple[float, Answer]]()
        self._cached_bytes = 0

    @asynccontextmanager
    async def turn(self, line: Hashable, width: int = 1) -> AsyncIterator[None]:
        """Be one of at most `width` in this line. A long poll keeps its place only for a while."""
        places = self._lines.setdefault(line, asyncio.Semaphore(width))
        await places.acquire()
        held = [places]

        def leave() -> None:
            while held:
                held.pop().release()

        timer = asyncio.get_running_loop().call_later(LONG_POLL, leave)
        try:
            yield
        finally:
            timer.cancel()
            leave()

    async def check_robots(self, address: Address, get: Get) -> None:
        rules = self._crawled.rules(address.url) or self._robots.rules(address.url)
        if rules is None:
            async with self.turn(("robots.txt", address.origin)):
                rules = self._robots.rules(address.url) or await self._learn(address.origin, get)
        if self._robots.objection(rules) or not rules.allows(address.url):
            raise _RefusedError("robots.txt forbids it")

    def cached(self, name: Hashable) -> Answer | None:
        stored_at, answer = self._cache.get(name, (0.0, None))
        if answer is None or time.monotonic() - stored_at > CACHE_TIME:
            return None
        self._cache.move_to_end(name)
        return answer

    def keep(self, name: Hashable, answer: Answer) -> None:
        if name in self._cache:
            self._cached_bytes -= _size(self._cache.pop(name)[1])
        self._cache[name] = time.monotonic(), answer
        self._cached_bytes += _size(answer)
        while self._cached_bytes > CACHE_BYTES:
            self._cached_bytes -= _size(self._cache.popitem(last=False)[1][1])

    async def _learn(self, origin: str, get: Get) -> Rules:
        if (failed := self._unreachable.get(origin)) and time.monotonic() < failed[0]:
            raise FetchError(*failed[1:])
        try:
            exchange = await fetch_robots(lambda url: get(url, ROBOTS_LIMIT, {}), origin)
            if (body := robots_body(exchange)) is None:
                raise FetchError(Outcome.CONNECTION_ERROR, f"robots.txt answers {exchange.status}")
        except FetchError as error:
            if len(self._unreachable) >= ORIGINS_IN_MEMORY:
                self._unreachable.clear()
            self._unreachable[origin] = time.monotonic() + _ROBOTS_REST, error.outcome, error.detail
            raise
        return self._robots.remember(origin, self._robots.copy_of(body))


class Loader:
    """Answers the requests of one page. Nothing but a GET is ever sent."""

    def __init__(self, resources: Resources, url: str, get: Get) -> None:
        self._resources, self._page, self._get = resources, locate(url), get
        self._requests, self._bytes = MAX_REQUESTS, MAX_SIZES * resources.options.max_bytes
        self._throttled = dict[str, int]()  # by host: the status with which it asked for rest
        #: The scripts and data that the page did not get, each with the reason.
        self.missed: list[str] = []
        #: The first of those on the page's own site that may be had later.
        self.failure: Failure | None = None

    async def load(self, asked: Asked) -> Answer | None:
        """None if the request is to fail."""
        if asked.method == "OPTIONS" and "access-control-request-method" in asked.headers:
            return _preflight(asked)
        if asked.kind not in _LOADED or "prefetch" in asked.headers.get("sec-purpose", ""):
            return None
        asked = _graphql_as_get(asked) or asked
        if (address := resolve(asked.url, "about:blank")) is None:
            return None
        try:
            if asked.method != "GET":
                raise _RefusedError(f"a {asked.method} is never sent")
            answer = await self._answer(asked, address)
        except _RefusedError as refusal:
            self._miss(asked, address, str(refusal))
        except FetchError as error:
            self._miss(asked, address, error.detail, Failure.of_error(error))
        else:
            if answer.status >= 400:
                passing = Failure.of_status(answer.status, answer.headers) if answer.status != 403 else None
                self._miss(asked, address, f"status {answer.status}", passing)
            return self._as_readable(answer, address)
        return None

    async def _answer(self, asked: Asked, address: Address) -> Answer:
        resources = self._resources
        if asked.kind not in _CACHED:
            return await self._download(asked, address)
        name = (address.url, asked.headers.get("origin"))  # who may read a script can depend on who asks
        async with resources.turn(name):
            if (answer := resources.cached(name)) is None:
                answer = await self._download(asked, address)
                if answer.status in (200, 301, 308):
                    resources.keep(name, answer)
        return answer

    async def _download(self, asked: Asked, address: Address) -> Answer:
        resources, limit = self._resources, self._resources.options.max_bytes
        is_own = address.host == self._page.host
        if len(address.url) > URL_LIMIT:
            raise _RefusedError("its URL is too long")
        if self._requests <= 0:
            raise _RefusedError(f"the page has made its {MAX_REQUESTS} requests")
        self._requests -= 1
        if not is_own and await resources.is_blocked(address.host):
            raise _RefusedError("its host is parked")
        await resources.check_robots(address, self._get)
        headers = {name.title(): value for name, value in asked.headers.items() if not _OURS.fullmatch(name)}
        # A visit holds one of its own host's places in the frontier, and so has one request in flight there.
        line, width = (self, 1) if is_own else (address.host, resources.options.host_concurrency)
        async with resources.turn(line, width):
            if status := self._throttled.get(address.host):
                raise _RefusedError(f"its host has just answered {status}")
            if self._bytes <= 0:
                raise _RefusedError(f"the page has loaded {MAX_SIZES} times --max-bytes")
            exchange = await self._get(address.url, limit := min(limit, self._bytes), headers)
            body, cut = decoded(exchange, limit)
            self._bytes -= len(body)
            if exchange.status in THROTTLING:
                self._throttled[address.host] = exchange.status
        if exchange.truncated == "time":
            raise FetchError(Outcome.TIMEOUT, "the response did not end")
        if cut or exchange.truncated:
            raise _RefusedError("it is past the limit on bytes")
        return Answer(exchange.status, _handed_on(exchange), body)

    def _as_readable(self, answer: Answer, address: Address) -> Answer:
        """Keep a stranger's script from reading what the user's credentials have opened.

        A browser does not take "anyone may read this" from an answer to a request with credentials,
        but these were added out of its sight.
        """
        secrets_for = self._resources.access.headers_for
        is_open = answer.headers.get(_READERS, "").strip() == "*"
        if not (is_open and secrets_for(address)) or self._is_own_site(address) or secrets_for(self._page):
            return answer
        return answer._replace(headers={name: v for name, v in answer.headers.items() if name != _READERS})

    def _miss(self, asked: Asked, address: Address, reason: str, failure: Failure | None = None) -> None:
        if asked.kind == "Stylesheet" or len(self.missed) >= MAX_REQUESTS:
            return
        self.missed.append(missed := f"{address.url[:200]}: {reason}")
        if failure and self.failure is None and self._is_own_site(address):
            self.failure = failure._replace(detail=missed)

    def _is_own_site(self, address: Address) -> bool:
        return registered_domain(host_name(address.host)) == registered_domain(host_name(self._page.host))


def _preflight(asked: Asked) -> Answer:
    """Let the request go on. Whether the page may read its answer is still for the server to say."""
    allowed = {
        _READERS: asked.headers.get("origin", "*"),
        "access-control-allow-credentials": "true",
        "access-control-allow-methods": asked.headers["access-control-request-method"],
        "access-control-allow-headers": asked.headers.get("access-control-request-headers", ""),
    }
    return Answer(204, allowed)


def _graphql_as_get(asked: Asked) -> Asked | None:
    """A GraphQL query that a script posts, in the form that GraphQL over HTTP gives it as a GET."""
    if asked.method != "POST" or "json" not in asked.headers.get("content-type", ""):
        return None
    posted = None
    with suppress(ValueError, RecursionError):
        posted = json.loads(asked.body)
    query = posted.get("query") if isinstance(posted, dict) else None
    if not (posted and isinstance(query, str) and _GRAPHQL_QUERY.match(query)) or "mutation" in query:
        return None
    values = {name: v if isinstance(v, str) else json.dumps(v) for name, v in posted.items() if v is not None}
    url = asked.url + ("&" if "?" in asked.url else "?") + urlencode(values, errors="replace")
    return asked._replace(method="GET", url=url)


def _handed_on(exchange: Exchange) -> dict[str, str]:
    return {
        name: " ".join(value.replace("\0", " ").splitlines())
        for name, value in header_map(exchange).items()
        if _HEADER_NAME.fullmatch(name) and not _WITHHELD.fullmatch(name)
    }


def _size(answer: Answer) -> int:
    return len(answer.body) + 1000
