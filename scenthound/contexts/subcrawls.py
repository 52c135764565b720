"""Crawls that the interface starts: each is `scenthound crawl` in a process of its own."""

import re
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import xxhash

from scenthound.contexts.topic import MORE
from scenthound.errors import UsageError
from scenthound.options import flag
from scenthound.store.folder import Folder

#: A crawl for a context keeps to what its parent was told about manners and about where not to go.
INHERITED = (
    "delay",
    "concurrency",
    "host_concurrency",
    "contact",
    "user_agent",
    "timeout",
    "max_bytes",
    "max_per_host",
)
INHERITED_LISTS = ("allow", "deny")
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


def folder_for(parent: Folder, keyword: str, context: str) -> Folder:
    """Where the crawl for a context goes. The name is safe in a path and in a URL."""
    words = re.findall("[a-z0-9]+", f"{keyword} {context}".lower())
    mark = xxhash.xxh32_hexdigest(f"{keyword}\n{context}".casefold().encode())[:6]
    return Folder(parent.path / MORE / "-".join([*"-".join(words)[:40].strip("-").split(), mark]))


def later_crawls(parent: Folder) -> list[Path]:
    return sorted(path.parent for path in (parent.path / MORE).glob("*/manifest.json"))


def arguments_for(parent: Folder, keyword: str, context: str, pages: int) -> list[str]:
    """The options of a crawl for `pages` more pages in a context."""
    if not 1 <= pages <= MAX_PAGES:
        raise UsageError(f"the number of pages must be from 1 to {MAX_PAGES:,}")
    folder, manifest = folder_for(parent, keyword, context), parent.manifest()
    if folder.has_crawl():
        return [f"--max-pages={folder.manifest().options.max_pages + pages}"]
    arguments = [f"--keyword={keyword}", f"--context={context}", f"--max-pages={pages}"]
    arguments += [
        f"{flag(name)}={manifest.settings[name]}"
        for name in INHERITED
        if manifest.settings.get(name) is not None
    ]
    arguments += [
        f"{flag(name)}={value}" for name in INHERITED_LISTS for value in manifest.settings.get(name, ())
    ]
    return arguments + ["--allow-private"] * manifest.options.allow_private
