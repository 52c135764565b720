"""How a crawl stands, in the figures and words that the interface, the report and `status` all show.

`api.overview` works it out.
"""

from datetime import UTC, datetime

from msgspec import Struct

from scenthound.amounts import counted, duration
from scenthound.frontier.contract import HostStatus, Progress, WorkerStatus


class Ending(Struct):
    """When and why a run last ended."""

    finished: bool  # else the same command resumes it
    reason: str
    ended_at: float | None = None  # seconds since the epoch
    seconds: float | None = None  # how long its last command ran; None if that left no word
    failure: str = ""  # why that command failed
    unchecked: int = 0  # after a night: the stored pages that could not be checked
    spent: int = 0  # of the budget, by then

    def words(self) -> str:
        """The closing summary's first line, with the time if that is known."""
        when = f" at {moment(self.ended_at)}" if self.ended_at else ""
        took = "" if self.seconds is None else f"{',' if when else ''} after {duration(self.seconds)}"
        return f"{'Finished' if self.finished else 'Stopped'}{when}{took}: {self.reason}."


class FailedUrl(Struct):
    """A URL whose last request gave nothing, or that waits for a failing host."""

    url: str
    detail: str
    run: str = ""


class FailureGroup(Struct):
    """The URLs that have one cause in common, and the latest of them."""

    outcome: str  # an `Outcome`, or for URLs that wait a `Fault`
    meaning: str
    count: int
    examples: list[FailedUrl]


class RunFigures(Struct):
    """What one run found."""

    run: str
    new: int
    changed: int
    unchanged: int
    gone: int
    failed: int  # stored pages that could not be checked
    bytes_received: int
    bytes_saved: int
    ending: Ending | None = None


class Overview(Struct, kw_only=True):
    """A crawl's state. Pages and failures are those of all its runs; `progress` is the latest run's."""

    state: str = "unknown"  # or running, paused, stopped, interrupted or finished
    trouble: str = ""  # why it is unknown
    run: str = ""
    ending: Ending | None = None  # None while it has workers
    progress: Progress | None = None  # None without a frontier
    workers: list[WorkerStatus] = []
    focus: str = ""  # the context that its next pages are chosen for, after "Crawl more like this"
    outage: str = ""  # the fault on our own side that the workers are waiting out

    topic: str = ""  # empty if pages stand for it
    has_topic: bool = False
    missed_topic: str = ""  # what to try, if next to no page is on it
    pages: int = 0  # stored, with copies and tables of contexts
    relevant: int = 0  # live originals, by their latest judgments
    corpus: int = 0  # what `export --corpus` gives: without a topic, all live originals
    hosts: int = 0  # with a stored page
    bytes: int = 0  # received for the stored pages

    failures: list[FailureGroup] = []  # failed revisits too
    waiting: list[FailureGroup] = []  # to be tried again; some are among `failures`
    blocked: list[HostStatus] = []
    runs: list[RunFigures] = []  # the last ones, the latest first

    @property
    def failed(self) -> int:
        return sum(group.count for group in self.failures)

    @property
    def to_retry(self) -> int:
        return sum(group.count for group in self.waiting)

    @property
    def relevant_words(self) -> str:
        return relevant_words(self.has_topic)

    @property
    def words(self) -> str:
        """A sentence on the state: when and why the run ended, or who is at work."""
        if self.ending:
            return self.ending.words()
        if self.state == "paused":
            return "Paused, until it is resumed."
        if self.state == "stopped":
            return "Stopping, once the workers have finished what they hold."
        if self.state == "unknown":
            return "Only the stored pages can be read."
        if self.workers:
            focus = f", fetching more like “{self.focus}”" if self.focus else ""
            return f"Running, with {counted(len(self.workers), 'worker')}{focus}."
        return "Judging the pages." if self.progress and self.progress.spent else "Starting."


def relevant_words(has_topic: bool) -> str:
    return "relevant" if has_topic else "like the seed pages"


def moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"
