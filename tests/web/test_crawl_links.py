"""One crawl of a site with one resource for each misbehaviour of URLs, redirects, charsets and bodies."""

import codecs
import gzip
import json
import time
from types import SimpleNamespace

import pytest

from scenthound.outcomes import Outcome
from scenthound.web.urls import URL_LIMIT
from tests.support.commands import crawl, scenthound
from tests.support.servers import Reply, Site
from tests.web.crawls import page, records, redirect

AS_WRITTEN = ["/guide/", "/i.php?/topic/7/", "/s?print", "/a%2Cb"]
MAX_BYTES = 200_000


def gate(name, otherwise):
    return lambda handler: page(name) if f"{name}=1" in handler.headers.get("Cookie", "") else otherwise


def endless(piece, pause):
    def answer(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<title>Endless</title><p>")
        while True:
            handler.wfile.write(piece)
            time.sleep(pause)

    return answer


def encoded(codec, header="", meta="", mark=b""):
    text = f'<meta charset="{meta}"><title>Собаки идут по следу</title><p>{codec} Охотник спешит за ними'
    return Reply(mark + text.encode(codec), headers={"Content-Type": f"text/html; charset={header}"})


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    home, old, elsewhere = sites = Site(), Site(), Site({"*": page("elsewhere")})
    old.pages["/"] = redirect(home.url("/"), 301)
    linked = {path: page(f"written{number}") for number, path in enumerate(AS_WRITTEN)} | {
        "/moved": redirect("/new/place/", 308),
        "/chain/1": redirect("2", 303),
        "/loop/a": redirect("/loop/b"),
        "/self": redirect("/self"),
        "/no-target": Reply("", 302),
        "/to-ftp": redirect("ftp://127.0.0.1/"),
        "/hops/0": redirect("/hops/1"),
        "/utf8-location": redirect("/café".encode().decode("latin-1")),
        "/latin-location": redirect("/caf\xe9s"),
        "/leaves": redirect(elsewhere.url("/")),
        "/cookie": gate("cookie", redirect("/cookie", **{"Set-Cookie": "cookie=1"})),
        "/members": gate("members", redirect("/door")),
        "/cookie-loop": redirect("/cookie-loop", **{"Set-Cookie": "again=1"}),
        "/session": redirect("/session;jsessionid=A1"),
        "/mark": encoded("utf-8", "koi8-r", "windows-1251", codecs.BOM_UTF8),
        "/header": encoded("koi8-r", "koi8-r", "windows-1251"),
        "/meta": encoded("cp866", "", "ibm866"),
        "/detected": encoded("cp1251"),
        "/flood": endless(b"flood " * 1000, 0),
        "/drip": endless(b"drip ", 0.1),
        "/bomb": Reply(gzip.compress(b"<p>" + b"bomb " * 10**6), headers={"Content-Encoding": "gzip"}),
    }
    port = home.server.server_port
    odd = [
        "\n /one ",
        "/t\nwo",
        "http://[your-site]/",
        f"HTTP://127.1:0{port}/one",
        "/".ljust(URL_LIMIT, "x"),
    ]
    odd += ["/news?utm_source=a", "/news?utm_source=b#top", "/news;jsessionid=1", "/news?PHPSESSID=2"]
    home.pages |= linked | {
        "/": page("home", *linked, *odd),
        "/one": page("one"),
        "/two": page("two"),
        "/news?utm_source=a": page("news"),
        "/new/place/": page("place", "below"),
        "/new/place/below": page("below"),
        "/chain/2": redirect("3#part", 307),
        "/chain/3": page("chained"),
        "/loop/b": redirect("/loop/a"),
        **{f"/hops/{hop}": redirect(f"/hops/{hop + 1}") for hop in range(1, 40)},
        "/caf%C3%A9": page("unicode"),
        "/caf%E9s": page("latin"),
        "/door": redirect("/members", **{"Set-Cookie": "members=1"}),
        "/session;jsessionid=A1": page("session"),
    }
    out = tmp_path_factory.mktemp("links") / "crawl"
    crawl(out, old.url(), "--scope", "site", "--timeout", 3, "--max-bytes", MAX_BYTES)
    found = {url.removeprefix(home.origin): record for url, record in records(out).items()}
    yield SimpleNamespace(out=out, home=home, elsewhere=elsewhere, paths=home.requested(), records=found)
    for one in sites:
        one.close()


def test_urls_are_requested_as_written_and_once(done):
    for path in [*AS_WRITTEN, "/one", "/two"]:
        assert done.paths.count(path) == 1, path
        assert done.records[path].outcome is Outcome.STORED
    assert "/guide" not in done.paths


def test_a_bad_link_is_counted_and_a_long_one_is_named(done):
    home = done.records["/"]
    assert home.bad_links == 1
    assert [link.skipped for link in home.links if link.skipped] == [Outcome.URL_TOO_LONG]


def test_session_ids_and_tracking_make_one_page(done):
    assert [path for path in done.paths if path.startswith("/news")] == ["/news?utm_source=a"]


def test_a_relative_link_resolves_against_the_final_url(done):
    assert done.records["/new/place/below"].depth == 2


@pytest.mark.parametrize(
    ("path", "title"),
    [
        ("/chain/3", "chained"),
        ("/caf%C3%A9", "unicode"),
        ("/caf%E9s", "latin"),
        ("/cookie", "cookie"),
        ("/members", "members"),
        ("/session;jsessionid=A1", "session"),
    ],
)
def test_redirects_lead_to_their_page(done, path, title):
    record = done.records[path]
    assert (record.outcome, record.title, record.depth) == (Outcome.STORED, title, 1)


@pytest.mark.parametrize("path", ["/loop/b", "/self", "/no-target", "/to-ftp", "/hops/20", "/cookie-loop"])
def test_a_redirect_that_leads_nowhere_is_named(done, path):
    assert done.records[path].outcome is Outcome.BAD_REDIRECT
    assert done.paths.count(path) <= 2


def test_only_a_seeds_redirect_widens_the_scope(done):
    assert done.records["/"].depth == 0
    assert not done.elsewhere.hits
    why = json.loads(scenthound("why", done.out, done.elsewhere.url(), "--json").stdout)
    assert why["outcome"] == "out-of-scope"


@pytest.mark.parametrize("path", ["/mark", "/header", "/meta", "/detected"])
def test_the_mark_then_the_header_then_meta_then_detection(done, path):
    assert done.records[path].title == "Собаки идут по следу"


@pytest.mark.parametrize(("path", "cut"), [("/flood", "length"), ("/drip", "time"), ("/bomb", "length")])
def test_time_and_bytes_are_capped_and_the_cut_is_marked(done, path, cut):
    record = done.records[path]
    assert record.truncated == cut
    assert path[1:] in record.text and len(record.text) <= MAX_BYTES
