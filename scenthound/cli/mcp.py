"""`scenthound mcp`: serve a crawl to a language model, on standard input and output."""

import argparse
import sys
from contextlib import closing, nullcontext
from importlib.util import find_spec

from scenthound.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", nargs="+", metavar="DIR", help="the crawl's folder, or several to read as one"
    )
    parser.add_argument(
        "--allow-crawl",
        metavar="PAGES",
        type=int,
        help="offer the tool `crawl`, which may request so many pages while this server runs",
    )


def run(arguments: argparse.Namespace) -> int:
    from scenthound.api import crawls

    if arguments.allow_crawl is not None and arguments.allow_crawl < 1:
        raise UsageError(f"--allow-crawl must be at least 1, not {arguments.allow_crawl}")
    crawl = crawls.open(arguments.folders)
    if not (find_spec("mcp") and find_spec("mcp.server.mcpserver")):
        raise UsageError("this command needs version 2 of the MCP SDK: pip install '.[mcp]'")
    from scenthound.mcp.crawling import Crawling
    from scenthound.mcp.server import server_for

    if sys.stdin.isatty():
        print("scenthound: waiting for an MCP client on standard input; Ctrl-D ends", file=sys.stderr)
    allowed = arguments.allow_crawl
    with closing(Crawling(crawl, allowed)) if allowed else nullcontext() as crawling:
        server_for(crawl, crawling).run("stdio")
    return 0
