"""The `crawl` tool's work: runs that share a capped budget, and go nowhere that the crawl could not go."""

import secrets
import threading
import time
from collections.abc import Sequence

import msgspec

from scenthound.amounts import counted
from scenthound.api.crawls import Crawl
from scenthound.api.running import RunningCrawl, start
from scenthound.errors import ScenthoundError, UsageError
from scenthound.frontier.contract import Entry, Frontier, State
from scenthound.mcp.untrusted import url_given
from scenthound.options import options_from
from scenthound.web.urls import link_to, masked
from scenthound.worker.plan import read_plan
from scenthound.worker.scoring import Scorer


class Crawling:
    """Starts one run at a time in the crawl's first folder, until the allowed pages are spent."""

    def __init__(self, crawl: Crawl, allowed: int) -> None:
        self._crawl = crawl
        self.left = allowed
        self.outcome = ""  # of the last run, in words
        self._running: RunningCrawl | None = None
        self._idle = threading.Event()
        self._idle.set()
        self._lock = threading.Lock()

    def begin(self, urls: Sequence[str], pages: int) -> int:
        """Return the run's budget, which may be less than was asked for."""
        with self._lock:
            if not self._idle.is_set():
                raise UsageError("the last crawl is still running: `status` shows how far it is")
            if not (pages := min(pages, self.left)):
                raise UsageError("the pages that the user allowed with --allow-crawl are spent")
            # A run of its own leaves the crawl's --max-pages as it is, and shows in --changed-since.
            run = f"mcp-{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{secrets.token_hex(2)}"
            with self._crawl.frontier() as frontier:
                _check_idle(frontier)
                entries = _entries(frontier, urls)
                frontier.begin_run(run, pages)
                frontier.add(entries)
            self._running = start(out=self._crawl.folders[0], run_id=run, quiet=True)
            self.left, self.outcome = self.left - pages, ""
            self._idle.clear()
            threading.Thread(target=self._see_out, args=(self._running, pages), daemon=True).start()
            return pages

    def has_ended(self, within: float = 0.0) -> bool:
        return self._idle.wait(within)

    def close(self) -> None:
        """Stop a run cleanly."""
        if self._running and not self._idle.is_set():
            self._running.stop("its MCP server was closed")
            self._idle.wait()

    def _see_out(self, running: RunningCrawl, pages: int) -> None:
        try:
            summary = running.wait().summary
            self.outcome = str(summary or "The crawl was stopped.")
            self.left += max(0, pages - summary.requested) if summary else 0
        except ScenthoundError as error:
            self.outcome = f"The crawl failed: {error}"
        finally:
            self._idle.set()


def _check_idle(frontier: Frontier) -> None:
    progress = frontier.status().progress
    if progress.workers:
        raise UsageError(f"the crawl is running already, with {counted(progress.workers, 'worker')}")
    if progress.state is State.PAUSED:
        raise UsageError("the user has paused this crawl")


def _entries(frontier: Frontier, urls: Sequence[str]) -> list[Entry]:
    """The URLs as links that go first. As seeds they would widen the scope and the address guard."""
    if (found := read_plan(frontier)) is None:
        raise UsageError("this frontier belongs to another project's spider")
    scorer, entries = Scorer.of(frontier, found[1], options_from(found[1].settings)), []
    for url in map(url_given, urls):
        if masked(url) != url:
            raise UsageError(f"{masked(url)} has a user name or password, which this tool does not send")
        if not (admitted := scorer.unlinked_entries([link_to(url)])):
            raise UsageError(
                f"{url} is outside the scope that the user gave this crawl, so nothing was fetched"
            )
        entries += [msgspec.structs.replace(entry, urgent=True) for entry in admitted]
    return entries
