"""Join the small questions of many pages into one call."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")


class Batcher(Generic[Question, Answer]):
    """What is asked while one call is under way goes into the next."""

    def __init__(self, answer: Callable[[list[Question]], Awaitable[Sequence[Answer]]]) -> None:
        self.answer = answer
        self.waiting: list[tuple[Sequence[Question], asyncio.Future[Sequence[Answer]]]] = []
        self.task: asyncio.Task[None] | None = None

    async def __call__(self, questions: Sequence[Question]) -> Sequence[Answer]:
        if not questions:
            return []
        future: asyncio.Future[Sequence[Answer]] = asyncio.get_running_loop().create_future()
        self.waiting.append((questions, future))
        if self.task is None:
            self.task = asyncio.create_task(self._drain())
        return await future

    async def _drain(self) -> None:
        while self.waiting:
            batch, self.waiting = self.waiting, []
            try:
                answers = await self.answer([question for questions, _ in batch for question in questions])
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)
                continue
            start = 0
            for questions, future in batch:
                if not future.done():
                    future.set_result(answers[start : start + len(questions)])
                start += len(questions)
        self.task = None
