"""The figures of Menczer's "Lexical and semantic clustering by Web links" (2004).

For a source q, P(d) is the set of pages whose shortest path from q has 1 to d links, and N(d) its size. The
source is left out, as the paper's were. A redirect is not a hop. Copies count once, at the least of their
distances. A page without text is a hop but no member, and links that a crawl may not follow are none.

    weight            f * (1 + ln(N(d) / n)), for a term f times in a page and on n pages of P(d)  eq. 4, 5
    delta, sigma      the mean distance, and the mean cosine to q, over P(d)                       eq. 3, 6, 7
    lexical distance  1 / sigma - 1                                                                eq. 2
    noise level       the mean similarity of each source to the other sources' P(1)                eq. 9
    R, G, lambda      the relevant share of P(d), that of all labelled pages, and R / G            eq. 16-18
    random crawler    its hit rate G / (1 + G - R(1)), and its gain: that over G, less 1           eq. 14, 20

The similarity figures are repeated for each top-level domain. The source may lie anywhere, as the paper's
directory pages did, but every page after it must be in the domain. All domains share one noise level.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from statistics import fmean, stdev
from typing import NamedTuple, TypeVar

from scipy.stats import binom

from scenthound.analysis import fits
from scenthound.analysis.distances import Limits, Neighbourhood, well_linked
from scenthound.analysis.pages import Pages
from scenthound.analysis.relevant_sets import RelevantSet, RelevantSets
from scenthound.analysis.results import (
    Analysis,
    Correlation,
    Domain,
    FloorFit,
    Level,
    Point,
    RandomCrawler,
    Relevance,
    SimilarityFit,
)
from scenthound.analysis.similarity import Reweighter
from scenthound.store.key_set import KeyNumbers

Figure = TypeVar("Figure")

#: The noise level compares each P(1) with at most this many other sources, so that its cost stays linear.
NOISE_SOURCES = 250


class Ring(NamedTuple):
    """The pages at one link distance from a source: each one's `Pages.identity` and row of term counts."""

    distance: int
    identities: Sequence[int]
    rows: Sequence[int]


class Source(NamedTuple):
    """A page from which distances are measured, with its `Pages.identity` and row of term counts."""

    key: int
    identity: int
    url: str
    row: int


def measure(
    pages: Pages, source_keys: Sequence[int], limits: Limits, relevant_sets: RelevantSets | None = None
) -> Analysis:
    """Every figure, but no verdict: whether the crawl can bear one is for the caller to say."""
    notes: list[str] = []
    sources, left_out = _choose_sources(pages, source_keys, limits)
    reweighter = pages.reweighter
    points: list[Point] = []
    domain_points: defaultdict[str, list[Point]] = defaultdict(list)
    first_levels: list[Sequence[int]] = []
    reached, unfetched = KeyNumbers(), KeyNumbers()
    for source in sources:
        near = Neighbourhood(pages.graph, source.key, limits)
        rings = _rings(pages, source, near)
        relevant = relevant_sets.of(source.identity) if relevant_sets else None
        own_points = _points(reweighter, source, rings, relevant)
        points += own_points
        first_levels.append(next((ring.rows for ring in rings if ring.distance == 1), ()))
        reached.update(identity for ring in rings for identity in ring.identities)
        unfetched.update(key for _, keys in near.levels() for key in keys if key not in pages.graph)
        by_level = [set(map(pages.domain, keys)) - {None} for _, keys in near.levels()]
        for domain in filter(None, by_level[0] if by_level else ()):
            if all(names <= {domain} for names in by_level):
                domain_points[domain] += own_points
            else:
                within = Neighbourhood(
                    pages.graph, source.key, limits, partial(_is_inside, pages, near, domain)
                )
                domain_points[domain] += _points(reweighter, source, _rings(pages, source, within), relevant)

    noise, noise_error = _attempt(
        notes, "noise level", lambda: _noise(reweighter, sources, first_levels)
    ) or (None, None)
    correlation, fit = _similarity_figures(points, noise, notes)
    floor_fit = None if fit or noise is None else _floor_fit(points, noise, notes)
    domains = [_domain(name, found, noise) for name, found in domain_points.items() if found]
    domains.sort(key=lambda domain: (-len(domain.points), domain.domain))
    if points and not domains:
        notes.append("No figures by top-level domain: the hosts are addresses, or names without one.")
    relevance = _relevance(points, relevant_sets.estimate, notes) if relevant_sets and points else None
    return Analysis(
        sources=len(sources),
        pages=len(reached),
        max_depth=limits.depth,
        study=limits.first_links is not None,
        unfetched=len(unfetched),
        points=points,
        levels=_levels(points),
        noise=noise,
        noise_error=noise_error,
        correlation=correlation,
        fit=fit,
        floor_fit=floor_fit,
        domains=domains,
        differences=fits.differences({domain.domain: domain.fit for domain in domains if domain.fit}),
        relevance=relevance,
        notes=left_out + (notes if points else ["No points: no source links to a stored page."]),
    )


