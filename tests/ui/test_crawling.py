"""What the interface has the crawler do."""

import threading

from tests.contexts.pages import MEANINGS, TEXT, add_sitemap, add_tocs, spider_pages, store, text_about
from tests.support.commands import crawl, exported, scenthound
from tests.support.servers import Reply, html, wait_until
from tests.support.webs import ended, prose, started
from tests.ui.serving import serving


def test_documents_are_fetched_on_request_with_no_worker_running(site, tmp_path, redis_url):
    backend = ["--redis", redis_url, "--name", "demand"]  # the other tests here have SQLite
    pages = spider_pages(2)
    web = site(pages)
    add_sitemap(web, pages)
    add_tocs(web, pages)
    crawl(tmp_path, web.url("/game0.html"), "--contexts-only", "--max-pages", 6, *backend)
    web.pages |= {
        "/game1.html": Reply("", 301, {"Location": "/new"}),
        "/new": html("Moved", "here now", ["/next"]),
    }
    del web.pages["/animal0.html"]
    web.hits.clear()
    with serving(tmp_path) as client:
        assert not client.json("/document", url=web.url("/game0.html"))["stored"]
        assert web.requested() == []
        for _ in range(2):
            document = client.fetch(web.url("/game0.html"))
            assert (document["text"], document["toc"]["context"]) == (text_about("game", 0), "About game")
        assert client.fetch(web.url("/game1.html"))["title"] == "Moved"
        assert client.fetch(web.url("/animal0.html"))["outcome"] == "not-found"
        assert "has not come across" in client.post("/fetch", url=web.url("/unknown")).text
    assert web.requested() == ["/game0.html", "/game1.html", "/new", "/animal0.html"]
    assert {page["url"] for page in exported(tmp_path) if page["text"]} == {
        web.url("/game0.html"),
        web.url("/new"),
    }


def test_a_request_keeps_to_robots_txt_and_to_blocks(site, tmp_path):
    other = site({"/": html("Other")})
    web = site({"/": html("Home", "spider", ["/private", other.url()]), "/private": html("Private")})
    web.pages["/robots.txt"] = Reply("User-agent: *\nDisallow: /private", headers=TEXT)
    crawl(tmp_path, web.url(), "--scope", "any", "--max-pages", 1)
    scenthound("block", tmp_path, other.host)
    with serving(tmp_path) as client:
        assert "/fetch" in client.get("/document", url=web.url("/private")).text
        assert client.fetch(web.url("/private"))["outcome"] == "robots-disallowed"
        refusals = {
            web.url("/private"): "robots.txt",
            web.url("/new"): "not come across",
            other.url(): "blocked",
        }
        for url, reason in refusals.items():
            assert reason in client.json("/document", url=url)["refusal"]
            assert "/fetch" not in client.get("/document", url=url).text
        assert "blocked" in client.fetch(other.url())["obstacle"]
    assert "/private" not in web.requested()
    assert other.hits == []


def test_a_running_crawl_is_watched_paused_and_asked_for_a_document(site, tmp_path):
    release = threading.Event()
    slow = site({"/": lambda request: release.wait(120) and html("Slow", prose(1))})
    web = site({"/": html("Home", "spider silk", ["/a", "/missing"]), "/a": html("A", "spider legs")})
    words = [
        "--topic",
        "spider",
        "--contexts-only",
        "--timeout",
        150,
        "--patience",
        0,
        "--delay",
        0,
        "--quiet",
    ]
    with started("crawl", web.url(), slow.url(), "--out", tmp_path, *words) as worker:
        wait_until(lambda: "/missing" in web.requested() and "/a" in web.requested())
        with serving(tmp_path) as client:
            live = wait_until(
                lambda: (page := client.json("/live"))["figures"] and page["figures"]["failures"] and page
            )
            assert (live["state"], len(live["workers"])) == ("running", 1)
            assert live["figures"]["failures"][0]["examples"][0]["url"] == web.url("/missing")
            assert set(live["figures"]["sites"][0]["factors"]) == {"popularity", "freshness", "similarity"}

            client.post("/pause")
            assert client.json("/live")["state"] == "paused"
            assert "Resume" in client.get("/live").text
            client.post("/fetch", url=web.url("/a"))
            assert client.json("/document", url=web.url("/a"))["obstacle"] == "the crawl is paused"
            client.post("/resume")
            wait_until(lambda: client.json("/document", url=web.url("/a"))["stored"])
            assert not (tmp_path / "demand.log").exists()
            release.set()
            ended(worker)
            assert client.json("/live")["state"] == "finished"


