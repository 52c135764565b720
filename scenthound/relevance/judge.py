"""Judge all of a crawl's pages together. docs/methods.md has the outline, and `block` the rounds."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.relevance.answers import EVIDENCE, Answer
from scenthound.relevance.beliefs import learned
from scenthound.relevance.block import Block, Given
from scenthound.relevance.covariance import covariance
from scenthound.relevance.meaning import Meanings
from scenthound.relevance.neighbours import Array
from scenthound.relevance.network import fitted
from scenthound.relevance.profile import Profile, Profiler
from scenthound.relevance.spool import blocks
from scenthound.relevance.topic import PADDING, Description, Sample
from scenthound.text.languages import detect_language

_EMBEDDED_AT_ONCE = 32


class Judgment(NamedTuple):
    """The chance that a page is on the topic, and why."""

    key: int
    relevance: float
    evidence: dict[str, float]  # what each kind adds to the log-odds, against the average page


def judge_pages(
    pages: Iterable[Record],
    description: Description,
    semantic_model: str | None = None,
    answers: Sequence[Answer] = (),
) -> Iterator[Judgment]:
    """One judgment for each page, whatever their order. It goes through `pages` once."""
    return Judge(description, semantic_model).judge(pages, answers)


class Judge:
    """Judges pages by one topic."""

    def __init__(self, description: Description, semantic_model: str | None = None) -> None:
        self._profiler = Profiler(description)
        self._meanings = Meanings(semantic_model) if semantic_model else None
        samples = [*description.examples, *description.counter_examples]
        labelled = list(self.profiles(_as_page(-1 - number, one) for number, one in enumerate(samples)))
        split, axes = len(description.examples), self._meanings.axes(description) if self._meanings else None
        self.given = Given(self._profiler.cues, labelled[:split], labelled[split:], axes)
        self._example_terms = {term for example in labelled[:split] for term in array("I", example.terms)}

    def profiles(self, pages: Iterable[Record]) -> Iterator[Profile]:
        remaining = iter(pages)
        while batch := list(islice(remaining, _EMBEDDED_AT_ONCE if self._meanings else 1)):
            vectors = self._meanings.of_pages(batch) if self._meanings else [b""]
            yield from map(self._profiler.profile, batch, vectors)

    def judge(self, pages: Iterable[Record], answers: Sequence[Answer] = ()) -> Iterator[Judgment]:
        if not (self.given.cues or self.given.examples):
            yield from (Judgment(page.key, 0.0, {}) for page in pages)
            return
        said = {answer.page.key: answer for answer in answers}
        guessed = ((page, self.guess(page)) for page in self.profiles(pages))
        strangers = None
        for own, others in blocks(guessed, said.keys()):
            if strangers is None:
                strangers = self.strangers(answers, {page.key for page in (*own, *others)})
            relevance, evidence = self._judge_block([*own, *others, *strangers], said)
            kinds = {kind: odds.round(2).tolist() for kind, odds in evidence.items()}
            for row, (page, chance) in enumerate(zip(own, relevance.round(4).tolist(), strict=False)):
                yield Judgment(
                    page.key, chance, {kind: odds[row] for kind, odds in kinds.items() if odds[row]}
                )

    def strangers(self, answers: Sequence[Answer], keys: Collection[int]) -> list[Profile]:
        """The answered pages that are not among these."""
        missing = {answer.page.key: answer.page for answer in answers if answer.page.key not in keys}
        return list(self.profiles(missing.values()))

    def _judge_block(self, pages: list[Profile], said: dict[int, Answer]) -> tuple[Array, dict[str, Array]]:
        block = Block(pages, self.given, learns=bool(said))
        relevance, evidence = block.judge(fitted())
        if not said:
            return relevance, evidence
        answers = {row: said[page.key] for row, page in enumerate(pages) if page.key in said}
        taught = learned(relevance, covariance(block, relevance), answers) * [
            page.length > 0 for page in pages
        ]
        before, after = logit(np.clip([relevance, taught], 0.001, 0.999))
        return taught, evidence | {EVIDENCE: after - before}

    def guess(self, page: Profile) -> float:
        """Enough to find the crawl's likeliest pages before any is judged."""
        uses = zip(self.given.cues, array("f", page.cues), strict=False)
        words = sum(cue.weight * count / (count + (page.length + PADDING) / 50) for cue, count in uses)
        return words + len(self._example_terms.intersection(array("I", page.terms))) / 100


def _as_page(key: int, sample: Sample) -> Record:
    page = Record(f"example://{key}/", key, "", Outcome.STORED, "", 0.0, title=sample.title, text=sample.text)
    page.terms, page.language = sample.terms, detect_language(sample.text[:2000])
    return page
