"""Whole crawls of a small client-rendered site, with and without a browser."""

import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
from warcio.archiveiterator import ArchiveIterator

from scenthound.crawl.fetch_examples import fetch_pages
from scenthound.options import Options
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.rereading import stored_page
from scenthound.web.urls import link_to
from tests.conftest import need
from tests.support.apps import SHOW, data, script, shell, shows
from tests.support.commands import SCENTHOUND, crawl, exported, scenthound
from tests.support.servers import Reply, html, wait_until
from tests.support.webs import prose

SHELL = (
    '<!doctype html><title>App</title><div id="app">Loading...</div>'
    '<noscript>Please enable JavaScript.</noscript><script src="/app.js"></script>'
)
ROUTER = f"""{SHOW} fetch("/api" + (location.hash.slice(1) || location.pathname))
  .then((answer) => answer.ok ? answer.json() : {{title: "Not found", text: "We could not find this page."}})
  .then(show)"""
LINKS = {
    "/": ["/hives", "#/wax", "/static", "/old", "#/missing"],
    "/hives": ["/"],
    "/wax": ["#/", "#/wax#melting"],
    "/new": [],
}


@pytest.fixture(autouse=True)
def chromium():
    return need("chromium")


@pytest.fixture
def app(site):
    """Every page but one is the same shell, which is never modified."""

    def answer(handler):
        if handler.path.startswith("/api"):
            return Reply(status=404)
        if handler.headers.get("If-None-Match"):
            return Reply(status=304)
        return Reply(SHELL, headers={"ETag": '"shell"', "Cache-Control": "no-store"})

    web = site({"*": answer, "/app.js": script(ROUTER), "/old": shell("location = '/new'")})
    web.pages |= {
        "/static": html("Static", prose("static", 60)),
        "/robots.txt": "",
        "/sitemap.xml": Reply(status=404),
    }
    for path, links in LINKS.items():
        web.pages[f"/api{path}"] = data({"title": f"Bees {path}", "text": prose(path, 60), "links": links})
    return web


def summary_of(done):
    return json.loads(done.stdout)


def test_an_app_is_crawled_stored_exported_and_revisited(app, tmp_path):
    first = summary_of(crawl(tmp_path, app.url(), "--json", "--field", "heading=h1"))
    assert first["outcomes"] == {"stored": 5, "redirect": 1, "soft-404": 1}
    assert (first["counters"]["rendered"], first["shells"]) == (5, 0)
    rows = {row["url"].removeprefix(app.origin): row for row in exported(tmp_path)}
    for path, url in {"/": "/", "/hives": "/hives", "/wax": "/#/wax", "/new": "/new"}.items():
        assert rows[url]["text"].startswith(f"Bees {path}\n{prose(path, 60)}")
        assert rows[url]["fields"] == {"heading": f"Bees {path}"}
    assert app.requested().count("/app.js") == 1

    [archive] = tmp_path.glob("segments/*.warc.gz")
    with open(archive, "rb") as file:
        kept = [
            (one.rec_headers, one.content_stream().read())
            for one in ArchiveIterator(file, check_digests="raise")
        ]
    _, (response, as_sent), (conversion, rendered) = [
        one for one in kept if one[0]["WARC-Target-URI"] == app.url("/hives")
    ]
    assert as_sent == SHELL.encode() and prose("/hives", 60).encode() in rendered
    assert (conversion["WARC-Type"], conversion["WARC-Refers-To"]) == (
        "conversion",
        response["WARC-Record-ID"],
    )

    app.pages["/api/wax"] = data({"title": "Bees /wax", "text": prose("changed", 60)})
    night = ["nightly", "--out", tmp_path, "--json", "--revisit-share", 1, "--deny", "old|missing"]
    second = summary_of(scenthound(*night, "--now", "2040-01-01"))
    assert (second["changed"], second["unchanged"]) == (1, 4)
    without = summary_of(scenthound(*night, "--now", "2040-02-01", "--render", "never", expect=1))
    assert (without["changed"], without["unchanged"], without["failed"]) == (0, 1, 4)

    scenthound("prune", tmp_path, "--keep-runs", 1)
    with Catalogue([tmp_path]) as catalogue:
        wax, home = (catalogue.page(link_to(app.url(path)).key) for path in ("/#/wax", "/"))
        assert wax.rendered and prose("changed", 60).encode() in catalogue.body(wax)[0]
        anew = stored_page([Folder(tmp_path)], home, Options())
        assert (anew.text, [link.url for link in anew.links]) == (
            home.text,
            [link.url for link in home.links],
        )


