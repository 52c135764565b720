"""Sets of URLs' keys in arrays, since Python's own sets take up to a hundred bytes for each."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Set

#: So many keys wait in a dict, and more as the set grows, until all are sorted.
_RECENT = 50_000


class KeySet(Set[int]):
    """Eight bytes a key. It cannot be changed, and gives its keys in ascending order."""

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


class KeyNumbers:
    """A set that grows, and numbers its keys from 0 as they come. Each takes about thirty bytes."""

    def __init__(self, keys: Iterable[int] = ()) -> None:
        self.in_order = array("q")
        self._recent: dict[int, int] = {}
        self._older, self._numbers = KeySet(), array("q")
        self.update(keys)

    def add(self, key: int) -> bool:
        """Return whether it is new."""
        if key in self._recent or (self._numbers and key in self._older):
            return False
        self._recent[key] = len(self.in_order)
        self.in_order.append(key)
        if len(self._recent) > _RECENT + len(self._numbers) // 8:
            import numpy as np

            self._recent, self._older = {}, KeySet(self.in_order)
            self._numbers = array("q", np.argsort(self.in_order).tobytes())
        return True

    def update(self, keys: Iterable[int]) -> None:
        for key in keys:
            self.add(key)

    def number_of(self, key: int) -> int | None:
        if (number := self._recent.get(key)) is not None or not self._numbers:
            return number
        place = self._older.place_of(key)
        return None if place is None else self._numbers[place]

    def __contains__(self, key: object) -> bool:
        return key in self._recent or (bool(self._numbers) and key in self._older)

    def __iter__(self) -> Iterator[int]:
        """Also the keys that are added meanwhile."""
        return iter(self.in_order)

    def __len__(self) -> int:
        return len(self.in_order)
