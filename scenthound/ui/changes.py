"""What each run found, and what a run changed on one page."""

from msgspec.structs import asdict

from scenthound.analysis.differences import difference
from scenthound.analysis.overview import RunFigures
from scenthound.contexts.matcher import Matcher
from scenthound.store.history import Event
from scenthound.store.totals import run_totals
from scenthound.store.versions import steps_of
from scenthound.ui.entries import title_of
from scenthound.ui.visit import PAGE_SIZE, NotFoundError, Page, Visit

#: A browser takes seconds to lay out more. The JSON twin has them all.
_MAX_PASSAGES = 2000


async def changes(visit: Visit) -> Page:
    """Each run's counts of new, changed, gone, failed and unchanged pages, by `page`."""
    number, overview = visit.number("page", 1), await visit.crawl.overview()
    latest = {figures.run: figures for figures in overview.runs}

    def view(matcher: Matcher) -> Page:
        catalogue = matcher.catalogue
        started = {run.name: run.started_at for run in reversed(catalogue.runs())}
        names = list(latest | started)
        runs = [
            asdict(latest.get(name) or RunFigures(*run_totals(catalogue, name)))
            | {"started_at": started.get(name)}
            for name in names[(number - 1) * PAGE_SIZE :][:PAGE_SIZE]
        ]
        return Page(
            "changes.html", {"total": len(names), "page": number, "runs": runs}, {"overview": overview}
        )

    return await visit.crawl.read(view)


async def page_difference(visit: Visit) -> Page:
    """What `run` changed on the page at `url`. Without a run, the page's latest change."""
    address, run = visit.address(), visit.text("run")

    def view(matcher: Matcher) -> Page:
        catalogue = matcher.catalogue
        steps = [step for step in steps_of(catalogue, address.key) if step.event is Event.CHANGED]
        step = next((step for step in reversed(steps) if run in ("", step.run)), None)
        if step is None or not catalogue.page(address.key):
            raise NotFoundError(f"no change of {address.url} is stored" + f" for the run {run!r}" * bool(run))
        new, old = catalogue.visit(step.version), catalogue.visit(step.previous) if step.previous else None
        data = {
            "url": new.url,
            "title": title_of(new),
            "run": step.run,
            "previous_run": old and old.run,
            "difference": old and difference(old, new),
        }
        return Page("difference.html", data, {"max_passages": _MAX_PASSAGES})

    return await visit.crawl.read(view)
