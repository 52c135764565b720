"""One fit of both models to the remembered pages, and what it says of each URL."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from scenthound.orderings.adaptive.answers import Answered, missing_notes, teach
from scenthound.orderings.adaptive.chances import Chances
from scenthound.orderings.adaptive.links import SITE_PRIOR, Links, UserWords
from scenthound.orderings.adaptive.memory import Memory
from scenthound.orderings.adaptive.notes import Note, add_terms
from scenthound.orderings.adaptive.pages import Pages
from scenthound.orderings.adaptive.score import Formula
from scenthound.orderings.adaptive.tables import Array, Tables, best, log_odds, look_up
from scenthound.orderings.adaptive.waste import usefulness, wasteful_patterns
from scenthound.orderings.adaptive.weights import Weights
from scenthound.relevance.strengths import hashed
from scenthound.relevance.topic import Sample, Topic
from scenthound.signals.site_score import ON_TOPIC
from scenthound.text.terms import detect_language, surface_words, terms_of

#: Anchors are also matched against this many of the examples' terms.
EXAMPLE_KEYWORDS = 12
#: A crawl of more pages is taken to be like one of this many, since the weights were fitted to none larger.
MATURE = 400
LEARNED_TERMS, SPELLING_PAGES = 30, 20


def sample_note(sample: Sample) -> Note:
    note = Note(-1, "", detect_language(sample.text[:2000]))
    add_terms(note, sample.title, sample.text, sample.terms)
    return note


class Estimate:
    """One fit of the page and link models, and what it says of each URL.

    `given` has the notes of examples (1) and counter-examples (0), and `listed` those that stand for
    sitemaps, feeds and seed lists. Arrays have a value for each URL.
    """

    def __init__(
        self,
        memory: Memory,
        formula: Formula,
        weights: Weights,
        given: Sequence[tuple[Note, int]],
        listed: Sequence[Note],
        axes: Array | None,
        max_examples: int,
        answered: Sequence[Answered] = (),
    ) -> None:
        self.formula, self.weights, self.topic = formula, weights, formula.setting.topic
        stand_ins = missing_notes(answered, memory.notes)
        notes = [*(note for note, _ in given), *stand_ins, *listed, *memory.notes.values()]
        self.tables = tables = Tables(notes, memory.moved)
        words = _user_words(self.topic, tables)
        keywords = words.wanted if self.topic.description.words.strip() else None
        labels = [label for _, label in given]
        self.pages = pages = Pages(tables, labels, keywords, axes, weights.pages, max_examples)
        lesson = teach(pages, answered) if answered else None
        if pages.examples:
            least = np.sort(pages.like)[-EXAMPLE_KEYWORDS:][0]
            of_examples = 0.7 * pages.like / (pages.like.max() or 1) * (pages.like >= least)
            words = words._replace(wanted=np.maximum(words.wanted, of_examples))

        keys = np.concatenate([tables.page_keys, np.fromiter(memory.forgotten, np.int64)])
        self._gains = pages.relevance * tables.kept
        gains = np.concatenate([self._gains, np.fromiter(memory.forgotten.values(), float)])
        order = np.argsort(keys)
        places, finished = look_up(keys[order], tables.url_keys)
        self.links = Links(pages, finished, gains[order[places]], words, max_examples)
        self.open = ~finished & tables.described[tables.first]
        self.state = self._state(words.wanted)
        self.useful = usefulness(tables, self.links.finds)
        self.chances = Chances(self.links.features, self.open, self.useful, self.state, weights)
        if lesson:
            self.chances.promise = lesson.steer(self.chances.promise, tables)
            pages.weights = pages.weights + lesson.terms / max(1.0, weights.pages.get("terms", 0.0))

    def _state(self, keywords: Array) -> dict[str, float]:
        """How the crawl is doing. While these are poor, a way to unknown pages is worth the most."""
        tables, pages = self.tables, self.pages
        fetched = tables.page_keys >= 0
        gains = self._gains[fetched] if fetched.any() else np.zeros(1)
        on_topic = tables.strengths.T @ (self._gains * fetched).astype(np.float32)
        return {
            "lately": log_odds(gains[-max(20, len(gains) // 8) :].mean()),
            "just_now": log_odds(gains[-8:].mean()),
            "best_pages": log_odds(best(gains)),
            "named": best(pages.signs["lead"][fetched]),
            "words_met": float(keywords @ (on_topic / (on_topic + 5)) / (keywords.sum() + 1e-6)),
            "opening": float(np.log1p(tables.opened[fetched][-8:]).sum() / 8),
            "by_words": float(pages.words),
            "pages": float(np.log1p(min(fetched.sum(), MATURE))),
        }

    @cached_property
    def new(self) -> Array:
        """Whether a sitemap or a feed gives the URL a recent date."""
        dates = (pair for note in self.tables.notes for pair in note.dates.items())
        return np.isin(self.tables.url_keys, [key for key, at in dates if self.formula.is_recent(at)])

    @cached_property
    def freshness(self) -> Array:
        """1 for a new URL. For another, the share of its site's pages that were updated lately."""
        tables = self.tables
        updated = np.array([self.formula.is_recent(note.updated_at) for note in tables.notes]) & ~tables.spam
        worth = np.where(self.links.merit >= 0.5, 1, (1 - ON_TOPIC) / ON_TOPIC)
        updates = np.bincount(tables.page_site, updated * worth, tables.sites)
        pages = np.bincount(tables.page_site, tables.has_text, tables.sites)
        usual = updates.sum() / max(1, pages.sum())
        return np.where(
            self.new, 1.0, ((updates + SITE_PRIOR * usual) / (pages + SITE_PRIOR))[tables.url_site]
        )

    def scores(self) -> Array:
        """The score of each URL that is `open`."""
        formula, tables, rows = self.formula, self.tables, np.flatnonzero(self.open)
        popularity: Any = 0.0
        if formula.setting.popularity:
            urls = zip(tables.url_keys[rows].tolist(), rows.tolist(), self.new[rows].tolist(), strict=True)
            popularity = np.array(
                [formula.popularity(key, tables.url_hosts[row], new) for key, row, new in urls]
            )
        parts = formula.parts(popularity, self.freshness[rows], self.chances.promise[rows])
        scores: Array = np.sum(parts, axis=0)
        return scores

    def worth(self) -> Mapping[int, tuple[float, float]]:
        """For each page, its relevance and the chance of its best link that is still open."""
        tables = self.tables
        promise = np.zeros(len(tables.notes))
        np.maximum.at(promise, tables.parent, (self.chances.promise * self.open)[tables.target])
        pairs = zip(self._gains.tolist(), promise.tolist(), strict=True)
        return dict(zip(tables.page_keys.tolist(), pairs, strict=True))

    def promised(self) -> tuple[Array, Array]:
        """The keys of the open URLs, and their chances to be on the topic."""
        return self.tables.url_keys[self.open], self.chances.relevant[self.open]

    def results(self, keys: Array, promised: Array) -> list[tuple[float, bool]]:
        """For each URL fetched since an earlier fit `promised` this: its chance, and if it was relevant."""
        places, known = look_up(keys, self.tables.page_keys)
        chances = promised[places[known]]
        return list(zip(chances.tolist(), (self._gains[known] >= 0.5).tolist(), strict=True))

    def wasteful_patterns(self) -> dict[int, float]:
        return wasteful_patterns(self.tables, self.useful)

    def term_worth(self) -> Array:
        """For each column, roughly what the term or the pattern adds to the log-odds of a URL that has it."""
        worth = np.zeros(self.tables.columns, np.float32)
        for name, values in self.links.by_term.items():
            worth += self.weights.links.get(name, 0.0) * values
        return worth

    def learned_terms(self) -> list[str]:
        """The terms of most weight, of those that the leads of the best pages can spell."""
        tables, pages, spellings = self.tables, self.pages, {}
        for row in np.argsort(-pages.relevance, kind="stable")[:SPELLING_PAGES][::-1]:
            note = tables.notes[row]
            if pages.relevance[row] >= 0.5:
                given = self.topic.keywords(note.language)
                words = surface_words(note.lead.rpartition(" ")[0] or note.lead, note.language or "en")
                spellings.update({term: word for term, word in words.items() if term not in given})
        columns, known = tables.columns_of(hashed(spellings))
        strength = pages.weights[columns] * known * (tables.pages_with[columns] > 1)
        ranked = sorted(zip((-strength).tolist(), spellings.values(), strict=True))
        return [word for weight, word in ranked if weight < 0 and len(word) > 1][:LEARNED_TERMS]


def _user_words(topic: Topic, tables: Tables) -> UserWords:
    """The topic's words and the excluded ones, stemmed in the language of any page."""
    wanted: dict[str, float] = {}
    shortened: dict[str, float] = {}
    unwanted: dict[str, float] = {}
    for language in sorted({note.language for note in tables.notes}):
        wanted.update(topic.keywords(language))
        shortened.update(short_forms(topic.description.words, topic.keywords(language), language or "en"))
        unwanted.update(topic.excluded(language))
    shortened = {term: weight for term, weight in shortened.items() if term not in wanted}
    return UserWords(*(tables.dense(hashed(some), some.values()) for some in (wanted, shortened, unwanted)))


def short_forms(text: str, keywords: Mapping[str, float], language: str) -> dict[str, float]:
    """Terms that may stand for the topic's: their beginnings, and neighbours joined or as initials."""
    forms = {term[:end]: weight for term, weight in keywords.items() for end in range(4, len(term))}
    for first, second in re.findall(r"\b(\w{3,})[ -](?=(\w{3,}))", text):
        if terms_of(first, language) and terms_of(second, language):
            forms.update(dict.fromkeys(terms_of(f"{first}{second} {first[0]}{second[0]}", language), 1.0))
    return forms
