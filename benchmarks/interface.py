"""How long each page of the web interface takes to answer, on a crawl of 40,000 pages.

python -m benchmarks.interface REPLAY [--folder DIR]

The crawl is a sample of the replay's manuals, stored many times over on different hosts, and a week of
nights. Making and indexing it takes minutes; with --folder it is kept for the next time.
"""

import argparse
import json
import lzma
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import cycle
from pathlib import Path
from statistics import median
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import msgspec
from msgspec.structs import replace

from benchmarks.tables import print_table
from scenthound.crawl.build_topic import build_topic
from scenthound.extract.reading import read
from scenthound.frontier.connect import connect
from scenthound.frontier.contract import Entry
from scenthound.judging.answers import Answers
from scenthound.judging.judge_crawl import Occasion, new_judging, store_draft
from scenthound.options import Options
from scenthound.outcomes import Outcome
from scenthound.records import Exchange, Record
from scenthound.relevance.judge import judge_pages
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder, Manifest
from scenthound.store.judgment_draft import Draft
from scenthound.store.judgments import MODEL
from scenthound.store.search_index import update_index
from scenthound.store.segments import SegmentWriter
from scenthound.store.term_counts import update_counts
from scenthound.text.terms import count_page
from scenthound.web.urls import locate

TOPIC = "device drivers, hardware and networking"
SAMPLE, COPIES, NIGHTS, REVISITS, REPEATS = 1600, 25, 7, 400, 7
DAY, START = 86_400, 1_767_225_600
HEADERS = {"content-type": "text/html; charset=utf-8"}


def sample(replay):
    """Each page's record and response."""
    with lzma.open(replay / "data" / "manuals.jsonl.xz") as lines:
        pages = random.Random(0).sample(list(lines), SAMPLE)
    for page in map(json.loads, pages):
        body = re.sub(r"@@(\d+)@@", r"http://manual\1.copy0.test", page["html"]).encode()
        address = locate(f"http://manual{page['host']}.copy0.test{page['path']}")
        record = Record(*address[:3], Outcome.STORED, "initial", START, status=200, size=len(body))
        read(record, body, HEADERS)
        count_page(record)
        headers = [(name.encode(), value.encode()) for name, value in HEADERS.items()]
        yield record, Exchange(record.url, [], 200, "OK", headers, body)


def copy_of(page, number):
    url, key, host, *_ = locate(page.url.replace(".copy0.", f".copy{number}.", 1))
    return replace(page, url=url, key=key, host=host, fetched_at=START - number * DAY)


def revisit(page, night, chance):
    run, now, luck = f"night-{night}", START + night * DAY, chance.random()
    if luck < 0.2:
        text = page.text.replace(" the ", " a ", 5)
        return replace(page, run=run, fetched_at=now, text=text, content_hash=run, changed=True)
    outcome = Outcome.UNCHANGED if luck < 0.9 else Outcome.HTTP_ERROR if luck < 0.98 else Outcome.GONE
    return Record(page.url, page.key, page.host, outcome, run, now)


def make_crawl(replay, folder):
    """The sample is judged, and each copy gets its original's judgment."""
    description, chance = build_topic(Options(topic=TOPIC)), random.Random(0)
    folder.path.mkdir(parents=True, exist_ok=True)
    with closing(SegmentWriter(folder, "benchmark", "benchmark")) as writer:
        originals = []
        for page, exchange in sample(replay):
            writer.append(page, exchange)
            originals.append(page)
        judged = {one.key: one for one in judge_pages(originals, description)}
        judgments = dict(judged)
        for number in range(1, COPIES):
            for page in originals:
                writer.append(copy := copy_of(page, number))
                judgments[copy.key] = judged[page.key]
            writer.sync()
        for night in range(1, NIGHTS + 1):
            for page in chance.sample(originals, REVISITS):
                writer.append(revisit(copy_of(page, night), night, chance))
    run, topic = f"night-{NIGHTS}", msgspec.to_builtins(description)
    with closing(connect(path=folder.frontier_path)) as frontier:
        frontier.open("benchmark")
        frontier.begin_run(run, 1000)
        queued = [locate(f"http://manual0.copy{n % COPIES}.test/queued/{n}") for n in range(SAMPLE * COPIES)]
        frontier.add([Entry(one.key, one.host, one.url) for one in queued])
    seeds, settings = [originals[0].url], {"topic": TOPIC}
    folder.save_manifest(Manifest("benchmark", 0.0, run=run, seeds=seeds, settings=settings, topic=topic))
    with Catalogue([folder.path]) as catalogue:
        draft = Draft(catalogue)
        draft.put((key, one.relevance, MODEL, one.evidence) for key, one in judgments.items())
        judging = new_judging(catalogue, Occasion(), Answers(catalogue, []), draft.originals)
        store_draft(draft, judging, [folder], [folder])


