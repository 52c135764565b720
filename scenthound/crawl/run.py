"""A crawl from its options to its summary. The commands and the Python API all run it through here."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol

from scrapy.crawler import CrawlerProcessBase
from scrapy.settings import Settings

from scenthound.crawl.build_topic import is_url
from scenthound.crawl.deliver_run import RunDelivery
from scenthound.crawl.engine import run_worker
from scenthound.crawl.judge_run import RunJudge
from scenthound.crawl.open import open_crawl
from scenthound.crawl.parse_options import check_judge_given, parse_options
from scenthound.crawl.progress import Summary
from scenthound.crawl.scrapy_settings import (
    COMPONENTS,
    add_built_ins,
    check_settings,
    has_users_components,
    has_users_pipelines,
    options_in,
    without_effect,
)
from scenthound.crawl.summarise import summarise
from scenthound.crawl.supervise import check_feeds, supervise
from scenthound.crawl.watch import Viewer, watching
from scenthound.errors import ScenthoundError
from scenthound.frontier.contract import (
    FrontierFullError,
    FrontierLostError,
    FrontierUnavailableError,
    Progress,
    State,
)
from scenthound.options import options_from
from scenthound.worker.crawl import Crawl

if TYPE_CHECKING:
    from scenthound.crawl.ask_run import RunAsking

REMEDIES = {
    FrontierLostError: "the same command rebuilds it from the stored pages",
    FrontierFullError: "make room, and the same command resumes",
    FrontierUnavailableError: "once it is back, the same command resumes",
}


@contextmanager
def with_remedies() -> Iterator[None]:
    """Add to a frontier's error what the user can do about it."""
    try:
        yield
    except (FrontierLostError, FrontierFullError, FrontierUnavailableError) as error:
        raise ScenthoundError(f"{error}; {REMEDIES[type(error)]}") from None


def _surprises(progress: Progress, settings: Settings) -> Iterator[str]:
    """What a user who comes back to a crawl may not expect."""
    if progress.state is State.PAUSED:
        yield "this crawl is paused, and waits for `scenthound resume`"
    for uri, feed in settings.getdict("FEEDS").items():
        if progress.spent and feed.get("overwrite"):
            yield f"{uri} will hold only the pages fetched from now on; `scenthound export` gives them all"


class Observer(Protocol):
    """Whoever started a run, and is told how it goes."""

    def opened(self, crawl: Crawl) -> None:
        """The folder holds the crawl, and no worker of this run has started yet."""

    def notice(self, text: str) -> None: ...

    def viewers(self) -> AbstractContextManager[Sequence[Viewer]]:
        """Entered for as long as the workers run."""


def _asking(given: dict[str, Any], observer: Observer) -> "RunAsking | None":
    check_judge_given(given)
    if not given.get("judge"):
        return None
    from scenthound.crawl.ask_run import RunAsking

    return RunAsking(options_from(given), observer.notice)


def run_crawl(
    raw: Mapping[str, object],
    settings: Settings,
    observer: Observer,
    process: CrawlerProcessBase | None = None,
) -> Summary:
    """Open the crawl and run its workers. This takes the process over: its signals, logging and limits."""
    began = time.monotonic()
    given = parse_options(raw, options_in(settings))
    add_built_ins(settings)
    check_settings(settings)
    if given.get("workers", 1) > 1:
        check_feeds(settings)
    if has_users_components(settings, "DOWNLOADER_MIDDLEWARES") and any(
        map(is_url, given.get("example", ()))
    ):
        observer.notice("--example URLs are fetched before Scrapy starts, and not through your middlewares")
    asking = _asking(given, observer)
    crawl = open_crawl(given)
    observer.opened(crawl)
    for notice in (*crawl.notices, *without_effect(settings)):
        observer.notice(notice)
    with with_remedies(), closing(crawl.connect()) as frontier:
        frontier.open()
        before = frontier.status()
        for notice in _surprises(before.progress, settings):
            observer.notice(notice)
        interrupted, notes, delivery = False, [], None
        if before.progress.run == crawl.run:
            judge = RunJudge(crawl, frontier, has_users_pipelines(settings), observer.notice)
            with judge.due(), asking.beside(crawl) if asking else nullcontext():
                judge.begin()
                with (
                    observer.viewers() as viewers,
                    judge.at_intervals() as own,
                    watching(crawl, [*viewers, *own]),
                ):
                    if crawl.options.workers > 1:
                        interrupted = supervise(crawl, settings)
                    else:
                        # Users' components may change a page in ways that a profile would miss.
                        is_plain = not has_users_components(settings, *COMPONENTS)
                        worked = judge.keeping_profiles() if is_plain else crawl
                        worked = replace(worked, is_judging=judge.is_judging)
                        interrupted = run_worker(worked, settings, process)
                if asking and judge.is_last(progress := frontier.status().progress):
                    interrupted = asking.ask_rest(progress, interrupted)
                delivery = RunDelivery(crawl, frontier, interrupted)
                notes = judge.end(before.progress, interrupted)
        summary = summarise(crawl, frontier, before, time.monotonic() - began, interrupted)
        summary.notes += notes
        if asking:
            asking.add_to(summary, crawl, frontier)
        if delivery:
            delivery.end(summary, judge.was_interrupted)
        return summary
