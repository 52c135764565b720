"""Answers in the frontier, by which they reach the workers and the folders on every machine."""

import time
from collections.abc import Sequence

import msgspec

from scenthound.frontier.contract import Frontier
from scenthound.frontier.shared import Value
from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.relevance.answers import Answer
from scenthound.store.answers import AnswerLog, StoredAnswer, standing
from scenthound.store.folder import Folder

#: The last word of a person and of a model on each page, in the order of writing. Withdrawals are among them.
ANSWERS = Value("answers", list[StoredAnswer])
#: Only so many keep their pages' text there, and steer the crawl: a person's first, and the latest.
MAX_STEERING = 200
LOOK_INTERVAL = 1.0


def exchange_answers(frontier: Frontier, log: AnswerLog, folder: Folder, topic: str) -> None:
    """Give the frontier the log's answers on this topic, and the folder those that were given elsewhere."""
    own = [answer for answer in log.all() if answer.topic == topic]

    def merge(shared: list[StoredAnswer]) -> None:
        ordered = sorted((*shared, *own), key=lambda answer: (answer.identity, bool(answer.excerpt)))
        latest = {(one.topic, one.key, bool(one.model)): one for one in ordered}
        shared[:] = sorted(latest.values(), key=lambda answer: answer.identity)
        with_text = [at for at, answer in enumerate(shared) if answer.excerpt]
        with_text.sort(key=lambda at: (shared[at].topic == topic, not shared[at].model))
        for at in with_text[:-MAX_STEERING]:
            shared[at] = msgspec.structs.replace(shared[at], excerpt=b"")

    log.copy(folder, ANSWERS.update(frontier, merge, first=[]) if own else ANSWERS.get(frontier) or [])


def shared_answers(frontier: Frontier, topic: str) -> list[StoredAnswer]:
    """The answer that holds for each page."""
    return standing(ANSWERS.get(frontier) or [], topic)


def steering(answers: Sequence[StoredAnswer]) -> list[Answer]:
    """What a ranker learns from. A page that was answered before it was fetched has only its URL."""
    return [
        Answer(one.page() or Record(one.url, one.key, "", Outcome.STORED, "", 0.0), bool(one.on_topic))
        for one in answers[-MAX_STEERING:]
    ]


class AnswerWatcher:
    """One worker's view of the answers. It also keeps its folder's and the frontier's in step."""

    def __init__(self, frontier: Frontier, folder: Folder, topic: str) -> None:
        self._frontier, self._folder, self._topic = frontier, folder, topic
        self._log = AnswerLog([folder])
        self.forget()

    def forget(self) -> None:
        """Start again, as when the back end may have lost its latest writes."""
        self._version, self._logged, self._next_look = 0, 0, 0.0

    def poll(self) -> list[StoredAnswer] | None:
        """On the frontier's thread: the answers that hold, if they have changed since the last call."""
        if time.monotonic() < self._next_look:
            return None
        self._next_look = time.monotonic() + LOOK_INTERVAL
        # Whoever has answered may have been killed, or have lacked the password, before telling the frontier.
        if len(self._log.all()) != self._logged:
            self._logged = len(self._log.all())
            exchange_answers(self._frontier, self._log, self._folder, self._topic)
        if (newer := ANSWERS.read(self._frontier, self._version)) is None:
            return None
        self._version, shared = newer
        self._log.copy(self._folder, shared)
        return standing(shared, self._topic)
