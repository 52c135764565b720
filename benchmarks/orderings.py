"""Every ordering in real crawls of the replay webs, as one table.

python -m benchmarks.orderings REPLAY [ORDERING ...]

- Encyclopedia, Universities, All ten: the mean share of a topic's pages found in twice as many fetches.
- Visits covered: the share of the later half of 91,430 real clicks that 400 pages cover. `site-score` and
  `adaptive` get the earlier half as an access log.
- Faculty in 100, and the columns after it: Vijayarani and Suganya's experiment. These are the faculty pages
  among 100 fetches in strict order from four departments' home pages, as the mean and range of five runs that
  differ only in how ties fall. Recall is of all 1,120 faculty pages, reachable or not. Accuracy hardly tells
  orderings apart, since most pages are neither relevant nor fetched.
"""

import argparse
import json
import re
import shlex
import subprocess
import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks.replay import referee, served
from scenthound.orderings.registry import NAMES
from tests.support.commands import SCENTHOUND

CRAWL = shlex.join(SCENTHOUND) + " crawl --seeds {seeds} --max-pages {budget} --out {out} --delay 0"
#: A port is part of a URL, and so decides how ties fall. That moves a count in 100 fetches a great deal.
PORTS = range(8790, 8795)
HEADINGS = ["Ordering", "Encyclopedia", "Universities", "All ten", "Visits covered", "Faculty in 100"]
HEADINGS += ["Recall", "F-measure", "Accuracy"]


def harvest(replay: Path, tasks: list[dict], order: str) -> list[float]:
    """Mean recall on each web, and on all tasks."""
    text = referee(replay, "harvest", f"{CRAWL} --topic {{topic}} --order {order}")
    recalls = {name: int(found) / int(of) for name, found, of in re.findall(r"(\w+) +(\d+) of +(\d+)", text)}
    webs = sorted({task["web"] for task in tasks})
    return [
        *(fmean(recalls[t["name"]] for t in tasks if t["web"] == web) for web in webs),
        fmean(recalls.values()),
    ]


def coverage(replay: Path, words: str) -> float:
    return float(referee(replay, "popularity", f"{CRAWL} --scope any {words}").split()[1])


def faculty(replay: Path, topic: str, orders: list[str], port: int) -> dict[str, dict]:
    """The orderings paper's experiment, one request at a time."""
    with tempfile.TemporaryDirectory() as folder, served(replay, "universities", Path(folder), port):
        words = ["--seeds", f"{folder}/faculty-seeds.txt", "--topic", topic, "--order", ",".join(orders)]
        words += ["--labels", f"{folder}/universities-labels.csv", "--label", "faculty", "--strict-order"]
        words += ["--delay", "0", "--out", folder, "--json", "--quiet"]
        text = subprocess.check_output([*SCENTHOUND, "compare", *words])
    return {row["ordering"]: row for row in json.loads(text)["orderings"]}


def faculty_cells(rows: list[dict]) -> list[str]:
    found = [row["relevant"] for row in rows]
    means = [fmean(row[name] for row in rows) for name in ("recall", "f_measure", "accuracy")]
    return [f"{fmean(found):.0f} ({min(found)}–{max(found)})", *(f"{mean:.3f}" for mean in means)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", type=Path)
    parser.add_argument("orders", nargs="*", default=list(NAMES))
    arguments = parser.parse_args()
    replay, orders = arguments.replay, arguments.orders
    tasks = json.loads((replay / "tasks.json").read_text())
    topic = next(task["topic"] for task in tasks if task["name"] == "faculty")
    trials = [faculty(replay, topic, orders, port) for port in PORTS]
    print(f"| {' | '.join(HEADINGS)} |\n|---|{'--:|' * (len(HEADINGS) - 1)}", flush=True)
    for order in orders:
        logs = " --logs {logs}" if order in ("site-score", "adaptive") else ""  # the others do not use them
        shares = [*harvest(replay, tasks, order), coverage(replay, f"--order {order}{logs}")]
        cells = [f"{share:.3f}" for share in shares] + faculty_cells([trial[order] for trial in trials])
        print(f"| `{order}` | {' | '.join(cells)} |", flush=True)
    if "site-score" in orders:
        alone = coverage(
            replay, "--order site-score --logs {logs} --weights popularity=1,freshness=0,similarity=0"
        )
        print(f"\nWith popularity alone, `site-score` covers {alone:.3f} of the visits.")


if __name__ == "__main__":
    main()
