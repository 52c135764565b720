"""Work out why a run ended, what it got and what failed."""

import time
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from scenthound.amounts import counted
from scenthound.analysis.overview import Ending
from scenthound.crawl.ending import ENDING, INTERRUPTED, evident_reason
from scenthound.crawl.forecast import expected_relevant
from scenthound.crawl.judge_run import has_no_time
from scenthound.crawl.progress import Summary
from scenthound.crawl.waiting import waiting_urls
from scenthound.extensions.nightly.folders import within_reach
from scenthound.extensions.nightly.night import night_summary
from scenthound.extensions.registry import summary_lines
from scenthound.extensions.shells import shell_lines, unrendered_shells, without_read_again
from scenthound.frontier.contract import Frontier, FrontierFullError, State, Status
from scenthound.frontier.parking import parked_hosts
from scenthound.frontier.shared import OUTAGE
from scenthound.judging.figures import judged_counters, missed_topic
from scenthound.outcomes import FAILURES, GAINS, PAGES, Outcome
from scenthound.store.catalogue import Catalogue
from scenthound.store.segments import read_records
from scenthound.web.traps import trap_lines
from scenthound.worker.crawl import Crawl


def summarise(crawl: Crawl, frontier: Frontier, before: Status, seconds: float, interrupted: bool) -> Summary:
    status, parked = frontier.status(), parked_hosts(frontier)
    blocked = {host: park.reason for host, park in parked.items()}
    waiting = waiting_urls(frontier, status, parked)
    progress = status.progress
    finished, reason = _ending(crawl, frontier, status, sum(waiting.values()), interrupted)
    is_as_before = before.progress.drained and before.progress.finished == progress.finished
    if finished and is_as_before and not waiting:
        reason = f"there was nothing to do, as {reason}"
    summary = Summary(crawl.options.out, crawl.options.name, crawl.run, finished, reason, round(seconds, 2))
    if progress.run != crawl.run:
        return summary
    counters, missed = (
        (status.counters, "") if has_no_time(progress, interrupted) else _judged(crawl, frontier, status)
    )
    outcomes = without_read_again(status.outcomes, status.counters)
    summary = msgspec.structs.replace(
        summary,
        budget=progress.budget,
        requested=progress.spent,
        stored=sum(outcomes.get(outcome, 0) for outcome in PAGES),
        relevant=int(counters.get("relevant", 0)),
        has_topic=crawl.options.has_topic,
        queued=progress.queued + status.parked + sum(status.deferred.values()),
        waiting=waiting,
        outcomes=outcomes,
        shells=unrendered_shells(outcomes, status.counters),
        counters=counters,
        expected_relevant=expected_relevant(frontier, progress),
        blocked=blocked,
        notes=[
            *_cut_lines(status.counters),
            *shell_lines(crawl.options, outcomes, status.counters),
            *trap_lines(status.counters),
            *summary_lines(crawl, status),
            *filter(None, [missed]),
        ],
        failure=reason if _gave_up(frontier, status) else _failure(crawl, status, blocked, finished),
        missed_topic=missed,
    )
    if crawl.options.run == "nightly":
        summary = _with_night(summary, crawl, frontier, status)
    if crawl.options.run != "demand":  # which is no part of the run's own work
        keep_ending(frontier, summary)
    return summary


def keep_ending(frontier: Frontier, summary: Summary) -> None:
    how = (summary.finished, summary.reason, time.time(), summary.seconds, summary.failure)
    with suppress(FrontierFullError):  # the user is told all the same
        ENDING.of(summary.run).write(frontier, Ending(*how, summary.failed or 0, summary.requested))


def _with_night(summary: Summary, crawl: Crawl, frontier: Frontier, status: Status) -> Summary:
    night = night_summary(crawl, frontier, status)
    return msgspec.structs.replace(
        summary,
        notes=summary.notes + night.lines,
        warnings=night.warnings,
        failure=night.failure or summary.failure,
        **night.figures,
    )


def _judged(crawl: Crawl, frontier: Frontier, status: Status) -> tuple[dict[str, float], str]:
    """The counters by the latest judgments, and what to try if the crawl has missed its topic."""
    with Catalogue([folder.path for folder in within_reach(frontier, crawl.folder)]) as catalogue:
        return judged_counters(catalogue, status), missed_topic(catalogue)


def _ending(
    crawl: Crawl, frontier: Frontier, status: Status, waiting: int, interrupted: bool
) -> tuple[bool, str]:
    progress = status.progress
    if progress.run != crawl.run:
        return True, f"run {crawl.run} is over, and run {progress.run} has begun"
    if reason := evident_reason(frontier, status, waiting):
        return progress.drained, reason
    if crawl.options.run == "demand":
        return True, "no demand is left"
    return False, INTERRUPTED if interrupted else "--max-time is up"


def _gave_up(frontier: Frontier, status: Status) -> bool:
    outage = OUTAGE.get(frontier)
    return outage is not None and outage.gave_up and status.progress.state is State.STOPPED


def _cut_lines(counters: Mapping[str, float]) -> list[str]:
    limits = {"time": "--timeout, on every try", "length": "--max-bytes"}
    return [
        f"{counted(count, 'page')} stored in part, cut by {limit}"
        for name, limit in limits.items()
        if (count := counters.get(f"cut by {name}"))
    ]


def _failure(crawl: Crawl, status: Status, blocked: dict[str, str], finished: bool) -> str:
    progress, outcomes = status.progress, status.outcomes
    requests, failed = status.counters.get("requests", 0), status.counters.get("failed requests", 0)
    first_run = progress.finished == sum(outcomes.values())
    if first_run and (finished or failed) and not any(outcomes.get(outcome) for outcome in GAINS):
        return f"no page could be fetched: {_cause(crawl, blocked)}"
    if crawl.options.run == "nightly" and failed > requests / 2:
        return f"most requests failed, {failed:,.0f} of {requests:,.0f}: {_cause(crawl, blocked)}"
    return ""


def _cause(crawl: Crawl, blocked: dict[str, str]) -> str:
    for host, reason in blocked.items():
        return f"{host}: {reason}"
    cause = "see `scenthound status`"
    for record in read_records(crawl.folder):
        if record.run == crawl.run and record.outcome not in GAINS | {Outcome.READ}:
            cause = f"{record.url}: {record.outcome}: {record.detail or record.outcome.meaning}"
            if record.outcome in FAILURES and crawl.options.run == "nightly":
                break
    return cause