class Server:
    """`scenthound serve`, and the time that it takes to answer."""

    def __init__(self, process):
        self._process = process
        self._origin = re.search(r"http://[\d.:]+", process.stdout.readline())[0]

    def ask(self, path, form=None):
        """A post's redirect is followed."""
        request = Request(
            f"{self._origin}/{path}",
            None if form is None else urlencode(form).encode(),
            {"Origin": self._origin},
        )
        with urlopen(request) as response:
            return response.read()

    def json(self, name, **query):
        return json.loads(self.ask(f"{name}.json?{urlencode(query)}"))

    def milliseconds(self, path, form=None):
        began = time.perf_counter()
        self.ask(path, form)
        return 1000 * (time.perf_counter() - began)

    def cpu_seconds(self):
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def settle(self):
        """Wait until it has done what it does in the background."""
        while True:
            before = self.cpu_seconds()
            time.sleep(1)
            if self.cpu_seconds() - before < 0.05:
                return


def requests(path):
    """By the name of each row, its pages."""
    with Catalogue([path]) as catalogue:
        update_counts(catalogue)
        update_index(catalogue)
        keys = [key for (key,) in catalogue.db.execute("SELECT key FROM urls ORDER BY key LIMIT 400")]
        pages = sorted(map(catalogue.page, keys), key=lambda page: page.size)
        changed = "SELECT url FROM visits JOIN urls USING (key) WHERE event = 'changed' LIMIT ?"
        edited = [url for (url,) in catalogue.db.execute(changed, (REPEATS,))]
    narrowed = {"site": "copy3.test", "language": "en", "since": "2025-01-01", "show": "in"}
    return {
        "First page": ["index"] * REPEATS,
        "All pages": ["pages"] * REPEATS,
        "Their last page": ["pages?page=1990"] * REPEATS,
        "Narrowed four ways": [f"pages?{urlencode(narrowed)}"] * REPEATS,
        "Changes": ["changes"] * REPEATS,
        "A run's pages": [f"pages?run={run}" for run in ("initial&event=new", "night-3&event=changed")] * 3,
        "Differences": [f"difference?{urlencode({'url': url})}" for url in edited],
        "Documents of every size": [
            f"document?{urlencode({'url': page.url, 'q': 'device'})}" for page in [*pages[::10], pages[-1]]
        ],
        "Search": [f"search?q={words}" for words in ("device", "file+system", "%22memory+barrier%22")] * 2,
        "Keywords": ["browse"] * REPEATS,
        "A keyword's contexts": ["keyword?word=memory"] * REPEATS,
        "Live": ["live"] * REPEATS,
        "Review": ["review"] * REPEATS,
    }


def row(server, name, paths, forms=None):
    """The first request, and the others once the work that it set off is done."""
    times, cpu = [], []
    for path in paths:
        form, before = forms and next(forms), server.cpu_seconds()
        times.append(server.milliseconds(path, form))
        cpu.append(1000 * (server.cpu_seconds() - before))
        if forms or len(times) == 1:
            server.settle()
    figures = (times[0], median(times[1:]), max(times[1:]), median(cpu[1:]))
    return [name, *(f"{value:,.0f}" for value in figures)]


def rows(server, pages):
    yield from (row(server, name, paths) for name, paths in pages.items())
    answers = (
        {"url": server.json("review")["question"]["url"], "answer": one} for one in cycle(["yes", "no"])
    )
    yield row(server, "An answer, up to the next question", ["answer"] * REPEATS, answers)
    for _ in range(REPEATS):
        server.ask("undo", {})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", type=Path)
    parser.add_argument("--folder", type=Path, help="keep the crawl here, or take it from here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Folder(arguments.folder or scratch)
        if not folder.has_crawl():
            make_crawl(arguments.replay, folder)
        pages = requests(folder.path)
        command = [sys.executable, "-m", "scenthound", "serve", folder.path, "--port=0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                header = ["Page", "First visit, ms", "Median after it", "Slowest", "Median CPU"]
                print_table(header, rows(Server(process), pages))
            finally:
                process.terminate()


if __name__ == "__main__":
    main()
