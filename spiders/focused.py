"""The project's one spider: `scrapy crawl focused -a seeds=... -a topic=...`."""

import threading
from collections.abc import AsyncIterator
from functools import partial
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse, Response, TextResponse
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from scenthound.crawl.scrapy_settings import add_built_ins, check_settings, options_in
from scenthound.extensions.registry import extensions_for
from scenthound.extract.interstitials import REFUSALS, Interstitial, find_interstitial
from scenthound.extract.page import Page
from scenthound.fetching import redirects
from scenthound.fetching.closed_pages import CLOSED
from scenthound.fetching.detours import Detours, hand_back, was_handed_back
from scenthound.fetching.failures import Failure as PassingFailure
from scenthound.fetching.fetch import Fetch
from scenthound.fetching.fetcher import FetchError
from scenthound.fetching.rendering.installed import LaunchError
from scenthound.fetching.responses import decoded_headers, supplied_exchange
from scenthound.fetching.retries import TRIES, handle_error, never_ended
from scenthound.fetching.site_notices import SiteNotices
from scenthound.outcomes import GAINS, Outcome
from scenthound.pool.jobs import Job
from scenthound.records import Kind, Link
from scenthound.web.urls import link_to, locate, route_of, with_route
from scenthound.web.user_agent import product_name, user_agent_header
from scenthound.worker.component import FETCH, REROUTED
from scenthound.worker.crawl import Crawl
from scenthound.worker.worker import MakeWorker, Worker


