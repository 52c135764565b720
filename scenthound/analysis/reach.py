"""The part of a stored crawl that an analysis reads into memory: what its sources lead to."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from msgspec.structs import replace

from scenthound.analysis.distances import COPIES, links_of
from scenthound.outcomes import Outcome
from scenthound.records import Kind, Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.key_set import KeyNumbers
from scenthound.web.urls import locate_page

#: So many sources stay, while the depth can be cut instead.
_FEW_SOURCES = 8


def within_reach(
    catalogue: Catalogue, sources: Iterable[int], depth: int, most: float = float("inf")
) -> KeyNumbers | None:
    """The fetched URLs within `depth` links, and the originals of copies; None if there are over `most`."""
    found, met, level = KeyNumbers(), KeyNumbers(), KeyNumbers(sources)
    originals: set[int] = set()
    for distance in range(depth + 1):
        following = KeyNumbers()
        for key in filter(met.add, level):
            if (record := catalogue.record(key)) is None:
                continue
            found.add(key)
            if len(found) > most:
                return None
            if record.outcome is Outcome.REDIRECT:  # which is no hop
                level.update(link.key for link in links_of(record))
            elif distance < depth:
                following.update(link.key for link in links_of(record))
            originals.update(_stands_for(record))
        level = following
    while originals:
        if (key := originals.pop()) not in found and (record := catalogue.record(key)):
            found.add(key)
            originals.update(_stands_for(record))
    return found


def narrowed(
    catalogue: Catalogue, sources: Sequence[int], depth: int, most: float
) -> tuple[Sequence[int], int, KeyNumbers]:
    """Sources and a depth that reach at most so many URLs, and those URLs. Every other source goes first."""
    while True:
        is_least = len(sources) <= _FEW_SOURCES and depth <= 1
        found = within_reach(catalogue, sources, depth, float("inf") if is_least else most)
        if found is not None:
            return sources, depth, found
        sources, depth = (sources[::2], depth) if len(sources) > _FEW_SOURCES else (sources, depth - 1)


def _stands_for(record: Record) -> list[int]:
    if record.outcome is Outcome.REDIRECT:
        return [link.key for link in links_of(record)]
    return [locate_page(record.copy_of).key] if record.outcome in COPIES and record.copy_of else []


class Beyond:
    """Counts the original pages that are out of reach, while it passes on the records that are needed."""

    def __init__(self, min_relevance: float) -> None:
        self._min_relevance = min_relevance
        self.pages = self.relevant = 0

    def sift(
        self, records: Iterable[Record], near: KeyNumbers, labelled: Collection[int]
    ) -> Iterator[Record]:
        """The records within reach, and without their content those that say which page a label is on."""
        for record in records:
            if record.key in near:
                yield record
            elif record.kind is Kind.PAGE:
                if record.outcome is Outcome.STORED and record.terms:
                    self.pages += 1
                    self.relevant += record.relevance >= self._min_relevance
                if labelled and (record.key in labelled or _stands_for(record)):
                    links = record.links if record.outcome is Outcome.REDIRECT else []
                    yield replace(record, terms={}, links=links)
