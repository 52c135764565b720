"""Which pages count as relevant to a source: by labels, or else by the topic's judgments."""

from collections import defaultdict
from collections.abc import Mapping, Set
from typing import NamedTuple, Protocol

from scenthound.analysis.pages import Pages
from scenthound.analysis.reach import Beyond
from scenthound.store.key_set import KeyNumbers, KeySet


class RelevantSet(NamedTuple):
    """The pages that are relevant to one source."""

    members: Set[int]  # by `Pages.identity`; the source itself may be among them
    generality: float  # G, of the members other than the source


class RelevantSets(Protocol):
    """A way to tell which pages are relevant to each source."""

    estimate: bool

    def of(self, source: int) -> RelevantSet | None:
        """None if no other page is relevant to the source."""


def _relevant_set(source: int, members: Set[int], everything: int, beyond: int = 0) -> RelevantSet | None:
    others = beyond + len(members) - (source in members)
    return RelevantSet(members, others / everything) if others else None


class Labelled:
    """Relevance by labels: the other pages that share one with the source, fetched or not."""

    estimate = False

    def __init__(self, pages: Pages, labels: Mapping[int, Set[str]]) -> None:
        self._labels: defaultdict[int, set[str]] = defaultdict(set)
        self._members: defaultdict[str, set[int]] = defaultdict(set)
        for key, names in labels.items():
            page = pages.identity(key)
            for name in names:
                self._labels[page].add(name)
                self._members[name].add(page)

    def of(self, source: int) -> RelevantSet | None:
        groups = [self._members[name] for name in self._labels.get(source, ())]
        members = groups[0] if len(groups) == 1 else set[int]().union(*groups)
        return _relevant_set(source, members, len(self._labels))


class Judged:
    """Relevance by the crawl's topic: the other stored pages that are on it."""

    estimate = True

    def __init__(self, pages: Pages, min_relevance: float, beyond: Beyond | None = None) -> None:
        shown = KeyNumbers()
        # Of the copies of a page that is not stored, the last one counts.
        lasts = (key for key in reversed(pages.with_text.in_order) if shown.add(pages.identity(key)))
        self._members = KeySet(
            pages.identity(key)
            for key in lasts
            if (page := pages.page(key)) and page.relevance >= min_relevance
        )
        self._beyond = beyond or Beyond(min_relevance)
        self._stored = len(shown) + self._beyond.pages

    def of(self, source: int) -> RelevantSet | None:
        return _relevant_set(source, self._members, self._stored, self._beyond.relevant)
