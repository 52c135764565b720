"""One worker's speed, growth and start-up, judged by the replay's referee.

    python -m benchmarks.speed REPLAY [--only encyclopedia|manuals|growth|start ...] [--quick]

Run it on a quiet machine, on Linux. The baseline and Redis rows need redis-server on PATH.
"""

import argparse
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib import import_module
from operator import itemgetter
from pathlib import Path

from benchmarks.replay import referee
from benchmarks.tables import print_table
from tests.support.commands import SCENTHOUND
from tests.support.servers import RedisServer, Site, html

CRAWL = [*SCENTHOUND, "crawl", "--seeds", "{seeds}", "--topic", "{topic}", "--max-pages", "{budget}"]
CRAWL += ["--out", "{out}", "--delay", "0"]
WEIGH = Path(__file__).with_name("weigh.py")
HEADINGS = ["Pages a second", "CPU, ms a page", "Cores busy", "Peak memory, MB", "Missed", "Repeated"]
#: With --quick, the baseline fetches one page in so many.
SAMPLE = 8
#: Puts the URLs of a file in the place of the seeds, with their port, and then runs a command.
RESEED = (
    "import os, pathlib, sys; sample, seeds = map(pathlib.Path, sys.argv[1:3]); "
    "port = seeds.read_text().split('/')[2].split(':')[1]; "
    "seeds.write_text(sample.read_text().replace(':PORT/', ':' + port + '/')); "
    "os.execv(sys.argv[3], sys.argv[3:])"
)


def trial(replay, command, *options):
    with tempfile.NamedTemporaryFile("r") as peak:
        weighed = shlex.join(map(str, [sys.executable, "-P", WEIGH, peak.name, *command]))
        words = referee(replay, "speed", weighed, *options).split()
        return dict(zip(words[::2], map(float, words[1::2]), strict=True)) | {"peak": float(peak.read())}


def cells(result):
    rate, cpu = result["pages_per_s"], result["cpu_ms_per_page"]
    counts = (f"{result[name]:.0f}" for name in ("peak", "missed", "repeated"))
    return [f"{rate:.0f}", f"{cpu:.2f}", f"{rate * cpu / 1000:.1f}", *counts]


def on_redis(replay, command, *options):
    with tempfile.TemporaryDirectory() as folder:
        server = RedisServer(folder, "--appendonly", "yes")
        try:
            return trial(replay, [*command, "--redis", server.url], *options)
        finally:
            server.kill()


def sample_of(replay, web):
    """The URLs of a part of a web, in which pages of every size have their share."""
    sys.path.insert(0, str(replay))
    judge = import_module("referee")
    pages, reached = judge.pages(web), judge.reachable(web, judge.WHOLE[web][0])
    keys = sorted(reached, key=lambda key: (len(pages[key].html), key))
    return [f"http://{key[0]}:PORT{pages[key].path}" for key in keys[SAMPLE // 2 :: SAMPLE]]


def baseline(replay, web, quick):
    def command(budget):
        return [sys.executable, replay / "baseline.py", "{seeds}", "{topic}", budget, "{out}", "best-first"]

    if not quick:
        return trial(replay, command("{budget}"), "--web", web)
    with tempfile.NamedTemporaryFile("w") as sample:
        print(*(urls := sample_of(replay, web)), file=sample, flush=True)
        reseed = [sys.executable, "-c", RESEED, sample.name, "{seeds}"]
        return trial(replay, [*reseed, *command(len(urls))], "--web", web)


def against_baseline(replay, web, quick, ways):
    yield f"The {web}", "Times the baseline", "Range", "Share of its CPU", *HEADINGS
    # Short runs catch more of a shared machine's swings, so they run thrice, around the long one.
    runs = {name: [way("--web", web)] for name, way in ways.items()}
    usual = baseline(replay, web, quick)
    yield f"Baseline, on one page in {SAMPLE}" if quick else "Baseline", "1.0", "", "100%", *cells(usual)
    for name in [] if quick else [*ways] * 2:
        runs[name].append(ways[name]("--web", web))
    for name, results in runs.items():
        results.sort(key=itemgetter("pages_per_s"))
        median = results[len(results) // 2] | {
            fault: max(result[fault] for result in results) for fault in ("missed", "repeated")
        }
        low, middle, high = (
            f"{result['pages_per_s'] / usual['pages_per_s']:.1f}"
            for result in (results[0], median, results[-1])
        )
        share = f"{median['cpu_ms_per_page'] / usual['cpu_ms_per_page']:.0%}"
        yield name, middle, "" if quick else f"{low} to {high}", share, *cells(median)


def encyclopedia(replay, quick):
    ways = {
        "Scenthound on SQLite": partial(trial, replay, CRAWL),
        "Scenthound on Redis": partial(on_redis, replay, CRAWL),
    }
    return against_baseline(replay, "encyclopedia", quick, ways)


def manuals(replay, quick):
    ways = {"Scenthound on SQLite": partial(trial, replay, CRAWL)}
    if not quick:  # the manuals are on three hosts
        ways["With `--host-concurrency 8`"] = partial(trial, replay, [*CRAWL, "--host-concurrency", 8])
    return against_baseline(replay, "manuals", quick, ways)


def growth(replay, _):
    # The copies repeat each page's text on other hosts.
    command = [*CRAWL, "--without", "copies"]
    yield "Web", *HEADINGS
    yield ("4,055 pages on 50 hosts", *cells(trial(replay, command)))
    yield ("40,550 pages on 500 hosts", *cells(trial(replay, command, "--copies", 10)))
    yield ("The same, 0.2 s latency", *cells(trial(replay, command, "--copies", 10, "--latency", 0.2)))


def start(*_):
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


PARTS = {part.__name__: part for part in (encyclopedia, manuals, growth, start)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("replay", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS)
    parser.add_argument(
        "--quick",
        action="store_true",
        help="one run each, against an estimate of the baseline, and no growth",
    )
    arguments = parser.parse_args()
    for name in arguments.only or [name for name in PARTS if not (arguments.quick and name == "growth")]:
        rows = PARTS[name](arguments.replay.resolve(), arguments.quick)
        print_table(next(rows), rows)


if __name__ == "__main__":
    main()
