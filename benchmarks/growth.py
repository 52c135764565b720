"""Time, peak memory and disk of a crawl of N made-up pages, and of each command on it. It needs Linux.

    python -m benchmarks.growth N [--small] [--folder DIR] [--only ROW ...] [--without ROW ...]

With --folder the crawl is kept, and any rows can be run on it later: `crawl` then goes on from where it was
stopped, and `nightly` runs another night. Memory is the sum over a command's processes. The rows run in
order, and the first that needs an index pays for it. What a row writes is deleted after it.
"""

import argparse
import json
import os
import re
import signal
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

from benchmarks.growing_web import TOPIC, GrowingWeb, SmallWeb
from benchmarks.measured import measure, wait_until_idle
from benchmarks.tables import print_table

NIGHT = 1000
#: `toc` reads a site's own files and no crawl. It gets one for so many pages of the crawl.
PAGES_A_FILE = 100
VIEWS = ("index", "pages", "changes", "search?q=honey", "browse", "keyword?word=queen", "live", "review")
_FETCHING = "--out {crawl} --delay=0 --allow-private --quiet"
ROWS = {
    "crawl": "crawl {seed} --topic {topic} --max-pages={pages} " + _FETCHING,
    "judge": "judge {crawl}",
    "nightly": f"nightly --max-pages={NIGHT} --run-id={{night}} " + _FETCHING,
    "status": "status {crawl}",
    "why": "why {crawl} {seed}",
    "sites": "sites {crawl}",
    "export": "export {crawl}",
    "export csv": "export {crawl} --format csv",
    "export parquet": "export {crawl} --format parquet",
    "export graphml": "export {crawl} --format graphml",
    "export gensim": "export {crawl} --format gensim --output {scratch}/gensim",
    "export chunks": "export {crawl} --corpus --format chunks",
    "export markdown": "export {crawl} --corpus --format markdown",
    "export differences": "export {crawl} --changed-since=initial",
    "deliver": "deliver {crawl} --to {scratch}/delivered",
    "search": "search {crawl} honey",
    "mcp": "mcp {crawl}",
    "teach": "teach {crawl} --next=5 --json",
    "analyze": "analyze {crawl}",
    "report": "report {crawl} --out {scratch}/report.html",
    "compare": "compare {crawl} --out {scratch}/comparison",
    "serve": "serve {crawl} --port=0",
    "toc": "toc {scratch}",
    "reread": "reread {crawl}",
    "prune": "prune {crawl} --keep-runs=1 --dry-run",
}


def browse(server):
    """Open each view, wait for the work that this sets off, and stop the server."""
    try:
        if not (origin := re.search(r"http://[\d.:]+", server.stdout.readline())):
            raise ValueError("the server named no address")
        for _ in range(2):
            for view in VIEWS:
                with urlopen(f"{origin[0]}/{view}") as response:
                    response.read()
            wait_until_idle(server.pid)
    finally:
        os.kill(server.pid, signal.SIGTERM)  # `terminate` could reap it, and lose its figures


def use_tools(url, server):
    """Call each reading tool, and hang up."""

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    def call(method, **params):
        send(id=params.get("name", method), method=method, params=params)
        if "result" not in (reply := json.loads(server.stdout.readline())) or reply["result"].get("isError"):
            raise ValueError(reply)

    with server.stdin:
        about = {"name": "benchmark", "version": "1"}
        call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=about)
        send(method="notifications/initialized")
        for name, arguments in (("search", {"query": "honey"}), ("read", {"url": url}), ("status", {})):
            call("tools/call", name=name, arguments=arguments)


def run_row(name, web, pages, crawl):
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(1 + pages // PAGES_A_FILE) if name == "toc" else ():
            Path(scratch, f"note-{number}.html").write_text(web.html(number))
        values = {"crawl": crawl, "seed": web.url(0), "topic": TOPIC, "pages": pages, "scratch": scratch}
        values["night"] = time.strftime("night-%Y%m%d-%H%M%S")  # by default, a day has only one
        client = {"serve": browse, "mcp": partial(use_tools, web.url(0))}.get(name)
        return measure([word.format(**values) for word in ROWS[name].split()], client)


def port_of(crawl):
    """The port that a kept crawl's pages came from, or 0 for any."""
    manifest = crawl / "manifest.json"
    return urlsplit(json.loads(manifest.read_text())["seeds"][0]).port if manifest.exists() else 0


def megabytes_on_disk(crawl):
    for part in ("segments/*.warc.gz", "segments/*.records", "catalogue*", "frontier*", "**/*"):
        size = sum(path.stat().st_size for path in crawl.glob(part) if path.is_file())
        yield [f"`{part}`", f"{size / 1e6:,.0f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("pages", metavar="N", type=int)
    add("--small", action="store_true", help="pages with 10 new words and 4 links, instead of 60 and 10")
    add("--folder", type=Path, help="keep the crawl here, or take it from here")
    add("--only", metavar="ROW", nargs="+", choices=ROWS, default=ROWS, help="run only these rows")
    add("--without", metavar="ROW", nargs="+", choices=ROWS, default=(), help="leave these rows out")
    arguments, failed = parser.parse_args(), []

    def rows():
        for name in ROWS:
            if name in arguments.only and name not in arguments.without:
                *figures, failure = run_row(name, web, arguments.pages, crawl)
                yield [name + " (failed)" * bool(failure), *(f"{figure:,.1f}" for figure in figures)]
                if failure:
                    failed.append(name)
                    print(f"{name}: {failure}", file=sys.stderr, flush=True)

    with tempfile.TemporaryDirectory() as temporary:
        crawl = arguments.folder or Path(temporary, "crawl")
        web = (SmallWeb if arguments.small else GrowingWeb)(port_of(crawl))
        headings = ["Seconds", "CPU seconds", "Peak MB", "Of the largest process"]
        print_table([f"{arguments.pages:,} pages", *headings], rows())
        print_table(["Files", "MB"], megabytes_on_disk(crawl))
    if failed:
        sys.exit(f"These rows failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
