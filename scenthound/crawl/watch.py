"""Read a running crawl's status on a thread, for a display and for the metrics."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import NamedTuple

from scenthound.crawl.progress import Reading
from scenthound.errors import ScenthoundError
from scenthound.worker.crawl import Crawl

METRICS_INTERVAL = 1.0
RATE_WINDOW = 20.0


class Viewer(NamedTuple):
    """A function that wants a reading every `interval` seconds, the first after `delay`."""

    show: Callable[[Reading], None]
    interval: float
    delay: float = 0.0


@contextmanager
def watching(crawl: Crawl, viewers: Sequence[Viewer]) -> Iterator[None]:
    with ExitStack() as stack:
        if crawl.options.metrics_port:
            from scenthound.crawl.metrics import serving_metrics

            publish = stack.enter_context(serving_metrics(crawl.options.metrics_port))
            viewers = [*viewers, Viewer(lambda reading: publish(reading.status), METRICS_INTERVAL)]
        over = threading.Event()
        thread = threading.Thread(target=_follow, args=(crawl, viewers, over), daemon=True)
        if viewers:
            thread.start()
            stack.callback(thread.join, 2)
            stack.callback(over.set)
        yield


def _follow(crawl: Crawl, viewers: Sequence[Viewer], over: threading.Event) -> None:
    history: deque[tuple[float, int]] = deque()
    due = [time.monotonic() + viewer.delay for viewer in viewers]
    status = None
    with closing(crawl.connect()) as frontier:
        while True:
            was_open, status = status is not None, None  # opening costs far more than a reading
            # The workers report a frontier that is away or gone.
            with suppress(ScenthoundError):
                if was_open or frontier.open() is not None:
                    status, now = frontier.status(), time.monotonic()
                    history.append((now, status.progress.spent))
                    while now - history[0][0] > RATE_WINDOW and len(history) > 2:
                        history.popleft()
                    then, spent = history[0]
                    reading = Reading(status, max(0, status.progress.spent - spent) / max(now - then, 1e-3))
                    for index, (show, interval, _) in enumerate(viewers):
                        if now >= due[index]:
                            due[index] = now + interval * 0.9
                            show(reading)
            if over.wait(min(viewer.interval for viewer in viewers)):
                return
