"""Keep back the requests that must not go out: by scope, a host's cap, robots.txt or a lease gone stale."""

import time

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from scenthound.fetching.fetch import Fetch
from scenthound.records import Kind
from scenthound.web.robots import ROBOTS_LIMIT
from scenthound.web.urls import locate
from scenthound.worker.component import Component, own_fetch
from scenthound.worker.former_keys import lead_to_former_key
from scenthound.worker.narrowing import Narrowing
from scenthound.worker.worker import Worker


class Admission(Component):
    """Checks scope, host limits and robots.txt, and finishes or requeues the fetch if one forbids it."""

    #: The downloader calls it before all other middlewares, whatever their priorities.
    goes_first = True

    def set_up(self, worker: Worker) -> None:
        self.options, self.extensions = worker.options, worker.extensions
        self.robots, self.requests = worker.robots, worker.requests
        self.session = worker.session
        self.ceiling = worker.ceiling
        self.narrowing = Narrowing(worker.options, worker.scorer.scope)
        worker.plan.subscribe(self.narrowing.follow)

    async def process_request(self, request: Request) -> None:
        if (fetch := own_fetch(request.meta)) is None:
            return
        if not (fetch.decided or fetch.requested):  # else a middleware is sending it again
            await self.admit(fetch)
        if fetch.decided:
            raise IgnoreRequest

    async def admit(self, fetch: Fetch) -> None:
        lease, cap = fetch.lease, self.options.max_per_host
        if time.monotonic() - fetch.leased_at > self.options.lease_time:
            # This process was frozen, and another worker may have the URL by now.
            fetch.requeue()
        elif refusal := self.narrowing.refusal(lease.entry):
            fetch.finish(refusal)
        elif cap is not None and lease.host_pages > cap and not lease.entry.free:
            fetch.requeue(block=f"reached --max-per-host {cap}")
        else:
            await lead_to_former_key(fetch, self.session)
        if not (fetch.decided or fetch.record.kind is Kind.SEARCH):  # the user has named that service
            await self.check_robots(fetch)
        for extension in self.extensions:
            if not fetch.decided:
                await extension.admit(fetch)

    async def check_robots(self, fetch: Fetch) -> None:
        url = fetch.record.url
        known = self.robots.cache.rules(url)
        if self.ceiling and (known is None or known.allows(url)):  # a request will follow
            await self.ceiling.wait(fetch)
            if fetch.decided:
                return
        if rules := await self.robots.check(
            fetch, url, lambda at: self.requests.aside(fetch, at, ROBOTS_LIMIT)
        ):
            for extension in self.extensions:
                extension.robots_read(fetch, locate(url).origin, rules)
