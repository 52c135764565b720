"""`scenthound status`."""

import argparse
from collections.abc import Mapping, Sequence
from typing import Any

from scenthound.amounts import counted
from scenthound.analysis.overview import FailureGroup, relevant_words
from scenthound.cli.printing import print_json, print_lines, table
from scenthound.cli.target import add_target, crawl_of
from scenthound.crawl.progress import expectation, spending
from scenthound.errors import ScenthoundError

SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument(
        "--health", action="store_true", help="only check that this machine has a live worker"
    )


def run(arguments: argparse.Namespace) -> int:
    crawl = crawl_of(arguments)
    if arguments.health:
        if not crawl.has_local_worker():
            raise ScenthoundError("no worker on this machine has been heard from within its lease time")
    elif arguments.json:
        print_json(crawl.status())
    else:
        print_lines(_lines(crawl.status()))
    return 0


def _lines(facts: Mapping[str, Any]) -> list[str]:
    from scenthound.cli.summary import outcome_lines, waiting_lines

    name = f" of {facts['name']}" if facts.get("name") else ""
    lines = [f"Run {facts['run']}{name}: {facts.get('frontier', facts['state'])}"]
    if ending := facts["ending"]:
        lines += [f"  {line}" for line in (ending.words(), ending.failure) if line]
    if facts.get("outage"):
        lines.append(f"  the fault is ours: {facts['outage']}")
    if "order" in facts:
        lines.append(f"  topic: {facts['topic'] or 'from pages'}; ordering: {facts['order']}")
    if facts.get("learned_terms"):
        lines.append(f"  learned terms: {', '.join(facts['learned_terms'][:20])}")
    relevant = f"{facts['relevant']:,} {relevant_words(facts.get('has_topic', True))}"
    if "pages" in facts:
        lines.append(f"  the crawl holds {counted(facts['pages'], 'page')}, {relevant}")
    if "budget" in facts:
        lines += [
            f"  {spending(facts['requested'], facts['budget'])} requested"
            + (" in this run" if "pages" in facts else f", {relevant}"),
            f"  {facts['queued']:,} queued, {facts['leased']:,} leased, {facts['parked']:,} parked, "
            f"on {counted(facts['hosts'], 'host')}",
        ]
    if facts.get("missed_topic"):
        lines.append(f"  {facts['missed_topic']}")
    if facts.get("expected_relevant"):
        lines.append(f"  {expectation(facts['expected_relevant'])}")
    lines += ["Outcomes:", *outcome_lines(facts["outcomes"])] if facts["outcomes"] else []
    lines += waiting_lines(facts.get("waiting", {}))
    if facts.get("waiting") and not facts["workers"]:
        lines.append("  The crawl's own command, or its next night, tries them again.")
    failed = facts.get("failed", ())
    sections: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        (f"Failed ({sum(group.count for group in failed):,})", "outcome", "cause"): _examples(failed),
        ("Waiting", "fault", "cause"): _examples(facts.get("waiting_urls", ()), but=failed),
        ("Workers", "leases", "silent (s)", "roles"): [
            (w.worker, w.leases, round(w.silent_for), " ".join(w.roles)) for w in facts.get("workers", ())
        ],
        ("Slowest hosts", "latency (s)", "pages", "queued"): [
            (h.host, h.latency, h.pages, h.queued) for h in facts.get("slowest", ())[:SHOWN]
        ],
        ("Resting hosts", "failures in a row", "wait (s)", "queued"): [
            (h.host, h.failures, round(h.wait), h.queued) for h in facts.get("resting", ())[:SHOWN]
        ],
        ("Parked hosts", "queued", "reason"): [
            (h.host, h.queued, h.blocked) for h in facts.get("blocked", ())
        ],
        ("Depth", "pages", "similarity to source", "share relevant"): [
            (str(d.depth), d.pages, d.similarity, d.relevant_share) for d in facts.get("by_depth", ())
        ],
    }
    for heading, rows in sections.items():
        if rows:
            lines += table([heading, *((f"  {row[0]}", *row[1:]) for row in rows)], indent="")
    for number, cut in enumerate(facts.get("cut", ())):
        lines += [] if number else ["Cut as traps:"]
        lines += [f"  {cut.kind}, such as {cut.example}", f"    to let it through: {cut.option}"]
    return lines


def _examples(groups: Sequence[FailureGroup], but: Sequence[FailureGroup] = ()) -> list[tuple[object, ...]]:
    """A few URLs for each cause."""
    shown = {example.url for group in but for example in group.examples[:SHOWN]}
    return [
        (example.url, group.outcome, example.detail)
        for group in groups
        for example in group.examples[:SHOWN]
        if example.url not in shown
    ]
