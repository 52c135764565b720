"""Wait until a page's content is there and still, and scroll for what loads late."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from scenthound.extract.page import Page
from scenthound.fetching.rendering.resources import LONG_POLL
from scenthound.fetching.rendering.tab import Look, RenderError, Tab
from scenthound.outcomes import Outcome

MAX_SCROLLS = 10
#: Seconds. A page waits for timers up to the first if it has content, and up to the second if not.
SHORT_TIMER, LONG_TIMER = 2.0, 10.0
#: A page that changes without growing, as a ticker does, is still after this long.
RESTLESS = 3.0
#: A page without content, with no request or timer that could bring any, gets this long.
LAST_CHANCE = 1.0
_RESTLESS_LOOKS, _MARGIN, _REST = 10, 1.1, 0.1


class Snapshot(NamedTuple):
    """A rendered document, and its reading."""

    html: bytes
    page: Page

    @property
    def has_content(self) -> bool:
        return self.page.outcome is not Outcome.EMPTY_SHELL


class Settling:
    """Follows one page in a tab until it has no more to show."""

    def __init__(self, tab: Tab, read: Callable[[bytes], Awaitable[Page]], limit: int, until: float) -> None:
        """A document is cut at `limit` bytes, and taken as it is at the time `until`."""
        self._tab, self._read, self._limit, self._until = tab, read, limit, until
        self._look = Look(-1, 0, True)
        self._largest = self._looks_since_growth = 0
        self._calm, self._calm_since = 0, 0.0  # the looks in a row that found nothing going on
        self._began = self._changed_at = self._grew_at = time.monotonic()
        self._latest: tuple[object, Snapshot] | None = None  # with the state in which it was taken
        self._best: Snapshot | None = None
        #: Whether the time ran out first.
        self.is_cut_short = False

    async def result(self) -> Snapshot:
        """Raises RenderError if the page fails before it has shown any content."""
        try:
            await self._settle()
            await self._scroll()
            if not (await self._snapshot()).has_content:
                await self._wait_for_content()
                await self._settle()
                await self._scroll()
        except RenderError:
            if self._best is None:
                raise
            self.is_cut_short = True
        return self._best or await self._snapshot()

    async def _scroll(self) -> None:
        for _ in range(MAX_SCROLLS):
            before = self._largest
            if self.is_cut_short or self._tab.leaves_for or not await self._tab.scroll():
                return
            self._changed_at = self._grew_at = time.monotonic()
            self._calm = self._looks_since_growth = 0
            await self._settle()
            if self._largest == before:
                return

    async def _settle(self) -> None:
        while self._has_time():
            await self._take_look()
            if await self._is_still():
                break
        await self._snapshot()

    async def _wait_for_content(self) -> None:
        while self._has_time() and await self._may_get_content():
            await asyncio.sleep(_REST)

    def _has_time(self) -> bool:
        self.is_cut_short = time.monotonic() >= self._until
        return not self.is_cut_short

    async def _take_look(self) -> None:
        began = time.monotonic()
        look = await self._tab.look()
        now = time.monotonic()
        if look != self._look:
            self._look, self._changed_at = look, now
        self._looks_since_growth += 1
        if look.size > self._largest:
            self._largest, self._grew_at, self._looks_since_growth = look.size, now, 0
        is_loading = self._tab.pending or (look.is_loading and not self._tab.leaves_for)
        if is_loading and now - max(self._tab.active_at, self._began) < LONG_POLL:
            self._calm, self._grew_at = 0, now
        else:
            self._calm = self._calm + 1 if self._stirred_at < began else 0
        if self._calm == 1:
            self._calm_since = now

    @property
    def _stirred_at(self) -> float:
        return max(self._changed_at, self._tab.active_at)

    async def _is_still(self) -> bool:
        stalled = time.monotonic() - max(self._grew_at, self._tab.active_at)
        if stalled > RESTLESS and self._looks_since_growth >= _RESTLESS_LOOKS:
            return True
        if not self._calm:
            return False
        # Some timers are set again for ever, so it is enough that each has had one turn. The look comes
        # after the question, to see what a timer has done that ran just before it.
        timer = await self._tab.longest_timer(SHORT_TIMER)
        have_run = time.monotonic() - self._calm_since >= timer * _MARGIN
        await self._take_look()
        return have_run and self._calm > 1 and bool(timer or not await self._tab.longest_timer(SHORT_TIMER))

    async def _may_get_content(self) -> bool:
        timer = await self._tab.longest_timer(LONG_TIMER)
        await self._take_look()
        if self._tab.leaves_for or (await self._snapshot()).has_content:
            return False
        # One timer may only set the next.
        patience = max(timer * _MARGIN, LONG_TIMER / 2) if timer or self._tab.has_workers else LAST_CHANCE
        return bool(self._tab.pending) or time.monotonic() - self._stirred_at < patience

    async def _snapshot(self) -> Snapshot:
        state = (self._look, len(self._tab.places), self._tab.leaves_for)
        if self._latest is None or self._latest[0] != state:
            html = await self._tab.snapshot(self._limit)
            snapshot = Snapshot(html, await self._read(html))
            self._latest = state, snapshot
            # A list that keeps only what is in view may have less to show at its end.
            best = self._best
            if snapshot.has_content and (best is None or len(snapshot.page.text) >= len(best.page.text) / 2):
                self._best = snapshot
        return self._latest[1]
