"""`scenthound analyze`: Menczer's figures for a stored crawl."""

from __future__ import annotations

import argparse
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scenthound.analysis.results import Analysis

WIDTH = 100


def depth(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def add_analysis_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="DIR", help="the crawl's folder, or its folders")
    parser.add_argument("--sources", metavar="FILE", help="stored pages to measure from (default: the seeds)")
    parser.add_argument(
        "--labels", metavar="FILE", help="URLs and their labels, for lambda (default: the topic's judgments)"
    )
    parser.add_argument(
        "--max-depth",
        type=depth,
        metavar="N",
        help="measure this far (default: 3, or as far as the crawl went)",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_analysis_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print every point and figure as JSON")


def run(arguments: argparse.Namespace) -> int:
    from scenthound.cli.printing import print_json, print_lines
    from scenthound.store.catalogue import Catalogue

    with Catalogue(arguments.folders) as catalogue:
        from scenthound.analysis.decay import analyze

        analysis = analyze(catalogue, arguments.sources, arguments.labels, arguments.max_depth)
    if arguments.json:
        print_json(analysis)
    else:
        print_lines("\n\n".join(filter(None, map("\n".join, _blocks(analysis)))).split("\n"))
    return 0


def _blocks(analysis: Analysis) -> Iterator[list[str]]:
    from scenthound.analysis import wording

    yield [f"Similarity decay: {wording.scope(analysis)}"]
    if analysis.points:
        levels = wording.level_table(analysis)
        yield _columns([levels.header, *levels.rows])
    yield [f"{name:<42}{value}" for name, value in wording.figures(analysis)]
    if analysis.domains:
        domains = wording.domain_table(analysis)
        yield _columns([domains.header, *domains.rows]) + wording.domain_findings(analysis)
    yield [_wrapped(note) for note in analysis.notes]
    yield [
        f"{verdict.conjecture}. {verdict.claim}: {verdict.finding}.\n   {verdict.reason}"
        for verdict in analysis.verdicts
    ]
    if analysis.study_command:
        yield [_wrapped(f"{analysis.advice} To collect a proper study:"), f"  {analysis.study_command}"]
    elif analysis.suggested_depth:
        yield [f"Suggested crawl depth: {analysis.suggested_depth}", _wrapped(analysis.advice)]
    else:
        yield [_wrapped(analysis.advice)]


def _wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)


def _columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.rjust, row, widths)) for row in rows]
