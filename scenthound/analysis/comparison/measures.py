"""The two papers' measures of what each ordering fetched.

Precision, recall and F-measure are of the fetched URLs against all relevant ones, reachable or not. A URL
without a label is not relevant. Accuracy is the share of all labelled or fetched URLs that are both fetched
and relevant, or neither. Overlap is the mean share of an ordering's URLs that another fetched too.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import accumulate
from statistics import fmean, median
from typing import NamedTuple

from msgspec import Struct

from scenthound.analysis.comparison.relevance import Judgements
from scenthound.outcomes import PAGES, Outcome
from scenthound.records import Record
from scenthound.signals.change_rate import DAY
from scenthound.signals.site_score import SiteEvidence, page_facts
from scenthound.signals.spam import is_spam

TOP = 100


class Visit(NamedTuple):
    """What the measures need of a record."""

    url: str
    key: int
    host: str
    size: int
    spam: bool
    copy: bool
    age: float | None  # days since its time label


class FetchLog(NamedTuple):
    """What one ordering fetched, in order."""

    visits: list[Visit]
    missing: int | None = None  # only in a replay


class Top(Struct):
    """An ordering's first 100 URLs, and counts over them."""

    shared_with_pagerank: int
    sites: int
    spam: int
    urls: list[str]


class Measures(Struct):
    """The measures of one ordering's crawl."""

    ordering: str
    fetched: int
    relevant: int
    precision: float
    recall: float
    f_measure: float
    accuracy: float
    sites: int
    spam: int
    copies: int  # pages whose text it had fetched before
    median_age_days: float | None
    dated: int  # pages with a time label
    bytes: int
    overlap: float | None  # the share of its URLs that another ordering fetched too, on average
    missing: int | None  # URLs that it wanted and the stored crawl lacks
    unjudged: int  # they count as not relevant
    shared: dict[str, int]  # URLs in common with each other ordering
    top: Top
    curve: list[int]  # relevant pages after each fetch


class Comparison(Struct):
    """The measures of all the orderings, and the yardstick that they share."""

    mode: str  # "live" or "replay"
    budget: int
    relevance: str  # what counts as relevant
    estimate: bool
    relevant: int
    pages: int  # all that are judged or were fetched
    orderings: list[Measures]


def fetch_log(records: Iterable[Record], missing: int | None = None) -> FetchLog:
    visits, texts, evidence = [], set(), SiteEvidence(0.0, {})
    for record in records:
        facts = page_facts(record, 1.0)
        updated_at = facts.updated_at if facts else None
        age = None if updated_at is None else max(0.0, (record.fetched_at - updated_at) / DAY)
        repeat = record.outcome in PAGES and record.content_hash in texts
        copy = repeat or record.outcome is Outcome.NEAR_COPY
        visits.append(Visit(record.url, record.key, record.host, record.size, is_spam(record), copy, age))
        if facts:
            evidence.add_page(facts)
            texts.add(record.content_hash or None)
    farms = {host for host, site in evidence.sites.items() if site.in_farm}
    return FetchLog(
        [visit._replace(spam=True) if visit.host in farms else visit for visit in visits], missing
    )


def measure(
    logs: Mapping[str, FetchLog], pagerank: FetchLog, judgements: Judgements, budget: int
) -> Comparison:
    fetched = {name: {visit.key for visit in log.visits} for name, log in logs.items()}
    pages = len(judgements.judged) + len(set[int]().union(*fetched.values()) - judgements.judged)
    reference = {visit.key for visit in pagerank.visits[:TOP]}
    rows = []
    for name, (visits, missing) in logs.items():
        keys, wanted = fetched[name], len(judgements.relevant)
        found = len(keys & judgements.relevant)
        ages = [visit.age for visit in visits if visit.age is not None]
        shared = {other: len(keys & theirs) for other, theirs in fetched.items() if other != name}
        rows.append(
            Measures(
                ordering=name,
                fetched=len(keys),
                relevant=found,
                precision=_ratio(found, len(keys)),
                recall=_ratio(found, wanted),
                f_measure=_ratio(2 * found, len(keys) + wanted),
                accuracy=_ratio(pages - (len(keys) - found) - (wanted - found), pages),
                sites=len({visit.host for visit in visits}),
                spam=sum(visit.spam for visit in visits),
                copies=sum(visit.copy for visit in visits),
                median_age_days=median(ages) if ages else None,
                dated=len(ages),
                bytes=sum(visit.size for visit in visits),
                overlap=_ratio(fmean(shared.values()), len(keys)) if shared else None,
                missing=missing,
                unjudged=len(keys - judgements.judged),
                shared=shared,
                top=_top(visits[:TOP], reference),
                curve=_curve(visits, judgements.relevant),
            )
        )
    rows.sort(key=lambda row: (-row.relevant, -sum(row.curve)))
    mode = "live" if rows[0].missing is None else "replay"
    return Comparison(
        mode, budget, judgements.basis, judgements.estimate, len(judgements.relevant), pages, rows
    )


def _top(visits: Sequence[Visit], reference: set[int]) -> Top:
    return Top(
        sum(visit.key in reference for visit in visits),
        len({visit.host for visit in visits}),
        sum(visit.spam for visit in visits),
        [visit.url for visit in visits],
    )


def _curve(visits: Sequence[Visit], relevant: Container[int]) -> list[int]:
    return list(accumulate(int(visit.key in relevant) for visit in visits))


def _ratio(part: float, whole: int) -> float:
    return part / whole if whole else 0.0
