"""Wait out a back end that is away for a while."""

import logging
import time
from collections.abc import Callable
from typing import Any, cast

from scenthound.frontier.contract import Frontier, FrontierUnavailableError

logger = logging.getLogger(__name__)

LONGEST_OUTAGE = 15 * 60
#: What a worker that was told to stop still waits, to settle what it has.
LAST_WAIT = 5.0


class _Persistent:
    def __init__(self, frontier: Frontier, stopping: Callable[[], bool]) -> None:
        self._frontier, self._stopping = frontier, stopping

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._frontier, name)

        def call(*arguments: Any, **keywords: Any) -> Any:
            try:
                return method(*arguments, **keywords)
            except FrontierUnavailableError as error:
                logger.warning("%s; waiting for it", error)
            return self._retry(lambda: method(*arguments, **keywords))

        setattr(self, name, call)
        return call

    def _retry(self, attempt: Callable[[], Any]) -> Any:
        began = time.monotonic()
        while True:
            waited = time.monotonic() - began
            time.sleep(min(1.0, 0.05 + waited / 4))
            try:
                result = attempt()
            except FrontierUnavailableError:
                if waited > (LAST_WAIT if self._stopping() else LONGEST_OUTAGE):
                    raise
            else:
                logger.warning("the frontier is back after %.0f s", time.monotonic() - began)
                return result


def persistent(frontier: Frontier, stopping: Callable[[], bool]) -> Frontier:
    """The same frontier, with calls that try again while it is unavailable."""
    return cast(Frontier, _Persistent(frontier, stopping))
