"""Keep what the pool has worked out for a page until the step that needs it."""

from msgspec.structs import replace

from scenthound.extract.page import Page
from scenthound.outcomes import PAGES
from scenthound.pool.jobs import Job, Result
from scenthound.records import Exchange, Record
from scenthound.relevance.profile import Profile
from scenthound.signals.spam import is_spam
from scenthound.store.warc import Members
from scenthound.text.copies import Fingerprint


class Ahead:
    """Gives each part of a result only while all that it was made from is unchanged, and else None.

    A browser or a user's component may change the page or its response before the step comes.
    """

    def __init__(self, job: Job, result: Result) -> None:
        self._job, self._result, self._words = job, result, _words(result.page)
        self._links = list(result.page.links)
        sent = job.exchange
        self._exchange = sent and replace(
            sent, request_headers=list(sent.request_headers), headers=list(sent.headers)
        )

    def terms(self, record: Record) -> dict[str, int] | None:
        return self._result.terms if _words(record) == self._words else None

    def is_stuffed(self, record: Record) -> bool | None:
        return self._result.is_stuffed if _words(record) == self._words else None

    def fingerprint(self, record: Record, body: bytes) -> Fingerprint | None:
        return self._result.fingerprint if _words(record) == self._words and body == self._job.body else None

    def profile(self, record: Record) -> Profile | None:
        """For a run without users' components, which could change the terms or the links in place."""
        made, page = self._result.profile, self._result.page
        is_same = record.terms is self._result.terms and record.metadata is page.metadata
        if made and is_same and (record.url, record.links) == (self._job.url, self._links):
            return replace(made, key=record.key, spam=is_spam(record))
        return None

    def members(self, record: Record, exchange: Exchange | None) -> Members | None:
        is_same = exchange == self._exchange and record.fetched_at == self._job.fetched_at
        return self._result.members if is_same and record.outcome in PAGES else None


def _words(page: Page | Record) -> tuple[str, ...]:
    return page.title, page.text, page.language, *(page.metadata.headings[:1] if page.metadata else ())
