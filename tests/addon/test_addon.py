"""The add-on in other people's projects, run with `scrapy crawl`."""

import json
import signal
import uuid
from collections import Counter
from datetime import date
from functools import partial
from itertools import pairwise

import pytest
import redis

from tests.frontier.deployments import cluster
from tests.support.commands import scenthound
from tests.support.projects import lines, only_error
from tests.support.servers import Reply, free_port, html, wait_until
from tests.support.webs import Web


def all_joined(workers):
    return wait_until(lambda: all("Scenthound: frontier" in worker.output() for worker in workers))


def test_each_part_of_a_request_survives_the_frontier(site, scrapy, tmp_path, redis_url):
    bodies, flaky = [], iter([Reply("", 500), "fine"])
    shop = site(
        {
            "*": "fine",
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/moved": Reply("", 302, {"Location": "/here"}),
            "/flaky": lambda _: next(flaky),
            "/missing": Reply("", 404),
            "/order": lambda request: bodies.append((request.body, request.headers["X-Shop"])) or "fine",
        }
    )
    settings = {"REDIS_URL": redis_url, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    log = scrapy("stock", "shop", "-a", f"url={shop.origin}", "-O", "items.jsonl", **settings).ended()
    items = lines(tmp_path / "items.jsonl")
    seen = Counter(item["seen"] for item in items if "seen" in item)
    assert seen == dict.fromkeys(
        ["/rank/1", "/rank/2", "/rank/3", "/once", "/here", "/flaky", "/lambda"], 1
    ) | {"/twice": 2}
    assert {"seen": "/here", "via": 1} in items
    assert sorted(item["failed"] for item in items if "failed" in item) == ["/missing", "/private"]
    assert {"ordered": repr((True, date(2026, 5, 1), b"\xff\x00", (1, 2)))} in items
    assert bodies == [(b"jars=2", "honey")]
    assert [path for path in shop.requested() if "rank" in path] == ["/rank/3", "/rank/2", "/rank/1"]
    assert "/private" not in shop.requested()
    assert "stay in this worker's memory" in log and "robots.txt is obeyed" in log


def test_three_crawl_spiders_share_one_hosts_delay_and_all_finish(site, scrapy, tmp_path, own_redis):
    web, server, workers = Web(site, 20, hosts=1), own_redis(), []
    first = site(
        {"/": lambda _: all_joined(workers) and html("Slow start", links=[web.seed])}, address="127.0.0.1"
    )
    settings = {"REDIS_URL": server.url, "DOWNLOAD_DELAY": 0.2}
    workers += [
        scrapy("stock", "pages", "-a", f"url={first.url()}", "-O", f"{n}.jsonl", **settings) for n in range(3)
    ]
    assert all("0.2 s after each response" in worker.ended() for worker in workers)
    assert first.requested() == ["/"] and web.requests() == dict.fromkeys(web.urls, 1)
    assert sorted(item["url"] for item in lines(*tmp_path.glob("*.jsonl"))) == sorted(web.urls)
    hits = web.sites[0].hits
    assert min(later.at - earlier.at for earlier, later in pairwise(hits)) >= 0.2
    assert [hit.path for hit in hits].count("/robots.txt") == 1
    assert not server.client.keys(), "without SCHEDULER_PERSIST, the last worker empties the frontier"


def test_without_redis_a_stopped_crawl_is_kept_in_sqlite_until_it_is_flushed(site, scrapy, tmp_path):
    web = Web(site, 60, latency=0.05)
    start = site({"/": html("Start", links=[web.seed])})
    command = "stock", "pages", "-a", f"url={start.url()}"
    stopped = scrapy(*command, SCHEDULER_PERSIST=True)
    wait_until(lambda: web.count() > 5)
    stopped.send_signal(signal.SIGINT)
    stopped.ended()
    scrapy(*command, SCHEDULER_PERSIST=True).ended()
    assert start.requested() == ["/"] and web.requests() == dict.fromkeys(web.urls, 1)
    scrapy(*command, SCHEDULER_PERSIST=True, SCHEDULER_FLUSH_ON_START=True).ended()
    assert web.requests() == dict.fromkeys(web.urls, 2)


def test_a_scrapy_redis_project_loses_nothing_when_a_worker_and_redis_are_killed(site, scrapy, own_redis):
    # On a busy disk, "everysec" lets a killed Redis forget its last settlements, and requests repeat.
    web, server = Web(site, 200, latency=0.1), own_redis("--appendonly", "yes", "--appendfsync", "always")
    workers = [
        scrapy("legacy", "hive", env={"PORT": str(server.port)}, SCENTHOUND_LEASE_TIME=4) for _ in range(2)
    ]
    all_joined(workers)
    server.client.lpush("hive:start_urls", web.seed)
    wait_until(lambda: web.count() > 40)
    workers[0].kill()
    wait_until(lambda: web.count() > 80)
    server.kill()
    wait_until(lambda: "waiting for it" in workers[1].output())
    server.start()
    late = site({"/?jar=1": "late"})
    server.client.lpush(
        "hive:start_urls", json.dumps({"url": late.url(), "jar": "1", "meta": {"tag": "fed"}})
    )
    workers[1].ended()
    items = [json.loads(item) for item in server.client.lrange("hive:items", 0, -1)]
    assert {item["url"] for item in items} == {*web.urls, late.url("/?jar=1")}
    assert {"url": late.url("/?jar=1"), "tag": "fed"} in items
    assert web.count() - len(web.urls) <= 8 + 1, "the killed worker's leases, and the unfiltered start URL"
    assert "finished" in scenthound("status", "--redis", server.url, "--name", "hive").stdout


def test_a_worker_told_to_wait_takes_urls_from_a_set_or_a_sorted_set_until_it_is_stopped(
    site, scrapy, own_redis
):
    home, server = site({"*": "fine"}), own_redis()
    settings = {"REDIS_URL": server.url, "SCENTHOUND_WAIT_FOR_URLS": -1, "SCENTHOUND_PUSH_ITEMS": True}
    worker = scrapy("stock", "pages", "-a", f"url={home.url()}", **settings)
    wait_until(home.requested)
    server.client.sadd("pages:start_urls", home.url("/a"), "no URL")
    wait_until(lambda: "/a" in home.requested() and not server.client.exists("pages:start_urls"))
    server.client.zadd("pages:start_urls", {home.url("/b"): 1})
    wait_until(lambda: "/b" in home.requested())
    scenthound("stop", "--redis", server.url, "--name", "pages")
    assert worker.wait(60) == 0
    assert "Skipped b'no URL'" in worker.output() and home.requested() == ["/", "/a", "/b"]


def test_a_leftover_setting_stops_the_crawl_and_names_its_line(scrapy):
    message = scrapy("legacy", "hive", env={"LEFTOVER": "1"}).ended(expect=1)
    assert message.count("\n") == 1 and "SCHEDULER" in message and "settings.py, line 6" in message
    message = scrapy("stock", "overriding", "-a", "url=http://127.0.0.1:9/").ended(expect=1)
    assert "DUPEFILTER_CLASS" in message and "spiders.py, line 23" in message


def test_with_jobdir_a_stopped_crawl_resumes(site, scrapy, tmp_path, backend):
    web = Web(site, 40, latency=0.05)
    start = site({"/": html("Start", links=[web.seed])})
    settings = {"JOBDIR": tmp_path / "job"}
    if backend:
        settings |= {"REDIS_URL": backend[1], "SCENTHOUND_NAME": backend[3]}
    stopped = scrapy("stock", "pages", "-a", f"url={start.url()}", **settings, CLOSESPIDER_PAGECOUNT=8)
    assert "closespider_pagecount" in stopped.ended() and 0 < web.count() < 40
    scrapy("stock", "pages", "-a", f"url={start.url()}", **settings).ended()
    assert start.requested() == ["/"] and web.requests() == dict.fromkeys(web.urls, 1)


def test_a_redis_spiders_own_spider_idle_is_called_and_it_still_closes(site, scrapy, own_redis):
    home, server = site({"*": "fine"}), own_redis()
    scrapy("legacy", "idler", "-a", f"url={home.origin}", env={"PORT": str(server.port)}).ended()
    assert sorted(home.requested()) == ["/made", "/pushed/1", "/pushed/3"]


def test_a_host_that_asks_for_an_hours_delay_is_blocked_until_the_next_start(site, scrapy, redis_url):
    slow = site({"*": "fine", "/robots.txt": "User-agent: *\nCrawl-delay: 3600"}, address="127.0.0.2")
    other, name = site({"*": "fine"}, address="127.0.0.1"), uuid.uuid4().hex
    command = "stock", "listed", "-a", f"urls={slow.url('/a')} {other.url('/b')}"
    settings = {"REDIS_URL": redis_url, "SCENTHOUND_NAME": name, "SCHEDULER_PERSIST": True}
    assert "asks for 3600 s between requests" in scrapy(*command, **settings).ended()
    assert slow.requested() == [] and other.requested() == ["/b"]
    assert "asks for 3600 s" in scenthound("status", "--redis", redis_url, "--name", name).stdout
    scrapy(*command, **settings, DOWNLOAD_DELAY=3600).ended()
    assert slow.requested() == ["/a"]


def test_a_crawl_delay_is_not_slept_through_sigterm(site, scrapy):
    slow = site({"*": "fine", "/robots.txt": "User-agent: *\nCrawl-delay: 110"})
    worker = scrapy("stock", "listed", "-a", f"urls={slow.url('/a')}")
    wait_until(lambda: slow.hits)
    worker.terminate()
    assert worker.wait(60) == 0 and "Spider closed (shutdown)" in worker.output()
    assert slow.requested() == []


def test_a_second_signal_ends_a_worker_whose_redis_hangs(site, scrapy, own_redis):
    home, server = site({"*": "fine"}), own_redis()
    url = f"{server.url}?socket_timeout=600"
    worker = scrapy("stock", "listed", "-a", f"urls={home.url()}", REDIS_URL=url, SCENTHOUND_WAIT_FOR_URLS=-1)
    wait_until(home.requested)
    server.client.execute_command("CLIENT", "PAUSE", 600_000, "WRITE")
    wait_until(lambda: server.client.info("clients")["blocked_clients"])
    worker.terminate()
    wait_until(lambda: "shutting down gracefully" in worker.output())
    assert worker.poll() is None
    worker.terminate()
    worker.wait(60)


def test_requests_wait_for_a_failing_robots_txt_and_then_reach_their_errbacks(site, scrapy, tmp_path):
    busy = Reply("", 503, {"Retry-After": "0"})
    answers = iter([busy, Reply("", 301, {"Location": "/rules"})])
    rules = "User-agent: *\nDisallow: /private"
    mended = site({"*": "fine", "/robots.txt": lambda _: next(answers), "/rules": rules}, address="127.0.0.1")
    broken = site({"*": "fine", "/robots.txt": busy}, address="127.0.0.2")
    local = site({"*": "fine", "/robots.txt": rules}, address="127.0.0.3")
    allowed = [mended.url("/a"), local.url("/a?local")]
    refused = [mended.url("/private"), local.url("/private?local"), broken.url("/a")]
    refused.append(f"http://127.0.0.4:{free_port()}/")
    urls = " ".join(allowed + refused)
    assert scrapy("stock", "listed", "-a", f"urls={urls}", "-O", "items.jsonl").wait(150) == 0
    items = lines(tmp_path / "items.jsonl")
    assert sorted(item["seen"] for item in items if "seen" in item) == sorted(allowed)
    assert sorted(item["failed"] for item in items if "failed" in item) == sorted(refused)
    assert len(broken.hits) >= 3 and not broken.requested()


def test_a_hosts_fault_is_outlasted_and_a_dead_hosts_requests_reach_their_errbacks(site, scrapy, tmp_path):
    busy = [Reply("", 503)] * 4  # more than RETRY_TIMES allows
    away = site({"/a": lambda _: busy.pop() if busy else "fine"}, address="127.0.0.1")
    dead = site({"*": Reply("", 503), "/robots.txt": ""}, address="127.0.0.2")
    owed = [dead.url(f"/{number}") for number in range(40)]
    command = "stock", "listed", "-a", f"urls={away.url('/a')} {' '.join(owed)}", "-O", "items.jsonl"
    worker = scrapy(*command, SCENTHOUND_RETRY_FOR=3)
    assert worker.wait(150) == 0 and "Parked 127.0.0.2" in worker.output()
    items = lines(tmp_path / "items.jsonl")
    assert [item["seen"] for item in items if "seen" in item] == [away.url("/a")]
    assert sorted(item["failed"] for item in items if "failed" in item) == sorted(owed)
    assert len(dead.requested()) < 15


def test_robots_txt_is_read_under_the_name_in_each_requests_user_agent(site, scrapy):
    rules = "User-agent: MyBot\nDisallow: /a\nUser-agent: OtherBot\nDisallow: /b"
    home = site({"*": "fine", "/robots.txt": rules})
    urls = " ".join(map(home.url, ["/a", "/b", "/a?other", "/b?other"]))
    agent = "Mozilla/5.0 (compatible; MyBot/1.0; +https://a.test/bot)"
    scrapy("stock", "listed", "-a", f"urls={urls}", USER_AGENT=agent).ended()
    assert sorted(hit.path for hit in home.hits) == ["/a?other", "/b", "/robots.txt"]


def test_under_the_documented_acl(site, scrapy, own_redis):
    home, server = site({"*": "fine"}), own_redis()
    allow = partial(server.client.execute_command, "ACL", "SETUSER", "bee")
    allow("on", ">honey", "~scenthound:*", "+@all", "-@dangerous")
    url = server.url.replace("//", "//bee:honey@")
    scrapy("stock", "listed", "-a", f"urls={home.url('/a')}", REDIS_URL=url).ended()
    assert home.requested() == ["/a"] and not server.client.keys()

    server.client.lpush("hive:start_urls", home.url("/b"))
    denied = scrapy("legacy", "hive", REDIS_URL=url)
    denied.wait(150)
    assert "add ~hive:start_urls to its ACL" in only_error(denied.output())
    allow("~hive:start_urls", "~hive:items")
    scrapy("legacy", "hive", REDIS_URL=url).ended()
    assert home.requested() == ["/a", "/b"] and server.client.llen("hive:items") == 1


def test_a_redis_spider_on_a_cluster(site, scrapy, own_redis):
    home, (nodes, url) = site({"*": "fine"}), cluster(own_redis)
    scrapy("legacy", "idler", "-a", f"url={home.origin}", REDIS_URL=url).ended()
    assert sorted(home.requested()) == ["/made", "/pushed/1", "/pushed/3"]
    with redis.RedisCluster("127.0.0.1", nodes[0].port) as client:
        assert client.llen("idler:items") == 3


@pytest.mark.parametrize(
    ("project", "url", "cause"),
    [
        ("legacy", "redis://:secret@127.0.0.1:{port}", "cannot reach Redis"),
        ("legacy", "redis+cluster://:secret@127.0.0.1:{port}", "cannot reach Redis"),
        ("legacy", "redis://bee:secret/@127.0.0.1:{port}", "malformed"),
        ("stock", "redis://127.0.0.1:{port}?colour=red", "malformed"),
        ("stock", "127.0.0.1:{port}", "starts with redis://"),
    ],
)
def test_a_wrong_redis_url_gives_one_line(scrapy, project, url, cause):
    spider = {"legacy": "hive", "stock": "shop"}[project]
    output = scrapy(project, spider, REDIS_URL=url.format(port=free_port())).ended(expect=1)
    assert cause in only_error(output) and "secret" not in output
