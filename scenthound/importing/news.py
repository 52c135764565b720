"""Which captures a crawl does not have yet. It is what makes an import safe to repeat."""

from collections.abc import Sequence

from scenthound.frontier.contract import Frontier
from scenthound.importing.captures import Worth
from scenthound.importing.spool import Chosen
from scenthound.records import Record
from scenthound.web.urls import FILES_HOST


def is_known(capture: Chosen, history: Sequence[Record], frontier: Frontier | None) -> bool:
    """Whether it adds nothing to its URL's history. Only a later page replaces a page."""
    answers = [record for record in history if record.status]
    if frontier and answers and answers[-1].fetched_at == capture.date and _is_unsettled(capture, frontier):
        return False
    if capture.worth < Worth.TEXT:
        return bool(answers)
    if not any(record.status // 100 == 2 for record in answers):
        return False
    if capture.host == FILES_HOST:  # a file that is restored or checked out can get an earlier date
        return capture.date == answers[-1].fetched_at
    return capture.date <= max(record.fetched_at for record in answers)


def _is_unsettled(capture: Chosen, frontier: Frontier) -> bool:
    """Whether an import was killed after it had written the capture, and before it had queued its links."""
    found = frontier.find(capture.key, capture.host)
    return found is not None and found.entry is not None and found.entry.free
