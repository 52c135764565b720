"""What the user is looking for, and how close a text comes to it."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from scenthound.records import Record
from scenthound.text.terms import count_terms, terms_of
from scenthound.text.tfidf import Frequencies, jaccard, unit, weights

#: The topic is weighed anew when the crawl has grown by this factor.
REWEIGH_AT = 1.05


class Sample(Struct):
    """An example or counter-example page."""

    title: str
    text: str
    terms: dict[str, int]


class Description(Struct):
    """The topic as the user gave it. It is stored with the crawl."""

    words: str = ""
    examples: list[Sample] = []
    exclude: str = ""
    counter_examples: list[Sample] = []
    language: str = ""


class _Vectors(NamedTuple):
    pages: int
    examples: int
    wanted: dict[str, float]
    unwanted: dict[str, float]


class Topic:
    """A description, weighed by the crawl's document frequencies as they grow. Threads may share it."""

    def __init__(self, description: Description, frequencies: Frequencies) -> None:
        self.description = description
        self.frequencies = frequencies
        self._vectors: _Vectors | None = None

    @property
    def empty(self) -> bool:
        return not self.description.words.strip() and not self.description.examples

    def add_example(self, sample: Sample) -> None:
        if sample not in self.description.examples:
            self.description.examples = [*self.description.examples, sample]

    def compare(self, record: Record) -> None:
        """Set the record's cosine and extended Jaccard similarity to the topic."""
        page = weights(record.terms, self.frequencies)
        length = math.hypot(*page.values())
        record.cosine = min(1.0, _dot(self._current().wanted, page) / length) if length else 0.0
        record.similarity = jaccard(record.cosine)

    def text_cosine(self, text: str, language: str = "") -> float:
        """The TF-IDF cosine of a short text, such as an anchor, to the topic."""
        wanted = self._current().wanted
        terms = terms_of(text, language or self.description.language)
        if wanted.keys().isdisjoint(terms):
            return 0.0
        counts = {term: terms.count(term) for term in terms}
        return min(1.0, _dot(wanted, unit(weights(counts, self.frequencies))))

    def relevance(self, record: Record) -> float:
        """From 0 to 1, with 0.5 for a page that is just on the topic."""
        vectors = self._current()
        idf = self.frequencies.idf
        page = unit({term: count * idf(term) for term, count in record.terms.items()})
        match = max(0.0, _dot(vectors.wanted, page) - _dot(vectors.unwanted, page))
        return match / (match + 0.08)

    def _current(self) -> _Vectors:
        vectors, about, pages = self._vectors, self.description, self.frequencies.pages
        if vectors is None or pages > vectors.pages * REWEIGH_AT or vectors.examples != len(about.examples):
            examples = about.examples
            vectors = self._vectors = _Vectors(
                pages,
                len(examples),
                self._centre(about.words, examples),
                self._centre(about.exclude, about.counter_examples),
            )
        return vectors

    def _centre(self, words: str, samples: list[Sample]) -> dict[str, float]:
        """The words count as much as all the samples together."""
        centre = unit(weights(count_terms(words, self.description.language), self.frequencies))
        for sample in samples:
            for term, weight in unit(weights(sample.terms, self.frequencies)).items():
                centre[term] = centre.get(term, 0.0) + weight / len(samples)
        return unit(centre)


def _dot(a: Mapping[str, float], b: Mapping[str, float]) -> float:
    return sum(a[term] * b[term] for term in a.keys() & b.keys())
