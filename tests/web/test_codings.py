import gzip
import random
import sys
import tracemalloc
import zlib

import brotli
import pytest

from scenthound.records import Exchange
from scenthound.web.codings import decoded

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

TEXT = random.Random(1).randbytes(200_000).hex().encode()
CODINGS = [
    ("gzip", gzip.compress),
    ("X-GZIP", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=1)),
    ("zstd", zstd.compress),
    ("deflate, gzip", lambda data: gzip.compress(zlib.compress(data))),
]


def undone(coding, body, limit=10**6):
    return decoded(Exchange("", [], 200, "", [(b"Content-Encoding", coding.encode())], body), limit)


@pytest.mark.parametrize(("coding", "compress"), CODINGS)
def test_whole_cut_and_too_large(coding, compress):
    body = compress(TEXT)
    assert undone(coding, body, len(TEXT)) == (TEXT, False)
    start, cut = undone(coding, body[:-20_000])
    assert cut and len(start) > 100_000 and TEXT.startswith(start)
    assert undone(coding, body, 300_000) == (TEXT[:300_000], True)


@pytest.mark.parametrize(("coding", "compress"), CODINGS[:-1])
def test_a_bomb_takes_no_more_memory_than_the_limit(coding, compress):
    bomb = compress(bytes(20_000_000))
    tracemalloc.start()
    try:
        assert undone(coding, bomb, 100_000) == (bytes(100_000), True)
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("coding", ["gzip", "deflate", "br", "zstd", "identity", "utf-8", ""])
def test_a_body_that_is_not_encoded_is_kept(coding):
    page = b"<!doctype html><title>Plain</title><p>Not compressed at all."
    assert undone(coding, page) == (page, False)


def test_what_follows_gzip_is_ignored():
    assert undone("gzip", gzip.compress(b"page") + b"\n<!-- cached -->") == (b"page", False)
