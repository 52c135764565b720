"""Sandhya and Rafiq's site score: the evidence about each site, and its three factors from 0 to 1."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from scenthound.outcomes import PAGES, Outcome
from scenthound.records import Link, Record
from scenthound.signals import spam
from scenthound.signals.change_rate import DAY
from scenthound.signals.factors import Factors

WINDOW_DAYS = 30
#: What an updated page counts for if it is on the topic; another counts for the rest of 1.
ON_TOPIC = 0.85
#: A site is part of a link farm if this many sites on its link lists list it in return.
FARM_PARTNERS = 4
#: The factors' scales follow the best sites only when these have moved by more than this share.
_DRIFT = 0.05


class PageFacts(NamedTuple):
    """What one page says about its site. It is plain data, so it can travel as a note."""

    key: int
    host: str
    similarity: float
    relevant: bool
    updated_at: float | None
    flags: Sequence[str]  # as spam
    lists: Sequence[str]  # if it is little but a list of other sites, those


def page_facts(record: Record, min_relevance: float) -> PageFacts | None:
    """The facts of a record; None unless it is a version of a page."""
    if record.outcome not in PAGES and record.outcome is not Outcome.CONTEXT_ONLY:
        return None
    updated_at = record.modified_at
    if updated_at is not None and updated_at > record.fetched_at + DAY:
        updated_at = None  # a date in the future is wrong, and would never grow old
    if record.changed:
        updated_at = record.fetched_at
    real = record.outcome is not Outcome.SOFT_404
    return PageFacts(
        record.key,
        record.host,
        record.similarity * real,
        record.relevance >= min_relevance,
        updated_at if real else None,
        [flag for flag in record.flags if flag in spam.FLAGS],
        spam.listed_sites(record),
    )


def credible_dates(listed: Sequence[tuple[Link, float | None]], now: float) -> list[tuple[Link, float]]:
    """The dates of a sitemap or feed. None at all if it stamps all its pages with the time it was made."""
    dated = [(link, at) for link, at in listed if at is not None and at <= now + DAY]
    times = [at for _, at in dated]
    return [] if len(times) >= 10 and max(times) - min(times) < 60 else dated


class _Page(Struct, array_like=True, gc=False):
    """What is kept of one page, so that a later version can replace its part in the site's totals."""

    fetched: bool = False
    similarity: float = 0.0
    relevant: bool = False
    spam: bool = False
    link_list: bool = False
    updated_at: float | None = None


class Site(Struct, array_like=True):
    """Totals over a site's pages, each in its latest version."""

    pages: int = 0
    relevant: int = 0
    spam: int = 0
    link_lists: int = 0
    similarity: float = 0.0  # a sum, to which spam adds nothing
    updated_on_topic: int = 0
    updated_other: int = 0  # listed pages that are not fetched yet count here
    anchors: int = 0  # in links from other sites
    anchor_similarity: float = 0.0  # their sum
    lists: set[str] = set()
    partners: int = 0  # the sites in `lists` that list this one too
    flags: set[str] = set()
    known: dict[int, _Page] = {}

    @property
    def mean_similarity(self) -> float:
        return max(0.0, self.similarity / self.pages) if self.pages else 0.0

    @property
    def in_farm(self) -> bool:
        return self.partners >= FARM_PARTNERS and 2 * self.link_lists >= self.pages

    @property
    def trust(self) -> float:
        """From 0 for spam to 1. One flagged page alone does not damn a site."""
        return 0.0 if self.in_farm else 1 - self.spam / (self.pages + 1)


