"""A project's leased request, and what its download shows about its host."""

import time
from collections import Counter
from dataclasses import dataclass, field

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from scenthound.fetching.leased import Setback, with_waits
from scenthound.frontier.contract import Contact, Lease, Settlement
from scenthound.outcomes import Outcome

from .policy import SLOT, Policy

#: In a leased request's meta, and so in that of its retries and redirects: the lease's token.
TOKEN = "_scenthound_lease"
#: Where a leased request keeps the download slot that the spider gave it.
OWN_SLOT = "_scenthound_slot"
#: With a topic, where a callback finds its page's relevance.
RELEVANCE = "scenthound_relevance"


@dataclass(eq=False)
class LeasedRequest:
    """One of the project's requests, from leasing to settling. It is the add-on's `Leased`."""

    lease: Lease
    request: Request | None = None  # None if it cannot be read back
    leased_at: float = field(default_factory=time.monotonic)
    contact: Contact | None = None
    ended_at: float = 0.0
    status: int = 0  # of the latest response
    headers: dict[str, str] = field(default_factory=dict)
    outcome: str | None = "not-requested"  # None once it is requeued
    retry: bool = False
    block: str = ""
    setback: Setback | None = None
    decided: bool = False
    committed: bool = False
    note: bytes = b""  # for the ranker
    counters: Counter[str] = field(default_factory=Counter)

    def finish(self, outcome: Outcome, detail: str = "") -> None:
        self.decided, self.outcome = True, outcome.value

    def requeue(self, retry: bool = False, block: str = "") -> None:
        self.decided, self.outcome, self.retry, self.block = True, None, retry, block

    def count(self, name: str, amount: float = 1) -> None:
        self.counters[name] += int(amount)

    def settlement(self) -> Settlement:
        settlement = Settlement(
            self.lease, self.outcome, self.contact, retry=self.retry, block=self.block, counters=self.counters
        )
        settlement.note = self.note
        return with_waits(settlement, self.setback, self.ended_at)


def lease_meta(lease: Lease) -> dict[str, object]:
    """What marks a download as part of a lease, which has had its wait."""
    return {TOKEN: lease.token, "download_slot": SLOT, "autothrottle_dont_adjust_delay": True}


def stored_meta(request: Request) -> dict[str, object]:
    """The request's meta, less what `Downloads.begin` put there."""
    meta = {key: value for key, value in request.meta.items() if key not in (TOKEN, OWN_SLOT, RELEVANCE)}
    if meta.get("download_slot") == SLOT:
        del meta["download_slot"]
        meta.pop("autothrottle_dont_adjust_delay", None)
        if OWN_SLOT in request.meta:
            meta["download_slot"] = request.meta[OWN_SLOT]
    return meta


def own_slot(request: Request) -> object:
    """The download slot that the project gave the request, if any."""
    slot = request.meta.get("download_slot")
    return request.meta.get(OWN_SLOT) if slot == SLOT else slot


class Downloads:
    """Follows the leased requests that the engine has through Scrapy's signals."""

    def __init__(self, crawler: Crawler, policy: Policy) -> None:
        self._policy = policy
        self._started: dict[str, LeasedRequest] = {}  # by token
        crawler.signals.connect(self._sent, signals.request_reached_downloader)
        crawler.signals.connect(self._answered, signals.response_downloaded)
        crawler.signals.connect(self._left, signals.request_left_downloader)

    def begin(self, leased: LeasedRequest, request: Request) -> None:
        if "download_slot" in request.meta:
            request.meta[OWN_SLOT] = request.meta["download_slot"]
        request.meta.update(lease_meta(leased.lease))
        self._started[leased.lease.token] = leased

    def of(self, request: Request) -> LeasedRequest | None:
        """The lease that is this very request's, and not only in a meta that it copied."""
        leased = self._started.get(request.meta.get(TOKEN, ""))
        return leased if leased and leased.request is request else None

    def continued_by(self, request: Request) -> LeasedRequest | None:
        """The lease whose meta this request has copied, as a redirect or a retry does."""
        return self._started.get(request.meta.get(TOKEN, ""))

    def end(self, leased: LeasedRequest) -> None:
        """Have its host keep the delay that the project's settings ask for."""
        del self._started[leased.lease.token]
        if (contact := leased.contact) is not None:
            contact.pause = self._policy.pause_after(leased.lease.entry.host, contact.latency)

    def _sent(self, request: Request) -> None:
        if leased := self._started.get(request.meta.get(TOKEN, "")):
            leased.contact, leased.status, leased.outcome = Contact(), 0, "no-response"
            leased.ended_at = time.monotonic()  # until it has ended
            leased.count("requests")

    def _answered(self, request: Request, response: Response) -> None:
        if leased := self._started.get(request.meta.get(TOKEN, "")):
            leased.status, leased.outcome = response.status, f"status-{response.status}"
            for name in ("retry-after", "date"):
                leased.headers[name] = (response.headers.get(name) or b"").decode("latin-1")

    def _left(self, request: Request) -> None:
        if (leased := self._started.get(request.meta.get(TOKEN, ""))) and leased.contact:
            began, leased.ended_at = leased.ended_at, time.monotonic()
            leased.contact.latency = leased.ended_at - began
