"""When a run judges its crawl: after --reconfigure, at intervals, and at its end."""

import logging
import os
import signal
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace

import msgspec

from scenthound.crawl.progress import Reading
from scenthound.crawl.watch import Viewer
from scenthound.errors import ScenthoundError, os_message
from scenthound.extensions.nightly.folders import within_reach
from scenthound.frontier.contract import Frontier, Progress, State
from scenthound.judging.interim import Interim, Orders, keeps_users_scores
from scenthound.judging.judge_crawl import Occasion, judge_crawl
from scenthound.outcomes import Outcome
from scenthound.relevance.kept_profiles import KeptProfiles
from scenthound.relevance.profile import TopicWords
from scenthound.relevance.topic import Description
from scenthound.store.folder import Folder
from scenthound.store.judgments import DUE_LOCK
from scenthound.store.segments import live_writers, segment_names
from scenthound.worker.crawl import Crawl
from scenthound.worker.memory import release_memory
from scenthound.worker.scoring import is_judged_anew

logger = logging.getLogger(__name__)

#: An interrupted run still judges a crawl of up to this many URLs, which takes a second or so.
QUICK_URLS = 500
#: From this many URLs on, the worker's caches are so full that they are worth freeing before the judging.
MANY_URLS = 10_000
LOOK_INTERVAL = 2.0
_INTERRUPTED = "the run was interrupted"


def has_no_time(progress: Progress, interrupted: bool) -> bool:
    """Whether going through the crawl's pages would keep a user waiting who has interrupted it."""
    return interrupted and progress.state is not State.STOPPED and progress.finished > QUICK_URLS


class RunJudge:
    """Judges for one command. A judging that fails is reported, and never fails the run."""

    def __init__(
        self, crawl: Crawl, frontier: Frontier, has_users_pipelines: bool, notice: Callable[[str], None]
    ) -> None:
        self._crawl, self._frontier, self._notice = crawl, frontier, notice
        self._has_users_pipelines = has_users_pipelines
        self.was_interrupted = False
        self._kept: KeptProfiles | None = None
        self._interim: Interim | None = None
        # Whoever waits for a single page should not wait for the whole crawl to be judged.
        self._is_on = is_judged_anew(crawl.options) and crawl.options.run != "demand"

    @contextmanager
    def due(self) -> Iterator[None]:
        """Let readers see that judgments are still to come, also once the workers have left."""
        with self._crawl.folder.locked(DUE_LOCK, shared=True) if self._is_on else nullcontext():
            try:
                yield
            finally:
                if self._kept:
                    self._kept.close()

    def begin(self) -> None:
        if self._is_on and self._crawl.is_redefined:
            folders = within_reach(self._frontier, self._crawl.folder)
            if cause := self._judge(
                folders, Occasion(clock_offset=self._crawl.clock_offset, if_outdated=True)
            ):
                self._notice(_not_judged(cause))

    def keeping_profiles(self) -> Crawl:
        """The crawl for a worker in this process, which then does its pages' part of the closing judging."""
        crawl = self._crawl
        if self._is_on and not crawl.options.semantic:
            topic = TopicWords.of(msgspec.convert(crawl.folder.manifest().topic, Description))
            self._kept = KeptProfiles(topic, crawl.folder.path)
        return replace(crawl, profiles=self._kept)

    @contextmanager
    def at_intervals(self) -> Iterator[list[Viewer]]:
        """What has to watch the run for that."""
        self._interim = interim = Interim(
            self._crawl.folder, self._orders, lambda cause: self._notice(_not_judged(cause))
        )

        def look(reading: Reading) -> None:
            stored, spent = reading.status.outcomes.get(Outcome.STORED, 0), reading.status.progress.spent
            interim.look(stored, spent / max(1, reading.goal))

        with closing(interim):
            yield [Viewer(look, LOOK_INTERVAL)] if self._is_on else []

    def is_judging(self) -> bool:
        """Whether a judging of `at_intervals` is under way."""
        return self._interim is not None and self._interim.is_judging()

    def is_last(self, progress: Progress) -> bool:
        """Whether this command ends the run with a judging, which is else left to one that still runs."""
        if not self._is_on or progress.run != self._crawl.run:
            return False
        folders = within_reach(self._frontier, self._crawl.folder)
        return progress.drained or progress.state is State.STOPPED or not any(map(live_writers, folders))

    def end(self, before: Progress, interrupted: bool) -> list[str]:
        """Judge, if this command is the last. Return the lines for the summary."""
        if not self.is_last(progress := self._frontier.status().progress):
            return []
        folders = within_reach(self._frontier, self._crawl.folder)
        # If nothing was fetched, the run had ended before, and what this changes is a difference since then.
        has_fetched = (progress.finished, progress.spent) != (before.finished, before.spent)
        occasion = Occasion(
            self._crawl.run if has_fetched else "", self._crawl.clock_offset, if_outdated=True
        )
        if interrupted and progress.state is not State.STOPPED:
            if has_no_time(progress, interrupted) or self._crawl.options.semantic:
                return [_not_judged(_INTERRUPTED)]
            occasion.wait = False
        try:
            with interruptible():
                if progress.finished > MANY_URLS:
                    release_memory()
                cause = self._judge(folders, occasion)
        except KeyboardInterrupt:
            cause, self.was_interrupted = "judging was interrupted", True
        return [_not_judged(cause)] if cause else []

    def _judge(self, folders: list[Folder], occasion: Occasion) -> str:
        """Return why the pages were not judged, if that is worth telling."""
        if not any(map(segment_names, folders)):
            return ""
        try:
            if self._has_users_pipelines and keeps_users_scores(folders):
                return "your pipelines may have set their relevance"
            judge_crawl(folders, occasion, kept=self._kept)
        except BlockingIOError:
            return _INTERRUPTED
        except OSError as error:
            return os_message(error)
        except (ScenthoundError, sqlite3.Error) as error:
            return str(error)
        except Exception as error:  # the pages are stored, so the run has not failed
            logger.exception("Judging failed")
            return f"{type(error).__name__}: {error}"
        return ""

    def _orders(self) -> Orders:
        """On the watcher's thread."""
        crawl = self._crawl
        with closing(crawl.connect()) as frontier:
            folders = within_reach(frontier, crawl.folder) if frontier.open() else [crawl.folder]
        occasion = Occasion(crawl.run, crawl.clock_offset, if_outdated=True, wait=False)
        return Orders([os.fsencode(folder.path) for folder in folders], occasion, self._has_users_pipelines)


def _not_judged(cause: str) -> str:
    return f"The pages were not judged anew: {cause}. `scenthound judge` does that."


@contextmanager
def interruptible() -> Iterator[None]:
    """Make SIGTERM and SIGINT raise KeyboardInterrupt."""
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
