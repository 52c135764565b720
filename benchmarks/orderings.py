"""Every ordering in real crawls of the replay webs, as one table.

python -m benchmarks.orderings REPLAY [ORDERING ...]
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from scenthound.orderings.registry import NAMES

SCENTHOUND = [sys.executable, "-m", "scenthound"]
CRAWL = shlex.join(SCENTHOUND) + " crawl --seeds {seeds} --max-pages {budget} --out {out} --delay 0"
PORT = 8790
HEADINGS = ["Ordering", "Encyclopedia", "Universities", "All ten", "Visits covered", "Faculty in 100"]
HEADINGS += ["Recall", "F-measure", "Accuracy"]


def output(*words: object) -> str:
    return subprocess.check_output(list(map(str, words)), text=True)


def harvest(replay: Path, tasks: list[dict], order: str) -> list[float]:
    """Mean recall on each web, and on all tasks."""
    text = output(
        sys.executable, replay / "referee.py", "harvest", f"{CRAWL} --topic {{topic}} --order {order}"
    )
    recalls = {name: int(found) / int(of) for name, found, of in re.findall(r"(\w+) +(\d+) of +(\d+)", text)}
    webs = sorted({task["web"] for task in tasks})
    return [
        *(fmean(recalls[t["name"]] for t in tasks if t["web"] == web) for web in webs),
        fmean(recalls.values()),
    ]


def coverage(replay: Path, words: str) -> float:
    return float(
        output(sys.executable, replay / "referee.py", "popularity", f"{CRAWL} --scope any {words}").split()[1]
    )


def faculty(replay: Path, topic: str, orders: list[str]) -> dict[str, dict]:
    """The orderings paper's experiment, one request at a time. The fixed port makes ties fall alike."""
    with tempfile.TemporaryDirectory() as folder:
        output(sys.executable, replay / "referee.py", "files", folder, "--port", PORT)
        serve = [
            sys.executable,
            replay / "web.py",
            "universities",
            "--port",
            PORT,
            "--log",
            f"{folder}/requests",
        ]
        with subprocess.Popen(list(map(str, serve)), stdout=subprocess.PIPE) as server:
            try:
                if not server.stdout.readline():
                    sys.exit(f"the web did not start on port {PORT}")
                words = [
                    "--seeds",
                    f"{folder}/faculty-seeds.txt",
                    "--topic",
                    topic,
                    "--order",
                    ",".join(orders),
                ]
                words += [
                    "--labels",
                    f"{folder}/universities-labels.csv",
                    "--label",
                    "faculty",
                    "--strict-order",
                ]
                text = output(
                    *SCENTHOUND, "compare", *words, "--delay", 0, "--out", folder, "--json", "--quiet"
                )
            finally:
                server.terminate()
    return {row["ordering"]: row for row in json.loads(text)["orderings"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", type=Path)
    parser.add_argument("orders", nargs="*", default=list(NAMES))
    arguments = parser.parse_args()
    replay, orders = arguments.replay, arguments.orders
    tasks = json.loads((replay / "tasks.json").read_text())
    found = faculty(replay, next(task["topic"] for task in tasks if task["name"] == "faculty"), orders)
    print(f"| {' | '.join(HEADINGS)} |\n|---|{'--:|' * (len(HEADINGS) - 1)}", flush=True)
    for order in orders:
        logs = " --logs {logs}" if order in ("site-score", "adaptive") else ""  # the others do not use them
        shares = [*harvest(replay, tasks, order), coverage(replay, f"--order {order}{logs}")]
        measures = [found[order][name] for name in ("recall", "f_measure", "accuracy")]
        cells = [
            *(f"{x:.3f}" for x in shares),
            str(found[order]["relevant"]),
            *(f"{x:.3f}" for x in measures),
        ]
        print(f"| `{order}` | {' | '.join(cells)} |", flush=True)
    if "site-score" in orders:
        alone = coverage(
            replay, "--order site-score --logs {logs} --weights popularity=1,freshness=0,similarity=0"
        )
        print(f"\nWith popularity alone, `site-score` covers {alone:.3f} of the visits.")


if __name__ == "__main__":
    main()
