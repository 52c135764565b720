"""Menczer's study on the replay encyclopedia, and how the analysis's cost grows with a crawl's pages.

python -m benchmarks.decay study REPLAY [--keep DIR]
python -m benchmarks.decay growth

The study takes 100 random pages as sources, crawls to depth 3, and has the editors' categories as labels. The
hosts are addresses, so it has no fits by domain. `growth` measures the worst case: generated webs in which
each of 100 sources reaches every page.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np

from benchmarks.replay import free_port, served
from benchmarks.tables import print_table
from scenthound.analysis.distances import PAPER_LIMITS, links_of
from scenthound.analysis.sources import Sources
from scenthound.analysis.wording import p_value, with_error
from scenthound.extract.reading import read
from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder, Manifest
from scenthound.store.segments import SegmentWriter
from scenthound.text.tfidf import Frequencies
from scenthound.web.urls import link_to
from tests.support.commands import SCENTHOUND

SOURCES = 100


def analyze(folder, *words):
    """The figures, and the command's seconds, CPU seconds and peak megabytes."""
    began = time.monotonic()
    process = subprocess.Popen([*SCENTHOUND, "analyze", folder, "--json", *words], stdout=subprocess.PIPE)
    figures = json.load(process.stdout)
    _, _, usage = os.wait4(process.pid, 0)
    return figures, time.monotonic() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def choose_sources(labels):
    """Labelled pages with enough links and no copy among them, at random but always the same."""
    with open(labels, newline="") as file:
        urls = list(dict.fromkeys(row["url"] for row in csv.DictReader(file)))
    random.Random(0).shuffle(urls)
    sources, opener = {}, build_opener(ProxyHandler({}))
    while len(sources) < SOURCES:
        link = link_to(urls.pop())
        page = Record(link.url, link.key, link.host, Outcome.STORED, "", 0)
        with opener.open(link.url) as response:
            read(page, response.read(), {"content-type": "text/html"})
        words = set(page.text.split())
        is_copy = any(len(words & other) > len(words | other) / 2 for other in sources.values())
        if len(links_of(page)) >= PAPER_LIMITS.min_links and not is_copy:
            sources[link.url] = words
    return list(sources)


def study(replay, scratch):
    labels, seeds = scratch / "encyclopedia-labels.csv", scratch / "sources.txt"
    with served(replay, "encyclopedia", scratch, free_port()) as log:
        seeds.write_text("\n".join(choose_sources(labels)))
        log.write_text("")
        words = ["crawl", "--study", "--seeds", seeds, "--out", scratch / "study", "--delay", "0"]
        subprocess.run([*SCENTHOUND, *words], check=True, stdout=sys.stderr)
    requests = Counter(tuple(line.split("\t")[1:3]) for line in log.read_text().splitlines())
    found, seconds, cpu, megabytes = analyze(scratch / "study", "--labels", labels)

    print_table(["Figure", "Encyclopedia", "Paper"], beside_the_paper(found))
    print("| Depth | Pages | delta | sigma | lambda |\n|---|---|---|---|---|")
    for level in found["levels"]:
        print("| {depth} | {pages:,.0f} | {delta:.2f} | {sigma:.4f} | {lambda:.1f} |".format(**level))
    print()
    for verdict in found["verdicts"]:
        print("{conjecture}. {claim}: {finding} ({reason}).".format(**verdict))
    print(f"\nSuggested depth: {found['suggested_depth']}. {' '.join(found['notes'])}")
    print(f"URLs requested more than once: {sum(times > 1 for times in requests.values())}.")
    print(f"The analysis took {seconds:.1f} s ({cpu:.1f} s of CPU) and {megabytes:,.0f} MB.")
    print(f"During a crawl, comparing a page with its source takes {running_cost(scratch / 'study'):.2f} ms.")


