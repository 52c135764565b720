"""How much a worker leases, and when it would rather wait for a better host."""

from scenthound.frontier.contract import Frontier, Progress
from scenthound.options import Options

FIRST_IN_FLIGHT = 8
#: With this budget or more, each finished page allows one more request in flight.
LARGE_BUDGET = 20_000
#: A URL is worth its cost now if it is among the best that this share of the remaining budget would buy.
SHORTLIST = 0.1
LONGEST_SHORTLIST = 1000


class Patience:
    """Runs on the frontier's thread."""

    def __init__(self, frontier: Frontier, options: Options) -> None:
        self.frontier, self.options = frontier, options

    def in_flight(self, progress: Progress) -> int:
        """The most leases that this worker should have. It grows as the crawl learns."""
        if self.options.strict_order:
            return 1
        growth = min(1.0, progress.budget / LARGE_BUDGET)
        together = FIRST_IN_FLIGHT + progress.spent * growth
        return min(self.options.concurrency, max(2, round(together / max(1, progress.workers))))

    def floor(self, progress: Progress) -> float | None:
        """The lowest priority worth leasing now."""
        if self.options.strict_order:
            return self.frontier.priority_at(1, float(10**9))
        rank = max(FIRST_IN_FLIGHT, int((progress.budget - progress.spent) * SHORTLIST))
        if not self.options.patience or rank > LONGEST_SHORTLIST:
            return None
        return self.frontier.priority_at(rank, self.options.patience)
