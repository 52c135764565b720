"""The ranker's role: follow the page log, re-score the queue, and share the model."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from scenthound.frontier.contract import Frontier, Rescore
from scenthound.frontier.shared import Value
from scenthound.orderings.protocol import Forecast, Ordering, Ranker
from scenthound.records import Link
from scenthound.relevance.answers import Answer
from scenthound.worker.heartbeat import beat_interval
from scenthound.worker.lease_policy import LARGE_BUDGET
from scenthound.worker.scoring import bounded

ROLE = "ranker"
#: Under a small budget, other workers get no further ahead of the ranker than this share of it.
LEAD, LEAST_LEAD = 0.01, 4
LONGEST_WAIT = 3.0
NOTES_A_STEP = 1000
#: A checkpoint can be as large as the crawl, so the next waits until the log is as large as the last.
FEWEST_NOTES_A_CHECKPOINT, CHECKPOINT_GROWTH = 2000, 1.0
#: Under a large budget, a few pages on older scores cost nothing, and fewer steps save CPU.
LEISURELY_STEP = 0.25


class Checkpoint(msgspec.Struct, array_like=True):
    """A ranker's state, as of a position in the page log."""

    position: int = 0
    state: bytes = b""


CHECKPOINT = Value("checkpoint", Checkpoint)
#: What the ordering's ranker gives to `Ordering.adopt`. Only the ordering knows its shape.
MODEL = Value("model", object)
#: The ranker's forecast as of that model; None if it makes none.
FORECAST: Value[Forecast | None] = Value("forecast", Forecast | None)  # type: ignore[arg-type]
#: How far the ranker has read the page log.
POSITION = Value("ranked", int, msgspec.json.encode, int)


class LogReader:
    """A ranker, and how far it has read."""

    def __init__(self, frontier: Frontier, ranker: Ranker, restore: bool = True) -> None:
        self.frontier, self.ranker = frontier, ranker
        self.version, checkpoint = CHECKPOINT.read(frontier) or (0, Checkpoint())
        self.position = self.saved_at = checkpoint.position
        self.saved_size = len(checkpoint.state)
        self.read_size = 0
        self.overtaken = False  # another worker has had the role since, so this state is stale
        if restore and checkpoint.state:
            ranker.restore(checkpoint.state)

    def read(self) -> int:
        notes = self.frontier.read_log(self.position, NOTES_A_STEP)
        if notes and notes[0][0] != self.position + 1:
            self.overtaken = True
            return 0
        for position, note in notes:
            self.ranker.observe(msgspec.msgpack.decode(note))
            self.position = position
            self.read_size += len(note)
        return len(notes)

    def check(self) -> None:
        """Notice a back end that has lost its latest writes, so that positions will be used again."""
        if self.position > self.saved_at and not self.frontier.read_log(self.position - 1, 1):
            self.overtaken = True

    def skip(self) -> None:
        """Pass over notes that were written for another ordering."""
        while notes := self.frontier.read_log(self.position, NOTES_A_STEP):
            self.position = notes[-1][0]

    def rescore(self) -> None:
        scores, boosts = self.ranker.rescore()
        if scores or boosts:
            self.frontier.rescore(
                [Rescore(key, host, bounded(score)) for key, host, score in scores],
                {host: bounded(boost) for host, boost in (boosts or {}).items()},
            )

    def checkpoint_due(self) -> bool:
        enough = self.position - self.saved_at >= FEWEST_NOTES_A_CHECKPOINT
        return enough and self.read_size >= self.saved_size * CHECKPOINT_GROWTH

    def save(self) -> None:
        state = self.ranker.checkpoint()
        version = CHECKPOINT.write(self.frontier, Checkpoint(self.position, state), expect=self.version)
        if version is None:
            self.overtaken = True
            return
        self.version, self.saved_at, self.saved_size, self.read_size = version, self.position, len(state), 0
        self.frontier.trim_log(self.position)