def running_cost(folder):
    """Milliseconds of CPU a page, with the pages in the order of their fetching."""
    frequencies, seconds = Frequencies(), 0
    sources = Sources(frequencies)
    with Catalogue([folder]) as catalogue:
        for page in catalogue.pages():
            frequencies.add(page.terms)
            if page.depth == 0:
                sources.remember(page.source, page.terms)
            began = time.process_time()
            sources.similarity(page.source, page.terms)
            seconds += time.process_time() - began
    return 1000 * seconds / frequencies.pages


def beside_the_paper(found):
    relevance = found["relevance"]

    def parameter(fit, name):
        return with_error(fit[name], fit[f"{name}_error"]) if fit else "no fit"

    def correlation(figures):
        return f"{figures['r']:.2f} ({p_value(figures['p'])})"

    critical = relevance["critical_distance"]
    return [
        ("Sources", f"{found['sources']}", "100"),
        ("Pages", f"{found['pages']:,}", "376,483"),
        ("r of sigma and delta", correlation(found["correlation"]), "-0.76 (p < 0.0001)"),
        ("Noise level", with_error(found["noise"], found["noise_error"]), "0.0318 ± 0.0006"),
        ("a1", parameter(found["fit"], "a1"), "1.8"),
        ("a2", parameter(found["fit"], "a2"), "0.6"),
        *((f"Free floor: {name}", parameter(found["floor_fit"], name), "") for name in ("floor", "a1", "a2")),
        ("r of lambda and delta", correlation(relevance["correlation"]), "-0.1 (p = 0.09)"),
        ("a3", parameter(relevance["fit"], "a3"), "1,000"),
        ("a4", parameter(relevance["fit"], "a4"), "0.002"),
        ("a5", parameter(relevance["fit"], "a5"), "5.5"),
        *(
            (f"Weighted: {name}", parameter(relevance["weighted_fit"], name), "")
            for name in ("a3", "a4", "a5")
        ),
        ("Critical distance", f"{critical:.1f}" if critical else "none", "4 to 5"),
        ("Random crawler's gain", f"{relevance['gain']:.0%} on average", "50% to 1,000%"),
    ]


def generate(folder, size):
    """500 Zipf-distributed words and 60 random links a page, so that every source reaches most pages."""
    rng = np.random.default_rng(0)
    links = [link_to(f"http://site{page % 100}.test/{page}") for page in range(size)]
    folder.path.mkdir()
    folder.save_manifest(
        Manifest("id", 0, seeds=[link.url for link in links[:SOURCES]], settings={"order": "bfs"})
    )
    writer = SegmentWriter(folder, "generator", "")
    for link in links:
        page = Record(link.url, link.key, link.host, Outcome.STORED, "1", 0, status=200)
        page.terms = Counter(f"w{rank}" for rank in (rng.zipf(1.15, 500) % 200_000).tolist())
        page.links = [links[target] for target in set(rng.integers(size, size=60).tolist())]
        writer.append(page)
    writer.close()


def growth(scratch):
    print("| Pages | Mean P(3) | CPU seconds | Peak MB |\n|---|---|---|---|")
    for size in (2_500, 5_000, 10_000, 20_000):
        folder = Folder(scratch / str(size))
        generate(folder, size)
        found, _, cpu, megabytes = analyze(folder.path)
        print(
            f"| {size:,} | {found['levels'][-1]['pages']:,.0f} | {cpu:.1f} | {megabytes:,.0f} |", flush=True
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    trials = parser.add_subparsers(dest="trial", required=True)
    trials.add_parser("growth").set_defaults(keep=None)
    on_replay = trials.add_parser("study")
    on_replay.add_argument("replay", type=Path, metavar="REPLAY")
    on_replay.add_argument(
        "--keep", type=Path, metavar="DIR", help="a new folder for the crawl and its labels"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = arguments.keep or Path(temporary)
        study(arguments.replay, scratch) if arguments.trial == "study" else growth(scratch)


if __name__ == "__main__":
    main()
