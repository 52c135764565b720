"""WARC 1.1, a gzip member for each record.

Written here and not by warcio, which takes several times as long for a page. Tests read it with warcio.
"""

import hashlib
import os
import time
from base64 import b32encode
from pathlib import Path
from typing import NamedTuple

from isal import isal_zlib

from scenthound import __version__
from scenthound.errors import ScenthoundError
from scenthound.outcomes import Outcome
from scenthound.records import Exchange, Record

NOT_MODIFIED = "http://netpreserve.org/warc/1.1/revisit/server-not-modified"
SAME_PAYLOAD = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
#: The bytes differ, but only in clocks, counters and the like. The standard has no profile for that.
SAME_CONTENT = "urn:scenthound:revisit:same-content"

_GZIP = 31
_RESPONSE_TYPE = "Content-Type: application/http;msgtype=response\r\n"
_ONE_LINE = bytes.maketrans(b"\r\n", b"  ")
#: The body is stored without chunking, and maybe cut, so these would mislead a reader.
_FRAMING = (b"transfer-encoding", b"content-length")


class Members(NamedTuple):
    """What `members` gives for an exchange, and the digest that it sets in the record."""

    request: bytes
    response: bytes
    payload_digest: str


def warcinfo(filename: str, user_agent: str) -> bytes:
    about = (
        f"software: Scenthound/{__version__}\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"
        f"http-header-user-agent: {' '.join(user_agent.split())}\r\n"
    )
    fields = (
        f"WARC-Type: warcinfo\r\nWARC-Record-ID: {_new_id()}\r\nWARC-Date: {_date(time.time())}\r\n"
        f"WARC-Filename: {filename}\r\nContent-Type: application/warc-fields\r\n"
    )
    return _member(fields, about.encode(errors="replace"))


def members(record: Record, exchange: Exchange) -> tuple[bytes, bytes]:
    """The request with any metadata, and the response or revisit. Sets the record's `payload_digest`.

    A rendered document follows its response, as a conversion record.
    """
    answer_id = _new_id()
    url = _target(exchange.url)
    common = f"WARC-Date: {_date(record.fetched_at)}\r\nWARC-Target-URI: {url}\r\n"
    if exchange.address:
        common += f"WARC-IP-Address: {exchange.address}\r\n"
    target = "/" + url.partition("://")[2].partition("/")[2]
    request = _member(
        f"WARC-Type: request\r\nWARC-Record-ID: {_new_id()}\r\nWARC-Concurrent-To: {answer_id}\r\n{common}"
        "Content-Type: application/http;msgtype=request\r\n",
        _head(f"GET {target} HTTP/1.1", exchange.request_headers),
    )

    answer = f"{common}WARC-Record-ID: {answer_id}\r\n"
    if record.outcome is Outcome.UNCHANGED:
        profile = _revisit_profile(record, exchange)
        fields = f"WARC-Type: revisit\r\n{answer}{_revisit_fields(record, profile, url)}"
        if profile == SAME_PAYLOAD:
            return request, _member(fields + _RESPONSE_TYPE, _response_head(exchange))
        # Replay tools serve a revisit's headers with the stored body, which these do not describe. If it has
        # none, they serve the stored ones. They pass over metadata of this type.
        headers = _member(
            f"WARC-Type: metadata\r\nWARC-Record-ID: {_new_id()}\r\nWARC-Concurrent-To: {answer_id}\r\n"
            f"{common}Content-Type: application/warc-fields\r\n",
            _head(f"http-status: {exchange.status} {exchange.reason}", exchange.headers),
        )
        return request + headers, _member(fields, b"")

    record.payload_digest = digest(exchange.body)
    fields = (
        f"WARC-Type: response\r\n{answer}{_RESPONSE_TYPE}WARC-Payload-Digest: {record.payload_digest}\r\n"
    )
    if exchange.truncated:
        fields += f"WARC-Truncated: {exchange.truncated}\r\n"
    response = _member(fields, _response_head(exchange) + exchange.body)
    return request, response + _conversion(
        record, exchange.rendered, answer_id
    ) if exchange.rendered else response


