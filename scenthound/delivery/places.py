"""A file or a folder to write to: on this machine, or wherever fsspec reaches."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, cast

from scenthound.errors import ScenthoundError, UsageError
from scenthound.store.syncing import sync_directory, sync_file

#: `Path` leaves one of a URL's two slashes.
_URL = re.compile(r"((?:\w+::)*[a-z][a-z0-9+.-]+):/(/?)(.*)", re.I | re.S)
_USER_INFO = re.compile(r"(?<=://)[^/]*@")


class Place(ABC):
    """A name that may be a file's, a folder's, or nothing's yet. As text, it has no password."""

    suffix: str  # in lower case

    @abstractmethod
    def __truediv__(self, name: str) -> Place: ...

    @abstractmethod
    def writing(self) -> AbstractContextManager[BinaryIO]:
        """The file takes its name only when it is whole, so a failure leaves the last one in place."""

    @abstractmethod
    def filling(self) -> AbstractContextManager[Path]:
        """A local folder whose files become this folder's."""

    @abstractmethod
    def names(self) -> Iterable[str]:
        """The files in this folder, which need not exist."""

    @abstractmethod
    def read(self) -> bytes | None:
        """None if there is no such file."""

    def holds(self, content: bytes) -> bool:
        """Whether the file is known to have this content."""
        return self.read() == content

    @abstractmethod
    def remove(self) -> None: ...

    def write(self, content: bytes) -> None:
        with self.writing() as file:
            file.write(content)


def scheme_of(target: str) -> str:
    """Empty for a path."""
    found = _URL.match(target)
    return found[1].lower() if found else ""


def without_user(target: str) -> str:
    """The target as it may be shown: without a URL's user name and password."""
    return _USER_INFO.sub("", target)


def find_place(target: str | os.PathLike[str], synced: bool = False) -> Place:
    """The place that a path or a URL names. With `synced`, a local file is on the disk once it is written."""
    found = _URL.match(os.fspath(target))
    if not found:
        return LocalPlace(Path(target), synced)
    scheme, rest = found[1].lower(), found[3]
    if scheme in ("file", "local"):
        return LocalPlace(Path(rest if found[2] else f"/{rest}").expanduser(), synced)
    url = f"{scheme}://{rest}"
    if scheme in ("http", "https"):
        raise UsageError(f"{scheme}:// cannot be written to: `scenthound deliver` posts to a webhook")
    if not rest.strip("/"):
        raise UsageError(f"{url} names no place: write it as {scheme}://BUCKET/PATH")
    return RemotePlace(*_file_system(scheme, url), without_user(url))


def _file_system(scheme: str, url: str) -> tuple[Any, str]:
    import fsspec

    for name in scheme.split("::"):
        try:
            fsspec.get_filesystem_class(name)
        except ValueError:
            raise UsageError(
                f"{name}:// is no scheme that fsspec knows: name a path, or a URL such as s3://BUCKET/PATH"
            ) from None
        except ImportError as error:
            remedy = "pip install '.[s3]'" if name in ("s3", "s3a") else error
            raise UsageError(f"{name}:// needs a package that is not installed: {remedy}") from None
    with _failures(f"reach {without_user(url)}"):
        # A shared instance would answer from listings that have become old.
        return cast(tuple[Any, str], fsspec.url_to_fs(url, skip_instance_cache=True))


class LocalPlace(Place):
    """A path on this machine."""

    def __init__(self, path: Path, synced: bool = False) -> None:
        self.path, self.suffix, self._synced = path, path.suffix.lower(), synced

    def __str__(self) -> str:
        return str(self.path)

    def __truediv__(self, name: str) -> LocalPlace:
        return LocalPlace(self.path / name, self._synced)

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        path = self.path
        if path.is_dir():
            raise UsageError(f"{path} is a folder, and this format needs a file")
        if path.is_symlink() or (path.exists() and not path.is_file()):  # such as a pipe
            with open(path, "wb") as file:
                yield file
            return
        draft = _folder(path.parent) / f".{path.name}.{os.getpid()}"
        try:
            with open(draft, "wb") as file:
                yield file
                if self._synced:
                    file.flush()
                    sync_file(file.fileno())
            draft.replace(path)
            if self._synced:
                sync_directory(path.parent)
        finally:
            draft.unlink(missing_ok=True)

    @contextmanager
    def filling(self) -> Iterator[Path]:
        yield _folder(self.path)

    def names(self) -> Iterator[str]:
        return (
            entry.name for entry in os.scandir(_folder(self.path)) if entry.is_file(follow_symlinks=False)
        )

    def read(self) -> bytes | None:
        return self.path.read_bytes() if self.path.is_file() else None

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


def _folder(path: Path) -> Path:
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path} is a file, and this format needs a folder")
    path.mkdir(parents=True, exist_ok=True)
    return path


class RemotePlace(Place):
    """A path in one of fsspec's file systems. A file is made on this machine, and uploaded when whole."""

    def __init__(self, system: Any, path: str, url: str, tag: str = "") -> None:
        self._system, self._path, self._url, self._tag = system, path.rstrip("/"), url, tag
        self.suffix = PurePosixPath(path).suffix.lower()
        self._tags: dict[str, str] = {}  # of its files, once they were listed

    def __str__(self) -> str:
        return self._url

    def __truediv__(self, name: str) -> RemotePlace:
        url = f"{self._url.rstrip('/')}/{name}"
        return RemotePlace(self._system, f"{self._path}/{name}", url, self._tags.get(name, ""))

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        if self._url.endswith("/") or "/" not in self._path:
            raise UsageError(f"{self} is a folder, and this format needs a file")
        with tempfile.NamedTemporaryFile() as file:
            yield cast(BinaryIO, file.file)
            file.flush()
            with _failures(f"write {self}"):
                # Object stores have no folders, and would take this as an order to make the bucket.
                if not self._system.async_impl:
                    self._system.makedirs(self._path.rpartition("/")[0], exist_ok=True)
                self._system.put_file(file.name, self._path)

    @contextmanager
    def filling(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
            for path in sorted(Path(folder).iterdir()):
                with open(path, "rb") as source, (self / path.name).writing() as file:
                    shutil.copyfileobj(source, file)

    def names(self) -> list[str]:
        with _failures(f"list {self}"):
            try:
                entries = self._system.ls(self._path, detail=True)
            except FileNotFoundError:
                entries = []
        files = (entry for entry in entries if entry["type"] == "file")
        self._tags = {entry["name"].rpartition("/")[2]: entry.get("ETag", "").strip('"') for entry in files}
        return list(self._tags)

    def read(self) -> bytes | None:
        with _failures(f"read {self}"):
            try:
                return bytes(self._system.cat_file(self._path))
            except FileNotFoundError:
                return None

    def holds(self, content: bytes) -> bool:
        """By the folder's listing alone, in which S3 gives most files' MD5."""
        return self._tag == hashlib.md5(content, usedforsecurity=False).hexdigest()

    def remove(self) -> None:
        with _failures(f"remove {self}"):
            self._system.rm_file(self._path)


@contextmanager
def _failures(action: str) -> Iterator[None]:
    """Each file system has errors of its own."""
    try:
        yield
    except Exception as error:
        raise ScenthoundError(f"cannot {action}: {str(error) or type(error).__name__}") from None
