"""`scenthound export`: write the pages in a format that other tools read."""

import argparse
import sys

from scenthound.amounts import counted
from scenthound.api.crawls import Crawl
from scenthound.api.export import FORMATS
from scenthound.delivery.places import without_user
from scenthound.options import CHUNK_SIZE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="+", metavar="DIR", help="the crawl's folder, or several to read as one")
    add(
        "-o",
        "--output",
        metavar="PATH_OR_URL",
        help="write to this file or folder, also at s3:// and the like",
    )
    add("--format", type=str.lower, choices=FORMATS, help="default: by the ending of --output, else jsonl")
    add("--json", action="store_const", dest="format", const="jsonl", help="the same as --format jsonl")
    add("--corpus", action="store_true", help="only pages that are live, original and relevant")
    add("--min-relevance", metavar="X", type=float, help="only pages at least this relevant, from 0 to 1")
    add(
        "--language",
        metavar="CODE",
        action="append",
        default=[],
        help="only pages in this language, such as en; can be repeated",
    )
    add(
        "--changed-since",
        metavar="RUN_OR_DATE",
        help="only upserts and deletes after that run or from that date",
    )
    add("--markdown", action="store_true", help="add each page's Markdown to its row")
    add("--chunk-size", metavar="N", type=int, help=f"the most characters in a chunk (default: {CHUNK_SIZE})")
    add("--no-link-urls", action="store_true", help="in Markdown, give links and images as their text alone")
    add("--keep-template", action="store_true", help="keep the lines that nearly all pages of a site have")


def run(arguments: argparse.Namespace) -> int:
    output = None if arguments.output in (None, "-") else arguments.output or "."
    count = Crawl(arguments.folders).export(
        output or sys.stdout.buffer,
        arguments.format,
        corpus=arguments.corpus,
        min_relevance=arguments.min_relevance,
        changed_since=arguments.changed_since,
        markdown=arguments.markdown,
        language=arguments.language,
        link_urls=not arguments.no_link_urls,
        keep_template=arguments.keep_template,
        chunk_size=arguments.chunk_size,
    )
    if output:
        noun = "chunk" if arguments.format == "chunks" else "page"
        noun = noun if arguments.changed_since is None else "difference"
        print(f"Wrote {counted(count, noun)} to {without_user(output)}", file=sys.stderr)
    return 0
