"""Read the records of any tool's WARC file, and go on at the next sound one after damage.

warcio stops at the first damaged record, and refuses a file that was compressed as a whole.
"""

import hashlib
import io
import re
from base64 import b32encode
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from scenthound.importing.compression import RECORD_START, DamageError, streams

_LINE_LIMIT, _MAX_FIELDS = 2**16, 1000
#: Also at the end of a line, since a record that was cut off is followed directly by the next.
_VERSION = re.compile(rb"WARC/\d\.\d+[ \t]*\r?\n")
#: What may stand between records without being damage.
_BLANK = b"\xef\xbb\xbf\r\n\t \x1a"
_DIGESTS = ("md5", "sha1", "sha256", "sha512")


class WarcRecord(NamedTuple):
    """A record's fields, by lower-case name, and its block."""

    fields: dict[str, str]
    block: bytes
    is_cut: bool  # the block was longer than the reader's limit

    def field(self, name: str) -> str:
        """Without the angle brackets that ids have, and that wget puts around URLs too."""
        value = self.fields.get(name, "")
        return value[1:-1] if value.startswith("<") and value.endswith(">") else value

    def fails_digest(self) -> bool:
        """Whether the block is not the one that its writer hashed, in base 32 or in hexadecimal."""
        name, _, given = self.field("warc-block-digest").lower().partition(":")
        name, given = name.replace("-", ""), given.rstrip("=")
        if self.is_cut or name not in _DIGESTS:
            return False
        digest = hashlib.new(name, self.block, usedforsecurity=False).digest()
        spellings = (digest.hex(), b32encode(digest).decode().lower().rstrip("="))
        return len(given) in map(len, spellings) and given not in spellings


def read_records(file: BinaryIO, limit: int, is_gzip: bool = False) -> Iterator[WarcRecord | None]:
    """Each record with up to `limit` bytes of its block, and None for each that is damaged."""
    for stream in streams(file, is_gzip):
        is_sound = True
        try:
            for record in _records(stream, limit):
                is_sound = record is not None
                yield record
        except DamageError:
            if is_sound:  # else it is the damage that was just counted
                yield None


def _records(stream: BinaryIO, limit: int) -> Iterator[WarcRecord | None]:
    is_lost = False
    while line := stream.readline(_LINE_LIMIT):
        version = _VERSION.search(line)
        if not is_lost and (line[: version.start()] if version else line).strip(_BLANK):
            is_lost = True
            yield None
        if version:
            start = stream.tell()
            record = _record(stream, limit)
            yield record
            if is_lost := record is None:
                stream.seek(start)  # a wrong length may have swallowed sound records


def _record(stream: BinaryIO, limit: int) -> WarcRecord | None:
    fields = _fields(stream)
    if fields is None or not re.fullmatch(r"[0-9]{1,15}", fields.get("content-length", "")):
        return None
    length = int(fields["content-length"])
    start, block = stream.tell(), stream.read(min(length, limit))
    if length > limit:
        stream.seek(length - limit - 1, io.SEEK_CUR)
        if not stream.read(1):
            return None
    if stream.tell() - start < length or not _ends_here(stream, block):
        return None
    return WarcRecord(fields, block, length > limit)


def _fields(stream: BinaryIO) -> dict[str, str] | None:
    fields: dict[str, str] = {}
    name = ""
    for _ in range(_MAX_FIELDS):
        raw = stream.readline(_LINE_LIMIT)
        line = raw.decode(errors="replace")
        if not line.strip():
            return fields if raw and "warc-type" in fields else None
        if line[0] in " \t" and name:
            fields[name] = f"{fields[name]} {line.strip()}".strip()
            continue
        name, colon, _ = line.lower().partition(":")
        # A record that broke off in its fields runs into the next one's first line, and then into its type.
        runs_in = _VERSION.search(raw) and not name.endswith("-uri")
        if not colon or runs_in or (name == "warc-type" and name in fields):
            return None
        fields[name] = line.partition(":")[2].strip()
    return None


def _ends_here(stream: BinaryIO, block: bytes) -> bool:
    """Pass the line ends after a block. Looking beyond them also has a member's checksum verified."""
    start, ahead = stream.tell(), stream.read(16)
    rest = ahead.lstrip(b"\r\n")
    stream.seek(start + len(ahead) - len(rest))
    if not rest or rest.startswith(RECORD_START):
        return True
    # Either the next record is damaged, or this one was cut off and seems to end within that.
    return ahead.startswith(b"\r\n\r\n") and not _VERSION.search(block)
