"""Ranks a stored crawl's sites, from the evidence in its records and logs."""

from scenthound.errors import ScenthoundError
from scenthound.records import Kind, Record
from scenthound.signals.factors import Factors, weights_of
from scenthound.signals.popularity import load_popularity
from scenthound.signals.site_score import (
    WINDOW_DAYS,
    RankedSite,
    SiteEvidence,
    credible_dates,
    page_facts,
    rank,
)
from scenthound.store.catalogue import Catalogue
from scenthound.web.urls import link_to


def rank_sites(catalogue: Catalogue, weights: Factors | None = None) -> list[RankedSite]:
    """Every site with a stored page, by the crawl's own weights unless others are given."""
    evidence = stored_evidence(catalogue)
    hosts = [host for host, site in evidence.sites.items() if site.pages]
    return rank(evidence, hosts, weights or weights_of(catalogue.manifest.options))


def stored_evidence(catalogue: Catalogue) -> SiteEvidence:
    """The evidence as of the crawl's last fetch, so that an old crawl ranks its sites as it did then."""
    options = catalogue.manifest.options
    now = max((run.ended_at for run in catalogue.runs()), default=0.0)
    popularity: dict[str, float] = {}
    for folder in catalogue.folders:
        popularity |= load_popularity(folder).sites
    days = options.tune.get("days", WINDOW_DAYS) if options.order == "site-score" else WINDOW_DAYS
    evidence = SiteEvidence(now, popularity, days)
    # The dates come first, so that a page can be forgotten as soon as it is counted.
    for record in catalogue.records(Kind.SITEMAP):
        _add_listing(evidence, catalogue, record, now)
    for record in catalogue.records():
        if record.kind is not Kind.SITEMAP and (facts := page_facts(record, options.min_relevance)):
            evidence.add_page(facts)
            evidence.forget(facts.key, facts.host)
    return evidence


def _add_listing(evidence: SiteEvidence, catalogue: Catalogue, record: Record, now: float) -> None:
    from scenthound.web.sitemaps import read_listing

    try:
        pages = read_listing(catalogue.body(record)[0], record.url).pages
        listed = [(link_to(url), modified_at) for url, modified_at in pages]
    except (ScenthoundError, ValueError):  # it failed, or its response was pruned
        return
    for link, modified_at in credible_dates(listed, now):
        evidence.add_date(link.key, link.host, modified_at)
