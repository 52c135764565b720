"""The list of pages, by relevance, and its download."""

from collections.abc import Collection
from typing import Any

from scenthound.analysis.changes import cause_of
from scenthound.contexts.matcher import Matcher
from scenthound.errors import UsageError
from scenthound.store.catalogue import Catalogue
from scenthound.store.export import page_id
from scenthound.store.history import Event
from scenthound.store.key_set import KeySet
from scenthound.store.page_lists import ListFilters, count_in_and_out, facets, list_keys, list_rows
from scenthound.ui.download import Download
from scenthound.ui.entries import entries_of
from scenthound.ui.visit import PAGE_SIZE, NotFoundError, Page, Visit

FIELDS = ("show", "site", "language", "since", "until", "subtopic", "run", "event", "url")
EVENTS = (Event.NEW, Event.CHANGED, Event.UNCHANGED, Event.GONE, Event.FAILED)
_SHOWN = {"": None, "all": None, "in": True, "out": False}
_MAX_SITES = 200


async def pages(visit: Visit) -> Page:
    """The stored pages by relevance.

    They are narrowed by `show` (in or out), `site`, `language`, `since`, `until`, `subtopic`, `url`, and
    `run` with `event`. `page` numbers the parts of a long list.
    """
    asked, number = {name: visit.text(name) for name in FIELDS}, visit.number("page", 1)
    filters, answers = await _filters(visit), visit.answers
    failed = 0
    if filters == ListFilters(run=filters.run, event=Event.FAILED):
        # Pages on a parked host were never asked for, so only the run's own count has them.
        failed = sum(one.failed for one in (await visit.crawl.overview()).runs if one.run == filters.run)

    def view(matcher: Matcher) -> Page:
        catalogue = matcher.catalogue
        if not failed:
            _check_run(catalogue, filters)
        data: dict[str, Any] = {"total": 0, "in_corpus": 0, "left_out": 0, "page": number, "pages": []}
        sites, languages = facets(catalogue)
        data |= {"sites": dict(list(sites.items())[:_MAX_SITES]), "languages": languages}
        try:
            inside, outside = count_in_and_out(catalogue, filters)
        except UsageError as mistake:  # shown beside the form, which keeps what was typed
            return Page("pages.html", data | {"error": str(mistake)}, {"asked": asked}, status=400)
        rows = list_rows(catalogue, filters, PAGE_SIZE, (number - 1) * PAGE_SIZE)
        data |= {
            "total": {None: inside + outside, True: inside, False: outside}[filters.in_corpus],
            "in_corpus": inside,
            "left_out": outside,
            "pages": entries_of(catalogue, rows, answers),
        }
        if filters.event == Event.FAILED:
            data["causes"] = {page_id(row.key): cause_of(catalogue, row.key, filters.run) for row in rows}
            data["unasked"] = max(0, failed - inside - outside)
        return Page("pages.html", data, {"asked": asked}, section="changes" if filters.run else "")

    return await visit.crawl.read(view)


async def download(visit: Visit) -> Download:
    """The export of what /pages lists for the same parameters, in `format`."""
    filters = await _filters(visit)

    def view(matcher: Matcher) -> KeySet:
        _check_run(matcher.catalogue, filters)
        return list_keys(matcher.catalogue, filters)

    name = "corpus" if filters == ListFilters(in_corpus=True) else "pages"
    return Download(visit.crawl.paths, await visit.crawl.read(view), visit.text("format") or "jsonl", name)


async def _filters(visit: Visit) -> ListFilters:
    show, run, event = visit.text("show"), visit.text("run"), visit.text("event")
    if show not in _SHOWN:
        raise UsageError(f"show takes in, out or all, not {show[:20]!r}")
    if (run or event) and not (run and event in EVENTS):
        raise UsageError(f"a run's pages need both the run and an event: one of {', '.join(EVENTS)}")
    keys: Collection[int] | None = [visit.address().key] if visit.text("url") else None
    if name := visit.text("subtopic"):
        if (subtopic := await visit.crawl.subtopics.named(name)) is None:
            raise NotFoundError(f"the corpus has no sub-topic {name!r} now: its first page has the latest")
        keys = subtopic.keys
    site, since, until, language = map(visit.text, ("site", "since", "until", "language"))
    return ListFilters(_SHOWN[show], site, since, until, language.lower(), keys, run, event)


def _check_run(catalogue: Catalogue, filters: ListFilters) -> None:
    if filters.run and all(run.name != filters.run for run in catalogue.runs()):
        raise NotFoundError(f"this crawl has no pages from a run named {filters.run!r}")
