"""Judgments on disk: a file for each judging, with the pages whose judgment it changed.

A file is written whole or not at all. It holds frames like a records file: a `Judging`, then lists of
`StoredJudgment`. A judgment stands until a later judging has another for the same page.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from scenthound.store import frames
from scenthound.store.folder import Folder, replacing
from scenthound.store.syncing import sync_directory

SUFFIX = ".judgments"
#: A folder's locks: one is held while judging, the other by each command that has yet to judge.
LOCK, DUE_LOCK = "judging", "judging-due"
_PER_FRAME = 1000


class Judging(msgspec.Struct, omit_defaults=True):
    """One pass of the judge over a crawl's pages. It is the stored format: add, never change."""

    written_at: int  # nanoseconds since the epoch. It orders the judgings
    judged_at: float  # by the run's clock
    run: str  # the crawl's latest at the time
    topic: str  # a hash of the topic and the embedding model
    basis: str  # a hash of all that the judgments depend on, the pages included
    pages: int  # live originals
    threshold: float  # that of the corpus at the time
    in_run: bool = False  # it is part of `run`, and so no difference since that run
    seconds: float = 0.0  # of CPU
    answers: str = ""  # a hash of the answers that it learned from
    answers_as_of: int = 0  # when the last answer before it was written
    is_partial: bool = False  # it judged only the pages that new answers bear on most
    changes: int = 0  # the new versions since all pages were last judged; 0 if it judged them all


class StoredJudgment(msgspec.Struct, array_like=True, gc=False):
    """A page's relevance as one judging found it. It is the stored format: add, never change."""

    key: int
    version_at: float  # when the version that was judged was fetched
    relevance: float
    decided_by: str  # "model", "original" for a copy, or the source of a label
    evidence: dict[str, float]  # what each kind adds to the model's log-odds


MODEL, ORIGINAL = "model", "original"


def judgment_files(folders: Sequence[Folder]) -> dict[str, Path]:
    """By name, the oldest first. A name is unique among all folders."""
    return dict(sorted((path.name, path) for f in folders for path in f.judgments.glob(f"[0-9]*{SUFFIX}")))


def add_file(folder: Folder, judging: Judging, judgments: Iterable[StoredJudgment]) -> None:
    """Store a judging. Hold the folder's lock for judging."""
    folder.judgments.mkdir(exist_ok=True)
    sync_directory(folder.path)
    for draft in folder.judgments.glob(f".*{SUFFIX}.*"):  # left by a process that was killed
        draft.unlink(missing_ok=True)
    name = f"{judging.written_at:020}-{os.urandom(4).hex()}{SUFFIX}"
    write_file(folder.judgments / name, judging, judgments)


def write_file(path: Path, judging: Judging, judgments: Iterable[StoredJudgment]) -> None:
    remaining = iter(judgments)
    with replacing(path) as file:
        file.write(frames.enclose(msgspec.msgpack.encode(judging), judging.written_at))
        while batch := list(islice(remaining, _PER_FRAME)):
            file.write(frames.enclose(msgspec.msgpack.encode(batch), judging.written_at))


def read_judging(path: Path) -> Judging | None:
    """None if the file has just been pruned, or if its first frame is damaged."""
    with suppress(FileNotFoundError):
        for frame in islice(frames.scan(path), 1):
            return None if frame.offset else msgspec.msgpack.decode(frame.packed(), type=Judging)
    return None


def read_judgments(path: Path) -> Iterator[StoredJudgment]:
    with suppress(FileNotFoundError):
        for frame in frames.scan(path):
            if frame.offset:
                yield from msgspec.msgpack.decode(frame.packed(), type=list[StoredJudgment])


def is_judging_due(folders: Sequence[Folder]) -> bool:
    """Whether a command that runs in one of the folders will judge before it ends."""
    return any(folder.is_locked(DUE_LOCK) for folder in folders)


def latest_judging(folder: Folder, of_all_pages: bool = False) -> Judging | None:
    judgings = filter(None, map(read_judging, reversed(judgment_files([folder]).values())))
    return next((judging for judging in judgings if not (of_all_pages and judging.is_partial)), None)
