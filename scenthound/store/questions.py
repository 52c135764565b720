"""The questions that were put to a judge: one file of frames, written before each is sent and after."""

import time
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum

import msgspec

from scenthound.store import frames
from scenthound.store.folder import Folder
from scenthound.store.logs import read_log
from scenthound.store.syncing import sync_directory, sync_file

#: Held while appending.
LOCK = "questions"
#: A version of a page under a topic: the topic's hash, the page's key and its content hash.
Version = tuple[str, int, str]


class Result(StrEnum):
    """What came of a question."""

    YES = "yes"
    NO = "no"
    UNCLEAR = "unclear"  # the reply was neither
    FAILED = "failed"  # an error, or no reply in time
    OPEN = "open"  # it is under way, or its process was ended
    REFUSED = "refused"  # no model has read it, so it costs nothing and may be put again


class StoredQuestion(msgspec.Struct, omit_defaults=True):
    """A question's state; the last for a version holds. It is the stored format: add, never change."""

    account: str  # whose budget pays for it: "run NAME", or "command N" for `scenthound judge`
    version: Version | None  # None marks the end of a command's account
    result: Result = Result.OPEN


class QuestionLog:
    """The questions in some folders. Each call reads only what has been appended since the last."""

    def __init__(self, folders: Sequence[Folder]) -> None:
        self._offsets = {folder.questions: 0 for folder in folders}
        self._latest: dict[Version, StoredQuestion] = {}
        self._ended: set[str] = set()

    def was_asked(self, version: Version) -> bool:
        self._read()
        return version in self._latest and self._latest[version].result is not Result.REFUSED

    def results(self, account: str) -> dict[Result, int]:
        """Of the questions that the account has paid for."""
        self._read()
        paid = (one.result for one in self._latest.values() if one.account == account)
        return dict(Counter(result for result in paid if result is not Result.REFUSED))

    def command_account(self) -> str:
        """That of a command which was killed, or else a new one."""
        self._read()
        return f"command {len(self._ended) + 1}"

    def append(self, folder: Folder, question: StoredQuestion) -> None:
        """It returns once that is on the drive. The caller holds `LOCK`."""
        is_new = not folder.questions.exists()
        with open(folder.questions, "ab") as file:
            file.write(frames.enclose(msgspec.msgpack.encode(question), time.time_ns()))
            file.flush()
            sync_file(file.fileno())
        if is_new:
            sync_directory(folder.path)

    def _read(self) -> None:
        for path, offset in self._offsets.items():
            for question, end in read_log(path, offset, StoredQuestion):
                if question.version is None:
                    self._ended.add(question.account)
                else:
                    self._latest[question.version] = question
                self._offsets[path] = end
