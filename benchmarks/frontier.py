"""The frontier's memory, leasing time, longest script and cost per page, on made-up URLs.

    python -m benchmarks.frontier [--urls 1000000] [--only memory|leasing|scripts|pages ...]

It starts its own redis-server with the default configuration. Times are CPU times, so that a busy machine
changes them little: this process's, plus that of Redis's main thread.

Memory is the growth of `used_memory`, with hosts and every index included. Redis's buckets do not merge
again, so a URL that was queued in a large frontier leaves a few bytes behind when it finishes. The longest
script matters because Redis serves nobody else while one runs.
"""

import argparse
import itertools
import random
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import redis

from benchmarks.tables import print_table
from scenthound.frontier.connect import connect
from scenthound.frontier.contract import Contact, Entry, Merge, Rescore, Settlement
from tests.support.servers import RedisServer, wait_until

BACK_ENDS = ("SQLite", "Redis")
URL_LENGTH = 70
LONG = 3600.0


class Web:
    """Made-up entries, with random keys and scores, 40 to 100 characters, and any of 20 sources."""

    def __init__(self, hosts):
        self.random = random.Random(1)
        self.hosts = [f"www.site-{number}.example" for number in range(hosts)]
        self.seeds = [self.random.getrandbits(63) for _ in range(20)]
        self.turns = itertools.cycle(self.hosts)
        self.made = []

    def entry(self, host=None):
        key, host = self.random.getrandbits(63), host or next(self.turns)
        url = f"https://{host}/{self.random.randbytes(URL_LENGTH).hex()}"[
            : URL_LENGTH + self.random.randint(-30, 30)
        ]
        self.made.append((key, host))
        return Entry(key, host, url, self.random.random(), 0.0, 3, self.random.choice(self.seeds))

    def known(self):
        key, host = self.random.choice(self.made)
        return Entry(key, host, f"https://{host}/".ljust(URL_LENGTH, "x"), self.random.random() / 4, depth=4)

    def fill(self, frontier, urls):
        for start in range(0, urls, 10_000):
            frontier.add([self.entry() for _ in range(min(10_000, urls - start))])


class Bench:
    """A frontier of its own, and the meters on it."""

    def __init__(self, folder, server):
        self.server, self.longest = server, None
        if server is None:
            self.frontier = connect(path=Path(folder, "frontier.sqlite"))
        else:
            client = redis.Redis(port=server.port, host="127.0.0.1", socket_timeout=60)
            client.execute_command = self._watching(client.execute_command)
            self.frontier = connect(redis=client, name="benchmark")
        self.frontier.open("benchmark")
        self.frontier.begin_run("first", 10**12)

    def _watching(self, execute):
        def watched(*command, **options):
            if self.longest is None:
                return execute(*command, **options)
            before = self.server_seconds()
            reply = execute(*command, **options)
            self.longest = max(self.longest, self.server_seconds() - before)
            return reply

        return watched

    def server_seconds(self):
        if self.server is None:
            return 0.0
        cpu = self.server.client.info("cpu")
        return cpu["used_cpu_user_main_thread"] + cpu["used_cpu_sys_main_thread"]

    def timed(self, call, *arguments):
        """The call's result, and its CPU seconds here and in Redis."""
        there, here = self.server_seconds(), time.process_time()
        result = call(*arguments)
        here = time.process_time() - here
        return result, here, self.server_seconds() - there

    def longest_script(self, call, *arguments):
        self.longest = 0.0
        call(*arguments)
        longest, self.longest = self.longest, None
        return longest

    def memory(self):
        return self.server.client.info("memory")["used_memory"]


@contextmanager
def bench(back_end, *redis_arguments):
    with tempfile.TemporaryDirectory() as folder:
        server = RedisServer(folder, *redis_arguments) if back_end == "Redis" else None
        try:
            made = Bench(folder, server)
            with closing(made.frontier):
                yield made
        finally:
            if server:
                server.kill()


def finish(frontier, leases, pause=0.0):
    frontier.settle([Settlement(lease, "stored", Contact(latency=0.123, pause=pause)) for lease in leases])


def leasing_time(on, web):
    """The median CPU time to lease a batch of 8, with the queue kept at its size."""
    times = []
    for _ in range(300):
        batch, here, there = on.timed(on.frontier.lease, "worker", 8, LONG)
        assert len(batch.leases) == 8
        times.append(here + there)
        finish(on.frontier, batch.leases)
        on.frontier.add([web.entry(lease.entry.host) for lease in batch.leases])
    return statistics.median(times)


def hard_cases(on, web):
    """The longest script in each of the calls that are hardest to bound."""
    frontier, hosts = on.frontier, len(web.hosts)
    [lease] = frontier.lease("worker", 1, LONG).leases
    page = Settlement(lease, "stored", found=[web.entry() for _ in range(10_000)])
    yield "Settle a page with 10,000 new links", on.longest_script(frontier.settle, [page])
    yield "Add a sitemap of 50,000", on.longest_script(frontier.add, [web.entry() for _ in range(50_000)])
    scores = [Rescore(key, host, web.random.random()) for key, host in web.made[:20_000]]
    boosts = {host: web.random.random() for host in web.hosts[:20_000]}
    yield "Re-score 20,000 URLs and their hosts", on.longest_script(frontier.rescore, scores, boosts)
    yield "Find the 1,000th priority", on.longest_script(frontier.priority_at, 1000, 30)
    yield (
        "Drop the lowest 20,000",
        on.longest_script(frontier.trim, frontier.status().progress.queued - 20_000),
    )

    leases = []
    every_host = on.longest_script(lambda: leases.extend(frontier.lease("worker", hosts, LONG).leases))
    yield "Lease from every host", every_host
    yield "Settle those leases", on.longest_script(finish, frontier, leases, 0.5)
    wait_until(lambda: frontier.host(leases[-1].entry.host).wait == 0, LONG)
    yield "Lease when every host has fallen due", on.longest_script(frontier.lease, "worker", 10_000, LONG)
    yield "Take back 10,000 leases", on.longest_script(frontier.leave, "worker")
    yield "Begin a run after that", on.longest_script(frontier.begin_run, "second", 10**12)
    yield "Status", on.longest_script(frontier.status)
    yield "Write a shared value of 100 MB", on.longest_script(frontier.write, "checkpoint", bytes(10**8))
    yield "Read it", on.longest_script(frontier.read, ["checkpoint"])


