"""Turn the records of a WARC or WET file into captures."""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from scenthound.extract.formats import format_of
from scenthound.importing.captures import Capture, Found, NotGet, Revisit, Skip, Skipped, Worth, is_document
from scenthound.importing.warc_records import WarcRecord, read_records
from scenthound.records import Exchange
from scenthound.web.codings import header_map
from scenthound.web.dates import parse_time
from scenthound.web.urls import resolve

_HEAD_LIMIT = 2**17
_STATUS = re.compile(rb"\s*HTTP/[\d.]+ +([1-5]\d\d)\b[ \t]*([^\r\n]*)")
_END_OF_HEAD = re.compile(rb"\n\r?\n|\Z")
_FOLD = re.compile(rb"\r?\n[ \t]+")
_CHUNK = re.compile(rb"([0-9a-fA-F]{1,15})[ \t]*(?:;[^\r\n]*)?\r?\n")
_LINE_END = re.compile(rb"\r?\n")
_WITH_CONTENT = ("response", "revisit", "resource", "conversion")


def warc_captures(path: Path, name: str, max_bytes: int) -> Iterator[Found]:
    """`name` is the file's, for messages. A record without a date has that of the file."""
    with open(path, "rb") as file:
        modified_at = path.stat().st_mtime
        for record in read_records(file, max_bytes + _HEAD_LIMIT, path.suffix.lower() == ".gz"):
            if record is None:
                yield Skipped(Skip.DAMAGED, name)
            elif found := _found(record, name, modified_at, max_bytes):
                yield found


def _found(record: WarcRecord, name: str, modified_at: float, max_bytes: int) -> Found | None:
    """None for a record that is about the archive or about another record."""
    kind, record_id = record.field("warc-type").lower(), record.field("warc-record-id")
    partner = record.field("warc-concurrent-to")
    if kind == "request" and re.match(rb"(?!GET )[A-Z]+ ", record.block):
        return NotGet(record_id, partner)
    if kind not in _WITH_CONTENT:
        return None
    target = record.field("warc-target-uri")
    if (address := resolve(target, "about:blank")) is None:
        return Skipped(Skip.DAMAGED, name) if target.lower().startswith("http") or not target else None
    if address.path == "/robots.txt":
        return None
    date = min(parse_time(record.field("warc-date")) or modified_at, time.time())
    digest = record.field("warc-payload-digest")
    exchange = _exchange(record, kind, address.url, max_bytes)
    # Redirects and errors are deduplicated by their bodies too, but what they say is in their heads.
    if kind == "revisit" and (exchange is None or exchange.status // 100 == 2 or exchange.status == 304):
        original = resolve(record.field("warc-refers-to-target-uri"), "about:blank") or address
        is_page = not exchange or bool(format_of(b"", header_map(exchange).get("content-type", "")))
        return Revisit(address.url, date, name, digest, record.field("warc-refers-to"), original.url, is_page)
    if exchange is None:
        return Skipped(Skip.DAMAGED, name)
    worth = Worth.TEXT if kind == "conversion" else Worth.of(exchange)
    if exchange.status in (101, 304) or (worth >= Worth.TEXT and not _is_page(exchange)):
        return Skipped(Skip.NO_PAGE, name)
    if kind != "revisit" and record.fails_digest():
        return Skipped(Skip.DAMAGED, name)
    return Capture(exchange, date, worth, name, record_id, digest, partner)


def _is_page(exchange: Exchange) -> bool:
    is_from_start = header_map(exchange).get("content-range", "").startswith("bytes 0-")
    return (exchange.status != 206 or is_from_start) and is_document(exchange)


def _exchange(record: WarcRecord, kind: str, url: str, max_bytes: int) -> Exchange | None:
    """As the fetcher would have given it. None if the block is no HTTP response and should be one."""
    if kind in ("resource", "conversion"):
        content_type = record.field("content-type")
        if kind == "conversion" and content_type == "text/plain":
            content_type += "; charset=utf-8"
        exchange = Exchange(url, [], 200, "OK", [(b"Content-Type", content_type.encode())], record.block)
    elif response := _response(record.block, url):
        exchange = response
    else:
        return None
    is_partial = record.field("warc-truncated") or record.field("warc-segment-number")
    if is_partial or record.is_cut or len(exchange.body) > max_bytes or _is_short(exchange):
        exchange.body, exchange.truncated = exchange.body[:max_bytes], "length"
    return exchange


def _is_short(exchange: Exchange) -> bool:
    whole = header_map(exchange).get("content-range", "").rpartition("/")[2]
    return exchange.status == 206 and whole != str(len(exchange.body))


def _response(block: bytes, url: str) -> Exchange | None:
    at = 0
    while status := _STATUS.match(block, at):
        end = _END_OF_HEAD.search(block, status.end())
        assert end is not None
        at = end.end()
        if not status[1].startswith(b"1") or status[1] == b"101":  # else the real response follows
            break
    else:
        return None
    lines = (line.partition(b":") for line in _FOLD.sub(b" ", block[status.end() : end.start()]).split(b"\n"))
    exchange = Exchange(url, [], int(status[1]), status[2].decode("latin-1"), [], block[at:])
    for name, value in ((name.strip(), value.strip()) for name, colon, value in lines if name and colon):
        if name.lower() != b"transfer-encoding":
            exchange.headers.append((name, b"[removed]" if name.lower().startswith(b"set-cookie") else value))
        elif b"chunked" in value.lower():
            _dechunk(exchange)
    return exchange


def _dechunk(exchange: Exchange) -> None:
    """Many writers store the body without its chunks and keep the header. Such a body stays as it is."""
    body, at, chunks = exchange.body, 0, []
    while (head := _CHUNK.match(body, at)) and (size := int(head[1], 16)):
        chunks.append(body[head.end() : head.end() + size])
        if not (gap := _LINE_END.match(body, head.end() + size)):
            if len(chunks) == 1 and (head.end() + size < len(body) or not head[0].endswith(b"\r\n")):
                return
            break
        at = gap.end()
    if chunks or head:
        exchange.body = b"".join(chunks)
        exchange.truncated = "" if head and not int(head[1], 16) else "length"
