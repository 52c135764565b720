"""The frontier entry by which a user asks for a document that is not stored."""

from scenthound.contexts.toc import Toc
from scenthound.fetching.fetch import DOCUMENT, pack
from scenthound.frontier.contract import Entry
from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.web.urls import Address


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
