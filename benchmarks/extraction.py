"""Main text: Scenthound's extractor against trafilatura, on three documentation sites.

    python -m benchmarks.extraction /usr/share/doc

needs Debian's python3-doc, postgresql-doc and git-doc, and `pip install trafilatura`. The right answer for
a page is what its generator marks as content. Precision and recall count words, and are means over pages.

That favours an extractor that reads the marks, and Scenthound's was developed with these sites at hand, so
each site is also run with the marks removed.
"""

import argparse
import random
import re
import time
from collections import Counter
from pathlib import Path
from statistics import mean

import trafilatura
from selectolax.lexbor import LexborHTMLParser

from scenthound.extract.reading import read
from scenthound.outcomes import Outcome
from scenthound.records import Record

#: The site's pages, its content, and what is not content within that.
SITES = {
    "Python": ("python3.*/html/**/*.html", "[role=main]", ".headerlink"),
    "PostgreSQL": ("postgresql-doc-*/html/*.html", "body", ".navheader, .navfooter"),
    "Git": ("git-doc/**/*.html", "body", "#footer"),
}
HINTS = re.compile(rb"""\s(?:class|id|role)=(?:"[^"]*"|'[^']*')""")


def scenthound(body):
    record = Record("http://docs.test/page", 0, "docs.test", Outcome.STORED, "", 0)
    read(record, body, {"content-type": "text/html; charset=utf-8"})
    return record.text


EXTRACTORS = {
    "Scenthound": scenthound,
    "trafilatura": lambda body: trafilatura.extract(body, include_comments=False) or "",
}


def words(text):
    return Counter(re.findall(r"\w+", text.lower()))


def expected(body, content, furniture):
    tree = LexborHTMLParser(body)
    for node in tree.css(f"script, style, noscript, {furniture}"):
        node.decompose(recursive=False)
    for node in tree.css("p, div, li, dt, dd, td, th, pre, br, h1, h2, h3, h4, h5, h6"):
        node.insert_before(" ")
        node.insert_after(" ")
    root = tree.css_first(content)
    return words(root.text()) if root else Counter()


def measure(extract, pages):
    extract(pages[0][0])  # imports and caches
    began = time.process_time()
    texts = [extract(body) for body, _ in pages]
    seconds = time.process_time() - began
    pairs = [(words(text), right) for text, (_, right) in zip(texts, pages, strict=True)]
    precision = mean((found & right).total() / (found.total() or 1) for found, right in pairs)
    recall = mean((found & right).total() / right.total() for found, right in pairs)
    return f"{precision:.3f} | {recall:.3f} | {1000 * seconds / len(pages):.1f}"


def sample(folder, site, size):
    pattern, content, furniture = SITES[site]
    paths = sorted({path.resolve() for path in folder.glob(pattern)})
    if not paths:
        raise SystemExit(f"no {pattern} under {folder}")
    bodies = [path.read_bytes() for path in random.Random(0).sample(paths, min(size, len(paths)))]
    return [(body, right) for body in bodies if (right := expected(body, content, furniture))]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the packages are, such as /usr/share/doc")
    parser.add_argument("--pages", type=int, default=100, help="a seeded sample of this many from each site")
    options = parser.parse_args()
    print("| Site | Markup | Extractor | Precision | Recall | CPU ms a page |\n|---|---|---|--:|--:|--:|")
    for site in SITES:
        pages = sample(options.folder, site, options.pages)
        stripped = [(HINTS.sub(b"", body), right) for body, right in pages]
        for markup, version in (("as published", pages), ("no class, id or role", stripped)):
            for name, extract in EXTRACTORS.items():
                print(f"| {site} | {markup} | {name} | {measure(extract, version)} |", flush=True)


if __name__ == "__main__":
    main()
