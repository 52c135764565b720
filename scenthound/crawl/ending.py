"""Why a run ended. The frontier keeps it, so that it can be read later and from any machine."""

from scenthound.amounts import counted
from scenthound.analysis.overview import Ending
from scenthound.frontier.contract import Frontier, Progress, State, Status
from scenthound.frontier.shared import STOP_REASON, Value
from scenthound.records import IMPORT_RUN

#: By run: how the last command that worked on it ended.
ENDING = Value("ending", Ending)
INTERRUPTED = "it was interrupted"


def stop_reason(frontier: Frontier) -> str:
    return STOP_REASON.get(frontier) or "it was stopped"


def evident_reason(frontier: Frontier, status: Status, waiting: int) -> str:
    """Why a run has no workers, if the frontier shows it. `waiting` counts the URLs left for later."""
    progress = status.progress
    if not progress.drained:
        return stop_reason(frontier) if progress.state is State.STOPPED else ""
    if progress.queued and progress.spent >= progress.budget:
        return f"the budget of {counted(progress.budget, 'page')} is spent"
    if waiting:
        return f"{counted(waiting, 'URL')} could not be had just now"
    return "no URL is left" + (" but on blocked hosts" if status.parked else "")


def is_finished(frontier: Frontier, progress: Progress) -> bool:
    """An import is finished once its files are read. What it has queued is for the next run."""
    if not progress.run.startswith(IMPORT_RUN):
        return progress.drained
    kept = ENDING.of(progress.run).get(frontier)
    return kept is not None and kept.finished


def last_ending(frontier: Frontier, status: Status, waiting: int, last_fetch: float | None) -> Ending:
    """That of a run without workers. One that was killed, or is an earlier release's, has left no word."""
    progress = status.progress
    kept = ENDING.of(progress.run).get(frontier)
    is_latest = kept is not None and kept.spent == progress.spent
    # A URL that was left for later and has come due makes a finished run look unfinished.
    if kept and is_latest and (kept.finished == is_finished(frontier, progress) or waiting):
        return kept
    reason = evident_reason(frontier, status, waiting)
    if kept and is_latest:
        return Ending(progress.drained, reason or "more URLs have been queued since", kept.ended_at)
    return Ending(progress.drained, reason or INTERRUPTED, last_fetch)
