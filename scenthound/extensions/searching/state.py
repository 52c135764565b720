"""What a crawl's workers share about its search service."""

import msgspec

from scenthound.amounts import counted
from scenthound.frontier.contract import Entry, Status
from scenthound.frontier.shared import Value
from scenthound.web.search_services import Service

#: The names of the run's counters.
QUERIES, RESULTS, FAILURES = "searches", "new search results", "failed searches"


class Searches(msgspec.Struct):
    """The service, and the queries that it has been asked."""

    url: str  # as --search has it
    service: Service
    address_classes: list[str]  # those that it is in. They are open to queries, and not to their results
    asked: dict[str, str] = {}  # by its words, the latest last: the run that last asked a query
    # The rest is about one run.
    run: str = ""
    count: int = 0
    pending: Entry | None = None  # the latest query, until its end is known
    judged: float = 0  # the run's counters when its yield was last looked at
    relevant: float = 0
    barren: int = 0  # queries in a row that gave nothing new
    failures: int = 0  # in a row
    given_up: bool = False


SEARCHES = Value("searches", Searches)


def search_summary(status: Status) -> list[str]:
    queries, results, failures = (status.counters.get(name, 0) for name in (QUERIES, RESULTS, FAILURES))
    line = f"asked the search service {counted(queries, 'more time')}, and got {counted(results, 'new URL')}"
    return [line + (f"; {failures:,.0f} failed" if failures else "")] if queries else []
