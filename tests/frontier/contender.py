"""One of several processes that crawl a made-up web through one frontier. It prints what it was lent."""

import json
import sys
import time

from scenthound.frontier.connect import connect
from tests.frontier.steps import done, entry, lease

PAGES, HOSTS, BUDGET = 900, 12, 600


def page(key):
    return entry(key % PAGES, f"h{key % HOSTS}", key % 7)


def main(worker, place):
    frontier = connect(**place)
    print(flush=True)
    sys.stdin.readline()  # all start together
    report = {"crawl": frontier.open(worker), "began": frontier.begin_run("first", BUDGET), "lent": []}
    frontier.add([page(0)])
    while (leases := lease(frontier, 3, worker)) or not frontier.status().progress.drained:
        start = time.monotonic()
        time.sleep(0.001)
        report["lent"] += [(one.entry.host, start, time.monotonic(), one.entry.key) for one in leases]
        links = [[page(one.entry.key * 5 + step) for step in range(1, 6)] for one in leases]
        assert all(
            frontier.settle([done(one, found=found) for one, found in zip(leases, links, strict=True)])
        )
    for _ in range(20):
        version, data = frontier.read(["list"]).get("list", (0, b""))
        while not frontier.write("list", data + b"x", expect=version):
            version, data = frontier.read(["list"])["list"]
    frontier.close()
    print(json.dumps(report))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
