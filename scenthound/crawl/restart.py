"""--restart: clear the way for a new crawl, and keep the old one's pages."""

import time
from contextlib import closing
from pathlib import Path

from scenthound.errors import UsageError
from scenthound.store.judgments import LOCK
from scenthound.store.segments import live_writers
from scenthound.worker.crawl import Crawl

#: The folder may hold the user's own files too, so only these move.
CRAWL_FILES = (
    "segments",
    "judgments",
    "answers.log",
    "questions.log",
    "frontier.sqlite*",
    "catalogue*.sqlite*",
    "popularity*",
    "study-unreachable.json",
    "pruned.json",
    "templates.json",
    "manifest.json",
)


def restart(crawl: Crawl) -> Path | None:
    """Return where the folder's crawl went, if it had one."""
    folder = crawl.folder
    busy = UsageError("--restart needs the crawl's workers stopped: run `scenthound stop` first")
    if live_writers(folder):
        raise busy
    if crawl.options.redis:
        with closing(crawl.connect()) as frontier:
            if frontier.open() is not None:
                if frontier.status().progress.workers:
                    raise busy
                frontier.destroy()
    if not folder.has_crawl():
        return None
    aside = folder.path / "earlier" / f"{time.strftime('%Y%m%dT%H%M%S')}-{folder.manifest().crawl_id[:8]}"
    aside.mkdir(parents=True, exist_ok=True)
    with folder.locked(LOCK):
        for pattern in CRAWL_FILES:
            for path in folder.path.glob(pattern):
                path.rename(aside / path.name)
    return aside
