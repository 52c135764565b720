"""A document's page, and the request to fetch one that is not stored."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec.structs import asdict

from scenthound.contexts.database_agent import DatabaseAgent, Delivery
from scenthound.contexts.matcher import Matcher
from scenthound.contexts.toc import toc_of
from scenthound.errors import ScenthoundError
from scenthound.judging.reasons import evidence_name
from scenthound.outcomes import PAGES, Outcome
from scenthound.records import Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.history import Event
from scenthound.store.judged import grounds
from scenthound.store.page_lists import stored_among
from scenthound.store.search import day_of
from scenthound.store.snippets import Span
from scenthound.store.versions import Step, steps_of
from scenthound.store.visits import last_indexed
from scenthound.ui.entries import standing_of, title_of
from scenthound.ui.typesetting import LONGEST_SHOWN, Source
from scenthound.ui.visit import Page, Visit
from scenthound.web.urls import Address, locate, locate_page

_MAX_HOPS = 25
_NEWS = (Event.NEW, Event.CHANGED, Event.GONE)


async def document(visit: Visit) -> Page:
    """The text, evidence, history and links of the page at `url`.

    `q` marks words, and `run` gives an earlier version.
    """
    address, answers = visit.address(), visit.answers

    def view(matcher: Matcher) -> Page:
        catalogue = matcher.catalogue
        record, (waiting, obstacle) = _look_up(visit.crawl.agent, catalogue, address)
        data: dict[str, Any] = {
            "url": address.url,
            "title": "",
            "stored": False,
            "toc": None,
            "outcome": None,
        }
        extras: dict[str, Any] = {"document": data, "body": None, "is_final": True}
        # A page that has moved away is shown where it went, unless a run's list asks for its last text.
        key = address.key if record is None or visit.text("run") else record.key
        if page := catalogue.page(key):
            record = catalogue.record(key) or page
        if record is not None:
            data |= _describe(record, matcher)
            extras["heading"] = title_of(page or record)
        if page is not None:
            steps = steps_of(catalogue, key)
            shown = _version(catalogue, page, steps, visit.text("run"))
            data |= _describe_page(catalogue, page, shown, steps, answers)
            extras |= _body(visit, matcher, shown) | {"heading": title_of(shown)}
        data |= {"waiting": waiting and not data["stored"], "obstacle": obstacle, "refusal": ""}
        if not (page or data["stored"] or waiting):
            asked = (locate(record.url), _last_fetch(catalogue, record)) if record else (address, None)
            data["refusal"] = visit.crawl.agent.refusal(*asked)
        return Page("document.html", data, extras)

    return await visit.crawl.read(view)


async def fetch(visit: Visit) -> str:
    """Fetch the document at `url`, which the crawl has met but not stored.

    It goes first and costs no budget. robots.txt, delays, blocks, pauses and the address guard all hold. If
    no worker is running, one is started that fetches only such requests.
    """
    address = visit.address()
    record = await visit.crawl.read(lambda matcher: matcher.catalogue.record(address.key))
    if record is None or record.outcome not in PAGES:
        await asyncio.to_thread(visit.crawl.agent.request_document, address, record)
    return visit.url("document", **{name: visit.text(name) for name in ("url", "keyword", "context")})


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


def _version(catalogue: Catalogue, page: Record, steps: list[Step], run: str) -> Record:
    """The version that stood at the end of a run, or without one the latest."""
    step = next((step for step in steps if step.run == run and step.version), None)
    return catalogue.visit(step.version) if step and step.version != steps[-1].version else page


def _describe_page(
    catalogue: Catalogue, page: Record, shown: Record, steps: list[Step], answers: Mapping[int, bool]
) -> dict[str, Any]:
    judged = grounds(catalogue, page.key)
    evidence = sorted(judged.evidence.items() if judged else (), key=lambda item: -item[1])
    return asdict(standing_of(catalogue, page, answers)) | {
        "title": shown.title,
        "text": shown.text,
        "language": shown.language,
        "fetched": day_of(shown.fetched_at),
        "relevance": page.relevance,
        "evidence": {evidence_name(kind): odds for kind, odds in evidence},
        "gone_in": page.run if page.outcome is Outcome.GONE else None,
        "is_latest": shown is page,
        "history": [{"run": step.run, "event": step.event} for step in steps if step.event in _NEWS],
    }


def _body(visit: Visit, matcher: Matcher, page: Record) -> dict[str, Any]:
    words, keyword, language = visit.text("q"), visit.text("keyword"), page.language or "en"
    search = matcher.search
    of_query = search.marker(words, language)

    def marks_in(text: str) -> list[Span]:
        if words:
            return of_query(text)
        return search.keyword_mentions(keyword, text, language) if keyword else []

    try:
        response = matcher.catalogue.body(page)
    except (ScenthoundError, OSError):  # the text outlives its WARC file
        response = None
    stored = stored_among(matcher.catalogue, [link.key for link in page.links])
    source = Source(page, response, stored, lambda url: visit.url("document", url=url), marks_in)
    identity = (page.key, page.fetched_at, words, keyword, len(stored))
    body, is_final = visit.crawl.typesetter.body(source, identity)
    return {"body": body, "is_final": is_final, "cut": len(page.text) > LONGEST_SHOWN}
