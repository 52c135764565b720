"""Start a crawl from Python, and wait for it or stop it."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Self, Unpack

from scenthound.api.crawls import Crawl
from scenthound.api.display import Display
from scenthound.api.export import Languages
from scenthound.api.keywords import CrawlOptions, StrPath, portable
from scenthound.api.pages import Page
from scenthound.crawl.parent import ChildProcess, Job
from scenthound.crawl.progress import Summary
from scenthound.errors import ScenthoundError, UsageError
from scenthound.importing.orders import IMPORT_OPTIONS, Orders

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

POLL_INTERVAL = 0.02


def crawl(
    urls: str | Iterable[str] = (),
    *,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
    **options: Unpack[CrawlOptions],
) -> Crawl:
    """Run a crawl to its end and return it. A folder that holds a crawl already is resumed.

    The options are those of `scenthound crawl`, such as `topic`, `max_pages` and `out`. `settings` are
    Scrapy's, and `quiet` hides the progress. KeyboardInterrupt stops the workers before it is raised.
    """
    return _Launch(urls, options, settings, Display(quiet, in_place=True)).finish()


async def acrawl(
    urls: str | Iterable[str] = (),
    *,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
    **options: Unpack[CrawlOptions],
) -> Crawl:
    """The same as `crawl`, without blocking the event loop. Cancelling it stops the workers."""
    import asyncio

    launch = _Launch(urls, options, settings, Display(quiet, in_place=True), asyncio.get_running_loop())
    try:
        while launch.child.running():
            await asyncio.sleep(POLL_INTERVAL)
    except BaseException as error:
        try:
            launch.child.stop()
            while launch.child.running() and not isinstance(error, GeneratorExit):
                await asyncio.sleep(POLL_INTERVAL)
        finally:
            launch.close()
        raise
    return launch.finish()


def start(
    urls: str | Iterable[str] = (),
    *,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
    **options: Unpack[CrawlOptions],
) -> "RunningCrawl":
    """The same as `crawl`, but return as soon as the crawl is set up, while it runs on."""
    launch = _Launch(urls, options, settings, Display(quiet, in_place=False))
    launch.wait(until=lambda: launch.child.opened is not None)
    return RunningCrawl(launch)


def import_files(
    paths: StrPath | Iterable[StrPath],
    *,
    base_url: str = "",
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
    **options: Unpack[CrawlOptions],
) -> Crawl:
    """Import WARC files, WET files, documents and folders of them into the crawl in `out`, and return it.

    The options are those of `scenthound import`. `base_url` is where the folders' documents are on the web.
    """
    if unknown := options.keys() - set(IMPORT_OPTIONS):
        raise UsageError(f"an import has no option {min(unknown)!r}")
    names = portable([paths] if isinstance(paths, str | os.PathLike) else paths)
    orders = Orders(names, base_url, quiet)
    return _Launch((), options, settings, Display(quiet, in_place=True), imports=orders).finish()


class _Launch:
    """A run that this process has started: its child process and its display."""

    def __init__(
        self,
        urls: object,
        options: CrawlOptions,
        settings: Mapping[str, Any] | None,
        display: Display,
        loop: "AbstractEventLoop | None" = None,
        imports: Orders | None = None,
    ) -> None:
        if not isinstance(settings, Mapping | None):
            raise UsageError(f"settings takes a dict of Scrapy's settings, not {settings!r}")
        # A `Settings` object also holds all of Scrapy's defaults, which would replace ours.
        priority = getattr(settings, "getpriority", lambda name: 1)
        own = {name: value for name, value in (settings or {}).items() if priority(name)}
        given: dict[str, Any] = {"urls": () if urls is None else urls, **options}
        self.display = display
        with ExitStack() as stack:
            if callable(given.get("judge")):
                from scenthound.api.asking import with_function_served

                given = stack.enter_context(with_function_served(given, loop))
            self.child = ChildProcess(Job(portable(given), portable(own), imports), display.show)
            self._resources = stack.pop_all()

    def wait(self, until: Callable[[], bool] = lambda: False) -> None:
        try:
            while self.child.running() and not until():
                time.sleep(POLL_INTERVAL)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """Stop the workers cleanly, or at once if this is interrupted too."""
        try:
            self.child.stop()
            while self.child.running():
                time.sleep(POLL_INTERVAL)
        finally:
            self.close()

    def close(self) -> None:
        self.child.kill()
        self._resources.close()
        self.display.close(self.summary)

    @property
    def summary(self) -> Summary | None:
        return self.child.result if isinstance(self.child.result, Summary) else None

    def finish(self) -> Crawl:
        """Wait for the end of the run, and raise what made it fail."""
        self.wait()
        self.close()
        if isinstance(self.child.result, ScenthoundError):
            raise self.child.result
        if self.summary and self.summary.failure:
            raise ScenthoundError(self.summary.failure)
        assert self.child.opened is not None
        return Crawl([self.child.opened.folder], self.child.opened.redis, summary=self.summary)


class RunningCrawl(Crawl):
    """A crawl that `start` has set going. Leaving its `with` block stops its workers."""

    def __init__(self, launch: _Launch) -> None:
        if launch.child.opened is None:
            launch.finish()  # raises what kept it from opening
        assert launch.child.opened is not None
        super().__init__([launch.child.opened.folder], launch.child.opened.redis)
        self._launch = launch

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._launch.stop()
        self.summary = self._launch.summary
        if kind is None:
            self.wait()

    def wait(self) -> Self:
        """Wait for the end of the run, and raise what made it fail."""
        self.summary = self._launch.finish().summary
        return self

    def follow(
        self, corpus: bool = False, min_relevance: float | None = None, language: str | Iterable[str] = ()
    ) -> Iterator[Page]:
        """The stored pages and then each new one, until the run ends. Raises what made it fail."""
        try:
            yield from self._reader.follow(
                self._launch.child.running, corpus, min_relevance, Languages(language)
            )
        except KeyboardInterrupt:
            self._launch.stop()
            raise
        self.wait()