def _conversion(record: Record, html: bytes, response_id: str) -> bytes:
    fields = (
        f"WARC-Type: conversion\r\nWARC-Record-ID: {_new_id()}\r\nWARC-Refers-To: {response_id}\r\n"
        f"WARC-Date: {_date(record.fetched_at)}\r\nWARC-Target-URI: {_target(record.url)}\r\n"
        "Content-Type: text/html; charset=utf-8\r\n"
    )
    return _member(fields, html)


def _target(url: str) -> str:
    return url.replace("\r", "%0D").replace("\n", "%0A").replace(" ", "%20")


def read_response(path: Path, offset: int, length: int) -> Exchange:
    """The response that a record's `warc` points to, with the rendered document if one follows it."""
    with open(path, "rb") as file:
        file.seek(offset)
        member = file.read(length)
    try:
        block, rest = _first_block(member)
        rendered = _first_block(rest)[0] if rest else b""
        if not block:  # a revisit
            return Exchange("", [], 0, "", [], b"")
        head, body = block.split(b"\r\n\r\n", 1)
    except (isal_zlib.error, EOFError, ValueError):  # type: ignore[misc]
        raise ScenthoundError(f"{path} is damaged at byte {offset}") from None
    first, *lines = head.split(b"\r\n")
    _, status, reason = first.decode(errors="replace").split(" ", 2)
    headers = [(name, value) for name, _, value in (line.partition(b": ") for line in lines)]
    return Exchange("", [], int(status), reason, headers, body, rendered=rendered)


def _first_block(members: bytes) -> tuple[bytes, bytes]:
    """The block of the first record, and the members after that one."""
    stream = isal_zlib.decompressobj(_GZIP)
    _, block = stream.decompress(members)[:-4].split(b"\r\n\r\n", 1)
    if not stream.eof:
        raise EOFError
    return block, stream.unused_data


def _revisit_profile(record: Record, exchange: Exchange) -> str:
    if exchange.status == 304:
        return NOT_MODIFIED
    return SAME_PAYLOAD if digest(exchange.body) == record.payload_digest else SAME_CONTENT


def _revisit_fields(record: Record, profile: str, url: str) -> str:
    """The WARC fields of a revisit. The record comes with the digest and the time of the stored version."""
    fields = f"WARC-Profile: {profile}\r\nWARC-Refers-To-Target-URI: {url}\r\n"
    if record.version_at is not None:
        fields += f"WARC-Refers-To-Date: {_date(record.version_at)}\r\n"
    if record.payload_digest:
        fields += f"WARC-Payload-Digest: {record.payload_digest}\r\n"
    return fields


def _response_head(exchange: Exchange) -> bytes:
    return _head(f"HTTP/1.1 {exchange.status} {exchange.reason}", _true_framing(exchange))


def _true_framing(exchange: Exchange) -> list[tuple[bytes, bytes]]:
    """The headers with the stored body's length. Those that it replaces are renamed as Common Crawl does."""
    length = b"%d" % len(exchange.body)
    framing = [(name.lower(), value) for name, value in exchange.headers if name.lower() in _FRAMING]
    if not framing or framing == [(b"content-length", length)]:
        return exchange.headers
    renamed = [
        (b"X-Crawler-" + name if name.lower() in _FRAMING else name, value)
        for name, value in exchange.headers
    ]
    return [*renamed, (b"Content-Length", length)]


def _head(first: str, headers: list[tuple[bytes, bytes]]) -> bytes:
    lines = [first.encode(errors="replace"), *(name + b": " + value for name, value in headers)]
    return b"\r\n".join([line.translate(_ONE_LINE) for line in lines]) + b"\r\n\r\n"


def _member(fields: str, block: bytes) -> bytes:
    head = f"WARC/1.1\r\n{fields}WARC-Block-Digest: {digest(block)}\r\nContent-Length: {len(block)}\r\n\r\n"
    return isal_zlib.compress(b"".join((head.encode(errors="replace"), block, b"\r\n\r\n")), 1, _GZIP)


def digest(data: bytes) -> str:
    # SHA-1 in base 32 is what archives' indexes and replay tools expect.
    return "sha1:" + b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _new_id() -> str:
    digits = os.urandom(16).hex()
    return f"<urn:uuid:{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-a{digits[17:20]}-{digits[20:]}>"
