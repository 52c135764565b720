"""What answers about some pages teach the page model: a correction to its log-odds, linear in the terms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from scenthound.orderings.adaptive.notes import Note, add_terms
from scenthound.orderings.adaptive.pages import Pages
from scenthound.orderings.adaptive.tables import Array, Tables, sigmoid, unit_rows
from scenthound.relevance.answers import Answer
from scenthound.relevance.topic import Topic

if TYPE_CHECKING:
    from scenthound.orderings.adaptive.meaning import Embeddings

#: How far a page's log-odds may be from the model's before any answer, as a variance.
DOUBT = 30.0
#: No opinion counts as firmer than these log-odds, so that one wrong answer cannot pull far.
SUREST = 4.0
#: What a URL's log-odds gain if answers take the pages that link to it from 0 to 1.
#: More finds less in replays, since the way to a topic often leads through its near misses.
STEERING = 1.0
STEPS = 8


class Answered(NamedTuple):
    """A page that was answered, as the ranker keeps it."""

    key: int
    on_topic: bool
    note: Note  # stands in for the page's own, if the ranker has none. It has no key and no links


def as_answered(
    answers: Sequence[Answer], earlier: Sequence[Answered], topic: Topic, embeddings: Embeddings | None
) -> list[Answered]:
    """The notes of `earlier` are used again."""
    notes = {one.key: one.note for one in earlier if one.note.terms}
    for page in (one.page for one in answers if one.page.key not in notes):
        notes[page.key] = note = Note(-1, "", page.language)
        if page.terms:
            note.mentions = topic.mentions(page)
            add_terms(note, page.title, page.text, page.terms)
            note.vector = embeddings.of_pages([page])[0] if embeddings else b""
    return [Answered(one.page.key, one.on_topic, notes[one.page.key]) for one in answers]


def missing_notes(answers: Sequence[Answered], notes: Mapping[int, Note]) -> list[Note]:
    """The stand-ins for answered pages that are forgotten, gone or from another crawl."""
    known = {one.key for one in answers if one.key in notes and notes[one.key].terms}
    return [one.note for one in answers if one.note.terms and one.key not in known]


class Lesson(NamedTuple):
    """What the answers change."""

    terms: Array  # for each column, in a page's log-odds
    moves: Array  # for each page, in its relevance

    def steer(self, promise: Array, tables: Tables) -> Array:
        """Move each URL's promise with the pages that link to it.

        The link model was fitted without answers, and takes little notice of one page's relevance.
        """
        urls = len(promise)
        moves = np.bincount(tables.target, self.moves[tables.parent], urls) / np.bincount(
            tables.target, None, urls
        )
        raised = promise * np.exp(STEERING * moves)
        steered: Array = raised / (1 - promise + raised)
        return steered


def teach(pages: Pages, answers: Sequence[Answered]) -> Lesson | None:
    """Correct the pages' relevance, by a logistic regression that starts from the page model's opinions.

    An answered page is pulled far, but not to 0 or 1: a near miss still leads to the topic.
    """
    tables = pages.tables
    own = {key: row for row, key in enumerate(tables.page_keys.tolist())}
    stand_ins = {id(note): row for row, note in enumerate(tables.notes)}
    places = ((stand_ins.get(id(one.note), own.get(one.key)), one.on_topic) for one in answers)
    said = {row: on_topic for row, on_topic in places if row is not None and tables.has_text[row]}
    if not said:
        return None
    rows = tables.strengths.copy()
    rows.data = rows.data * pages.idf[rows.indices]
    answered, labels = unit_rows(rows)[list(said)], np.array(list(said.values()), float)
    before = pages.relevance
    odds = np.log((before + 1e-4) / (1 + 1e-4 - before))
    opinions = np.clip(odds[list(said)], -SUREST, SUREST)
    # Only what sets an answered page apart counts. Else a few noes would tell against the whole site.
    usual = rows.T @ (tables.has_text / tables.has_text.sum())
    common = answered @ usual
    kernel = DOUBT * ((answered @ answered.T).toarray() - common - common[:, None] + usual @ usual)
    shares = np.zeros(len(said))
    for _ in range(STEPS):  # Newton's, with the steepest slope of the sigmoid, so that none overshoots
        missed = labels - sigmoid(opinions + kernel @ shares) - shares
        shares += np.linalg.solve(np.eye(len(said)) + kernel / 4, missed)
    terms = (DOUBT * (answered.T @ shares - usual * shares.sum())).astype(np.float32)
    pages.relevance = np.where(before > 0, sigmoid(odds + rows @ terms), 0)
    return Lesson(terms, pages.relevance - before)
