"""Where differences are delivered. Each target takes them in batches, and fails or has a batch whole."""

import os
import time
from datetime import UTC, datetime
from typing import Protocol

from scenthound.delivery.mirror import remove_document, write_document
from scenthound.delivery.places import LocalPlace, Place, find_place, scheme_of
from scenthound.errors import UsageError
from scenthound.options import Options
from scenthound.store.export import Row
from scenthound.store.formats import write_jsonl


class Target(Protocol):
    """As text, it is a name that may be shown."""

    address: str  # the same for all spellings of it
    max_rows: int
    max_bytes: int  # of a batch's JSON, unless it has only one row

    def send(self, rows: list[Row], about: Row) -> None:
        """Raise ScenthoundError or OSError unless all have arrived. `about` names the crawl and its run."""


def lasting_name(target: str) -> str:
    """The target as a later command needs it, which may be run in another directory."""
    return target if scheme_of(target) or not target else os.path.abspath(os.path.expanduser(target))


def find_target(options: Options) -> Target:
    """The target of `--deliver`, which is refused if it cannot work. Nothing is sent."""
    target = lasting_name(options.deliver)
    is_webhook = scheme_of(target) in ("http", "https")
    user = target.partition(":/")[2].lstrip("/").partition("/")[0].rpartition("@")[0]
    if ":" in user or (user and is_webhook):
        raise UsageError("--deliver is stored with the crawl, so its URL cannot hold a user's password")
    if is_webhook:
        from scenthound.delivery.webhook import Webhook

        if options.deliver_format == "markdown":
            raise UsageError("--deliver-format markdown needs a folder or a bucket: a webhook takes rows")
        return Webhook(target, options)
    folder = find_place(target, synced=True)
    if isinstance(folder, LocalPlace) and folder.path.exists() and not folder.path.is_dir():
        raise UsageError(f"--deliver {folder} is a file, not a folder")
    return (Mirror if options.deliver_format == "markdown" else Files)(folder)


class _Folder:
    """A folder or a bucket."""

    def __init__(self, folder: Place) -> None:
        self._folder, self.address = folder, str(folder).rstrip("/")

    def __str__(self) -> str:
        return str(self._folder)


class Files(_Folder):
    """A file of JSON Lines for each batch. Their names sort in the order in which they are to be applied."""

    max_rows, max_bytes = 10_000, 32 * 2**20
    _last = 0  # microseconds

    def send(self, rows: list[Row], about: Row) -> None:
        self._last = max(time.time_ns() // 1000, self._last + 1)
        seconds, fraction = divmod(self._last, 10**6)
        name = f"{datetime.fromtimestamp(seconds, UTC):%Y%m%dT%H%M%S}.{fraction:06}Z-{os.urandom(2).hex()}"
        with (self._folder / f"{name}.jsonl").writing() as file:
            write_jsonl(rows, file)


class Mirror(_Folder):
    """A Markdown file for each page."""

    max_rows, max_bytes = 100, 32 * 2**20

    def send(self, rows: list[Row], about: Row) -> None:
        for row in rows:
            if row["op"] == "upsert":
                write_document(self._folder / f"{row['id']}.md", row["document"].encode())
            else:
                remove_document(self._folder, row["id"])
