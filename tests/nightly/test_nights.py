"""Whole nights, judged from the server's side."""

import json
import subprocess
import sys
from collections import Counter
from zlib import crc32

import pytest

from scenthound.store.catalogue import Catalogue
from scenthound.web.urls import locate
from tests.store.building import archived
from tests.support.commands import crawl, exported, scenthound
from tests.support.servers import Reply, html


def article(name, edition=0, links=(), extra=""):
    words = " ".join(f"{name}{letter}{'x' * edition}" for letter in "abcdefghijklmnopqrst")
    return html(name, f"{words} {extra}", links)


def validated(body):
    """Answers 304 to a request that has its ETag."""
    tag = f'"{crc32(body.encode())}"'
    return lambda request: (
        Reply(status=304) if request.headers["If-None-Match"] == tag else Reply(body, headers={"ETag": tag})
    )


def night(out, day, *words, **keywords):
    now = f"2026-01-{day:02}T03:00:00Z"
    return scenthound("nightly", "--out", out, "--delay", 0, "--now", now, *words, **keywords)


def stored(out, **selection):
    with Catalogue([out]) as catalogue:
        return {page.title: page for page in catalogue.pages(**selection)}


def test_a_night_finds_what_is_new_changed_gone_and_unchanged(site, tmp_path, backend):
    names = ["edited", "clock", "gone", "flaky", "moved"]
    web = site({f"/{name}": validated(article(name)) for name in names})
    web.pages["/"] = validated(article("hub", links=[f"/{name}" for name in names]))
    web.pages["/clock"] = article("clock", extra="<volatile>Sunny</volatile> 12:00:01")
    assert "6 new" in night(tmp_path, 1, web.url(), *backend).stdout

    web.pages |= {
        "/edited": validated(article("edited", 1, ["/fresh"])),
        "/fresh": article("fresh"),
        "/clock": article("clock", extra="<volatile>Heavy rain</volatile> 03:17:44"),
        "/gone": Reply(status=404),
        "/flaky": Reply(status=500),
        "/moved": Reply(status=301, headers={"Location": "/home"}),
        "/home": article("moved"),
    }
    web.hits.clear()
    summary = night(tmp_path, 2, *backend).stdout
    # The hub answered 304, and the pages below it were revisited all the same.
    assert "2 new, 1 changed, 2 gone, 2 unchanged, 1 could not be checked" in summary
    assert {count for path, count in Counter(web.requested()).items() if path != "/flaky"} == {1}
    differences = exported(tmp_path, "--corpus", "--changed-since", "2026-01-01")
    assert {row["url"].removeprefix(web.origin): row["op"] for row in differences} == {
        **dict.fromkeys(["/edited", "/fresh", "/home"], "upsert"),
        **dict.fromkeys(["/gone", "/moved"], "delete"),
    }
    revisits = {entry.fields["WARC-Target-URI"] for entry in archived(tmp_path) if entry.kind == "revisit"}
    assert revisits == {web.url(), web.url("/clock")}

    web.pages |= {"/gone": article("gone"), "/flaky": validated(article("flaky"))}
    assert "1 new, 0 changed, 0 gone, 6 unchanged" in night(tmp_path, 3, *backend).stdout
    assert len(stored(tmp_path, corpus=True)) == 7


def test_workers_share_a_nights_budget_and_a_sitemap_says_where_to_spend_it(site, tmp_path, backend):
    def publish(edits):
        dates = {f"/p{n}": f"2025-12-{n + 1:02}T10:00:00Z" for n in range(20)} | edits
        entries = (
            f"<url><loc>{web.url(p)}</loc><lastmod>{date}</lastmod></url>" for p, date in dates.items()
        )
        web.pages["/map.xml"] = validated(f"<urlset>{''.join(entries)}</urlset>")
        web.pages |= {path: validated(article(path[1:], path in edits)) for path in dates}
        web.hits.clear()

    web = site({"/": article("hub")})
    web.pages["/robots.txt"] = f"Sitemap: {web.url('/map.xml')}"
    publish({})
    crawl(tmp_path, web.url(), "--now", "2026-01-01T03:00:00Z", *backend)
    publish(dict.fromkeys(["/p3", "/p11", "/p17", "/brandnew"], "2026-01-01T18:00:00Z"))
    night(tmp_path, 2, "--max-pages", 5, "--workers", 2, *backend)
    first, *pages = web.requested()
    assert first == "/map.xml" and len(set(pages)) == len(pages) == 5
    assert {"/p3", "/p11", "/p17", "/brandnew"} <= set(pages)
    web.hits.clear()
    night(tmp_path, 2, "--max-pages", 5, *backend)  # a late container
    assert web.requested() == []