def meanings_site(site, elsewhere):
    """Each meaning has a chain of pages. The crawl's own topic is the animal."""
    web = site()
    for meaning in MEANINGS:
        for number in range(16):
            links = [(f"/{meaning}{max(4, number + 1)}", "next")]
            links += [(f"/{meaning}0", "first"), (elsewhere.url(), MEANINGS["game"])]
            web.pages[f"/{meaning}{number}"] = html(meaning, text_about(meaning, number), links)
    return web, [web.url(f"/{meaning}{number}") for meaning in MEANINGS for number in range(4)]


def finished(client, budget):
    def is_so():
        live = client.json("/live")
        return live["state"] == "finished" and live["progress"]["spent"] == budget

    wait_until(is_so, 120)


def test_crawl_more_like_this_extends_the_crawl(site, tmp_path, redis_url):
    backend = ["--redis", redis_url, "--name", "more"]
    elsewhere, release = site({"/": html("Away", text_about("game", 99))}), threading.Event()
    web, seeds = meanings_site(site, elsewhere)
    crawl(tmp_path, *seeds, "--topic", "silk venom", "--scope", "site", "--max-pages", 12, *backend)
    held = web.pages["/game5"]
    web.pages["/game5"] = lambda request: release.wait(120) and held
    web.hits.clear()
    form = {"keyword": "spider", "context": MEANINGS["game"]}
    with serving(tmp_path) as client:
        assert client.post("/crawl-more", **form, pages=3).headers["Location"] == "/live"
        wait_until(lambda: "/game5" in web.requested())
        assert "fetching more like “spider: " in client.get("/").text
        client.post("/crawl-more", **form, pages=4)  # while it runs
        assert client.json("/live")["progress"]["budget"] == 19
        client.post("/pause")
        threading.Timer(2, release.set).start()  # so the page comes while the worker is stopping
    with serving(tmp_path) as client:  # the first server has stopped its worker
        client.post("/resume")
        assert client.json("/live")["ending"]["reason"] == "it was interrupted"
        assert ">Continue</button>" in client.get("/live").text
        client.post("/continue")
        finished(client, 19)
        wait_until(lambda: client.json("/search", q="spider")["total"] == 19)
        assert "no context like" in client.post("/crawl-more", keyword="spider", context="zebra").text
    assert web.requested() == [f"/game{number}" for number in range(4, 11)]
    assert elsewhere.hits == []


def test_more_like_a_context_of_tables_of_contexts_is_its_documents(site, tmp_path):
    web, seeds = meanings_site(site, site())
    crawl(tmp_path, *seeds, "--contexts-only", "--max-pages", 12)
    web.hits.clear()
    with serving(tmp_path) as client:
        client.fetch(web.url("/game0"))
        client.post("/crawl-more", keyword="spider", context=MEANINGS["game"], pages=6)
        finished(client, 18)
    assert sorted(web.requested()) == [f"/game{number}" for number in range(7)]
    assert len([page for page in exported(tmp_path) if page["text"]]) == 7


def test_a_crawl_in_the_folder_more_has_its_own_pages(tmp_path):
    store(store(tmp_path, {}) / "more" / "cards", spider_pages(1))
    with serving(tmp_path) as client:
        assert client.json("/index")["crawls"] == ["cards"]
        wait_until(lambda: client.json("/more/cards/search", q="spider")["total"] == 3)
