"""Put a sitting's questions to a judge, learn between them, and outlast the judge's faults."""

import math
import threading
import time
from concurrent.futures import Future

from scenthound.amounts import duration
from scenthound.asking.budget import Budget
from scenthound.asking.contract import Judge, NoAnswerError
from scenthound.asking.report import Asked
from scenthound.judging.sitting import Sitting
from scenthound.records import Record
from scenthound.relevance.topic import Description
from scenthound.store.answers import answer_about
from scenthound.store.questions import Result, Version

#: Questions are chosen one at a time, or a few at a time where a budget would need more choices than this.
MAX_CHOICES = 100
#: So many paid questions in a row without an answer show that the judge is of no use just now.
MAX_MISSES = 7
#: Seconds of rest after a fault. They double with each further one in a row.
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 300.0
_STEP = 0.1


class GaveUpError(Exception):
    """No more questions are to be asked. The message ends the sentence "Asking ended early, as ..."."""


class Asker:
    """Asks one judge on one budget. Until `hurry` is called it has all the time that the judge wants."""

    def __init__(self, judge: Judge, budget: Budget) -> None:
        self._judge, self._budget = judge, budget
        self._asked = Asked(judge.name, budget.limit)
        self._faults = self._misses = 0  # in a row: all faults, and those that were paid for
        self._rest_until = self._closed_until = 0.0  # by our own choice, and at the server's wish
        self._seconds, self._calls = 0.0, 0  # of the calls that gave answers
        self._max_wait = self._patience = math.inf
        self._waited = self._unanswered_for = 0.0  # since it was hurried
        self.hurried = threading.Event()

    def hurry(self, seconds: float, patience: float) -> None:
        """From now on wait for the judge so long in all, and `patience` for any one answer. Thread-safe."""
        self._max_wait, self._patience = seconds, patience
        self.hurried.set()

    @property
    def seconds_a_question(self) -> float:
        return self._seconds / max(1, self._calls)

    def ask(self, sitting: Sitting, goal: int) -> None:
        """Until `goal` questions of the budget are spent or no page is left. It returns once it is hurried.

        Raises `GaveUpError`.
        """
        was_hurried = self.hurried.is_set()
        at_once = math.ceil(self._budget.limit / MAX_CHOICES)
        while (wanted := goal - self._budget.results().total()) > 0:
            questions = sitting.questions(min(wanted, at_once))
            for question in questions:
                self._rest()
                if self.hurried.is_set() != was_hurried:
                    return
                self._put(sitting, sitting.page(question.url))
            if not questions:
                return

    def report(self, gave_up: str = "") -> Asked:
        self._asked.count(self._budget.results())
        self._asked.gave_up = gave_up
        return self._asked

    def _put(self, sitting: Sitting, page: Record) -> None:
        version: Version = (sitting.book.topic, page.key, page.content_hash)
        if not self._budget.charge(version):
            sitting.skip(page.url)
            return
        began = time.monotonic()
        try:
            on_topic = self._call(page, sitting.description)
        except NoAnswerError as fault:
            self._budget.settle(version, fault.result)
            self._note(fault)
            return
        self._seconds, self._calls = self._seconds + time.monotonic() - began, self._calls + 1
        self._faults, self._misses, self._unanswered_for = 0, 0, 0.0
        sitting.record([answer_about(page, on_topic, sitting.book.topic, self._judge.name)])
        self._budget.settle(version, Result.YES if on_topic else Result.NO)

    def _call(self, page: Record, topic: Description) -> bool:
        reply, done = Future[bool](), threading.Event()

        def call() -> None:
            try:
                reply.set_result(self._judge.ask(page, topic))
            except BaseException as error:
                reply.set_exception(error)
            done.set()

        threading.Thread(target=call, daemon=True).start()
        while not self._wait(done, _STEP):
            self._check_time(0.0)
        return reply.result()

    def _note(self, fault: NoAnswerError) -> None:
        self._asked.last_error = str(fault)
        self._faults += 1
        if fault.result is Result.REFUSED:
            self._asked.refused += 1
        else:
            self._misses += 1
        if fault.lasting:
            raise GaveUpError("it refuses all questions")
        pause = 0.0 if fault.result is Result.UNCLEAR else FIRST_PAUSE * 2 ** min(self._faults - 1, 20)
        if self._misses >= MAX_MISSES:
            if self.hurried.is_set():
                raise GaveUpError(f"{self._misses} questions in a row got no yes or no")
            pause = LONGEST_PAUSE
        now, pause = time.monotonic(), min(pause, LONGEST_PAUSE)
        self._rest_until = now + pause
        self._closed_until = now + max(fault.wait or 0.0, pause if self.hurried.is_set() else 0.0)

    def _rest(self) -> None:
        """Once it is hurried, a pause that it chose before gives way to one more try."""
        self.hurried.wait(
            max(0.0, self._rest_until - time.monotonic(), self._closed_until - time.monotonic())
        )
        while (left := self._closed_until - time.monotonic()) > 0:
            self._check_time(left)
            self._wait(threading.Event(), left)
        self._check_time(0.0)

    def _wait(self, event: threading.Event, seconds: float) -> bool:
        began = time.monotonic()
        is_set = event.wait(seconds)
        if self.hurried.is_set():
            waited = time.monotonic() - began
            self._waited, self._unanswered_for = self._waited + waited, self._unanswered_for + waited
        return is_set

    def _check_time(self, more: float) -> None:
        if self._waited + more >= self._max_wait:
            raise GaveUpError("--judge-time was up")
        if self._unanswered_for + more >= self._patience:
            raise GaveUpError(f"no answer was to be had within {duration(self._patience)}")
