"""MinHash sketches, from which the overlap of two texts can be estimated.

The features are runs of three words. Each is hashed once, the range of hashes is cut into bins, and the
least hash in each bin stands for the text. Two texts agree in a bin as often as they share features.
"""

from __future__ import annotations

import math
from operator import eq
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Features = NDArray[np.uint32]

BINS = 64
#: Texts that agree in all the bins of any band get compared: 94% of those with an overlap of 0.8.
BANDS, BAND_BINS = 4, 3
MIN_WORDS = 40
_MAX_BITS = 2048


class Sketch(NamedTuple):
    """A text's MinHash signature, and the bands by which similar texts are looked up (LSH)."""

    bins: bytes = b""  # a byte of each bin's least hash
    bands: tuple[bytes, ...] = ()


def sketch(text: str) -> Sketch:
    """Empty if the text is too short to tell a near copy from a like page."""
    return sketch_of(features(text))


def features(text: str) -> Features | None:
    """The hash of each run of three words. None for a short text."""
    if len(text) < 2 * MIN_WORDS:
        return None
    import numpy as np

    data = f" {text}        ".encode(errors="replace")
    letters = np.frombuffer(data, np.uint8, len(data) - 8)
    # A word starts after a space. In the scripts without spaces, each character is one.
    starts = np.flatnonzero(
        (letters <= 32) | (letters >= 0xE3) if len(data) > 1.5 * len(text) else letters <= 32
    )
    if len(starts) < MIN_WORDS:
        return None
    # A word's first eight bytes stand for it, which lets one array operation read them all.
    words = np.ndarray(len(letters), "<u8", data, 1, (1,))[starts]
    hashes = words[:-2] * 0x9E3779B97F4A7C15 + words[1:-1] * 0xC2B2AE3D27D4EB4F + words[2:]
    hashes ^= hashes >> 31
    hashes *= 0xBF58476D1CE4E5B9
    halves: Features = (hashes >> 32).astype("<u4")
    return halves


def sketch_of(hashes: Features | None) -> Sketch:
    if hashes is None:
        return Sketch()
    import numpy as np

    ordered = np.sort(hashes)
    edges = np.arange(0, 2**32, 2**32 // BINS, dtype="<u4")
    least = ordered.take(ordered.searchsorted(edges), mode="wrap").tobytes()  # an empty bin borrows the next
    # A band's bins lie far apart, since neighbours may have borrowed from each other.
    apart = BINS // (BANDS * BAND_BINS)
    picked = [least[at : at + 4] for at in range(0, 4 * apart * BANDS * BAND_BINS, 4 * apart)]
    return Sketch(least[::4], tuple([bytes([band]) + b"".join(picked[band::BANDS]) for band in range(BANDS)]))


def overlap(a: bytes, b: bytes) -> float:
    """The Jaccard overlap of two texts, estimated from their sketches' bins."""
    return sum(map(eq, a, b)) / BINS


def bitmap(hashes: Features | None) -> bytes:
    """A bit for each feature, as in a Bloom filter. Empty if the text is too short or too long for one."""
    if hashes is None or len(hashes) > 2 * _MAX_BITS:
        return b""
    import numpy as np

    bits = np.zeros(min(_MAX_BITS, 2 << len(hashes).bit_length()), bool)
    bits.put(hashes & (len(bits) - 1), True)
    return np.packbits(bits).tobytes()


def own_share(a: bytes, b: bytes) -> float:
    """The share of its features that each of two texts has alone, at the least, by their bitmaps.

    It is 0 where one text only adds to the other, which an overlap cannot show.
    """
    size = min(len(a), len(b))
    if not size:
        return 0.0
    first, second = _folded(a, size), _folded(b, size)
    one, other, both = (
        -math.log1p(-bits.bit_count() / (8 * size + 1)) for bits in (first, second, first | second)
    )
    return (both - max(one, other)) / both


def _folded(data: bytes, size: int) -> int:
    bits = 0
    for start in range(0, len(data), size):
        bits |= int.from_bytes(data[start : start + size])
    return bits
