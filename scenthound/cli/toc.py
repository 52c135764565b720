"""`scenthound toc`: write tables of contexts beside a site owner's own pages."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from scenthound.amounts import counted
from scenthound.cli.printing import plain, print_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="the folder with your site's HTML files")
    parser.add_argument("--force", action="store_true", help="also replace TOC files that were edited")
    parser.add_argument("--json", action="store_true", help="print what was done as JSON")


def run(arguments: Namespace) -> int:
    from scenthound.contexts.publishing import publish_tocs

    done = publish_tocs(arguments.folder, arguments.force)
    if arguments.json:
        print_json(done)
        return 0
    for path, reason in done.skipped.items():
        print(plain(f"skipped {path}: {reason}"), file=sys.stderr)
    kinds = f"{done.declared:,} declared by the page, {done.tocs - done.declared:,} derived"
    skipped = f" {counted(len(done.skipped), 'page')} skipped." if done.skipped else ""
    print(f"{counted(done.tocs, 'TOC file')} up to date: {kinds}.{skipped}")
    if done.tocs:
        print(f"They take {done.toc_bytes:,} bytes, {done.toc_bytes / done.page_bytes:.1%} of their pages.")
    return 0
