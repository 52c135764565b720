import json

import pytest

from tests.contexts.pages import MEANINGS, spider_pages, store
from tests.store.permissions import bound_by_permissions, set_writable
from tests.support.servers import wait_until
from tests.ui.serving import serving

PAGES = [
    ("/index", {}),
    ("/category", {"name": "Nature > Animals"}),
    ("/keyword", {"word": "spider"}),
    ("/document", {"url": "http://a.test/game0.html"}),
    ("/search", {}),
    ("/search", {"q": "spider", "page": 2}),
    ("/live", {}),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return store(tmp_path_factory.mktemp("pages"), spider_pages(25))


@pytest.fixture(scope="module")
def client(folder):
    with serving(folder) as client:
        yield client


def test_every_page_has_a_json_twin_with_pages_or_without(client, tmp_path):
    with serving(store(tmp_path, {})) as empty:
        for server in (client, empty):
            for path, query in PAGES:
                answer = server.get(path, **query)
                assert (answer.status, answer.headers.get_content_type()) == (200, "text/html")
                assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
                assert f'href="{path}.json' in answer.text
                assert server.json(path, **query)
        assert "no pages yet" in empty.get("/").text
        store(tmp_path, spider_pages(1))
        wait_until(lambda: empty.json("/keyword", word="spider")["pages"] == 3)


def test_the_tree_leads_to_a_document(client):
    assert {"keyword": "spider", "pages": 75} in client.json("/category", name="nature>animals")["keywords"]
    contexts = client.json("/keyword", word="spider")["contexts"]
    (name,) = [entry["context"] for entry in contexts if entry["words"][0] in MEANINGS["game"].split()]
    links = [
        link
        for n in (1, 2)
        for link in client.json("/context", keyword="spider", context=name, page=n)["links"]
    ]
    assert sorted(link["url"] for link in links) == sorted(f"http://a.test/game{n}.html" for n in range(25))
    document = client.json("/document", url=links[0]["url"])
    assert document["text"].startswith("The spider")
    assert "solitaire" in document["toc"]["keywords"]
    assert client.json("/search", q="spider", context=name)["total"] == 25
    assert client.json("/search", q="spider", site="b.test")["total"] == 0


def test_an_added_keyword_is_saved_and_linked_to_contexts(client, folder):
    onward = client.post("/keywords", category="Mine > Cards", keywords="solitaire").headers["Location"]
    assert "What do you mean by “solitaire”" in client.get(onward).text
    assert (folder / "taxonomy.txt").read_text().endswith("\nMine > Cards: solitaire\n")
    assert client.json("/category", name="Mine")["categories"][0]["keywords"][0]["pages"] > 20


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/category.json?name=Nope", 404, "no category 'Nope'"),
        ("/keyword.json?word=%2A", 400, "give a keyword"),
        ("/keyword.json?word=spider&page=0", 400, "whole number"),
        ("/context.json?keyword=spider&context=zebra", 404, "no context like"),
        ("/document.json?url=javascript:alert(1)", 400, "no document's URL"),
        ("/search.json?q=spider&until=soon", 400, "until needs a date"),
        ("/more/none/live.json", 404, "no such page"),
        ("/more/%2E%2E/live.json", 404, "no such page"),
        ("/manifest.json", 404, "no such page"),
    ],
)
def test_a_mistake_gets_its_cause(client, path, status, message):
    answer = client.get(path)
    assert answer.status == client.get(path.replace(".json", "")).status == status
    assert message in json.loads(answer.text)["error"]


def test_changes_need_a_same_origin_post_and_pages_a_known_host(client):
    form = {"category": "Foreign", "keywords": "word"}
    assert client.get("/keywords", **form).status == 405
    assert client.post("/keywords", {}, **form).status == 403
    assert client.post("/keywords", {"Origin": "http://other.test"}, **form).status == 403
    assert (
        client.post("/keywords", {"Origin": "http://other.test", "Host": "other.test"}, **form).status == 403
    )
    assert client.get("/category", name="Foreign").status == 404
    assert client.get("/", {"Host": "other.test"}).status == 403


def test_stored_pages_are_shown_without_their_frontier(client):
    live = wait_until(lambda: (page := client.json("/live"))["figures"] and page)
    assert (live["state"], live["figures"]["pages"]) == ("unknown", 75)
    assert "frontier" in client.post("/pause").text


def test_a_read_only_folder_is_browsed_and_followed_but_not_changed(tmp_path):
    set_writable(store(tmp_path, spider_pages(1)), False)
    with serving(tmp_path, prefix=bound_by_permissions()) as client:
        assert [client.get(path, **query).status for path, query in PAGES] == [200] * len(PAGES)
        for path in ("/keywords", "/crawl-more", "/pause"):
            answer = client.post(path, category="Mine", keywords="silk", keyword="spider", context="silk")
            assert (answer.status, "folder is read-only" in answer.text) == (503, True)
        assert client.json("/search", q="spider")["total"] == 3
        set_writable(tmp_path, True)
        store(tmp_path, spider_pages(2))
        wait_until(lambda: client.json("/search", q="spider")["total"] == 6)
    assert not list(tmp_path.glob("catalogue*"))
