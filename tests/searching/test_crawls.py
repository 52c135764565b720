"""Crawls with --search."""

import json
from itertools import pairwise
from urllib.parse import parse_qs, urlsplit

import pytest

import scenthound as api
from scenthound.crawl.first_search import first_search
from scenthound.crawl.open import open_crawl
from scenthound.errors import UsageError
from scenthound.options import Options
from scenthound.relevance.topic import Description
from tests.support.commands import crawl
from tests.support.servers import Reply, html
from tests.support.webs import prose

SEARXNG = {"/": '<meta name="generator" content="searxng/2026.1">'}


def asked(path):
    return parse_qs(urlsplit(path).query)["q"][0]


def queries(service):
    return [hit for hit in service.hits if "q=" in hit.path]


def results(urls):
    return json.dumps({"results": [{"url": url, "title": "A page"} for url in urls]})


def test_workers_ask_again_with_learned_words_seldom_and_within_scope(site, redis_url, tmp_path):
    """No link leads to the hives, and only a word that the first pages teach finds them."""
    web, other = site(), site()
    first, hives, roads = ([f"/{prose(kind + str(n), 1)}" for n in range(10)] for kind in "abc")
    for path in first + hives:
        web.pages[path] = html("Honey and wax", "Honey comes with wax. " * 5 + prose(path), roads)
    web.pages |= {path: html("Roads", f"Gravel roads. {prose(path)}") for path in roads}

    def answer(request):
        found = {"honey": first, "honey wax": [*hives, "/private", first[0]]}.get(asked(request.path), [])
        return results([other.url(), *map(web.url, found)])

    service = site({**SEARXNG, "/robots.txt": "User-agent: *\nDisallow: /", "*": answer})
    words = ("--topic", "honey", "--scope", "site", "--deny", "private", "--max-pages", 100)
    shared = ("--workers", 2, "--redis", redis_url, "--search", f"http://ann:secret@{service.host}")
    done = crawl(tmp_path, web.url(first[0]), *words, *shared)
    assert sorted(web.requested()) == sorted(first + hives + roads) and not other.hits
    sent = [asked(hit.path) for hit in queries(service)]
    assert sent[:2] == ["honey", "honey wax"] and len(set(sent)) == len(sent) <= 1 + 4 + 100 // 25
    # A request can be late on a busy machine, and the next one then follows sooner.
    gaps = [later.at - earlier.at for earlier, later in pairwise(queries(service))]
    assert sum(gaps) >= 0.9 * len(gaps)
    assert "and got 10 new URLs" in done.stdout
    assert all("authorization" in hit.headers for hit in service.hits)
    assert "secret" not in (tmp_path / "manifest.json").read_text() + done.stdout + done.stderr


def test_a_local_service_opens_no_address_to_its_results_and_a_later_failure_is_told_once(site, tmp_path):
    inner = site({"/": html("Inner")})
    answers = iter([results([inner.url()])])
    service = site({**SEARXNG, "*": lambda _: next(answers, Reply("", 502))})
    done = crawl(tmp_path, "--topic", "honey: wax, combs, jars", "--search", service.url(), expect=2)
    assert done.stderr == f"scenthound: cannot search with {service.url()}: status 502\n"

    answers = iter([results(inner.url(f"/{number}") for number in range(10))])
    done = crawl(tmp_path, "--topic", "honey: wax, combs, jars", "--search", service.url(), expect=1)
    assert not inner.hits and "private-address" in done.stderr
    assert done.stderr.count("status 502") == 1 and len(queries(service)) == 2 + 1 + 2


def test_a_sites_own_opensearch_is_as_good_as_a_start_url(site, tmp_path):
    web = site({"/bees": html("Honey", f"Honey honey. {prose(1)}")})
    web.pages |= {
        "/": '<link rel="search" type="application/opensearchdescription+xml" href="/os.xml">',
        "/os.xml": '<OpenSearchDescription><Url type="application/rss+xml" template="/find?q={searchTerms}"/>'
        "</OpenSearchDescription>",
        "/find?q=honey": "<rss><channel><item><link>/bees</link></item></channel></rss>",
    }
    found = api.crawl(topic="honey", search=web.url(), out=tmp_path, delay=0, order="bfs", quiet=True)
    assert [page.url for page in found.corpus()] == [web.url("/bees")]
    requests = len(web.hits)
    open_crawl({"out": str(tmp_path), "search": web.url()})  # the same command again
    assert len(web.hits) == requests


@pytest.mark.parametrize(
    ("pages", "message"),
    [
        ({**SEARXNG, "*": Reply("", 403)}, "needs `json` among"),
        ({**SEARXNG, "*": Reply("", 429)}, "too many requests"),
        ({"*": html("A blog")}, "does not show itself to be a SearXNG, a MediaWiki"),
        ({"*": Reply("", 302, {"Location": "/"})}, "redirects without end"),
    ],
)
def test_a_service_that_fails_at_the_start_gets_one_message(site, pages, message):
    with pytest.raises(UsageError, match=message):
        first_search(Options(search=site(pages).url(), topic="honey", delay=0), Description("honey"), [])


def test_without_a_way_to_start_nothing_is_stored(site, tmp_path):
    out, service = tmp_path / "out", site({**SEARXNG, "*": results([])}).url()
    for given, message in [
        ({"topic": "honey"}, "--seeds FILE, or .* --search URL"),
        ({"search": service}, "add --topic or --example"),
        ({"search": service, "topic": "honey"}, "no results in scope for 'honey'"),
    ]:
        with pytest.raises(UsageError, match=message):
            open_crawl(given | {"out": str(out), "delay": 0})
        assert not out.exists()
