"""`scenthound import` as users run it."""

import asyncio
import gzip
import json
import os
import signal
import subprocess
from collections import Counter
from datetime import UTC, datetime

import pytest

import scenthound as api
from scenthound.fetching.fetcher import FetchError
from scenthound.fetching.http import HttpFetcher
from scenthound.options import Options
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.segments import read_records
from scenthound.web.guard import Guard
from tests.conftest import need
from tests.importing.archives import Archive, page
from tests.support.commands import crawl, scenthound
from tests.support.servers import Reply, html, wait_until
from tests.support.webs import prose, started


def imported(out, *words):
    return json.loads(scenthound("import", *words, "--out", out, "--json", "--quiet").stdout)


def records(out):
    with Catalogue([out]) as catalogue:
        return {record.url: record for record in catalogue.records() if record.kind == "page"}


def in_chunks(handler):
    body = gzip.compress(page("chunks", ["/deep"]))
    head = (
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked"
    )
    handler.wfile.write(
        head + b"\r\n\r\n9\r\n%b\r\n%x\r\n%b\r\n0\r\n\r\n" % (body[:9], len(body) - 9, body[9:])
    )


def wget(folder, *words):
    command = [need("wget"), "--no-config", "--no-proxy", "-q", "-r", "-l", "1", "--tries", "1", *words]
    assert subprocess.run(command, cwd=folder, timeout=60).returncode in (0, 8)  # 8 is for error responses


def test_wgets_warc_gives_what_a_live_crawl_gives_and_the_crawl_goes_on_from_it(site, tmp_path):
    links = ["/a", "/copy", "/chunks", "/old", "/lost", "/lost-too", "/missing", "/hidden", "/busy", "/a.png"]
    server = site(
        {
            "/": page("home", links),
            "/a": page("a", ["/deep", "file:///etc/passwd"], "honey " * 9),
            "/copy": page("a", ["/deep", "file:///etc/passwd"], "honey " * 9),
            "/chunks": in_chunks,
            "/old": Reply("", 301, {"Location": "/new"}),
            "/new": page("new", words="gravel"),
            "/missing": Reply("no", 404),
            "/hidden": Reply(page("hidden"), headers={"X-Robots-Tag": "noindex"}),
            "/busy": Reply("later", 503),
            "/a.png": Reply(b"\x89PNG" + bytes(99), headers={"Content-Type": "image/png"}),
            "/deep": page("deep", ["/", "/a"]),
            "/robots.txt": Reply("", 404),
            "*": lambda request: html("Sorry", f"The page {request.path} was not found. Try our search."),
        }
    )
    wget(tmp_path, "--warc-file", "site", "--delete-after", server.url())
    assert b"WARC-Target-URI: <http" in gzip.decompress((tmp_path / "site.warc.gz").read_bytes())
    server.pages["/busy"] = page("busy")
    crawl(tmp_path / "live", server.url(), "--topic", "honey", "--max-depth", 1)
    server.hits.clear()

    out = tmp_path / "out"
    summary = imported(out, tmp_path / "site.warc.gz", "--topic", "honey")
    assert not server.hits
    live, ours = records(tmp_path / "live"), records(out)
    assert ours.pop(server.url("/busy")).outcome == "http-error"
    assert set(live) - set(ours) == {server.url("/busy"), server.url("/a.png")}
    assert Counter(record.outcome for record in ours.values()) == Counter(live[url].outcome for url in ours)
    assert {"copy", "soft-404", "redirect", "noindex", "not-found"} < set(summary["outcomes"])
    for url, record in ours.items():
        assert (record.text, record.terms) == (live[url].text, live[url].terms)
        assert [link.url for link in record.links] == [link.url for link in live[url].links]
    assert ours[server.url("/a")].relevance > 0.5 > ours[server.url("/new")].relevance
    assert [hit.url for hit in api.open(out).search("gravel")] == [server.url("/new")]
    assert api.open(out).status()["state"] == "finished"
    assert any("--allow-private" in command for command in summary["next"])

    # What a file names opens no private address, and allowing them later loses nothing.
    crawl(out, expect=0)
    assert not server.hits
    done = json.loads(crawl(out, "--allow-private", "--max-pages", 3, "--json").stdout)
    assert sorted(server.requested()) == ["/a.png", "/busy", "/deep"]
    assert (done["requested"], done["stored"]) == (3, 2)


def test_wgets_mirror_keeps_its_urls_and_its_links(site, tmp_path):
    pages = {"/docs/": page("docs", ["/deep"]), "/about": page("about"), "/list?page=2": page("list")}
    server = site({"/": page("home", pages), **pages})
    wget(tmp_path, "--adjust-extension", "--convert-links", "--backup-converted", server.url())
    found = api.import_files(tmp_path, out=tmp_path / "out", quiet=True)
    urls = {server.url(path) for path in ("/docs/", "/about.html", "/list?page=2")}
    assert {one.url for one in found.pages()} == {server.url(), *urls}
    assert {link.url for link in records(tmp_path / "out")[server.url()].links} == urls
    assert found.summary.queued == 1


