"""A served crawl's sitting. Answers are stored at once; learning from them follows on the same thread."""

import asyncio
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from scenthound.judging.sitting import Moved, Movement, Question, Sitting, why_unteachable
from scenthound.store.answers import AnswerLog, topic_hash
from scenthound.store.folder import Folder
from scenthound.store.judgments import LOCK

Result = TypeVar("Result")

#: Questions in hand, so that the next one can be asked while the last answer is still being learned from.
_AHEAD = 3


class Move(NamedTuple):
    """A page that has entered the corpus or left it."""

    page: Moved
    is_latest: bool  # the last answer moved it


class Review(NamedTuple):
    """How the sitting stands."""

    questions: Sequence[Question] = ()
    entered: Sequence[Move] = ()  # since it began, the latest first
    left: Sequence[Move] = ()
    steps: int = 0  # answers and skips that can be taken back
    notices: Sequence[str] = ()


class Teaching:
    """One sitting for all visitors. It begins when it is first needed, and anew with each topic."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._folders = [Folder(path) for path in paths]
        self._log = AnswerLog(self._folders)
        self._thread = ThreadPoolExecutor(1)
        self._sitting: Sitting | None = None
        self._review = Review()
        self._learning: Future[None] | None = None
        self._asked: Question | None = None  # stays until it is answered, however the others change
        self._is_unjudged = False  # the stored judgments do not know of the last answer

    def answers(self) -> dict[int, bool]:
        """The user's own, by the pages' keys."""
        standing = self._log.standing(topic_hash(self._folders[0].manifest().options))
        return {answer.key: bool(answer.on_topic) for answer in standing if not answer.model}

    def obstacle(self) -> str:
        """Why no answer can be given; empty if nothing is in the way."""
        if not any(os.access(folder.path, os.W_OK) for folder in self._folders):
            return "the crawl's folder is read-only, and answers are kept in it"
        return why_unteachable(self._folders[0])

    async def review(self, timeout: float | None) -> tuple[Question | None, Review, bool]:
        """The question to ask, the sitting, and whether it is still learning after `timeout` seconds."""
        if self._learning is None or (self._learning.done() and not self._review.questions):
            self._learning = self._thread.submit(self._learn)
        learning = self._learning
        await asyncio.wait([asyncio.wrap_future(learning)], timeout=timeout)
        if learning.done() and learning.exception():
            self._learning = None
            learning.result()
        self._asked = self._asked or next(iter(self._review.questions), None)
        return self._asked, self._review, not learning.done()

    async def answer(self, url: str, on_topic: bool | None) -> None:
        """None withdraws the answer. It is on the drive when this returns."""

        def give(sitting: Sitting) -> None:
            sitting.give({url: on_topic})
            self._is_unjudged = True

        await self._step(url, give)

    async def skip(self, url: str) -> None:
        await self._step(url, lambda sitting: sitting.skip(url))

    async def undo(self) -> None:
        """Take back the last answer or skip, and ask about its page again."""

        def undo() -> Question | None:
            sitting = self._open()
            if (undone := sitting.undo()) is None:
                return self._asked
            self._is_unjudged = self._is_judging()
            self._note(undone[1])
            self._review = self._review._replace(steps=sitting.steps)
            return sitting.question(undone[0])

        self._asked = await self._run(undo)

    def follow(self) -> None:
        """Store what another judging has kept from being stored, once that is over."""
        if self._is_unjudged and self._learning and self._learning.done() and not self._is_judging():
            self._learning = self._thread.submit(self._learn)

    def close(self) -> None:
        self._thread.shutdown()
        if self._sitting:
            self._sitting.close()

    async def _step(self, url: str, step: Callable[[Sitting], None]) -> None:
        def take() -> None:
            step(sitting := self._open())
            rest = [question for question in self._review.questions if question.url != url]
            self._review = self._review._replace(questions=rest, steps=sitting.steps)

        await self._run(take)
        self._learning = self._thread.submit(self._learn)
        if self._asked and self._asked.url == url:
            self._asked = None

    async def _run(self, work: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._thread.submit(work))

    def _open(self) -> Sitting:
        if self._sitting and self._sitting.book.topic != topic_hash(self._folders[0].manifest().options):
            self._sitting.close()
            self._sitting, self._review, self._asked = None, Review(), None
        self._sitting = self._sitting or Sitting(self._folders)
        return self._sitting

    def _learn(self) -> None:
        sitting = self._open()
        if self._is_unjudged:
            self._is_unjudged = self._is_judging()  # which keeps ours from being stored
            self._note(sitting.judge_quickly())
        self._review = self._review._replace(questions=sitting.questions(_AHEAD), notices=sitting.notices())

    def _is_judging(self) -> bool:
        return any(folder.is_locked(LOCK) for folder in self._folders)

    def _note(self, movement: Movement) -> None:
        review = self._review
        self._review = review._replace(
            entered=_net(review.entered, movement.entered, review.left, movement.left),
            left=_net(review.left, movement.left, review.entered, movement.entered),
        )


def _net(
    earlier: Sequence[Move], now: Sequence[Moved], earlier_back: Sequence[Move], now_back: Sequence[Moved]
) -> list[Move]:
    """The pages that have moved one way, without those that are back where they began."""
    returned = {move.page.url for move in earlier_back} | {page.url for page in now_back}
    moves = {page.url: Move(page, True) for page in now}
    moves |= {move.page.url: Move(move.page, False) for move in earlier if move.page.url not in moves}
    return [move for url, move in moves.items() if url not in returned]
