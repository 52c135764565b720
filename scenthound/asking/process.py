"""A run's questions. A process of its own asks them, so neither the judge nor learning holds up a worker.

It reads its pickled `Orders` on standard input. One more byte says that the crawl is over and the rest of
the budget is due. The end of that input ends it, so it never outlives its run. It prints an `Asked`.
"""

import os
import pickle
import sqlite3
import sys
import threading
import time
import traceback
from contextlib import closing, suppress

import msgspec

from scenthound.asking.asker import Asker, GaveUpError
from scenthound.asking.budget import Budget
from scenthound.asking.choose import AnyJudge, for_folders
from scenthound.asking.report import Asked
from scenthound.errors import ScenthoundError
from scenthound.extensions.nightly.folders import within_reach
from scenthound.frontier.contract import Frontier, FrontierUnavailableError, Status
from scenthound.judging.sitting import Sitting
from scenthound.store.segments import segment_names
from scenthound.worker.crawl import Crawl

#: The part of the budget that is spread over the crawl, where answers steer it. The rest is asked at its
#: end, when all pages are there to choose from and to learn about.
EARLY_SHARE = 1 / 3
#: The early questions are all asked by this share of the run, since later ones would steer little.
EARLY_END = 0.8
#: None is asked before so many URLs are finished.
MIN_URLS = 20
#: --judge-time, unless it is given. Half of it without an answer ends the asking too.
CLOSING_SECONDS = 60.0
#: Seconds between looks at the crawl's progress: at first, and once the run has shown itself to be long.
FIRST_LOOK, LONGEST_LOOK = 0.1, 2.0


class Orders(msgspec.Struct):
    """The crawl to ask about, and whom to ask."""

    crawl: Crawl
    judge: AnyJudge

    @property
    def closing_seconds(self) -> float:
        seconds = self.crawl.options.judge_time
        return CLOSING_SECONDS if seconds is None else seconds


def due_by(share_done: float, budget: int, fit_at_end: float) -> int:
    """How many questions are due by now. What a slow judge could not answer at the end comes early."""
    early = max(EARLY_SHARE * budget, budget - fit_at_end)
    return round(early * min(1.0, share_done / EARLY_END))


def share_done(status: Status, seconds: float, max_time: float | None) -> float:
    """Of the pages that the run will request as far as the queue shows, or of its time if that is more."""
    progress = status.progress
    if progress.finished < MIN_URLS:
        return 0.0
    goal = min(progress.budget, progress.spent + progress.queued)
    return max(progress.spent / max(1, goal), seconds / max_time if max_time else 0.0)


class RunAsker:
    """The process's work: some questions while the crawl goes on, and the rest once it is over."""

    def __init__(self, orders: Orders, frontier: Frontier) -> None:
        self._orders, self._crawl, self._frontier = orders, orders.crawl, frontier
        self._options = options = orders.crawl.options
        self._folders = within_reach(frontier, self._crawl.folder)
        self._budget = Budget(self._folders, options.judge_budget, self._crawl.run, frontier)
        self._judge = for_folders(orders.judge, self._folders)
        self._asker = Asker(self._judge, self._budget)

    def close_soon(self) -> None:
        self._asker.hurry(self._orders.closing_seconds, self._orders.closing_seconds / 2)

    def run(self) -> Asked:
        try:
            self._ask_early()
            if self._budget.results().total() < self._budget.limit and self._has_pages():
                with self._sitting() as sitting:  # a new one holds the last pages too
                    self._asker.ask(sitting, self._budget.limit)
        except GaveUpError as error:
            return self._asker.report(str(error))
        return self._asker.report()

    def _ask_early(self) -> None:
        began, sitting = time.monotonic(), None
        try:
            while not self._asker.hurried.wait(
                min(LONGEST_LOOK, FIRST_LOOK + (time.monotonic() - began) / 50)
            ):
                with suppress(FrontierUnavailableError):  # the workers wait for it too
                    due = self._due(time.monotonic() - began)
                    if due > self._budget.results().total() and self._has_pages():
                        sitting = sitting or self._sitting()
                        self._asker.ask(sitting, due)
        finally:
            if sitting:
                sitting.close()

    def _due(self, seconds: float) -> int:
        done = share_done(self._frontier.status(), seconds, self._options.max_time)
        fit = self._orders.closing_seconds / max(1e-3, self._asker.seconds_a_question)
        return due_by(done, self._budget.limit, fit)

    def _has_pages(self) -> bool:
        return any(map(segment_names, self._folders))

    def _sitting(self) -> Sitting:
        return Sitting(self._folders, self._options.redis, self._judge.name)


def _listen(asker: RunAsker) -> None:
    while sys.stdin.buffer.read(1):
        asker.close_soon()
    os._exit(0)


def main() -> int:
    orders: Orders = pickle.load(sys.stdin.buffer)
    try:
        with closing(orders.crawl.connect()) as frontier:
            frontier.open()
            asker = RunAsker(orders, frontier)
            threading.Thread(target=_listen, args=(asker,), daemon=True).start()
            sys.stdout.buffer.write(msgspec.json.encode(asker.run()))
    except (ScenthoundError, OSError, sqlite3.Error) as error:
        print(str(error)[:1000])
        return 1
    except Exception as error:  # the run goes on, and its summary tells of this
        traceback.print_exc()
        print(f"asking failed with {error!r:.1000}")
        return 1
    return 0


if __name__ == "__main__":
    code = main()
    sys.stdout.flush()
    os._exit(code)  # a thread may still wait for the judge, and one holds standard input
