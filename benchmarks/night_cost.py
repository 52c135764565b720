"""The CPU time of a night of 400 requests, by the corpus's size and the number of past nights.

python -m benchmarks.night_cost REPLAY [--copies 1 10] [--nights 4]
"""

import argparse
import sys
import tempfile
import time
from importlib import import_module
from statistics import median

COMMAND = (
    f"{sys.executable} -m scenthound nightly --seeds {{seeds}} --scope any --delay 0 --max-pages {{budget}} "
    "--out {out} --now {now} --without copies"
)
#: Nights in one row. It gives their median.
SPAN = 3


def nights(referee, copies, count, out):
    """The pages of the first crawl, and the CPU seconds of each night after it."""
    port, pages, costs = referee.free_port(), 0, []
    for night in range(count + 1):
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(referee.web.NIGHT_ZERO + night * 86_400))
        with referee.staged("encyclopedia", "--night", night, "--copies", copies, port=port) as stage:
            budget = 400 if night else 10**7
            hits = stage.run(COMMAND, [referee.START], copies=copies, budget=budget, out=out, now=now)
        pages = pages or len(hits)
        costs.append(stage.cpu)
    return pages, costs[1:]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", metavar="REPLAY")
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10], help="sizes, in encyclopedias")
    parser.add_argument("--nights", type=int, default=SPAN)
    parser.add_argument("--keep", metavar="DIR", help="leave the crawls in this folder")
    arguments = parser.parse_args()
    sys.path.insert(0, arguments.replay)
    sys.dont_write_bytecode = True
    referee = import_module("referee")
    print("| Pages | Nights | CPU seconds a night |\n|---|---|---|")
    for copies in arguments.copies:
        with tempfile.TemporaryDirectory() as scratch:
            pages, costs = nights(referee, copies, arguments.nights, f"{arguments.keep or scratch}/{copies}")
        for first in sorted({0, max(0, len(costs) - SPAN)}):
            span = costs[first : first + SPAN]
            print(f"| {pages:,} | {first + 1} to {first + len(span)} | {median(span):.1f} |", flush=True)


if __name__ == "__main__":
    main()
