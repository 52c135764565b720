"""Sets of URLs' keys at eight bytes each, where Python's own take ten times as much."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Set


class KeySet(Set[int]):
    """It cannot be changed, and gives its keys in ascending order."""

    def __init__(self, keys: Iterable[int] = ()) -> None:
        self.ascending = array("q", keys)
        if len(self.ascending) > 1:
            import numpy as np

            found = np.frombuffer(self.ascending, np.int64)
            found.sort()
            if (repeats := found[1:] == found[:-1]).any():
                self.ascending = array("q", found[np.append(True, ~repeats)].tobytes())

    def place_of(self, key: int) -> int | None:
        """Where it is in `ascending`, if it is."""
        place = bisect_left(self.ascending, key)
        return place if place < len(self.ascending) and self.ascending[place] == key else None

    def __contains__(self, key: object) -> bool:
        return isinstance(key, int) and self.place_of(key) is not None

    def __iter__(self) -> Iterator[int]:
        return iter(self.ascending)

    def __len__(self) -> int:
        return len(self.ascending)


def distinct(keys: Iterable[int]) -> Iterator[int]:
    """Each key where it first comes."""
    given = array("q", keys)
    ascending = KeySet(given).ascending
    if len(ascending) == len(given):
        yield from given
        return
    has_come = bytearray(len(ascending))
    for key in given:
        if not has_come[place := bisect_left(ascending, key)]:
            has_come[place] = True
            yield key
