"""Document frequencies that workers merge, in batches, through one value in the frontier."""

import os
import threading
from collections.abc import Collection, Mapping

import msgspec

from scenthound.frontier.contract import Frontier
from scenthound.text.running_frequencies import CountTable, RunningFrequencies

NAME = "frequencies"
#: Beyond this many terms the rarest are forgotten, and so count as df = 1 again.
MAX_TERMS = 200_000
#: A worker that has so many times that merges at once, so pages full of new words cannot fill its memory.
OVERGROWN = 1.25
#: A merge costs as much as the vocabulary, so batches grow with the crawl until that is bounded.
BATCH_SHARE, MIN_BATCH, MAX_BATCH = 0.2, 16, 5_000
#: With no other worker to inform, merging only provides against a crash.
LONE_SHARE = 0.6
_RECEIPTS = 64


class _Total(msgspec.Struct, array_like=True):
    """The shared value: the document frequencies of all merged pages."""

    pages: int = 0
    counts: dict[str, int] = {}
    receipts: list[bytes] = []  # of the latest merges: shows whether a write with no reply went through


class _RawTotal(msgspec.Struct, array_like=True):
    """A `_Total` whose counts are not decoded."""

    pages: int
    counts: msgspec.Raw
    receipts: list[bytes]


_encode = msgspec.msgpack.encode
_decode = msgspec.msgpack.Decoder(_Total).decode


class SharedFrequencies:
    """One worker's view of the crawl's document frequencies.

    `frequencies` holds this worker's pages at once, and the others' as of its last merge. One thread may
    merge while another adds and reads.
    """

    def __init__(self) -> None:
        self.frequencies = RunningFrequencies()
        self._lock = threading.Lock()
        self._joined = False
        self._merged = _encode(_Total())  # the part of `frequencies` that the shared value already has
        self._unmerged = 0
        self._meanwhile: list[Collection[str]] | None = None  # pages added during a merge
        self._unconfirmed: tuple[bytes, _Total] | None = None  # a receipt, and what is merged if it is found

    def add(self, terms: Collection[str]) -> None:
        with self._lock:
            self.frequencies.add(terms)
            self._unmerged += 1
            if self._meanwhile is not None:
                self._meanwhile.append(terms)
            elif not (self._joined or self._unconfirmed) and self._is_overgrown():
                # A rebuild counts a whole folder before its first merge.
                trimmed = CountTable(_trimmed(self.frequencies.counts.as_dict()))
                self.frequencies.replace(self.frequencies.pages, trimmed)

    def merge(self, frontier: Frontier, final: bool = False, alone: bool = False) -> None:
        """Exchange counts with the other workers if a batch is due. Safe to repeat after an error."""
        share = LONE_SHARE if alone else BATCH_SHARE
        batch = 1 if final else min(MAX_BATCH, max(MIN_BATCH, self.frequencies.pages * share))
        if self._joined and self._unmerged < batch and not self._is_overgrown():
            return
        with self._lock:
            own = _Total(self.frequencies.pages, self.frequencies.counts.as_dict())
            taken, self._meanwhile = self._unmerged, []
        try:
            while (total := self._exchange(frontier, own)) is None:
                pass  # another worker wrote first
            is_same = total.counts is own.counts  # a worker that is alone gets its own counts back
            del own  # so that it does not lie beside two tables
            merged = None if is_same else RunningFrequencies(total.pages, total.counts)
            with self._lock:
                if merged is not None:
                    for terms in self._meanwhile:
                        merged.add(terms)
                    self.frequencies.replace(merged.pages, merged.counts)
                self._unmerged -= taken
            self._joined = True
        finally:
            with self._lock:
                self._meanwhile = None

    def _is_overgrown(self) -> bool:
        return len(self.frequencies.counts) > OVERGROWN * MAX_TERMS

    def _exchange(self, frontier: Frontier, own: _Total) -> _Total | None:
        shared = frontier.read([NAME]).get(NAME)
        if shared is None:
            total, version, news = _Total(own.pages, own.counts), 0, own.pages
        else:
            raw, version = msgspec.msgpack.decode(shared.data, type=_RawTotal), shared.version
            if self._unconfirmed and self._unconfirmed[0] in raw.receipts:
                self._merged = _encode(self._unconfirmed[1])
            if shared.data == self._merged:  # nobody else has written
                total, news = _Total(own.pages, own.counts, raw.receipts), own.pages - raw.pages
            else:
                total = _decode(shared.data)
                news = _add_difference(total, own, _decode(self._merged))
        if news:
            if len(total.counts) > MAX_TERMS:
                total.counts = _trimmed(total.counts)
            total.receipts = [*total.receipts[1 - _RECEIPTS :], os.urandom(8)]
            self._unconfirmed = total.receipts[-1], own
        data = _encode(total)
        if news and frontier.write(NAME, data, expect=version) is None:
            return None
        self._merged, self._unconfirmed = data, None
        return total


def _trimmed(counts: Mapping[str, int]) -> dict[str, int]:
    """The commonest terms. Among equals the first stay."""
    commonest = sorted(counts, key=counts.__getitem__, reverse=True)
    return {term: counts[term] for term in commonest[: MAX_TERMS * 3 // 4]}


def _add_difference(total: _Total, own: _Total, merged: _Total) -> int:
    """Add what `own` has beyond `merged` to `total`, and return how many pages that is."""
    counts, before = total.counts, merged.counts.get
    for term, count in own.counts.items():
        if more := count - before(term, 0):
            counts[term] = counts.get(term, 0) + more
    total.pages += own.pages - merged.pages
    return own.pages - merged.pages
