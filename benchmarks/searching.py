"""What --search gains on a real MediaWiki: `python -m benchmarks.searching REPLAY`.

Each topic is crawled three ways: from the wiki's article on it, from the first search's results alone, and
with --search, which asks again. It needs PHP and MediaWiki. The wiki is installed in --folder once, and keeps
the pages that it has rendered.

The figure is the share of a topic's articles that were fetched, on a budget of 1.5 times their number. This
wiki's own search wants every word as it is written and does not rank its results, so it gains least where the
articles seldom use the topic's name.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import mean
from urllib.parse import unquote, urlsplit

import scenthound

#: The words, the label of the relevant articles, and the article on the topic.
TOPICS = [
    ("birds, their plumage, nests and migration", "Science.Biology.Birds", "Bird"),
    ("mammals", "Science.Biology.Mammals", "Mammal"),
    ("plants, flowers and trees", "Science.Biology.Plants", "Plant"),
    ("insects, reptiles and fish", "Science.Biology.Insects_Reptiles_and_Fish", "Insect"),
    ("dinosaurs", "Science.Biology.Dinosaurs", "Dinosaur"),
    ("history: wars, kings and empires", "History", "14th_century"),
    ("geography: countries, cities and rivers", "Geography", "Geography"),
]
ADDRESS = ("127.1.0.19", 18419)
ORIGIN = "http://{}:{}".format(*ADDRESS)
#: Serves the API too, and removes links that leave this machine.
ROUTER = r"""<?php
$path = parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
unset($_SERVER['HTTP_ACCEPT_ENCODING']);
if ($path == '/api.php' || $path == '/opensearch_desc.php') return false;
if (!str_starts_with($path, '/wiki/') && $path != '/index.php') { http_response_code(404); return true; }
$kept = __DIR__ . '/kept/' . md5($_SERVER['REQUEST_URI']);
if (is_file($kept)) { readfile($kept); return true; }
ob_start(function ($page) use ($kept) {
    header_remove('Content-Length');
    $page = preg_replace('~href="(https?:)?//(?!127\.)[^"]*"~', '', $page);
    if (http_response_code() == 200 && str_contains($page, '</html>')) file_put_contents($kept, $page);
    return $page;
});
$_SERVER['SCRIPT_NAME'] = '/index.php';
require __DIR__ . '/index.php';
"""


@contextmanager
def served(wiki, articles, root):
    if not root.exists():
        wiki.install(root, ORIGIN, articles)
        (root / "kept").mkdir()
        subprocess.run(["php", "maintenance/rebuildtextindex.php"], cwd=root, check=True, capture_output=True)
    (root / "router.php").write_text(ROUTER)
    command = ["php", "-d", "opcache.enable_cli=1", "-S", "{}:{}".format(*ADDRESS), "router.php"]
    quiet, environment = subprocess.DEVNULL, os.environ | {"MW_INSTALL_PATH": str(root)}
    with subprocess.Popen(command, cwd=root, env=environment, stdout=quiet, stderr=quiet) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), socket.create_connection(ADDRESS):
                    break
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


def share_found(relevant, out, urls, **options):
    crawl = scenthound.crawl(urls, out=out, delay=0, scope="site", without="judging", quiet=True, **options)
    found = {unquote(urlsplit(page.url).path) for page in crawl.pages()}
    return len(found & relevant) / len(relevant), crawl.summary.counters.get("searches", 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay", help="the folder of the replay webs")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir()) / "searching-wiki")
    parser.add_argument("--times", type=float, default=1.5, help="the budget, over the topic's articles")
    arguments = parser.parse_args()
    sys.path.insert(0, arguments.replay)
    import wiki

    articles, rows = wiki.articles(), []
    print("| Topic | Articles | From its article | First search | Asking again | More queries |")
    print("|---|---|---|---|---|---|")
    with served(wiki, articles, arguments.folder):
        for topic, label, article in TOPICS:
            relevant = {
                path for path, page in articles.items() if any(one.startswith(label) for one in page.labels)
            }
            options = {"topic": topic, "max_pages": round(arguments.times * len(relevant))}
            with tempfile.TemporaryDirectory() as out:
                again, queries = share_found(
                    relevant, f"{out}/again", [], search=f"{ORIGIN}/api.php", **options
                )
                seeds = json.loads(Path(out, "again", "manifest.json").read_text())["seeds"]
                others = [
                    share_found(relevant, f"{out}/{number}", urls, **options)[0]
                    for number, urls in enumerate(([f"{ORIGIN}/wiki/{article}"], seeds))
                ]
            rows.append([*others, again])
            shares = " | ".join(f"{share:.2f}" for share in rows[-1])
            print(f"| {topic} | {len(relevant)} | {shares} | {queries:.0f} |", flush=True)
    print("| Mean | |", " | ".join(f"{mean(column):.2f}" for column in zip(*rows, strict=True)), "| |")


if __name__ == "__main__":
    main()
