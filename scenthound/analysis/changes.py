"""The report's account of what the last runs found: the pages behind each count."""

from typing import NamedTuple

from scenthound.analysis.differences import Difference, difference
from scenthound.analysis.overview import Overview, RunFigures
from scenthound.store.catalogue import Catalogue
from scenthound.store.history import Event
from scenthound.store.page_lists import ListFilters, list_rows
from scenthound.store.versions import step_in

EVENTS = (Event.NEW, Event.CHANGED, Event.GONE, Event.FAILED)
#: The report is one file that may be mailed, so it has only the most relevant pages for each count.
MAX_PAGES = 10


class ChangedPage(NamedTuple):
    """A page that a run found new, changed or gone, or could not check."""

    url: str
    title: str
    cause: str = ""  # why it is gone, or could not be checked
    last_text: str = ""  # of a page that is gone
    difference: Difference | None = None  # of a changed one, unless the version before it was pruned


class RunChanges(NamedTuple):
    """One run's counts, and pages for each."""

    figures: RunFigures
    pages: dict[str, list[ChangedPage]]


def run_changes(catalogue: Catalogue, overview: Overview) -> list[RunChanges]:
    """The latest run first. A crawl of one run has no changes."""
    return [
        RunChanges(figures, {event: _pages(catalogue, figures.run, event) for event in EVENTS})
        for figures in (overview.runs if len(overview.runs) > 1 else ())
    ]


def cause_of(catalogue: Catalogue, key: int, run: str) -> str:
    """Why a run found a page gone, or could not check it."""
    if (step := step_in(catalogue, key, run)) is None:
        return ""
    visit = catalogue.visit(step.visit)
    return visit.outcome.meaning + (f" ({visit.detail})" if visit.detail else "")


def _pages(catalogue: Catalogue, run: str, event: Event) -> list[ChangedPage]:
    pages = []
    for row in list_rows(catalogue, ListFilters(run=run, event=event), MAX_PAGES):
        step = step_in(catalogue, row.key, run)
        assert step is not None
        # Nothing is shown of a page that has since asked not to be indexed.
        if not (step.version and catalogue.page(row.key)):
            pages.append(ChangedPage(catalogue.visit(step.visit).url, "", cause_of(catalogue, row.key, run)))
            continue
        version = catalogue.visit(step.version)
        page = ChangedPage(version.url, version.headline or version.title)
        if event is Event.CHANGED and step.previous:
            page = page._replace(difference=difference(catalogue.visit(step.previous), version))
        elif event in (Event.GONE, Event.FAILED):
            last_text = version.text if event is Event.GONE else ""
            page = page._replace(cause=cause_of(catalogue, row.key, run), last_text=last_text)
        pages.append(page)
    return pages
