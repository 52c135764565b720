"""Keep pages' profiles while a run has the pages in hand, so that its closing judging need not read them."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import msgspec

from scenthound.records import Record
from scenthound.relevance.profile import Profile, TopicWords, profiler_for

logger = logging.getLogger(__name__)

_BATCH = 200


class Kept(NamedTuple):
    """The profile of one version of a page."""

    version_at: float
    content_hash: str
    profile: Profile


_decode = msgspec.msgpack.Decoder(list[Kept]).decode


class KeptProfiles:
    """The profiles for one topic, in a file without a name. They only save time, so no failure is fatal."""

    def __init__(self, topic: TopicWords, directory: Path) -> None:
        self.topic, self._directory = topic, directory
        self._file: IO[bytes] | None = None
        self._sizes: list[int] = []  # of the batches in the file
        self._latest: list[Kept] = []
        self._is_closed = False

    def keep(self, page: Record, profile: Profile | None = None) -> None:
        """For a page that will not change before it is stored. Its profile is made unless it is given."""
        if self._is_closed:
            return
        try:
            profile = profile or profiler_for(self.topic).profile(page)
            self._latest.append(Kept(page.fetched_at, page.content_hash, profile))
            if len(self._latest) == _BATCH:
                self._file = self._file or TemporaryFile(dir=self._directory)  # noqa: SIM115
                self._sizes.append(self._file.write(msgspec.msgpack.encode(self._latest)))
                self._file.flush()
                self._latest = []
        except Exception as error:  # the judging reads the pages instead, and reports what fails there
            logger.debug("no profiles are kept: %r", error)
            self.close()

    def batches(self) -> Iterator[list[Kept]]:
        """All that were kept. No more can be kept afterwards."""
        if self._file:
            self._file.seek(0)
            for size in self._sizes:
                yield _decode(self._file.read(size))
        yield self._latest
        self.close()

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # what a full disk has not taken
                self._file.close()
        self._file, self._sizes, self._latest, self._is_closed = None, [], [], True
