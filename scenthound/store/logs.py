"""Read a file to which frames are appended, each holding one value."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from scenthound.errors import ScenthoundError
from scenthound.store import frames

T = TypeVar("T")


def read_log(path: Path, offset: int, kind: type[T]) -> Iterator[tuple[T, int]]:
    """Each value from the offset on, with where its frame ends. A missing file has none."""
    with suppress(FileNotFoundError):
        for frame in frames.scan(path, offset):
            try:
                value = msgspec.msgpack.decode(frame.packed(), type=kind)
            except msgspec.DecodeError as error:
                raise ScenthoundError(f"{path} needs a later Scenthound: {error}") from None
            yield value, frame.end
