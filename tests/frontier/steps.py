"""Short ways to say what frontier tests do."""

from scenthound.frontier.contract import Contact, Entry, Settlement

#: Longer than any test, so that what waits this long waits for good.
LONG = 1000.0


def entry(key, host="a", score=0.0, **fields):
    return Entry(key, host, f"https://{host}/{key}", score, **fields)


def lease(frontier, limit=100, worker="w", ttl=LONG, floor=None):
    return frontier.lease(worker, limit, ttl, floor).leases


def keys(leases):
    return [lease.entry.key for lease in leases]


def done(lease, **fields):
    return Settlement(lease, "stored", **{"contact": Contact(), **fields})


def drain(frontier):
    """The keys in the order in which they are lent, one at a time."""
    order = []
    while leases := lease(frontier, 1):
        assert frontier.settle([done(leases[0])]) == [True]
        order += keys(leases)
    return order
