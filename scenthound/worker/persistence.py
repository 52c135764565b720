"""Wait out a back end that is away for a while."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

from scenthound.frontier.contract import Frontier, FrontierUnavailableError

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

LONGEST_OUTAGE = 15 * 60
#: What a worker that was told to stop still waits, to settle what it has.
LAST_WAIT = 5.0


def outlast(attempt: Callable[[], Result], stopping: Callable[[], bool]) -> Result:
    try:
        return attempt()
    except FrontierUnavailableError as error:
        logger.warning("%s; waiting for it", error)
    began = time.monotonic()
    while True:
        waited = time.monotonic() - began
        time.sleep(min(1.0, 0.05 + waited / 4))
        try:
            result = attempt()
        except FrontierUnavailableError:
            if waited > (LAST_WAIT if stopping() else LONGEST_OUTAGE):
                raise
        else:
            logger.warning("the frontier is back after %.0f s", time.monotonic() - began)
            return result


class _Persistent:
    def __init__(self, frontier: Frontier, stopping: Callable[[], bool]) -> None:
        self._frontier, self._stopping = frontier, stopping

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._frontier, name)
        return lambda *arguments, **keywords: outlast(partial(method, *arguments, **keywords), self._stopping)


def persistent(frontier: Frontier, stopping: Callable[[], bool]) -> Frontier:
    """The same frontier, with calls that try again while it is unavailable."""
    return cast(Frontier, _Persistent(frontier, stopping))
