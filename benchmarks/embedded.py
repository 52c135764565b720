"""How well content is read from a page's data, on real pages of which only the scripts are kept.

python -m benchmarks.embedded PAGES [--list]

PAGES is the folder that benchmarks.main_text takes.

The rules were chosen on these same pages.
"""

import argparse
import re
from collections import Counter
from statistics import fmean

from benchmarks import real_pages
from scenthound.extract.markup import parse
from scenthound.extract.reading import read_page
from scenthound.outcomes import Outcome


def as_shell(html: str) -> bytes:
    scripts = "".join(script.html for script in parse(html).css("script"))
    return f"<!doctype html><body><div id=root></div>{scripts}".encode(errors="replace")


def overlap(ours: str, theirs: str) -> tuple[float, float]:
    """Precision and recall, by words."""
    found, wanted = (Counter(re.findall(r"\w+", text.lower())) for text in (ours, theirs))
    shared = (found & wanted).total()
    return shared / max(1, found.total()), shared / max(1, wanted.total())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pages")
    parser.add_argument("--list", action="store_true", help="print each page that is read")
    given = parser.parse_args()
    scores, shells = [], 0
    for page in real_pages.load(given.pages)[1]:
        if not page.get("text"):
            continue
        url, headers = page["url"] or "http://site.test/", {"content-type": "text/html; charset=utf-8"}
        read = read_page(as_shell(page["html"]), url, headers)
        shells += read.outcome is Outcome.EMPTY_SHELL
        if read.outcome is Outcome.STORED and read.text:
            scores.append(score := overlap(read.text, page["text"]))
            if given.list:
                print(f"{score[0]:.2f} {score[1]:.2f} {url} {read.text[:120]!r}")
    precision, recall = map(fmean, zip(*scores, strict=True))
    print(f"{len(scores)} read, with precision {precision:.2f} and recall {recall:.2f}; {shells} stay shells")


if __name__ == "__main__":
    main()
