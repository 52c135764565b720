"""The contract that both back ends keep. They hold atomic state changes; policy lives above them.

A URL is *queued*, *leased*, *deferred* (after a failure) or *finished*. A host is *ready*, *waiting* (for
its delay or a pause), *busy* (it has lent all that it may) or *blocked*. `lease` takes the ready host whose
best entry has the highest priority, then that entry. Ties go to the smaller key. Scores keep 15 significant
digits.

Every method blocks, is atomic (bulk ones for each entry), and is safe to repeat after
`FrontierUnavailableError`: with the same arguments it is applied once. Times are the back end's own.
One thread at a time may use an instance. Keys and other 63-bit names are hashes, and so evenly spread.
"""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from msgspec import Struct

from scenthound.errors import ScenthoundError
from scenthound.records import Kind

#: Scores and boosts stay within plus or minus this.
MAX_SCORE = 1e8
#: An entry's priority is its score plus its host's boost, or else its score plus one of these.
URGENT = 1e9
FREE = 2e9
#: A host whose responses take longer than this many seconds on average lends nothing ahead.
QUICK = 0.1


class FrontierUnavailableError(ScenthoundError):
    """The back end cannot be reached just now. Try the same call again."""


class FrontierFullError(ScenthoundError):
    """The back end is out of memory or disk. Nothing of the failed step was applied."""


class FrontierLostError(ScenthoundError):
    """The crawl that this instance opened is no longer in the back end."""


class Merge(StrEnum):
    """What happens to score and state when a queued URL is found again.

    In every case it takes the smaller depth, with that depth's source, and becomes urgent or free if
    the newcomer is. A leased or deferred URL is left alone.
    """

    KEEP = "keep"
    MAX = "max"
    SUM = "sum"


class State(StrEnum):
    """Whether a crawl lends URLs, as `pause`, `resume` and `stop` set it."""

    RUNNING = "running"
    PAUSED = "paused"  # nothing is lent, and workers wait
    STOPPED = "stopped"  # nothing is lent, and workers leave


class HostState(StrEnum):
    """How a host has been answering."""

    HEALTHY = "healthy"
    RESTING = "resting"  # its last request failed, so it lends one entry at a time, after a pause
    PARKED = "parked"  # it is blocked: it lends nothing, and no run waits for it


class Entry(Struct, gc=False):
    """A URL in the queue, with its score and all that a worker needs to fetch it."""

    key: int  # 63 bits, not negative
    host: str
    url: str
    score: float = 0.0
    state: float = 0.0  # the ordering's own
    depth: int = 0
    source: int = 0
    kind: Kind = Kind.PAGE
    payload: bytes = b""  # opaque; a non-empty one replaces that of a queued entry that has none
    urgent: bool = False  # goes before all ordinary entries: seeds and revisits
    free: bool = False  # costs no budget, goes first of all, and is lent even when the budget is spent
    again: bool = False  # queue it even if it is finished or deferred; not stored


class Lease(Struct, gc=False):
    """An entry that is lent to one worker until it is settled or expires."""

    entry: Entry
    token: str  # never used twice, even after the back end lost its latest writes
    boost: float = 0.0
    tries: int = 0  # earlier leases that were requeued with `retry`
    crashes: int = 0  # earlier leases that expired, or whose worker left as crashed
    host_failures: int = 0  # in a row
    host_pages: int = 0  # budget spent on this host in this run, this lease included
    cause: str = ""  # of its latest deferral
    failing_for: float = 0.0  # seconds since the request before its first deferral began
    host_failing_for: float = 0.0  # seconds since the first of `host_failures` began
    ahead: bool = False  # its host had lent all that it may, so it must wait for a turn there


class Contact(Struct, gc=False):
    """What a request showed about its host.

    The host next lends after `max(delay, crawl_delay, pause) - since` seconds, or later if it already
    had to wait longer.
    """

    since: float = 0.0  # seconds since the response ended
    latency: float = 0.0
    failed: bool = False  # adds to the host's failures in a row; False resets them
    pause: float = 0.0
    crawl_delay: float | None = None  # remembered; None leaves it as it is


class Deferral(Struct, gc=False):
    """Keeps a requeued entry out of the queue for a while, so that its host's other entries go first."""

    cause: str  # a short name, by which deferred entries are counted
    seconds: float
    awaited: bool = True  # the frontier is not drained while it is deferred


