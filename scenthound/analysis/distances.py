"""Link distances from source pages. The study's crawl and its analysis walk with this same code."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from scenthound.outcomes import EXPANDED, Outcome
from scenthound.records import Link, Record
from scenthound.store.key_set import KeyNumbers
from scenthound.store.spooled_rows import SpooledRows

#: A link that was skipped for one of these reasons is no less a link of the web that was crawled.
MERELY_NOT_FOLLOWED = frozenset({None, Outcome.TOO_DEEP, Outcome.DROPPED})
COPIES = frozenset({Outcome.COPY, Outcome.NEAR_COPY, Outcome.NOT_CANONICAL})
WITH_TEXT = COPIES | {Outcome.STORED}
WITH_LINKS = EXPANDED | {Outcome.REDIRECT}


class Limits(NamedTuple):
    """How far a study follows links from each source."""

    depth: int = 3
    min_links: int = 0  # that a source must have
    first_links: int | None = None  # that are followed from a source
    last_level: int | None = None  # URLs at the greatest depth, for each source


PAPER_LIMITS = Limits(depth=3, min_links=5, first_links=10, last_level=10_000)


def links_of(record: Record) -> list[Link]:
    """The links that count for distances, in page order."""
    if record.outcome not in WITH_LINKS:
        return []
    return [link for link in record.links if link.skipped in MERELY_NOT_FOLLOWED and link.key != record.key]


class LinkGraph:
    """The fetched URLs, by key, and where each leads."""

    def __init__(self) -> None:
        self.fetched = KeyNumbers()
        self._links, self._rows = SpooledRows(), array("q")  # and each URL's row of links, by its number
        self._redirects: dict[int, int] = {}

    def __contains__(self, key: int) -> bool:
        return key in self.fetched

    def add(self, key: int, links: Iterable[int] = (), redirect: bool = False) -> None:
        targets = array("q", links)
        self._redirects.pop(key, None)
        if redirect and targets:
            self._redirects[key], targets = targets[0], array("q")
        row = self._links.append(targets.tobytes())
        if (number := self.fetched.number_of(key)) is None:
            self.fetched.add(key)
            self._rows.append(row)
        else:
            self._rows[number] = row

    def resolve(self, key: int) -> int:
        """Where the redirects from a URL end. A loop ends at one of its URLs, which has no links."""
        if key not in self._redirects:
            return key
        passed = set()
        while key in self._redirects and key not in passed:
            passed.add(key)
            key = self._redirects[key]
        return key

    def links(self, key: int) -> Sequence[int]:
        number = self.fetched.number_of(key)
        return () if number is None else array("q", self._links[self._rows[number]])


def well_linked(graph: LinkGraph, sources: Sequence[int], limits: Limits) -> list[int]:
    """The sources that have enough links. If none has, all of them: small figures beat none."""
    return [key for key in sources if len(graph.links(key)) >= limits.min_links] or list(sources)


class Neighbourhood:
    """The URLs within reach of a source, through admitted ones alone, with redirects taken out.

    URLs that failed or were never fetched are in.
    """

    def __init__(
        self, graph: LinkGraph, source: int, limits: Limits, admit: Callable[[int], bool] | None = None
    ) -> None:
        self._found = found = KeyNumbers([source])
        self._starts = [0, 1]  # of each distance's URLs among those found
        for distance in range(1, limits.depth + 1):
            room = limits.last_level if distance == limits.depth else None
            # The limit on a source's links does not hold when another source's walk passes through it.
            taken = limits.first_links if distance == 1 else None
            parents = found.in_order[self._starts[-2] :]
            targets = (graph.resolve(key) for parent in parents for key in graph.links(parent)[:taken])
            added = islice(filter(found.add, filter(admit, targets) if admit else targets), room)
            if not (count := sum(1 for _ in added)):
                break
            self._starts.append(self._starts[-1] + count)

    def __contains__(self, key: int) -> bool:
        return key in self._found

    def levels(self) -> Iterator[tuple[int, Sequence[int]]]:
        """Each distance from 1 on, and its URLs."""
        for distance, (start, end) in enumerate(pairwise(self._starts[1:]), 1):
            yield distance, self._found.in_order[start:end]
