"""A Redis that fills up, restarts or loses a reply, and what the frontier leaves in it."""

import random
from contextlib import closing

import pytest

from scenthound.errors import ScenthoundError
from scenthound.frontier.contract import (
    Entry,
    FrontierFullError,
    FrontierLostError,
    FrontierUnavailableError,
    Merge,
    State,
)
from tests.frontier.deployments import LossyLink
from tests.frontier.steps import LONG, done, drain, entry, keys, lease
from tests.support.servers import free_port, wait_until


@pytest.fixture
def server(own_redis):
    return own_redis("--appendonly", "yes", "--appendfsync", "no")


@pytest.fixture
def link(server):
    with closing(LossyLink(server)) as link:
        yield link


@pytest.fixture
def place(request, server):
    url = request.getfixturevalue("link").url if "link" in request.fixturenames else server.url
    return {"redis": url, "name": "name"}


def after_a_lost_reply(link, number, call, *arguments):
    link.lose_reply(number)
    with pytest.raises(FrontierUnavailableError):
        call(*arguments)
    return call(*arguments)


def test_a_call_whose_reply_was_lost_is_applied_once(frontier, link):
    entries = [entry(key, f"h{key}", 1) for key in range(500)]
    assert after_a_lost_reply(link, 2, frontier.add, entries, Merge.SUM) == 500
    leases = after_a_lost_reply(link, 2, lease, frontier, 200)
    assert (keys(leases), frontier.status().progress.leased) == (list(range(200)), 200)
    settlements = [done(leases[0], found=entries), *(done(one, note=b"n") for one in leases[1:])]
    assert after_a_lost_reply(link, 5, frontier.settle, settlements, Merge.SUM) == [True] * 200
    assert {frontier.find(key, "").entry.score for key in (200, 499)} == {2}
    assert len(frontier.read_log(0, 999)) == 199
    assert after_a_lost_reply(link, 1, frontier.write, "name", b"data", 0) == 1
    assert after_a_lost_reply(link, 1, frontier.tally, [(1, 1)]) == [1]
    assert frontier.tally([(1, 1)]) == [2]
    assert after_a_lost_reply(link, 1, frontier.begin_run, "second", 1)


def test_leases_whose_reply_was_lost_are_not_handed_out_once_they_expired(frontier, link):
    frontier.add([entry(1)])
    [again] = after_a_lost_reply(link, 1, lease, frontier, 1, "w", 0)
    assert again.crashes == 1


def test_a_large_value_that_is_replaced_while_it_is_read_is_read_again(frontier, attach, server):
    frontier.write("name", b"a" * 3_000_000)
    reader = attach(redis=server.client, name="name")
    reader.open()
    execute = server.client.execute_command

    def then_replace_it(*command, **options):
        reply = execute(*command, **options)
        frontier.write("name", b"b" * 3_000_000, expect=1)
        return reply

    server.client.execute_command = then_replace_it
    version, data = reader.read(["name"])["name"]
    assert (version, set(data), len(data)) == (2, {ord("b")}, 3_000_000)


def test_a_restart_from_the_aof_loses_nothing(frontier, server):
    frontier.add([entry(key, score=-key) for key in range(150)])
    [held] = lease(frontier)
    server.kill()
    with pytest.raises(FrontierUnavailableError, match="cannot reach Redis"):
        frontier.settle([done(held)])
    server.start()
    assert frontier.settle([done(held)]) == [True]
    assert drain(frontier) == list(range(1, 150))


def test_an_emptied_redis_has_lost_the_crawl_and_gets_no_stray_keys(frontier, server):
    server.client.flushall()
    with pytest.raises(FrontierLostError, match="no longer has the crawl 'name'"):
        frontier.add([entry(1)])
    assert server.client.dbsize() == 0


