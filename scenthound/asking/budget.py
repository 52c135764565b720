"""--judge-budget: exact over all workers, and over kills.

A question is written to the folder before it is sent, so the folder's count is never too low. The frontier
holds each folder's count, which makes the sum known on every machine. A lost frontier gets them back.
"""

from collections import Counter
from collections.abc import Sequence

import msgspec
import xxhash

from scenthound.frontier.contract import Frontier
from scenthound.frontier.shared import Value
from scenthound.store.folder import Folder
from scenthound.store.questions import LOCK, QuestionLog, Result, StoredQuestion, Version

#: For one run: the results of its questions, by the id of the folder that holds them.
SPENDING = Value("questions", dict[str, dict[Result, int]])


class Budget:
    """The questions of one run, or without a run and its frontier those of one `scenthound judge`."""

    def __init__(
        self, folders: Sequence[Folder], limit: int, run: str = "", frontier: Frontier | None = None
    ) -> None:
        """It writes to the first folder."""
        self.limit = limit
        self._folder, self._frontier = folders[0], frontier
        self._folder_id = self._folder.manifest().folder_id
        self._own, self._others = QuestionLog(folders[:1]), QuestionLog(folders[1:])
        self._account = f"run {run}" if run else self._own.command_account()
        self._shared = SPENDING.of(run)

    def results(self) -> Counter[Result]:
        """Of the questions that have been paid for, by all workers."""
        with self._folder.locked(LOCK):
            return self._share()

    def was_asked(self, version: Version) -> bool:
        return self._own.was_asked(version) or self._others.was_asked(version)

    def charge(self, version: Version) -> bool:
        """Pay for a question. False if nothing is left, or if this version is or was asked about."""
        with self._folder.locked(LOCK):
            if self.was_asked(version) or not self._claim(version):
                return False
            own = Counter(self._own.results(self._account))
            if not self._reserve(own):
                return False
            self._own.append(self._folder, StoredQuestion(self._account, version))
        return True

    def settle(self, version: Version, result: Result) -> None:
        """Note what came of a question. One that was refused is paid back."""
        with self._folder.locked(LOCK):
            self._own.append(self._folder, StoredQuestion(self._account, version, result))
            self._share()

    def close(self) -> None:
        """End a command's account, so that the next command has a budget of its own."""
        with self._folder.locked(LOCK):
            self._own.append(self._folder, StoredQuestion(self._account, None))

    def _claim(self, version: Version) -> bool:
        """Whether this folder is the first to want the version. Commands may read each other's pages."""
        name = xxhash.xxh3_64_intdigest(msgspec.msgpack.encode(("question", version))) >> 1
        own = self._folder_id.encode()
        return self._frontier is None or self._frontier.claim([(name, own)]) == [own]

    def _reserve(self, own: Counter[Result]) -> bool:
        if self._frontier is None:
            return own.total() < self.limit
        while True:
            version, by_folder = self._shared.read(self._frontier) or (0, {})
            by_folder[self._folder_id] = dict(own + Counter([Result.OPEN]))
            if _total(by_folder).total() > self.limit:
                return False
            if self._shared.write(self._frontier, by_folder, expect=version):
                return True

    def _share(self) -> Counter[Result]:
        own = self._own.results(self._account)
        if self._frontier is None:
            return Counter(own)
        return _total(
            self._shared.update(self._frontier, lambda all_: all_.update({self._folder_id: own}), {})
        )


def _total(by_folder: dict[str, dict[Result, int]]) -> Counter[Result]:
    return sum(map(Counter, by_folder.values()), Counter[Result]())
