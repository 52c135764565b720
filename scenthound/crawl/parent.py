"""Run a crawl in a child process, so that Scrapy takes over nothing in this one. Quick to import.

The child reads its `Job` on standard input and sends events back on a pipe, both pickled. SIGTERM stops it
cleanly, and so does the end of its input, which comes if this process dies.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from scenthound.crawl.progress import Reading, Summary
from scenthound.errors import ScenthoundError, UsageError
from scenthound.importing.orders import Orders

CHILD, WORKER = "scenthound.crawl.child", "scenthound.crawl.supervised"
#: Seconds that a child has for stopping before it is killed: while it sets up, and once it crawls.
SETUP_GRACE, GRACE = 3.0, 30.0


class Job(NamedTuple):
    """A crawl's options, not yet checked, and its Scrapy settings."""

    options: dict[str, Any]
    settings: dict[str, Any]
    imports: Orders | None = None  # what to import, in place of crawling


class Opened(NamedTuple):
    """Where the crawl is, once its folder can be read."""

    folder: str
    redis: str | None


#: Text is a notice for the user. A summary or an error is the last event.
Event = Opened | str | Reading | Summary | ScenthoundError


class ChildProcess:
    """One run in a child process. A thread passes its notices and readings to `show`."""

    def __init__(self, job: Job, show: Callable[[str | Reading], None]) -> None:
        # Else a script that its own workers import would start crawls without end.
        if getattr(getattr(sys.modules["__main__"], "__spec__", None), "name", None) in (CHILD, WORKER):
            raise UsageError(
                "a module that the workers import starts a crawl itself: "
                'put that call under `if __name__ == "__main__":`'
            )
        try:
            orders = pickle.dumps(job)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise UsageError(f"an option or a setting cannot be sent to the workers: {error}") from None
        self.opened: Opened | None = None
        self.result: Summary | ScenthoundError | None = None
        self._over = threading.Event()
        self._kill_at: float | None = None
        path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)
        events, pipe = os.pipe()
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", CHILD, str(pipe)],
                stdin=subprocess.PIPE,
                pass_fds=[pipe],
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": path},
                # Ctrl-C is for the caller to handle, and the group can be killed as one.
                start_new_session=True,
            )
        except BaseException:
            os.close(events)
            raise
        finally:
            os.close(pipe)
        threading.Thread(target=self._converse, args=(orders, events, show), daemon=True).start()

    def running(self) -> bool:
        """Whether the child is still there. One that is overdue in stopping is killed."""
        if self._kill_at is not None and time.monotonic() > self._kill_at:
            self.kill()
        return not self._over.is_set()

    def stop(self) -> None:
        """Ask it to finish the requests that it has begun, and leave."""
        if self._kill_at is None:
            self._kill_at = time.monotonic() + (GRACE if self.opened else SETUP_GRACE)
            self._process.terminate()

    def kill(self) -> None:
        if self._process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _converse(self, orders: bytes, events: int, show: Callable[[str | Reading], None]) -> None:
        stdin = self._process.stdin
        assert stdin is not None
        try:
            with open(events, "rb") as pipe, suppress(BrokenPipeError, EOFError, pickle.UnpicklingError):
                stdin.write(orders)
                stdin.flush()
                while self.result is None:
                    event: Event = pickle.load(pipe)
                    if isinstance(event, Opened):
                        self.opened = event
                    elif isinstance(event, str | Reading):
                        with suppress(OSError, ValueError):  # standard error is closed
                            show(event)
                    else:
                        self.result = event
        finally:
            code = self._process.wait()
            with suppress(BrokenPipeError):
                stdin.close()
            if self.result is None and self._kill_at is None:
                self.result = ScenthoundError(
                    f"the crawl's process died with {exit_cause(code)}; the same call resumes the crawl"
                )
            self._over.set()


def exit_cause(code: int) -> str:
    return f"signal {-code}" if code < 0 else f"exit code {code}"