def _attempt(notes: list[str], name: str, compute: Callable[[], Figure]) -> Figure | None:
    try:
        return compute()
    except fits.NoFigureError as reason:
        notes.append(f"No {name}: {reason}.")
        return None


def _choose_sources(pages: Pages, keys: Sequence[int], limits: Limits) -> tuple[list[Source], list[str]]:
    notes = []
    fetched = list(dict.fromkeys(map(pages.graph.resolve, keys)))
    stored = {key: page for key in fetched if (page := pages.own_page(key))}
    linked = well_linked(pages.graph, list(stored), limits)
    chosen: dict[int, Source] = {}
    for key in linked:
        page, identity = stored[key], pages.identity(key)
        chosen.setdefault(identity, Source(key, identity, pages.url(page), page.row))
    for left_out, reason in (
        (len(fetched) - len(stored), "not stored, or without text"),
        (len(stored) - len(linked), f"fewer than {limits.min_links} links"),
        (len(linked) - len(chosen), "a copy of another source"),
    ):
        if left_out:
            notes.append(f"Left out {left_out:,} of {len(fetched):,} sources: {reason}.")
    if linked and len(pages.graph.links(linked[0])) < limits.min_links:
        notes.append(f"The paper asks for sources with {limits.min_links} links; these all have fewer.")
    return list(chosen.values()), notes


def _is_inside(pages: Pages, near: Neighbourhood, domain: str, key: int) -> bool:
    return key in near and pages.domain(key) == domain


def _rings(pages: Pages, source: Source, near: Neighbourhood) -> list[Ring]:
    """The pages among the URLs, the nearest first. Copies count once, where the first of them lies."""
    met, rings = KeyNumbers([source.identity]), []
    for distance, keys in near.levels():
        start, rows = len(met), array("q")
        rows.extend(page.row for key in keys if (page := pages.page(key)) and met.add(pages.identity(key)))
        if rows:
            rings.append(Ring(distance, met.in_order[start:], rows))
    return rings


def _points(
    reweighter: Reweighter, source: Source, rings: Sequence[Ring], relevant: RelevantSet | None
) -> list[Point]:
    """A source's point for each depth.

    A depth that adds no page gives no point: it would only repeat the one before.
    """
    points, rows = [], array("q")
    hops = hits = 0
    for depth, identities, added in rings:
        rows.extend(added)
        hops += depth * len(added)
        hits += sum(map(relevant.members.__contains__, identities)) if relevant else 0
        sigma = float(reweighter.mean_similarity([source.row], rows)[0])
        point = Point(source.url, depth, len(rows), hops / len(rows), sigma, 1 / sigma - 1 if sigma else None)
        if relevant:
            point.relevant_share, point.generality = hits / len(rows), relevant.generality
            point.likelihood = point.relevant_share / relevant.generality
        points.append(point)
    return points


def _noise(
    reweighter: Reweighter, sources: Sequence[Source], first_levels: Sequence[Sequence[int]]
) -> tuple[float, float | None]:
    """Equation 9, and the standard error of its mean."""
    if len(sources) < 2:
        raise fits.NoFigureError("it compares sources with each other's pages, and so takes two sources")
    steps = range(1, len(sources), math.ceil((len(sources) - 1) / NOISE_SOURCES))
    similarities: list[float] = []
    for place, rows in enumerate(first_levels):
        if rows:
            others = [sources[(place + step) % len(sources)].row for step in steps]
            similarities += reweighter.mean_similarity(others, rows).tolist()
    if not similarities:
        raise fits.NoFigureError("no source links straight to a stored page")
    error = stdev(similarities) / math.sqrt(len(similarities)) if len(similarities) > 1 else None
    return fmean(similarities), error


