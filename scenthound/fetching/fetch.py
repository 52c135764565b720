"""One lease on its way through the middlewares, the spider and the pipelines."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from scenthound.extract.page import Page
from scenthound.fetching.leased import Setback, with_waits
from scenthound.frontier.contract import Contact, Entry, Lease, Settlement
from scenthound.outcomes import EXPANDED, PAGES, Outcome
from scenthound.pool.ahead import Ahead
from scenthound.records import Exchange, Kind, Link, Record
from scenthound.web.codings import decoded, header_map, rendered_headers
from scenthound.web.urls import locate_page

#: In an entry's payload: a user wants this document. The value is its declared TOC, if it has one.
DOCUMENT = "document"


def pack(payload: Mapping[str, Any]) -> bytes:
    """An entry's payload. Each feature keeps its own names in it."""
    return msgspec.msgpack.encode(payload) if payload else b""


@dataclass(slots=True, eq=False, repr=False)
class Fetch:
    """The spider's item. There is exactly one for each lease, whatever becomes of the request."""

    lease: Lease
    record: Record
    payload: dict[str, Any]
    leased_at: float = field(default_factory=time.monotonic)

    request_headers: dict[str, str] = field(default_factory=dict)
    limit: int | None = None  # on the body's bytes, in place of --max-bytes
    requested: bool = False  # the URL itself was asked for
    contact: Contact | None = None  # set once anything was asked of its host
    ended_at: float = 0.0
    exchange: Exchange | None = None  # goes into the WARC file; set it to None to keep it out
    headers: dict[str, str] = field(default_factory=dict)  # of the response, with lower-case names
    body: bytes = b""  # with its Content-Encoding undone

    decided: bool = False  # `finish` or `requeue` was called
    committed: bool = False  # it is on its way to disk and the frontier, and must not change
    requeued: bool = False
    retry: bool = False
    block: str = ""
    found: list[Entry] = field(default_factory=list)  # queued when the lease is settled
    counters: dict[str, float] = field(default_factory=dict)
    note: bytes = b""
    retractions: list[Record] = field(default_factory=list)  # of other URLs, written along with this fetch
    provisional_relevance: float | None = None  # the record's, if a judgment is to follow
    setback: Setback | None = None
    is_rendering: bool = False  # its requests are now one visit, with no delay between them
    ahead: Ahead | None = None  # what the pool has worked out for later steps

    @classmethod
    def of(cls, lease: Lease, run: str, now: float) -> "Fetch":
        entry = lease.entry
        record = Record(
            entry.url,
            entry.key,
            entry.host,
            Outcome.UNREADABLE,
            run,
            now,
            entry.kind,
            depth=entry.depth,
            source=entry.source,
            score=entry.score + lease.boost,
        )
        payload = msgspec.msgpack.decode(entry.payload) if entry.payload else {}
        record.on_demand = DOCUMENT in payload
        return cls(lease, record, payload)

    def __repr__(self) -> str:
        return f"<Fetch {self.record.url}>"

    @property
    def is_page(self) -> bool:
        """It gave a version of a page."""
        return not self.requeued and self.record.outcome in PAGES

    @property
    def is_recorded(self) -> bool:
        """Its record is written: it is finished, or has failed and is left for later."""
        deferral = self.setback.deferral if self.setback else None
        return not self.requeued or (deferral is not None and not deferral.awaited)

    @property
    def has_links(self) -> bool:
        """It has links that may be followed."""
        return not self.requeued and self.record.outcome in EXPANDED and bool(self.record.links)

    @property
    def is_seed(self) -> bool:
        """It is a start URL, or where one redirects to."""
        return self.record.kind is Kind.PAGE and self.record.depth == 0 and self.record.source != 0

    def finish(self, outcome: Outcome, detail: str = "") -> None:
        self.decided, self.requeued = True, False
        self.record.outcome, self.record.detail = outcome, detail

    def requeue(self, retry: bool = False, block: str = "") -> None:
        """Give the URL back. Nothing is recorded, but `found` is still queued."""
        self.decided = self.requeued = True
        self.retry, self.block = retry, block

    def receive(self, exchange: Exchange, max_bytes: int, now: float) -> None:
        """Take in the response for the fetch's own URL."""
        record = self.record
        self.requested, self.exchange, self.headers = True, exchange, header_map(exchange)
        self.body, cut = decoded(exchange, self.limit or max_bytes)
        record.fetched_at, record.truncated = now, exchange.truncated or ("length" if cut else "")
        record.status, record.size = exchange.status, len(exchange.body)
        record.content_type = self.headers.get("content-type", "")
        record.etag = self.headers.get("etag", "")
        record.last_modified = self.headers.get("last-modified", "")

    def receive_rendered(self, html: bytes, is_cut: bool) -> None:
        """Have the document that a browser made of the response stand in for its body."""
        assert self.exchange is not None
        self.exchange.rendered = self.body = html
        self.headers, self.record.truncated = rendered_headers(self.headers), "length" if is_cut else ""

    def discard_content(self) -> None:
        """Forget what was read and counted, except the requests that were made."""
        self.found, self.note = [], b""
        self.record.links, self.record.terms, self.record.text = [], {}, ""
        self.record.embedding = b""
        self.counters = {name: self.counters[name] for name in ("requests", "bytes") if name in self.counters}

    def forget_page(self) -> None:
        """Keep nothing of what was read. The response itself is still archived."""
        self.discard_content()
        record = self.record
        Page().fill(record)
        record.sketch, record.copy_of, record.relevance, record.changed = b"", "", 0.0, False

    def retract(self, url: str, outcome: Outcome, detail: str) -> None:
        """Record that another URL's answer in this run has turned out to be a failed check."""
        page, own = locate_page(url), self.record
        record = Record(page.url, page.key, page.host, outcome, own.run, own.fetched_at, detail=detail)
        if url in self.payload.get("chain", ()):  # a redirect is not a hop
            record.depth, record.source = own.depth, own.source
        self.retractions.append(record)

    def filter(self, detail: str) -> None:
        """Finish as dropped by a component of the user's: nothing of the page is stored but its links."""
        links = [Link(link.url, link.key, link.host, skipped=link.skipped) for link in self.record.links]
        had_links = self.has_links
        self.forget_page()
        self.record.links, self.exchange = links if had_links else [], None
        self.finish(Outcome.FILTERED, detail)

    def count(self, name: str, amount: float = 1) -> None:
        self.counters[name] = self.counters.get(name, 0) + amount

    def settlement(self) -> Settlement:
        lease = self.lease
        settlement = Settlement(
            lease,
            None if self.requeued else self.record.outcome.value,
            self.contact,
            # An earlier lease may have requested it, and then the charge stands.
            refund=not (self.requested or lease.tries or lease.crashes),
            retry=self.retry,
            block=self.block,
            found=self.found,
            note=self.note,
            counters=self.counters,
        )
        return with_waits(settlement, self.setback, self.ended_at)
