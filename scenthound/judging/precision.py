"""The corpus's precision, estimated from answers about pages that were drawn from it at random."""

import math
import random
from array import array
from collections.abc import Iterable

import msgspec

from scenthound.amounts import counted
from scenthound.errors import UsageError
from scenthound.store.answers import Draw, StoredAnswer
from scenthound.store.key_set import KeySet

_Z = 1.959964  # for 95%


class Precision(msgspec.Struct):
    """The share of the corpus that was on the topic when the sample began, with a 95% interval."""

    estimate: float
    low: float
    high: float
    sample: int  # pages
    on_topic: int  # of those
    corpus: int

    def __str__(self) -> str:
        return (
            f"Precision: about {self.estimate:.0%} (95% interval: {self.low:.0%} to {self.high:.0%}). "
            f"That is {self.on_topic:,} yes of {self.sample:,}, "
            f"drawn at random when the corpus had {counted(self.corpus, 'page')}."
        )


class Sample:
    """The corpus's unanswered pages in a random order."""

    def __init__(self, corpus: KeySet, answered: set[int], run: str, seed: int) -> None:
        self._corpus, self._answered = corpus, answered
        self.keys = array("q", (key for key in corpus if key not in answered))
        random.Random(seed).shuffle(self.keys)
        self._draw = Draw(run, len(corpus), len(corpus) - len(self.keys))

    def mark(self, answers: Iterable[StoredAnswer], check: bool) -> None:
        """Note in the answers what they were drawn from. With `check`, refuse any that cannot have been."""
        for answer in answers:
            if check and (answer.key in self._answered or answer.key not in self._corpus):
                cause = "it is answered, or not in the corpus"
                raise UsageError(f"{answer.url} cannot be of a random sample: {cause}")
            answer.draw = self._draw


def precision(answers: Iterable[StoredAnswer]) -> Precision | None:
    """From one teacher's answers on one topic, in the order of writing.

    None if there is no sample, or if answers about other pages have moved the corpus since.
    """
    sample: dict[int, bool] = {}
    first: Draw | None = None
    outdating: set[int] = set()
    for answer in answers:
        if answer.on_topic is None:
            sample.pop(answer.key, None)
            outdating.discard(answer.key)
        elif answer.draw:
            if outdating or not sample or (first and first.run != answer.draw.run):
                sample, first, outdating = {}, answer.draw, set()
            sample[answer.key] = answer.on_topic
        elif answer.key in sample:
            sample[answer.key] = answer.on_topic
        else:
            outdating.add(answer.key)
    return estimate(sum(sample.values()), len(sample), first) if sample and first and not outdating else None


def estimate(on_topic: int, sample: int, draw: Draw) -> Precision:
    """Wilson's interval for the pages that could be drawn. The confirmed ones count as right."""
    rest, share = max(sample, draw.corpus - draw.confirmed), on_topic / sample
    low = high = share
    if sample < rest:
        # No page is drawn twice, so a sample from a small corpus is worth a larger one.
        spread = _Z**2 * (rest - sample) / (sample * (rest - 1))
        reach = math.sqrt(spread * share * (1 - share) + spread**2 / 4)
        low, high = ((share + spread / 2 + side * reach) / (1 + spread) for side in (-1, 1))
        low, high = max(low, on_topic / rest), min(high, 1 - (sample - on_topic) / rest)
    corpus = rest + draw.confirmed
    middle, low, high = (round((draw.confirmed + rest * part) / corpus, 4) for part in (share, low, high))
    return Precision(middle, low, high, sample, on_topic, corpus)