def test_a_full_redis_applies_nothing_but_lets_workers_make_room_and_leave(frontier, server):
    frontier.add([entry(1, score=1), entry(2), entry(3, "b", -1)])
    [held] = lease(frontier, 1)
    before = frontier.status().progress
    server.client.config_set("maxmemory", 1)
    with pytest.raises(FrontierFullError, match="out of memory"):
        frontier.settle([done(held, found=[entry(4)])])
    with pytest.raises(FrontierFullError):
        lease(frontier)
    assert frontier.status().progress == before
    assert frontier.trim(1) == 1
    frontier.heartbeat("w", LONG, [held])
    frontier.leave("w")
    frontier.set_state(State.RUNNING)
    server.client.config_set("maxmemory", 0)
    assert drain(frontier) == [1, 2]
    server.client.config_set("maxmemory", 1)
    frontier.destroy()
    assert server.client.dbsize() == 0


def test_a_redis_that_cannot_write_its_aof_is_full(frontier, server):
    server.kill()
    server.command = ["sh", "-c", 'trap "" XFSZ; ulimit -f 200; exec "$@"', "sh", *server.command]
    server.start()
    frontier.write("too much", bytes(500_000))
    wait_until(lambda: server.client.info("persistence")["aof_last_write_status"] == "err")
    with pytest.raises(FrontierFullError, match="cannot write to its disk"):
        frontier.add([entry(1)])
    assert frontier.status().progress.queued == 0


def test_a_master_that_became_a_replica_is_unavailable(frontier, server):
    server.client.replicaof("127.0.0.1", free_port())
    with pytest.raises(FrontierUnavailableError, match="cannot serve just now"):
        frontier.add([entry(1)])
    server.client.replicaof("no", "one")
    assert frontier.add([entry(1)]) == 1


@pytest.mark.parametrize(
    ("policy", "limit", "warned"),
    [("allkeys-lru", "1gb", 1), ("allkeys-lru", 0, 0), ("volatile-lru", "1gb", 0)],
)
def test_a_policy_that_could_evict_the_crawl_gets_one_warning(
    attach, place, server, caplog, policy, limit, warned
):
    server.client.config_set("maxmemory-policy", policy)
    server.client.config_set("maxmemory", limit)
    frontier = attach(**place)
    frontier.open()
    frontier.open("crawl")
    assert caplog.text.count("noeviction") == warned


def test_a_newer_format_is_refused(frontier, server):
    server.client.hincrby("scenthound:{name}:crawl", "format")
    with pytest.raises(ScenthoundError, match="newer Scenthound"):
        frontier.open()


def fill(frontier, urls, hosts):
    draw = random.Random(1)
    entries = [
        Entry(
            draw.getrandbits(63),
            f"h{n % hosts}.test",
            f"https://h{n % hosts}.test/".ljust(70, "x"),
            draw.random(),
        )
        for n in range(urls)
    ]
    frontier.add(entries)
    return [one.key for one in entries]


def test_destroying_removes_every_key_of_the_crawl_and_no_other(frontier, server):
    server.client.set("scenthound:{name2}:crawl", "another's")
    fill(frontier, 1000, 200)
    frontier.claim([(name, b"value") for name in range(200)])
    frontier.tally([(name, 1) for name in range(200)])
    frontier.settle([done(one, note=b"n", block="why") for one in lease(frontier)[:50]])
    frontier.trim(900)
    frontier.write("large", bytes(3_000_000))
    frontier.destroy()
    assert server.client.keys() == [b"scenthound:{name2}:crawl"]


def test_a_new_crawl_inherits_nothing_from_one_that_was_half_destroyed(frontier, link):
    old = fill(frontier, 500, 1)
    link.lose_reply(1)
    with pytest.raises(FrontierUnavailableError):
        frontier.destroy()
    assert (frontier.open(), frontier.open("new")) == (None, "new")
    frontier.begin_run("first", 9)
    frontier.add([entry(key) for key in old[:2]])
    assert drain(frontier) == sorted(old[:2])


def test_urls_stay_within_their_memory_budget(frontier, server):
    def used():
        sizes = server.client.pipeline(transaction=False)
        for key in set(server.client.scan_iter(count=1000)):
            sizes.memory_usage(key, samples=0)
        return sum(sizes.execute())

    urls = fill(frontier, 5000, 500)
    assert used() / len(urls) < 240
    frontier.restore(urls)
    assert used() / len(urls) < 40
