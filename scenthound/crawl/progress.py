"""What a run tells its user: readings while it runs, and a summary at its end. Quick to import."""

import re
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from scenthound.amounts import counted, duration
from scenthound.analysis.overview import Ending, relevant_words
from scenthound.asking.report import Asked
from scenthound.frontier.contract import State, Status
from scenthound.options import UNLIMITED

#: Seconds between readings, where each replaces the last and where each is a line of a log.
LIVE_INTERVAL, LOG_INTERVAL = 0.25, 10.0
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """The text without characters that could drive a terminal."""
    return _CONTROLS.sub(" ", text)


def spending(spent: int, budget: int) -> str:
    return counted(spent, "page") if budget >= UNLIMITED else f"{spent:,} of {counted(budget, 'page')}"


def expectation(expected: Mapping[str, int]) -> str:
    return (
        f"estimate: about {counted(expected['queued'], 'relevant page')} in the queue, "
        f"and {expected['next_hundred']} in the next 100 requests"
    )


@dataclass(frozen=True)
class Reading:
    """A running crawl's status at one moment, and its recent pages a second."""

    status: Status
    rate: float

    @property
    def goal(self) -> int:
        """The pages that the run will request, as far as the queue shows."""
        progress = self.status.progress
        return min(progress.budget, progress.spent + progress.queued)

    def words(self) -> str:
        progress, counters = self.status.progress, self.status.counters
        parts = [spending(progress.spent, progress.budget), f"{self.rate:.1f}/s"]
        if judged := counters.get("judged"):
            parts.append(f"{counters.get('relevant', 0) / judged:.0%} relevant")
        parts += [f"{progress.queued:,} queued", counted(self.status.hosts, "host")]
        if progress.retrying:
            parts.append(f"{progress.retrying:,} to be tried again")
        if resting := self.status.resting:
            parts.append(f"{resting[0].host if len(resting) == 1 else counted(len(resting), 'host')} resting")
        if progress.workers > 1:
            parts.append(counted(progress.workers, "worker"))
        if progress.state is State.PAUSED:
            parts.append("paused until `scenthound resume`")
        elif self.rate > 0 and progress.budget < UNLIMITED:
            parts.append(f"{duration(max(0, self.goal - progress.spent) / self.rate)} left")
        return ", ".join(parts)


class Summary(msgspec.Struct):
    """How a run ended. Its figures are the run's, over all workers and all earlier starts."""

    folder: str
    name: str | None
    run: str
    finished: bool
    reason: str
    seconds: float
    budget: int = 0
    requested: int = 0
    stored: int = 0
    relevant: int = 0
    has_topic: bool = True
    queued: int = 0
    outcomes: dict[str, int] = {}
    counters: dict[str, float] = {}
    blocked: dict[str, str] = {}
    notes: list[str] = []
    next: dict[str, str] = {}
    failure: str = ""
    warnings: list[str] = []
    # A night's pages; None after any other run.
    new: int | None = None
    changed: int | None = None
    gone: int | None = None
    unchanged: int | None = None
    failed: int | None = None  # stored pages that could not be checked, and stay as they are
    removed: int | None = None  # from the corpus: gone, or changed into something that is not for it
    missed_topic: str = ""  # what to try, if next to no page is on the topic
    waiting: dict[str, int] = {}  # by fault: the URLs that may still be had
    expected_relevant: dict[str, int] = {}  # an estimate, among the "queued" and in the "next_hundred"
    asked: Asked | None = None  # with --judge
    shells: int = 0  # stored, and not rendered
    delivered: dict[str, Any] | None = None  # the fields of a `Delivered`, if this command delivered

    def __str__(self) -> str:
        kind = relevant_words(self.has_topic)
        stored = ""
        if self.stored:
            stored = f"{self.stored:,} stored, {self.relevant:,} {kind} ({self.relevant / self.stored:.0%}), "
        ending = Ending(self.finished, plain(self.reason), seconds=self.seconds)
        return (
            f"{ending.words()}\n"
            f"  {counted(self.requested, 'page')} requested, {stored}{self.queued:,} still queued"
        ) + (f"\n  {expectation(self.expected_relevant)}" if self.expected_relevant else "")


class ImportSummary(Summary):
    """How an import ended. It requests nothing, and has no budget."""

    skipped: dict[str, int] = {}  # records and files, by cause
    needs_allow_private: bool = False  # to go on live: its sites are at addresses that are not public

    def __str__(self) -> str:
        relevant = f", {self.relevant:,} relevant" if self.has_topic and self.stored else ""
        return (
            f"{'Finished' if self.finished else 'Stopped'} after {duration(self.seconds)}: {self.reason}.\n"
            f"  {counted(self.stored, 'page')} imported{relevant}, {counted(self.queued, 'URL')} queued"
        )


def print_notice(text: str) -> None:
    print(f"scenthound: {plain(text)}", file=sys.stderr)


def log_reading(reading: Reading) -> None:
    print(time.strftime("%Y-%m-%d %H:%M:%S"), reading.words(), file=sys.stderr, flush=True)
