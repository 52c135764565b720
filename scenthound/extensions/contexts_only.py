"""`crawl --contexts-only`: gather tables of contexts, and fetch as little as that takes."""

import re

import msgspec

from scenthound.contexts.taxonomy import FILE_NAME, KeywordLinker
from scenthound.contexts.toc import Toc, reduce_to_toc
from scenthound.extensions.nightly.revisits import NAME as REVISIT
from scenthound.extensions.published_tocs import PublishedTocs
from scenthound.extract.formats import FILE_ENDINGS, FILES, format_of
from scenthound.fetching.fetch import DOCUMENT, Fetch
from scenthound.frontier.contract import Status
from scenthound.frontier.session import Session
from scenthound.outcomes import Outcome
from scenthound.records import Kind, Metadata, Record
from scenthound.relevance.topic import Topic
from scenthound.worker.crawl import Crawl
from scenthound.worker.extension import Extension

#: Bytes to read beyond where a site's pages begin their content.
OPENING = 8 * 1024
_LEAST_TEXT = 500
_FROM_FILE = "from its TOC file"
_CONTENT_BEGINS = re.compile(rb"<h1[\s>]", re.IGNORECASE)
_FEED = re.compile(rb"<(rss|feed|rdf:RDF)[\s>]|jsonfeed\.org")
_SITES_IN_MEMORY = 50_000


def toc_summary(status: Status) -> list[str]:
    files, read, cut = (round(status.counters.get(f"tocs {how}", 0)) for how in ("file", "read", "cut"))
    if not files + read + cut:
        return []
    return [
        f"Tables of contexts: {files:,} from TOC files alone, {cut:,} from the opening of a page, "
        f"{read:,} from a whole page. `scenthound serve` fetches a document when you ask for it."
    ]


class ContextsOnly(Extension):
    """Takes each page's table of contexts from its TOC file or its opening, and stores no document."""

    def __init__(self, crawl: Crawl, session: Session, topic: Topic, published: PublishedTocs) -> None:
        self.session, self.topic, self.published = session, topic, published
        self.max_bytes = crawl.options.max_bytes
        self.linker = KeywordLinker(crawl.folder.path / FILE_NAME)
        self.content_begins: dict[str, int] = {}  # by host
        self.tocs: dict[Fetch, Toc] = {}  # for the fetches on their way

    async def admit(self, fetch: Fetch) -> None:
        if not _is_gathered(fetch):
            return
        listed = await self.published.is_listed(fetch.record.host)
        toc = await self.published.toc_for(fetch, enough=listed)
        if fetch.decided:
            return
        if toc:
            self.tocs[fetch] = toc
            if listed or await self.published.await_listing(fetch):
                self._take_file(fetch, toc)
                return
        # Links may be left unread only where that cannot leave the budget without pages to spend it on.
        progress = self.session.progress
        if listed or progress.queued > 2 * (progress.budget - progress.spent + progress.leased):
            self._ask_for_opening(fetch)

    async def respond(self, fetch: Fetch) -> None:
        record = fetch.record
        if "Range" not in fetch.request_headers:
            return
        whole = fetch.headers.get("content-range", "").rpartition("/")[2]
        if record.status == 206 and whole != str(record.size):
            record.truncated = "length"
        if record.status == 416 or (record.truncated and format_of(fetch.body, "") in FILES):
            fetch.requeue(retry=True)  # and a second try reads it all

    def review(self, fetch: Fetch) -> None:
        record, toc = fetch.record, self.tocs.pop(fetch, None)
        if record.kind is Kind.SITEMAP:
            self._review_sitemap(fetch)
        elif DOCUMENT in fetch.payload:
            self._deliver(fetch)
        elif _is_gathered(fetch):
            had_response, fetch.exchange = fetch.exchange is not None, None
            if fetch.is_page and toc and not had_response:
                self._keep_file(fetch, toc)
            elif fetch.is_page:
                self._keep_toc(fetch, toc)

    def _review_sitemap(self, fetch: Fetch) -> None:
        if fetch.record.outcome is Outcome.NOT_FOUND and fetch.record.url.endswith("/sitemap.xml"):
            fetch.finish(Outcome.READ, "the site has none")  # it was a guess, and is no failure
        elif not _FEED.search(fetch.body[:2048]):  # a feed lists only the latest pages
            self.published.note_sitemap(fetch.found)

    def _take_file(self, fetch: Fetch, toc: Toc) -> None:
        """Send the TOC's words through the pipelines in the page's place, so that they are judged."""
        record = fetch.record
        record.title, record.text = toc.title, "\n".join([toc.context, *toc.keywords])
        fetch.requested, record.status = True, 200
        fetch.finish(Outcome.STORED, _FROM_FILE)

    def _keep_file(self, fetch: Fetch, toc: Toc) -> None:
        fetch.record.text, fetch.record.metadata = "", toc.as_metadata()
        fetch.count("tocs file")
        fetch.finish(Outcome.CONTEXT_ONLY, _FROM_FILE)

    def _ask_for_opening(self, fetch: Fetch) -> None:
        begins = self.content_begins.get(fetch.record.host)
        if (
            begins is not None
            and not fetch.lease.tries
            and not fetch.record.url.lower().endswith(FILE_ENDINGS)
        ):
            # A server that ignores the range is cut off at the limit.
            fetch.limit = min(begins + OPENING, self.max_bytes)
            fetch.request_headers["Range"] = f"bytes=0-{fetch.limit - 1}"

    def _learn_layout(self, fetch: Fetch) -> None:
        """Scripts, styles and menus can fill a hundred kilobytes before a page's first word."""
        record, known = fetch.record, self.content_begins
        if len(known) >= _SITES_IN_MEMORY:
            known.clear()
        heading = _CONTENT_BEGINS.search(fetch.body)
        if record.truncated and len(record.text) < _LEAST_TEXT:
            known[record.host] = 2 * len(fetch.body)
        elif record.host not in known:
            known[record.host] = heading.start() if heading else max(0, fetch.body.lower().find(b"<body"))

    def _keep_toc(self, fetch: Fetch, published: Toc | None) -> None:
        record = fetch.record
        self._learn_layout(fetch)
        soft_404 = record.outcome is Outcome.SOFT_404
        if record.outcome is not Outcome.COPY or record.truncated:
            record.copy_of = ""  # it stays only for exact copies, which the index leaves out
        if published:
            _declare(record, published)
        reduce_to_toc(record, self.topic.frequencies, self.linker.keywords_of(record))
        if soft_404:
            fetch.finish(Outcome.NOT_FOUND, Outcome.SOFT_404.meaning)
        else:
            fetch.count("tocs cut" if record.truncated else "tocs read")
            fetch.finish(Outcome.CONTEXT_ONLY, _FROM_FILE if published else "")

    def _deliver(self, fetch: Fetch) -> None:
        if fetch.is_page and fetch.payload[DOCUMENT]:
            _declare(fetch.record, msgspec.convert(fetch.payload[DOCUMENT], Toc))
        elif fetch.record.outcome is Outcome.REDIRECT:
            for entry in fetch.found:
                entry.free = entry.again = True


def _is_gathered(fetch: Fetch) -> bool:
    """A document that a user once asked for stays a document when a nightly run revisits it."""
    return fetch.record.kind is Kind.PAGE and DOCUMENT not in fetch.payload and REVISIT not in fetch.payload


def _declare(record: Record, toc: Toc) -> None:
    """A published TOC goes before what the page says."""
    about, published = record.metadata or Metadata(), toc.as_metadata()
    about.context = published.context or about.context
    about.keywords = published.keywords or about.keywords
    record.metadata = about
