"""Crawls that the interface starts: each is `scenthound crawl` in a process of its own."""

import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from scenthound.contexts.topic import MORE
from scenthound.store.folder import Folder

MAX_PAGES = 1_000_000
_GRACE = 8.0


class Subcrawl:
    """A running `scenthound crawl` process, whose output goes to a log in its folder."""

    def __init__(self, folder: Folder, arguments: Sequence[str], log_name: str) -> None:
        folder.path.mkdir(parents=True, exist_ok=True)
        self.started_at = time.time()
        self._log = folder.path / log_name
        command = [sys.executable, "-P", "-m", "scenthound", "crawl", f"--out={folder.path}", *arguments]
        with open(self._log, "wb") as log:
            # In its own session, so that Ctrl-C reaches it once, through `stop_all`, and it stops cleanly.
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    @property
    def failure(self) -> str:
        """The last line of its log if it failed, and otherwise empty."""
        if not self.process.poll():
            return ""
        lines = self._log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
        return lines[-1].removeprefix("scenthound: ") if lines else f"it ended with {self.process.returncode}"


def stop_all(subcrawls: Iterable[Subcrawl]) -> None:
    running = [subcrawl.process for subcrawl in subcrawls if subcrawl.running]
    for process in running:
        process.terminate()
    for process in running:
        try:
            process.wait(_GRACE)
        except subprocess.TimeoutExpired:
            process.kill()  # which loses nothing
            process.wait()


def later_crawls(parent: Folder) -> list[Path]:
    """The crawls that were started from this one's contexts into folders of their own."""
    return sorted(path.parent for path in (parent.path / MORE).glob("*/manifest.json"))
