"""The topic of a crawl, and a text's similarity to it."""

import math
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from scenthound.records import Record
from scenthound.relevance.wording import partners, term_weights
from scenthound.text.terms import count_terms, terms_of
from scenthound.text.tfidf import Frequencies, cosine_to, jaccard, unit, weights

#: The topic is weighed anew when the crawl has grown by this factor.
REWEIGH_AT = 1.05
#: A word that makes up this share of a page's terms is half way to saturation.
HALF_DENSITY = 0.006
#: Added to a page's length, so that one mention does not fill a page of a few words.
PADDING = 150
#: How much of the text is its lead, in characters, and the place in it at which a term counts 1/e.
LEAD, LEAD_FADE = 600, 15
#: A word at the start of the title counts as this many times HALF_DENSITY.
TITLE = 1.5
#: What a word of a phrase counts on a page that lacks the others.
ALONE = 0.4
#: The log-odds that a page loses when it is full of an excluded word, and for its cosine to counter-examples.
EXCLUDED, COUNTERED = 9.0, 16.0


class Sample(Struct):
    """An example or counter-example page."""

    title: str
    text: str
    terms: dict[str, int]
    url: str = ""  # for an example that was given by its URL: where that led


class Description(Struct):
    """The topic as the user gave it. It is stored with the crawl."""

    words: str = ""
    examples: list[Sample] = []
    exclude: str = ""
    counter_examples: list[Sample] = []
    language: str = ""
    criteria: str = ""  # the paragraph that `words` were taken from, if they were


class Mentions(NamedTuple):
    """How a page uses the user's words. Each is from 0 to 1."""

    density: float = 0.0  # of the topic's words, saturating for each
    peak: float = 0.0  # the same for the one that it uses most
    lead: float = 0.0  # how early they come, with the title first
    excluded: float = 0.0  # the peak of the excluded words


class _Vectors(NamedTuple):
    """The term weights of each part of a description, in one language."""

    paper: dict[str, float]  # words and examples together, in the paper's weights
    words: dict[str, float]
    exclude: dict[str, float]
    examples: dict[str, float]
    counter_examples: dict[str, float]
    partners: dict[str, list[str]]


