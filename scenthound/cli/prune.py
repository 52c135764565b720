"""`scenthound prune`: drop old versions and old runs."""

import argparse
from itertools import takewhile

from scenthound.amounts import byte_size, counted
from scenthound.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="+", metavar="DIR", help="the crawl's folder, or several to read as one")
    rule = parser.add_mutually_exclusive_group(required=True).add_argument
    rule(
        "--keep-runs", metavar="N", type=int, help="keep the crawl as it stood after each of the last N runs"
    )
    rule("--before", metavar="DATE", help="drop what had been superseded before this date")
    add("--dry-run", action="store_true", help="say what would be dropped, and drop nothing")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> int:
    from scenthound.cli.printing import plain, print_json
    from scenthound.store.catalogue import Catalogue
    from scenthound.store.export import read_time
    from scenthound.store.pruning import Pruned, prune

    if arguments.before is None and arguments.keep_runs < 1:
        raise UsageError(f"--keep-runs must be 1 or more, not {arguments.keep_runs}")
    try:
        before = None if arguments.before is None else read_time(arguments.before)
    except ValueError:
        raise UsageError(f"--before {arguments.before} is not an ISO 8601 date, such as 2026-01-31") from None

    with Catalogue(arguments.folders) as catalogue, catalogue.folders[0].locked("prune"):
        catalogue.refresh()
        runs = catalogue.runs()
        if before is None:
            kept = runs[-arguments.keep_runs :][:1]
        else:
            kept = list(takewhile(lambda run: run.ended_at < before, runs))[-1:]
        pruned = prune(catalogue, kept[0], arguments.dry_run) if kept else Pruned([])

    if arguments.json:
        print_json(pruned)
    elif pruned.records or pruned.runs:
        print(
            f"{'Would drop' if arguments.dry_run else 'Dropped'} {counted(pruned.records, 'old record')} "
            f"({byte_size(pruned.bytes)}) and {counted(len(pruned.runs), 'old run')}. "
            f"Every page keeps its latest version, and its history from run {plain(kept[0].name)} on."
        )
    else:
        print("Nothing is old enough to prune.")
    return 0
