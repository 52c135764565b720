"""Calendars and counters that go on for ever with nothing in them.

A page is empty if it repeats another of its family, or holds no more than the family shows far beyond
anything real. Numbers and images count, except those of its own date or place in the series.
"""

from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime

import msgspec
from xxhash import xxh3_64_intdigest

from scenthound.records import Link, Record
from scenthound.web import series
from scenthound.web.holdings import Blank, Holding, Shown

EMPTY_DATES = 24  # empty pages in a row, or for each that held something
CALENDAR_PAGES = 120  # pages of a dated family, whatever they hold, before a far page is looked at
EMPTY_NUMBERS = 100  # the same for a counter's pages that differ at most in their numbers
YEARS_AHEAD = 5
_FEW_FORMS = 8  # of an empty page, such as one for each day of the week
_AGAIN = (1, 10, 100, 1000)  # times as many pages, in case a look failed
_BLANKS_IN_MEMORY = 1_000

Claim = Callable[[Sequence[tuple[int, bytes]]], Awaitable[Sequence[bytes]]]
Tally = Callable[[Sequence[tuple[int, int]]], Awaitable[Sequence[int]]]
Look = Callable[[str], Awaitable[Shown | None]]  # requests a URL
Near = list[tuple[Link, str]]  # a page's open links to its own host, each with its path and query


class EndlessSeries:
    """Finds the links by which an empty page leads further into an endless series."""

    def __init__(self, claim: Claim, tally: Tally) -> None:
        self._claim, self._tally = claim, tally
        self._blanks: dict[str, Blank] = {}  # by series

    async def calendar(self, shown: Shown, path: str, near: Near, look: Look | None) -> list[Link]:
        page, holding = shown.page, _holding(shown, path, near)
        own = _series(page, path)
        families: dict[str, list[Link]] = {own: []}
        for link, target in near:
            if series.is_dated(target):
                families.setdefault(_series(page, target), []).append(link)
        repeats, is_alike = await self._repeats(page, own, holding)
        is_blank = own in self._blanks and self._blanks[own].covers(holding)
        empty = repeats or is_blank
        marks = [(trap_name(own, "alike"), int(is_alike and not empty)), (trap_name(own, "endless"), 0)]
        for family in families:
            marks += [
                (trap_name(family, str(state)), int(family == own and state == empty))
                for state in (True, False)
            ]
        alike, endless, *totals = await self._tally(marks)
        # Each family has two counts: its empty pages, and the others.
        counts = dict(zip(families, zip(totals[::2], totals[1::2], strict=True), strict=True))
        if endless:
            await self._blank(own)
        elif (is_alike and not empty and alike == EMPTY_DATES) or _is_due(sum(counts[own]), CALENDAR_PAGES):
            blank = await self._look_far(shown, path, near, look)
            if blank and not empty and blank.covers(holding):  # what seemed to be content was none
                await self._tally([(trap_name(own, str(False)), 1 - counts[own][1])])
        if is_alike and _is_far_ahead(path, page):
            return [link for links in families.values() for link in links]
        if not empty:
            return []
        # An archive's months all look alike, but lead to days that differ.
        fruitful = any(fresh > idle + 2 for family, (idle, fresh) in counts.items() if family != own)
        spent = {family for family, (idle, fresh) in counts.items() if idle >= EMPTY_DATES * max(1, fresh)}
        # Results with few values, such as scores, all repeat in the end.
        if fruitful or (counts[own][1] > _FEW_FORMS and not is_blank):
            spent.discard(own)
        if not (fruitful or own in spent) and await self._is_long_empty(
            page, holding, is_blank, families[own]
        ):
            spent.add(own)
        return [link for family in spent for link in families[family]]

    async def counter(self, shown: Shown, path: str, near: Near, look: Look | None) -> list[Link]:
        page, holding, own = shown.page, _holding(shown, path, near), _series(shown.page, path)
        repeats, is_alike = await self._repeats(page, own, holding)
        if not is_alike:
            return []
        alike, endless = await self._tally([(trap_name(own, "alike"), 1), (trap_name(own, "endless"), 0)])
        # A real list's pages can look alike too. Only an endless one still goes on far ahead.
        if endless:
            blank = await self._blank(own)
        else:
            blank = await self._look_far(shown, path, near, look) if _is_due(alike, EMPTY_NUMBERS) else None
        if blank is None:
            return []
        is_blank, links = blank.covers(holding), [link for link, _ in _kin(path, near)]
        (held,) = await self._tally([(trap_name(own, "held"), int(not is_blank))])
        if not held or ((repeats or is_blank) and await self._is_long_empty(page, holding, is_blank, links)):
            return links
        return []

    async def _repeats(self, page: Record, own: str, holding: Holding) -> tuple[bool, bool]:
        """Whether another page of the series has held the same, and the same apart from numbers."""
        key = page.key.to_bytes(8)
        names = trap_name(own, "content", holding.content), trap_name(own, "wording", holding.wording)
        content, wording = await self._claim([(name, key) for name in names])
        return content != key, wording != key

    async def _is_long_empty(
        self, page: Record, holding: Holding, is_blank: bool, onward: list[Link]
    ) -> bool:
        """Whether the page ends a long run of blank or equal ones. If not, the run is handed on."""
        content = trap_name(holding.content).to_bytes(8)
        (before,) = await self._claim([(trap_name("run", str(page.key)), b"\0" + content)])
        run = before[0] + 1 if is_blank or before[1:] == content else 1
        if run >= EMPTY_DATES:
            return True
        await self._claim([(trap_name("run", str(link.key)), bytes([run]) + content) for link in onward])
        return False

    async def _look_far(self, shown: Shown, path: str, near: Near, look: Look | None) -> Blank | None:
        """If the series still goes on far beyond anything real, tell all workers what it shows there."""
        targets = [target for _, target in near]
        later = series.beyond(path, targets, forward=True)
        neighbour = later or series.beyond(path, targets, forward=False)
        if look is None or neighbour is None:
            return None
        origin, far_path = shown.page.url.removesuffix(path), series.far_along(path, neighbour)
        if (far := await look(origin + far_path)) is None:
            return None
        far_near = near_links(far.page)
        further = series.beyond(far_path, [target for _, target in far_near], forward=later is not None)
        if further is None:
            return None
        first = second = _holding(far, far_path, far_near)
        if other := await look(origin + further):
            second = _holding(other, further, near_links(other.page))
        own = _series(shown.page, path)
        await self._claim([(trap_name(own, "blank"), msgspec.msgpack.encode(Blank.of(first, second)))])
        await self._tally([(trap_name(own, "endless"), 1)])
        return await self._blank(own)

    async def _blank(self, own: str) -> Blank | None:
        if own not in self._blanks:
            (data,) = await self._claim([(trap_name(own, "blank"), b"")])
            if not data:  # the frontier lost its latest writes
                return None
            if len(self._blanks) >= _BLANKS_IN_MEMORY:
                self._blanks.clear()
            self._blanks[own] = msgspec.msgpack.decode(data, type=Blank)
        return self._blanks[own]