def _similarity_figures(
    points: Sequence[Point], noise: float | None, notes: list[str]
) -> tuple[Correlation | None, SimilarityFit | None]:
    deltas, sigmas = [point.delta for point in points], [point.sigma for point in points]
    correlation = _attempt(notes, "correlation", lambda: fits.correlate(deltas, sigmas))
    if noise is None:
        notes.append("No fit: it needs the noise level.")
        return correlation, None
    return correlation, _attempt(notes, "fit", lambda: fits.fit_similarity(deltas, sigmas, noise))


def _floor_fit(points: Sequence[Point], noise: float, notes: list[str]) -> FloorFit | None:
    sunk = [level.depth for level in _levels(points) if level.sigma <= noise]
    if not sunk:
        return None
    notes.append(
        f"At depth {sunk[0]} similarity is below the noise level, where the paper's curve cannot go."
    )
    deltas, sigmas = [point.delta for point in points], [point.sigma for point in points]
    return _attempt(notes, "fit with a free floor", lambda: fits.fit_floor(deltas, sigmas))


def _domain(name: str, points: list[Point], noise: float | None) -> Domain:
    notes: list[str] = []
    return Domain(name, points, *_similarity_figures(points, noise, notes), notes)


def _levels(points: Sequence[Point]) -> list[Level]:
    levels = []
    for depth, group in groupby(sorted(points, key=lambda point: point.depth), key=lambda point: point.depth):
        found = list(group)
        levels.append(
            Level(
                depth,
                sources=len(found),
                pages=fmean(point.pages for point in found),
                delta=fmean(point.delta for point in found),
                sigma=fmean(point.sigma for point in found),
                relevant_share=_mean(point.relevant_share for point in found),
                generality=_mean(point.generality for point in found),
                likelihood=_mean(point.likelihood for point in found),
            )
        )
    return levels


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _relevance(points: Sequence[Point], estimate: bool, notes: list[str]) -> Relevance | None:
    crawlers = []
    drawn, hits, by_chance = 0, 0, 0.0
    for point in points:
        share, generality = point.relevant_share, point.generality
        if point.depth == 1 and share is not None and generality is not None:
            hit_rate = generality / (1 + generality - share)
            crawlers.append(RandomCrawler(point.source, hit_rate, hit_rate / generality - 1))
            drawn += point.pages
            hits += round(share * point.pages)
            by_chance += generality * point.pages
    if not crawlers:
        cause = "no other page is on the topic" if estimate else "no source shares a label with another page"
        notes.append(f"No lambda: {cause}.")
        return None
    if without := len({point.source for point in points if point.likelihood is None}):
        notes.append(f"Lambda leaves out the sources that have no relevant page but themselves: {without:,}.")

    deltas = [point.delta for point in points if point.likelihood is not None]
    likelihoods = [point.likelihood for point in points if point.likelihood is not None]
    correlation = _attempt(notes, "correlation for lambda", lambda: fits.correlate(deltas, likelihoods))
    fit = _attempt(notes, "fit for lambda", lambda: fits.fit_likelihood(deltas, likelihoods))
    weighted_fit = None
    if fit is None:
        depths = [point.depth for point in points if point.likelihood is not None]
        with suppress(fits.NoFigureError):
            weighted_fit = fits.fit_likelihood(
                deltas, likelihoods, fits.spreads_by_depth(depths, likelihoods)
            )
            notes.append(
                "The weighted fit for lambda counts a point less the more its depth's points scatter."
            )
    curve = fit or weighted_fit
    critical = _attempt(notes, "critical distance", lambda: fits.critical_distance(curve)) if curve else None
    return Relevance(
        estimate=estimate,
        correlation=correlation,
        fit=fit,
        weighted_fit=weighted_fit,
        critical_distance=critical,
        # Pooled over the sources. One binomial at their mean G has the wider tail, so the test is cautious.
        p_above_chance=float(binom.sf(hits - 1, drawn, by_chance / drawn)),
        hit_rate=fmean(crawler.hit_rate for crawler in crawlers),
        gain=fmean(crawler.gain for crawler in crawlers),
        random_crawlers=crawlers,
    )
