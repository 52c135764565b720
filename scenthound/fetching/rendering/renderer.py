"""Decide which pages are rendered, and turn what the browser makes of one into a page."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from scenthound.extract.formats import Format, format_of, media_type
from scenthound.extract.page import Page
from scenthound.extract.reading import is_slow, read_page
from scenthound.fetching.failures import Failure
from scenthound.fetching.rendering.installed import LaunchError, find_browser, will_render
from scenthound.fetching.requests import Get
from scenthound.fetching.robots import RobotsCache
from scenthound.options import Options
from scenthound.outcomes import Outcome
from scenthound.records import Link
from scenthound.web.charsets import decode
from scenthound.web.codings import rendered_headers
from scenthound.web.urls import link_to
from scenthound.web.user_agent import product_name, user_agent_header

if TYPE_CHECKING:
    from scenthound.fetching.rendering.browser import Browser
    from scenthound.fetching.rendering.resources import Resources

logger = logging.getLogger(__name__)

#: A page with less text than this is only a notice, if it moves on or has missed its data.
LITTLE_TEXT = 200
#: The share of --timeout that a page has to settle. The rest is for reading it as it is.
_SETTLING_SHARE = 0.9
_RENDERED = (Outcome.STORED, Outcome.EMPTY_SHELL, Outcome.NOINDEX)


class Rendering(NamedTuple):
    """What became of a page in the browser."""

    page: Page
    html: bytes = b""  # the document that `page` was read from; empty if that is the response itself
    failure: Failure | None = None  # of a request, without which the page has next to no text
    is_cut: bool = False  # at --max-bytes


async def _never(host: str) -> bool:
    return False


class Renderer:
    """Renders responses that have been fetched already. Nothing is imported or started before the first."""

    def __init__(
        self, options: Options, robots: RobotsCache, is_blocked: Callable[[str], Awaitable[bool]] = _never
    ) -> None:
        self._options, self._robots, self._is_blocked = options, robots, is_blocked
        self._parts: tuple[Browser, Resources] | None = None
        #: The pages that are in the browser, or wait for it.
        self.busy = 0

    @cached_property
    def _is_on(self) -> bool:
        return will_render(self._options)

    def wants(self, page: Page, body: bytes, headers: Mapping[str, str]) -> bool:
        """Whether a response that was read as this page is to be rendered."""
        if self._options.render != "always":
            return page.outcome is Outcome.EMPTY_SHELL and self._is_on
        return page.outcome in _RENDERED and format_of(body, headers.get("content-type", "")) is Format.HTML

    async def render(
        self, url: str, body: bytes, headers: Mapping[str, str], as_sent: Page, get: Get
    ) -> Rendering:
        """Run the response's scripts, with `get` for their requests. `as_sent` is its plain reading."""
        self.busy += 1
        try:
            if self._parts is None:  # on a thread, so that other pages keep flowing
                await asyncio.to_thread(import_module, f"{__package__}.browser")
            return await self._render(url, body, headers, as_sent, get)
        finally:
            self.busy -= 1

    async def close(self) -> None:
        if self._parts is not None:
            await self._parts[0].close()

    async def _render(
        self, url: str, body: bytes, headers: Mapping[str, str], as_sent: Page, get: Get
    ) -> Rendering:
        from scenthound.fetching.rendering.tab import BrowserDiedError, RenderError

        try:
            try:
                rendering = await self._visit(url, body, headers, as_sent, get)
            except BrowserDiedError:  # that may have been another page's doing
                rendering = await self._visit(url, body, headers, as_sent, get)
        except RenderError as error:
            return Rendering(_failed(as_sent, str(error)))
        except LaunchError as error:
            if self._options.render or self._options.browser:
                raise
            if self._is_on:
                logger.warning("no page is rendered, as %s", error)
                self._is_on = False
            return Rendering(as_sent)
        if as_sent.outcome is Outcome.NOINDEX and rendering.page.outcome is not Outcome.NOINDEX:
            return Rendering(as_sent)  # no script takes that back
        if as_sent.outcome is Outcome.STORED and rendering.page.outcome is Outcome.EMPTY_SHELL:
            return Rendering(_failed(as_sent, "its scripts took its content away"))
        return rendering

    async def _visit(
        self, url: str, body: bytes, headers: Mapping[str, str], as_sent: Page, get: Get
    ) -> Rendering:
        from scenthound.fetching.rendering.browser import Browser
        from scenthound.fetching.rendering.resources import Loader, Resources
        from scenthound.fetching.rendering.settling import Settling

        options, limit = self._options, self._options.max_bytes
        browser, resources = self._parts = self._parts or (
            Browser(find_browser(options), user_agent_header(options)),
            Resources(options, self._robots, self._is_blocked),
        )
        loader, read = Loader(resources, url, get), partial(self._read, url, rendered_headers(headers))
        async with browser.tab() as tab:
            began = time.monotonic()
            await tab.show(url, body, _content_type(body, headers), loader, began + options.timeout)
            settling = Settling(tab, read, limit, began + options.timeout * _SETTLING_SHARE)
            html, page = await settling.result()
            leaves_for, is_waiting = tab.leaves_for, bool(tab.pending)
        is_shell, is_little = page.outcome is Outcome.EMPTY_SHELL, len(page.text) < LITTLE_TEXT
        if leaves_for and (is_shell or is_little) and (target := _link(leaves_for)):
            is_reload = target.key == link_to(url).key
            if is_shell or not is_reload:
                return Rendering(Page(Outcome.REDIRECT, links=[target]))
        if is_shell and settling.is_cut_short:
            reason = f"it showed no content in {options.timeout:g} s"
            slow = Failure.of(Outcome.TIMEOUT, reason) if is_waiting else None
            return Rendering(_failed(as_sent, reason), failure=slow)
        if is_shell:
            missed = f"; it could not load {loader.missed[0]}" if loader.missed else ""
            page.detail = f"its scripts gave it no content{missed}"
        elif settling.is_cut_short:
            page.detail = page.detail or "read before its scripts had finished"
        failure = loader.failure if is_shell or (is_little and page.outcome is Outcome.STORED) else None
        return Rendering(page, html[:limit], failure, len(html) > limit)

    async def _read(self, url: str, headers: Mapping[str, str], html: bytes) -> Page:
        options = self._options
        read = partial(
            read_page, html[: options.max_bytes], url, headers,
            fields=options.field, agent=product_name(options.user_agent), rendered=True,
        )  # fmt: skip
        return await asyncio.to_thread(read) if is_slow(html, headers) else read()


def _content_type(body: bytes, headers: Mapping[str, str]) -> str:
    """With the encoding in which the reader has taken the body, so that the browser agrees."""
    declared = headers.get("content-type", "")
    kind = "application/xhtml+xml" if media_type(declared) == "application/xhtml+xml" else "text/html"
    return f"{kind}; charset={decode(body, declared)[1]}"


def _link(url: str) -> Link | None:
    try:
        return link_to(url)
    except ValueError:
        return None


def _failed(as_sent: Page, reason: str) -> Page:
    """A page whose HTML has its content keeps that. Of a shell, only the links are left."""
    if as_sent.outcome is not Outcome.EMPTY_SHELL:
        as_sent.detail = f"read without its scripts, as {reason}"
        return as_sent
    links = [Link(link.url, link.key, link.host, link.anchor, skipped=link.skipped) for link in as_sent.links]
    return Page(Outcome.RENDER_FAILED, reason, links=links)
