"""A run's --judge: checked before the crawl, asked beside it, and waited for at its end."""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import msgspec

from scenthound.asking import process
from scenthound.asking.budget import Budget
from scenthound.asking.chat import ChatJudge
from scenthound.asking.choose import AnyJudge, judge_of
from scenthound.asking.report import Asked
from scenthound.crawl.judge_run import interruptible
from scenthound.crawl.parent import exit_cause
from scenthound.crawl.progress import Summary
from scenthound.errors import UsageError
from scenthound.frontier.contract import Frontier, Progress, State
from scenthound.options import Options
from scenthound.worker.crawl import Crawl

#: Seconds after which the user is told what the run is waiting for.
SILENT_WAIT = 5.0


class RunAsking:
    """Asks for one command. Once the crawl has begun, nothing that goes wrong here fails the run."""

    def __init__(self, given: Options, notice: Callable[[str], None]) -> None:
        """Raises `UsageError` for a wrong URL, model or key. A night has no one to mend them, and goes on."""
        self._judge: AnyJudge = judge_of(given)
        self._notice = notice
        self._process: subprocess.Popen[bytes] | None = None
        self._cause = ""  # why the process did not report
        self._asked: Asked | None = None
        if isinstance(self._judge, ChatJudge):
            try:
                self._judge.check()
            except UsageError as error:
                if given.run != "nightly" or not self._judge.name:
                    raise
                notice(f"{error}; the night goes on")

    @contextmanager
    def beside(self, crawl: Crawl) -> Iterator[None]:
        """Ask the early questions while the block runs. A question that is open at its end is lost."""
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", process.__name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for the run to handle
            )
        except OSError as error:
            self._cause = f"its process did not start: {error}"
        self._tell(pickle.dumps(process.Orders(crawl, self._judge)))
        try:
            yield
        finally:
            if self._process:
                self._process.kill()
                with suppress(BrokenPipeError):
                    self._process.communicate()

    def ask_rest(self, progress: Progress, interrupted: bool) -> bool:
        """Spend the rest of the budget, unless the run will be resumed. Return whether it is interrupted."""
        if self._process is None:
            return interrupted
        if interrupted and progress.state is not State.STOPPED:
            self._process.kill()
            return True
        assert self._process.stdout is not None
        self._tell(b"\n")
        try:
            with interruptible():
                try:
                    self._process.wait(SILENT_WAIT)
                except subprocess.TimeoutExpired:
                    self._notice("asking the judge its last questions; Ctrl-C skips them")
                said, code = self._process.stdout.read(), self._process.wait()
        except KeyboardInterrupt:
            self._process.kill()
            return True
        if code:
            self._cause = said.decode(errors="replace").strip() or f"its process died with {exit_cause(code)}"
        else:
            self._asked = msgspec.json.decode(said, type=Asked)
        return interrupted

    def add_to(self, summary: Summary, crawl: Crawl, frontier: Frontier) -> None:
        limit = crawl.options.judge_budget
        asked = self._asked or Asked(self._judge.name, limit, gave_up=self._cause)
        asked.count(Budget([crawl.folder], limit, crawl.run, frontier).results())
        summary.asked = asked
        summary.notes.append(str(asked))
        summary.warnings += filter(None, [asked.warning])

    def _tell(self, message: bytes) -> None:
        if self._process and self._process.stdin:
            with suppress(BrokenPipeError):
                self._process.stdin.write(message)
                self._process.stdin.flush()