class SiteEvidence:
    """Gathers what is known of every site. A page costs the same however large the crawl is."""

    def __init__(self, now: float, popularity: Mapping[str, float], days: float = WINDOW_DAYS) -> None:
        self.sites: dict[str, Site] = {}
        self._popularity, self._days, self._since = popularity, days, now - days * DAY
        self._best_similarity = self._best_frequency = 0.0
        self._changed: set[str] = set()
        self._news = 0

    def add_page(self, facts: PageFacts) -> None:
        site = self._site(facts.host)
        page = _Page(True, facts.similarity, facts.relevant, bool(facts.flags), bool(facts.lists))
        self._replace(site, facts.key, page, facts.updated_at)
        site.flags.update(facts.flags)
        for host in set(facts.lists) - site.lists:
            site.lists.add(host)
            if host in self.sites and facts.host in self.sites[host].lists:
                site.partners += 1
                self._site(host).partners += 1

    def add_date(self, key: int, host: str, updated_at: float) -> None:
        """A page's date in a sitemap or a feed."""
        if updated_at >= self._since:
            site = self._site(host)
            self._replace(site, key, msgspec.structs.replace(site.known.get(key) or _Page()), updated_at)

    def forget(self, key: int, host: str) -> None:
        """Keep only a page's part in the totals. Nothing more may be added about it."""
        del self.sites[host].known[key]

    def add_anchor(self, host: str, similarity: float) -> None:
        """A link from another site. Their mean is what counts, so more links alone gain nothing."""
        site = self.sites.get(host)
        if site is None or not site.pages:
            site = self._site(host)
            site.anchors += 1
            site.anchor_similarity += similarity

    def frequency(self, site: Site) -> float:
        """Updates a day (eq. 10)."""
        return (ON_TOPIC * site.updated_on_topic + (1 - ON_TOPIC) * site.updated_other) / self._days

    def factors(self, host: str) -> Factors:
        """Each from 0 to 1, where 1 is the best site's, by the scales of the last `changed`."""
        site = self.sites.get(host) or Site()
        if site.pages:
            similarity = _share(site.mean_similarity, self._best_similarity)
        else:
            similarity = site.anchor_similarity / max(site.anchors, 1)
        freshness = _share(self.frequency(site), self._best_frequency)
        trust = site.trust
        return Factors(trust * self._popularity.get(host, 0.0), trust * freshness, trust * similarity)

    def changed(self, exact: bool = False) -> set[str]:
        """Bring the scales up to date, and return the hosts whose factors moved since the last call."""
        if exact or self._news * 20 >= len(self.sites):  # so a pass over all sites is paid for by many pages
            self._news = 0
            honest = [site for site in self.sites.values() if not site.in_farm]
            similarity = max((site.mean_similarity for site in honest), default=0.0)
            frequency = max(map(self.frequency, honest), default=0.0)
            if exact or _moved(similarity, self._best_similarity) or _moved(frequency, self._best_frequency):
                self._best_similarity, self._best_frequency = similarity, frequency
                self._changed.update(self.sites)
        changed, self._changed = self._changed, set()
        return changed

    def checkpoint(self) -> bytes:
        return msgspec.msgpack.encode(self.sites)

    def restore(self, checkpoint: bytes) -> None:
        self.sites = msgspec.msgpack.decode(checkpoint, type=dict[str, Site])
        for site in self.sites.values():  # the window has moved on since
            site.updated_on_topic = site.updated_other = 0
            for page in site.known.values():
                self._count_update(site, page, 1)
        self._changed = self.changed(exact=True)

    def _site(self, host: str) -> Site:
        self._changed.add(host)
        site = self.sites.get(host)
        if site is None:
            site = self.sites[host] = Site()
        return site

    def _replace(self, site: Site, key: int, page: _Page, updated_at: float | None) -> None:
        old = site.known.get(key) or _Page()
        page.updated_at = max((at for at in (old.updated_at, updated_at) if at is not None), default=None)
        site.known[key] = page
        self._news += 1
        for version, sign in ((old, -1), (page, 1)):
            site.pages += sign * version.fetched
            site.relevant += sign * (version.relevant and not version.spam)
            site.spam += sign * version.spam
            site.link_lists += sign * version.link_list
            site.similarity += sign * version.similarity * (not version.spam)
            self._count_update(site, version, sign)

    def _count_update(self, site: Site, page: _Page, sign: int) -> None:
        if page.updated_at is not None and page.updated_at >= self._since and not page.spam:
            if page.relevant:
                site.updated_on_topic += sign
            else:
                site.updated_other += sign


def _share(value: float, best: float) -> float:
    return min(1.0, value / best) if best > 1e-12 else 0.0


def _moved(new: float, old: float) -> bool:
    return abs(new - old) > _DRIFT * old


class RankedSite(NamedTuple):
    """A site's score, with the factors and counts behind it."""

    host: str
    score: float
    factors: Factors  # each from 0 to 1
    shares: Factors  # each factor's part of the score; they add up to 1 unless that is 0
    pages: int
    relevant: int
    spam: int  # flagged pages
    similarity: float  # the mean extended Jaccard similarity of its pages
    updates_per_day: float
    flags: list[str]


def rank(evidence: SiteEvidence, hosts: Iterable[str], weights: Factors) -> list[RankedSite]:
    """Those hosts by eq. 1, the best first."""
    evidence.changed(exact=True)
    ranked = []
    for host in hosts:
        site, factors = evidence.sites.get(host) or Site(), evidence.factors(host)
        parts = factors.times(weights)
        flags = sorted(site.flags | {spam.LINK_FARM} if site.in_farm else site.flags)
        counts = (site.pages, site.relevant, site.spam, site.mean_similarity, evidence.frequency(site))
        ranked.append(RankedSite(host, sum(parts), factors, parts.shares(), *counts, flags))
    return sorted(ranked, key=lambda site: (-site.score, -site.pages, site.host))
