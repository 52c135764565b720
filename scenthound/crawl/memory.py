"""Give a finished worker's memory back, so that what follows does not come on top of it."""

import ctypes
import gc
import sys
from contextlib import suppress
from functools import lru_cache

_CACHED_FUNCTION = type(lru_cache(len))
_MANY_RESULTS = 1000


def release_memory() -> None:
    """Free the worker and the full caches of its URLs and anchors. It takes about a tenth of a second."""
    gc.unfreeze()  # a worker's parts refer to each other, and it ends frozen
    gc.collect()
    for cached in [one for one in gc.get_objects() if type(one) is _CACHED_FUNCTION]:
        if cached.cache_info().maxsize and cached.cache_info().currsize >= _MANY_RESULTS:
            cached.cache_clear()
    gc.freeze()
    if sys.platform == "linux":
        # glibc keeps what is freed for the thread that had it. Other C libraries lack the function.
        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)
