"""Traffic and storage of `--contexts-only`, and Chauhan and Sharma's five measures.

python -m benchmarks.contexts REPLAY

The encyclopedia is served as one static site that honours Range and does not compress.

Each row of the first table compares --contexts-only with a full breadth-first crawl of the same site. Traffic
is the responses' bodies, sitemap included, and storage is the folder's segments.

The five measures are means over five meanings of keywords. A page is relevant if it is in the meaning's
categories. The harvest ratio is the relevant share of the documents downloaded, and precision that of the
results offered for the keyword. The keyword-only crawl starts from the twenty best pages for the keyword. The
context is chosen by three words, without a look at the groups. The cost of gathering the TOCs is paid once
for all keywords, and is not counted.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import threading
import time
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean, median
from urllib.parse import unquote, urlsplit

from benchmarks import articles
from benchmarks.tables import print_table
from scenthound.contexts.matcher import Matcher
from scenthound.contexts.publishing import publish_tocs
from scenthound.contexts.toc import toc_name
from scenthound.store.catalogue import Catalogue
from scenthound.store.search import Filters
from scenthound.store.search_index import update_index

START = "/wiki/Science"
SMALL_BUDGET, TASK_BUDGET = 500, 100
ASTRONOMY = ("Science.Physics.The_Planets", "Science.Physics.Space")
#: A keyword, what a user might type for its meaning, and the categories that then count as relevant.
TASKS = [
    ("mercury", "planet sun orbit", ASTRONOMY),
    ("mercury", "metal element chemical", ("Science.Chemistry",)),
    ("cell", "organisms protein dna", ("Science.Biology",)),
    ("ring", "planet moons orbit", ASTRONOMY),
    ("bank", "money currency economy", ("Business_Studies",)),
]


class Site(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, pages):
        super().__init__(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.pages = {unquote(page.path): page.html for page in pages}
        listed = "".join(f"<url><loc>{self.origin}{escape(page.path)}</loc></url>" for page in pages)
        self.sitemap = {"/sitemap.xml": f"<urlset>{listed}</urlset>".encode()}
        self.sitemap["/robots.txt"] = f"Sitemap: {self.origin}/sitemap.xml\n".encode()
        self.files, self.sent = self.pages, []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        pass  # a crawler that has read enough hangs up

    def crawl(self, out, *words):
        """The bytes of the responses' bodies, the documents among them, and the bytes stored."""
        self.sent = []
        command = [sys.executable, "-m", "scenthound", "crawl", "--out", out, "--delay", 0, *words]
        done = subprocess.run([*map(str, command), "--host-concurrency", "4"], capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        documents = [path for path, _ in self.sent if path in self.pages]
        stored = sum(file.stat().st_size for file in (out / "segments").iterdir())
        return sum(size for _, size in self.sent), documents, stored


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path = unquote(self.path)
        body = whole = self.server.files.get(path, b"")
        part = re.fullmatch(r"bytes=0-(\d+)", self.headers.get("Range", ""))
        self.send_response(404 if not whole else 206 if part else 200)
        if whole and part:
            body = whole[: int(part[1]) + 1]
            self.send_header("Content-Range", f"bytes 0-{len(body) - 1}/{len(whole)}")
        self.send_header(
            "Content-Type", f"text/{'html' if path in self.server.pages else 'plain'}; charset=utf-8"
        )
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.server.sent.append((path, len(body)))
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def published(pages, folder):
    """The TOC files that `scenthound toc` writes for the site, by path."""
    folder.mkdir()
    for number, page in enumerate(pages):
        (folder / f"{number}.html").write_bytes(page.html)
    publish_tocs(folder)
    return {toc_name(unquote(page.path)): (folder / f"{n}.TOC").read_bytes() for n, page in enumerate(pages)}


def savings(site, tocs, scratch):
    sites = {
        "Plain site": site.pages,
        f"Plain site, {SMALL_BUDGET} pages": site.pages,
        "With a sitemap": site.pages | site.sitemap,
        "With a sitemap and TOC files": site.pages | site.sitemap | tocs,
    }
    rows, full = [], {}
    for number, (name, site.files) in enumerate(sites.items()):
        budget = SMALL_BUDGET if "pages" in name else 10**6
        words = [site.origin + START, "--order", "bfs", "--max-pages", budget]
        like = (budget, "/sitemap.xml" in site.files)
        if like not in full:
            full[like] = site.crawl(scratch / f"full{number}", *words)
        traffic, documents, stored = site.crawl(scratch / f"tocs{number}", *words, "--contexts-only")
        with Catalogue([scratch / f"tocs{number}"]) as catalogue:
            count = catalogue.outcomes()["context-only"]
        sizes = [
            f"{a / 1e6:.1f} of {b / 1e6:.1f} MB, {a / b:.1%}"
            for a, b in zip((traffic, stored), full[like][::2], strict=True)
        ]
        rows.append([name, f"{count:,} of {len(set(full[like][1])):,}", f"{len(documents):,}", *sizes])
    print_table(["Site", "TOCs, of pages", "Documents requested", "Traffic", "Storage"], rows)
    return scratch / f"tocs{number}"


def results(path, keyword, context=""):
    """The paths that a user is offered, and the CPU time of a search among them."""
    with Catalogue([path]) as catalogue:
        update_index(catalogue)
        matcher = Matcher(catalogue)
        filters = Filters(keys=matcher.context(keyword, context).keys if context else None)
        times = []
        for _ in range(5):
            began = time.process_time()
            matcher.search.find(keyword, filters)
            times.append(1000 * (time.process_time() - began))
        urls = [hit.url for hit in matcher.search.find(keyword, filters, limit=10**6).hits]
    return urls, median(times)


def five_measures(site, pages, gathered, scratch):
    labels = {unquote(page.path): page.labels for page in pages}
    site.files = site.pages
    rows = {}
    for number, (keyword, context, wanted) in enumerate(TASKS):

        def share(places, wanted=wanted):
            paths = [unquote(urlsplit(place).path) if "://" in place else place for place in places]
            return mean(any(label.startswith(wanted) for label in labels[path]) for path in paths)

        def note(name, crawled, found):
            traffic, documents, stored = crawled
            row = (len(documents), share(documents), share(found[0]), stored / 1e6, found[1], traffic / 1e6)
            rows.setdefault(name, []).append(row)

        # It is given the start that a search engine would: the twenty best pages for the keyword.
        out, seeds = scratch / f"keyword{number}", results(gathered, keyword)[0][:20]
        crawled = site.crawl(out, *seeds, "--topic", keyword, "--max-pages", TASK_BUDGET)
        note(f"Keyword only: `--topic`, {TASK_BUDGET} pages", crawled, results(out, keyword))
        out = gathered / "more" / f"context{number}"
        crawled = site.crawl(out, "--keyword", keyword, "--context", context, "--max-pages", TASK_BUDGET)
        note(f"`--keyword --context`, {TASK_BUDGET} pages", crawled, results(out, keyword))
        found = results(gathered, keyword, context)
        crawled = site.crawl(scratch / f"links{number}", *found[0], "--max-depth", 0)
        note("The context's links, all fetched", crawled, found)
    formats = ["{:.0f}", "{:.2f}", "{:.2f}", "{:.1f} MB", "{:.0f} ms", "{:.1f} MB"]
    header = ["Crawl", "Documents", "Harvest ratio", "Precision", "Storage", "Search time", "Traffic"]
    means = {name: map(mean, zip(*tasks, strict=True)) for name, tasks in rows.items()}
    print_table(header, [[name, *map(str.format, formats, row)] for name, row in means.items()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay")
    pages = articles.load(parser.parse_args().replay)
    with tempfile.TemporaryDirectory() as name, Site(pages) as site:
        scratch = Path(name)
        tocs = published(pages, scratch / "site")
        share = sum(map(len, tocs.values())) / sum(map(len, site.pages.values()))
        print(f"TOC files are {share:.1%} of their documents.\n")
        five_measures(site, pages, savings(site, tocs, scratch), scratch)
        site.shutdown()


if __name__ == "__main__":
    main()
