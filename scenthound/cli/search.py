"""`scenthound search`: full-text search of a crawl's pages."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from scenthound.amounts import counted
from scenthound.cli.printing import plain, print_json
from scenthound.errors import UsageError

if TYPE_CHECKING:
    from scenthound.store.search import Results

#: Indexing more pages than this takes long enough to deserve a word.
_NOTICEABLE = 500


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the crawl's folder; more may follow")
    parser.add_argument(
        "words", metavar="WORDS", nargs="+", help='words, "exact phrases" and -unwanted words'
    )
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
    from scenthound.contexts.matcher import Matcher
    from scenthound.store.catalogue import Catalogue
    from scenthound.store.folder import Folder
    from scenthound.store.search import Filters
    from scenthound.store.search_index import backlog, update_index

    folders, words = [arguments.folder], list(arguments.words)
    while len(words) > 1 and Folder(Path(words[0])).has_crawl():
        folders.append(words.pop(0))
    query = " ".join(words)
    if not query.strip():
        raise UsageError("give some words to search for")
    if arguments.limit < 1:
        raise UsageError("--limit must be at least 1")
    if arguments.keyword and not arguments.context:
        raise UsageError("--keyword needs --context, which says what is meant by it")
    with Catalogue(folders) as catalogue:
        if (waiting := backlog(catalogue)) > _NOTICEABLE:
            print(f"Indexing {waiting:,} URLs; later searches will not have to.", file=sys.stderr)
        update_index(catalogue)
        matcher = Matcher(catalogue)
        keys = matcher.pages_in(arguments.context, arguments.keyword or query) if arguments.context else None
        filters = Filters(arguments.site, arguments.since, arguments.until, keys)
        results = matcher.search.find(query, filters, arguments.limit)
    if arguments.json:
        print_json(results.hits)
    else:
        _show(results)
    return 0


def _show(results: Results) -> None:
    from scenthound.store.snippets import pieces

    bold = "\x1b[1m{}\x1b[0m" if sys.stdout.isatty() else "{}"
    for hit in results.hits:
        parts = (
            bold.format(plain(part)) if marked else plain(part)
            for part, marked in pieces(hit.snippet, hit.marks)
        )
        note = "" if hit.stored else ", table of contexts only"
        print(f"{bold.format(plain(hit.title or hit.url))}\n  {plain(hit.url)} ({hit.date}{note})")
        print(f"  {''.join(parts)}\n")
    print(
        f"{len(results.hits):,} of {counted(results.total, 'matching page')}."
        if results.total
        else "No page matches."
    )