class Topic:
    """The topic as TF-IDF vectors, reweighted as the document frequencies grow. Threads may share it.

    A few words do not show their language, so unless it is given they are stemmed in each page's own.
    """

    def __init__(self, description: Description, frequencies: Frequencies) -> None:
        self.description = description
        self.frequencies = frequencies
        self._weighed: tuple[int, int, dict[str, _Vectors]] = (0, 0, {})
        self._language = ""  # of the latest page

    @property
    def empty(self) -> bool:
        return not self.description.words.strip() and not self.description.examples

    def add_example(self, sample: Sample) -> None:
        if sample not in self.description.examples:
            self.description.examples = [*self.description.examples, sample]

    def vector(self, language: str = "") -> Mapping[str, float]:
        """The topic as a unit vector. The words count as much as all the examples together."""
        return self._vectors(language or self._language).paper

    def keywords(self, language: str) -> Mapping[str, float]:
        """The terms of the user's words. Rare ones and the subject count more, and the most is 1."""
        return self._vectors(language).words

    def excluded(self, language: str) -> Mapping[str, float]:
        return self._vectors(language).exclude

    def compare(self, record: Record) -> None:
        """Set the record's cosine and extended Jaccard similarity to the topic."""
        self._language = record.language
        record.cosine = cosine_to(self._vectors(record.language).paper, record.terms, self.frequencies)
        record.similarity = jaccard(record.cosine)

    def text_cosine(self, text: str, language: str = "") -> float:
        """The TF-IDF cosine of a short text, such as an anchor, to the topic."""
        topic = self._vectors(language).paper
        terms = terms_of(text, language or self.description.language or "en")
        if topic.keys().isdisjoint(terms):
            return 0.0
        return min(1.0, _dot(topic, unit(weights(Counter(terms), self.frequencies))))

    def mentions(self, record: Record) -> Mentions:
        vectors, terms = self._vectors(record.language), record.terms
        if terms.keys().isdisjoint([*vectors.words, *vectors.exclude]):
            return Mentions()
        half = HALF_DENSITY * (sum(terms.values()) + PADDING)

        words, total = vectors.words, sum(vectors.words.values()) or 1.0
        lead = lead_terms(record.title, record.text, record.language)
        places = {term: lead.index(term) for term in words if term in lead}
        early = sum(words[term] * math.exp(-place / LEAD_FADE) for term, place in places.items())
        counts = {term: float(terms[term]) for term in (*words, *vectors.exclude) if term in terms}
        # A title says what a page is about, also where the text is in another language.
        titled = len(terms_of(record.title[:LEAD], record.language or "en")) if places else 0
        for term, place in places.items():
            if place < titled and term in counts:
                counts[term] += TITLE * half * math.exp(-place / LEAD_FADE)
        density = {term: count / (count + half) for term, count in counts.items()}
        found = [
            words[term] * density[term] * _company(density, vectors.partners.get(term, ()))
            for term in words
            if term in density
        ]
        excluded = max((density.get(term, 0.0) for term in vectors.exclude), default=0.0)
        return Mentions(sum(found) / total, max(found, default=0.0), early / total, excluded)

    def relevance(self, record: Record) -> float:
        """From 0 to 1, with 0.5 for a page that is just on the topic. It learns nothing from the crawl."""
        if not record.terms:
            return 0.0
        vectors, mentions = self._vectors(record.language), self.mentions(record)
        like = unlike = 0.0
        if vectors.examples or vectors.counter_examples:
            page = self._damped(record.terms)
            like, unlike = _dot(vectors.examples, page), _dot(vectors.counter_examples, page)
        opinions = []  # in log-odds
        if vectors.words:
            opinions.append(-2.8 + 4.8 * mentions.density + 2.3 * mentions.peak + 1.2 * mentions.lead)
        if vectors.examples:
            opinions.append(-2.6 + 21.0 * like)
        if not opinions:
            return 0.0
        by_chance = chance_cosine(self.frequencies.pages)
        against = EXCLUDED * mentions.excluded**2 + COUNTERED * max(0.0, unlike - like - by_chance)
        return 1 / (1 + math.exp(against - sum(opinions) / len(opinions)))

    def _vectors(self, language: str) -> _Vectors:
        about, pages = self.description, self.frequencies.pages
        weighed_at, examples, by_language = self._weighed
        if pages > weighed_at * REWEIGH_AT or examples != len(about.examples):
            by_language = {}
            self._weighed = (pages, len(about.examples), by_language)
        language = about.language or language or "en"
        if language not in by_language:
            words = term_weights(about.words, language, about.language)
            exclude = term_weights(about.exclude, language, about.language)
            counts = {term: n for term, n in count_terms(about.words, language).items() if term in words}
            examples_mean = _mean(
                [unit(weights(sample.terms, self.frequencies)) for sample in about.examples]
            )
            rarity = {term: weight * math.sqrt(self._rarity(term)) for term, weight in words.items()}
            most = max(rarity.values(), default=1.0)
            by_language[language] = _Vectors(
                unit(_mean([unit(weights(counts, self.frequencies)), examples_mean])),
                {term: weight / most for term, weight in rarity.items()},
                {term: 1.0 for term in exclude if term not in words},
                unit(_mean([self._damped(sample.terms) for sample in about.examples])),
                unit(_mean([self._damped(sample.terms, words) for sample in about.counter_examples])),
                partners(about.words, language, about.language),
            )
        return by_language[language]

    def _rarity(self, term: str) -> float:
        """In a focused crawl the topic's own terms become common, so this stays above 0."""
        return max(0.0, self.frequencies.idf(term)) + 0.5

    def _damped(self, terms: Mapping[str, int], less: Container[str] = ()) -> dict[str, float]:
        """A unit vector of a page's most used terms."""
        common = sorted(terms, key=terms.__getitem__, reverse=True)[:200]
        return unit(
            {term: math.log1p(terms[term]) * self._rarity(term) for term in common if term not in less}
        )


def chance_cosine(pages: int) -> float:
    """What unrelated pages reach. It is high until there are pages enough to tell which terms are common."""
    return 0.03 + 1.2 / (pages + 3)


def lead_terms(title: str, text: str, language: str) -> list[str]:
    return list(_terms_of_lead(f"{title[:LEAD]}\n{text[:LEAD]}", language or "en"))


#: Several steps of a page ask in turn.
_terms_of_lead = lru_cache(maxsize=8)(terms_of)


def _company(density: Mapping[str, float], others: Sequence[str]) -> float:
    """From ALONE to 1, by how much a page uses the other words of a phrase."""
    if not others:
        return 1.0
    return ALONE + (1 - ALONE) * min(1.0, 4 * max(density.get(term, 0.0) for term in others))


def _mean(vectors: list[dict[str, float]]) -> dict[str, float]:
    mean: dict[str, float] = {}
    for vector in vectors:
        for term, weight in vector.items():
            mean[term] = mean.get(term, 0.0) + weight / len(vectors)
    return mean


def _dot(a: Mapping[str, float], b: Mapping[str, float]) -> float:
    """Summed exactly, since a set's order differs from one process to the next."""
    return math.fsum(a[term] * b[term] for term in a.keys() & b.keys())