def near_links(page: Record, beginning: str = "/") -> Near:
    """Those whose paths have this beginning."""
    start = page.url.index("/", len("https://"))
    beginning = page.url[:start] + beginning
    return [
        (link, link.url[start:])
        for link in page.links
        if link.url.startswith(beginning) and link.skipped is None and link.key != page.key
    ]


def trap_name(*parts: str) -> int:
    """The name of a claim or a tally."""
    return xxh3_64_intdigest("\n".join(("trap", *parts)).encode(errors="replace")) >> 1


def _series(page: Record, path: str) -> str:
    return f"series {page.host}{series.family(path)}"


def _kin(path: str, near: Near) -> Near:
    """The links to the rest of a page's series. A calendar's months, weeks and days are all one."""
    if series.is_dated(path):
        return [(link, target) for link, target in near if series.is_dated(target)]
    stem, own = series.DIGITS.split(path, 1)[0], series.DIGITS.sub("#", path)
    return [pair for pair in near if pair[1].startswith(stem) and series.DIGITS.sub("#", pair[1]) == own]


def _holding(shown: Shown, path: str, near: Near) -> Holding:
    kin = {target: link for link, target in _kin(path, near)}
    return Holding.of(shown, path, kin.values(), [target for _, target in near if target not in kin])


def _is_due(pages: int, first: int) -> bool:
    return pages % first == 0 and pages // first in _AGAIN


def _is_far_ahead(path: str, page: Record) -> bool:
    """Whether a date in the URL lies far in the future.

    Only a few years are looked at, as numbers such as 2750/12 are more often not dates.
    """
    year = series.year_of(path)
    return (
        year is not None and 0 < year - datetime.fromtimestamp(page.fetched_at, UTC).year - YEARS_AHEAD <= 2
    )
