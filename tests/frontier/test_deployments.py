"""Whole crawls over TLS, on a cluster, and through a failover."""

import threading

import pytest

from scenthound.errors import UsageError
from scenthound.frontier.contract import FrontierUnavailableError
from tests.frontier.deployments import certificates, cluster, cut_off, replicate
from tests.frontier.steps import drain, entry
from tests.support.commands import exported, scenthound
from tests.support.servers import wait_until
from tests.support.webs import Web, ended, started


def assert_whole(web, folder):
    assert sorted(row["url"] for row in exported(folder)) == sorted(web.urls)


def test_a_crawl_over_tls(site, own_redis, tmp_path):
    files, port, arguments = certificates(tmp_path)
    own_redis(*arguments, "--tls-auth-clients", "no")
    web, url = Web(site, 20), f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={files.ca}"
    scenthound(*web.command(tmp_path / "out", "--redis", url))
    assert_whole(web, tmp_path / "out")
    assert web.count() == 20


def test_on_a_cluster_each_crawl_lives_on_one_shard(site, own_redis, attach, tmp_path):
    nodes, url = cluster(own_redis)
    name = next(name for name in "abcdef" if nodes[0].client.cluster("KEYSLOT", name) >= 8192)
    web = Web(site, 20)
    scenthound(*web.command(tmp_path, "--redis", url, "--name", name))
    assert_whole(web, tmp_path)
    assert web.count() == 20
    assert [node.client.dbsize() > 0 for node in nodes] == [False, True]
    with pytest.raises(UsageError, match=r"redis\+cluster://"):
        attach(redis=nodes[0].url, name=name).open()
    scenthound("remove", "--redis", url, "--name", name)
    assert nodes[1].client.dbsize() == 0


def test_a_crawl_waits_while_its_slot_moves_to_another_shard(own_redis, attach):
    nodes, url = cluster(own_redis)
    frontier = attach(redis=url, name="name")
    frontier.open("crawl")
    frontier.begin_run("first", 999)
    frontier.add([entry(key) for key in range(100)])
    source, target = sorted(nodes, key=lambda node: -node.client.dbsize())
    slot = source.client.cluster("KEYSLOT", "name")
    source_id, target_id = (node.client.execute_command("CLUSTER", "MYID") for node in (source, target))

    target.client.execute_command("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
    source.client.execute_command("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
    first, *others = sorted(source.client.keys(), key=lambda key: not key.endswith(b":crawl"))
    for keys in ([first], others):
        with pytest.raises(FrontierUnavailableError):
            frontier.add([entry(100)])
        source.client.migrate("127.0.0.1", target.port, keys, 0, 60_000)
    for node in (target, source):
        node.client.execute_command("CLUSTER", "SETSLOT", slot, "NODE", target_id)
    assert frontier.add([entry(100)]) == 1
    assert drain(frontier) == list(range(101))


def gate(web):
    """Makes each of the web's pages wait for a permit of the returned semaphore."""
    permits = threading.Semaphore(0)
    for site in web.sites:
        for path, reply in site.pages.items():
            site.pages[path] = lambda _, reply=reply: permits.acquire(timeout=120) and reply
    return permits


def test_the_settlements_that_a_failover_loses_are_redone(site, own_redis, sentinel, tmp_path):
    master = own_redis()
    replica = replicate(own_redis, master)
    watcher = sentinel(master)
    wait_until(lambda: watcher.client.sentinel_slaves("main"))
    web = Web(site, 80)
    permits = gate(web)

    def finished(server):
        return int(server.client.hget("scenthound:{name}:crawl", "finished") or 0)

    words = ["--redis", f"redis+sentinel://127.0.0.1:{watcher.port}/main", "--name", "name"]
    with started(*web.command(tmp_path, *words, "--timeout", 120, "--lease-time", 5)) as crawl:
        permits.release(20)
        wait_until(lambda: finished(replica) >= 20)
        cut_off(replica, master)
        permits.release(30)
        wait_until(lambda: finished(master) - finished(replica) >= 20)
        master.kill()
        watcher.notice_failures()
        permits.release(1000)
        ended(crawl)

    assert replica.client.info("replication")["role"] == "master"
    assert_whole(web, tmp_path)
    # Those that were in flight, and those of the first lease afterwards: one for each host.
    assert web.count() - len(web.urls) <= 2 * len(web.sites)
