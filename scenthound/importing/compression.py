"""Read a compressed WARC file as a series of streams, so that damage costs only the stream that it is in.

Most writers compress each record as a member of its own. Others compress the whole file, as one member or
as several that are cut anywhere. So a stream is a run of members, up to the next that begins with a record.
"""

import bz2
import io
import lzma
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO, NamedTuple, Protocol

from isal import igzip_lib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

RECORD_START = b"WARC/"
_INPUT, _OUTPUT, _SCAN = 2**14, 2**16, 2**20
#: bzip2 gives nothing before it has read a whole block.
_LONGEST_SILENCE = 2**21
_ZSTD = b"\x28\xb5\x2f\xfd"
#: The frame in which a .warc.zst file may begin with its dictionary, and the largest that is taken.
_ZSTD_DICTIONARY, _DICTIONARY_LIMIT = b"\x5d\x2a\x4d\x18", 2**24
_ERRORS: Any = (igzip_lib.IsalError, zstd.ZstdError, lzma.LZMAError, OSError, EOFError)


class DamageError(Exception):
    """Compressed data is corrupt, or ends too soon."""


class Decompressor(Protocol):
    """Undoes one member's compression. The four libraries have this in common."""

    @property
    def eof(self) -> bool: ...

    @property
    def needs_input(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


class Codec(NamedTuple):
    """A kind of compression, and the bytes with which its members begin."""

    magic: bytes
    decompressor: Callable[[], Decompressor]


GZIP = Codec(b"\x1f\x8b\x08", partial(igzip_lib.IgzipDecompressor, flag=igzip_lib.DECOMP_GZIP))
_CODECS = (
    GZIP,
    Codec(_ZSTD, zstd.ZstdDecompressor),
    Codec(b"BZh", bz2.BZ2Decompressor),
    Codec(b"\xfd7zXZ\0", lzma.LZMADecompressor),
)


def streams(file: BinaryIO, is_gzip: bool = False) -> Iterator[BinaryIO]:
    """The file's content. Each stream can seek, and is to be read until it ends or raises DamageError.

    `is_gzip` is for a file whose name says so, in case its first bytes are damaged.
    """
    codec, start = _codec(file)
    if codec is None and (not is_gzip or _begins_plainly(file)):
        file.seek(0)
        yield file
        return
    codec, size = codec or GZIP, file.seek(0, io.SEEK_END)
    while start < size:
        run = _Run(file, codec, start)
        yield io.BufferedReader(run, _OUTPUT)
        start = run.member if run.is_whole else _next_record(file, codec, run.member + 1)


def begins_with_record(file: BinaryIO) -> bool:
    codec, start = _codec(file)
    return _opens_record(file, codec, start) if codec else _begins_plainly(file)


class _Run(io.RawIOBase):
    """The content of the members from `start` up to the next one that begins with a record."""

    def __init__(self, file: BinaryIO, codec: Codec, start: int) -> None:
        self._file, self._codec, self._start = file, codec, start
        self._rest, self._position = memoryview(b""), 0
        self._rewind()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Going back means starting over, which only damage calls for."""
        target = offset + (self._position if whence == io.SEEK_CUR else 0)
        if target < self._position:
            self._rewind()
        while self._position < target and self._take(target - self._position):
            pass
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _take(self, most: int) -> memoryview:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        data, self._rest = self._rest[:most], self._rest[most:]
        self._position += len(data)
        return data

    def _rewind(self) -> None:
        self.member, self.is_whole = self._start, False  # where the member begins that is being read
        self._chunks, self._rest, self._position = self._members(), memoryview(b""), 0

    def _members(self) -> Iterator[bytes]:
        file, codec = self._file, self._codec
        self.member = yield from _member(file, codec, self.member)
        while _is_member(file, codec, self.member) and _continues(file, codec, self.member):
            self.member = yield from _member(file, codec, self.member)
        self.is_whole = True


def _member(file: BinaryIO, codec: Codec, at: int) -> Generator[bytes, None, int]:
    """Yield a member's content, and return where the member ends."""
    decompressor = codec.decompressor()
    while not decompressor.eof:
        data = b""
        if needs_input := decompressor.needs_input:
            file.seek(at)
            at += len(data := file.read(_INPUT))
        try:
            content = decompressor.decompress(data, _OUTPUT)
        except _ERRORS:
            raise DamageError from None
        if content:
            yield content
        elif needs_input and not (data or decompressor.eof):
            raise DamageError
    return at - len(decompressor.unused_data)


def _is_member(file: BinaryIO, codec: Codec, at: int) -> bool:
    file.seek(at)
    return file.read(len(codec.magic)) == codec.magic


def _opens_record(file: BinaryIO, codec: Codec, at: int) -> bool:
    """Whether a member begins here whose content begins with a record."""
    file.seek(at)
    decompressor, content = codec.decompressor(), b""
    with suppress(*_ERRORS):
        for _ in range(_LONGEST_SILENCE // _INPUT):
            content += decompressor.decompress(file.read(_INPUT), len(RECORD_START) - len(content))
            if decompressor.eof or len(content) == len(RECORD_START):
                break
    return content == RECORD_START


def _continues(file: BinaryIO, codec: Codec, at: int) -> bool:
    """Whether the member goes on with the one before. A damaged one must not take that with it."""
    if _opens_record(file, codec, at):
        return False
    try:
        for _ in _member(file, codec, at):
            pass
    except DamageError:
        return False
    return True


def _next_record(file: BinaryIO, codec: Codec, at: int) -> int:
    """Where the next member begins that opens a record, or else the file's end."""
    while True:
        file.seek(at)
        window, found = file.read(_SCAN + len(codec.magic) - 1), -1
        while (found := window.find(codec.magic, found + 1)) >= 0:
            if _opens_record(file, codec, at + found):
                return at + found
        if len(window) < _SCAN:
            return at + len(window)
        at += _SCAN


def _begins_plainly(file: BinaryIO) -> bool:
    file.seek(0)
    return file.read(64).lstrip(b"\xef\xbb\xbf\r\n ").startswith(RECORD_START)


def _codec(file: BinaryIO) -> tuple[Codec | None, int]:
    """The file's compression, and where its first member begins."""
    file.seek(0)
    head = file.read(8)
    if head.startswith(_ZSTD_DICTIONARY) and (size := int.from_bytes(head[4:], "little")) < _DICTIONARY_LIMIT:
        words = file.read(size)
        try:
            if words.startswith(_ZSTD):
                words = zstd.ZstdDecompressor().decompress(words, _DICTIONARY_LIMIT)
            return Codec(_ZSTD, partial(zstd.ZstdDecompressor, zstd.ZstdDict(words))), 8 + size
        except (zstd.ZstdError, ValueError):
            return None, 0
    return next((codec for codec in _CODECS if head.startswith(codec.magic)), None), 0