def test_the_summary_counts_shells_and_its_command_reads_them(app, site, tmp_path):
    app.pages["/hives"] = SHELL
    app.pages["/api/hives"] = data({"title": "Hives", "text": prose("hives", 60), "links": ["/static"]})
    flaky = iter([Reply(status=500)])
    app.pages["/app.js"] = lambda _: next(flaky, script(ROUTER))
    done = crawl(tmp_path, app.url("/hives"), "--render", "never", "--max-pages", 2)
    assert "1 shell not rendered" in done.stdout
    assert f"scenthound crawl --out {tmp_path} --render auto" in done.stdout

    again = summary_of(scenthound("crawl", "--out", tmp_path, "--render", "auto", "--json"))
    assert (again["outcomes"], again["requested"], again["shells"]) == ({"stored": 2}, 2, 0)
    assert [row["title"] for row in exported(tmp_path)] == ["Hives", "Static"]


def test_an_example_that_is_a_shell_is_rendered(app):
    [example] = fetch_pages([app.url("/#/wax")], Options(delay=0))
    assert example.url == app.url("/#/wax") and prose("/wax", 60) in example.text and example.terms


def test_a_static_site_starts_no_browser_and_imports_none(site, tmp_path):
    web = site({"/": html("Bees", prose("bees", 60), ["/#/top"]) + "<script>count()</script>"})
    command = [
        sys.executable,
        "-X",
        "importtime",
        *SCENTHOUND[1:],
        "crawl",
        web.url("/#/start"),
        "--delay",
        "0",
    ]
    done = subprocess.run([*command, "--out", tmp_path, "--render", "auto"], capture_output=True, text=True)
    assert done.returncode == 0 and "rendering.renderer" in done.stderr
    assert "playwright" not in done.stderr and "rendering.browser" not in done.stderr
    assert [row["url"] for row in exported(tmp_path)] == [web.url()]


def test_a_browser_that_does_not_start_fails_only_a_crawl_that_asked_for_it(site, tmp_path):
    web, broken = site({"/": shell("")}), tmp_path / "chromium"
    broken.write_text("#!/bin/sh\necho 'libnss3.so is missing' >&2; exit 1")
    broken.chmod(0o755)
    keywords = {"env": os.environ | {"SCENTHOUND_BROWSER": str(broken)}}
    done = crawl(tmp_path / "out", web.url(), **keywords)
    assert "does not start: libnss3.so is missing" in done.stderr and "1 shell not rendered" in done.stdout
    done = crawl(tmp_path / "out", "--render", "auto", expect=1, **keywords)
    assert done.stderr.splitlines()[-1] == f"scenthound: {broken} does not start: libnss3.so is missing"


def test_a_visit_is_one_turn_static_pages_flow_and_no_browser_outlives_a_killed_worker(site, tmp_path):
    code = "fetch('/a').then(() => fetch('/b')).then(() => { %s })"
    paced = site({"/robots.txt": "User-agent: *\nCrawl-delay: 3", "/a": "", "/b": ""})
    paced.pages["/"] = shell(code % shows("Bees", prose("bees", 60), ["/next"]))
    hung = site({"/": shell("fetch('/looping'); setTimeout(() => { while (true); })")})
    plain = site(
        {"*": lambda handler: html("Plain", prose(handler.path, 60), [f"/{prose(handler.path, 2)}"])}
    )
    words = [
        "crawl",
        paced.url(),
        hung.url(),
        plain.url(),
        "--out",
        tmp_path,
        "--delay",
        "0.1",
        "--patience",
        "0",
    ]
    with subprocess.Popen(
        [*SCENTHOUND, *words, "--without", "sitemaps"], stderr=subprocess.DEVNULL
    ) as worker:
        try:
            wait_until(lambda: "/next" in paced.requested() and hung.requested())
            seen = len(plain.hits)
            wait_until(lambda: len(plain.hits) > seen + 2)
            family = psutil.Process(worker.pid).children(recursive=True)
        finally:
            worker.send_signal(signal.SIGKILL)
    at = {hit.path: hit.at for hit in paced.hits}
    assert at["/b"] - at["/a"] < 3 <= at["/next"] - at["/b"]
    assert len(family) > 3
    wait_until(lambda: not any(map(is_alive, family)))


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
