"""Main text, headline and date on real pages, and their cost: `python -m benchmarks.main_text PAGES`.

It needs `pip install lightgbm trafilatura`. The classifier is fitted four times, each without a quarter of
the hosts, so that no page is read by a model that knows it.

PAGES is a folder with `pages.jsonl.xz` and its scorer, `score.py`. The pages are about half of four public
sets, which docs/measurements.md credits. Each is read alone, without its site's template. Text F1 counts runs
of four words, and snippet F1 phrases that must and must not be kept. A headline needs the same words, and a
date the same day. The `zyte` set counts the headline as an error, which costs about 0.01, since our text
keeps it. Rules and settings were chosen on three quarters of the hosts.
"""

import argparse
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks.real_pages import fold, load
from scenthound.extract import classifier
from scenthound.extract.reading import read_page
from scenthound.extract.trees import Forest
from scenthound.store.export import iso_time

COLUMNS = {
    "Text F1": ("all", "f1"),
    "`zyte` F1": ("set:zyte", "f1"),
    "Snippet F1": ("all", "snippet_f1"),
    "Headline": ("all", "title"),
    "Date": ("all", "date"),
}


def body_of(page):
    return page["html"].encode(errors="replace")


def answer(page, body):
    url, headers = page["url"] or "http://pages.test/", {"content-type": "text/html; charset=utf-8"}
    read = read_page(body, url, headers, keep_noindex=True)
    date = read.published_at and iso_time(read.published_at, read.published_offset)
    return {"text": read.text, "title": read.headline, "date": date}


def unseen_answers(score, pages):
    from benchmarks.main_text_fit import examples, fit

    known, answers = list(examples(score, pages)), {}
    for part in range(4):
        forest = Forest(fit([example for example in known if fold(example[0]) != part]))
        with patch.object(classifier, "_forest", lambda forest=forest: forest):
            answers |= {page["id"]: answer(page, body_of(page)) for page in pages if fold(page) == part}
    return answers


def print_quality(score, pages):
    unseen = unseen_answers(score, pages)
    rows = {
        "All, each by a model fitted without its host": (pages, unseen),
        "The quarter of the hosts that was held out": ([page for page in pages if fold(page) == 0], unseen),
        "All, by the model that ships": (pages, {page["id"]: answer(page, body_of(page)) for page in pages}),
    }
    print(f"| Pages | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    for name, (chosen, answers) in rows.items():
        results = score.score(chosen, answers)
        print(f"| {name} | {' | '.join(f'{results[group][key]:.3f}' for group, key in COLUMNS.values())} |")
    for group, result in score.score(pages, unseen).items():
        print(
            group,
            *(
                f"{key} {result[key]:.3f}"
                for key in ("precision", "recall", "f1", "snippet_f1")
                if key in result
            ),
        )


def print_cost(pages):
    import trafilatura

    readers = {"Scenthound": answer, "trafilatura": lambda page, _: trafilatura.extract(page["html"])}
    seconds = dict.fromkeys(readers, 0.0)
    for read in readers.values():
        read(pages[0], body_of(pages[0]))  # imports
    for start in range(1, len(pages), 10):  # by turns, so that both meet the same load
        for name, read in readers.items():
            for page in pages[start : start + 10]:
                body, began = body_of(page), time.process_time()
                read(page, body)
                seconds[name] += time.process_time() - began
    for name in readers:
        print(f"{name}: {1000 * seconds[name] / (len(pages) - 1):.1f} ms of CPU a page")
    print(f"Ratio: {seconds['Scenthound'] / seconds['trafilatura']:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--cost", action="store_true", help="measure CPU time instead, on every sixth page")
    options = parser.parse_args()
    score, pages = load(options.pages)
    if options.cost:
        print_cost(pages[::6])
    else:
        print_quality(score, pages)


if __name__ == "__main__":
    main()