def test_documents_are_judged_updated_and_never_requested(site, tmp_path):
    server, notes, out = site({"/": page("web")}), tmp_path / "notes", tmp_path / "out"
    notes.mkdir()
    (notes / "bees.html").write_bytes(page("bees", ["gone.html", "roads.md", server.url()], "honey " * 9))
    (notes / "roads.md").write_text(f"# Roads\n\ngravel {prose(1)}")
    script = f'<title>App</title><div id="root"></div><script src="{server.url("/app.js")}"></script>'
    (notes / "app.html").write_text(script)
    wet = Archive()
    text = f"Imkerei\nSüßer honey honey honey {prose(2)}".encode()
    wet.record(server.url("/wet"), "conversion", text, content_type="text/plain")
    wet.save(notes / "part.warc.wet.gz")
    assert imported(out, notes, "--scope", "any", "--allow-private")["outcomes"] == {
        "stored": 3,
        "empty-shell": 1,
    }
    assert not server.hits
    found = api.open(out)
    found.judge(topic="honey")
    assert {one.title for one in found.corpus()} == {"Page bees", "Imkerei"}
    assert "Süßer" in records(out)[server.url("/wet")].text

    first, between = Folder(out).manifest().run, datetime.now(UTC)
    (notes / "roads.md").write_text(f"# Roads\n\nasphalt {prose(3)}")
    os.utime(notes / "roads.md", (1e9, 1e9))
    os.utime(notes / "bees.html", (1e9, 1e9))
    again = imported(out, notes)
    assert (again["outcomes"], again["skipped"]) == ({"stored": 1, "unchanged": 1}, {"known": 2})
    for since in (first, between):
        assert f"http://files.invalid{notes}/roads.md" in [change.url for change in found.changes(since)]

    scenthound("nightly", "--out", out, "--delay", 0)
    assert sorted(server.requested()) == ["/", "/wet"]
    local = [one for one in read_records(Folder(out)) if one.host == "files.invalid"]
    assert all(one.run.startswith("import-") for one in local)


def test_the_fetcher_sends_no_proxy_the_path_of_a_local_file(site):
    proxy = site()
    fetcher = HttpFetcher(Options(proxy=proxy.origin), Guard([], True), look_up=lambda _: ["127.0.0.1"])
    with pytest.raises(FetchError, match="imported file"):
        asyncio.run(fetcher.fetch("http://files.invalid/home/notes.html"))
    assert not proxy.hits


def test_a_killed_or_repeated_import_loses_and_doubles_nothing(redis_url, tmp_path):
    archive, out = Archive(), tmp_path / "out"
    urls = [f"http://site{number % 3}.test/{prose(number, 1)}" for number in range(300)]
    for number, url in enumerate(urls):
        archive.response(url, page(url, [urls[number // 2], f"{url}/more"]))
    archive.members[7] = archive.members[7][:-40]
    words = (archive.save(tmp_path / "a.warc.gz"), "--order", "bfs", "--redis", redis_url)
    with started("import", *words, "--out", out) as process:
        wait_until(lambda: any(read_records(Folder(out))))
        process.send_signal(signal.SIGKILL)
    summary = imported(out, *words)
    assert summary["skipped"]["damaged"] == 1 and summary["stored"] > 0
    assert sorted(one.url for one in api.open(out).corpus()) == sorted(urls[:7] + urls[8:])
    assert summary["queued"] == 299 + 1  # each page's own link, and the damaged page

    written = sum(1 for _ in read_records(Folder(out)))
    again = imported(out, *words)
    assert (again["run"], again["stored"], again["skipped"]["known"]) == (summary["run"], 0, 299)
    assert sum(1 for _ in read_records(Folder(out))) == written


def test_an_import_into_a_live_crawl_keeps_its_later_pages_and_its_manners(site, tmp_path):
    server, out, archive = site({"/": page("today")}), tmp_path / "out", Archive()
    server.pages["/robots.txt"] = Reply(
        "User-agent: *\nCrawl-delay: 0.5", headers={"Content-Type": "text/plain"}
    )
    crawl(out, server.url(), "--order", "bfs", "--without", "judging")
    for path in ("/", "/private/1", *(f"/{prose(number, 1)}" for number in range(400))):
        archive.response(server.url(path), page(path))
    # At the host's pace this would outlast the time limit of a command.
    summary = imported(
        out, archive.save(tmp_path / "a.warc.gz"), "--deny", "/private/", "--without", "judging"
    )
    assert (summary["stored"], summary["skipped"]) == (400, {"ruled_out": 1, "known": 1})
    assert records(out)[server.url()].title == "Page today"
    with api.open(out).frontier() as frontier:
        assert frontier.host(server.host).crawl_delay == 0.5


def test_files_without_a_page_leave_no_crawl(tmp_path):
    (tmp_path / "a.warc").write_text("not a WARC file")
    done = scenthound("import", tmp_path / "a.warc", "--out", tmp_path / "out", expect=2)
    assert "no page to import" in done.stderr and "1 damaged in" in done.stderr
    assert not (tmp_path / "out").exists()
