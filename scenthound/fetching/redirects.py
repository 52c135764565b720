"""A redirect ends its URL and queues the target, so that every hop gets the frontier's manners."""

from msgspec.structs import replace

from scenthound.fetching.fetch import DOCUMENT, Fetch, pack
from scenthound.frontier.contract import Entry
from scenthound.outcomes import Outcome
from scenthound.records import Exchange, Link
from scenthound.web.urls import Address, link_to, resolve_location

REDIRECTS = frozenset({301, 302, 303, 307, 308})
MAX_HOPS = 20
#: In a payload: the part that goes along to the target of a redirect.
CARRIED = "carried"


def redirect_target(exchange: Exchange) -> Address | None:
    """Where a response redirects to; None if it is no redirect, or names no http or https URL."""
    location = next((value for name, value in exchange.headers if name.lower() == b"location"), None)
    if location is None or exchange.status not in REDIRECTS:
        return None
    return resolve_location(location, exchange.url)


def follow(fetch: Fetch, target: Link | None, worker_id: str) -> Entry | None:
    """Finish the fetch as a redirect, and return the target's entry; None if it is a bad redirect."""
    chain = [*fetch.payload.get("chain", ()), fetch.record.url]
    # Each worker has its own cookies, so a chain may come round once more for each that is given one.
    given_cookie = fetch.payload.get("given_cookie", [])
    if "set-cookie" in fetch.headers and worker_id not in given_cookie:
        given_cookie = [*given_cookie, worker_id]
    if target is None:
        fetch.finish(Outcome.BAD_REDIRECT, "it names no http or https URL")
    elif len(chain) > MAX_HOPS:
        fetch.finish(Outcome.BAD_REDIRECT, f"more than {MAX_HOPS} redirects in a row")
    elif chain.count(target.url) > len(given_cookie):
        fetch.finish(Outcome.BAD_REDIRECT, f"a loop through {target.url}")
    else:
        fetch.finish(Outcome.REDIRECT, f"to {target.url}")
        fetch.record.links = [target]
        # A site may send a visitor back where they came from, now with a cookie or a session id.
        returning = any(link_to(url).key == target.key for url in chain)
        payload = {"chain": chain, "given_cookie": given_cookie, CARRIED: fetch.payload.get(CARRIED, {})}
        if DOCUMENT in fetch.payload:  # but the declared TOC is not the target's
            payload[DOCUMENT] = None
        return replace(
            fetch.lease.entry,
            key=target.key,
            host=target.host,
            url=target.url,
            payload=pack(payload),
            again=returning,
            free=fetch.lease.entry.free or returning,
        )
    return None
