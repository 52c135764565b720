"""An import from its files to its summary. The command and the Python API both run it through here."""

import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from scrapy.settings import Settings

from scenthound.amounts import counted
from scenthound.crawl.ending import INTERRUPTED
from scenthound.crawl.engine import run_worker
from scenthound.crawl.judge_run import RunJudge
from scenthound.crawl.open import open_crawl
from scenthound.crawl.parse_options import check_options, parse_options
from scenthound.crawl.progress import LOG_INTERVAL, ImportSummary, Reading
from scenthound.crawl.run import Observer, with_remedies
from scenthound.crawl.scrapy_settings import add_built_ins, check_settings, has_users_pipelines
from scenthound.crawl.summarise import keep_ending, summarise
from scenthound.crawl.watch import Viewer, watching
from scenthound.errors import ScenthoundError, UsageError
from scenthound.frontier.contract import Frontier, State
from scenthound.importing.captures import Skip
from scenthound.importing.news import is_known
from scenthound.importing.orders import Orders
from scenthound.importing.sources import Sources
from scenthound.importing.spool import Spool
from scenthound.importing.worker import ImportWorker
from scenthound.options import Options, options_from
from scenthound.records import IMPORT_RUN
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.segments import segment_names
from scenthound.web.guard import address_class, is_ip
from scenthound.web.scope import Scope
from scenthound.web.urls import FILES_HOST, host_name, locate
from scenthound.worker.attach import open_frontier
from scenthound.worker.crawl import Crawl
from scenthound.worker.lease_policy import LARGE_BUDGET

#: The most hosts that get a seed in one import.
MAX_SEEDS = 1000
_SHOWN_FILES = 5
#: In place of what the crawl has for its live runs. A browser would fetch a page's scripts.
_OFFLINE: dict[str, Any] = {"render": "never", "delay": 0, "patience": 0, "strict_order": False}


def run_import(
    orders: Orders, raw: Mapping[str, object], settings: Settings, observer: Observer
) -> ImportSummary:
    """Import the files into the crawl that the options name. This takes the process over, as a crawl does."""
    began, given = time.monotonic(), parse_options(raw)
    folder = Folder(options_from(given).out)
    options = options_from((folder.manifest().settings if folder.has_crawl() else {}) | given)
    check_options(options)
    add_built_ins(settings)
    check_settings(settings)
    sources = Sources(orders.paths, orders.base_url, options.out, options.max_bytes, observer.notice)
    tell = (lambda _: None) if orders.quiet else observer.notice
    with Spool(folder.path) as spool:
        _fill(spool, sources, options, tell)
        crawl = _open(spool, given, folder)
        observer.opened(crawl)
        for notice in crawl.notices:
            observer.notice(notice)
        with with_remedies(), closing(crawl.connect()) as frontier:
            frontier.open()
            if blocked := frontier.blocked():
                spool.leave_out(Skip.BLOCKED, lambda capture: capture.host in blocked)
            summary = _run(spool, crawl, frontier, settings, observer, tell)
            summary.seconds = round(time.monotonic() - began, 2)
            if crawl.run.startswith(IMPORT_RUN):
                keep_ending(frontier, summary)
        summary.skipped = {why.name.lower(): spool.skipped[why] for why in Skip if spool.skipped[why]}
        summary.notes = [*_skipped_lines(spool), *summary.notes]
        summary.needs_allow_private = not options.allow_private and any(
            map(_is_private, folder.manifest().seeds)
        )
    return summary


def _fill(spool: Spool, sources: Sources, options: Options, tell: Callable[[str], None]) -> None:
    due = time.monotonic() + LOG_INTERVAL
    for count, found in enumerate(sources, 1):
        spool.add(found)
        if time.monotonic() >= due:
            due = time.monotonic() + LOG_INTERVAL
            tell(f"looked through {count:,} records and files")
    if not spool.choose():
        found_instead = "; ".join(_skipped_lines(spool)) or "they are empty"
        raise UsageError(
            f"there is no page to import in these files ({found_instead}). It takes WARC and WET files, "
            "HTML, text, PDF, DOCX, PPTX, XLSX, ODT and EPUB; unpack a zip, tar or WACZ file first"
        )
    if options.allow or options.deny:
        scope = Scope(options)
        spool.leave_out(Skip.RULED_OUT, lambda capture: not scope.allows(capture.url))