class Ranking:
    """One worker's part in ranking. It runs on the frontier's thread."""

    def __init__(self, frontier: Frontier, ordering: Ordering, worker: str, lease_time: float) -> None:
        self.frontier, self.ordering, self.worker, self.lease_time = frontier, ordering, worker, lease_time
        self.needed = ordering.ranker() is not None
        self.reader: LogReader | None = None
        self.next_bid = 0.0
        self.model_version = 0
        self.behind = False
        budget = ordering.setting.options.max_pages
        self.lead = max(LEAST_LEAD, int(budget * LEAD)) if budget < LARGE_BUDGET else None
        self.next_step = 0.0
        self.given_up_at: int | None = None
        self.seeds: Callable[[], Sequence[Link]] = list
        self.seed_count, self.seeds_are_news = 0, False
        self.answers: Callable[[], Sequence[Answer]] = list
        self.answers_are_news = False

    def follow_seeds(self, count: int, ranked: Callable[[], Sequence[Link]]) -> None:
        """Of the plan's `count` seeds, `ranked` gives those for the ranker. Only its worker calls that."""
        if count != self.seed_count:
            self.seed_count, self.seeds, self.seeds_are_news = count, ranked, True

    def follow_answers(self, answers: Callable[[], Sequence[Answer]]) -> None:
        """They have changed, and `answers` gives them all. Only the ranker's worker calls that."""
        self.answers, self.answers_are_news = answers, True

    def step(self, urgently: bool = False) -> Any:
        """Do the ranker's work if this worker has the role. Return the model, if there is a new one."""
        if not self.needed:
            return None
        if self.lead is None and not (self.behind or urgently) and time.monotonic() < self.next_step:
            return None
        self.next_step = time.monotonic() + LEISURELY_STEP
        taking_over = self._bid()
        if self.reader is None:
            self._wait_for_ranker()
            return self.latest_model()
        if self.seeds_are_news:
            self.seeds_are_news = False
            self.reader.ranker.observe_seeds(self.seeds())
        is_taught, self.answers_are_news = self.answers_are_news, False
        if is_taught:
            self.reader.ranker.observe_answers(self.answers())
        notes = self.reader.read()
        self.behind = notes == NOTES_A_STEP
        if self.reader.overtaken:
            self.reader, self.next_bid = None, 0.0
            return None
        if self.behind or not (notes or taking_over or is_taught):
            return None
        self.reader.rescore()
        model = self._share(self.reader.ranker)
        if self.lead is not None:
            POSITION.write(self.frontier, self.reader.position)
        if self.reader.checkpoint_due():
            self.reader.save()
        return model

    def leave(self) -> None:
        self.step(urgently=True)
        if self.reader is not None and not self.behind:
            self._share(self.reader.ranker, final=True)

    def latest_model(self) -> Any:
        newer = MODEL.read(self.frontier, self.model_version)
        self.model_version, model = newer or (self.model_version, None)
        return model

    def _wait_for_ranker(self) -> None:
        """So that the budget is not spent on stale scores. A ranker that has died is waited for once."""
        deadline = time.monotonic() + min(LONGEST_WAIT, self.lease_time / 4)
        while self.lead is not None:
            position = POSITION.get(self.frontier) or 0
            if position == self.given_up_at or not self.frontier.read_log(position + self.lead, 1):
                return
            if time.monotonic() >= deadline:
                self.given_up_at = position
                return
            time.sleep(0.01)

    def _bid(self) -> bool:
        """Take or renew the role now and then. Return whether there is catching up to do."""
        if time.monotonic() < self.next_bid:
            return self.behind
        self.next_bid = time.monotonic() + beat_interval(self.lease_time)
        if not self.frontier.hold(ROLE, self.worker, self.lease_time):
            self.reader, self.behind = None, False
            self._check_model()
        elif self.reader is None and (ranker := self.ordering.ranker()):
            self.reader = LogReader(self.frontier, ranker)
            self.seeds_are_news = self.answers_are_news = True
            return True
        elif self.reader is not None:
            self.reader.check()
        return self.behind

    def _check_model(self) -> None:
        """After the back end has lost its latest writes, versions start from an earlier one."""
        if self.model_version and not self.frontier.read([MODEL.name], self.model_version - 1):
            self.model_version = 0

    def _share(self, ranker: Ranker, final: bool = False) -> Any:
        if (model := ranker.model(final=True) if final else ranker.model()) is None:
            return None
        if forecast := ranker.forecast():
            FORECAST.write(self.frontier, forecast)
        content = MODEL.encode(model)
        self.model_version = self.frontier.write(MODEL.name, content) or 0
        # A copy, as other workers get: the ranker goes on changing its own.
        return msgspec.msgpack.decode(content)