class Settlement(Struct, gc=False):
    """The end of a lease: the URL is finished with `outcome`, or requeued if that is None.

    Leasing an entry that is not free charges the budget once. A charged entry that comes back to the
    queue, by requeue or expiry, is treated as free for the rest of that run, unless it is refunded.
    """

    lease: Lease
    outcome: str | None
    contact: Contact | None = None  # None if no request was sent: the host need not wait
    refund: bool = False  # the URL itself was never requested: give its charge back
    retry: bool = False  # with a requeue: count a try
    block: str = ""  # block the host, for this reason
    found: Sequence[Entry] = ()  # added after the URL is finished, so `again` may name the URL itself
    note: bytes = b""  # appended to the page log, unless empty
    counters: Mapping[str, float] = {}  # added to the run's counters
    defer: Deferral | None = None  # with a requeue
    postpone: float = 0.0  # if not zero, the host waits this long or its delay, with or without a contact


class Progress(Struct):
    """The current run's budget, and the counts of URLs and workers."""

    run: str = ""
    state: State = State.RUNNING
    budget: int = 0
    spent: int = 0
    queued: int = 0  # on hosts that are not blocked
    queued_free: int = 0  # the part of `queued` that needs no budget
    leased: int = 0
    finished: int = 0  # leases settled with an outcome, over all runs
    workers: int = 0
    retrying: int = 0  # deferred and awaited

    @property
    def drained(self) -> bool:
        """Nothing is leased and nothing more can be."""
        lendable = self.queued if self.spent < self.budget else self.queued_free
        return not (self.leased or self.retrying or lendable)


class Batch(Struct):
    """The answer to one call of `lease`."""

    leases: list[Lease]
    wait: float | None  # seconds until a waiting host with queued entries falls due, if there is one
    progress: Progress  # after these leases


class HostStatus(Struct):
    """One host's queue, pace and health."""

    host: str
    queued: int
    leased: int
    pages: int
    failures: int
    latency: float  # a moving average
    crawl_delay: float
    wait: float
    boost: float
    blocked: str
    state: HostState = HostState.HEALTHY  # follows from `blocked` and `failures`

    def __post_init__(self) -> None:
        answering = HostState.RESTING if self.failures else HostState.HEALTHY
        self.state = HostState.PARKED if self.blocked else answering


class WorkerStatus(Struct):
    """One live worker: its leases, its roles and the time since its last heartbeat."""

    worker: str
    leases: int
    silent_for: float
    roles: list[str]


class Status(Struct):
    """A crawl's progress, counters, workers, and slowest and blocked hosts."""

    progress: Progress
    outcomes: dict[str, int]  # in this run; `trim` counts under "dropped"
    counters: dict[str, float]  # in this run
    hosts: int
    parked: int  # queued on blocked hosts
    workers: list[WorkerStatus]
    slowest: list[HostStatus]  # at most 10
    blocked: list[HostStatus]  # at most 100
    resting: list[HostStatus] = []  # at most 100
    deferred: dict[str, int] = {}  # by cause


class Finding(Struct):
    """Where a URL is in the frontier."""

    place: str  # "queued", "leased" or "finished"
    entry: Entry | None = None  # None once it is finished
    deferred: str = ""  # the cause, if it is deferred. Its place is then "queued"


class Rescore(NamedTuple):
    """A new score for a queued URL."""

    key: int
    host: str
    score: float


class Shared(NamedTuple):
    """A named value that all workers can read, with its version."""

    version: int  # 1 for the first write
    data: bytes


