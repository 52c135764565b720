"""Give the memory that a worker has done with back to the system, so that no more comes on top of it."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache

_CACHED_FUNCTION = type(lru_cache(len))
_MANY_RESULTS = 1000
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
#: Bytes from which a block is large, and the most to which glibc would raise that by itself.
_LARGE_BLOCK, _GLIBC_MOST = 2**20, 2**25


@contextmanager
def releasing_large_blocks() -> Iterator[None]:
    """Meanwhile, give each back as soon as it is freed.

    Once glibc has seen large blocks freed, it puts such blocks in its heap. There, each passing copy of the
    vocabulary leaves a gap that is too small for the next. A judging is quicker in the heap, though, which
    suits the one that follows the worker.
    """
    _map_blocks_from(_LARGE_BLOCK)
    try:
        yield
    finally:
        _map_blocks_from(_GLIBC_MOST)


def release_memory() -> None:
    """Free the worker and the full caches of its URLs and anchors. It takes about a tenth of a second."""
    gc.unfreeze()  # a worker's parts refer to each other, and it ends frozen
    gc.collect()
    for cached in [one for one in gc.get_objects() if type(one) is _CACHED_FUNCTION]:
        if cached.cache_info().maxsize and cached.cache_info().currsize >= _MANY_RESULTS:
            cached.cache_clear()
    gc.freeze()
    _call_glibc("malloc_trim", 0)  # it keeps what is freed for the thread that had it


def _map_blocks_from(size: int) -> None:
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, size)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, 2 * size)  # as glibc would, which no longer adjusts either


def _call_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux":
        with suppress(AttributeError):  # other C libraries lack these functions
            getattr(ctypes.CDLL(None), function)(*arguments)
