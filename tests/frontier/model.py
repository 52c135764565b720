"""The frontier's contract, as plainly as it can be written. Its clock stands at zero."""

from collections import Counter, defaultdict
from copy import copy
from dataclasses import dataclass

from msgspec.structs import replace

from scenthound.frontier.contract import (
    FREE,
    URGENT,
    Batch,
    Deferral,
    Entry,
    Finding,
    HostStatus,
    Lease,
    Merge,
    Progress,
    State,
)


@dataclass
class Host:
    pages: int = 0
    answered: bool = False
    failures: int = 0
    crawl_delay: float = 0.0
    due: float = 0.0
    boost: float = 0.0
    blocked: str = ""
    failing_since: float = 0.0


@dataclass
class Url:
    entry: Entry
    charged: bool = False
    tries: int = 0
    crashes: int = 0
    token: str = ""
    worker: str = ""
    expires: float = 0.0
    deferral: Deferral | None = None  # the latest
    failing_since: float = 0.0


class Model:
    def __init__(self):
        self.queued, self.leased, self.finished = {}, {}, set()
        self.deferred, self.turns, self.forgiven_at = {}, Counter(), float("-inf")
        self.hosts = defaultdict(Host)
        self.runs, self.log, self.tokens = [], [], 0
        self.delay, self.host_concurrency, self.settled = 0.0, 1, 0

    def begin_run(self, run, budget):
        if run in self.runs:
            return False
        self.runs.append(run)
        self.budget, self.spent, self.state = budget, 0, State.RUNNING
        self.outcomes, self.counters = Counter(), Counter()
        for url in (self.queued | self.leased | self.deferred).values():
            url.charged = False
        for host in self.hosts.values():
            host.pages = 0
        return True

    def set_budget(self, budget):
        self.budget = budget

    def set_state(self, state):
        self.state = state

    def set_pace(self, delay, host_concurrency):
        self.delay, self.host_concurrency = delay, host_concurrency

    def progress(self):
        open_urls = [url for url in self.queued.values() if not self.host_of(url).blocked]
        free = sum(url.entry.free or url.charged for url in open_urls)
        counts = len(open_urls), free, len(self.leased), self.settled
        retrying = sum(url.deferral.awaited for url in self.deferred.values())
        return Progress(self.runs[-1], self.state, self.budget, self.spent, *counts, retrying=retrying)

    def host_of(self, url):
        return self.hosts[url.entry.host]

    def priority(self, url):
        if url.entry.free or url.charged:
            return url.entry.score + FREE
        return url.entry.score + (URGENT if url.entry.urgent else self.host_of(url).boost)

    def standing(self, url):
        return -self.priority(url), url.entry.key

    def slots(self, host):
        return self.host_concurrency if host.answered and not host.failures else 1

    def busy_hosts(self):
        lent = Counter(url.entry.host for url in self.leased.values())
        return {name for name, count in lent.items() if count >= self.slots(self.hosts[name])}

    def postpone(self, host, at_least=0.0, since=0.0):
        host.due = max(host.due, max(self.delay, host.crawl_delay, at_least) - since)

    def add(self, entries, merge):
        before = len(self.queued)
        for new in entries:
            if new.key in self.deferred:
                if not new.again:
                    continue
                self.queued[new.key] = self.deferred.pop(new.key)
            if new.key in self.queued:
                self.merge(self.queued[new.key].entry, new, merge)
            elif new.key not in self.leased and (new.again or new.key not in self.finished):
                self.queued[new.key] = Url(replace(new, again=False))
                self.hosts.setdefault(new.host, Host())
        return len(self.queued) - before

    def merge(self, old, new, merge):
        if merge is Merge.MAX:
            old.score, old.state = max(old.score, new.score), max(old.state, new.state)
        if merge is Merge.SUM:
            old.score, old.state = old.score + new.score, old.state + new.state
        if new.depth < old.depth:
            old.depth, old.source = new.depth, new.source
        old.urgent |= new.urgent
        old.free |= new.free
        old.payload = old.payload or new.payload

    def take_back(self, url, crashed):
        self.queued[url.entry.key] = self.leased.pop(url.entry.key)
        url.crashes += crashed
        self.postpone(self.host_of(url))

    def lease(self, worker, limit, ttl, floor, ahead):
        for url in [url for url in self.leased.values() if url.expires <= 0]:
            self.take_back(url, crashed=True)
        self.wake(0)
        leases = self.lend(worker, limit, ttl, floor, lambda name: name not in self.busy_hosts())
        room = ahead - sum(url.worker == worker for url in self.leased.values())
        own = {name for name in self.busy_hosts() if self.lends_ahead(name, worker)}
        more = self.lend(worker, min(room, limit - len(leases)), ttl, floor, own.__contains__)
        leases += [replace(lease, ahead=True) for lease in more]
        busy = self.busy_hosts()
        others = [self.hosts[name] for name in {url.entry.host for url in self.queued.values()} - busy]
        wait = min((host.due for host in others if host.due > 0 and not host.blocked), default=None)
        return Batch(leases, wait, self.progress())

    def lends_ahead(self, name, worker):
        host = self.hosts[name]
        holders = {url.worker for url in self.leased.values() if url.entry.host == name}
        return holders == {worker} and host.answered and not (host.failures or host.crawl_delay or self.delay)

    def lend(self, worker, limit, ttl, floor, may_lend):
        leases = []
        for url in sorted(self.queued.values(), key=self.standing):
            host, free = self.host_of(url), url.entry.free or url.charged
            if len(leases) >= limit or self.state is not State.RUNNING:
                break
            if host.blocked or host.due > 0 or not may_lend(url.entry.host):
                continue
            if (floor is not None and self.priority(url) < floor) or (self.spent >= self.budget and not free):
                break
            if not free:
                url.charged, self.spent, host.pages = True, self.spent + 1, host.pages + 1
            if self.slots(host) > 1:
                self.postpone(host)
            self.tokens += 1
            url.token, url.worker, url.expires = str(self.tokens), worker, ttl
            self.leased[url.entry.key] = self.queued.pop(url.entry.key)
            counts = url.tries, url.crashes, host.failures, host.pages
            cause = url.deferral.cause if url.deferral else ""
            ages = self.age(url) if cause else 0, self.age(host) if host.failures else 0
            leases.append(Lease(copy(url.entry), url.token, host.boost, *counts, cause, *ages))
        return leases

    def age(self, failing):
        return -max(failing.failing_since, self.forgiven_at)

    def wake(self, within=float("inf")):
        for key in [key for key, url in self.deferred.items() if url.deferral.seconds <= within]:
            self.queued[key] = self.deferred.pop(key)

    def forgive(self):
        self.forgiven_at = 0

    def reserve(self, turns, gap, horizon):
        waits = []
        for names in turns:
            waits.append(max((self.turns[name] for name in names), default=0))
            for name in names if waits[-1] <= horizon else ():
                self.turns[name] = waits[-1] + gap
        return waits

    def holder(self, lease):
        url = self.leased.get(lease.entry.key)
        return url if url and url.token == lease.token else None

    def heartbeat(self, worker, ttl, leases):
        for url in map(self.holder, leases):
            if url and url.worker == worker:
                url.expires = ttl

    def leave(self, worker, crashed):
        for url in [url for url in self.leased.values() if url.worker == worker]:
            self.take_back(url, crashed)

    def settle(self, settlements, merge):
        return [self.settle_one(settlement, merge) for settlement in settlements]

    def settle_one(self, settlement, merge):
        url = self.holder(settlement.lease)
        if url is None:
            return False
        key, host = url.entry.key, self.host_of(url)
        del self.leased[key]
        if settlement.refund and url.charged:
            url.charged, self.spent, host.pages = False, self.spent - 1, host.pages - 1
        contact = settlement.contact
        began = -contact.since - contact.latency if contact else 0
        if settlement.outcome is None:
            (self.deferred if settlement.defer else self.queued)[key] = url
            url.tries += settlement.retry
            url.failing_since = url.failing_since if url.deferral else began
            url.deferral = settlement.defer or url.deferral
        else:
            self.finished.add(key)
            self.settled += 1
            self.outcomes[settlement.outcome] += 1
        if settlement.postpone:
            self.postpone(host, settlement.postpone)
        if contact:
            host.failing_since = host.failing_since if host.failures else began
            host.answered, host.failures = True, host.failures + 1 if contact.failed else 0
            host.crawl_delay = host.crawl_delay if contact.crawl_delay is None else contact.crawl_delay
            self.postpone(host, contact.pause, contact.since)
        host.blocked = settlement.block or host.blocked
        self.add(settlement.found, merge)
        self.log += [settlement.note] if settlement.note else []
        self.counters.update(settlement.counters)
        return True

    def rescore(self, scores, boosts):
        for key, _, score in scores:
            if key in self.queued:
                self.queued[key].entry.score = score
        for name, boost in boosts.items():
            self.hosts[name].boost = boost

    def priority_at(self, rank, horizon):
        busy = self.busy_hosts()
        priorities = [
            self.priority(url)
            for url in self.queued.values()
            if not self.host_of(url).blocked and (self.host_of(url).due <= horizon or url.entry.host in busy)
        ]
        return sorted(priorities)[-rank] if rank <= len(priorities) else None

    def trim(self, capacity):
        beyond = sorted(self.queued.values(), key=self.standing)[capacity:]
        dropped = [url for url in beyond if not (url.entry.urgent or url.entry.free or url.charged)]
        for url in dropped:
            del self.queued[url.entry.key]
        self.outcomes += Counter(dropped=len(dropped))
        return len(dropped)

    def restore(self, keys, spent, outcomes):
        for key in set(keys) - set(self.leased) - set(self.deferred):
            self.queued.pop(key, None)
            self.settled += key not in self.finished
            self.finished.add(key)
        self.spent = max(self.spent, spent)
        self.outcomes |= Counter(outcomes)

    def find(self, key, host):
        for place, urls in (("queued", self.queued), ("leased", self.leased)):
            if key in urls:
                return Finding(place, urls[key].entry)
        if url := self.deferred.get(key):
            return Finding("queued", url.entry, url.deferral.cause)
        return Finding("finished") if key in self.finished else None

    def block(self, host, reason):
        if reason or host in self.hosts:
            self.hosts[host].blocked = reason

    def blocked(self):
        return {name: host.blocked for name, host in self.hosts.items() if host.blocked}

    def host(self, name):
        if (host := self.hosts.get(name)) is None:
            return None
        counts = (sum(url.entry.host == name for url in urls.values()) for urls in (self.queued, self.leased))
        return HostStatus(
            name,
            *counts,
            host.pages,
            host.failures,
            0.0,
            host.crawl_delay,
            host.due,
            host.boost,
            host.blocked,
        )

    def read_log(self, after, limit):
        return list(enumerate(self.log, 1))[after : after + limit]
