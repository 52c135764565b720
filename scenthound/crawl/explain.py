"""All that a crawl knows about one URL: its outcome, its score and the evidence for it."""

from contextlib import closing
from datetime import UTC, datetime
from typing import Any

from scenthound.errors import ScenthoundError
from scenthound.faults import meaning_of
from scenthound.frontier.contract import Frontier
from scenthound.options import options_from
from scenthound.outcomes import FAILURES, PAGES, Outcome
from scenthound.records import Kind, Link, Record
from scenthound.signals.popularity import url_counts
from scenthound.store.answers import AnswerLog, latest_answers, topic_hash
from scenthound.store.catalogue import Catalogue
from scenthound.store.judged import grounds, original_of
from scenthound.web.urls import former_link, link_to, locate, route_of
from scenthound.worker.attach import open_frontier
from scenthound.worker.plan import read_plan
from scenthound.worker.ranking import LogReader
from scenthound.worker.scoring import Scorer


def explain(folders: list[str], url: str, redis: str | None = None) -> dict[str, Any]:
    link = link_to(url)
    facts: dict[str, Any] = {"url": link.url, "outcome": "unknown", "meaning": "no stored page links to it"}
    with Catalogue(folders) as catalogue:
        if (former := former_link(url)) and (catalogue.record(former.key) or catalogue.in_links(former.key)):
            link = former
        elif route_of(url) and not (catalogue.record(link.key) or catalogue.in_links(link.key)):
            link = link_to(locate(url).url)  # without scripts, a route is a place within its page
            facts["url"] = link.url
        record, in_links = catalogue.record(link.key), catalogue.in_links(link.key)
        page = catalogue.page(link.key) if record and record.outcome not in PAGES else record
        facts["answers"] = _answers(catalogue, link.key)
        folder, judged = catalogue.folders[0], _judgment(catalogue, page) if page else {}
    skipped = [found.skipped for _, found in in_links]
    if skipped and None not in skipped:
        facts |= _outcome(skipped[0] or Outcome.OUT_OF_SCOPE)
    elif skipped:
        facts |= _outcome(Outcome.DROPPED)
    visits = url_counts(folder, link.key)
    facts |= {"evidence": [], "visits": str(visits) if visits else None}
    waits = False
    try:
        with closing(open_frontier(folder, redis)) as frontier:
            queued = _from_frontier(frontier, link)
            waits = record is not None and record.outcome in FAILURES and "score" in queued
            facts |= ({} if record else queued) | {"evidence": _evidence(frontier, link)}
    except ScenthoundError as error:
        facts["detail"] = str(error)
        if None in skipped:
            facts |= {"outcome": "not-fetched", "meaning": "it was queued, and its frontier cannot be asked"}
    if record:
        facts |= _from_record(record, page) | judged
        facts["meaning"] += "; it will be tried again" * waits
    facts["linked_from"] = [{"url": url, "anchor": to.anchor, "skipped": to.skipped} for url, to in in_links]
    return facts


def _outcome(outcome: Outcome) -> dict[str, str]:
    return {"outcome": outcome.value, "meaning": outcome.meaning}


def _from_record(record: Record, page: Record | None) -> dict[str, Any]:
    # Release 0.1.0 recorded a pipeline's drop as `dropped`, the only page records with that outcome.
    filtered = record.outcome is Outcome.DROPPED and record.kind is Kind.PAGE
    facts = {
        **_outcome(Outcome.FILTERED if filtered else record.outcome),
        "detail": record.detail,
        "status": record.status or None,
        "fetched_at": _time(record.fetched_at),
        "run": record.run,
        "depth": record.depth,
        "score": record.score,
    }
    names = ("title", "relevance", "similarity", "copy_of", "flags", "rendered")
    return facts | ({name: getattr(page, name) for name in names} if page else {})


def _judgment(catalogue: Catalogue, page: Record) -> dict[str, Any]:
    """Whether the page is in the corpus, and where its relevance comes from."""
    if (found := grounds(catalogue, page.key)) is None:
        return {}
    judgment = None
    if found.judged_at is not None:
        judgment = {
            "judged_at": _time(found.judged_at),
            "decided_by": found.decided_by,
            "evidence": found.evidence,
        }
    return {
        "in_corpus": catalogue.selection(corpus=True).holds(page.outcome, page.relevance),
        "relevance_at_fetch": found.relevance_at_fetch,
        "judgment": judgment,
    }


def _answers(catalogue: Catalogue, key: int) -> list[dict[str, str]]:
    """A person's answer for the page and a model's, whichever there are."""
    keys = (key, original_of(catalogue, key))
    latest = latest_answers(AnswerLog(catalogue.folders).all(), topic_hash(catalogue.manifest.options))
    return [
        {
            "label": "yes" if one.on_topic else "no",
            "by": one.decided_by,
            "answered_at": _time(one.written_at / 1e9),
        }
        for one in latest
        if one.key in keys
    ]


def _time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _from_frontier(frontier: Frontier, link: Link) -> dict[str, Any]:
    finding, host = frontier.find(link.key, link.host), frontier.host(link.host)
    if finding is None:
        return {}
    if finding.entry is None:
        return {"outcome": "finished", "meaning": "its record is in another worker's folder"}
    facts = {"score": finding.entry.score + (host.boost if host else 0), "depth": finding.entry.depth}
    if finding.place == "leased":
        return facts | {"outcome": "leased", "meaning": "a worker is fetching it"}
    if finding.deferred:
        meaning = f"it will be tried again, as {meaning_of(finding.deferred) or finding.deferred}"
        return facts | {"outcome": "waiting", "meaning": meaning}
    if host and host.blocked:
        return facts | {"outcome": "parked", "meaning": "its host is blocked", "detail": host.blocked}
    progress = frontier.status().progress
    meaning = (
        "the budget was spent before its turn"
        if progress.spent >= progress.budget
        else "waiting for its turn"
    )
    return facts | {"outcome": "queued", "meaning": meaning}


def _evidence(frontier: Frontier, link: Link) -> list[dict[str, Any]]:
    if (found := read_plan(frontier)) is None:
        return []
    scorer = Scorer.of(frontier, found[1], options_from(found[1].settings))
    if (ranker := scorer.ordering.ranker()) is None:
        return []
    scorer.shared_frequencies.merge(frontier)
    reader = LogReader(frontier, ranker)
    ranker.observe_seeds(scorer.ranked_seeds(found[1]))
    ranker.observe_answers(scorer.steering_answers())
    while reader.read():
        pass
    ranker.rescore()
    return [evidence._asdict() for evidence in ranker.explain(link)]
