"""Undoing Content-Encoding, with a bound on what comes out."""

import sys
from collections.abc import Callable, Mapping

from isal import isal_zlib

from scenthound.records import Exchange

ACCEPTED = "gzip, deflate, br, zstd"
GZIP_MAGIC = b"\x1f\x8b"

_JOINED = {"x-robots-tag": "\n", "link": ", "}
_MAX_CODINGS = 3
_STEP = 2**16  # input goes in by steps, so that damage costs only what follows it


def decoded(exchange: Exchange, limit: int) -> tuple[bytes, bool]:
    """At most `limit` bytes of the content, and whether there was more that is too large or damaged.

    A body that is not in the coding that its header names is returned as it is.
    """
    body, cut = exchange.body, False
    named = b",".join(value for name, value in exchange.headers if name.lower() == b"content-encoding")
    for coding in reversed(named.lower().split(b",")[-_MAX_CODINGS:]):
        if body and (undo := _CODINGS.get(coding.strip())):
            body, short = undo(body, limit)
            cut |= short
    return body[:limit], cut or len(body) > limit


def gunzipped(data: bytes, limit: int) -> tuple[bytes, bool]:
    """As `decoded`, for gzip of one or several members."""
    if not data.startswith(GZIP_MAGIC):
        return data, False
    return _inflated(data, limit, 31)


def _undeflated(data: bytes, limit: int) -> tuple[bytes, bool]:
    # Servers disagree on whether "deflate" has zlib's header.
    wrapped = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
    content, cut = _inflated(data, limit, 15 if wrapped else -15)
    return (content, cut) if content or not cut else (data, False)


def _inflated(data: bytes, limit: int, window: int) -> tuple[bytes, bool]:
    content, at = bytearray(), 0
    stream = isal_zlib.decompressobj(window)
    step = _STEP
    while at < len(data) and len(content) <= limit:
        piece = data[at : at + step]
        try:
            content += stream.decompress(piece, limit + 1 - len(content))
        except isal_zlib.error:  # type: ignore[misc]  # its stub is wrong
            break
        at += len(piece) - len(stream.unused_data)
        if stream.eof:
            if not data.startswith(GZIP_MAGIC, at):
                break
            stream, step = isal_zlib.decompressobj(window), 1024  # a member copies what it leaves unused
    return bytes(content[:limit]), len(content) > limit or not stream.eof


def _unbrotlied(data: bytes, limit: int) -> tuple[bytes, bool]:
    import brotli

    stream = brotli.Decompressor()
    content = bytearray()
    try:
        for at in range(0, len(data), _STEP):
            piece = data[at : at + _STEP]
            while more := stream.process(piece, output_buffer_limit=limit + 1 - len(content)):
                content += more
                if len(content) > limit:
                    return bytes(content[:limit]), True
                piece = b""
    except brotli.error:
        return (bytes(content), True) if content else (data, False)
    return bytes(content), not stream.is_finished()


def _unzstded(data: bytes, limit: int) -> tuple[bytes, bool]:
    from io import BytesIO

    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    content = bytearray()
    window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 23}  # RFC 9659
    try:
        with zstd.ZstdFile(BytesIO(data), options=window) as stream:
            while len(content) <= limit and (more := stream.read1(_STEP)):
                content += more
    except EOFError:
        return bytes(content), True
    except zstd.ZstdError:
        return (bytes(content), True) if content else (data, False)
    return bytes(content[:limit]), len(content) > limit


_CODINGS: dict[bytes, Callable[[bytes, int], tuple[bytes, bool]]] = {
    b"gzip": gunzipped,
    b"x-gzip": gunzipped,
    b"deflate": _undeflated,
    b"br": _unbrotlied,
    b"zstd": _unzstded,
}


def header_map(exchange: Exchange) -> dict[str, str]:
    """By lower-case name. A repeated header is joined if it is a list, and otherwise the first counts."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in exchange.headers:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1")
        if name not in headers:
            headers[name] = value
        elif name in _JOINED:
            headers[name] += _JOINED[name] + value
    return headers


def rendered_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The headers that go with the document that a browser made. A shell's date says nothing about that."""
    kept = {name: value for name, value in headers.items() if name != "last-modified"}
    return kept | {"content-type": "text/html; charset=utf-8"}


def document_in(exchange: Exchange, limit: int) -> tuple[bytes, dict[str, str]]:
    """The body and the headers from which a page is read: the rendered document's, if there is one."""
    if exchange.rendered:
        return exchange.rendered, rendered_headers(header_map(exchange))
    return decoded(exchange, limit)[0], header_map(exchange)
