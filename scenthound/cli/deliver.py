"""`scenthound deliver`: send the corpus's differences since the last delivery, fetching nothing."""

import argparse

from scenthound.api.crawls import Crawl
from scenthound.cli.printing import print_json
from scenthound.options import DELIVERY_FORMATS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="+", metavar="DIR", help="the crawl's folder, or several to read as one")
    add(
        "--to", metavar="PATH_OR_URL", help="a folder, a bucket or a webhook (default: the crawl's --deliver)"
    )
    add("--format", type=str.lower, choices=DELIVERY_FORMATS, help="default: the crawl's --deliver-format")
    add("--chunk-size", metavar="N", type=int, help="the most characters in a chunk (default: the crawl's)")
    add("--everything", action="store_true", help="also send what was delivered before")
    add("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> int:
    delivered = Crawl(arguments.folders).deliver(
        arguments.to, arguments.format, chunk_size=arguments.chunk_size, everything=arguments.everything
    )
    if arguments.json:
        print_json(delivered)
    else:
        print(delivered)
    return 0
