"""Rendering: real builds from npm, and `auto` against `always` and against Crawlee.

    python -m benchmarks.rendering FOLDER [--only builds|speed] [--pages N]

It needs npm and Chromium, and a quiet machine. The apps' packages and Crawlee are installed into FOLDER,
where a later run finds them.

Times include each command's start. Crawlee's adaptive Playwright crawler has the same Chromium, keeps its
pages in memory, and is told which element to wait for.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.rendering import sites
from benchmarks.tables import print_table
from scenthound.fetching.rendering.installed import find_browser
from scenthound.options import Options
from tests.support.commands import SCENTHOUND, exported

CRAWLEE = "crawlee[adaptive-crawler]==1.11.0"
CONCURRENCY = 4
HEADINGS = ["Pages", "Of their words", "Other pages", "Browser", "Seconds", "CPU seconds"]


def timed(command, **keywords):
    """The command's output, whether it started a browser, and its seconds and those of all its processes."""
    cpu, names = {}, set()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        began = time.monotonic()
        child = psutil.Popen(list(map(str, command)), stdout=output, stderr=log, **keywords)
        while child.poll() is None:
            try:  # a browser's processes are not all waited for, so their time has to be read while they live
                for process in (child, *child.children(recursive=True)):
                    cpu[process.pid] = sum(process.cpu_times()[:2])
                    names.add(process.name())
                child.wait(0.1)
            except (psutil.Error, subprocess.TimeoutExpired):
                continue
        seconds = time.monotonic() - began
        output.seek(0), log.seek(0)
        if child.returncode:
            sys.exit(log.read())
        return output.read(), ["yes" if "chrom" in str(names) else "no", seconds, sum(cpu.values())]


def scenthound(served, mode):
    with tempfile.TemporaryDirectory() as out:
        words = ["--render", mode, "--delay", 0, "--host-concurrency", CONCURRENCY, "--max-pages", 10**5]
        _, cost = timed([*SCENTHOUND, "crawl", served.site.url(), "--out", out, *words])
        return cells(served, [row for row in exported(out) if row["outcome"] == "stored"], *cost)


def crawlee(served, folder):
    python = folder / "crawlee" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", CRAWLEE], check=True, capture_output=True)
    # Its first start compiles its modules, which is no part of a crawl.
    subprocess.run([python, "-c", "from crawlee.crawlers import AdaptivePlaywrightCrawler"], check=True)
    peer, browser = Path(__file__).with_name("peer.py"), find_browser(Options()).path
    output, cost = timed([python, "-P", peer, served.site.url(), browser, CONCURRENCY], cwd=folder)
    return cells(served, list(map(json.loads, output.splitlines())), *cost)


def cells(served, rows, browser, seconds, cpu):
    got = {row["url"]: words(row["text"]) for row in rows}
    wanted = {url: words(text) for url, text in served.texts.items()}
    found = sum((own & got.get(url, Counter())).total() for url, own in wanted.items())
    share = found / sum(own.total() for own in wanted.values())
    pages = f"{len(got.keys() & wanted.keys())} of {len(wanted)}"
    return [pages, f"{share:.1%}", len(got.keys() - wanted.keys()), browser, f"{seconds:.1f}", f"{cpu:.1f}"]


def words(text):
    return Counter(re.findall(r"[^\W\d_]+", text))


def builds(folder, _):
    yield "Site", *HEADINGS
    yield "React, with React Router", *scenthound(sites.app(folder, "react", 20), "auto")
    yield "Vue, with `#/` routes", *scenthound(sites.app(folder, "vue", 20), "auto")
    yield "docsify 5", *scenthound(sites.docsify(folder, "docsify"), "auto")
    yield "docsify 4", *scenthound(sites.docsify(folder, "docsify4"), "auto")


def speed(folder, pages):
    yield "Pages that need scripts", "Crawler", *HEADINGS
    static, mixed = sites.mixed(folder, pages, every=0), sites.mixed(folder, pages, every=10)
    for mode in ("never", "auto"):
        yield "None", f"`--render {mode}`", *scenthound(static, mode)
    for mode in ("auto", "always"):
        yield "One in ten", f"`--render {mode}`", *scenthound(mixed, mode)
    yield "One in ten", "Crawlee, adaptive", *crawlee(mixed, folder)


def main():
    parts = {part.__name__: part for part in (builds, speed)}
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.rendering", description=__doc__.partition("\n")[0]
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--pages", type=int, default=300, help="of the sites on which speed is measured")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sites.build(folder := arguments.folder.resolve())
    for name in [arguments.only] if arguments.only else parts:
        rows = parts[name](folder, arguments.pages)
        print_table(next(rows), rows)


if __name__ == "__main__":
    main()
