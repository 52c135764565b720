"""Endless families of URLs: calendars, counters, filters, growing paths and unknown session ids.

A URL's shape alone cannot tell an empty calendar from an archive, or a counter from a long list. So a
family is cut only once its own pages have shown that they hold nothing new, and only on those pages:
a link from anywhere else is always followed. The counts are in the frontier, for all workers.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from scenthound.outcomes import Outcome
from scenthound.records import Link, Record
from scenthound.web import series
from scenthound.web.endless import Claim, EndlessSeries, Look, Near, Tally, near_links, trap_name
from scenthound.web.growth import growing_links
from scenthound.web.holdings import Shown

FILTER_PAGES = 100  # pages of one path that already combine filters and offer more

COUNTER = "trap links: "  # begins the names of a run's counters, one for each kind

_TOKEN = re.compile(
    r"(?<=[=/])(?:(?=[a-f-]*\d)(?=[\d-]*[a-f])[0-9a-f-]{8,}|(?=[a-z]*\d)[0-9a-z]{16,})(?=[/;&?]|$)"
    r"|(?:(?<=sid[=/])|(?<=session[=/])|(?<=sess=)|(?<=sessionid=)|(?<=session_id=)|(?<=token=))[^/;&?]+",
    re.IGNORECASE,
)
_LEAD = re.compile(r"[?&;]")
_SESSION_PROOFS = 2
_SESSION_PLACES = 10_000


class Traps:
    """Finds links into crawler traps, with counts that all workers share through `claim` and `tally`."""

    def __init__(
        self, claim: Claim, tally: Tally, is_exempt: Callable[[str], bool] = lambda _: False
    ) -> None:
        self._claim, self._tally, self._is_exempt = claim, tally, is_exempt
        self._series = EndlessSeries(claim, tally)
        self._proofs: dict[tuple[str, str], set[str]] = {}  # pages seen twice, by host and token's place

    async def mark(
        self, page: Record, look: Look | None = None, images: Callable[[], Sequence[str]] = tuple
    ) -> dict[str, list[Link]]:
        """Mark the page's links into traps as skipped, and return them by kind."""
        # Most pages' own paths rule out most kinds, and then their links are not looked at.
        path = page.url[page.url.index("/", len("https://")) :]
        found = {"growing URL": growing_links(page, path)}
        if token := _TOKEN.search(path):
            found["session id"] = await self._sessions(page, path, token.start(), images)
        has_content = page.outcome is not Outcome.UNCHANGED  # the stored version has that
        if has_content and series.is_dated(path):
            shown = Shown(page, images())
            found["calendar"] = await self._series.calendar(shown, path, near_links(page), look)
        elif has_content and _is_counted(page, path):
            shown = Shown(page, images())
            found["counter"] = await self._series.counter(shown, path, near_links(page), look)
        if "&" in path:
            found["filters"] = await self._filters(page, path, near_links(page))
        marked: dict[str, list[Link]] = {}
        for kind, links in found.items():
            for link in links:
                if link.skipped is None and not self._is_exempt(link.url):
                    link.skipped = Outcome.TRAP
                    marked.setdefault(kind, []).append(link)
        return marked

    async def _sessions(
        self, page: Record, path: str, token_at: int, images: Callable[[], Sequence[str]]
    ) -> list[Link]:
        """The same page under another token shows that the token names nothing."""
        near = near_links(page)
        tokened = [(link, target) for link, target in near if _TOKEN.search(target)]
        if not tokened:
            return []
        # What stands before a token tells its place: a parameter's name, or the folders above it.
        lead = _LEAD.split(path[:token_at])[-1]
        proofs = self._proofs.get((page.host, lead), set())
        shapes = [_TOKEN.sub("*", target) for target in (path, *(target for _, target in near))]
        if await self._is_repeat(
            page, page.content_hash, *shapes, *(_TOKEN.sub("*", image) for image in images())
        ):
            if len(proofs) < _SESSION_PROOFS and len(self._proofs) < _SESSION_PLACES:
                self._proofs[page.host, lead] = proofs | {shapes[0]}
            return [link for link, _ in tokened]  # the first of the two had the same links
        if len(proofs) < _SESSION_PROOFS:
            return []
        # From here on, only the first link to each page is followed, whatever its token.
        place = re.compile(rf"(?:^|(?<=[?&;])){re.escape(lead)}[^/;&?]+")
        bare = [(link, place.sub(lead, target, 1)) for link, target in tokened if place.search(target)]
        if len({target for _, target in bare}) < 2:
            return []  # a session id is on links to several pages
        firsts = await self._claim(
            [(trap_name(page.host, target), link.key.to_bytes(8)) for link, target in bare]
        )
        return [link for (link, _), first in zip(bare, firsts, strict=True) if first != link.key.to_bytes(8)]

    async def _filters(self, page: Record, path: str, near: Near) -> list[Link]:
        place, _, query = path.partition("?")
        chosen = {part for part in query.split("&") if not series.PAGING.match(part)}
        offers, narrower = 0, []
        for link, target in near:
            if target.startswith(f"{place}?"):
                parts = {
                    part for part in target.partition("?")[2].split("&") if not series.PAGING.match(part)
                }
                offers += parts > chosen
                if len(parts) > 2 and parts != chosen:
                    narrower.append(link)
        # With all filters chosen, a page only offers to swap one.
        if len(chosen) < 2 or len(narrower) < 3:
            return []
        (pages,) = await self._tally([(trap_name(page.host, place, "filters"), int(offers >= 3))])
        return narrower if pages >= FILTER_PAGES else []

    async def _is_repeat(self, page: Record, *content: str) -> bool:
        """Whether another URL of the host has shown this content before."""
        own = page.key.to_bytes(8)
        (first,) = await self._claim([(trap_name(page.host, *content), own)])
        return first != own


def _is_counted(page: Record, path: str) -> bool:
    """Whether the page links to the next in its series."""
    if (number := series.DIGITS.search(path)) is None:
        return False
    return series.is_counted(path, (target for _, target in near_links(page, path[: number.start()])))


def trap_lines(counters: Mapping[str, float]) -> list[str]:
    """For a run's summary."""
    kinds = [
        f"{name.removeprefix(COUNTER)} ({count:,.0f})"
        for name, count in sorted(counters.items())
        if name.startswith(COUNTER)
    ]
    return (
        [f"links into traps were skipped: {', '.join(kinds)}; `status` lists the families"] if kinds else []
    )


def exemption(patterns: Iterable[str], without: Collection[str] = ()) -> Callable[[str], bool]:
    """A test for whether the user's --allow-trap and --without let a URL through."""
    allowed = [re.compile(pattern) for pattern in patterns]
    return lambda url: "traps" in without or any(pattern.search(url) for pattern in allowed)


def stem(url: str) -> str:
    """The beginning that a URL shares with its family: up to its first number, token or parameter's value."""
    start = url.index("/", len("https://"))
    path = series.family(_TOKEN.sub("#", url[start:])).partition("#")[0]
    name, equals, _ = path.partition("=")
    return url[:start] + "/".join((name + equals).split("/", 3)[:3])