@cache
def large_crawl(back_end, urls, hosts, hard):
    """All that is measured on one queue, since a large one takes a while to fill."""
    figures = {}
    with bench(back_end) as on:
        empty, web = on.server and on.memory(), Web(hosts)
        web.fill(on.frontier, urls)
        if on.server:
            figures["queued"] = (on.memory() - empty) / urls
        figures["leasing"] = leasing_time(on, web)
        if hard:
            figures["scripts"] = dict(hard_cases(on, web))
            figures["scripts"]["Destroy the crawl"] = on.longest_script(on.frontier.destroy)
    return figures


def finished_bytes(urls, hosts):
    """Every host has answered. The other keys go through `restore`, which stores them as settling does."""
    with bench("Redis") as on:
        empty, web = on.memory(), Web(hosts)
        web.fill(on.frontier, hosts)
        while leases := on.frontier.lease("worker", 100, LONG).leases:
            finish(on.frontier, leases)
        on.frontier.restore([web.random.getrandbits(63) for _ in range(urls - hosts)])
        return (on.memory() - empty) / urls


def page_costs(on):
    """CPU seconds per page, here and in Redis, for each call of a worker's rounds of 25 pages."""
    web, frontier, costs = Web(500), on.frontier, defaultdict(lambda: [0.0, 0.0])
    web.fill(frontier, 20_000)
    rounds, size = 120, 25

    def spend(name, *arguments):
        result, here, there = on.timed(getattr(frontier, name), *arguments)
        costs[name][0] += here / rounds / size
        costs[name][1] += there / rounds / size
        return result

    written = on.server and on.server.client.info("persistence")["aof_current_size"]
    for number in range(rounds):
        floor = spend("priority_at", 200, 30.0)
        leases = spend("lease", "worker", size, LONG, floor).leases
        assert len(leases) == size
        spend("claim", [(web.random.getrandbits(63), lease.entry.url.encode()) for lease in leases])
        settlements = []
        for lease in leases:
            found = [web.known() for _ in range(22)] + [web.entry(lease.entry.host) for _ in range(3)]
            found.append(web.entry())
            note = web.random.randbytes(1000)
            settlements.append(Settlement(lease, "stored", Contact(latency=0.1), found=found, note=note))
        spend("settle", settlements, Merge.MAX)
        spend("read_log", number * size, 1000)
        scores = [Rescore(*web.random.choice(web.made), web.random.random()) for _ in range(4 * size)]
        spend("rescore", scores, {lease.entry.host: web.random.random() / 100 for lease in leases})
    if on.server:
        written = (on.server.client.info("persistence")["aof_current_size"] - written) / rounds / size
    return costs, written


def memory(urls):
    rows = [
        [
            f"{urls:,} on {hosts:,} hosts",
            f"{large_crawl('Redis', urls, hosts, hosts > 10)['queued']:.0f}",
            f"{finished_bytes(urls, hosts):.1f}",
        ]
        for hosts in (10, urls // 10)
    ]
    print_table(
        [f"URLs of {URL_LENGTH} characters on average", "Bytes per queued URL", "Bytes per finished URL"],
        rows,
    )


def leasing(urls):
    rows = []
    for size, hosts in ((1000, 10), (1000, 100), (urls, 10), (urls, urls // 10)):
        hard = size == urls and hosts > 10
        times = [large_crawl(end, size, hosts, hard and end == "Redis")["leasing"] for end in BACK_ENDS]
        rows.append([f"{size:,} on {hosts:,} hosts", *(f"{seconds * 1000:.2f}" for seconds in times)])
    print_table(["Queued URLs", *(f"{end}, ms to lease 8" for end in BACK_ENDS)], rows)


def scripts(urls):
    longest = large_crawl("Redis", urls, urls // 10, True)["scripts"]
    rows = [[case, f"{seconds * 1000:.1f}"] for case, seconds in longest.items()]
    print_table([f"Call, with {urls:,} URLs on {urls // 10:,} hosts", "Longest script, ms"], rows)


def pages(_):
    with bench("SQLite") as on:
        alone, _ = page_costs(on)
    with bench("Redis", "--appendonly", "yes", "--auto-aof-rewrite-percentage", "0") as on:
        shared, written = page_costs(on)
    costs = {f"`{name}`": (alone[name][0], *shared[name]) for name in alone}
    costs["In all"] = total = tuple(map(sum, zip(*costs.values(), strict=True)))
    rows = [[name, *(f"{seconds * 1e6:.0f}" for seconds in row)] for name, row in costs.items()]
    print_table(["µs per page", "SQLite", "Redis: the worker", "Redis: the server"], rows)
    print(f"One Redis core serves {1 / total[2]:,.0f} pages a second.", end=" ")
    print(f"A page adds {written / 1000:.0f} KB to its AOF and its replication stream.\n")


PARTS = {part.__name__: part for part in (memory, leasing, scripts, pages)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--urls", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    for name in arguments.only:
        PARTS[name](arguments.urls)


if __name__ == "__main__":
    main()
