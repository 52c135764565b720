"""A crawl that exists: read its pages, ask how it stands, and steer it."""

from __future__ import annotations

import io
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from scenthound.api.export import Export, Languages
from scenthound.api.keywords import JudgeFunction, StrPath
from scenthound.errors import ScenthoundError, UsageError
from scenthound.frontier.contract import Frontier, State
from scenthound.options import CHUNK_SIZE
from scenthound.store.folder import Folder
from scenthound.store.judgments import is_judging_due

if TYPE_CHECKING:
    import pyarrow

    from scenthound.api.chunks import Chunk, ChunkChange
    from scenthound.api.judging import Judged
    from scenthound.api.pages import Change, Page, PageReader
    from scenthound.api.search import Hits
    from scenthound.api.status import CrawlStatus
    from scenthound.crawl.progress import Summary
    from scenthound.delivery.deliver import Delivered
    from scenthound.judging.sitting import Question, Taught
    from scenthound.store.pruning import Pruned
    from scenthound.store.rereading import Reread

#: How long `follow` waits for a worker where an unfinished crawl has none, since one may be starting.
WORKER_WAIT = 10.0


def open(*folders: StrPath | Iterable[StrPath], redis: str | None = None, name: str | None = None) -> Crawl:
    """A crawl by its folder, or by several that are read as one. It may be running.

    `redis` is needed where the crawl's Redis has a password. With it, `name` finds a crawl that has no
    folder on this machine, for its status and its controls.
    """
    paths = [path for one in folders for path in ([one] if isinstance(one, str | os.PathLike) else one)]
    if not (paths or name):
        raise UsageError("name the crawl's folder")
    for path in paths:
        Folder(Path(path)).manifest()
    return Crawl(map(os.path.abspath, paths), redis, name)


