"""Read stored responses anew, with today's reader, and put the result in place of the old reading.

A record keeps its run, its times and its outcome, so the history of what the site did stays as it was.
"""

import time
from collections.abc import Iterable
from pathlib import Path

import msgspec

from scenthound.amounts import counted
from scenthound.errors import ScenthoundError
from scenthound.extract.page import EXTRACTOR, Page
from scenthound.extract.reading import read_page
from scenthound.options import Options
from scenthound.outcomes import PAGES, Outcome
from scenthound.records import Record
from scenthound.store import database, frames, warc
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.rewriting import require_rest, rewrite
from scenthound.store.segments import RECORDS, segment_names
from scenthound.text.sketch import sketch
from scenthound.text.terms import count_page
from scenthound.web.codings import document_in
from scenthound.web.user_agent import product_name

#: What a new reading replaces. `modified_at` stays, because change rates were estimated from it.
_READ = [
    name for name in Page.__struct_fields__ if name not in ("outcome", "detail", "fields", "modified_at")
]


class Reread(msgspec.Struct):
    """What reading a crawl anew did: what `scenthound reread --json` prints."""

    read: int = 0  # versions of pages that an earlier reader had read
    revised: int = 0  # those of them that came out otherwise
    unreadable: int = 0  # those that stay as they were, as their response is missing or gives no page

    def __str__(self) -> str:
        if not (self.read or self.unreadable):
            return "Every stored page has today's reading already."
        left = f" {self.unreadable:,} could not be read again, and stay as they were." * bool(self.unreadable)
        return (
            f"Read {counted(self.read, 'stored response')} anew: {self.revised:,} came out otherwise.{left}"
        )


def stored_page(folders: Iterable[Folder], record: Record, options: Options) -> Page | None:
    """Today's reading of the record's response. None if that is in none of the folders, or gives no page."""
    if record.warc is None:
        return None
    name, offset, length = record.warc
    for folder in folders:
        try:
            exchange = warc.read_response(folder.segments / Path(name).name, offset, length)
            body, headers = document_in(exchange, options.max_bytes)
        except (OSError, ScenthoundError):
            continue
        agent, rendered = product_name(options.user_agent), bool(exchange.rendered)
        page = read_page(
            body, record.url, headers, agent=agent, truncated=record.truncated, rendered=rendered
        )
        return page if page.outcome in PAGES else None
    return None


def reread(catalogue: Catalogue) -> Reread:
    """Revise every stored version that an earlier reader made. An interrupted call loses nothing."""
    require_rest(catalogue, "read it anew")
    result = Reread()
    for folder in catalogue.folders:
        options = folder.manifest().options

        def revise(record: Record, folder: Folder = folder, options: Options = options) -> None:
            if not _is_outdated(record):
                return
            if page := stored_page([folder], record, options):
                result.read += 1
                result.revised += _revise(record, page)
            else:
                result.unreadable += 1

        for name in segment_names(folder):
            records = folder.segments / (name + RECORDS)
            if any(_is_outdated(frame.record()) for frame in frames.scan(records)):
                rewrite(catalogue, records, revise=revise)
    catalogue.refresh()
    database.delete_others(catalogue.folders)
    return result


def _is_outdated(record: Record) -> bool:
    # A page without a hash was reduced to its table of contexts.
    return (
        record.extractor < EXTRACTOR and record.outcome in PAGES and bool(record.content_hash and record.warc)
    )


def _revise(record: Record, page: Page) -> bool:
    """Put the new reading into the record, and return whether an export will show a difference."""
    skipped = {link.url: link.skipped for link in record.links}
    for link in page.links:
        link.skipped = skipped.get(link.url, link.skipped)
    differs = any(
        getattr(record, name) != getattr(page, name)
        for name in _READ
        if name not in ("extractor", "link_hash")
    )
    for name in _READ:
        setattr(record, name, getattr(page, name))
    if record.outcome is Outcome.EMPTY_SHELL and page.outcome is Outcome.STORED:
        record.outcome, differs = page.outcome, True
    terms = record.terms
    count_page(record)
    record.sketch = sketch(record.text).bins if record.sketch else b""
    record.reread = True
    if differs := differs or record.terms != terms:
        record.revised_at = time.time()
    return differs
