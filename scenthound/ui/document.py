"""A document's page, and the request to fetch one that is not stored."""

import asyncio
from contextlib import suppress
from typing import Any

from scenthound.contexts.database_agent import DatabaseAgent, Delivery
from scenthound.contexts.matcher import Matcher
from scenthound.contexts.toc import toc_of
from scenthound.errors import ScenthoundError, UsageError
from scenthound.outcomes import PAGES, Outcome
from scenthound.records import Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.search import day_of
from scenthound.store.snippets import pieces
from scenthound.store.visits import last_indexed
from scenthound.ui.visit import Page, Visit
from scenthound.web.urls import Address, locate_page

_MAX_HOPS = 25
#: A browser takes seconds to lay out more than this. The JSON twin has it all.
_LONGEST_SHOWN = 500_000


async def document(visit: Visit) -> Page:
    address = _address(visit)

    def view(matcher: Matcher) -> Page:
        record, (waiting, obstacle) = _look_up(visit.crawl.agent, matcher.catalogue, address)
        data: dict[str, Any] = {
            "url": address.url,
            "title": "",
            "stored": False,
            "toc": None,
            "outcome": None,
        }
        if record is not None:
            data |= _describe(record, matcher)
        data |= {"waiting": waiting and not data["stored"], "obstacle": obstacle}
        blocks = _blocks(record, visit.text("keyword"), matcher) if record else []
        cut = len(data.get("text", "")) > _LONGEST_SHOWN
        return Page("document.html", data, {"document": data, "blocks": blocks, "cut": cut})

    return await visit.crawl.read(view)


async def fetch(visit: Visit) -> str:
    address = _address(visit)
    record = await visit.crawl.read(lambda matcher: matcher.catalogue.record(address.key))
    if record is None or record.outcome not in PAGES:
        await asyncio.to_thread(visit.crawl.agent.request_document, address, record)
    return visit.url("document", **{name: visit.text(name) for name in ("url", "keyword", "context")})


def _address(visit: Visit) -> Address:
    try:
        return locate_page(visit.text("url"))
    except ValueError as error:
        raise UsageError(f"{visit.text('url')[:200]!r} is no document's URL: {error}") from None


def _look_up(agent: DatabaseAgent, catalogue: Catalogue, address: Address) -> tuple[Record | None, Delivery]:
    """The last record on the way through the URL's redirects, and how the request for it stands."""
    record, delivery = None, Delivery(False)
    for _ in range(_MAX_HOPS):
        found = catalogue.record(address.key)
        if found is None or found.outcome not in PAGES:
            with suppress(ScenthoundError):  # what is stored can be shown without a frontier
                delivery = agent.delivery(address)
            # In this order, a request that was found finished has its record on disk.
            catalogue.refresh()
            found = catalogue.record(address.key)
        record = found or record
        last = found and _last_fetch(catalogue, found)
        if any(delivery) or last is None or last.outcome is not Outcome.REDIRECT or not last.links:
            break
        address = locate_page(last.links[0].url)
    return record, delivery


def _last_fetch(catalogue: Catalogue, record: Record) -> Record:
    """The record of how the URL's last fetch ended.

    The catalogue keeps a TOC in view when the request for its document failed or was redirected.
    """
    if record.outcome is not Outcome.CONTEXT_ONLY:
        return record
    return catalogue.visit(last_indexed(catalogue, record.key))


def _describe(record: Record, matcher: Matcher) -> dict[str, Any]:
    stored = record.outcome in PAGES
    last = _last_fetch(matcher.catalogue, record)
    has_toc = stored or record.outcome is Outcome.CONTEXT_ONLY
    return {
        "url": record.url,
        "title": record.title,
        "stored": stored,
        "outcome": last.outcome,
        "meaning": last.outcome.meaning,
        "detail": last.detail,
        "toc": toc_of(record, matcher.frequencies) if has_toc else None,
        "fetched": day_of(record.fetched_at),
        "modified": None if record.modified_at is None else day_of(record.modified_at),
        "language": record.language,
        "relevance": record.relevance,
        "text": record.text,
        "links": [{"url": link.url, "anchor": link.anchor} for link in record.links if not link.skipped],
    }


def _blocks(record: Record, keyword: str, matcher: Matcher) -> list[tuple[bool, list[tuple[str, bool]]]]:
    """Each line of the text: whether it is a heading, and its pieces with the keyword marked."""
    headings = set(record.metadata.headings if record.metadata else ())
    lines = record.text[:_LONGEST_SHOWN].split("\n")
    blocks = []
    for line in lines[lines[0] == record.title :]:
        marks = matcher.search.keyword_mentions(keyword, line, record.language or "en") if keyword else []
        blocks.append((line in headings, list(pieces(line, marks))))
    return blocks
