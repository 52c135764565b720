"""What a judge is, and the ways in which it fails."""

from typing import Protocol

from scenthound.records import Record
from scenthound.relevance.topic import Description
from scenthound.store.questions import Result

#: Seconds that one question may take. A reasoning model on a CPU needs most of them.
TIMEOUT = 180.0


class NoAnswerError(Exception):
    """A judge gave no yes or no. The message says why, in words for the user."""

    def __init__(self, result: Result, cause: str, wait: float | None = None, lasting: bool = False) -> None:
        super().__init__(cause)
        self.result = result
        self.wait = wait  # the seconds that the server asked for
        self.lasting = lasting  # other questions would fare no better


class Judge(Protocol):
    """Says whether a page is on a topic."""

    @property
    def name(self) -> str:
        """Its answers are stored under this."""

    def ask(self, page: Record, topic: Description) -> bool:
        """Raises `NoAnswerError`. It may take any time, so it is called on a thread that can be left."""
