"""Wait until a page's content is there and still, and scroll for what loads late."""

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
_CALM_LOOKS = 2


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
        self._largest, self._calm = 0, 0
        self._began = self._changed_at = self._grew_at = time.monotonic()
        self._latest: tuple[object, Snapshot] | None = None  # with the state in which it was taken
        self._best: Snapshot | None = None
        #: Whether the time ran out first.
        self.is_cut_short = False

    async def result(self) -> Snapshot:
        """Raises RenderError if the page fails before it has shown any content."""
        try:
            await self._settle(needs_content=False)
            await self._scroll()
            if not (await self._snapshot()).has_content:
                await self._settle(needs_content=True)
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
            self._calm = 0
            await self._settle(needs_content=False)
            if self._largest == before:
                return

    async def _settle(self, needs_content: bool) -> None:
        while not self.is_cut_short:
            await self._take_look()
            if await self._is_still() and not (needs_content and await self._may_get_content()):
                break
            self.is_cut_short = time.monotonic() >= self._until
        await self._snapshot()

    async def _take_look(self) -> None:
        began = time.monotonic()
        look = await self._tab.look()
        now = time.monotonic()
        if look != self._look:
            self._look, self._changed_at = look, now
        if look.size > self._largest:
            self._largest, self._grew_at = look.size, now
        is_loading = self._tab.pending or (look.is_loading and not self._tab.leaves_for)
        if is_loading and now - max(self._tab.active_at, self._began) < LONG_POLL:
            self._calm, self._grew_at = 0, now
        else:
            self._calm = self._calm + 1 if self._stirred_at < began else 0

    @property
    def _stirred_at(self) -> float:
        return max(self._changed_at, self._tab.active_at)

    async def _is_still(self) -> bool:
        if time.monotonic() - max(self._grew_at, self._tab.active_at) > RESTLESS:
            return True
        return self._calm >= _CALM_LOOKS and await self._has_outwaited(SHORT_TIMER)

    async def _may_get_content(self) -> bool:
        if self._tab.leaves_for or (await self._snapshot()).has_content:
            return False
        if self._tab.pending:
            return True
        least = LONG_TIMER if self._tab.has_workers else LAST_CHANCE
        return time.monotonic() - self._stirred_at < least or not await self._has_outwaited(LONG_TIMER)

    async def _has_outwaited(self, within: float) -> bool:
        """Whether each such timer has had its turn since the last change. Some are set again for ever."""
        timer = await self._tab.longest_timer(within)
        if time.monotonic() - self._stirred_at < timer * 1.1:
            return False
        if timer:  # it may be overdue, or have run only just now
            await self._take_look()
        return self._calm >= _CALM_LOOKS or not timer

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
