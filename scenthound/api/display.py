"""Show a crawl's progress on standard error, without taking the terminal over."""

import shutil
import sys
import time

from scenthound.crawl.progress import LOG_INTERVAL, Reading, Summary, log_reading, plain, print_notice


class Display:
    """One line that is rewritten, on a terminal or in a notebook. Elsewhere, a log line now and then."""

    def __init__(self, quiet: bool, in_place: bool) -> None:
        self.quiet = quiet or sys.stderr is None
        self.room = 0  # for the line; none means log lines
        if in_place and not self.quiet:
            if type(sys.stderr).__module__.startswith("ipykernel"):
                self.room = 120
            elif sys.stderr.isatty():
                self.room = shutil.get_terminal_size().columns - 3  # the terminal echoes ^C
        self.shown, self.is_closed = 0, False
        self.next_log = time.monotonic() + LOG_INTERVAL

    def show(self, event: str | Reading) -> None:
        if isinstance(event, str):
            self._clear()
            print_notice(event)
        elif self.room:
            line = event.words()[: self.room].ljust(self.shown)
            self.shown = len(line)
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        elif not self.quiet and time.monotonic() >= self.next_log:
            self.next_log = time.monotonic() + LOG_INTERVAL
            log_reading(event)

    def close(self, summary: Summary | None) -> None:
        self._clear()
        if summary and not self.quiet:
            print(summary, file=sys.stderr, flush=True)
            if summary.asked:
                print(f"  {plain(str(summary.asked))}", file=sys.stderr, flush=True)
        elif summary and summary.asked and summary.asked.warning and not self.is_closed and sys.stderr:
            print_notice(f"WARNING: {summary.asked.warning}")
        self.quiet, self.room, self.is_closed = True, 0, True

    def _clear(self) -> None:
        if self.shown:
            print(f"\r{' ' * self.shown}\r", end="", file=sys.stderr, flush=True)
            self.shown = 0
