"""One delivery: send a target whatever it lacks of the corpus, and the deletes of what has left it.

The differences are those to the target's ledger, and not to a point in the crawl's history. So they hold
after a prune, a new threshold, another chunk size, an upgrade or a restart.
"""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from scenthound import __version__
from scenthound.amounts import counted
from scenthound.delivery.forms import FORMS, digest
from scenthound.delivery.targets import Target, find_target
from scenthound.errors import ScenthoundError, os_message
from scenthound.options import Options
from scenthound.store.catalogue import Catalogue
from scenthound.store.export import Row
from scenthound.store.folder import Folder
from scenthound.store.key_set import KeySet
from scenthound.store.ledger import UNSURE, Entry, Ledger, Sent, open_ledger
from scenthound.store.templates import Templates

#: A batch's JSON has no more than this around its rows, but for the name of its run.
_ENVELOPE = 1000


class Delivered(msgspec.Struct):
    """What one delivery sent: what `scenthound deliver --json` prints."""

    target: str
    upserts: int = 0
    deletes: int = 0

    def __str__(self) -> str:
        if not (self.upserts or self.deletes):
            return f"Nothing to deliver: {self.target} is up to date."
        sent = f"{counted(self.upserts, 'upsert')} and {counted(self.deletes, 'delete')}"
        return f"Delivered {sent} to {self.target}."


class _Update(NamedTuple):
    """The rows that bring one page up to date."""

    rows: list[Row]
    during: Entry  # what is known of the target while they are on their way
    after: Entry


def deliver(folders: Sequence[Folder], options: Options, everything: bool = False) -> Delivered:
    """Deliver as `options` say. With `everything`, also send what the target has had already."""
    target = find_target(options)
    with (
        open_ledger(folders, target.address, options.deliver_format) as ledger,
        closing(Catalogue([folder.path for folder in folders])) as catalogue,
    ):
        if everything:
            ledger.doubt_all()
        manifest = catalogue.manifest
        about = {"crawl": manifest.crawl_id, "run": manifest.run, "format": options.deliver_format}
        batch = _Batch(target, ledger, about)
        for update in _updates(catalogue, options, ledger):
            batch.add(update)
        batch.send()
        return batch.delivered


def _updates(catalogue: Catalogue, options: Options, ledger: Ledger) -> Iterator[_Update]:
    form, templates = FORMS[options.deliver_format](catalogue, options), Templates(catalogue)
    crawl, delivered, corpus = catalogue.manifest.crawl_id, ledger.keys(), array("q")

    def update(old: Entry, stamp: int, rows: list[Row]) -> _Update:
        new = {row["id"]: Sent(row["url"], form.digest(row)) for row in rows}
        due = [{"op": "upsert"} | row for row in rows if old.rows.get(row["id"]) != new[row["id"]]]
        due += [form.deletion(old.key, id, sent.url) for id, sent in old.rows.items() if id not in new]
        unsure = old.rows | {row["id"]: Sent(row["url"], UNSURE) for row in due}
        return _Update(due, Entry(old.key, crawl, UNSURE, unsure), Entry(old.key, crawl, stamp, new))

    for page in catalogue.pages(corpus=True):
        corpus.append(page.key)
        shown, old = templates.without(page), ledger.entry(page.key)
        stamp = digest([__version__, options.chunk_size, replace(shown, warc=None)])  # a prune moves that
        if (stamp, crawl) != (old.stamp, old.crawl):
            yield update(old, stamp, form.rows(page, shown))
    for old in map(ledger.entry, delivered - KeySet(corpus)):
        # An unknown page of this crawl is in a folder that is not being read. Those of the crawl before a
        # --restart stay until this one has something to put in their place.
        if catalogue.knows(old.key) if old.crawl == crawl else corpus:
            yield update(old, UNSURE, [])


class _Batch:
    """Gathers rows, sends them when it is full, and keeps the ledger true whenever that stops."""

    def __init__(self, target: Target, ledger: Ledger, about: Row) -> None:
        self._target, self._ledger, self._about = target, ledger, about
        self.delivered = Delivered(str(target))
        self._rows: list[Row] = []
        self._bytes = _ENVELOPE
        self._begun: list[Entry] = []
        self._ended: list[Entry] = []

    def add(self, update: _Update) -> None:
        for number, row in enumerate(update.rows):
            size = len(msgspec.json.encode(row)) + 1
            if len(self._rows) >= self._target.max_rows or self._bytes + size > self._target.max_bytes:
                self.send()
            if not number:
                self._begun.append(update.during)
            self._rows.append(row)
            self._bytes += size
        self._ended.append(update.after)

    def send(self) -> None:
        if self._rows:
            # A batch can arrive although its answer does not.
            self._ledger.save(self._begun)
            try:
                self._target.send(self._rows, self._about)
            except (ScenthoundError, OSError) as error:
                cause = os_message(error) if isinstance(error, OSError) else error
                raise ScenthoundError(f"the delivery to {self._target} failed: {cause}") from None
        self._ledger.save(self._ended)
        deletes = sum(row["op"] == "delete" for row in self._rows)
        self.delivered.deletes += deletes
        self.delivered.upserts += len(self._rows) - deletes
        self._rows, self._bytes, self._begun, self._ended = [], _ENVELOPE, [], []
