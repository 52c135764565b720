"""The frontier in one SQLite file, which the processes of a machine share. The logic is in sql/.

Python's sqlite3 gives up the GIL for every row and column, and a busy event loop is slow to give it back.
So arguments go in as one JSON text, and results come out as one.
"""

import math
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from scenthound.frontier.arguments import (
    MAX_COUNT,
    contact_row,
    deferral_row,
    finite,
    seconds,
    slices,
    token_stem,
    within,
)
from scenthound.frontier.contract import (
    QUICK,
    Batch,
    Entry,
    Finding,
    HostStatus,
    Lease,
    Merge,
    Progress,
    Rescore,
    Settlement,
    Shared,
    State,
    Status,
)
from scenthound.frontier.sqlite.file import empty_file, explain, lost, open_file, sql

T = TypeVar("T")

#: Bulk calls commit this many items at a time, so that other processes get their turn.
STEP = 5000


class SqliteFrontier:
    """A `Frontier` in an SQLite file: each transition is one statement that calls a trigger."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._db: sqlite3.Connection | None = None
        self._crawl_id: str | None = None
        self._inode = 0

    # The crawl and its runs

    def open(self, crawl_id: str | None = None) -> str | None:
        self.close()
        if crawl_id is None and not self.path.exists():
            return None
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._db = open_file(self.path)
            self._inode = self.path.stat().st_ino
        except (sqlite3.Error, OSError) as error:
            raise explain(error, self.path) from error
        if crawl_id is not None:
            self._run("INSERT INTO crawl (id) SELECT ? WHERE NOT EXISTS (SELECT 1 FROM crawl)", crawl_id)
        # An empty blob stands for no crawl, because it equals no id.
        self._run("INSERT INTO attached SELECT coalesce((SELECT id FROM crawl), x'')")
        found: str | None = self._run("SELECT nullif(id, x'') FROM attached")[0][0]
        self._crawl_id = found
        return found

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
        self._db = self._crawl_id = None

    def destroy(self) -> None:
        try:
            if self.path.exists():
                empty_file(self.path)
        except sqlite3.Error as error:
            raise explain(error, self.path) from error

    def begin_run(self, run: str, budget: int) -> bool:
        self._call("begin_run", run, min(budget, MAX_COUNT))
        return self._reply(list[bool])[0]

    def set_budget(self, budget: int) -> None:
        self._call("configure", min(budget, MAX_COUNT), None, None, None)

    def set_state(self, state: State) -> None:
        self._call("configure", None, str(state), None, None)

    def set_pace(self, delay: float, host_concurrency: int) -> None:
        self._call("configure", None, None, seconds(delay), max(1, host_concurrency))

    def status(self) -> Status:
        self._check_file()
        return _decode(self._ask("SELECT json FROM status"), Status)

    # Workers

    def heartbeat(self, worker: str, ttl: float, leases: Sequence[Lease] = ()) -> None:
        self._check_file()
        self._call(
            "heartbeat", worker, seconds(ttl), _json({lease.token: lease.entry.key for lease in leases})
        )

    def hold(self, role: str, worker: str, ttl: float) -> bool:
        self._call("hold", role, worker, seconds(ttl))
        return self._reply(list[bool])[0]

    def release(self, role: str, worker: str) -> None:
        self._call("release_role", role, worker)

    def leave(self, worker: str, crashed: bool = False) -> None:
        self._call("leave", worker, crashed)

    # URLs

    def add(self, entries: Sequence[Entry], merge: Merge = Merge.KEEP) -> int:
        added = 0
        for some in slices(entries, STEP):
            self._call("add_entries", _json(_entry_rows(some)), str(merge))
            added += self._reply(list[int])[0]
        return added

    def lease(self, worker: str, limit: int, ttl: float, floor: float | None = None, ahead: int = 0) -> Batch:
        least = -math.inf if floor is None else finite(floor)
        self._call("lease", worker, limit, seconds(ttl), least, token_stem(), ahead, QUICK)
        *leases, last = self._reply(list[msgspec.Raw])
        wait, progress = _decode(last, tuple[float | None, Progress])
        return Batch([_decode(lease, Lease) for lease in leases], wait, progress)

    def settle(self, settlements: Sequence[Settlement], merge: Merge = Merge.KEEP) -> list[bool]:
        if not settlements:
            return []
        notes = [one.note for one in settlements]
        starts = accumulate(map(len, notes), initial=1)
        rows = [
            (
                one.lease.entry.key,
                one.lease.token,
                one.outcome,
                contact_row(one.contact),
                one.refund,
                one.retry,
                one.block,
                _entry_rows(one.found),
                start,
                len(one.note),
                {name: finite(amount) for name, amount in one.counters.items()},
                deferral_row(one.defer),
                seconds(one.postpone),
            )
            for one, start in zip(settlements, starts, strict=False)
        ]
        self._call("settle", _json(rows), b"".join(notes), str(merge))
        applied = self._reply(set[int])
        return [place in applied for place in range(len(rows))]

    def rescore(self, scores: Iterable[Rescore] = (), boosts: Mapping[str, float] | None = None) -> None:
        boosts = {host: within(boost) for host, boost in (boosts or {}).items()}
        for some in slices(list(scores), STEP):
            self._call("rescore", _json({key: within(score) for key, _, score in some}), _json(boosts))
            boosts = {}
        if boosts:
            self._call("rescore", "{}", _json(boosts))

    def priority_at(self, rank: int, horizon: float) -> float | None:
        priority: float | None = self._ask(sql("priority_at"), rank, seconds(horizon))
        return priority

    def trim(self, capacity: int) -> int:
        dropped = 0
        while self._ask("SELECT queued + parked FROM crawl") > capacity:
            self._call("trim_queue", capacity, STEP)
            [count] = self._reply(list[int])
            dropped += count
            if count < STEP:
                break
        return dropped

    def restore(self, keys: Sequence[int], spent: int = 0, outcomes: Mapping[str, int] | None = None) -> None:
        for some in slices(keys, STEP):
            self._call("restore", _json(list(some)), 0, "{}")
        self._call("restore", "[]", spent, _json(dict(outcomes or {})))

    def find(self, key: int, host: str) -> Finding | None:
        found = self._ask(
            "SELECT coalesce((SELECT json FROM finding WHERE key = ?1),"
            " (SELECT json FROM deferred_finding WHERE key = ?1),"
            " (SELECT json_object('place', 'finished') FROM finished WHERE key = ?1))",
            key,
        )
        return None if found is None else _decode(found, Finding)

    def waiting(self, hosts: Sequence[str], limit: int) -> list[Finding]:
        deferred = "deferred_finding WHERE key IN (SELECT key FROM deferred ORDER BY due LIMIT ?)"
        queued = (
            "finding WHERE key IN (SELECT key FROM entries WHERE token IS NULL"
            " AND host = (SELECT id FROM hosts WHERE name = ?) ORDER BY rank DESC, key LIMIT ?)"
        )
        listed = "SELECT json_group_array(json(json)) FROM "
        replies = [self._ask(listed + deferred, limit)]
        replies += [self._ask(listed + queued, host, -(-limit // len(hosts))) for host in hosts]
        return [finding for reply in replies for finding in _decode(reply, list[Finding])]

    def wake(self) -> None:
        self._call("wake", 0)

    def forgive(self) -> None:
        self._call("forgive", 0)

    # Hosts

    def reserve(self, turns: Sequence[Sequence[str]], gap: float, horizon: float) -> list[float]:
        self._call("reserve", _json(turns), seconds(gap), seconds(horizon))
        return self._reply(list[float])

    def block(self, host: str, reason: str) -> None:
        self._call("block", host, reason)

    def blocked(self) -> dict[str, str]:
        reasons = self._ask("SELECT json_group_object(name, blocked) FROM hosts WHERE blocked != ''")
        return _decode(reasons, dict[str, str])

    def host(self, host: str) -> HostStatus | None:
        found = self._ask("SELECT json FROM host_status WHERE name = ?", host)
        return None if found is None else _decode(found, HostStatus)

    # The page log

    def read_log(self, after: int, limit: int) -> list[tuple[int, bytes]]:
        notes = self._ask(
            "SELECT group_concat(position || ' ' || hex(note))"
            " FROM (SELECT * FROM log WHERE position > ? ORDER BY position LIMIT ?)",
            after,
            max(0, limit),
        )
        rows = (row.split(" ") for row in notes.split(",")) if notes else ()
        return [(int(position), bytes.fromhex(note)) for position, note in rows]

    def trim_log(self, through: int) -> None:
        self._call("trim_log", through)

    # Values that workers share

    def read(self, names: Sequence[str], newer_than: int = 0) -> dict[str, Shared]:
        rows = self._run(
            "SELECT id, name, version, data FROM crawl LEFT JOIN shared"
            " ON name IN (SELECT value FROM json_each(?)) AND version > ?",
            _json(list(names)),
            newer_than,
        )
        if not rows or rows[0][0] != self._crawl_id:
            raise lost(self.path)
        return {name: Shared(version, data) for _, name, version, data in rows if name is not None}

    def write(self, name: str, data: bytes, expect: int | None = None) -> int | None:
        self._call("write_value", name, data, expect)
        return next(iter(self._reply(list[int])), None)

    def claim(self, claims: Sequence[tuple[int, bytes]]) -> list[bytes]:
        if not claims:
            return []
        self._call("claim", _json(list(claims)))
        return self._reply(list[bytes])

    def tally(self, marks: Sequence[tuple[int, int]]) -> list[int]:
        if not marks:
            return []
        self._call("tally", _json(list(marks)))
        return self._reply(list[int])

    def _call(self, procedure: str, *arguments: object) -> None:
        self._run(f"INSERT INTO {procedure} VALUES ({', '.join('?' * len(arguments))})", *arguments)

    def _reply(self, shape: type[T]) -> T:
        [(items,)] = self._run("SELECT group_concat(json) FROM reply")
        return _decode(f"[{items or ''}]", shape)

    def _ask(self, query: str, *arguments: object) -> Any:
        """The one value of a query, read in one snapshot with the crawl's id."""
        rows = self._run(f"SELECT ({query}\n) FROM crawl WHERE id = (SELECT id FROM attached)", *arguments)
        if not rows:
            raise lost(self.path)
        return rows[0][0]

    def _run(self, statement: str, *arguments: object) -> list[Any]:
        if self._db is None:
            raise lost(self.path)
        try:
            return self._db.execute(statement, arguments).fetchall()
        except sqlite3.Error as error:
            raise explain(error, self.path) from error

    def _check_file(self) -> None:
        """Raise if the file is no longer at its path.

        SQLite goes on writing to a file that was deleted or moved aside, so look now and then.
        """
        try:
            if self.path.stat().st_ino != self._inode:
                raise lost(self.path)
        except FileNotFoundError:
            raise lost(self.path) from None


def _entry_rows(entries: Sequence[Entry]) -> list[tuple[object, ...]]:
    # An entry that is queued again changes what later ones with its key do.
    again = any(entry.again for entry in entries)
    # fmt: off
    return [
        (e.key, e.host, e.url, within(e.score), finite(e.state), e.depth, e.source, e.kind, e.payload,
         e.urgent, e.free, e.again, again or e.urgent or e.free or e.payload != b"")
        for e in entries
    ]
    # fmt: on


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _decode(text: str | msgspec.Raw, shape: type[T]) -> T:
    return msgspec.json.decode(text, type=shape, strict=False)  # SQLite's booleans are 0 and 1
