"""Look for many patterns at once, in one pass over some bytes, with Hyperscan.

That is many times as quick as `re`, but tells only where a match ends. So a scan rules out what is not
there, and whatever it finds is looked at again.
"""

import threading
from collections.abc import Iterable
from functools import cached_property

import hyperscan


class Scanner:
    """Regular expressions over UTF-8, which ignore the case of ASCII letters and compile at first use."""

    def __init__(self, patterns: Iterable[str], *, literal: bool = False, once: bool = False) -> None:
        """Patterns that are `literal` are plain texts. With `once`, only each one's first match counts."""
        self._patterns, self._literal = [pattern.encode() for pattern in patterns], literal
        self._flags = hyperscan.HS_FLAG_CASELESS | (hyperscan.HS_FLAG_SINGLEMATCH if once else 0)
        self._thread = threading.local()  # a scan needs memory that no other is using

    @cached_property
    def _database(self) -> hyperscan.Database:
        database = hyperscan.Database()
        numbers = list(range(len(self._patterns)))
        database.compile(self._patterns, numbers, flags=self._flags, literal=self._literal)
        return database

    def scan(self, data: bytes) -> list[tuple[int, int]]:
        """For each match, the number of its pattern and where it ends."""
        if not self._patterns:
            return []
        if (ready := getattr(self._thread, "ready", None)) is None:
            database = self._database
            ready = self._thread.ready = database, hyperscan.Scratch(database)
        database, scratch = ready
        matches: list[tuple[int, int]] = []

        def note(number: int, start: int, end: int, flags: int, context: object) -> None:
            matches.append((number, end))

        database.scan(data, match_event_handler=note, scratch=scratch)
        return matches
