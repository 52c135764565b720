"""`crawl --contexts-only`, judged from the servers' side."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

from scenthound.outcomes import Outcome
from scenthound.records import Kind
from scenthound.store.catalogue import Catalogue
from tests.contexts.pages import MEANINGS, TEXT, add_sitemap, add_tocs, matcher_of, spider_pages, with_home
from tests.support.commands import crawl, exported, scenthound
from tests.support.servers import Reply, html
from tests.support.webs import prose


def gathered(out):
    with Catalogue([out]) as catalogue:
        return {"/" + r.url.split("/", 3)[3]: r for r in catalogue.records() if r.kind is Kind.PAGE}


def tocs_asked(site):
    return [path for path in site.requested() if path.endswith(".TOC")]


def test_with_tocs_and_a_sitemap_no_document_is_downloaded(site, tmp_path, redis_url):
    backend = ["--redis", redis_url, "--name", "tocs"]  # the other tests here have SQLite
    pages = with_home(spider_pages(3))
    web = site(pages)
    add_sitemap(web, pages)
    add_tocs(web, pages)
    # The start URL overtakes a slow sitemap behind an index.
    web.pages["/part.xml"] = replace(web.pages["/map.xml"], delay=0.3)
    web.pages[
        "/map.xml"
    ].body = f"<sitemapindex><sitemap><loc>{web.url('/part.xml')}</loc></sitemap></sitemapindex>"
    crawl(tmp_path, web.url(), "--contexts-only", "--workers", 2, "--host-concurrency", 4, *backend)
    assert sorted(web.requested()) == sorted(set(web.pages) - set(pages) - {"/robots.txt"})
    assert {path: record.outcome for path, record in gathered(tmp_path).items()} == dict.fromkeys(
        pages, Outcome.CONTEXT_ONLY
    )
    with matcher_of(tmp_path) as matcher:
        contexts = {context.name: len(context.keys) for context in matcher.contexts("spider").contexts}
    assert contexts == {"About anim": 3, "About game": 3, "About prog": 3, "About inde": 1}


def test_a_toc_costs_budget_and_a_page_without_one_is_read(site, tmp_path):
    pages = spider_pages(3)
    web = site(pages)
    add_sitemap(web, pages)
    add_tocs(web, set(pages) - {"/game1.html"})
    crawl(tmp_path, web.url("/game0.html"), "--contexts-only", "--max-pages", 4)
    assert len(tocs_asked(web)) == len(gathered(tmp_path)) == 4
    crawl(tmp_path, "--max-pages", 100)
    assert [path for path in web.requested() if path in pages] == ["/game1.html"]
    assert len(gathered(tmp_path)) == len(tocs_asked(web)) == 9


def test_without_a_sitemap_documents_give_the_links_and_tocs_the_contexts(site, tmp_path):
    pages = with_home(spider_pages(1))
    web = site(pages)
    add_tocs(web, set(pages) - {"/"})
    crawl(tmp_path, web.url(), "--contexts-only", "--delay", 0.1, "--workers", 2)
    assert set(Counter(web.requested()).values()) == {1}
    contexts = {path: record.metadata.context for path, record in gathered(tmp_path).items()}
    assert contexts == {
        "/": "",
        "/animal0.html": "About anim",
        "/game0.html": "About game",
        "/program0.html": "About prog",
    }
    assert min(later.at - earlier.at for earlier, later in pairwise(web.hits)) >= 0.1


def test_sites_without_tocs_are_asked_once_and_no_document_is_kept(site, tmp_path):
    pages = with_home(spider_pages())
    pages["/game0.html"] = html("Note", MEANINGS["game"] + " spider", ["/"])
    plain, apologetic, strict = (
        site(pages),
        site({"/a.html": html("A", prose(1), ["/b"]), "*": html("Sorry")}),
        site(),
    )
    strict.pages = {
        "/robots.txt": Reply("User-agent: *\nDisallow: /*.TOC", headers=TEXT),
        "/c": html("C", prose(2)),
    }
    seeds = plain.url("/game0.html"), apologetic.url("/a.html"), strict.url("/c")
    done = crawl(tmp_path, *seeds, "--contexts-only", "--host-concurrency", 4, "--workers", 2)
    assert [tocs_asked(web) for web in (plain, apologetic, strict)] == [["/game0.TOC"], ["/a.TOC"], []]
    assert "not-found" not in done.stdout + done.stderr
    records = gathered(tmp_path)
    assert set(records) >= set(pages)
    assert not any(record.text or record.warc for record in records.values())
    with matcher_of(tmp_path) as matcher:
        context = matcher.context("spider", MEANINGS["animal"])
        assert {record.url for record in matcher.records(context.keys)} == {
            plain.url(f"/animal{number}.html") for number in range(5)
        }


def test_a_night_refreshes_tocs(site, tmp_path):
    pages = spider_pages(1)
    web = site(pages)
    add_sitemap(web, pages)
    add_tocs(web, pages)
    crawl(tmp_path, web.url("/game0.html"), "--contexts-only")
    web.pages["/game0.TOC"] = Reply("Context\tCards", headers=TEXT)
    scenthound("nightly", "--out", tmp_path, "--now", "2099-01-01T00:00:00Z")
    contexts = sorted(row["metadata"]["context"] for row in exported(tmp_path))
    assert contexts == ["About anim", "About prog", "Cards"]
    assert not set(web.requested()) & set(pages)


def test_an_ordinary_crawl_asks_for_no_toc(site, tmp_path):
    web = site(with_home(spider_pages(1)))
    add_tocs(web, list(web.pages))
    crawl(tmp_path, web.url())
    assert (tocs_asked(web), len(exported(tmp_path))) == ([], 4)


def test_only_the_opening_is_read_where_links_are_not_needed(site, tmp_path):
    sent = {}

    def long_page(name, links=()):
        body = f"<title>{name}</title><style>{'p{}' * 9000}</style><h1>{name}</h1>"
        body += f"<p>{'okapi ' * 9}{prose(name, 9000)}"
        body += "".join(f'<a href="{link}">next</a>' for link in links)

        def answer(request):
            part = re.fullmatch(r"bytes=0-(\d+)", request.headers.get("Range", ""))
            sent[name] = int(part[1]) + 1 if part else len(body)
            if not part or name == "ignoring":
                return body
            return Reply(body[: sent[name]], 206, {"Content-Range": f"bytes 0-{part[1]}/{len(body)}"})

        return answer

    listed = site({f"/{name}": long_page(name) for name in ("first", "second", "ignoring")})
    add_sitemap(listed, list(listed.pages))
    linked = site({"/a": long_page("a", ["/b"]), "/b": long_page("b", ["/c"]), "/c": long_page("c")})
    done = crawl(tmp_path, listed.url("/first"), linked.url("/a"), "--contexts-only")
    assert "2 from the opening" in str(done) and "stored in part" not in str(done)
    records = gathered(tmp_path)
    assert {name for name, size in sent.items() if size < 40_000} == {"second", "ignoring"}
    assert {path for path, record in records.items() if record.truncated} == {"/second", "/ignoring"}
    assert len(records) == 6
    assert all("okapi" in record.metadata.keywords for record in records.values())
