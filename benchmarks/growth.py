"""Time, peak memory and disk of a crawl of N small pages, and of each command on it. It needs Linux.

    python -m benchmarks.growth N [--folder DIR] [--only ROW ...]

With --folder the crawl is kept. If it is there already, the rows that fetch pages are left out.
Memory is the sum over a command's processes. The rows run in order, and the first that needs an index pays
for it.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

from benchmarks.growing_web import TOPIC, GrowingWeb
from benchmarks.tables import print_table

NIGHT = 1000
FETCHING = ("crawl", "nightly")
VIEWS = ("index", "pages", "changes", "search?q=honey", "browse", "keyword?word=queen", "live", "review")


def commands(web, pages, crawl, scratch):
    """Each row's name and command. They are made one by one, as `why` needs the crawl."""
    fetching = ["--out", crawl, "--delay=0", "--allow-private", "--quiet"]
    yield "crawl", ["crawl", web.url(0), "--topic", TOPIC, f"--max-pages={pages}", *fetching]
    yield "judge", ["judge", crawl]
    yield "nightly", ["nightly", f"--max-pages={NIGHT}", *fetching]
    yield "status", ["status", crawl]
    yield "why", ["why", crawl, json.loads((crawl / "manifest.json").read_text())["seeds"][0]]
    yield "sites", ["sites", crawl]
    yield "export", ["export", crawl]
    for form in ("csv", "parquet", "graphml"):
        yield f"export {form}", ["export", crawl, "--format", form]
    for form in ("chunks", "markdown"):
        yield f"export {form}", ["export", crawl, "--corpus", "--format", form]
    yield "export differences", ["export", crawl, "--changed-since=initial"]
    yield "deliver", ["deliver", crawl, "--to", scratch / "delivered"]
    yield "search", ["search", crawl, "honey"]
    yield "teach", ["teach", crawl, "--next=5", "--json"]
    yield "analyze", ["analyze", crawl]
    yield "report", ["report", crawl, "--out", scratch / "report.html"]
    yield "serve", ["serve", crawl, "--port=0"]


def resident(pid):
    """The bytes in memory of a process and its descendants."""
    total = 0
    with suppress(OSError):  # it has just ended
        total = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        for task in Path(f"/proc/{pid}/task").iterdir():
            total += sum(map(resident, (task / "children").read_text().split()))
    return total


def cpu_ticks(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))


def browse(server):
    """Open each view, wait for the work that this sets off, and stop the server."""
    try:
        origin = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
        for _ in range(2):
            for view in VIEWS:
                with urlopen(f"{origin}/{view}") as response:
                    response.read()
            before = -10
            while (now := cpu_ticks(server.pid)) - before > 5:
                before = now
                time.sleep(2)
    finally:
        os.kill(server.pid, signal.SIGTERM)  # `terminate` could reap it, and lose its figures


def measure(words):
    """The command's seconds, CPU seconds and peak megabytes."""
    serves, began, ended, sizes = words[0] == "serve", time.monotonic(), threading.Event(), []

    def watch():
        while not ended.wait(0.25):
            sizes.append(resident(process.pid))

    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            [sys.executable, "-m", "scenthound", *words],
            stdout=subprocess.PIPE if serves else subprocess.DEVNULL,
            stderr=errors,
            text=True,
        ) as process,
    ):
        threading.Thread(target=watch, daemon=True).start()
        if serves:
            browse(process)
        _, status, usage = os.wait4(process.pid, 0)
        ended.set()
        if status:
            errors.seek(0)
            sys.exit(f"{words[0]} failed: {errors.read()}")
    peak = max([usage.ru_maxrss * 1024, *sizes])
    return time.monotonic() - began, usage.ru_utime + usage.ru_stime, peak / 1e6


def megabytes_on_disk(crawl):
    for part in ("segments/*.warc.gz", "segments/*.records", "catalogue*", "frontier*", "**/*"):
        size = sum(path.stat().st_size for path in crawl.glob(part) if path.is_file())
        yield [f"`{part}`", f"{size / 1e6:,.0f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pages", metavar="N", type=int)
    parser.add_argument("--folder", type=Path, help="keep the crawl here, or take it from here")
    parser.add_argument("--only", metavar="ROW", nargs="+", help="run only these rows")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        crawl = arguments.folder or Path(scratch, "crawl")
        left_out = FETCHING if crawl.exists() else ()
        rows = (
            [name, *(f"{figure:,.0f}" for figure in measure(words))]
            for name, words in commands(GrowingWeb(), arguments.pages, crawl, Path(scratch))
            if name not in left_out and name in (arguments.only or [name])
        )
        print_table([f"{arguments.pages:,} pages", "Seconds", "CPU seconds", "Peak MB"], rows)
        print_table(["Files", "MB"], megabytes_on_disk(crawl))


if __name__ == "__main__":
    main()
