"""Several workers on one crawl, and the commands that steer them."""

import json
import time
from contextlib import ExitStack, suppress
from itertools import pairwise
from urllib.request import ProxyHandler, build_opener

from tests.support.commands import exported, scenthound
from tests.support.servers import Reply, free_port, html, wait_until
from tests.support.webs import Web, ended, prose, started, status_of, workers_of


def test_four_workers_request_exactly_the_budget(site, tmp_path, backend):
    web = Web(site, 700, hosts=10, latency=0.05)
    scenthound(*web.command(tmp_path, "--workers", 4, "--max-pages", 500, *backend))
    assert web.count() == len(web.requests()) == len(exported(tmp_path)) == 500
    assert sum(path.stat().st_size > 2000 for path in (tmp_path / "segments").glob("*.warc.gz")) > 1


def test_four_workers_keep_one_hosts_delay_and_read_its_robots_txt_once(site, tmp_path, backend):
    web = Web(site, 25, hosts=1)
    scenthound(*web.command(tmp_path, "--workers", 4, "--delay", 0.2, *backend))
    hits = web.sites[0].hits
    assert web.count() == 25
    assert min(later.at - earlier.at for earlier, later in pairwise(hits)) >= 0.2
    assert [hit.path for hit in hits].count("/robots.txt") == 1


def test_the_same_command_started_three_times_at_once_is_one_crawl(site, tmp_path, backend):
    web = Web(site, 100, latency=0.02)
    with ExitStack() as stack:
        for process in [stack.enter_context(started(*web.command(tmp_path, *backend))) for _ in range(3)]:
            assert "Finished" in ended(process)
    assert web.requests() == dict.fromkeys(web.urls, 1)


def test_workers_join_by_name_wait_for_a_slow_first_page_and_read_as_one(site, tmp_path, redis_url):
    web, other = Web(site, 150, latency=0.05), Web(site, 10)
    first, second, name = tmp_path / "a", tmp_path / "b", ["--redis", redis_url, "--name", tmp_path.name]
    home = web.sites[0].pages[f"/{prose(0, 1)}"]
    web.sites[0].pages[f"/{prose(0, 1)}"] = lambda _: wait_until(lambda: len(workers_of(first)) == 2) and home
    with started(*web.command(first, *name)) as one:
        wait_until(web.count)
        with started("crawl", "--out", second, *name) as two:
            scenthound(*other.command(tmp_path / "other", "--redis", redis_url))
            ended(one), ended(two)
    assert web.requests() == dict.fromkeys(web.urls, 1) and other.count() == 10
    assert json.loads((second / "manifest.json").read_text())["settings"]["topic"] == "honey"
    assert exported(first) and exported(second)
    assert sorted(row["url"] for row in exported(first, second)) == sorted(web.urls)
    assert json.loads(scenthound("status", *name, "--json").stdout)["outcomes"] == {"stored": 150}
    scenthound("remove", *name)
    assert "no crawl named" in scenthound("status", *name, expect=2).stderr
    assert json.loads(scenthound("status", first, second, "--json").stdout)["outcomes"] == {"stored": 150}


def test_a_running_crawl_can_be_paused_seeded_blocked_watched_and_stopped(site, tmp_path, backend):
    web, late, port = Web(site, 900, latency=0.2), site({"/": Reply(html("Late", prose(-1)))}), free_port()
    target = backend or [tmp_path]
    with started(*web.command(tmp_path, "--metrics-port", port, *backend)) as process:
        wait_until(lambda: web.count() > 8)
        scenthound("pause", *target)
        wait_until(lambda: not status_of(tmp_path).progress.leased)
        paused_at, blocked_at = web.count(), len(web.sites[1].hits)
        scenthound("seed", *target, late.url())
        scenthound("block", *target, web.sites[1].host)
        scenthound("status", *target, "--health")
        shown = scenthound("status", *target).stdout
        assert "paused" in shown and "ranker" in shown and "blocked by the user" in shown
        wait_until(lambda: f"scenthound_spent {paused_at}.0" in metrics(port))
        assert f'scenthound_outcomes_total{{outcome="stored"}} {paused_at}.0' in metrics(port)
        assert web.count() == paused_at and not late.hits and process.poll() is None
        scenthound("resume", *target)
        wait_until(lambda: "/" in late.requested() and web.count() > paused_at + 8)
        scenthound("stop", *target)
        assert "`scenthound stop` was run" in ended(process)
    assert len(web.sites[1].hits) == blocked_at
    assert len(exported(tmp_path)) == web.count() + 1
    scenthound("status", *target, "--health", expect=1)


def test_workers_stop_when_their_supervisor_is_killed(site, tmp_path):
    web = Web(site, 900, latency=0.2)
    with started(*web.command(tmp_path, "--workers", 2)) as supervisor:
        wait_until(lambda: web.count() and len(workers_of(tmp_path)) == 2)
        supervisor.kill()
        ended(supervisor, -9)
    assert not workers_of(tmp_path)
    assert len(exported(tmp_path)) == web.count() < 900


def test_the_redis_password_is_neither_stored_nor_shown(site, tmp_path, own_redis, monkeypatch):
    web, server = Web(site, 5), own_redis("--requirepass", "sesame")
    url = server.url.replace("//", "//:sesame@")
    done = scenthound(*web.command(tmp_path, "--redis", url))
    assert not any(b"sesame" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert "sesame" not in done.stdout + done.stderr
    assert "password" in scenthound("crawl", "--out", tmp_path, expect=1).stderr
    monkeypatch.setenv("SCENTHOUND_REDIS_URL", url)
    assert "finished" in scenthound("status", tmp_path).stdout


def metrics(port):
    with (
        suppress(OSError),
        build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics") as response,
    ):
        return response.read().decode()
    time.sleep(0.1)
    return ""
