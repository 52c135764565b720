"""Ask conditionally, and tell a real change from none.

An entry carries all that this takes, so any worker can judge it, in a night or in a later `crawl`.
"""

from collections.abc import Mapping
from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest

from scenthound.extensions.nightly.folders import enlist
from scenthound.extensions.nightly.substance import Substance
from scenthound.extract.interstitials import MAX_TEXT
from scenthound.extract.page import EXTRACTOR
from scenthound.fetching.fetch import Fetch
from scenthound.fetching.redirects import CARRIED
from scenthound.frontier.contract import Frontier
from scenthound.outcomes import PAGES, Outcome
from scenthound.records import Kind, Record
from scenthound.store.warc import digest
from scenthound.worker.crawl import Crawl
from scenthound.worker.extension import Extension

#: In a payload: the `Stored` version, and the score that the page was first fetched with.
NAME, SCORE = "revisit", "own score"


class Stored(msgspec.Struct, omit_defaults=True):
    """What a revisit needs to know of the stored version."""

    fetched_at: float
    etag: str = ""
    last_modified: str = ""
    payload_digest: str = ""
    content_hash: str = ""
    fields: int = 0  # a hash of the user's fields
    relevance: float = 0.0
    substance: Substance | None = None  # of an original page, which is not replaced on doubt
    doubts: int = 0  # the runs that have left a change unconfirmed since the last good check
    link_hash: int = 0
    extractor: int = 0  # the reader that made the two hashes
    warc: tuple[str, int, int] | None = None  # the response, if today's reader has yet to see it in a run
    truncated: str = ""
    rendered: bool = False

    @classmethod
    def of(cls, version: Record, latest: Record, doubts: int = 0) -> "Stored":
        """The validators come from the last answer, since they can move while the content does not."""
        answer = latest if latest.outcome is Outcome.UNCHANGED else version
        # If a notice has replaced the page, the page may well be older, and would never count as modified.
        may_be_notice = version.changed and not version.links and len(version.text) <= MAX_TEXT
        stored = cls(
            version.fetched_at,
            answer.etag,
            "" if may_be_notice else answer.last_modified,
            version.payload_digest,
            version.content_hash,
            _hash_of_fields(version),
            version.relevance,
            Substance.of(version) if version.outcome is Outcome.STORED else None,
            doubts,
        )
        stored.rendered = version.rendered
        if version.rendered or answer.rendered or version.outcome is Outcome.EMPTY_SHELL:
            stored.etag = stored.last_modified = ""  # a shell stays the same while its content changes
        if answer.extractor == EXTRACTOR and not answer.reread:
            stored.content_hash, stored.link_hash = answer.content_hash, answer.link_hash
            stored.extractor = EXTRACTOR
        elif version.content_hash:
            stored.warc, stored.truncated = version.warc, version.truncated
        return stored


class Revisits(Extension):
    """Asks for a stored page only if it has changed, and marks it as unchanged, changed or gone."""

    def __init__(self, crawl: Crawl, frontier: Frontier) -> None:
        self._crawl, self._frontier = crawl, frontier

    def begin(self) -> None:
        if self._crawl.options.redis:  # what a plain crawl stores is revisited too
            enlist(self._frontier, self._crawl.folder)

    def before_request(self, fetch: Fetch) -> None:
        _restore_score(fetch)
        if stored := stored_in(fetch.payload):
            fetch.payload[CARRIED] = fetch.payload.get(CARRIED, {}) | {NAME: fetch.payload[NAME]}
            for name, value in (("If-None-Match", stored.etag), ("If-Modified-Since", stored.last_modified)):
                if value and value.isascii() and value.isprintable():
                    fetch.request_headers[name] = value

    async def respond(self, fetch: Fetch) -> None:
        record = fetch.record
        if (stored := stored_in(fetch.payload)) is None:
            return
        if record.status == 304:
            record.etag = record.etag or stored.etag
            record.last_modified = record.last_modified or stored.last_modified
            _confirm(fetch, stored, "status 304")
        elif record.status in (404, 410) and record.kind is Kind.PAGE:
            fetch.finish(Outcome.GONE, f"status {record.status}")

    def examine(self, fetch: Fetch) -> None:
        record = fetch.record
        if record.outcome not in PAGES or (stored := stored_in(fetch.payload)) is None:
            return
        if _is_same(fetch, stored) and _hash_of_fields(record) == stored.fields:
            # Its links stay, because a new one in a menu is no new version but is worth following.
            _confirm(fetch, stored, "the same content")
            _forget_content(record)
        elif record.truncated == "time":
            fetch.finish(Outcome.TIMEOUT, "the response did not end, so the stored version stays")
            _forget_content(record)
        elif stored.rendered and record.outcome is Outcome.EMPTY_SHELL and not record.rendered:
            fetch.forget_page()
            fetch.finish(Outcome.RENDER_FAILED, "no browser has read it, so the stored version stays")
        else:
            record.changed = True

    def review(self, fetch: Fetch) -> None:
        _restore_score(fetch)  # also where no request was made


def _restore_score(fetch: Fetch) -> None:
    """In the queue, a revisit's score is its place in the plan. The ordering is to see its own."""
    if SCORE in fetch.payload:
        fetch.lease.entry.score = fetch.record.score = fetch.payload[SCORE]


def stored_in(payload: Mapping[str, Any]) -> Stored | None:
    return msgspec.convert(payload[NAME], Stored) if NAME in payload else None


def _is_same(fetch: Fetch, stored: Stored) -> bool:
    record = fetch.record
    if stored.extractor == EXTRACTOR:
        return (record.content_hash, record.link_hash) == (stored.content_hash, stored.link_hash)
    # An earlier reader made the hash, and the stored response is out of reach.
    same_bytes = fetch.exchange is not None and digest(fetch.exchange.body) == stored.payload_digest
    return (same_bytes and not record.rendered) or record.content_hash == stored.content_hash


def _confirm(fetch: Fetch, stored: Stored, detail: str) -> None:
    fetch.finish(Outcome.UNCHANGED, detail)
    record = fetch.record
    record.version_at, record.payload_digest = stored.fetched_at, stored.payload_digest
    record.content_hash, record.relevance = stored.content_hash, stored.relevance
    record.link_hash, record.extractor = stored.link_hash, stored.extractor


def _forget_content(record: Record) -> None:
    record.text, record.fields = "", {}
    for link in record.links:
        link.at = -1


def _hash_of_fields(record: Record) -> int:
    return xxh3_64_intdigest(msgspec.json.encode(record.fields, order="sorted")) if record.fields else 0