def _open(spool: Spool, given: dict[str, Any], folder: Folder) -> Crawl:
    """Begin a run of the import's own, unless the crawl has all of its pages."""
    if segment_names(folder):
        _leave_out_known(spool, folder, given.get("redis"))
    seeded = {locate(url).host for url in folder.manifest().seeds} if folder.has_crawl() else set()
    seeded.add(FILES_HOST)
    seeds = [url for url in spool.front_pages(MAX_SEEDS) if locate(url).host not in seeded]
    if spool.count_due() or not folder.has_crawl():
        given = given | {"run_id": f"{IMPORT_RUN}{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"[:-3]}
    return open_crawl(given, imported_seeds=seeds)


def _leave_out_known(spool: Spool, folder: Folder, redis: str | None) -> None:
    with Catalogue([folder.path]) as catalogue, ExitStack() as stack:
        frontier = None
        with suppress(ScenthoundError):  # opening the crawl will rebuild it, or say what is wrong
            frontier = stack.enter_context(closing(open_frontier(folder, redis)))
        spool.leave_out(Skip.KNOWN, lambda one: is_known(one, catalogue.history(one.key), frontier))


def _run(
    spool: Spool,
    crawl: Crawl,
    frontier: Frontier,
    settings: Settings,
    observer: Observer,
    tell: Callable[[str], None],
) -> ImportSummary:
    before, due = frontier.status(), spool.count_due()

    def show(reading: Reading) -> None:
        tell(f"imported {sum(reading.status.outcomes.values()):,} of {counted(due, 'URL')}")

    judge, interrupted = RunJudge(crawl, frontier, has_users_pipelines(settings), observer.notice), False
    with judge.due():
        if due:
            # The budget tells the ranker how often to fit. Above a large one, it would take fewer notes.
            options = replace(crawl.options, max_pages=max(due, LARGE_BUDGET), **_OFFLINE)
            with watching(crawl, [Viewer(show, LOG_INTERVAL, delay=LOG_INTERVAL)]):
                interrupted = run_worker(
                    replace(crawl, options=options), settings, make_worker=partial(ImportWorker, spool)
                )
            frontier.wake()
        notes = judge.end(before.progress, interrupted)
    options, status = crawl.options, frontier.status()
    is_stopped = status.progress.state is State.STOPPED
    finished = not (interrupted or is_stopped)
    summary = ImportSummary(options.out, options.name, crawl.run, finished, "nothing was new", 0)
    summary.has_topic, summary.notes = options.has_topic, notes
    summary.queued = status.progress.queued + status.parked + sum(status.deferred.values())
    if due:
        whole = summarise(crawl, frontier, before, 0, interrupted)
        summary.reason = "all files are read" if finished else whole.reason if is_stopped else INTERRUPTED
        summary.stored, summary.relevant, summary.outcomes = whole.stored, whole.relevant, whole.outcomes
        summary.counters, summary.missed_topic = whole.counters, whole.missed_topic
        summary.notes = [*whole.notes, *notes]
    return summary


def _skipped_lines(spool: Spool) -> list[str]:
    lines = [f"{spool.skipped[why]:,} skipped as {why.value}" for why in Skip if spool.skipped[why]]
    return lines + [f"{count:,} damaged in {file}" for file, count in spool.damaged.most_common(_SHOWN_FILES)]


def _is_private(url: str) -> bool:
    """As far as that shows without asking a name server."""
    name = host_name(locate(url).host)
    return name == "localhost" or (is_ip(name) and address_class(name) != "public")
