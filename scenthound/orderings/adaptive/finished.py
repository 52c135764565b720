"""The URLs that a worker has finished. Links to them need no rating and no describing."""

from collections.abc import Iterable

from scenthound.records import Link

GENERATION = 50_000


class Finished:
    """The keys that were lately finished or linked to, so that a menu's stay however long the crawl is."""

    def __init__(self) -> None:
        self._latest: set[int] = set()
        self._older: set[int] = set()

    def add(self, key: int) -> None:
        if len(self._latest) >= GENERATION:
            self._latest, self._older = set(), self._latest
        self._latest.add(key)

    def among(self, links: Iterable[Link]) -> set[int]:
        """The keys of those that lead to finished URLs."""
        keys = [link.key for link in links]
        if self._older:
            self._latest |= self._older.intersection(keys)
        return self._latest.intersection(keys)
