"""The formats of search services, and the queries for a topic."""

import json

import pytest

from scenthound.extensions.searching.queries import learned_queries, topic_queries
from scenthound.relevance.topic import Description, Sample
from scenthound.text.terms import count_terms
from scenthound.web.search_services import Described, SearchError, read_results, service_at, service_in

BASE = "http://site.test/w/page"
WIKI = "http://site.test/w/api.php?action=query&generator=search&gsrsearch=b%C3%A4r%20%26%20co&gsrwhat=text"
SEARXNG = "http://site.test/search?q=b%C3%A4r%20%26%20co&format=json"


def description(*urls, name="Site"):
    offers = "".join(f"<Url {url}/>" for url in urls)
    namespace = "http://a9.com/-/spec/opensearch/1.1/"
    content = f"<LongName>{name}</LongName>{offers}"
    return f'<OpenSearchDescription xmlns="{namespace}">{content}</OpenSearchDescription>'


HTML_RESULTS = 'type="text/html" template="http://site.test/search?q={searchTerms}"'


@pytest.mark.parametrize(
    ("page", "query"),
    [
        ('<link rel="EditURI" href="//site.test/w/api.php?action=rsd">', WIKI),
        (description(HTML_RESULTS, 'template="api.php?action=opensearch&amp;search={searchTerms}"'), WIKI),
        (description(HTML_RESULTS, name="SearXNG metasearch"), SEARXNG),
        (
            description(
                HTML_RESULTS,
                'type="application/rss+xml" rel="suggestions" template="/hint?q={searchTerms}"',
                'type="application/rss+xml" method="POST" template="/post?q={searchTerms}"',
                'type="application/atom+xml" indexOffset="0" template="/find/{searchTerms}?from={startIndex}'
                '&amp;page={startPage?}&amp;n={count?}&amp;box={geo:box?}&amp;in={language}"',
            ),
            "http://site.test/find/b%C3%A4r%20%26%20co?from=0&page=1&n=50&box=&in=*",
        ),
    ],
)
def test_a_page_or_a_description_leads_to_the_service(page, query):
    assert service_in(page.encode(), BASE).url_for("bär & co").startswith(query)


def test_a_page_may_name_a_description_and_a_url_keeps_its_parameters():
    link = b'<link rel="search" type="application/opensearchdescription+xml" href="/os.xml">'
    assert service_in(link, BASE) == Described("http://site.test/os.xml")
    assert service_in(b"<p>Nothing", BASE) is None
    url = service_at("http://site.test/api.php?gsrnamespace=4&format=xml").url_for("a")
    assert "gsrnamespace=4" in url and "format=xml" not in url


def test_a_service_that_cannot_be_asked_says_why():
    with pytest.raises(SearchError, match="no RSS or Atom"):
        service_in(description(HTML_RESULTS).encode(), BASE)
    with pytest.raises(SearchError, match=r"needs \{key\}"):
        service_at("http://site.test/?q={searchTerms}&k={key}").url_for("a")


A, B = "http://a.test/", "http://b.test/"
PAGES = [{"title": "B", "index": 2, "fullurl": B}, {"title": "A", "index": 1, "fullurl": A}]
ODD = [{"url": "magnet:?xt=1"}, {"url": "file:///etc/passwd"}, {"url": None}, {"url": f"{A}#top"}]


@pytest.mark.parametrize(
    "answer",
    [
        json.dumps({"results": [{"url": A, "title": "A"}, *ODD, {"url": B, "title": " B\n"}]}),
        json.dumps({"batchcomplete": True, "query": {"pages": PAGES}}),
        json.dumps({"query": {"pages": dict(enumerate(PAGES))}}),
        f"<rss><channel><link>{BASE}</link><item><title>A</title><link>{A}</link></item>"
        f"<item><title>B</title><link>{B}</link></item></channel></rss>",
        f'<feed><entry><title>A</title><link href="{A}"/></entry>'
        f'<entry><title>B</title><link href="{B}"/></entry></feed>',
    ],
)
def test_results_come_in_their_order_with_their_titles(answer):
    assert [(link.url, link.anchor) for link in read_results(answer.encode(), BASE)] == [(A, "A"), (B, "B")]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ('{"error": {"code": "readapidenied", "info": "You need read permission"}}', "read permission"),
        ('{"results": [], "unresponsive_engines": [["bing", "timeout"]]}', "bing: timeout"),
        ('{"results": 3}', "not the JSON"),
        ('{"hits": []}', "not the JSON"),
        ('{"results": [{"url"', "not the JSON"),
        ("<html>Prove that you are human", "neither"),
    ],
)
def test_an_answer_that_is_none_says_why(answer, message):
    with pytest.raises(SearchError, match=message):
        read_results(answer.encode(), BASE)


def test_no_results_are_no_failure():
    assert read_results(b'{"batchcomplete": true}', BASE) == read_results(b'{"results": []}', BASE) == []


def test_queries_widen_and_learned_words_come_with_a_subject():
    birds = Description("birds, their plumage and nests")
    assert topic_queries(birds) == ["birds plumage nests", "birds", "birds plumage", "birds nests"]
    assert learned_queries(Description("cats and dogs"), ["fur", "bark"]) == ["cats fur", "dogs bark"]
    text = "Hives hold bees. Bees make honey, and honey feeds bees in hives. Honey keeps."
    example = Sample("Bees", text, count_terms(f"Bees {text}", "en"))
    assert topic_queries(Description(examples=[example]))[0] == "bees honey hives"
