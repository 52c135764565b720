"""`scenthound import`: make a crawl of WARC files, WET files and folders of documents."""

import argparse
import os
import shlex

from scenthound.cli.crawl_options import argument_keywords, given_in
from scenthound.importing.orders import IMPORT_OPTIONS, Orders
from scenthound.options import OPTIONS, flag


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE_OR_FOLDER ... [options]"
    add = parser.add_argument
    add("paths", nargs="+", metavar="FILE_OR_FOLDER", help="WARC or WET files, documents, or folders of them")
    add("--base-url", default="", metavar="URL", help="where the folders' documents are on the web")
    add("-s", dest="set", action="append", default=[], metavar="NAME=VALUE", help="a Scrapy setting")
    add("--quiet", action="store_true", help="show no progress")
    add("--json", action="store_true", help="print the closing summary as JSON")
    group = parser.add_argument_group("as for `crawl`; --allow and --deny also choose what is imported")
    for name in IMPORT_OPTIONS:
        group.add_argument(flag(name), **argument_keywords(OPTIONS[name]))


def run(arguments: argparse.Namespace) -> int:
    from scenthound.cli.printing import print_json, print_lines
    from scenthound.cli.summary import next_steps, summary_lines
    from scenthound.cli.watching import Terminal
    from scenthound.crawl.run_import import run_import
    from scenthound.crawl.scrapy_settings import scrapy_settings

    orders, terminal = Orders(arguments.paths, arguments.base_url, arguments.quiet), Terminal(arguments.quiet)
    summary = run_import(orders, given_in(arguments), scrapy_settings(arguments.set), terminal)
    summary.next = next_steps(terminal.options, summary, can_go_on=not summary.finished)
    program, out = os.environ.get("SCENTHOUND_PROGRAM", "scenthound"), shlex.quote(summary.folder)
    if summary.finished and not summary.has_topic:
        summary.next[f"{program} judge {out} --topic TEXT"] = "find the pages about a topic"
    if summary.finished and summary.queued:
        private = " --allow-private" * summary.needs_allow_private
        summary.next[f"{program} crawl --out {out}{private}"] = "go on from their links, on the live web"
    if arguments.json:
        print_json(summary)
    else:
        print_lines(summary_lines(summary))
    return 0
