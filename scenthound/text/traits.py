"""What tells two pages apart that share most of their text, as pages of one template do."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from xxhash import xxh32_digest, xxh32_intdigest

from scenthound.records import Record
from scenthound.text.sketch import bitmap, own_share

if TYPE_CHECKING:
    from scenthound.text.sketch import Features

#: Under one title, each of two pages must have this share of its text alone, or this many numbers.
OWN_TEXT, OWN_NUMBERS = 0.07, 2
_MOST = 32  # words of a title, numbers or images
_START = 6_000  # characters in which numbers are looked for

_FOLDERS = re.compile(r"(?<!\S)\S*/")
_WORD = re.compile(r"\w+")
#: Neither a time of day nor a piece of an identifier.
_NUMBER = re.compile(r"[0-9](?<![\w:.,].)\d{0,6}+(?:[.,]\d{1,3}|:\d)*+(?![\w:])", re.ASCII)


class Traits(Struct, array_like=True):
    """A page in a few hundred bytes. Each field of bytes but `features` is a set of 16-bit hashes."""

    text: int  # a hash, like `heading`
    heading: int
    title: bytes  # its words
    features: bytes  # see `sketch.bitmap`
    numbers: bytes
    images: bytes

    @classmethod
    def of(cls, record: Record, hashes: Features | None, images: Sequence[str]) -> Traits:
        # A file's name is the same wherever a page with relative addresses is served.
        pictures = _set([_FOLDERS.sub("", image) for image in images])
        if hashes is None:  # too short to have near copies
            return cls(0, 0, b"", b"", b"", pictures)
        heading = record.metadata.headings[:1] if record.metadata else []
        title, numbers = _WORD.findall(record.title.lower()), _NUMBER.findall(record.text, 0, _START)
        return cls(
            _hash(record.text), _hash("".join(heading)), _set(title), bitmap(hashes), _set(numbers), pictures
        )

    def differ(self, other: Traits, by_date: bool) -> bool:
        """Whether each page holds something of its own. `by_date`: the URLs of both are dates."""
        if _own(self.images, other.images):
            return True
        if self.text == other.text:
            return False
        share = own_share(self.features, other.features)
        if _own(self.title, other.title) and (share or self.heading != other.heading or not self.features):
            return True
        return by_date or share >= OWN_TEXT or _own(self.numbers, other.numbers) >= OWN_NUMBERS


def _hash(text: str) -> int:
    return xxh32_intdigest(text.encode(errors="replace"))


def _set(items: Iterable[str]) -> bytes:
    digests = map(xxh32_digest, {item.encode(errors="replace") for item in items})
    return b"".join([digest[:2] for digest in sorted(digests)[:_MOST]])


def _own(a: bytes, b: bytes) -> int:
    """How many members each of two sets has alone, at the least."""
    first, second = ({data[at : at + 2] for at in range(0, len(data), 2)} for data in (a, b))
    return min(len(first - second), len(second - first))