class Frontier(Protocol):
    """The queue of URLs and the state that a crawl's workers share."""

    # The crawl and its runs

    def open(self, crawl_id: str | None = None) -> str | None:
        """Attach to the crawl and return its id. If there is none, create it with `crawl_id`, if given.

        Once attached, calls raise `FrontierLostError` if that crawl disappears.
        """

    def close(self) -> None: ...

    def destroy(self) -> None:
        """Remove everything that the crawl has in the back end."""

    def begin_run(self, run: str, budget: int) -> bool:
        """Make `run` the current run, unless it is or ever was. Return whether this call did.

        Spending, outcomes, counters and hosts' pages start from zero, charges are forgotten, and the
        state is running. Before the first run the budget is zero.
        """

    def set_budget(self, budget: int) -> None: ...

    def set_state(self, state: State) -> None: ...

    def set_pace(self, delay: float, host_concurrency: int) -> None:
        """Set what holds for every host. The default is no delay and one lease at a time.

        A host lends one entry at a time until it has answered, and while it is failing. When it lends
        several, their starts are a delay apart too.
        """

    def status(self) -> Status: ...

    # Workers

    def heartbeat(self, worker: str, ttl: float, leases: Sequence[Lease] = ()) -> None:
        """Keep the worker, its roles and those of `leases` that it still has alive for `ttl` seconds."""

    def hold(self, role: str, worker: str, ttl: float) -> bool:
        """Take or keep a role that only one worker has at a time."""

    def release(self, role: str, worker: str) -> None: ...

    def leave(self, worker: str, crashed: bool = False) -> None:
        """Requeue the worker's leases and free its roles, as expiry would but at once."""

    # URLs

    def add(self, entries: Sequence[Entry], merge: Merge = Merge.KEEP) -> int:
        """Queue the entries that are new, merge those that are queued, and return how many were new."""

    def lease(self, worker: str, limit: int, ttl: float, floor: float | None = None, ahead: int = 0) -> Batch:
        """Lend up to `limit` entries whose priority is at least `floor`, the best first.

        Expired leases are requeued first, and their hosts wait a delay. So are deferred entries that are due.

        If the worker then has fewer than `ahead` leases in all, busy hosts make up that number, within
        `limit`. Those are hosts that are healthy and `QUICK`, have no delay, and have lent only to this
        worker, which must itself keep to the limit on requests in flight to a host.
        """

    def settle(self, settlements: Sequence[Settlement], merge: Merge = Merge.KEEP) -> list[bool]:
        """Apply each settlement whole, or not at all (False) if its token is no longer the lease's.

        Hundreds of links may be added ahead of the rest of their settlement, but never after it.
        """

    def rescore(self, scores: Iterable[Rescore] = (), boosts: Mapping[str, float] | None = None) -> None:
        """Replace the scores of queued entries, and hosts' boosts. Other keys are ignored.

        A boost for a host that is not known yet holds for the entries that it gets later.
        """

    def priority_at(self, rank: int, horizon: float) -> float | None:
        """The priority of the `rank`-th best queued entry, from 1 to 1000; None if there are fewer.

        Counts ready hosts, busy ones, and those that fall due within `horizon` seconds. Where over 400
        hosts have better entries, it may count too few of theirs.
        """

    def trim(self, capacity: int) -> int:
        """Forget the lowest ordinary entries beyond `capacity`, parked ones too. Return how many."""

    def restore(self, keys: Sequence[int], spent: int = 0, outcomes: Mapping[str, int] | None = None) -> None:
        """Finish the keys that are not leased or deferred, to rebuild a frontier. Raise the run's figures."""

    def find(self, key: int, host: str) -> Finding | None: ...

    def waiting(self, hosts: Sequence[str], limit: int) -> list[Finding]:
        """Up to `limit` deferred entries, then the first queued ones of `hosts`, which share that limit."""

    def wake(self) -> None:
        """Queue every deferred entry now."""

    def forgive(self) -> None:
        """Count every `failing_for` and `host_failing_for` from now at the earliest."""

    # Hosts

    def reserve(self, turns: Sequence[Sequence[str]], gap: float, horizon: float) -> list[float]:
        """For each list of names in turn, the seconds until all of them are free.

        If that is within `horizon`, the turn is booked: they are then free again `gap` seconds after it.
        """

    def block(self, host: str, reason: str) -> None:
        """Park the host's entries, present and future. An empty reason lifts the block."""

    def blocked(self) -> dict[str, str]:
        """Every blocked host, with its reason."""

    def host(self, host: str) -> HostStatus | None: ...

    # The page log

    def read_log(self, after: int, limit: int) -> list[tuple[int, bytes]]:
        """Notes with their positions, which count up from 1 without gaps."""

    def trim_log(self, through: int) -> None: ...

    # Values that workers share

    def read(self, names: Sequence[str], newer_than: int = 0) -> dict[str, Shared]:
        """The values that exist with a version above `newer_than`."""

    def write(self, name: str, data: bytes, expect: int | None = None) -> int | None:
        """Store a value and return its version; None if `expect` (0 for absent) was not the version."""

    def claim(self, claims: Sequence[tuple[int, bytes]]) -> list[bytes]:
        """For each 63-bit name in turn, store the value if it is the first, and return the first."""

    def tally(self, marks: Sequence[tuple[int, int]]) -> list[int]:
        """For each 63-bit name in turn, add the amount and return the total. Tallies outlive runs."""
