"""With SCENTHOUND_TOPIC, the adaptive ordering judges a project's responses and orders its requests."""

import asyncio
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import msgspec
from scrapy import Request
from scrapy.http import Response

from scenthound.extract.reading import is_slow, read_page
from scenthound.frontier.session import Session
from scenthound.options import Options
from scenthound.orderings.protocol import Rating
from scenthound.outcomes import PAGES, Outcome
from scenthound.records import Link, Record
from scenthound.relevance.topic import Description
from scenthound.web.urls import resolve
from scenthound.worker.learning import Learning
from scenthound.worker.lease_loop import Demand
from scenthound.worker.lease_policy import LARGE_BUDGET, LeasePolicy
from scenthound.worker.plan import Plan
from scenthound.worker.scoring import Scorer

from .entries import host_of
from .leased import RELEVANCE, Downloads, LeasedRequest
from .policy import Policy

#: The ordering's scores are chances, so this goes before all of them.
FIRST = 2.0


@dataclass
class _Page:
    """A leased request's page, and the links to the requests that the spider made of it."""

    record: Record
    shown: dict[int, Link] = field(default_factory=dict)  # the page's own links, by their URLs' keys
    followed: dict[int, Link] = field(default_factory=dict)  # by the requests' keys in the frontier


class Steering:
    """One worker's ordering and its part in ranking.

    The frontier knows a project's request by its fingerprint, so that is the key that the ordering is given.
    """

    def __init__(self, policy: Policy, session: Session, downloads: Downloads) -> None:
        self._session, self._downloads, self._budget = session, downloads, policy.budget
        options = Options(
            topic=policy.topic,
            max_pages=policy.budget or LARGE_BUDGET,
            delay=policy.delay,
            concurrency=policy.concurrency,
        )
        self._scorer = Scorer(Plan({}, Description(policy.topic)), options)
        self._ordering, self.learning = self._scorer.ordering, Learning(session, self._scorer)
        self._policy = LeasePolicy(session.frontier, options)
        self._pages: WeakKeyDictionary[LeasedRequest, _Page] = WeakKeyDictionary()
        self._sources: WeakKeyDictionary[Request, _Page] = WeakKeyDictionary()

    # A page's way

    async def judge(self, request: Request, response: Response) -> None:
        """Read a response, and put its relevance in its request's meta."""
        leased, body = self._downloads.of(request), response.body
        page = self._page_of(leased) if leased else _Page(_unread(request, 0))
        record, headers = page.record, {"content-type": _content_type(response)}
        if 200 <= response.status < 300:
            if is_slow(body, headers):
                read = await asyncio.to_thread(read_page, body, response.url, headers, keep_noindex=True)
            else:
                read = read_page(body, response.url, headers, keep_noindex=True)
            read.fill(record)
            page.shown = {link.key: link for link in record.links}
        if record.outcome in PAGES or record.text:
            self._scorer.count(record)
            self._scorer.topic.compare(record)
            self._scorer.judge(record)
        request.meta[RELEVANCE] = record.relevance

    def made(self, request: Request, source: Request) -> None:
        """Take in that a callback has made a request from the response to another."""
        if leased := self._downloads.of(source):
            self._sources[request] = self._page_of(leased)

    def rate(self, request: Request, key: int) -> float:
        """A request's score. The ranker hears of it, unless the spider has given it a priority."""
        if (page := self._sources.pop(request, None)) is None:
            leased = self._downloads.continued_by(request)
            return self._continue(leased, request, key) if leased else _by_priority(request)
        if request.priority:
            return _by_priority(request)
        address = resolve(request.url, request.url)
        shown = page.shown.get(address.key) if address else None
        anchor, at = (shown.anchor, shown.at) if shown else (str(request.meta.get("link_text", "")), -1)
        link = page.followed.setdefault(key, Link(request.url, key, host_of(request), anchor, at))
        (rating,) = self._ordering.rate_links(page.record, [link], Rating(0.0))
        return rating.score if rating else 0.0

    def note(self, leased: LeasedRequest) -> bytes:
        """What the ranker should know of a request that has been wholly dealt with."""
        if leased.outcome is None or leased.request is None:
            return b""
        page = self._page_of(leased)
        note = self._ordering.note(page.record, list(page.followed.values()))
        return b"" if note is None else msgspec.msgpack.encode(note)

    def _continue(self, leased: LeasedRequest, request: Request, key: int) -> float:
        """A redirect or a retry takes its request's place."""
        page = self._page_of(leased)
        page.record.outcome = Outcome.REDIRECT
        page.followed = {key: Link(request.url, key, host_of(request))}
        return leased.lease.entry.score

    def _page_of(self, leased: LeasedRequest) -> _Page:
        if (page := self._pages.get(leased)) is None:
            assert leased.request is not None
            page = self._pages[leased] = _Page(_unread(leased.request, leased.lease.entry.key))
        return page

    # The lease loop's rounds

    def demand(self, held: int) -> Demand:
        """On the frontier's thread. Few are leased at first, while the order is still being learned."""
        progress = self._session.progress
        if self._budget:
            progress = msgspec.structs.replace(progress, budget=self._budget * max(1, progress.workers))
        wanted = 0 if self.learning.ranking.behind else max(0, self._policy.in_flight(progress) - held)
        return Demand(wanted, self._policy.floor(progress) if wanted else None)


def _unread(request: Request, key: int) -> Record:
    depth = int(request.meta.get("depth", 0))
    return Record(request.url, key, host_of(request), Outcome.UNREADABLE, "", 0.0, depth=depth)


def _by_priority(request: Request) -> float:
    return request.priority + (FIRST if request.priority >= 0 else 0)


def _content_type(response: Response) -> str:
    return (response.headers.get("content-type") or b"").decode("latin-1")
