"""A stored crawl as the web of a replay."""

from collections.abc import Iterator, Mapping, Sequence
from tempfile import TemporaryDirectory

import msgspec

from scenthound.analysis.replay import StoredWeb
from scenthound.options import Options
from scenthound.outcomes import Outcome
from scenthound.records import Kind, Link, Record
from scenthound.relevance.topic import Description, Sample, Topic
from scenthound.signals.popularity import Popularity, import_logs, load_popularity, popular_links
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.term_counts import exact_frequencies
from scenthound.web.scope import Scope
from scenthound.web.urls import link_to

_MAX_HOPS = 20


class _Records(Mapping[int, Record]):
    """Reads each record when it is asked for, so that a crawl of any size can be replayed."""

    def __init__(self, catalogue: Catalogue, scope: Scope) -> None:
        self._catalogue, self._scope = catalogue, scope

    def __getitem__(self, key: int) -> Record:
        record = self._catalogue.record(key)
        if record is None or record.kind is not Kind.PAGE:
            raise KeyError(key)
        for link in record.links:
            if link.skipped in (None, Outcome.OUT_OF_SCOPE, Outcome.TOO_DEEP):
                link.skipped = self._scope.refusal(link)
        return record

    def __iter__(self) -> Iterator[int]:
        return (record.key for record in self._catalogue.records() if record.kind is Kind.PAGE)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def stored_web(catalogue: Catalogue, options: Options, seeds: Sequence[str], notices: list[str]) -> StoredWeb:
    """A stored crawl as a web to replay.

    Popularity comes from `options.logs`, or else from the logs that the crawl was given.
    """
    scope, links = Scope(options), [link_to(url) for url in seeds]
    for url in (*seeds, *(page.url for page in _seed_pages(catalogue, links))):
        scope.widen(url)
    with TemporaryDirectory() as scratch:
        notices += import_logs(Folder(scratch), options, seeds).lines()
        sources = [Folder(scratch)] if options.logs else catalogue.folders
        known = (
            (load_popularity(folder), popular_links(folder, 10 * options.max_pages)) for folder in sources
        )
        popularity, popular = next((pair for pair in known if pair[0].urls), (Popularity(), []))
    popular = [link for link in popular if scope.refusal(link) is None and options.max_depth != 0]
    now = max((run.ended_at for run in catalogue.runs()), default=0.0)
    return StoredWeb(_Records(catalogue, scope), links, now, popularity, popular)


def stored_description(catalogue: Catalogue) -> Description:
    return msgspec.convert(catalogue.manifest.topic, Description)


def final_topic(catalogue: Catalogue, description: Description, seeds: Sequence[Link]) -> Topic:
    """The topic, weighed by all the stored pages."""
    topic = Topic(msgspec.structs.replace(description), exact_frequencies(catalogue))
    for page in _seed_pages(catalogue, seeds) if topic.empty else ():
        if page.terms:
            topic.add_example(Sample(page.title, page.text, page.terms))
    return topic


def _seed_pages(catalogue: Catalogue, seeds: Sequence[Link]) -> Iterator[Record]:
    """Where the seeds lead, through any redirects."""
    for seed in seeds:
        record = catalogue.record(seed.key)
        for _ in range(_MAX_HOPS):
            if record and record.outcome is Outcome.REDIRECT and record.links:
                record = catalogue.record(record.links[0].key)
        if record:
            yield record
