"""A served crawl's sub-topics, which a thread keeps up to date while they are looked at."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from scenthound.contexts.subtopics import Subtopic, SubtopicFinder
from scenthound.store.catalogue import Catalogue
from scenthound.store.page_lists import revision

#: While a crawl grows, following it takes at most this share of a core, though it rests no longer than this.
_SHARE, _LONGEST_REST = 0.2, 10.0


class Found(NamedTuple):
    """The sub-topics as they stand."""

    subtopics: list[Subtopic]
    is_complete: bool  # else pages are still being sorted into them


class SubtopicCache:
    """Keeps the latest sub-topics, and brings them up to date when the corpus has changed."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths, self._finder, self._thread = paths, SubtopicFinder(), ThreadPoolExecutor(1)
        self._catalogue: Catalogue | None = None
        self._found, self._revision = Found([], False), -1
        self._work: Future[None] | None = None
        self._due, self._is_closing = 0.0, False

    async def latest(self, timeout: float) -> Found:
        """After waiting at most `timeout` seconds for an update."""
        if self._work is None or self._work.done():
            self._work = self._thread.submit(self._update)
        await asyncio.wait([asyncio.wrap_future(self._work)], timeout=timeout)
        if self._work.done():
            self._work.result()
        return self._found._replace(is_complete=self._found.is_complete and self._work.done())

    async def named(self, name: str) -> Subtopic | None:
        """A link to a sub-topic may be older than the server, so this waits for them to be found."""
        for timeout in (0.05, _LONGEST_REST):
            if found := [one for one in (await self.latest(timeout)).subtopics if one.name == name]:
                return found[0]
        return None

    def close(self) -> None:
        self._is_closing = True
        self._thread.shutdown(cancel_futures=True)
        if self._catalogue:
            self._catalogue.close()

    def _update(self) -> None:
        catalogue = self._catalogue = self._catalogue or Catalogue(self._paths)
        catalogue.refresh()
        if (now := revision(catalogue)) == self._revision:
            return
        self._found = self._found._replace(is_complete=False)
        if time.monotonic() < self._due:
            return
        began, catalogue.manifest = time.thread_time(), catalogue.folders[0].manifest()
        for subtopics in self._finder.find(catalogue):
            self._found = Found(subtopics, False)
            if self._is_closing:
                return
        self._found, self._revision = self._found._replace(is_complete=True), now
        self._due = time.monotonic() + min(_LONGEST_REST, (time.thread_time() - began) * (1 / _SHARE - 1))
