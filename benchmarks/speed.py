"""One worker's speed, growth and start-up, judged by the replay's referee.

    python -m benchmarks.speed REPLAY [--only peers|growth|start ...]

Run it on a quiet machine. The baseline and Redis rows need redis-server on PATH.
"""

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from operator import itemgetter
from pathlib import Path

from benchmarks.replay import referee
from benchmarks.tables import print_table
from tests.support.commands import SCENTHOUND
from tests.support.servers import RedisServer, Site, html

CRAWL = [*SCENTHOUND, "crawl", "--seeds", "{seeds}", "--topic", "{topic}", "--max-pages", "{budget}"]
CRAWL += ["--out", "{out}", "--delay", "0"]
#: Runs a command, and writes down its peak memory, which the referee does not report.
WEIGH = (
    "import resource, subprocess, sys; code = subprocess.call(sys.argv[2:]); "
    "peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss; "
    "print(peak, file=open(sys.argv[1], 'w')); sys.exit(code)"
)
HEADINGS = ["Pages a second", "CPU, ms a page", "CPU busy", "Peak memory, MB", "Missed", "Repeated"]


def trial(replay, command, *options):
    with tempfile.NamedTemporaryFile("r") as peak:
        weighed = shlex.join([sys.executable, "-c", WEIGH, peak.name, *map(str, command)])
        words = referee(replay, "speed", weighed, *options).split()
        return dict(zip(words[::2], map(float, words[1::2]), strict=True)) | {"peak": int(peak.read()) / 1024}


def cells(result):
    rate, cpu = result["pages_per_s"], result["cpu_ms_per_page"]
    busy = min(1.0, rate * cpu / 1000)
    counts = (f"{result[name]:.0f}" for name in ("peak", "missed", "repeated"))
    return [f"{rate:.0f}", f"{cpu:.2f}", f"{busy:.0%}", *counts]


def on_redis(replay, command, *options):
    with tempfile.TemporaryDirectory() as folder:
        server = RedisServer(folder, "--appendonly", "yes")
        try:
            return trial(replay, [*command, "--redis", server.url], *options)
        finally:
            server.kill()


def peers(replay):
    yield "Crawler", "Times the baseline", "Range", *HEADINGS
    ways = {"SQLite": trial, "Redis": on_redis}
    # Short runs catch more of a shared machine's swings, so they run thrice, around the long one.
    runs = {name: [way(replay, CRAWL)] for name, way in ways.items()}
    words = ["{seeds}", "{topic}", "{budget}", "{out}", "best-first"]
    baseline = trial(replay, [sys.executable, replay / "baseline.py", *words])
    yield "Baseline", "1.0", "", *cells(baseline)
    for name in [*ways] * 2:
        runs[name].append(ways[name](replay, CRAWL))
    for name, results in runs.items():
        results.sort(key=itemgetter("pages_per_s"))
        low, median, high = (f"{result['pages_per_s'] / baseline['pages_per_s']:.1f}" for result in results)
        yield f"Scenthound on {name}", median, f"{low} to {high}", *cells(results[1])


def growth(replay):
    # The copies repeat each page's text on other hosts.
    command = [*CRAWL, "--without", "copies"]
    yield "Web", *HEADINGS
    yield ("4,055 pages on 50 hosts", *cells(trial(replay, command)))
    yield ("40,550 pages on 500 hosts", *cells(trial(replay, command, "--copies", 10)))
    yield ("The same, 0.2 s latency", *cells(trial(replay, command, "--copies", 10, "--latency", 0.2)))


def start(_):
    def first_request():
        site = Site({"/": html("Bees", "honey")})
        with tempfile.TemporaryDirectory() as out:
            began = time.monotonic()
            command = [*SCENTHOUND, "crawl", site.url(), "--topic", "bees", "--delay", "0", "--out", out]
            subprocess.run(command, check=True, capture_output=True)
        site.close()
        return site.hits[0].at - began

    def answer(*words):
        began = time.monotonic()
        subprocess.run([*SCENTHOUND, *words], check=True, capture_output=True)
        return time.monotonic() - began

    yield "From the command's start", "Seconds, median of 7"
    for name, measure in (
        ("The first request", first_request),
        ("`crawl --help`", lambda: answer("crawl", "--help")),
    ):
        yield (name, f"{statistics.median(measure() for _ in range(7)):.2f}")


PARTS = {part.__name__: part for part in (peers, growth, start)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("replay", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    for name in arguments.only:
        rows = PARTS[name](arguments.replay.resolve())
        print_table(next(rows), rows)


if __name__ == "__main__":
    main()
