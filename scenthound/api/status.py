"""How far a crawl is, by its frontier and by its folders."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TypedDict

from scenthound.analysis.overview import Ending, FailureGroup, Overview
from scenthound.analysis.running import DepthFigures, by_depth
from scenthound.api.overview import EXAMPLES, OverviewReader
from scenthound.errors import UsageError
from scenthound.extensions.nightly.folders import within_reach
from scenthound.frontier.contract import Frontier, HostStatus, Progress, Status, WorkerStatus
from scenthound.judging.figures import judged_counters
from scenthound.options import options_from
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.web.traps import trap_lines
from scenthound.worker.cut_families import CutFamily, cut_families, families_in, still_cut


class CrawlStatus(TypedDict, total=False):
    """What `scenthound status --json` prints. Without a frontier, only the keys before `budget` are there."""

    state: str  # running, paused, stopped, interrupted, finished or unknown
    run: str
    name: str | None
    ending: Ending | None  # when and why the run ended
    has_topic: bool
    pages: int  # these four are of all runs, as the interface and the report have them
    relevant: int
    corpus: int
    failed: list[FailureGroup]
    outcomes: dict[str, int]
    failures: list[dict[str, str]]  # some of this run's
    missed_topic: str  # what to try, if next to no page is on the topic
    frontier: str  # why the state is unknown

    budget: int
    requested: int
    relevant_in_run: int
    queued: int
    parked: int
    leased: int
    hosts: int
    workers: list[WorkerStatus]
    slowest: list[HostStatus]
    blocked: list[HostStatus]  # the parked hosts
    resting: list[HostStatus]
    waiting: dict[str, int]  # by fault: the URLs that failed or are on failing hosts, and may still be had
    waiting_urls: list[FailureGroup]  # the same, with examples
    outage: str  # the fault on our own side that the workers are waiting out, if there is one
    by_depth: list[DepthFigures]
    topic: str
    order: str
    learned_terms: list[str]
    cut: list[CutFamily]  # as traps
    expected_relevant: dict[str, int]  # an estimate, among the "queued" and in the "next_hundred"


def frontier_status(frontier: Frontier, folders: Sequence[Folder] = ()) -> CrawlStatus:
    """With the crawl's `folders`, pages count by their latest judgments."""
    status = frontier.status()
    with closing(OverviewReader([folder.path for folder in folders])) as reader:
        overview = reader.read_with(frontier, status)
    progress = status.progress
    facts: CrawlStatus = {
        **_from_overview(overview, with_pages=bool(folders)),
        "budget": progress.budget,
        "requested": progress.spent,
        "relevant_in_run": int(status.counters.get("relevant", 0)),
        "queued": progress.queued,
        "parked": status.parked,
        "leased": progress.leased,
        "hosts": status.hosts,
        "outcomes": status.outcomes,
        "workers": overview.workers,
        "slowest": status.slowest,
        "blocked": overview.blocked,
        "resting": status.resting,
        "waiting": {group.outcome: group.count for group in overview.waiting},
        "waiting_urls": overview.waiting,
        "outage": overview.outage,
        "by_depth": by_depth(status.counters),
        **_topic(frontier, progress),
    }
    return facts | _judged(frontier, status, folders) if folders else facts


def stored_status(paths: Sequence[Path], trouble: str) -> CrawlStatus:
    """For a crawl whose frontier cannot be had, for that reason."""
    with closing(OverviewReader(paths)) as reader:
        overview = reader.read_without_frontier(trouble)
    with Catalogue(paths) as catalogue:
        facts: CrawlStatus = {"name": catalogue.manifest.name, "outcomes": catalogue.outcomes(overview.run)}
    return facts | _from_overview(overview, with_pages=True) | {"frontier": trouble}


def _from_overview(overview: Overview, with_pages: bool) -> CrawlStatus:
    facts: CrawlStatus = {
        "state": overview.state,
        "run": overview.run,
        "ending": overview.ending,
        "relevant": overview.relevant,
    }
    if not with_pages:
        return facts
    in_run = [
        {"url": example.url, "outcome": group.outcome, "detail": example.detail}
        for group in overview.failures
        for example in group.examples
        if example.run == overview.run
    ]
    return facts | {
        "has_topic": overview.has_topic,
        "pages": overview.pages,
        "corpus": overview.corpus,
        "failed": overview.failures,
        "failures": in_run[:EXAMPLES],
        "missed_topic": overview.missed_topic,
    }


def _judged(frontier: Frontier, status: Status, folders: Sequence[Folder]) -> CrawlStatus:
    """What the judgments say of the run, in all of the crawl's folders that can be read."""
    paths = [folder.path for folder in (*folders, *within_reach(frontier, folders[0]))]
    with Catalogue(paths) as catalogue:
        counters, manifest = judged_counters(catalogue, status), catalogue.manifest
    facts: CrawlStatus = {
        "name": manifest.name,
        "relevant_in_run": int(counters.get("relevant", 0)),
        "by_depth": by_depth(counters),
    }
    if manifest.topic_is_new:
        topic = manifest.topic.get("criteria") or manifest.topic["words"]
        facts |= {"topic": topic, "learned_terms": [], "expected_relevant": {}}
    return facts


def cut_status(frontier: Frontier, paths: Sequence[Path]) -> CrawlStatus:
    from scenthound.worker.plan import read_plan

    families, plan = cut_families(frontier), read_plan(frontier)
    if not families and paths and trap_lines(frontier.status().counters):  # release 0.1.0 kept only counts
        with Catalogue(paths) as catalogue:
            families = families_in(catalogue.records())
    return {"cut": still_cut(families, options_from(plan[1].settings)) if plan else []}


def _topic(frontier: Frontier, progress: Progress) -> CrawlStatus:
    from scenthound.crawl.forecast import expected_relevant
    from scenthound.worker.plan import read_plan
    from scenthound.worker.ranking import MODEL
    from scenthound.worker.scoring import Scorer

    if (found := read_plan(frontier)) is None:
        return {}
    plan = found[1]
    options = options_from(plan.settings)
    topic = plan.description.criteria or plan.description.words
    facts: CrawlStatus = {"topic": topic, "order": options.order, "learned_terms": []}
    facts["expected_relevant"] = expected_relevant(frontier, progress)
    if (model := MODEL.get(frontier)) is not None:
        try:
            ordering = Scorer(plan, options).ordering
        except UsageError:
            return facts  # the user's own ordering, or an extra, is not installed here
        ordering.adopt(model)
        facts["learned_terms"] = ordering.learned_terms()
    return facts
