"""`scenthound search`: full-text search of a crawl's pages."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from scenthound.amounts import counted
from scenthound.api.crawls import Crawl
from scenthound.cli.printing import plain, print_json

if TYPE_CHECKING:
    from scenthound.api.search import Hits


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the crawl's folder; more may follow")
    parser.add_argument(
        "words", metavar="WORDS", nargs="+", help='words, "exact phrases" and -unwanted words'
    )
    parser.add_argument("--corpus", action="store_true", help="only pages that are in the corpus")
    parser.add_argument("--context", metavar="TEXT", default="", help="only pages in this context")
    parser.add_argument(
        "--keyword", metavar="WORD", default="", help="that context's keyword (default: WORDS)"
    )
    parser.add_argument("--site", metavar="HOST", default="", help="only this host and its subdomains")
    parser.add_argument("--since", metavar="DATE", default="", help="only pages of this date or later")
    parser.add_argument("--until", metavar="DATE", default="", help="only pages of this date or earlier")
    parser.add_argument("--limit", metavar="N", type=int, default=20, help="the most results (default: 20)")
    parser.add_argument("--json", action="store_true", help="print the results as a JSON list")


def run(arguments: Namespace) -> int:
    from scenthound.store.folder import Folder

    folders, words = [arguments.folder], list(arguments.words)
    while len(words) > 1 and Folder(Path(words[0])).has_crawl():
        folders.append(words.pop(0))
    names = ("site", "since", "until", "context", "keyword", "limit", "corpus")
    hits = Crawl(folders).search(" ".join(words), **{name: getattr(arguments, name) for name in names})
    if arguments.json:
        print_json(list(hits))
    else:
        _show(hits)
    return 0


def _show(hits: Hits) -> None:
    from scenthound.store.snippets import pieces

    bold = "\x1b[1m{}\x1b[0m" if sys.stdout.isatty() else "{}"
    for hit in hits:
        parts = (
            bold.format(plain(part)) if marked else plain(part)
            for part, marked in pieces(hit.snippet, hit.marks)
        )
        note = "" if hit.stored else ", table of contexts only"
        print(f"{bold.format(plain(hit.title or hit.url))}\n  {plain(hit.url)} ({hit.date}{note})")
        print(f"  {''.join(parts)}\n")
    if hits.total:
        print(f"{len(hits):,} of {counted(hits.total, 'matching page')}.")
    else:
        print(f"No page matches.\n{plain(hits.note[:1].upper() + hits.note[1:])}.")
