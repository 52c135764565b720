"""A user's request for a document that is not stored: its frontier entry, and whether it can succeed."""

from scenthound.contexts.toc import Toc
from scenthound.fetching.fetch import DOCUMENT, pack
from scenthound.frontier.contract import Entry, Frontier
from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.web.urls import Address

#: The crawler itself would end another request in the same way.
_REFUSED = frozenset({Outcome.ROBOTS_DISALLOWED, Outcome.NOINDEX, Outcome.UNSUPPORTED_TYPE, Outcome.READ})


def document_entry(address: Address, known: Record | None, queued: Entry | None) -> Entry:
    """The entry for a document that a user asks for. It costs no budget and goes first."""
    about = known.metadata if known and known.outcome is Outcome.CONTEXT_ONLY else None
    # The context may have come from a TOC file, and then the document itself does not have it.
    toc = Toc(about.context, about.keywords, declared=True) if about and about.context else None
    place = known or queued
    return Entry(
        address.key,
        address.host,
        place.url if place else address.url,
        depth=place.depth if place else 1,
        source=place.source if place else 0,
        payload=pack({DOCUMENT: toc}),
        free=True,
        again=True,
    )


def refusal_of(frontier: Frontier, address: Address, known: Record | None, allow_private: bool) -> str:
    """Why the crawl would not store the document; empty if it may."""
    finding, host = frontier.find(address.key, address.host), frontier.host(address.host)
    if known is None and finding is None:
        return not_met(address)
    if host and host.blocked:
        return f"its site is blocked: {host.blocked}"
    if known and known.outcome in _REFUSED:
        return known.outcome.meaning
    if known and known.outcome is Outcome.PRIVATE_ADDRESS:
        return "" if allow_private else known.outcome.meaning
    return ""


def not_met(address: Address) -> str:
    return f"this crawl has not come across {address.url}; `scenthound seed` adds it"
