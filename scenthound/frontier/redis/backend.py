"""The frontier in Redis, which the workers of many machines share. The logic is in lua/.

Redis does nothing else while a script runs, so bulk work is cut into steps of some milliseconds.
"""

import logging
import math
import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from scenthound.errors import ScenthoundError
from scenthound.frontier.arguments import MAX_COUNT, finite, seconds, slices, within
from scenthound.frontier.contract import (
    QUICK,
    Batch,
    Entry,
    Finding,
    HostStatus,
    Lease,
    Merge,
    Rescore,
    Settlement,
    Shared,
    State,
    Status,
)
from scenthound.frontier.redis import wire
from scenthound.frontier.redis.scripts import Scripts, Step
from scenthound.frontier.redis.server import Client

logger = logging.getLogger(__name__)

FORMAT = 2
#: The most entries in one step, and the most of anything cheaper.
ENTRIES = 200
ITEMS = 500
#: A shared value travels in pieces of this many bytes.
PIECE = 2**20
#: A settlement costs Redis about as much as this many links.
SETTLEMENT = 3


class RedisFrontier:
    """A `Frontier` in Redis: it packs each call's arguments, runs a script and unpacks the reply."""

    def __init__(self, server: str | Client, name: str) -> None:
        self._scripts = Scripts(server, name)

    # The crawl and its runs

    def open(self, crawl_id: str | None = None) -> str | None:
        while (reply := self._scripts.run("open", crawl_id)) is None:
            self._scripts.run("destroy", False)
        found, stored_format, memory = reply
        server = self._scripts.server
        if stored_format > FORMAT:
            raise ScenthoundError(f"the crawl in {server} was made by a newer Scenthound: upgrade to join it")
        policy = re.search(rb"maxmemory_policy:(allkeys-\w+)", memory)
        if policy and b"\nmaxmemory:0\r" not in memory:
            _warn_of_eviction(server, policy[1].decode())
        self._scripts.crawl_id = None if found is None else found.decode()
        return self._scripts.crawl_id

    def close(self) -> None:
        self._scripts.close()

    def destroy(self) -> None:
        more = self._scripts.run("destroy", True)
        while more:
            more = self._scripts.run("destroy", False)

    def begin_run(self, run: str, budget: int) -> bool:
        budget = min(budget, MAX_COUNT)
        with self._scripts.call("begin_run") as step:
            began, more = step("begin_run", run, budget)
            while more:
                _, more = step("begin_run", run, budget)
        return bool(began)

    def set_budget(self, budget: int) -> None:
        self._scripts.run("configure", min(budget, MAX_COUNT), None)

    def set_state(self, state: State) -> None:
        self._scripts.run("configure", None, state)

    def set_pace(self, delay: float, host_concurrency: int) -> None:
        pace = seconds(delay), max(1, host_concurrency)
        cursor = self._scripts.run("set_pace", *pace, "0")
        while cursor != b"0":
            cursor = self._scripts.run("set_pace", *pace, cursor.decode())

    def status(self) -> Status:
        return wire.unpack_status(self._scripts.run("status"))

    # Workers

    def heartbeat(self, worker: str, ttl: float, leases: Sequence[Lease] = ()) -> None:
        held = [(wire.key_bytes(lease.entry.key), lease.token) for lease in leases]
        for some in list(slices(held, ITEMS)) or [[]]:
            self._scripts.run("heartbeat", worker, seconds(ttl), some)

    def hold(self, role: str, worker: str, ttl: float) -> bool:
        return bool(self._scripts.run("hold", role, worker, seconds(ttl)))

    def release(self, role: str, worker: str) -> None:
        self._scripts.run("release", role, worker)

    def leave(self, worker: str, crashed: bool = False) -> None:
        while self._scripts.run("leave", worker, crashed):
            pass

    # URLs

    def add(self, entries: Sequence[Entry], merge: Merge = Merge.KEEP) -> int:
        with self._scripts.call("add") as step:
            return sum(step("add", wire.pack_entries(some), merge) for some in slices(entries, ENTRIES))

    def lease(self, worker: str, limit: int, ttl: float, floor: float | None = None, ahead: int = 0) -> Batch:
        least = -math.inf if floor is None else finite(floor)
        leases: list[Lease] = []
        # Leases whose reply was lost are of use only while they have time left.
        with self._scripts.call("lease", repeat_within=ttl / 2) as step:
            more = True
            while more:
                wanted = limit - len(leases)
                lent, wait, progress, more = step("lease", worker, wanted, seconds(ttl), least, ahead, QUICK)
                leases += map(wire.unpack_lease, lent)
        return Batch(leases, None if wait is None else float(wait), wire.unpack_progress(progress))

    def settle(self, settlements: Sequence[Settlement], merge: Merge = Merge.KEEP) -> list[bool]:
        applied: list[object] = []
        rows: list[object] = []
        load = 0
        with self._scripts.call("settle") as step:
            for settlement in settlements:
                found = settlement.found
                if rows and load + len(found) > ENTRIES:
                    applied += step("settle", rows, merge)
                    rows, load = [], 0
                if len(found) > ENTRIES:
                    found = _add_links_ahead(step, settlement, merge)
                rows.append(wire.pack_settlement(settlement, found))
                load += SETTLEMENT + len(found)
            if rows:
                applied += step("settle", rows, merge)
        return [bool(answer) for answer in applied]

    def rescore(self, scores: Iterable[Rescore] = (), boosts: Mapping[str, float] | None = None) -> None:
        for some in slices([struct.pack(">Qd", key, within(score)) for key, _, score in scores], ENTRIES):
            self._scripts.run("rescore", wire.binary(b"".join(some)))
        for hosts in slices([(host, within(boost)) for host, boost in (boosts or {}).items()], ENTRIES):
            self._scripts.run("boost", hosts)

    def priority_at(self, rank: int, horizon: float) -> float | None:
        priority = self._scripts.run("priority_at", rank, seconds(horizon))
        return None if priority is None else float(priority)

    def trim(self, capacity: int) -> int:
        dropped, more = 0, True
        while more:
            count, more = self._scripts.run("trim", min(capacity, MAX_COUNT))
            dropped += count
        return dropped

    def restore(self, keys: Sequence[int], spent: int = 0, outcomes: Mapping[str, int] | None = None) -> None:
        for some in slices(keys, ENTRIES):
            self._scripts.run("restore", wire.binary(struct.pack(f">{len(some)}Q", *some)), 0, {})
        self._scripts.run("restore", "", spent, dict(outcomes or {}))

    def find(self, key: int, host: str) -> Finding | None:
        found = self._scripts.run("find", wire.key_bytes(key))
        return None if found is None else wire.unpack_finding(found)

    def waiting(self, hosts: Sequence[str], limit: int) -> list[Finding]:
        return list(map(wire.unpack_finding, self._scripts.run("waiting", list(hosts), limit)))

    def wake(self) -> None:
        while self._scripts.run("wake"):
            pass

    def forgive(self) -> None:
        self._scripts.run("forgive")

    # Hosts

    def reserve(self, turns: Sequence[Sequence[str]], gap: float, horizon: float) -> list[float]:
        pace = seconds(gap), seconds(horizon)
        with self._scripts.call("reserve") as step:
            return [float(wait) for some in slices(turns, ENTRIES) for wait in step("reserve", some, *pace)]

    def block(self, host: str, reason: str) -> None:
        self._scripts.run("block", host, reason)

    def blocked(self) -> dict[str, str]:
        reasons: dict[str, str] = {}
        while some := self._scripts.run("blocked", next(reversed(reasons), None)):
            reasons |= {host.decode(): reason.decode() for host, reason in some}
        return reasons

    def host(self, host: str) -> HostStatus | None:
        found = self._scripts.run("host", host)
        return None if found is None else wire.unpack_host(found)

    # The page log

    def read_log(self, after: int, limit: int) -> list[tuple[int, bytes]]:
        notes: list[tuple[int, bytes]] = []
        while (wanted := min(ITEMS, limit - len(notes))) > 0:
            first, some = self._scripts.run("read_log", notes[-1][0] if notes else after, wanted)
            notes += enumerate(some, first)
            if len(some) < wanted:
                break
        return notes

    def trim_log(self, through: int) -> None:
        while self._scripts.run("trim_log", through):
            pass

    # Values that workers share

    def read(self, names: Sequence[str], newer_than: int = 0) -> dict[str, Shared]:
        values: dict[str, Shared] = {}
        unread = list(names)
        while unread:
            some, unread = unread[:ITEMS], unread[ITEMS:]
            for encoded, version, first, more in self._scripts.run("read", some, newer_than):
                name, pieces = encoded.decode(), [first]
                while len(pieces) <= more and pieces[-1] is not None:
                    pieces.append(self._scripts.run("read_piece", name, version, len(pieces)))
                if pieces[-1] is None:
                    unread.append(name)  # it was replaced meanwhile
                else:
                    values[name] = Shared(version, b"".join(pieces))
        return values

    def write(self, name: str, data: bytes, expect: int | None = None) -> int | None:
        client, starts = self._scripts.client_id, range(PIECE, len(data), PIECE)
        with self._scripts.call("write") as step:
            for number, start in enumerate(starts, 1):
                step("stage", client, number, data=data[start : start + PIECE])
            version: int | None = step("write", name, expect, client, len(starts), data=data[:PIECE])
        return version

    def claim(self, claims: Sequence[tuple[int, bytes]]) -> list[bytes]:
        packed = [(wire.key_bytes(name), wire.binary(value)) for name, value in claims]
        return [first for some in slices(packed, ENTRIES) for first in self._scripts.run("claim", some)]

    def tally(self, marks: Sequence[tuple[int, int]]) -> list[int]:
        packed = [(wire.key_bytes(name), amount) for name, amount in marks]
        with self._scripts.call("tally") as step:
            return [total for some in slices(packed, ENTRIES) for total in step("tally", some)]


@cache  # once is enough
def _warn_of_eviction(server: str, policy: str) -> None:
    remedy = "set its maxmemory-policy to noeviction"
    logger.warning("%s evicts keys when it is full (%s), which would lose URLs: %s", server, policy, remedy)


def _add_links_ahead(step: Step, settlement: Settlement, merge: Merge) -> list[Entry]:
    """Add more links than one step may, while the lease holds. Returns those that must wait for its end."""
    key, token = settlement.lease.entry.key, settlement.lease.token
    for some in slices([entry for entry in settlement.found if entry.key != key], ENTRIES):
        step("add", wire.pack_entries(some), merge, wire.key_bytes(key), token)
    return [entry for entry in settlement.found if entry.key == key]
