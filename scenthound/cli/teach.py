"""`scenthound teach`: say which pages are on the topic, at a prompt or from a script."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from scenthound.amounts import counted
from scenthound.cli.printing import plain, print_json, print_lines, table
from scenthound.errors import UsageError

if TYPE_CHECKING:
    from scenthound.judging.sitting import Question, Sitting, Taught


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DIR [DIR ...] [options]"
    add = parser.add_argument
    add("folders", nargs="+", metavar="DIR", help="the crawl's folder, or several to read as one")
    add("--random", action="store_true", help="ask about a random sample, to estimate the corpus's precision")
    add("--quick", action="store_true", help="on a large crawl, judge only the pages nearest to the answers")
    add("--redis", metavar="URL", help="the crawl's Redis, if it needs a password")
    add = parser.add_argument_group("without a prompt").add_argument
    for flag, meaning in (
        ("--yes", "pages that are on the topic"),
        ("--no", "pages that are not"),
        ("--withdraw", "take back the answers for these pages"),
    ):
        add(flag, metavar="URL", nargs="+", action="extend", default=[], help=meaning)
    add("--labels", metavar="FILE|DIR", help="a table of URL and yes or no, an export, or another crawl")
    add("--next", metavar="N", type=int, help="list the next N questions")
    add("--list", action="store_true", help="list the answers")
    add("--export", metavar="FILE", help="write the answers as CSV, or with their pages' text to a .jsonl")
    add("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    from scenthound.api import teaching
    from scenthound.judging.sitting import Sitting
    from scenthound.store.folder import Folder

    gives = arguments.yes or arguments.no or arguments.withdraw or arguments.labels is not None
    shows = [arguments.next is not None, arguments.list, arguments.export is not None].count(True)
    if shows > 1:
        raise UsageError("give only one of --next, --list and --export")
    if arguments.json and not (gives or shows):
        raise UsageError("--json needs --next N, --list or some answers")
    if arguments.next is not None:
        teaching.check_count(arguments.next)
    with Sitting(list(map(Folder, arguments.folders)), arguments.redis) as sitting:
        if gives:
            given = (arguments.yes, arguments.no, arguments.withdraw, arguments.labels)
            teaching.give(sitting, *given, arguments.random)
        elif not shows:
            from scenthound.cli.teach_prompt import ask

            ask(sitting, arguments.random)
        if not shows:
            _report(_finish(sitting, arguments.quick), arguments.json)
            return 0
        _tell(_lines(_finish(sitting, arguments.quick)) if gives else sitting.notices())
        if arguments.next is not None:
            _show_questions(sitting.questions(arguments.next, arguments.random), arguments.json)
        elif arguments.list:
            _show_answers(sitting, arguments.json)
        else:
            count = teaching.export(list(map(Path, arguments.folders)), arguments.export)
            _tell([f"Exported {counted(count, 'answer')}."])
    return 0


def _finish(sitting: Sitting, quick: bool) -> Taught:
    try:
        if not quick and sitting.is_large and sitting.is_judging_due:
            pages = sitting.finish(quick=True).pages
            _tell([f"The nearest pages are judged. Now all {pages:,}; Ctrl-C leaves that to the next run."])
        return sitting.finish(quick)
    except KeyboardInterrupt:
        _tell(["The answers are stored. The next run, or `scenthound judge`, judges all pages by them."])
        raise


def _lines(taught: Taught) -> list[str]:
    figures = " ".join(map(str, filter(None, [taught, taught.precision])))
    return [*re.split(r"(?<=\.) ", figures), *taught.notices]


def _report(taught: Taught, as_json: bool) -> None:
    if as_json:
        print_json(taught)
    else:
        print_lines(_lines(taught))


def _tell(lines: Iterable[str]) -> None:
    """On standard error, so that a list stays all of the output."""
    for line in lines:
        print(plain(line), file=sys.stderr)


def _show_questions(questions: list[Question], as_json: bool) -> None:
    if as_json:
        print_json(questions)
    elif not questions:
        _tell(["No page is left to ask about."])
    for one in () if as_json else questions:
        print_lines([one.title or one.url, f"  {one.url} ({one.relevance:.2f})", f"  {one.passage}"])


def _show_answers(sitting: Sitting, as_json: bool) -> None:
    from scenthound.api.teaching import listed

    rows = listed([folder.path for folder in sitting.folders])
    if as_json:
        print_json(rows)
    elif rows:
        cells = [(row["label"], row["by"], row["answered_at"][:10], row["url"], row["title"]) for row in rows]
        precision = sitting.precision()
        print_lines([*table(cells, indent=""), *([str(precision)] if precision else [])])
    else:
        _tell(["There are no answers for this topic."])
