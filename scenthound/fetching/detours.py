"""Recognise redirects that send a visitor to an interstitial, so that the page is not taken for moved.

Many pages are sent to one place, and the frontier would fetch that place once. So a suspect target is
looked at in the page's own turn. Where the first such redirect raised no suspicion, its target hands the
failure back to the page.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from urllib.parse import unquote

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from scenthound.extract.interstitials import REFUSALS, Interstitial, find_interstitial
from scenthound.fetching.fetch import Fetch, pack
from scenthound.fetching.fetcher import AbandonedError
from scenthound.fetching.probes import PROBE_LIMIT, Probes
from scenthound.fetching.redirects import CARRIED
from scenthound.outcomes import Outcome
from scenthound.web.codings import decoded, header_map
from scenthound.web.urls import locate, locate_page

Claim = Callable[[Sequence[tuple[int, bytes]]], Awaitable[Sequence[bytes]]]

PLACES_IN_MEMORY = 2_000
#: Carried by a page that was handed back: where it was sent, and the outcome there.
_SENT_TO = "sent to"
_PERMANENT = (301, 308)
_NAMES = {
    Outcome.LOGIN_WALL: re.compile(r"log[-_]?[io]n|sign[-_]?in|(?<![a-z])(?:sso|o?auth)(?![a-z])"),
    Outcome.CHALLENGE: re.compile(r"captcha|challenge|queue|waiting|verify"),
    Outcome.MAINTENANCE: re.compile(r"maintenance"),
}


class Detours:
    """Finds out whether a redirect leads to an interstitial."""

    def __init__(self, claim: Claim, probes: Probes) -> None:
        self._claim, self._probes = claim, probes
        self._lasting: dict[str, Interstitial | None] = {}  # by place: a login wall, or nothing of the kind

    async def find(self, fetch: Fetch, target: str, can_follow: bool) -> Interstitial | None:
        """The interstitial at the target of the fetch's redirect, if there is one."""
        url, place = fetch.record.url, _place(target)
        if place == _place(url):
            return None
        earlier = fetch.payload.get(CARRIED, {}).get(_SENT_TO)
        again = Outcome(earlier[1]) if earlier and earlier[0] == place else None
        if locate(target).origin == locate(url).origin:
            suspect = again or _leads_back(target, url) or _named(place, url)
            found = (
                await self._look(fetch, target) if suspect or await self._is_shared(fetch, place) else None
            )
            outcome = found.outcome if found else None
        else:  # it cannot be asked in this host's turn
            outcome = again or (None if can_follow or not _leads_back(target, url) else _named(place, url))
        return Interstitial(outcome, f"it redirects to {place}") if outcome else None

    async def _is_shared(self, fetch: Fetch, place: str) -> bool:
        """Whether another URL was sent to the same place for the time being."""
        if fetch.record.status in _PERMANENT:
            return False
        own = fetch.record.key.to_bytes(8)
        name = xxh3_64_intdigest(f"detour {place}".encode(errors="replace")) >> 1
        return (await self._claim([(name, own)]))[0] != own

    async def _look(self, fetch: Fetch, target: str) -> Interstitial | None:
        place = _place(target)
        if place in self._lasting:
            return self._lasting[place]
        found, exchange = None, None
        with suppress(AbandonedError):  # the redirect is then followed, and its target judged
            exchange = await self._probes.get(fetch, target)
        if exchange and (exchange.status // 100 == 2 or exchange.status in REFUSALS):
            body = decoded(exchange, PROBE_LIMIT)[0]
            found = find_interstitial(body, target, header_map(exchange), exchange.status)
        if found is None or found.outcome is Outcome.LOGIN_WALL:
            if len(self._lasting) >= PLACES_IN_MEMORY:
                self._lasting.clear()
            self._lasting[place] = found
        return found


def hand_back(fetch: Fetch, found: Interstitial) -> bool:
    """Pass an interstitial on to the page that was redirected to it. Return whether that is tried again."""
    chain, carried = fetch.payload.get("chain"), fetch.payload.get(CARRIED, {})
    record = fetch.record
    if not chain or (page := locate_page(chain[0])).key == record.key:
        return False
    place = _place(record.url)
    fetch.retract(page.url, found.outcome, f"it redirects to {place}")
    can_tell = page.origin == locate(record.url).origin or _leads_back(record.url, page.url)
    if found.outcome is Outcome.LOGIN_WALL or _SENT_TO in carried or not can_tell:
        return False
    payload = pack(carried | {CARRIED: carried | {_SENT_TO: (place, found.outcome)}})
    entry = replace(fetch.lease.entry, key=page.key, host=page.host, url=page.url, payload=payload)
    fetch.found.append(replace(entry, again=True, free=True))
    return True


def was_handed_back(fetch: Fetch) -> bool:
    """If so, its redirect's target has been tried already, and may be worth another try."""
    return _SENT_TO in fetch.payload.get(CARRIED, {})


def _place(url: str) -> str:
    return url.partition("?")[0]


def _leads_back(target: str, url: str) -> bool:
    """Whether the target's query says where the visitor came from."""
    query, own = unquote(unquote(target.partition("?")[2])), locate(url)
    return unquote(own.path if len(own.path) > 1 else own.url) in query


def _named(place: str, url: str) -> Outcome | None:
    """What the place calls itself, unless the page's own URL has that word too."""
    place, url = place.lower(), url.lower()
    return next(
        (outcome for outcome, name in _NAMES.items() if name.search(place) and not name.search(url)), None
    )
