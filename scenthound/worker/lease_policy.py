"""How much a worker leases, and when it would rather wait for a better host."""

import math
import time
from collections.abc import Callable

from scenthound.frontier.contract import Frontier, Progress, State
from scenthound.options import Options

FIRST_IN_FLIGHT = 8
#: With this budget or more, each finished page allows one more request in flight.
LARGE_BUDGET = 20_000
#: A URL is worth its cost now if it is among the best that this share of the remaining budget would buy.
SHORTLIST = 0.1
LONGEST_SHORTLIST = 1000
#: With no new URL for this long, a queue within this share of the remaining budget will be fetched whole.
CALM_SECONDS, FITTING_SHARE = 3.0, 0.75
#: The most leases that a worker holds for the sake of busy hosts. A page is on disk within about so many.
MOST_AHEAD = 32
#: A URL that is leased ahead was chosen without the pages before it. So each takes this many pages that have
#: been fetched, and this many that are still to be.
FETCHED_FOR_ONE_AHEAD, LEFT_FOR_ONE_AHEAD = 16, 500


class LeasePolicy:
    """Chooses how many leases a worker holds, and their lowest priority. Runs on the frontier's thread."""

    def __init__(
        self, frontier: Frontier, options: Options, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.frontier, self.options, self.clock = frontier, options, clock
        # Fewer pages than this in one spell of patience are a slow host's doing, not the delay's.
        self.enough = min(FIRST_IN_FLIGHT, max(1.0, options.patience / max(2 * options.delay, 1e-9)))
        self.since, self.spent_then = clock(), -FIRST_IN_FLIGHT
        self.concession = 0  # the pages last given to other hosts
        self.concede_until = 0
        self.most_known, self.grew_at = 0, clock()
        self.answer: tuple[float, int, float | None] = (-math.inf, 0, None)

    def in_flight(self, progress: Progress) -> int:
        """The most leases that this worker should have. It grows as the crawl learns."""
        if self.options.strict_order:
            return 1
        growth = min(1.0, progress.budget / LARGE_BUDGET)
        together = FIRST_IN_FLIGHT + progress.spent * growth
        return min(self.options.concurrency, max(2, round(together / max(1, progress.workers))))

    def ahead(self, progress: Progress) -> int:
        """The leases to hold even if their hosts are busy, so that no host idles while a page is stored."""
        left = progress.budget - progress.spent
        return min(MOST_AHEAD, 1 + min(progress.spent // FETCHED_FOR_ONE_AHEAD, left // LEFT_FOR_ONE_AHEAD))

    def floor(self, progress: Progress) -> float | None:
        """The lowest priority worth leasing now."""
        if self.options.strict_order:
            return self.frontier.priority_at(1, float(10**9))
        rank = max(FIRST_IN_FLIGHT, int((progress.budget - progress.spent) * SHORTLIST))
        if not self.options.patience or rank > LONGEST_SHORTLIST or self._has_run_out(progress):
            return None
        if self._all_will_fit(progress):
            return None
        # A long shortlist takes long to find, and changes slowly.
        asked_at, spent, floor = self.answer
        if abs(progress.spent - spent) >= rank // 100 or self.clock() - asked_at > 0.25:
            floor = self.frontier.priority_at(rank, self.options.patience)
            self.answer = (self.clock(), progress.spent, floor)
        return floor

    def _all_will_fit(self, progress: Progress) -> bool:
        """Then waiting saves no budget, and only starves the other hosts."""
        known = progress.spent + progress.queued
        if known > self.most_known:
            self.most_known, self.grew_at = known, self.clock()
        calm = self.clock() - self.grew_at >= CALM_SECONDS + self.options.delay
        return calm and 0 < progress.queued <= FITTING_SHARE * (progress.budget - progress.spent)

    def _has_run_out(self, progress: Progress) -> bool:
        """When slow hosts hold up the crawl, the others get some pages, and twice as many the next time."""
        now = self.clock()
        if progress.spent < self.concede_until:
            self.since = now
            return True
        if progress.spent - self.spent_then >= self.enough or progress.state is not State.RUNNING:
            self.since, self.spent_then, self.concession = now, progress.spent, 0
        elif now - self.since >= self.options.patience:
            self.concession = 2 * self.concession or FIRST_IN_FLIGHT
            self.concede_until = progress.spent + self.concession
            self.since, self.spent_then = now, self.concede_until
            return True
        return False
