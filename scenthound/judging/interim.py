"""Judgings while a long run goes on. Each is a process of its own, which holds up no worker.

The process reads its `Orders` on standard input. The end of that input ends it, so it never outlives its run.
"""

import os
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec

from scenthound.errors import ScenthoundError
from scenthound.judging.judge_crawl import Occasion, judge_crawl
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.judged import has_final_scores
from scenthound.store.judgments import latest_judging
from scenthound.worker.memory import releasing_large_blocks

#: A judging is due when the crawl has this many times the pages of the last one, and at least `MIN_PAGES`
#: more, but only in the first part of the run. Together they cost under half of the one that ends it.
GROWTH, MIN_PAGES, FIRST_PART = 4, 200, 1 / 3
#: In a slow run or a night, one is also due after this many times the CPU time that the last one took.
IDLE_FACTOR = 500
#: Seconds between judgings at the least, so that a short run has none.
MIN_INTERVAL = 30.0
_START_SECONDS = 1.0  # of CPU, for a new process


class Orders(msgspec.Struct):
    """What the process is to judge."""

    folders: list[bytes]
    occasion: Occasion
    has_users_pipelines: bool


class Interim:
    """Starts a judging whenever one is due. Judgings by other commands in the folder count too."""

    def __init__(self, folder: Folder, orders: Callable[[], Orders], complain: Callable[[str], None]) -> None:
        self._folder, self._orders, self._complain = folder, orders, complain
        self._last = latest_judging(folder, of_all_pages=True)
        self._since, self._stored = time.monotonic(), 0  # when the last judging began or was noticed
        self._unjudged = 0  # the pages that attempts since then have covered
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._lock = threading.Lock()

    def is_judging(self) -> bool:
        return (process := self._process) is not None and process.poll() is None

    def look(self, stored: int, share_spent: float) -> None:
        """Take in how many pages the run has stored by now, and what share of its work it has done."""
        with self._lock:
            if self._closed or self.is_judging():
                return
            has_judged = self._reap()
            if (last := latest_judging(self._folder, of_all_pages=True)) != self._last:
                self._last, self._since, self._unjudged = last, time.monotonic(), 0
                self._stored = self._stored if has_judged else stored
            if self._is_due(stored - self._stored, time.monotonic() - self._since, share_spent):
                self._start()
                self._unjudged += stored - self._stored
                self._since, self._stored = time.monotonic(), stored

    def close(self) -> None:
        """End a judging that is under way. Nothing of it is stored."""
        with self._lock:
            self._closed = True
            if self._process:
                self._process.kill()
                self._process.communicate()

    def _is_due(self, new_pages: int, waited: float, share_spent: float) -> bool:
        pages, seconds = (self._last.pages, self._last.seconds) if self._last else (0, 0.0)
        # Counting the pages of attempts that stored nothing makes those ever rarer too.
        has_grown = new_pages >= max(MIN_PAGES, (GROWTH - 1) * (pages + self._unjudged))
        is_stale = new_pages > 0 and waited >= IDLE_FACTOR * (seconds + _START_SECONDS)
        return waited >= MIN_INTERVAL and ((has_grown and share_spent <= FIRST_PART) or is_stale)

    def _start(self) -> None:
        orders = msgspec.json.encode(self._orders()) + b"\n"
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,  # Ctrl-C is for the run to handle
            )
            assert self._process.stdin is not None
            self._process.stdin.write(orders)
        except OSError as error:
            self._complain(str(error))

    def _reap(self) -> bool:
        """Return whether a process has ended since the last call."""
        process, self._process = self._process, None
        if process:
            cause = process.communicate()[0].decode(errors="replace").strip()
            if process.returncode:
                self._complain(cause or f"its process ended with code {process.returncode}")
        return process is not None


def keeps_users_scores(folders: list[Folder]) -> bool:
    """For a run with pipelines of the user's: whether they may have set the relevance of a stored page."""
    with Catalogue([folder.path for folder in folders]) as catalogue:
        return has_final_scores(catalogue)


def _end_with_run() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> int:
    orders = msgspec.json.decode(sys.stdin.buffer.readline(), type=Orders)
    threading.Thread(target=_end_with_run, daemon=True).start()
    os.nice(5)
    folders = [Folder(os.fsdecode(path)) for path in orders.folders]
    try:
        with releasing_large_blocks(), suppress(BlockingIOError):  # raised if another command is judging
            if not (orders.has_users_pipelines and keeps_users_scores(folders)):
                judge_crawl(folders, orders.occasion, cores=1)  # the workers need the others
    except (ScenthoundError, OSError, sqlite3.Error) as error:
        print(str(error)[:1000])
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
