"""Stored pages as objects."""

import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import InitVar, dataclass
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from scenthound.api.chunks import Chunk
from scenthound.api.export import Languages, check_relevance, chosen_pages
from scenthound.options import CHUNK_SIZE
from scenthound.outcomes import PAGES
from scenthound.records import Metadata, Record
from scenthound.store import export, formats
from scenthound.store.catalogue import Catalogue
from scenthound.store.term_counts import exact_frequencies
from scenthound.text.tfidf import Frequencies

FOLLOW_INTERVAL = 0.25


@dataclass(repr=False)
class Page:
    """A stored page. Its fields are the keys of an exported row."""

    id: str  # 16 hexadecimal digits, the same for all spellings of a URL, in every run and crawl
    url: str  # as it was requested
    status: int  # the HTTP status
    outcome: str  # how the URL ended, such as stored, copy or gone
    gone: bool  # the site no longer has the page; this is its last version
    detail: str  # the outcome's particulars
    title: str  # the one in a browser's tab
    relevance: float  # the chance that it is on the topic, by the latest judgment
    similarity: float  # to the topic: the extended Jaccard measure of their TF-IDF weights
    source_similarity: float | None  # to the seed that it was reached from
    depth: int  # links from that seed; a redirect is no hop, and a URL from a sitemap or a log has 1
    language: str  # an ISO 639 code: the declared one, unless the text clearly says otherwise
    run: str  # the run that stored this version, or found the page gone
    fetched_at: datetime  # when this version was fetched, in UTC
    #: A declared date of change, else of publication, else Last-Modified, else `published_at`.
    modified_at: datetime | None
    content_type: str  # of the response
    size: int  # the bytes received
    truncated: str  # length or time, if the response was cut at that limit
    content_hash: str  # of the title and text, less clocks, counters and adverts
    copy_of: str  # the original's URL, for a copy
    flags: list[str]  # signs of spam: keyword-stuffing, link-farm
    metadata: Metadata  # description, keywords, context, types, headings, canonical and feeds
    #: The values of the --field options: null for no match, a string for one, else a list.
    fields: dict[str, Any]
    text: str  # the main text, a block a line, less its site's template
    links: list[str]  # the URLs that it links to
    anchors: list[str]  # each link's anchor text
    terms: dict[str, float]  # each term's TF-IDF weight, by the document frequencies of all stored pages
    headline: str  # the content's own title, without the site's name
    #: When it first appeared, in the page's own time zone except in Parquet. A date without a time is
    #: midnight, UTC.
    published_at: datetime | None
    author: str  # empty unless the page says; several are joined by "; "
    site_name: str  # empty unless the page says
    license: str  # a URL, or else a name; empty unless the page says
    make_markdown: InitVar[Callable[[bool], str]]

    def __post_init__(self, make_markdown: Callable[[bool], str]) -> None:
        self._make_markdown = make_markdown

    @cached_property
    def markdown(self) -> str:
        """The main text as Markdown. It is made from the response in the crawl's folder, on first use."""
        return self.to_markdown()

    def to_markdown(self, link_urls: bool = True) -> str:
        """The same, made anew. Without `link_urls`, links and images are only their text."""
        return self._make_markdown(link_urls)

    def chunks(self, size: int = CHUNK_SIZE, link_urls: bool = True) -> list[Chunk]:
        """Its Markdown, cut along its headings into chunks of at most `size` characters."""
        from scenthound.extract.chunking.chunks import passages
        from scenthound.store.chunks import METADATA

        markdown = self.markdown if link_urls else self.to_markdown(False)
        metadata = {name: getattr(self, name) for name in METADATA}
        found = passages(markdown, self.url, size, self.id, self.content_type)
        return [Chunk(*passage, **metadata) for passage in found]

    def __repr__(self) -> str:
        return f"<Page {self.url} {self.title!r}, relevance {self.relevance:.2f}>"


def page_of(record: Record, frequencies: Frequencies, make_markdown: Callable[[bool], str]) -> Page:
    row = export.row(record, frequencies)
    row |= {name: datetime.fromisoformat(row[name]) for name in row if name.endswith("_at") and row[name]}
    row["metadata"] = record.metadata or Metadata()
    return Page(**row, make_markdown=make_markdown)


class Change(NamedTuple):
    """What an index has to do about one page in order to be current."""

    op: Literal["upsert", "delete"]
    id: str
    url: str
    page: Page | None  # None for a delete


class PageReader:
    """Reads a crawl's pages. Each iteration has a catalogue of its own, so threads may share a reader."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._lock = threading.Lock()
        self._bodies: Catalogue | None = None  # stays open for the Markdown of pages that outlive their loop

    def __reduce__(self) -> tuple[Any, ...]:
        return PageReader, (self._folders,)

    def pages(self, corpus: bool, min_relevance: float | None, languages: Languages) -> Iterator[Page]:
        return (change.page for change in self.changes(None, corpus, min_relevance, languages) if change.page)

    def changes(
        self, since: str | None, corpus: bool, min_relevance: float | None, languages: Languages
    ) -> Iterator[Change]:
        check_relevance(min_relevance)
        with Catalogue(self._folders) as catalogue:
            chosen = chosen_pages(catalogue, corpus, min_relevance, since, languages)
            frequencies = exact_frequencies(catalogue)
            for kept, record in chosen:
                page = self._page(record, frequencies) if kept else None
                yield Change("upsert" if kept else "delete", export.page_id(record.key), record.url, page)

    def follow(
        self, running: Callable[[], bool], corpus: bool, min_relevance: float | None, languages: Languages
    ) -> Iterator[Page]:
        """Each version of a page once, until `running` is false and all that was stored has been read."""
        check_relevance(min_relevance)
        cursor, more = 0, True
        seen: set[tuple[int, float]] = set()
        with Catalogue(self._folders) as catalogue:
            selection = catalogue.selection(corpus, min_relevance)
            while more:
                more = running()
                catalogue.refresh()
                frequencies = None
                for change in catalogue.changes(cursor):
                    cursor, record = change.cursor, change.record
                    wanted = record.outcome in PAGES and selection.holds(record.outcome, record.relevance)
                    if wanted and record in languages and (record.key, record.fetched_at) not in seen:
                        seen.add((record.key, record.fetched_at))
                        frequencies = frequencies or exact_frequencies(catalogue)
                        yield self._page(record, frequencies)
                time.sleep(FOLLOW_INTERVAL if more else 0)

    def page(self, record: Record) -> Page:
        """One of the crawl's records as a page."""
        with Catalogue(self._folders) as catalogue:
            return self._page(record, exact_frequencies(catalogue))

    def _page(self, record: Record, frequencies: Frequencies) -> Page:
        return page_of(record, frequencies, partial(self._markdown, record))

    def _markdown(self, record: Record, link_urls: bool) -> str:
        with self._lock:
            if self._bodies is None:
                self._bodies = Catalogue(self._folders)
                weakref.finalize(self, self._bodies.close)
            return formats.markdown_of(self._bodies, record, link_urls)
