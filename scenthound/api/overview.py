"""Work out how a crawl stands. The interface, the report and `status` all ask here."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from scenthound.analysis.overview import Ending, FailedUrl, FailureGroup, Overview, RunFigures
from scenthound.contexts.focus import FOCUS
from scenthound.crawl.ending import ENDING, is_finished, last_ending
from scenthound.crawl.waiting import waiting_urls
from scenthound.errors import ScenthoundError, UsageError
from scenthound.extensions.nightly.folders import within_reach
from scenthound.faults import meaning_of
from scenthound.frontier.contract import Frontier, Progress, State, Status
from scenthound.frontier.parking import Park, parked_hosts
from scenthound.frontier.shared import OUTAGE
from scenthound.judging.figures import STRAYS, missed_topic, relevant_elsewhere
from scenthound.outcomes import Outcome
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.judged import judging_count
from scenthound.store.judgments import is_judging_due
from scenthound.store.totals import failed_visits, page_totals, run_totals
from scenthound.store.visits import last_indexed
from scenthound.worker.attach import open_frontier

EXAMPLES, RUNS = 20, 14
#: A running crawl with fewer pages is not said to have missed its topic.
_TOO_EARLY = 100
#: While a crawl runs, counting its pages takes at most this share of a core.
_COUNTING_SHARE = 0.2


class OverviewReader:
    """Reads a crawl's overview again and again, and counts its pages only when they have changed.

    One thread at a time may use an instance.
    """

    def __init__(self, paths: Sequence[Path], redis: str | None = None) -> None:
        self._folders, self._redis = [Folder(path) for path in paths], redis
        self._catalogue: Catalogue | None = None
        self._stored = Overview()
        self._version: tuple[object, ...] = ()  # all that `_stored` depends on
        self._next_count = 0.0

    def read(self) -> Overview:
        try:
            with closing(open_frontier(self._folders[0], self._redis)) as frontier:
                return self.read_with(frontier, frontier.status())
        except UsageError:
            raise
        except ScenthoundError as error:  # the pages outlive their frontier
            return self.read_without_frontier(str(error))

    def read_without_frontier(self, trouble: str) -> Overview:
        catalogue = self._catalogue_of(self._folders)
        return replace(self._count(catalogue, False), run=catalogue.manifest.run, trouble=trouble)

    def read_with(self, frontier: Frontier, status: Status) -> Overview:
        """For a caller who has the frontier open. Without folders, its counters stand in for the pages."""
        progress, outage, parked = status.progress, OUTAGE.get(frontier), parked_hosts(frontier)
        state = state_of(progress, self._folders, is_finished(frontier, progress))
        waiting = waiting_urls(frontier, status, parked)
        if self._folders:
            catalogue = self._catalogue_of([*self._folders, *within_reach(frontier, self._folders[0])])
            stored = self._count(catalogue, state == "running")
            relevant = stored.relevant + relevant_elsewhere(catalogue, status)
            last_fetch = next((run.ended_at for run in catalogue.runs() if run.name == progress.run), None)
        else:
            stored, relevant, last_fetch = Overview(), int(status.counters.get("relevant", 0)), None
        ending, focus = None, FOCUS.get(frontier)
        if state == "finished" or not (state == "running" or progress.workers):
            ending = last_ending(frontier, status, sum(waiting.values()), last_fetch)
        return replace(
            stored,
            state=state,
            run=progress.run,
            ending=ending,
            progress=progress,
            workers=status.workers,
            focus=focus.name if focus and focus.left and focus.run == progress.run else "",
            outage=outage.cause if outage and (progress.workers or outage.gave_up) else "",
            relevant=relevant,
            waiting=_waiting(frontier, waiting, parked, stored.failures),
            blocked=status.blocked,
            runs=_with_endings(stored.runs, frontier, progress.run),
        )

    def close(self) -> None:
        if self._catalogue:
            self._catalogue.close()
            self._catalogue = None

    def _catalogue_of(self, folders: Iterable[Folder]) -> Catalogue:
        paths = list(dict.fromkeys(folder.path.resolve() for folder in folders))
        if self._catalogue and [folder.path for folder in self._catalogue.folders] == paths:
            self._catalogue.manifest = self._folders[0].manifest()
            self._catalogue.refresh()
        else:
            self.close()
            self._catalogue = Catalogue(paths)
        return self._catalogue

    def _count(self, catalogue: Catalogue, is_running: bool) -> Overview:
        version = (last_indexed(catalogue), judging_count(catalogue), catalogue.manifest.settings, is_running)
        if version != self._version and not (is_running and time.monotonic() < self._next_count):
            began = time.thread_time()
            self._stored, self._version = _stored(catalogue, is_running), version
            self._next_count = time.monotonic() + (time.thread_time() - began) * (1 / _COUNTING_SHARE - 1)
        return self._stored


def read_overview(paths: Sequence[Path], redis: str | None = None) -> Overview:
    with closing(OverviewReader(paths, redis)) as reader:
        return reader.read()


def state_of(progress: Progress, folders: Sequence[Folder], finished: bool) -> str:
    if progress.state is State.PAUSED:
        return "paused"
    # A script that waits for the end expects the corpus to be final by then.
    if (progress.drained or progress.state is State.RUNNING) and is_judging_due(folders):
        return "running"
    if finished:
        return "finished"
    if progress.state is State.RUNNING and not progress.workers:
        return "interrupted"
    return progress.state.value


def _stored(catalogue: Catalogue, is_running: bool) -> Overview:
    """The part of the overview that comes from the folders."""
    options, failures = catalogue.manifest.options, []
    for outcome, count, visits in failed_visits(catalogue, EXAMPLES):
        examples = [FailedUrl(one.url, one.detail, one.run) for one in map(catalogue.visit, visits)]
        failures.append(FailureGroup(outcome, Outcome(outcome).meaning, count, examples))
    totals = page_totals(catalogue)
    may_have_missed = totals.corpus <= STRAYS + len(options.example)  # which saves counting again
    return Overview(
        topic=options.topic or ": ".join(filter(None, (options.keyword, options.context))),
        has_topic=options.has_topic,
        missed_topic=missed_topic(catalogue, _TOO_EARLY if is_running else 1) if may_have_missed else "",
        **totals._asdict(),
        failures=failures,
        runs=[RunFigures(*run_totals(catalogue, run.name)) for run in reversed(catalogue.runs()[-RUNS:])],
    )


def _with_endings(runs: list[RunFigures], frontier: Frontier, latest: str) -> list[RunFigures]:
    """Revisits on a parked host have no record, so only a night's ending knows how many failed."""
    if all(run.run != latest for run in runs):
        runs = [RunFigures(latest, 0, 0, 0, 0, 0, 0, 0), *runs]
    endings: list[Ending | None] = [ENDING.of(run.run).get(frontier) for run in runs]
    return [
        replace(run, ending=ending, failed=max(run.failed, ending.unchecked)) if ending else run
        for run, ending in zip(runs, endings, strict=True)
    ]


def _waiting(
    frontier: Frontier, counts: Mapping[str, int], parked: Mapping[str, Park], failures: list[FailureGroup]
) -> list[FailureGroup]:
    groups = {fault: FailureGroup(fault, meaning_of(fault), count, []) for fault, count in counts.items()}
    details = {example.url: example.detail for group in failures for example in group.examples}
    failing = {host: park for host, park in parked.items() if park.fault}
    for found in frontier.waiting(list(failing)[:EXAMPLES], 10 * EXAMPLES) if groups else ():
        assert found.entry is not None
        url, park = found.entry.url, failing.get(found.entry.host)
        group = groups.get(found.deferred or (park and park.fault) or "")
        if group and len(group.examples) < EXAMPLES:
            group.examples.append(FailedUrl(url, details.get(url) or (park.reason if park else "")))
    return list(groups.values())
