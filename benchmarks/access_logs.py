"""How fast access logs are imported, and in how much memory.

python -m benchmarks.access_logs OUTSIDE REPLAY

The real site's traffic is the Apache sample in Elastic's `examples` repository. The other logs are made from
Wikispeedia's clicks. The worst case is a log whose every line has another URL, since each has to be parsed
and stored.
"""

import argparse
import gzip
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count, cycle, islice
from pathlib import Path

from scenthound.options import Options
from scenthound.signals.popularity import import_logs
from scenthound.store.folder import Folder

AGENT = "Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0"
W3C_FIELDS = "#Fields: date time cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) sc-status\n"


def real_traffic(outside: Path, new_visitors: bool) -> Iterator[str]:
    lines = (outside / "logs-apache-real" / "access.log").read_text().splitlines(keepends=True)
    for turn in count():
        network = f"11.{turn // 250}.{turn % 250}"
        yield from (re.sub(r"^\d+\.\d+\.\d+", network, line) if new_visitors else line for line in lines)


def clicks(replay: Path, form: str) -> Iterator[str]:
    """Every line is a visit, which is the most work; each turn has other visitors, a day of its own."""
    with gzip.open(replay / "data" / "clicks.jsonl.gz") as file:
        visits = [json.loads(line)[1:] for line in file]
    if form == "w3c":
        yield W3C_FIELDS
    for number, (visitor, path) in enumerate(cycle(visits)):
        day = number // len(visits) + 1
        client = f"11.{day}.{visitor // 250 % 250}.{visitor % 250}"
        if form == "w3c":
            yield f"2026-03-{day:02} 10:00:00 GET {path} - {client} {AGENT.replace(' ', '+')} 200\n"
        elif form == "json":
            fields = {"time_iso8601": f"2026-03-{day:02}T10:00:00Z", "remote_addr": client, "status": "200"}
            yield json.dumps(fields | {"request": f"GET {path} HTTP/1.1", "http_user_agent": AGENT}) + "\n"
        else:
            when = f"{day:02}/Mar/2026:10:00:00 +0000"
            yield f'a.test:80 {client} - - [{when}] "GET {path} HTTP/1.1" 200 9000 "-" "{AGENT}"\n'


def distinct(replay: Path) -> Iterator[str]:
    return (line.replace(" HTTP/", f"/{n} HTTP/") for n, line in enumerate(clicks(replay, "common")))


def measure(log: Path) -> None:
    """Runs in a process of its own, so that the peak of memory is this import's."""
    seconds = []
    for _ in range(2):
        began = time.process_time()
        import_logs(Folder(log.with_suffix("")), Options(logs=[str(log)]), ["http://a.test/"])
        seconds.append(time.process_time() - began)
    print(*seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outside", type=Path)
    parser.add_argument("replay", type=Path)
    arguments = parser.parse_args()
    trials = [
        ("Combined, a real site's traffic repeated", real_traffic(arguments.outside, False), 200_000),
        ("The same, five times as long", real_traffic(arguments.outside, False), 1_000_000),
        ("The same, with new visitors in each repeat", real_traffic(arguments.outside, True), 500_000),
        ("Virtual host, every line a visit", clicks(arguments.replay, "common"), 500_000),
        ("W3C, every line a visit", clicks(arguments.replay, "w3c"), 500_000),
        ("JSON, every line a visit", clicks(arguments.replay, "json"), 500_000),
        ("Virtual host, every line a visit to another URL", distinct(arguments.replay), 500_000),
    ]
    print("| Log | Lines | Lines a second | When counted before | Peak memory (MB) |\n|---|--:|--:|--:|--:|")
    for name, lines, size in trials:
        with tempfile.TemporaryDirectory() as folder:
            log = Path(folder, "access.log")
            with open(log, "w") as file:
                file.writelines(islice(lines, size))
            code = f"from benchmarks.access_logs import *; measure(Path({str(log)!r}))"
            first, again, memory = map(float, subprocess.check_output([sys.executable, "-c", code]).split())
        rates = f"{round(size / first, -3):,.0f} | {round(size / again, -5):,.0f}"
        print(f"| {name} | {size:,} | {rates} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