class FocusedSpider(Spider):
    """Gives exactly one item, the `Fetch`, for each request. Links travel with it, not as requests."""

    name = "focused"
    worker: Worker
    detours: Detours
    notices: SiteNotices
    worker_id: str  # for the names of feeds

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        add_built_ins(settings)

    @classmethod
    def from_crawler(
        cls,
        crawler: Crawler,
        *args: Any,
        crawl: Crawl | None = None,
        dismissed: threading.Event | None = None,
        make_worker: MakeWorker | None = None,
        **kwargs: Any,
    ) -> Self:
        """Takes the crawl's options as arguments, or a `crawl` that is set up already."""
        check_settings(crawler.settings)
        if crawl is None:
            from scenthound.crawl.open import open_crawl
            from scenthound.crawl.parse_options import parse_options

            crawl = open_crawl(parse_options(kwargs, options_in(crawler.settings)))
        crawler.settings.set("USER_AGENT", user_agent_header(crawl.options), "cmdline")
        spider = super().from_crawler(crawler)
        spider.worker = (make_worker or partial(Worker, extend=extensions_for))(crawl, dismissed)
        spider.worker_id = spider.worker.id
        spider.detours = Detours(spider.worker.claim, spider.worker.probes)
        spider.notices = SiteNotices(spider.worker.claim, spider.worker.probes)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        """The seeds are in the frontier."""
        return
        yield

    async def parse(self, response: Response) -> list[Fetch]:
        """Give the response its outcome, and read it if it is a page."""
        fetch: Fetch = response.meta[FETCH]
        if fetch.decided:  # it was kept back, and a middleware has answered in its place
            return [fetch]
        try:
            self._receive(fetch, response)
            await self._decide(fetch)
            if REROUTED in response.flags:
                fetch.exchange = None
            if not fetch.requeued:
                if fetch.record.outcome in GAINS:
                    await self.worker.closed_pages.served(fetch)
                for extension in self.worker.extensions:
                    extension.examine(fetch)
                    await extension.verify(fetch)
        except Exception as error:
            if isinstance(error, LaunchError):
                self.worker.life.fail(error)
            handle_error(fetch, error)
        return [fetch]

    def failed(self, failure: Failure) -> list[Fetch]:
        """Give its outcome to a request that got no response."""
        fetch: Fetch = failure.request.meta[FETCH]  # type: ignore[attr-defined]
        error = failure.value
        if not fetch.decided and isinstance(error, IgnoreRequest):
            fetch.filter(f"by a middleware: {error}".removesuffix(": "))
        elif not fetch.decided and isinstance(error, FetchError):
            self.worker.retries.no_response(fetch, error, self.worker.robots.cache.delay(fetch.record.url))
        elif not fetch.decided and error is not None:
            handle_error(fetch, error)
        return [fetch]

    def _receive(self, fetch: Fetch, response: Response) -> None:
        """Have the fetch hold this response, if a middleware has changed or supplied it."""
        sent, headers = fetch.exchange, dict(response.headers.items())
        as_sent = (sent.status, fetch.body, decoded_headers(sent)) if sent else None
        if (response.status, response.body, headers) == as_sent:
            return
        is_new_text = response.body != fetch.body and "cached" not in response.flags
        if is_new_text and isinstance(response, TextResponse):
            implied = b"text/html" if isinstance(response, HtmlResponse) else b"text/plain"
            media_type = (response.headers.get("Content-Type") or implied).partition(b";")[0]
            headers[b"Content-Type"] = [media_type + b"; charset=" + response.encoding.encode()]
        exchange = supplied_exchange(fetch.record.url, response.status, headers.items(), response.body, sent)
        fetch.receive(exchange, self.worker.options.max_bytes, self.worker.crawl.now())

    async def _decide(self, fetch: Fetch) -> None:
        status = fetch.record.status
        if status in REFUSALS and await self._is_interstitial(fetch):
            return
        if failure := never_ended(fetch) if status < 300 else PassingFailure.of_status(status, fetch.headers):
            await self._retry(fetch, failure)
            return
        for extension in self.worker.extensions:
            await extension.respond(fetch)
            if fetch.decided:
                return
        if status in redirects.REDIRECTS:
            assert fetch.exchange is not None
            to = redirects.redirect_target(fetch.exchange)
            to = to and with_route(to, route_of(fetch.record.url))  # as a browser keeps it
            await self._redirect(fetch, Link(to.url, to.key, to.host) if to else None)
        elif status in (404, 410):
            fetch.finish(Outcome.NOT_FOUND, f"status {status}")
        elif not 200 <= status < 300:
            fetch.count("failed requests")
            fetch.finish(Outcome.HTTP_ERROR, f"status {status}")
        elif fetch.record.kind is Kind.PAGE:
            await self._read(fetch)
        else:
            fetch.finish(Outcome.READ)

    async def _read(self, fetch: Fetch) -> None:
        record, options = fetch.record, self.worker.options
        profiles = self.worker.crawl.profiles
        job = Job(
            fetch.body, record.url, fetch.headers, options.field, product_name(options.user_agent),
            record.truncated, fetch.exchange, record.fetched_at, profiles.topic if profiles else None,
        )  # fmt: skip
        page, fetch.ahead = await self.worker.pool.read(job)
        will_render = not record.truncated and self.worker.renderer.wants(page, fetch.body, fetch.headers)
        if await self._is_interstitial(fetch, page, will_render):
            return
        if will_render:
            page = await self._render(fetch, page)
            if fetch.decided:
                return
        elif route_of(record.url) and page.outcome is Outcome.STORED:
            page = Page(Outcome.REDIRECT, links=[link_to(locate(record.url).url)])  # it has no routes
        page.fill(record)
        fetch.finish(page.outcome, page.detail)
        is_cut_as_asked = record.truncated == "length" and fetch.limit is not None
        if record.truncated and fetch.is_page and not is_cut_as_asked:
            fetch.count(f"cut by {record.truncated}")
        if page.outcome in (Outcome.NOINDEX, Outcome.UNSUPPORTED_TYPE):
            fetch.exchange = None
        elif page.outcome is Outcome.REDIRECT:
            await self._redirect(fetch, page.links[0])

    async def _render(self, fetch: Fetch, as_sent: Page) -> Page:
        """The page as its scripts make it. The fetch is failed if they miss their data, or meet a wall."""
        async with self.worker.requests.one_visit(fetch) as get:
            page, html, failure, is_cut = await self.worker.renderer.render(
                fetch.record.url, fetch.body, fetch.headers, as_sent, get
            )
        # A short page may be whole, and have missed only a counter that is always down.
        if failure and (page.outcome is Outcome.EMPTY_SHELL or fetch.lease.tries + 1 < TRIES):
            await self._retry(fetch, failure)
        elif html and page.outcome is not Outcome.EMPTY_SHELL:
            fetch.receive_rendered(html, is_cut)
            await self._is_interstitial(fetch, page)
        elif not await self._is_interstitial(fetch, as_sent) and html:
            # A bot check's script gives no content either, and its way past the check is not followed.
            fetch.receive_rendered(html, is_cut)
        return page

    async def _is_interstitial(
        self, fetch: Fetch, page: Page | None = None, will_render: bool = False
    ) -> bool:
        """Fail the fetch if a bot check, a login wall or the like has answered in the page's place."""
        record = fetch.record
        if "interstitials" in self.worker.options.without or record.kind is not Kind.PAGE:
            return False
        found = find_interstitial(fetch.body, record.url, fetch.headers, record.status, page, will_render)
        if found is None and page is not None and not will_render:
            found = await self.notices.find(fetch, page)
        if found is None:
            return False
        await self._fail(fetch, found)
        return True

    async def _fail(self, fetch: Fetch, found: Interstitial) -> None:
        failure = PassingFailure.of(found.outcome, found.detail, fetch.record.status, fetch.headers)
        if hand_back(fetch, found) or failure is None:
            fetch.count("failed requests")
            fetch.finish(found.outcome, found.detail)
        else:
            await self._retry(fetch, failure)

    async def _retry(self, fetch: Fetch, failure: PassingFailure) -> None:
        """Have the URL tried again, unless it has shown itself to be one closed page among open ones."""
        worker = self.worker
        if counted := await worker.closed_pages.weigh(fetch, failure) if failure.fault in CLOSED else failure:
            worker.retries.url_failed(fetch, counted, worker.robots.cache.delay(fetch.record.url))

    async def _redirect(self, fetch: Fetch, target: Link | None) -> None:
        """Queue the target if it is in scope. Where a seed leads joins the scope."""
        entry = redirects.follow(fetch, target, self.worker_id)
        if entry is None or target is None:
            return
        is_page = fetch.record.kind is Kind.PAGE
        refusal = self.worker.scorer.scope.refusal(target) if is_page else None
        if is_page and "interstitials" not in self.worker.options.without:
            if found := await self.detours.find(fetch, target.url, can_follow=fetch.is_seed or not refusal):
                fetch.forget_page()
                await self._fail(fetch, found)
                return
            entry.again |= was_handed_back(fetch)
        if refusal:
            if not fetch.is_seed:
                target.skipped = refusal
                return
            await self.worker.plan.add_seed_redirect(target.url)
        fetch.found.append(entry)
