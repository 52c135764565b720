"""The shells that a crawl has stored without rendering them: count them, and queue them for a browser."""

from collections.abc import Mapping

from scenthound.amounts import counted
from scenthound.fetching.fetch import Fetch, pack
from scenthound.fetching.rendering.installed import why_not_rendering
from scenthound.frontier.contract import Entry, Frontier
from scenthound.frontier.shared import Value
from scenthound.options import Options
from scenthound.outcomes import Outcome
from scenthound.records import Link
from scenthound.store.segments import segment_names
from scenthound.worker.crawl import Crawl
from scenthound.worker.extension import Extension
from scenthound.worker.scoring import Scorer, bounded

#: By folder id: its shells have been queued since rendering was last asked for.
SHELLS_QUEUED = Value("shells queued", bool)
#: A run's counters. The second is also in the payload of a shell that the same run has counted before.
STILL_EMPTY, READ_AGAIN = "shells empty when rendered", "shells read again"


class Shells(Extension):
    """Counts what tells the shells that wait for a browser from the others."""

    def review(self, fetch: Fetch) -> None:
        if fetch.requeued:
            return
        if READ_AGAIN in fetch.payload:
            fetch.count(READ_AGAIN)
        if fetch.record.rendered:
            fetch.count("rendered")
            if fetch.record.outcome is Outcome.EMPTY_SHELL:
                fetch.count(STILL_EMPTY)


def queue_shells(crawl: Crawl, frontier: Frontier, scorer: Scorer, folder_id: str) -> int:
    """Queue the folder's unrendered shells, if --render has just been turned on. Return how many."""
    queued, is_asked = SHELLS_QUEUED.of(folder_id), crawl.options.render in ("auto", "always")
    if not crawl.options.render or bool(queued.get(frontier)) == is_asked:
        return 0
    count = frontier.add(_entries(crawl, scorer)) if is_asked and segment_names(crawl.folder) else 0
    queued.write(frontier, is_asked)
    return count


def _entries(crawl: Crawl, scorer: Scorer) -> list[Entry]:
    from scenthound.store.catalogue import Catalogue

    state = scorer.ordering.rate_seed(max(1, scorer.seeds)).state
    with Catalogue([crawl.folder.path]) as catalogue:
        pages = catalogue.pages() if Outcome.EMPTY_SHELL in catalogue.outcomes() else ()
        return [
            Entry(
                *(page.key, page.host, page.url, bounded(page.score), state, page.depth, page.source),
                payload=pack({READ_AGAIN: True} if page.run == crawl.run else {}),
                urgent=True,
                free=page.run == crawl.run,  # this run has paid for it
                again=True,
            )
            for page in pages
            if page.outcome is Outcome.EMPTY_SHELL and not page.rendered
            if page.depth == 0 or scorer.scope.refusal(Link(page.url, page.key, page.host)) is None
        ]


def without_read_again(outcomes: Mapping[str, int], counters: Mapping[str, float]) -> dict[str, int]:
    """A run's outcomes, with a shell that it has read again counted only as what it was then."""
    counts = dict(outcomes)
    shells = counts.pop(Outcome.EMPTY_SHELL, 0) - int(counters.get(READ_AGAIN, 0))
    return counts | ({Outcome.EMPTY_SHELL.value: shells} if shells > 0 else {})


def unrendered_shells(outcomes: Mapping[str, int], counters: Mapping[str, float]) -> int:
    """For outcomes as `without_read_again` gives them."""
    return max(0, outcomes.get(Outcome.EMPTY_SHELL, 0) - int(counters.get(STILL_EMPTY, 0)))


def shell_lines(options: Options, outcomes: Mapping[str, int], counters: Mapping[str, float]) -> list[str]:
    """For a run's summary."""
    lines = [f"{counted(count, 'page')} rendered in a browser"] if (count := counters.get("rendered")) else []
    if shells := unrendered_shells(outcomes, counters):
        lacking = why_not_rendering(options)
        lines.append(f"{counted(shells, 'shell')} not rendered{'; ' * bool(lacking)}{lacking}")
    return lines
