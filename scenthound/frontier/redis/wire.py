"""Entries and replies as they travel between the Redis back end and its scripts."""

import struct
from collections.abc import Iterable
from typing import Any

from msgspec import Raw

from scenthound.frontier.arguments import contact_row, deferral_row, finite, seconds, within
from scenthound.frontier.contract import (
    Entry,
    Finding,
    HostStatus,
    Lease,
    Progress,
    Settlement,
    State,
    Status,
    WorkerStatus,
)
from scenthound.records import Kind

#: Key, score, state, depth, source, kind, flags, and the sizes of the host, URL and payload that follow.
_ENTRY = struct.Struct(">QddiQBBIII")
_URGENT, _FREE, _AGAIN = 1, 2, 4
#: Stored by number: add to the end.
_KINDS = (Kind.PAGE, Kind.ROBOTS, Kind.SITEMAP, Kind.TOC, Kind.PROBE, Kind.SEARCH)
_KIND_NUMBERS = {kind: number for number, kind in enumerate(_KINDS)}


def binary(data: bytes) -> Raw:
    """Bytes as a MessagePack string, because Redis's Lua does not read the type for bytes."""
    return Raw(b"\xdb%b%b" % (len(data).to_bytes(4), data))


def key_bytes(key: int) -> Raw:
    """A key as bytes, because a Lua number holds only 53 bits."""
    return binary(key.to_bytes(8))


def pack_entries(entries: Iterable[Entry]) -> Raw:
    parts: list[bytes] = []
    for entry in entries:
        host, url = entry.host.encode(), entry.url.encode()
        head = _ENTRY.pack(
            entry.key,
            within(entry.score),
            finite(entry.state),
            entry.depth,
            entry.source,
            _KIND_NUMBERS[entry.kind],
            entry.urgent * _URGENT | entry.free * _FREE | entry.again * _AGAIN,
            len(host),
            len(url),
            len(entry.payload),
        )
        parts += head, host, url, entry.payload
    return binary(b"".join(parts))


def unpack_entry(wire: bytes) -> Entry:
    key, score, state, depth, source, kind, flags, host_size, url_size, _ = _ENTRY.unpack_from(wire)
    url_at = _ENTRY.size + host_size
    host, url = wire[_ENTRY.size : url_at].decode(), wire[url_at : url_at + url_size].decode()
    payload = wire[url_at + url_size :]
    urgent, free = bool(flags & _URGENT), bool(flags & _FREE)
    return Entry(key, host, url, score, state, depth, source, _KINDS[kind], payload, urgent, free)


def pack_settlement(settlement: Settlement, found: Iterable[Entry]) -> tuple[object, ...]:
    return (
        key_bytes(settlement.lease.entry.key),
        settlement.lease.token,
        settlement.outcome,
        contact_row(settlement.contact),
        bool(settlement.refund),
        bool(settlement.retry),
        settlement.block,
        pack_entries(found),
        binary(settlement.note),
        {name: finite(amount) for name, amount in settlement.counters.items()},
        deferral_row(settlement.defer),
        seconds(settlement.postpone),
    )


def unpack_lease(reply: list[Any]) -> Lease:
    entry, token, boost, tries, crashes, failures, pages, cause, failing_for, host_failing_for, ahead = reply
    return Lease(
        unpack_entry(entry), token.decode(), float(boost), tries, crashes, failures, pages,
        cause.decode(), float(failing_for), float(host_failing_for), bool(ahead),
    )  # fmt: skip


def unpack_finding(reply: list[Any]) -> Finding:
    place, entry, cause = reply
    return Finding(place.decode(), None if entry is None else unpack_entry(entry), cause.decode())


def unpack_progress(reply: list[Any]) -> Progress:
    run, state, *counts = reply
    return Progress(run.decode(), State(state.decode()), *counts)


def unpack_host(reply: list[Any]) -> HostStatus:
    host, queued, leased, pages, failures, *numbers, blocked = reply
    latency, crawl_delay, wait, boost = map(float, numbers)
    return HostStatus(
        host.decode(), queued, leased, pages, failures, latency, crawl_delay, wait, boost, blocked.decode()
    )


def unpack_status(reply: list[Any]) -> Status:
    progress, outcomes, counters, hosts, parked, workers, slowest, blocked, resting, causes = reply
    return Status(
        unpack_progress(progress),
        {name: int(count) for name, count in _fields(outcomes)},
        {name: float(total) for name, total in _fields(counters)},
        hosts,
        parked,
        [
            WorkerStatus(worker.decode(), leases, float(silent_for), sorted(map(bytes.decode, roles)))
            for worker, leases, silent_for, roles in sorted(workers)
        ],
        [unpack_host(host) for host in slowest],
        [unpack_host(host) for host in blocked],
        [unpack_host(host) for host in resting],
        {cause: int(count) for cause, count in _fields(causes)},
    )


def _fields(flat: list[bytes]) -> list[tuple[str, bytes]]:
    return sorted(zip(map(bytes.decode, flat[::2]), flat[1::2], strict=True))
