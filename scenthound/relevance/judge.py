"""Judge all of a crawl's pages together. docs/methods.md has the outline, and `block` the rounds."""

from array import array
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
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
from scenthound.relevance.profile import Profile, Profiler, TopicWords
from scenthound.relevance.spool import blocks
from scenthound.relevance.topic import PADDING, Description, Sample
from scenthound.text.languages import detect_language

_EMBEDDED_AT_ONCE = 32
#: Each thread holds a block's matrices, which take about 60 MB.
MAX_THREADS = 2


class Judgment(NamedTuple):
    """The chance that a page is on the topic, and why."""

    key: int
    relevance: float
    evidence: dict[str, float]  # what each kind adds to the log-odds, against the average page


_Job = Callable[[], list[Judgment]]


def judge_pages(
    pages: Iterable[Record],
    description: Description,
    semantic_model: str | None = None,
    answers: Sequence[Answer] = (),
    *,
    profiles: Iterable[Profile] = (),
    cores: float = 1,
) -> Iterator[Judgment]:
    """One judgment for each page, whatever their order.

    It goes once through `profiles`, which stand for more pages, and then through `pages`.
    """
    judge = Judge(description, semantic_model)
    return judge.judge(chain(profiles, judge.profiles(pages)), answers, min(MAX_THREADS, round(cores)))


class Judge:
    """Judges pages by one topic."""

    def __init__(self, description: Description, semantic_model: str | None = None) -> None:
        self._profiler = Profiler(TopicWords.of(description))
        self._meanings = Meanings(semantic_model) if semantic_model else None
        samples = [*description.examples, *description.counter_examples]
        labelled = list(self.profiles(_as_page(-1 - number, one) for number, one in enumerate(samples)))
        split, axes = len(description.examples), self._meanings.axes(description) if self._meanings else None
        self.given = Given(self._profiler.cues, labelled[:split], labelled[split:], axes)
        self._example_terms = {term for example in labelled[:split] for term in array("I", example.terms)}

    def profiles(self, pages: Iterable[Record]) -> Iterator[Profile]:
        if not self._meanings:
            yield from map(self._profiler.profile, pages)
            return
        remaining = iter(pages)
        while batch := list(islice(remaining, _EMBEDDED_AT_ONCE)):
            yield from map(self._profiler.profile, batch, self._meanings.of_pages(batch))

    def judge(
        self, pages: Iterable[Profile], answers: Sequence[Answer] = (), threads: int = 1
    ) -> Iterator[Judgment]:
        if not (self.given.cues or self.given.examples):
            return (Judgment(page.key, 0.0, {}) for page in pages)
        return chain.from_iterable(_results(self._jobs(pages, answers), threads))

    def _jobs(self, pages: Iterable[Profile], answers: Sequence[Answer]) -> Iterator[_Job]:
        said = {answer.page.key: answer for answer in answers}
        strangers = None
        for own, others in blocks(((page, self.guess(page)) for page in pages), said.keys()):
            if strangers is None:
                strangers = self.strangers(answers, {page.key for page in (*own, *others)})
            yield partial(self._judgments, own, [*others, *strangers], said)

    def _judgments(
        self, own: list[Profile], others: list[Profile], said: dict[int, Answer]
    ) -> list[Judgment]:
        relevance, evidence = self._judge_block([*own, *others], said)
        rows = np.array([odds[: len(own)] for odds in evidence.values()]).round(2).T.tolist()
        return [
            Judgment(page.key, chance, {kind: odds for kind, odds in zip(evidence, row, strict=True) if odds})
            for page, chance, row in zip(own, relevance.round(4).tolist(), rows, strict=False)
        ]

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
        if not self._example_terms:
            return words
        return words + len(self._example_terms.intersection(array("I", page.terms))) / 100


def _results(jobs: Iterable[_Job], threads: int) -> Iterator[list[Judgment]]:
    """In the jobs' order. Most of a job is spent in numpy, which lets other threads run."""
    if threads < 2:
        yield from (job() for job in jobs)
        return
    pool, begun = ThreadPoolExecutor(threads, "judge"), deque[Future[list[Judgment]]]()
    try:
        for job in jobs:
            begun.append(pool.submit(job))
            if len(begun) > threads:
                yield begun.popleft().result()
        yield from (future.result() for future in begun)
    finally:
        pool.shutdown(cancel_futures=True)


def _as_page(key: int, sample: Sample) -> Record:
    page = Record(f"example://{key}/", key, "", Outcome.STORED, "", 0.0, title=sample.title, text=sample.text)
    page.terms, page.language = sample.terms, detect_language(sample.text[:2000])
    return page
