"""Labels: the user's word on single pages, which no model overrules."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from scenthound.options import Options
from scenthound.records import Link, Record
from scenthound.relevance.topic import Description, Sample
from scenthound.web.urls import link_to

#: The share of their terms that two texts have in common, from which on they can be the same page.
SAME_TEXT = 0.8
EXAMPLE, COUNTER_EXAMPLE = EXAMPLES = ("example", "counter-example")


class Label(NamedTuple):
    """That a page is on the topic, or that it is not. The page is named by URLs or by its text."""

    source: str  # who says so, as `why` shows it
    relevance: float  # 1 or 0
    links: Sequence[Link] = ()  # the URL as it was given, then where it led
    terms: Mapping[str, int] = {}


def example_labels(options: Options, description: Description) -> list[Label]:
    """A label for each --example and --counter-example. The samples that --keyword adds get none."""
    kinds = (
        (EXAMPLE, 1.0, options.example, description.examples),
        (COUNTER_EXAMPLE, 0.0, options.counter_example, description.counter_examples),
    )
    return [
        Label(source, relevance, _links(name, sample), sample.terms)
        for source, relevance, names, samples in kinds
        for name, sample in zip(names, samples, strict=False)
    ]


def label_of(page: Record, labels: Sequence[Label]) -> Label | None:
    """The label that names this page's very URL or text. `LabelFinder` looks further."""
    by_url = (label for label in reversed(labels) if any(link.key == page.key for link in label.links))
    by_text = (label for label in reversed(labels) if page.terms and label.terms == page.terms)
    return next(by_url, None) or next(by_text, None)


class LabelFinder:
    """Finds each label's page in a crawl: where its URL leads now, or else the page with its text."""

    def __init__(self, labels: Iterable[Label], original_of: Callable[[int], int | None]) -> None:
        """Where labels disagree, one for the page's own URL wins, and among equals the last."""
        self._own: dict[int, Label] = {}
        self._reached: dict[int, Label] = {}
        self._by_text: list[Label] = []
        for label in labels:
            pages = {link.key: page for link in label.links if (page := original_of(link.key))}
            for key, page in pages.items():
                (self._own if key == page else self._reached)[page] = label
            if label.terms and not pages:
                self._by_text.append(label)
        self._closest = [(0.0, 0)] * len(self._by_text)

    @property
    def needs_texts(self) -> bool:
        """Whether some label's page can only be found by `searching`."""
        return bool(self._by_text)

    def searching(self, pages: Iterable[Record]) -> Iterator[Record]:
        """Pass the pages on, and note which is closest to each text."""
        for page in pages:
            for index, label in enumerate(self._by_text):
                self._closest[index] = max(self._closest[index], (overlap(label.terms, page.terms), page.key))
            yield page

    def found(self) -> dict[int, Label]:
        """By the page's key, once `searching` has seen all pages."""
        matches = sorted(zip(self._closest, self._by_text, strict=True), key=lambda match: match[0])
        by_text = {key: label for (shared, key), label in matches if shared >= SAME_TEXT}
        return by_text | self._reached | self._own


def _links(name: str, sample: Sample) -> list[Link]:
    links = {}
    for url in (name, sample.url):
        if url.lower().startswith(("http://", "https://")):
            with suppress(ValueError):
                link = link_to(url)
                links[link.key] = link
    return list(links.values())


def overlap(ours: Mapping[str, int], theirs: Mapping[str, int]) -> float:
    """The Jaccard similarity of two texts' terms; 0 if their numbers alone rule out a match."""
    fewer, more = sorted((len(ours), len(theirs)))
    if fewer < SAME_TEXT * more:
        return 0.0
    shared = len(ours.keys() & theirs.keys())
    return shared / (fewer + more - shared)
