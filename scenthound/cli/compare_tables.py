"""A comparison of orderings as the terminal shows it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scenthound.amounts import counted
from scenthound.cli.printing import table

if TYPE_CHECKING:
    from scenthound.analysis.comparison.measures import Comparison


def comparison_lines(comparison: Comparison) -> list[str]:
    rows, replayed = comparison.orderings, comparison.mode == "replay"
    lines = [
        f"{'Replayed' if replayed else 'Crawled'} with a budget of {counted(comparison.budget, 'page')}.",
        f"Relevant{', as an estimate' if comparison.estimate else ''}: {comparison.relevant:,} of "
        f"{counted(comparison.pages, 'page')}, {'with ' * comparison.estimate}{comparison.relevance}.",
        "",
        *table(_relevance_table(comparison)),
        "",
        *table(_pages_table(comparison)),
        "",
    ]
    if any(row.missing for row in rows):
        lines.append("Missing: wanted URLs that the stored crawl lacks. Live results may differ.")
    if comparison.estimate:
        lines.append(
            "The estimate favours orderings that go by the topic's words; --labels FILE measures it."
        )
    elif unjudged := max(row.unjudged for row in rows):
        lines.append(f"Up to {counted(unjudged, 'fetched URL')} without a label counted as not relevant.")
    return lines


def _relevance_table(comparison: Comparison) -> list[list[object]]:
    rows: list[list[object]] = [
        ["ordering", "fetched", "relevant", "precision", "recall", "F-measure", "accuracy", "missing"]
    ]
    rows += [
        [r.ordering, r.fetched, r.relevant, r.precision, r.recall, r.f_measure, r.accuracy, r.missing]
        for r in comparison.orderings
    ]
    return rows if comparison.mode == "replay" else [row[:-1] for row in rows]


def _pages_table(comparison: Comparison) -> list[list[object]]:
    header = "ordering, sites, spam, copies, dated, median age (days), bytes, overlap, in PageRank's top 100"
    rows: list[list[object]] = [[*header.split(", ")]]
    for r in comparison.orderings:
        age = None if r.median_age_days is None else round(r.median_age_days)
        shared = r.top.shared_with_pagerank
        rows.append([r.ordering, r.sites, r.spam, r.copies, r.dated, age, r.bytes, r.overlap, shared])
    return rows
