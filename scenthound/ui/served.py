"""A crawl as the server holds it. SQLite blocks, so each kind of work has a thread and a catalogue."""

import asyncio
import logging
import os
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from scenthound.analysis.overview import Overview
from scenthound.api.overview import OverviewReader
from scenthound.contexts.database_agent import DatabaseAgent
from scenthound.contexts.matcher import Matcher
from scenthound.errors import ScenthoundError
from scenthound.store.catalogue import Catalogue
from scenthound.store.search_index import backlog, index_cursor, update_index
from scenthound.ui.figures import FigureCache, Figures
from scenthound.ui.subtopics import SubtopicCache
from scenthound.ui.teaching import Teaching
from scenthound.ui.typesetting import Typesetter

Result = TypeVar("Result")
logger = logging.getLogger(__name__)

#: In a large crawl that is running, a keyword's contexts stay as they are for this long.
_STEADY_SECONDS, _PAGES_A_SECOND = 30.0, 200
#: The live view's figures take at most this share of a core.
_FIGURES_SHARE = 0.2


class ServedCrawl:
    """A crawl in the interface, with the threads that index it, read it and work out its figures."""

    def __init__(self, paths: Sequence[Path], taxonomy_path: Path | None = None) -> None:
        self.agent = DatabaseAgent(paths, taxonomy_path)
        self.folder = self.agent.folder
        self.paths = paths
        self.subtopics, self.teaching, self.typesetter = SubtopicCache(paths), Teaching(paths), Typesetter()
        self.typed: Mapping[str, str] = {}  # the start form, for when the crawl fails to start
        self.grouping: str | None = None  # the keyword whose page has just asked a visitor to wait
        self.backlog = 0
        self.index_error = ""  # why the index is not following the crawl
        self._writer, self._reader, self._calculator = (ThreadPoolExecutor(1) for _ in range(3))
        self._writing: Future[None] | None = None
        self._matcher: Matcher | None = None
        self._matcher_cursor, self._matcher_due = 0, 0.0
        self._figure_cache = FigureCache(paths)
        self._calculating: Future[None] | None = None
        self._figures_due = 0.0
        self._overviews, self._counter = OverviewReader(paths), ThreadPoolExecutor(1)

    @property
    def exists(self) -> bool:
        return self.folder.has_crawl()

    @property
    def is_caught_up(self) -> bool:
        """Whether the folder's own index has all that there was at the last look."""
        return bool(self._writing and self._writing.done() and os.access(self.folder.path, os.W_OK))

    async def catch_up(self, timeout: float) -> None:
        """Start bringing the index up to date, and wait for that at most `timeout` seconds."""
        if self.exists:
            self.teaching.follow()
            if self._writing is None or self._writing.done():
                self._writing = self._writer.submit(self._write)
            await _wait(self._writing, timeout)

    async def read(self, view: Callable[[Matcher], Result]) -> Result:
        return await asyncio.wrap_future(self._reader.submit(self._read, view))

    async def overview(self) -> Overview:
        return await asyncio.wrap_future(self._counter.submit(self._overviews.read))

    async def figures(self, timeout: float) -> Figures | None:
        """The latest figures, after waiting at most `timeout` seconds; None before the first."""
        if self._calculating is None or (self._calculating.done() and time.monotonic() >= self._figures_due):
            self._calculating = self._calculator.submit(self._update_figures)
        await _wait(self._calculating, timeout)
        return self._figure_cache.figures

    def close(self) -> None:
        self.agent.stop()
        for thread in (self._writer, self._reader, self._calculator, self._counter):
            thread.shutdown(cancel_futures=True)
        for part in (self.subtopics, self.teaching, self.typesetter, self.agent):
            part.close()
        self._figure_cache.close()
        self._overviews.close()
        if self._matcher:
            self._matcher.catalogue.close()

    def _write(self) -> None:
        try:
            self.agent.catch_up()
            self.agent.serve_requests()
            self.index_error = ""
        except (ScenthoundError, OSError, sqlite3.Error) as error:
            if self.index_error != str(error):
                logger.warning("%s", error)
            self.index_error = str(error)

    def _read(self, view: Callable[[Matcher], Result]) -> Result:
        catalogue = self._matcher.catalogue if self._matcher else Catalogue(self.paths)
        if catalogue.is_private:
            catalogue.refresh()
            update_index(catalogue)
        catalogue.manifest, cursor = self.folder.manifest(), index_cursor(catalogue)
        moved_on = cursor > self._matcher_cursor and time.monotonic() >= self._matcher_due
        if self._matcher is None or moved_on or cursor < self._matcher_cursor:
            self._matcher, self._matcher_cursor = Matcher(catalogue), cursor
            steady = 0 if self.backlog else min(_STEADY_SECONDS, max(0, cursor - 100) / _PAGES_A_SECOND)
            self._matcher_due = time.monotonic() + steady
        self.backlog = backlog(catalogue)
        return view(self._matcher)

    def _update_figures(self) -> None:
        began = time.thread_time()
        self._figure_cache.update()
        self._figures_due = time.monotonic() + (time.thread_time() - began) * (1 / _FIGURES_SHARE - 1)


async def _wait(work: Future[None], timeout: float) -> None:
    await asyncio.wait([asyncio.wrap_future(work)], timeout=timeout)
    if work.done():
        work.result()
