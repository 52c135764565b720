"""A crawl and two nights on a rough web, judged from the servers' side.

    python -m benchmarks.faults [--seed N] [--only sqlite|redis ...]

It mostly waits, for about eleven minutes on each back end. The Redis rows need redis-server on PATH.

Three workers crawl 100 hosts of 30 pages, half of them chains of "next" links, at the default intervals.

- 7% of responses fail: 500, 502, 503, 504, 429, a reset, a body that breaks off, a hang or a drip.
- 12 hosts limit their rate, by 403 or 429. Two answer 503 for ever, and their pages are not counted.
- In the crawl and the good night, 20 hosts stop listening for 30 s each. In the crawl, all do for 40 s.
- Then every page changes, each host gains one, and for a night all answer with a bot check.

A page is missing unless the exported corpus has its text as last served. A delay is broken if a request
reaches a host sooner after its last response than --delay or its Retry-After.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.rough_web import RoughWeb
from benchmarks.tables import print_table
from tests.support.commands import SCENTHOUND, exported
from tests.support.servers import RedisServer

HEADER = ["Back end", "Run", "Pages", "Missing", "Delays broken", "Requests", "Failed", "Waiting", "Seconds"]


class Result(NamedTuple):
    run: str
    pages: int  # that the web would serve, or on the night of challenges last served
    missing: list  # from the export, or there in another edition
    broken_delays: list
    answers: dict
    summary: dict
    exit_code: int
    errors: str


def trial(web, out, *words):
    """Yields the results of a crawl, of a night of challenges, and of a good night."""
    scaled = ["--delay", web.delay, "--retry-for", 60 * web.scale, "--timeout", max(1, 30 * web.scale)]
    words = ["--out", out, "--workers", 3, "--max-pages", 10**5, "--json", "--quiet", *scaled, *words]

    def run(name, expected, *command):
        done = subprocess.run([*SCENTHOUND, *map(str, [*command, *words])], capture_output=True, text=True)
        assert done.stdout, done.stderr
        texts = {row["url"]: row["text"] for row in exported(out, "--corpus")}
        missing = [url for url, text in expected.items() if text not in texts.get(url, "")]
        outcome = json.loads(done.stdout), done.returncode, done.stderr
        return Result(name, len(expected), missing, web.broken_delays(), web.answers(), *outcome)

    first = web.pages()
    web.begin(vanishing=0.2, outage=True)
    yield run("Crawl", first, "crawl", *web.seeds, "--scope", "any")
    web.next_edition()
    web.challenging = True
    web.begin()
    yield run("Night of challenges", first, "nightly", "--run-id", "challenged")
    web.challenging = False
    web.begin(vanishing=0.2)
    yield run("Good night", web.pages(), "nightly", "--run-id", "good")


def rows(back_end, seed, faults):
    with tempfile.TemporaryDirectory() as folder:
        server = RedisServer(folder) if back_end == "redis" else None
        web = RoughWeb(seed, hosts=100, pages=30, delay=1.0)
        try:
            for result in trial(web, Path(folder, "crawl"), *(["--redis", server.url] if server else [])):
                requests, summary = sum(result.answers.values()), result.summary
                failed = requests - sum(result.answers[status] for status in ("200", "403", "404"))
                faults += result.missing + result.broken_delays
                print(result.errors, summary["waiting"], summary["blocked"], file=sys.stderr)
                counts = result.pages, len(result.missing), len(result.broken_delays), requests, failed
                figures = *counts, sum(summary["waiting"].values()), round(summary["seconds"])
                yield "Redis" if server else "SQLite", result.run, *(f"{figure:,}" for figure in figures)
        finally:
            web.close()
            if server:
                server.kill()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=["sqlite", "redis"], default=["sqlite", "redis"])
    arguments, faults = parser.parse_args(), []
    print_table(HEADER, (row for name in arguments.only for row in rows(name, arguments.seed, faults)))
    if faults:
        sys.exit(f"missing, or asked for too soon: {faults[:20]}")


if __name__ == "__main__":
    main()
