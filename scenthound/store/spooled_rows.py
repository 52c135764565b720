"""A list of byte strings that moves to a temporary file once it is large."""

import weakref
from array import array
from tempfile import SpooledTemporaryFile

_HELD_BYTES = 8 * 2**20


class SpooledRows:
    """Rows are numbered from 0, and each takes eight bytes of memory. One thread at a time may use it."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_HELD_BYTES)  # noqa: SIM115 - closed with this object
        self._starts = array("q", [0])
        weakref.finalize(self, self._file.close)

    def append(self, row: bytes) -> int:
        """Return its number."""
        self._file.seek(end := self._starts[-1])
        self._starts.append(end + self._file.write(row))
        return len(self) - 1

    def __getitem__(self, number: int) -> bytes:
        start, end = self._starts[number], self._starts[number + 1]
        self._file.seek(start)
        return self._file.read(end - start)

    def __len__(self) -> int:
        return len(self._starts) - 1
