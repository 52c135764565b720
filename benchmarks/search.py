"""How long a search takes, with its count and twenty snippets, at one and at ten times the pages.

python -m benchmarks.search REPLAY
"""

import argparse
import random
import tempfile
import time
from pathlib import Path
from statistics import median
from urllib.parse import unquote

from benchmarks import articles
from benchmarks.tables import print_table
from scenthound.store.catalogue import Catalogue
from scenthound.store.search import Filters, Search
from scenthound.store.search_index import update_index

COMMON = ["world", "time", "war", "first", "new city", "history of the world", "use"]
PHRASES = ['"black hole"', '"world war"', '"united states"', '"lord of the rings"', '"solar system" -film']
FILTERS = [Filters(site="site7.test"), Filters(since="1970-03-01", until="1970-05-01")]


def searches(pages):
    titles = [unquote(page.path).rpartition("/")[2].replace("_", " ") for page in pages]
    return {
        "100 articles' titles": [(title, None) for title in random.Random(0).sample(titles, 100)],
        "The commonest words": [(words, None) for words in COMMON],
        "The same, by site or date": [(words, filters) for words in COMMON for filters in FILTERS],
        "Phrases": [(words, None) for words in PHRASES],
    }


def milliseconds(catalogue, words, filters):
    """CPU time, which other jobs on the machine disturb least. The median of three."""
    times = []
    for _ in range(3):
        began = time.process_time()
        Search(catalogue).find(words, filters)
        times.append(1000 * (time.process_time() - began))
    return median(times)


def measure(pages, copies):
    with tempfile.TemporaryDirectory() as scratch:
        path = articles.store(pages, Path(scratch) / "crawl", copies)
        with Catalogue([path]) as catalogue:
            began = time.process_time()
            update_index(catalogue)
            indexing = time.process_time() - began
            column = {}
            for name, asked in searches(pages).items():
                times = [milliseconds(catalogue, *search) for search in asked]
                column[name] = f"{median(times):.0f} ms, at most {max(times):.0f}"
        size = (path / "catalogue.sqlite").stat().st_size
    return column | {"Indexing, once": f"{indexing:.0f} s, {size / 1e6:.0f} MB"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("replay")
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10])
    arguments = parser.parse_args()
    pages = articles.load(arguments.replay)
    columns = [measure(pages, copies) for copies in arguments.copies]
    header = ["Search (median)", *(f"{len(pages) * copies:,} pages" for copies in arguments.copies)]
    print_table(header, [[name, *(column[name] for column in columns)] for name in columns[0]])


if __name__ == "__main__":
    main()
