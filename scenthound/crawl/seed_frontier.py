"""Fill the frontier before workers start. Every step is safe to repeat, so a crash loses nothing."""

from scenthound.amounts import counted
from scenthound.crawl.configure import Configuration
from scenthound.crawl.waiting import FAILURES_MET, take_up_failures
from scenthound.extensions.shells import queue_shells
from scenthound.frontier.contract import Frontier, Rescore, State, Status
from scenthound.frontier.parking import start_afresh
from scenthound.frontier.shared import OUTAGE, mark
from scenthound.outcomes import GAINS
from scenthound.signals.popularity import import_logs, load_popularity, popular_links
from scenthound.store.segments import segment_names
from scenthound.worker.crawl import Crawl
from scenthound.worker.narrowing import WIDENING
from scenthound.worker.plan import Plan
from scenthound.worker.scoring import POPULARITY, Scorer

#: By folder id: the frontier has taken in that folder's pages.
FOLDER_MET = mark("folder")


def seed_frontier(
    crawl: Crawl, frontier: Frontier, plan: Plan, folder_id: str, wanted: Configuration
) -> None:
    options = crawl.options
    status = frontier.status()
    if status.progress.run != crawl.run:
        return
    alone = not status.progress.workers
    frontier.set_pace(options.delay, options.host_concurrency)
    reweighed = "weights" in wanted.changed
    if options.logs:
        report = import_logs(crawl.folder, options, plan.seeds)
        crawl.notices.extend(report.lines())
        reweighed |= report.visits > 0
    met = FOLDER_MET.of(folder_id)
    is_stranger = not met.get(frontier)
    if (options.logs or is_stranger) and (popularity := load_popularity(crawl.folder)).urls:
        POPULARITY.write(frontier, popularity)
    scorer = Scorer.of(frontier, plan, options)
    has_pages = bool(segment_names(crawl.folder))
    if has_pages and (is_stranger or wanted.redefines or (alone and wanted.changed & WIDENING)):
        from scenthound.crawl import recover

        if not is_stranger:
            recover.reorder(crawl, frontier, scorer)
        elif known := recover.rebuild(crawl, frontier, scorer):
            crawl.notices.append(f"rebuilt the frontier from the {known:,} URLs in {crawl.folder.path}")
    met.write(frontier, True)
    if not FAILURES_MET.of(folder_id).get(frontier):
        if has_pages and (failed := take_up_failures(crawl.folder, crawl.run, frontier, scorer)):
            crawl.notices.append(
                f"trying {counted(failed, 'URL')} again that had failed in a way that may pass"
            )
        FAILURES_MET.of(folder_id).write(frontier, True)
    if shells := queue_shells(crawl, frontier, scorer, folder_id):
        crawl.notices.append(f"rendering {counted(shells, 'shell')} that the crawl has stored")
    frontier.add(scorer.seed_entries(plan.seeds, again=alone and _came_to_nothing(frontier.status())))
    if not (options.study or options.contexts_only):
        frontier.add(scorer.example_entries())
    if wanted.search and not options.study:
        frontier.add(scorer.unlinked_entries(wanted.search.results))
    if (options.logs or is_stranger or reweighed) and not options.study:
        popular = scorer.unlinked_entries(popular_links(crawl.folder, 10 * options.max_pages))
        if frontier.add(popular) < len(popular) and reweighed and options.order == "site-score":
            # The ranker knows only the URLs that a link led to.
            frontier.rescore([Rescore(entry.key, entry.host, entry.score) for entry in popular])
    if alone:
        start_afresh(frontier)
        OUTAGE.write(frontier, None)
    if status.progress.state is State.STOPPED:
        frontier.set_state(State.RUNNING)


def _came_to_nothing(status: Status) -> bool:
    """If every URL so far has failed, the user may have mended the cause, and expects another try."""
    progress = status.progress
    first_run = progress.finished == sum(status.outcomes.values())
    return first_run and progress.drained and not any(status.outcomes.get(outcome) for outcome in GAINS)
