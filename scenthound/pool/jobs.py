"""The work on a response that needs nothing of the crawl: reading, counting and compressing."""

from collections.abc import Sequence

from msgspec import Struct

from scenthound.extract.images import telling_images
from scenthound.extract.page import Page
from scenthound.extract.reading import read_page
from scenthound.outcomes import PAGES
from scenthound.records import Exchange, Record
from scenthound.relevance.profile import Profile, TopicWords, profiler_for
from scenthound.signals.spam import is_stuffed
from scenthound.store import warc
from scenthound.text.copies import Fingerprint
from scenthound.text.terms import count_page


class Job(Struct, array_like=True):
    """A response to read. The arguments of `read_page` come first."""

    body: bytes
    url: str
    headers: dict[str, str]
    fields: dict[str, str] = {}
    agent: str = "scenthound"
    truncated: str = ""
    exchange: Exchange | None = None
    fetched_at: float = 0.0
    topic: TopicWords | None = None  # if the page's profile is wanted

    def read(self) -> Page:
        return read_page(
            self.body, self.url, self.headers, fields=self.fields, agent=self.agent, truncated=self.truncated
        )


class Result(Struct, array_like=True):
    """A page, and what later steps would work out from it. None stands for what is left to them."""

    page: Page
    terms: dict[str, int] | None = None
    fingerprint: Fingerprint | None = None
    members: warc.Members | None = None
    is_stuffed: bool | None = None
    profile: Profile | None = None


def work_ahead(jobs: Sequence[Job]) -> list[Result]:
    """The result of each job, in their order."""
    # Each step is done for all before the next, while its code and tables are in the processor's cache.
    results = [Result(job.read()) for job in jobs]
    pages = [
        (job, result, Record(job.url, 0, "", result.page.outcome, "", job.fetched_at))
        for job, result in zip(jobs, results, strict=True)
        if result.page.outcome in PAGES
    ]
    for _, result, record in pages:
        result.page.fill(record)
        count_page(record)
        result.terms, result.is_stuffed = record.terms, is_stuffed(record)
    for job, result, record in pages:
        result.profile = profiler_for(job.topic).profile(record) if job.topic else None
    for job, result, record in pages:
        result.fingerprint = Fingerprint.of(record, telling_images(job.body, record.text))
    for job, result, record in pages:
        if job.exchange:
            result.members = warc.Members(*warc.members(record, job.exchange), record.payload_digest)
    return results
