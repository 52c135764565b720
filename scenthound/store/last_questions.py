"""The questions that a person was last given, so that a later command can tell their answers from others."""

from collections.abc import Sequence
from contextlib import suppress

import msgspec

from scenthound.store.folder import Folder, replace_file

NAME = ".last-questions"


def save_questions(folder: Folder, keys: Sequence[int]) -> None:
    """A read-only folder gives questions too."""
    with suppress(OSError):
        replace_file(folder.path / NAME, msgspec.msgpack.encode(keys))


def last_questions(folder: Folder) -> set[int]:
    try:
        return msgspec.msgpack.decode((folder.path / NAME).read_bytes(), type=set[int])
    except (OSError, msgspec.DecodeError):
        return set()
