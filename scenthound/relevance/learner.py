"""Learn from answers as they come, on a bounded set of pages that is kept in memory."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from scenthound.records import Record
from scenthound.relevance.answers import Answer
from scenthound.relevance.beliefs import Beliefs, learned
from scenthound.relevance.block import Block
from scenthound.relevance.covariance import Covariance, covariance
from scenthound.relevance.judge import Judge
from scenthound.relevance.network import fitted
from scenthound.relevance.profile import Profile
from scenthound.relevance.spool import sample
from scenthound.relevance.topic import Description


class Learner:
    """Judges some pages once, and then learns and chooses questions in a fraction of a second."""

    def __init__(
        self,
        pages: Iterable[Record],
        description: Description,
        semantic_model: str | None = None,
        answers: Sequence[Answer] = (),
    ) -> None:
        """Of more pages than a block, it holds the likeliest, the answered ones and a fair sample."""
        self._judge = judge = Judge(description, semantic_model)
        answered = {answer.page.key for answer in answers}
        held = sample(((page, judge.guess(page)) for page in judge.profiles(pages)), answered)
        self._size = len(held)
        self._pages: list[Profile] = []
        self._rows: dict[int, int] = {}
        self._chances, self._covariance = np.zeros(0), Covariance(np.zeros((0, 0)), np.zeros((0, 0)))
        self._hold([*held, *judge.strangers(answers, {page.key for page in held})])
        self.learn(answers)

    def learn(self, answers: Sequence[Answer]) -> None:
        """Take these answers instead of the earlier ones. One about a page that is not held takes longer."""
        self._said = {answer.page.key: answer.on_topic for answer in answers}
        if strangers := self._judge.strangers(answers, self._rows.keys()):
            self._hold([*self._pages, *strangers])
        self._answers = {self._rows[answer.page.key]: answer for answer in answers}

    def relevance(self) -> dict[int, float]:
        """By key, for the crawl's pages that it holds."""
        chances = learned(self._chances, self._covariance, self._answers)
        return {
            page.key: float(self._said.get(page.key, chance if page.length else 0))
            for page, chance in zip(self._pages[: self._size], chances.round(4).tolist(), strict=False)
        }

    def questions(self, count: int, skip: Collection[int] = ()) -> list[int]:
        """The keys of the pages whose answers would teach the most, best first and unlike each other."""
        counted = np.array([page.length > 0 and page.key not in self._said for page in self._pages], bool)
        counted[self._size :] = False
        askable = counted & np.array([page.key not in skip for page in self._pages], bool)
        # If the answers so far are one-sided, this leads to questions that show whether that is chance.
        fair = {row: answer.on_topic for row, answer in self._answers.items()}
        beliefs = Beliefs(self._chances, self._covariance, fair)
        return [self._pages[row].key for row in beliefs.questions(count, askable, counted)]

    def _hold(self, pages: list[Profile]) -> None:
        self._pages, self._rows = pages, {page.key: row for row, page in enumerate(pages)}
        if pages:
            block = Block(pages, self._judge.given, learns=True)
            self._chances = block.judge(fitted())[0]
            self._covariance = covariance(block, self._chances)