@pytest.fixture
def endless(site, tmp_path):
    """A crawl of 10 pages, with many more queued on another host."""
    other = site({"*": lambda request: article(request.path[1:])})
    links = [f"/old{letter}" for letter in "abcdefghi"]
    web = site(
        {"/": validated(article("hub", links=links + [other.url(f"/n{c}") for c in "abcdefghijklmnop"]))}
    )
    web.pages |= {path: validated(article(path[1:])) for path in links}
    seeds = [web.url(path) for path in web.pages]
    night(tmp_path, 1, *seeds, "--scope", "any", "--max-pages", 10, "--order", "bfs", "--deny", "/n.$")
    web.hits.clear()
    return web, other


def test_revisits_get_their_share_even_when_their_host_is_the_slow_one(endless, tmp_path):
    web, other = endless
    night(tmp_path, 2, "--deny", "nothing", "--revisit-share", 0.3, "--delay", 0.05)
    assert (len(web.requested()), len(other.requested())) == (3, 7)


def test_a_full_corpus_is_only_revisited(endless, tmp_path):
    web, other = endless
    summary = night(tmp_path, 2, "--deny", "nothing", "--max-corpus", 12, "--revisit-share", 0.3).stdout
    assert (len(web.requested()), len(other.requested())) == (8, 2)
    assert "reached --max-corpus 12" in summary


def test_a_night_that_is_cut_short_is_closed_by_the_next(site, tmp_path):
    names = [f"p{letter}" for letter in "abcdefgh"]
    web = site({f"/{name}": validated(article(name)) for name in names})
    night(tmp_path, 1, *map(web.url, web.pages))
    web.hits.clear()
    night(tmp_path, 2, "--delay", 1, "--max-time", 1)
    assert len(web.requested()) < 8
    web.hits.clear()
    assert "8 unchanged" in night(tmp_path, 3).stdout
    assert len(web.requested()) == 8


def test_a_night_of_errors_exits_1_and_marks_nothing_gone(site, tmp_path):
    web = site({"/": article("hub", links=["/a"]), "/a": article("a")})
    night(tmp_path, 1, web.url())
    web.pages = dict.fromkeys(web.pages, Reply(status=403))
    night(tmp_path, 2, expect=1)
    assert len(stored(tmp_path, corpus=True)) == 2


def test_scrapy_runs_a_night_and_a_changed_field_is_a_new_version(site, tmp_path):
    web = site({"/": article("hub") + "<footer><b>5</b></footer>"})
    crawl(tmp_path, web.url(), "--field", "price=b")
    web.pages["/"] = article("hub") + "<footer><b>6</b></footer>"
    arguments = [f"-a{word}" for word in ("run=nightly", f"out={tmp_path}")]
    subprocess.run(
        [sys.executable, "-m", "scrapy", "crawl", "focused", *arguments], check=True, capture_output=True
    )
    with Catalogue([tmp_path]) as catalogue:
        versions = catalogue.history(locate(web.url()).key)
    assert [(version.changed, "6" in json.dumps(version.fields)) for version in versions] == [(0, 0), (1, 1)]


def test_a_night_is_planned_from_every_folder_within_reach(site, tmp_path, redis_url):
    web = site({"/": article("hub", links=["/a"]), "/a": article("a")})
    words = ["--redis", redis_url, "--name", tmp_path.name]
    crawl(tmp_path / "one", web.url(), "--now", "2026-01-01", *words)
    web.pages["/a"] = article("a", 1, ["/b"])
    web.pages["/b"] = article("b")
    assert "1 new, 1 changed, 0 gone, 1 unchanged" in night(tmp_path / "two", 2, *words).stdout
    third = night(tmp_path / "one", 3, *words).stdout
    assert "0 new, 0 changed, 0 gone, 3 unchanged" in third
    assert "cannot be read from here" not in third

    (tmp_path / "one").rename(tmp_path / "elsewhere")
    assert "cannot be read from here" in night(tmp_path / "two", 3, *words).stdout
