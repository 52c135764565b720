"""Seeded walks through every transition, in step with the plain model.

Each duration is zero or a multiple of LONG, so the time that the walk takes changes nothing.
"""

import random
from collections import Counter

import pytest
from msgspec.structs import replace

from scenthound.frontier.contract import (
    Contact,
    Deferral,
    Entry,
    HostState,
    Merge,
    Rescore,
    Settlement,
    State,
)
from scenthound.records import Kind
from tests.frontier.model import Model
from tests.frontier.steps import LONG

WORKERS = ("w", "w2", "x")


def in_longs(seconds):
    return seconds and round(seconds / LONG) * LONG


class Walk:
    def __init__(self, frontier, seed, urls, hosts, links):
        self.frontier, self.model, self.random, self.links = frontier, Model(), random.Random(seed), links
        self.model.begin_run("first", 1_000_000)
        self.hosts = [f"h{number}.test" for number in range(hosts)]
        keys = [0, 2**63 - 1, *(self.random.getrandbits(self.random.choice([16, 63])) for _ in range(urls))]
        # Some hosts get most of the URLs, as on the web.
        self.host_of = {key: self.hosts[int(self.random.random() ** 3 * hosts)] for key in keys}
        self.keys = list(self.host_of)
        self.leases = []  # pairs of the frontier's and the model's, stale ones included
        self.tokens = set()

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, make, most):
        return [make() for _ in range(self.random.randint(0, most))]

    def number(self):
        return self.random.randint(-40, 40) / 8  # exact in sums, and often tied

    def key_and_host(self):
        key = self.random.choice(self.keys)
        return key, self.host_of[key]

    def entry(self, key=None):
        key = self.random.choice(self.keys) if key is None else key
        host = self.host_of[key]
        origin = self.random.choice([f"https://{host}", f"http://{host}", "http://elsewhere"])
        return Entry(
            *(key, host, f"{origin}/ü/{key}", self.number(), self.number(), self.random.randrange(5)),
            source=self.random.choice(self.keys),
            kind=self.random.choice(list(Kind)),
            payload=self.random.randbytes(5) if self.chance(0.1) else b"",
            urgent=self.chance(0.01),
            free=self.chance(0.01),
            again=self.chance(0.1),
        )

    def both(self, method, *arguments):
        assert getattr(self.frontier, method)(*arguments) == getattr(self.model, method)(*arguments)

    def add(self):
        self.both("add", self.some(self.entry, self.links * 3), self.random.choice(list(Merge)))

    def lease(self):
        ttl, floor = 0.0 if self.chance(0.1) else LONG, self.number() if self.chance(0.3) else None
        ahead = self.random.choice([0, self.random.randint(1, 30)])
        arguments = self.random.choice(WORKERS), self.random.randint(0, 12), ttl, floor, ahead
        real, expected = self.frontier.lease(*arguments), self.model.lease(*arguments)
        pairs = list(zip(real.leases, expected.leases, strict=True))
        for lease, twin in pairs:
            ages = {name: in_longs(getattr(lease, name)) for name in ("failing_for", "host_failing_for")}
            assert replace(lease, token=twin.token, **ages) == twin
            assert lease.token not in self.tokens
            self.tokens.add(lease.token)
        assert in_longs(real.wait) == expected.wait
        assert replace(real.progress, workers=0) == expected.progress
        self.leases += pairs

    def settlement(self):
        index = self.random.randrange(len(self.leases))
        lease, twin = self.leases[index] if self.chance(0.1) else self.leases.pop(index)
        contact = Contact(
            since=2 * LONG if self.chance(0.3) else 0.0,
            failed=self.chance(0.2),
            pause=self.random.choice([LONG, 5 * LONG]) if self.chance(0.02) else 0.0,
            crawl_delay=self.random.choice([0.0, 0.0, LONG]) if self.chance(0.03) else None,
        )
        deferral = Deferral(self.random.choice("ab"), self.random.choice([0.0, LONG]), self.chance(0.5))
        real = Settlement(
            lease,
            self.random.choice(["stored", "stored", "timeout", None]),
            contact if self.chance(0.8) else None,
            refund=self.chance(0.2),
            retry=self.chance(0.5),
            block="why" if self.chance(0.01) else "",
            found=self.some(self.entry, self.links) + self.some(lambda: self.entry(lease.entry.key), 1),
            note=self.random.randbytes(self.random.randrange(3)),
            counters={"bytes": 1.5} if self.chance(0.5) else {},
            defer=deferral if self.chance(0.6) else None,
            postpone=LONG if self.chance(0.01) else 0.0,
        )
        return real, replace(real, lease=twin)

    def settle(self):
        pairs = [self.settlement() for _ in range(min(len(self.leases), self.random.randint(0, 14)))]
        merge = self.random.choice(list(Merge))
        applied = self.frontier.settle([real for real, _ in pairs], merge)
        assert applied == self.model.settle([twin for _, twin in pairs], merge)

    def heartbeat(self):
        worker, ttl = self.random.choice(WORKERS), self.random.choice([0.0, LONG])
        pairs = [pair for pair in self.leases if self.chance(0.5)]
        self.frontier.heartbeat(worker, ttl, [lease for lease, _ in pairs])
        self.model.heartbeat(worker, ttl, [twin for _, twin in pairs])

    def leave(self):
        self.both("leave", self.random.choice(WORKERS), self.chance(0.5))

    def rescore(self):
        scores = self.some(lambda: Rescore(*self.key_and_host(), self.number()), self.links * 3)
        boosts = dict(self.some(lambda: (self.random.choice(self.hosts), self.number()), 4))
        self.both("rescore", scores, boosts)

    def trim(self):
        self.both("trim", int(len(self.model.queued) * self.random.choice([0, 0.3, 0.9, 0.9, 2])))

    def restore(self):
        keys = self.some(lambda: self.random.choice(self.keys), self.links)
        self.both("restore", keys, self.random.randrange(20), {"stored": self.random.randrange(20)})

    def block(self):
        lifted = self.model.blocked() and self.chance(0.7)
        host = self.random.choice(list(self.model.blocked()) if lifted else self.hosts)
        self.both("block", host, "" if lifted else self.random.choice(["", "asked to"]))

    def wake(self):
        self.both("wake")

    def forgive(self):
        self.both("forgive")

    def reserve(self):
        turns = self.some(lambda: self.some(lambda: self.random.choice(self.hosts), 2), 4)
        arguments = turns, LONG, self.random.choice([0.5 * LONG, 2.5 * LONG])
        assert list(map(in_longs, self.frontier.reserve(*arguments))) == self.model.reserve(*arguments)

    def steer(self):
        self.both("set_state", State.PAUSED if self.chance(0.1) else State.RUNNING)
        self.both("set_budget", self.model.spent + self.random.choice([0, 5, 1000, 1000]))
        self.both("set_pace", LONG if self.chance(0.03) else 0.0, self.random.randint(1, 4))

    def begin_run(self):
        self.both("begin_run", f"run {self.random.randrange(12)}", self.random.choice([10, 1000]))

    def look(self):
        rank = self.random.choice([1, 2, self.random.randint(1, 30), self.random.randint(1, 1000)])
        self.both("priority_at", rank, self.random.choice([0.0, 1.5 * LONG, 9 * LONG]))
        self.both("find", *self.key_and_host())
        self.both("blocked")
        self.both("read_log", self.random.randint(0, len(self.model.log)), 5)
        name = self.random.choice(self.hosts)
        host = self.frontier.host(name)
        assert (host and replace(host, wait=in_longs(host.wait))) == self.model.host(name)
        status, model = self.frontier.status(), self.model
        assert replace(status.progress, workers=0) == model.progress()
        assert (status.outcomes, status.counters) == (model.outcomes, model.counters)
        assert status.deferred == Counter(url.deferral.cause for url in model.deferred.values())
        listed = {(one.entry.key, one.deferred) for one in self.frontier.waiting([name], 10_000)}
        queued = {(key, "") for key, url in model.queued.items() if url.entry.host == name}
        assert listed == queued | {(key, url.deferral.cause) for key, url in model.deferred.items()}
        assert len(self.frontier.waiting([name], 2)) == min(2, len(queued)) + min(2, len(model.deferred))
        resting = [name for name in sorted(model.hosts) if model.host(name).state is HostState.RESTING]
        assert [host.host for host in status.resting] == resting[:100]
        assert (status.hosts, status.parked) == (len(model.hosts), len(model.queued) - status.progress.queued)


MOVES = {"add": 8, "lease": 24, "settle": 20, "look": 14, "rescore": 8, "heartbeat": 3, "steer": 5}
MOVES |= {"leave": 2, "trim": 2, "restore": 2, "block": 3, "begin_run": 2, "wake": 1, "reserve": 3}
MOVES["forgive"] = 0.3


@pytest.mark.parametrize(
    ("seed", "urls", "hosts", "links"),
    [(1, 40, 6, 3), (2, 200, 25, 6), (3, 3000, 20, 30), (4, 3000, 400, 30)],
)
def test_a_back_end_does_what_the_model_does(frontier, seed, urls, hosts, links):
    walk = Walk(frontier, seed, urls, hosts, links)
    for move in walk.random.choices(list(MOVES), MOVES.values(), k=500):
        getattr(walk, move)()
    for key, host in list(walk.host_of.items())[:500]:
        walk.both("find", key, host)
    assert len(walk.tokens) > 40
