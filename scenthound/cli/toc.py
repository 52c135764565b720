"""`scenthound toc`: write tables of contexts beside a site owner's own pages."""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="the folder with your site's HTML files")
    parser.add_argument("--force", action="store_true", help="also replace TOC files that were edited")
    parser.add_argument("--json", action="store_true", help="print what was done as JSON")


def run(arguments: Namespace) -> int:
    import msgspec

    from scenthound.contexts.publishing import publish_tocs

    done = publish_tocs(arguments.folder, arguments.force)
    if arguments.json:
        print(json.dumps(msgspec.to_builtins(done), ensure_ascii=False, indent=2))
        return 0
    for path, reason in done.skipped.items():
        print(f"skipped {path!r}: {reason}", file=sys.stderr)
    summary = f"{done.tocs:,} TOC files are up to date: {done.declared:,} declared by their pages"
    print(f"{summary}, {done.tocs - done.declared:,} derived. {len(done.skipped):,} pages skipped.")
    if done.tocs:
        print(f"They take {done.toc_bytes:,} bytes, {done.toc_bytes / done.page_bytes:.1%} of their pages.")
    return 0
