"""What an answer costs on a large crawl, which is made by repeating a crawl's pages on other hosts.

python -m benchmarks.teaching DIR [--pages 50000]
"""

import argparse
import tempfile
import time
from copy import copy
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import scenthound
from scenthound.judging.sitting import Sitting
from scenthound.outcomes import Outcome
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.segments import SegmentWriter
from scenthound.web.urls import locate

ANSWERS = 20


def enlarge(source: Path, folder: Folder, count: int) -> None:
    with Catalogue([source]) as catalogue:
        pages = [page for page in catalogue.pages() if page.outcome is Outcome.STORED]
        folder.save_manifest(catalogue.manifest)
    writer = SegmentWriter(folder, "benchmark", "benchmark")
    for number, page in enumerate(map(copy, islice(cycle(pages), count))):
        if turn := number // len(pages):
            address = locate(f"http://copy{turn}.test/{page.url.partition('://')[2]}")
            page.url, page.key, page.host = address.url, address.key, address.host
        writer.append(page, None)
        if number % 1000 == 0:
            writer.sync()
    writer.close()
    Catalogue([folder.path]).close()


def timed(job):
    began = time.process_time()
    result = job()
    return time.process_time() - began, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("crawl", type=Path)
    parser.add_argument("--pages", type=int, default=50_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as path:
        enlarge(given.crawl, Folder(path), given.pages)
        with Sitting([Folder(path)]) as sitting:
            first, [question] = timed(lambda: sitting.questions(1))

            def press(url: str, on_topic: bool):
                sitting.answer(url, on_topic)
                return sitting.questions(1)

            presses = []
            for number in range(ANSWERS):
                seconds, [question] = timed(partial(press, question.url, number % 2 == 0))
                presses.append(seconds)
        quick, _ = timed(lambda: scenthound.open(path).teach(no=question.url, quick=True))
    print(f"| Of {given.pages:,} pages | CPU seconds |\n|---|--:|")
    print(f"| The first question | {first:.1f} |")
    print(f"| An answer, with the next question | {median(presses):.1f}, at most {max(presses):.1f} |")
    print(f"| `--no URL --quick` | {quick:.1f} |")


if __name__ == "__main__":
    main()
