"""What users do to a crawl from outside, while it runs or between runs."""

from collections.abc import Sequence

from scenthound.crawl.ending import stop_reason as stop_reason
from scenthound.crawl.waiting import failed_keys
from scenthound.errors import UsageError
from scenthound.frontier.contract import Frontier
from scenthound.frontier.parking import BY_USER as BY_USER
from scenthound.frontier.parking import ParkedBy, park_of
from scenthound.frontier.shared import stop as stop
from scenthound.options import options_from
from scenthound.store.folder import Folder
from scenthound.web.guard import seed_classes
from scenthound.worker.plan import Plan, change_plan, read_plan, united
from scenthound.worker.scoring import Scorer


def add_seeds(frontier: Frontier, urls: list[str], folders: Sequence[Folder] = ()) -> int:
    """Return how many were queued: those that are new, that wait after a failure, or failed in `folders`."""
    if read_plan(frontier) is None:
        raise UsageError("this frontier belongs to another project's spider: push to its start_urls key")
    classes = sorted(seed_classes(urls))

    def extend(plan: Plan) -> None:
        plan.seeds = united(plan.seeds, urls)
        plan.address_classes = united(plan.address_classes, classes)

    # The plan comes first, so that the scope holds these seeds by the time that a worker leases them.
    plan = change_plan(frontier, extend)
    entries = Scorer.of(frontier, plan, options_from(plan.settings)).seed_entries(urls)
    findings = {entry.key: found for entry in entries if (found := frontier.find(entry.key, entry.host))}
    finished = {key for key, found in findings.items() if found.place == "finished"}
    failed = failed_keys(folders, finished) if folders and finished else set()
    for entry in entries:
        entry.again = entry.key in failed or (entry.key in findings and bool(findings[entry.key].deferred))
    for host in {entry.host for entry in entries if entry.again or entry.key not in finished}:
        if (park := park_of(frontier, host)) and park.by is ParkedBy.FAILURES:
            frontier.block(host, "")
    return frontier.add(entries)