class Crawl:
    """A crawl, running or not. Each call sees it as it is then, and any thread may make one.

    `summary` says how the run ended that this object came from, and is None for a crawl from `open`.
    """

    def __init__(
        self,
        folders: Iterable[StrPath],
        redis: str | None = None,
        name: str | None = None,
        summary: Summary | None = None,
    ) -> None:
        self.folders = [Path(folder) for folder in folders]
        self.summary = summary
        self._redis, self._name = redis, name

    def __repr__(self) -> str:
        return f"<Crawl {self._name or ', '.join(map(str, self.folders))}>"

    # Pages

    def corpus(
        self, min_relevance: float | None = None, language: str | Iterable[str] = ()
    ) -> Iterator[Page]:
        """The pages that are live, original and on the topic."""
        return self._reader.pages(True, min_relevance, Languages(language))

    def pages(self, min_relevance: float | None = None, language: str | Iterable[str] = ()) -> Iterator[Page]:
        """The latest version of every page stored so far, in the order of fetching."""
        return self._reader.pages(False, min_relevance, Languages(language))

    def follow(
        self, corpus: bool = False, min_relevance: float | None = None, language: str | Iterable[str] = ()
    ) -> Iterator[Page]:
        """The stored pages and then each new one, for as long as the crawl has workers."""
        deadline = time.monotonic() + WORKER_WAIT

        def running() -> bool:
            nonlocal deadline
            try:
                with self.frontier() as frontier:
                    progress = frontier.status().progress
            except ScenthoundError:  # the pages outlive their frontier
                return False
            if progress.workers or is_judging_due(list(map(Folder, self.folders))):
                deadline = time.monotonic() + WORKER_WAIT
            elif progress.state is State.STOPPED or (progress.drained and progress.finished):
                return False
            return time.monotonic() < deadline

        return self._reader.follow(running, corpus, min_relevance, Languages(language))

    def changes(
        self,
        since: str | date,
        corpus: bool = False,
        min_relevance: float | None = None,
        language: str | Iterable[str] = (),
    ) -> Iterator[Change]:
        """The upserts and deletes after the run of that name, or from that date or time on."""
        return self._reader.changes(_moment(since), corpus, min_relevance, Languages(language))

    def chunks(
        self,
        corpus: bool = False,
        min_relevance: float | None = None,
        language: str | Iterable[str] = (),
        *,
        size: int = CHUNK_SIZE,
        link_urls: bool = True,
    ) -> Iterator[Chunk]:
        """Each live page's Markdown, cut along its headings into chunks of at most `size` characters."""
        from scenthound.api.chunks import read_chunks

        changes = read_chunks(self._stored, None, corpus, min_relevance, language, size, link_urls)
        return (change.chunk for change in changes if change.chunk)

    def chunk_changes(
        self,
        since: str | date,
        corpus: bool = False,
        min_relevance: float | None = None,
        language: str | Iterable[str] = (),
        *,
        size: int = CHUNK_SIZE,
        link_urls: bool = True,
    ) -> Iterator[ChunkChange]:
        """The upserts and deletes of chunks after the run of that name, or from that date or time on."""
        from scenthound.api.chunks import read_chunks

        return read_chunks(self._stored, _moment(since), corpus, min_relevance, language, size, link_urls)

    def search(
        self,
        query: str,
        *,
        site: str = "",
        since: str | date = "",
        until: str | date = "",
        context: str = "",
        keyword: str = "",
        limit: int = 20,
        quiet: bool = False,
        corpus: bool = False,
    ) -> Hits:
        """Full-text search, for words, "exact phrases" and -unwanted words."""
        from scenthound.api.search import search
        from scenthound.store.search import Filters

        filters = Filters(site, str(since), str(until), corpus=corpus)
        return search(self._stored, query, filters, context, keyword, limit, quiet)

    def export(
        self,
        output: StrPath | BinaryIO,
        format: str | None = None,
        *,
        corpus: bool = False,
        min_relevance: float | None = None,
        changed_since: str | date | None = None,
        markdown: bool = False,
        language: str | Iterable[str] = (),
        link_urls: bool = True,
        keep_template: bool = False,
        chunk_size: int | None = None,
    ) -> int:
        """Write what `scenthound export` writes, and return the number of pages, chunks or differences."""
        since = None if changed_since is None else _moment(changed_since)
        export = Export(
            output,
            format,
            corpus,
            min_relevance,
            since,
            markdown,
            Languages(language),
            link_urls,
            keep_template,
            chunk_size,
        )
        return export.write(self._stored)

    def deliver(
        self,
        to: StrPath | None = None,
        format: str | None = None,
        *,
        chunk_size: int | None = None,
        everything: bool = False,
    ) -> Delivered:
        """Send the corpus's differences since the last delivery there. The defaults are the crawl's own."""
        from scenthound.api.delivering import deliver_now

        return deliver_now(self._stored, to, format, chunk_size, everything)

    def to_arrow(
        self,
        corpus: bool = False,
        min_relevance: float | None = None,
        markdown: bool = False,
        language: str | Iterable[str] = (),
        link_urls: bool = True,
    ) -> pyarrow.Table:
        """The pages as a table, with the columns and types of a Parquet export."""
        from pyarrow.parquet import ParquetFile

        file = io.BytesIO()
        self.export(
            file,
            "parquet",
            corpus=corpus,
            min_relevance=min_relevance,
            markdown=markdown,
            language=language,
            link_urls=link_urls,
        )
        return ParquetFile(file).read()

    def judge(
        self,
        topic: str | None = None,
        *,
        example: StrPath | Iterable[StrPath] | None = None,
        exclude: str | None = None,
        counter_example: StrPath | Iterable[StrPath] | None = None,
        language: str | None = None,
        semantic: bool | None = None,
        semantic_model: StrPath | None = None,
        judge: str | JudgeFunction | None = None,
        judge_model: str | None = None,
        judge_budget: int | None = None,
        judge_time: float | str | None = None,
    ) -> Judged:
        """Judge the stored pages anew, fetching nothing. What is given of the topic is kept for good.

        With `judge`, a language model's URL or a function, some pages are asked about first.
        """
        from scenthound.api.judging import judge_by_keywords

        return judge_by_keywords(
            self._stored,
            topic=topic,
            example=example,
            exclude=exclude,
            counter_example=counter_example,
            language=language,
            semantic=semantic,
            semantic_model=semantic_model,
            judge=judge,
            judge_model=judge_model,
            judge_budget=judge_budget,
            judge_time=judge_time,
        )

    def questions(self, count: int = 10, *, random: bool = False) -> list[Question]:
        """The pages whose answers would teach the most, or with `random` a sample of the corpus."""
        from scenthound.api.teaching import questions

        return questions(self._stored, count, random)

    def teach(
        self,
        yes: str | Iterable[str] = (),
        no: str | Iterable[str] = (),
        *,
        withdraw: str | Iterable[str] = (),
        labels: StrPath | None = None,
        random: bool = False,
        quick: bool = False,
    ) -> Taught:
        """Say by URL which pages are on the topic and which are not, and judge the others by that."""
        from scenthound.api.teaching import give
        from scenthound.judging.sitting import Sitting

        with Sitting(list(map(Folder, self._stored)), self._redis) as sitting:
            give(sitting, yes, no, withdraw, None if labels is None else Path(labels), random)
            return sitting.finish(quick)

    def answers(self) -> list[dict[str, Any]]:
        """The answers that hold, as `scenthound teach --list --json` prints them."""
        from scenthound.api.teaching import listed

        return listed(self._stored)

    # How it stands

    def status(self) -> CrawlStatus:
        """The state, the budget, the queue, the outcomes and the workers."""
        from scenthound.api.status import cut_status, frontier_status, stored_status

        for path in self.folders:
            Folder(path).manifest()
        try:
            with self.frontier() as frontier:
                facts = frontier_status(frontier, list(map(Folder, self.folders)))
                return facts | cut_status(frontier, self.folders)
        except ScenthoundError as error:
            if not self.folders or isinstance(error, UsageError):
                raise
            return stored_status(self.folders, str(error))  # the pages outlive their frontier

    def has_local_worker(self) -> bool:
        """Whether a worker on this machine has been heard from within its lease time."""
        from scenthound.worker.identity import is_local

        with self.frontier() as frontier:
            return any(is_local(worker.worker) for worker in frontier.status().workers)

    def why(self, url: str) -> dict[str, Any]:
        """One URL's outcome, its score and the evidence for it, as `scenthound why --json` prints them."""
        from scenthound.crawl.explain import explain
        from scenthound.inputs.seeds import seed_url

        return explain(list(map(str, self._stored)), seed_url(url), self._redis)

    # Controls, which reach the workers on every machine

    def pause(self) -> None:
        """Make the workers wait, once they have finished what they hold."""
        with self.frontier() as frontier:
            frontier.set_state(State.PAUSED)

    def resume(self) -> int:
        """Let a paused crawl go on, and return how many workers it has. This starts none."""
        with self.frontier() as frontier:
            frontier.set_state(State.RUNNING)
            return frontier.status().progress.workers

    def stop(self, reason: str = "it was stopped from Python") -> None:
        """Make the workers leave, once they have finished what they hold."""
        from scenthound.crawl.control import stop

        with self.frontier() as frontier:
            stop(frontier, reason)

    def seed(self, urls: str | Iterable[str]) -> int:
        """Add start URLs, or queue failed ones again. Return how many were queued."""
        from scenthound.crawl.control import add_seeds
        from scenthound.inputs.seeds import seed_url
        from scenthound.web.urls import locate_page

        seeds = [locate_page(seed_url(url)).url for url in ([urls] if isinstance(urls, str) else urls)]
        with self.frontier() as frontier:
            return add_seeds(frontier, seeds, [Folder(path) for path in self.folders])

    def block(self, host: str, lift: bool = False) -> int:
        """Stop fetching from a host, given by its name or a URL on it. Return how many URLs it has queued."""
        from scenthound.frontier.parking import BY_USER, Park, ParkedBy, park
        from scenthound.inputs.seeds import seed_url
        from scenthound.web.urls import locate

        host = locate(seed_url(host)).host
        with self.frontier() as frontier:
            if lift:
                frontier.block(host, "")
            else:
                park(frontier, host, Park(BY_USER, ParkedBy.USER))
            known = frontier.host(host)
        return known.queued if known else 0

    def remove(self) -> None:
        """Remove the crawl from Redis. The pages in its folders stay."""
        if not self._name and Folder(self._stored[0]).manifest().backend != "redis":
            raise UsageError(f"{self.folders[0]} has nothing in Redis: its frontier is in the folder")
        with self.frontier() as frontier:
            if frontier.status().progress.workers:
                raise UsageError("the crawl has workers running: run `scenthound stop` first")
            frontier.destroy()

    def prune(
        self, *, keep_runs: int | None = None, before: str | date | None = None, dry_run: bool = False
    ) -> tuple[Pruned, str | None]:
        """Drop old versions and runs. Return what went, and the run from which on the history is whole."""
        from scenthound.api.rewriting import prune

        return prune(self._stored, keep_runs, before, dry_run)

    def reread(self) -> Reread:
        """Read anew the stored responses that an earlier release has read, fetching nothing."""
        from scenthound.api.rewriting import reread

        return reread(self._stored)

    @property
    def _stored(self) -> list[Path]:
        if not self.folders:
            raise UsageError("a crawl's pages are in its folders: open it by those, not by its name")
        return self.folders

    @cached_property
    def _reader(self) -> PageReader:
        from scenthound.api.pages import PageReader

        return PageReader(self._stored)

    @contextmanager
    def frontier(self) -> Iterator[Frontier]:
        """A connection to the crawl's frontier, for one thread."""
        from scenthound.worker.attach import open_frontier, open_named

        if self._name:
            frontier = open_named(self._redis, self._name)
        elif self.folders:
            frontier = open_frontier(Folder(self.folders[0]), self._redis)
        else:
            raise UsageError("--redis needs --name, or the crawl's folder")
        with closing(frontier):
            yield frontier


def _moment(since: str | date) -> str:
    """A date gets a time, since nightly runs are named by their dates."""
    return f"{since}T00:00" if isinstance(since, date) and not isinstance(since, datetime) else str(since)
