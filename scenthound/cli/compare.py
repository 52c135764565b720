"""`scenthound compare`."""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenthound.cli.compare_tables import comparison_lines
from scenthound.cli.crawl_options import add_options, given_in
from scenthound.cli.printing import plain, print_json, print_lines
from scenthound.errors import ScenthoundError, UsageError
from scenthound.options import OPTIONS, Keep, Options, flag, options_from

if TYPE_CHECKING:
    from scenthound.analysis.comparison.measures import Comparison
    from scenthound.analysis.comparison.relevance import Judgements
    from scenthound.store.folder import Manifest

BUDGET = 100
_SHOWN = {
    "seeds",
    "topic",
    "example",
    "min_relevance",
    "tune",
    "weights",
    "strict_order",
    "logs",
    "delay",
    "restart",
}
_REFUSED = ("name", "run", "run_id", "study", "contexts_only", "deliver")
_MAY_DIFFER = ("max_pages", "delay", "order", "tune", "semantic")
_TOPIC = ("topic", "example", "exclude", "counter_example", "keyword", "context", "language")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.conflict_handler = "resolve"
    add_options(parser, hidden=OPTIONS.keys() - _SHOWN)
    parser.usage = "%(prog)s [DIR ...] [URL ...] [options]"
    parser.epilog = (
        "With a crawl's folder, each ordering replays that crawl offline. "
        "With start URLs alone, each crawls live. The other options of `scenthound crawl` work here too."
    )
    add = parser.add_argument_group("the comparison").add_argument
    add("--order", "--orders", action="append", metavar="NAME,...", help="the orderings (default: all)")
    add("--max-pages", metavar="N", help=f"each ordering's budget (default: {BUDGET})")
    add("--labels", metavar="FILE", help="a CSV file of URL and label (default: estimate from the topic)")
    add("--label", action="append", default=[], metavar="NAME", help="a label that marks relevant pages")
    add("--out", metavar="DIR", help="where results and live crawls go (default: comparison)")
    add("--json", action="store_true", help="print JSON")
    add("-o", "-O", dest="feeds", action="append", help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> int:
    from scenthound.analysis.comparison.files import write_files
    from scenthound.analysis.comparison.relevance import by_labels
    from scenthound.crawl.parse_options import parse_options
    from scenthound.orderings.registry import NAMES

    orders = list(dict.fromkeys(re.findall(r"[^,\s]+", " ".join(arguments.order or ())))) or list(NAMES)
    folders = [word for word in arguments.urls if _is_folder(word)]
    arguments.order, arguments.urls = None, [word for word in arguments.urls if word not in folders]
    typed = given_in(arguments)
    given: dict[str, Any] = {"max_pages": BUDGET} | parse_options(typed)
    out = Path(str(typed.get("out", "comparison")))
    for name in _REFUSED:
        if given.get(name):
            raise UsageError(f"{flag(name)} does not apply to a comparison")
    if arguments.feeds:
        raise UsageError("a comparison writes several files: name their folder with --out DIR")
    if out.exists() and not out.is_dir():
        raise UsageError(f"--out {out} is a file, not a folder")
    if arguments.label and not arguments.labels:
        raise UsageError("--label needs --labels FILE")
    labels = (
        by_labels(arguments.labels, arguments.label, given.get("topic", "")) if arguments.labels else None
    )
    if folders:
        comparison = _offline(folders, orders, given, labels)
    else:
        comparison = _live(out, orders, given, typed | {"-s": arguments.set}, labels, arguments.quiet)
    files = write_files(comparison, out)
    if arguments.json:
        print_json(comparison)
    else:
        print_lines(
            [*comparison_lines(comparison), f"Wrote {', '.join(file.name for file in files)} in {out}."]
        )
    return 0


def _is_folder(word: str) -> bool:
    """A word that cannot be a host's name is a folder too, so that a mistyped one is not looked up in DNS."""
    first = word.partition("/")[0]
    return Path(word).is_dir() or first in (".", "..") or not re.search(r"[.:]|^localhost$", first)


def _seeds(options: Options) -> tuple[list[str], list[str]]:
    """The start URLs that were given, and warnings about their file."""
    from scenthound.inputs.seeds import read_seeds, seed_url

    listed, warnings = read_seeds(options.seeds) if options.seeds else ([], [])
    return list(dict.fromkeys([*map(seed_url, options.urls), *listed])), warnings


def _offline(
    folders: list[str], orders: list[str], given: dict[str, Any], labels: Judgements | None
) -> Comparison:
    from scenthound.analysis.comparison.comparing import compare_replays, options_for
    from scenthound.analysis.comparison.stored import stored_description, stored_web
    from scenthound.store.catalogue import Catalogue

    with Catalogue(folders) as catalogue:
        # What tuned the stored crawl's own ordering says nothing about the others.
        own = {"tune": {}, "semantic": False, "strict_order": False}
        options = options_from(catalogue.manifest.settings | own | given)
        each = options_for(orders, options)
        if given.keys() & _TOPIC:
            from scenthound.crawl.build_topic import build_topic

            is_new = given.keys() & {"topic", "example", "keyword"}
            description = build_topic(replace(options_from(given) if is_new else options, out=folders[0]))
        else:
            description = stored_description(catalogue)
        seeds, notices = _seeds(options)
        web = stored_web(catalogue, options, seeds or catalogue.manifest.seeds, notices)
        for notice in notices:
            print(f"scenthound: {plain(notice)}", file=sys.stderr)
        return compare_replays(catalogue, web, each, description, labels)


def _live(
    out: Path,
    orders: list[str],
    given: dict[str, Any],
    typed: dict[str, object],
    labels: Judgements | None,
    quiet: bool,
) -> Comparison:
    """A process each, as Scrapy's engine runs only once in one; in turn, so that no host is crowded."""
    from scenthound.analysis.comparison.comparing import compare_crawls, options_for
    from scenthound.store.folder import Folder

    options = options_from(given)
    seeds, _ = _seeds(options)
    if not (seeds or options.example):
        raise UsageError("give a crawl's folder to replay, or start URLs to crawl live")
    each, folders = options_for(orders, options), {order: out / order for order in orders}
    for folder in map(Folder, folders.values()):
        if (
            folder.has_crawl()
            and not options.restart
            and (change := _change(folder.manifest(), seeds, given))
        ):
            raise UsageError(f"{folder.path} was crawled with other {change}: add --restart, or change --out")
    for place, (order, own) in enumerate(each.items(), 1):
        if not quiet:
            print(f"Crawling by {order} ({place} of {len(each)})", file=sys.stderr, flush=True)
        words = typed | {
            "out": str(folders[order]),
            "order": order,
            "max_pages": own.max_pages,
            "tune": [f"{name}={value!r}" for name, value in own.tune.items()],
            "semantic": own.semantic,
            "quiet": True,
        }
        _crawl(order, words)
    return compare_crawls(folders, options.max_pages, labels)


def _change(earlier: Manifest, seeds: list[str], given: dict[str, Any]) -> str:
    """What keeps an earlier comparison's crawl from serving again. A larger budget only continues it."""
    if seeds and set(seeds) != set(earlier.seeds):
        return "start URLs"
    kept = [name for name in given if OPTIONS[name].metadata["keep"] is not Keep.LOCAL]
    changed = [name for name in kept if given[name] != getattr(earlier.options, name)]
    return " and ".join(flag(name) for name in changed if name not in _MAY_DIFFER)


def _crawl(order: str, values: dict[str, object]) -> None:
    words = [sys.executable, "-m", "scenthound", "crawl"]
    for name, value in values.items():
        for item in value if isinstance(value, list) else [value]:
            if name == "urls":
                words.append(str(item))
            elif name == "-s":
                words += [name, str(item)]
            elif item is not False:
                words.append(flag(name) if item is True else f"{flag(name)}={item}")
    done = subprocess.run(
        words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8", errors="replace"
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2].removeprefix("scenthound: ") or "it was stopped"
        error = UsageError if done.returncode == UsageError.exit_code else ScenthoundError
        raise error(f"the crawl by {order}: {cause}")
    sys.stderr.write(done.stderr)
