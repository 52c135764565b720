"""Count and look up all the chunks of a long text at once, in a cache of fixed size.

A dict with a crawl's vocabulary misses the processor's cache several times for each word, and waits for each
miss in turn. An array is read with many loads under way, and takes a third of the memory.
"""

import os
import threading
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

#: The most bytes of a chunk that can be cached, and the most characters of its terms: a slot is 64 bytes.
MAX_CHUNK, MAX_TERMS = 32, 14

_MASKS = (np.tri(MAX_CHUNK + 1, MAX_CHUNK, -1, np.uint8) * 255).view(np.uint32)  # by a chunk's length
#: Chunks are told apart by a 64-bit multilinear hash. With random factors, no page can aim at a collision.
_FACTORS = np.frombuffer(os.urandom(2 * MAX_CHUNK), np.uint64)


class TermTable:
    """A direct-mapped cache: a chunk has one slot, and takes it over from any other. Threads may share it."""

    def __init__(self, bits: int) -> None:
        self._bits = bits
        self._slots = np.zeros(2**bits, [("hash", np.uint64), ("terms", f"U{MAX_TERMS}")])
        self._lock = threading.Lock()

    def count(self, data: bytes, language: str, analyse: Callable[[bytes], str]) -> Iterator[tuple[str, int]]:
        """What `analyse` gives for each chunk between the spaces of `data`, and how often the chunk occurs.

        Chunks come in the order of their first use. One may come again, with the rest of its count.
        """
        data = b" " + data + b" " * MAX_CHUNK
        is_space = np.frombuffer(data, np.uint8) == ord(" ")
        starts, ends = (np.flatnonzero(is_space[1:] != is_space[:-1]) + 1).reshape(-1, 2).T
        lengths = ends - starts
        hashes = _hashes(data, starts, lengths, language)
        first, times = _distinct(hashes)
        hashes = hashes[first]
        places = _top(hashes, self._bits)
        with self._lock:
            slots = self._slots.take(places)
        terms = slots["terms"].tolist()

        missed = np.flatnonzero(slots["hash"] != hashes)
        at = first[missed]
        spans = zip(starts[at].tolist(), ends[at].tolist(), strict=True)
        analysed = [analyse(data[start:end]) for start, end in spans]
        for number, found in zip(missed.tolist(), analysed, strict=True):
            terms[number] = found
        slots["hash"], slots["terms"][missed] = hashes, analysed
        new = missed[(np.fromiter(map(len, analysed), np.intp) <= MAX_TERMS) & (lengths[at] <= MAX_CHUNK)]
        with self._lock:
            self._slots.put(places[new], slots.take(new))
        return zip(terms, times.tolist(), strict=True)


def _hashes(
    data: bytes, starts: NDArray[np.intp], lengths: NDArray[np.intp], language: str
) -> NDArray[np.uint64]:
    windows = np.ndarray(len(data) - MAX_CHUNK + 1, f"V{MAX_CHUNK}", data, strides=(1,))
    chunks = windows[starts].view(np.uint32).reshape(-1, len(_FACTORS))
    chunks &= _MASKS.take(lengths, axis=0, mode="clip")
    hashes: NDArray[np.uint64] = chunks @ _FACTORS + np.uint64(hash(language) % 2**64)
    cut = np.flatnonzero(lengths > MAX_CHUNK)
    hashes[cut] += starts[cut].astype(np.uint64)  # so that it matches no other
    return hashes


def _distinct(hashes: NDArray[np.uint64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each hash first occurs and how often, without sorting.

    The few whose cell an earlier one has taken are given once for each time that they occur.
    """
    bits, numbers = len(hashes).bit_length() + 2, np.arange(len(hashes), dtype=np.int32)
    cells, earliest = _top(hashes, bits), np.full(2**bits, len(hashes), np.int32)
    np.minimum.at(earliest, cells, numbers)
    first = earliest.take(cells)
    times = np.bincount(np.where(hashes.take(first) == hashes, first, numbers))
    kept = np.flatnonzero(times > 0)
    return kept, times[kept]


def _top(hashes: NDArray[np.uint64], bits: int) -> NDArray[np.int64]:
    return (hashes >> np.uint64(64 - bits)).view(np.int64)
