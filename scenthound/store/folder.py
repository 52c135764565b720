"""A crawl's folder and its manifest."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from scenthound.errors import ScenthoundError, UsageError
from scenthound.options import Options, options_from
from scenthound.store.syncing import sync_directory, sync_file

FORMAT = 3


class Manifest(msgspec.Struct):
    """A crawl's identity and settings, as `manifest.json` holds them. It holds no credentials."""

    crawl_id: str
    created_at: float
    format: int = FORMAT
    backend: str = "sqlite"
    redis: str | None = None  # without user name and password
    name: str | None = None
    folder_id: str = ""  # tells this folder from the crawl's other folders
    run: str = ""  # the latest that a worker began or joined here
    seeds: list[str] = []
    address_classes: list[str] = []  # the non-public classes that seeds are in
    settings: dict[str, Any] = {}  # the stored options that were given
    topic: dict[str, Any] = {}  # a `relevance.topic.Description`, so that example pages are read only once
    topic_is_new: bool = False  # `scenthound judge` has changed it, and the frontier still has the old one

    @property
    def options(self) -> Options:
        return options_from(self.settings)


class Folder:
    """A crawl's folder: the paths in it, its manifest and its locks."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.manifest_path = self.path / "manifest.json"
        self.frontier_path = self.path / "frontier.sqlite"
        self.segments = self.path / "segments"
        self.judgments = self.path / "judgments"
        self.answers = self.path / "answers.log"
        self.questions = self.path / "questions.log"

    def has_crawl(self) -> bool:
        return self.manifest_path.exists()

    def manifest(self) -> Manifest:
        if not self.has_crawl():
            cause = "it has no manifest.json" if self.path.is_dir() else "there is no such folder"
            raise UsageError(f"{self.path} holds no crawl: {cause}")
        try:
            content = msgspec.json.decode(self.manifest_path.read_bytes(), type=dict[str, Any])
            if content.get("format", FORMAT) > FORMAT:
                raise ScenthoundError(f"{self.path} has format {content['format']}: upgrade Scenthound")
            return msgspec.convert(content, Manifest)
        except (msgspec.DecodeError, TypeError) as error:
            raise UsageError(f"{self.manifest_path} is not a crawl's manifest: {error}") from None

    def save_manifest(self, manifest: Manifest) -> None:
        replace_file(self.manifest_path, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")

    def upgrade(self) -> None:
        """Raise the folder to the present format, so that earlier releases no longer misread it."""
        if self.manifest().format < FORMAT:
            with self.locked():
                self.save_manifest(msgspec.structs.replace(self.manifest(), format=FORMAT))

    @contextmanager
    def locked(self, purpose: str = "setup", shared: bool = False, wait: bool = True) -> Iterator[None]:
        """Hold a lock for one kind of job in this folder, after waiting for any other process that has it.

        Without `wait`, raise BlockingIOError instead of waiting.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        with open(self.path / f".{purpose}.lock", "a") as lock:
            fcntl.flock(lock, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
            yield

    def is_locked(self, purpose: str) -> bool:
        try:
            with open(self.path / f".{purpose}.lock", "rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False


@contextmanager
def all_locked(folders: Iterable[Folder], purpose: str, wait: bool = True) -> Iterator[None]:
    """Hold a lock in each folder. They are taken in one order, which rules out a deadlock."""
    with ExitStack() as stack:
        for path in sorted({folder.path.resolve() for folder in folders}):
            stack.enter_context(Folder(path).locked(purpose, wait=wait))
        yield


def replace_file(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file atomically: readers see the old content or the new, also after a crash."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "wb") as file:
            yield file
            file.flush()
            sync_file(file.fileno())
        draft.replace(path)
        sync_directory(path.parent)
    finally:
        draft.unlink(missing_ok=True)
