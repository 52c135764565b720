"""A crawl in a process of its own, for the Python API. `crawl/parent.py` is the other side."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from scenthound.crawl.parent import Event, Job, Opened
from scenthound.crawl.progress import LIVE_INTERVAL
from scenthound.crawl.run import run_crawl
from scenthound.crawl.scrapy_settings import scrapy_settings
from scenthound.crawl.watch import Viewer
from scenthound.errors import ScenthoundError, UsageError, os_message
from scenthound.worker.crawl import Crawl


class Reporter:
    """Observes a run for the parent process, and sends it each event."""

    def __init__(self, pipe: int) -> None:
        os.set_inheritable(pipe, False)
        self.pipe = pipe
        self.lock = threading.Lock()

    def send(self, event: Event) -> None:
        # A parent that has gone must not keep the crawl from stopping cleanly.
        with self.lock, suppress(BrokenPipeError), open(self.pipe, "wb", closefd=False) as file:
            file.write(pickle.dumps(event))

    def opened(self, crawl: Crawl) -> None:
        self.send(Opened(os.path.abspath(crawl.options.out), crawl.options.redis))

    def notice(self, text: str) -> None:
        self.send(text)

    @contextmanager
    def viewers(self) -> Iterator[list[Viewer]]:
        yield [Viewer(self.send, LIVE_INTERVAL)]


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def main() -> None:
    reporter = Reporter(int(sys.argv[1]))
    try:
        # Until the workers take the signal over, it ends the set-up as Ctrl-C does for the command.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        job = _read_job()
        threading.Thread(target=_stop_with_parent, daemon=True).start()
        settings = scrapy_settings()
        settings.setdict(job.settings, priority="cmdline")
        if job.imports:
            from scenthound.crawl.run_import import run_import

            reporter.send(run_import(job.imports, job.options, settings, reporter))
        else:
            reporter.send(run_crawl(job.options, settings, reporter))
    except ScenthoundError as error:
        reporter.send((UsageError if isinstance(error, UsageError) else ScenthoundError)(str(error)))
    except OSError as error:
        reporter.send(ScenthoundError(os_message(error)))
    except KeyboardInterrupt:
        pass
    except Exception as error:
        reporter.send(ScenthoundError(f"the crawl failed with {type(error).__name__}: {error}"))
        raise


def _read_job() -> Job:
    try:
        job: Job = pickle.load(sys.stdin.buffer)
    except (AttributeError, ImportError) as error:
        raise UsageError(f"the workers cannot import the class of an option or a setting: {error}") from None
    return job


if __name__ == "__main__":
    main()
