"""The first page, the lists, downloads, changes and starting, as scripts see them."""

import csv
import io
import json
import zipfile
from urllib.request import urlopen

import pytest
from msgspec.structs import replace

from scenthound.api.export import FORMATS
from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.store.folder import Folder, Manifest
from scenthound.ui.download import OFFERED
from tests.contexts.pages import MEANINGS, record, store, text_about
from tests.support.commands import scenthound
from tests.support.servers import html, wait_until
from tests.ui.serving import serving

DAY = 86_400
HOSTS = {"animal": "zoo.test", "game": "cards.zoo.test", "program": "notzoo.test"}


def ended(page, outcome, status):
    return Record(
        page.url, page.key, page.host, outcome, "night", 40.0 * DAY, status=status, detail=str(status)
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Ten pages on each of three sites, a day apart, of which the first two are out. And a night."""
    pages = [
        replace(
            record(f"http://{HOSTS[meaning]}/{n}", html(f"{meaning} {n}", text_about(meaning, n))),
            fetched_at=float(n * DAY),
            relevance=0.1 * n + 0.4 if 1 < n < 7 else 0.55 if n > 6 else 0.1,
            language="de" if (meaning, n) == ("game", 3) else "en",
        )
        for meaning in MEANINGS
        for n in range(10)
    ]
    edited = record(
        pages[0].url, html("animal 0", text_about("animal", 0) + " &lt;b&gt;Added"), "night", 40.0 * DAY
    )
    night = [edited, ended(pages[1], Outcome.GONE, 404), ended(pages[10], Outcome.HTTP_ERROR, 500)]
    path = store(tmp_path_factory.mktemp("corpus"), [*pages, *night])
    Folder(path).save_manifest(
        Manifest("id", 0.0, settings={"topic": "spiders"}, seeds=["http://zoo.test/0"])
    )
    return path


@pytest.fixture(scope="module")
def client(folder):
    with serving(folder) as client:
        yield client


def titles(client, **query):
    return [page["title"] for page in client.json("/pages", **query)["pages"]]


def test_the_first_page_has_the_corpus_its_subtopics_and_the_released_keys(client):
    first = wait_until(lambda: (page := client.json("/index"))["subtopics_complete"] and page)
    assert (first["topic"], first["corpus"], first["stored"]) == ("spiders", 24, 29)
    assert {"pages", "common_keywords", "categories", "crawls"} <= first.keys()
    assert {page["title"][-1] for page in first["best"][:3]} == {"5"}  # a relevance of 1 is a label
    groups = {}
    for subtopic in first["subtopics"]:
        (meaning,) = {title.split()[0] for title in titles(client, subtopic=subtopic["name"])}
        assert set(subtopic["name"].split(", ")) <= {meaning, *MEANINGS[meaning].split()}
        groups[meaning] = subtopic["pages"]
    assert groups == dict.fromkeys(MEANINGS, 8)


def test_a_list_is_by_relevance_and_can_be_narrowed(client):
    listed = [page for number in (1, 2) for page in client.json("/pages", page=number)["pages"]]
    assert len({page["url"] for page in listed}) == 29
    assert [page["relevance"] for page in listed] == sorted(
        (page["relevance"] for page in listed), reverse=True
    )
    assert sorted(titles(client, show="out", site="zoo.test")) == ["animal 0", "game 0", "game 1"]
    assert titles(client, language="DE") == ["game 3"]
    assert titles(client, site="notzoo.test", since="1970-01-03", until="1970-01-04") == [
        "program 3",
        "program 2",
    ]


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/pages.json?since=soon", 400, "since needs a date"),
        ("/pages.json?show=some", 400, "in, out or all"),
        ("/pages.json?run=night", 400, "both the run and an event"),
        ("/pages.json?run=never&event=new", 404, "a run named"),
        ("/pages.json?subtopic=zebras", 404, "no sub-topic"),
        ("/difference.json?url=http://zoo.test/5", 404, "no change of"),
        ("/download?format=doc", 400, "takes one of jsonl"),
    ],
)
def test_a_mistake_gets_its_cause(client, path, status, message):
    for answer in (client.get(path), client.get(path.replace(".json", ""))):
        assert (answer.status, message in answer.text.lower()) == (status, True)


@pytest.mark.parametrize("form", OFFERED)
def test_a_download_holds_what_is_listed(client, form):
    assert OFFERED.keys() >= set(FORMATS) - {"gensim"}
    with urlopen(f"{client.origin}/download?format={form}&language=de") as response:
        assert response.headers.get_filename() == f"pages.{OFFERED[form].ending}"
        content = response.read()
    if form == "parquet":
        from pyarrow.parquet import ParquetFile

        text = str(ParquetFile(io.BytesIO(content)).read()["url"].to_pylist())
    elif form == "gensim":
        text = zipfile.ZipFile(io.BytesIO(content)).read("documents.tsv").decode()
    elif form == "csv":
        text = str(
            [row["id"] and row["url"] for row in csv.DictReader(io.StringIO(content.decode("utf-8-sig")))]
        )
    else:
        text = content.decode()
    assert text.count(".test/") == text.count("http://cards.zoo.test/3") > 0


def test_a_nights_counts_lead_to_its_pages_here_and_in_the_report(client, folder, tmp_path):
    night = client.json("/changes")["runs"][0]
    assert [night[name] for name in ("run", "new", "changed", "gone", "failed")] == ["night", 0, 1, 1, 1]
    listed = [titles(client, run="night", event=event) for event in ("changed", "gone", "failed")]
    assert listed == [["animal 0"], ["animal 1"], ["game 0"]]
    assert client.json("/difference", url="http://zoo.test/0")["difference"]["passages"][-1][-1][0] == "added"
    gone = client.json("/document", url="http://zoo.test/1")
    assert (gone["stored"], gone["gone_in"], gone["text"]) == (False, "night", text_about("animal", 1))

    scenthound("report", folder, "--plots=none", "-o", tmp_path / "report.html")
    section = (tmp_path / "report.html").read_text().partition('<section id="changes">')[2]
    for event in ("changed", "gone", "failed"):
        assert f'href="#run-1-{event}">1<' in section and f'id="run-1-{event}"' in section
    assert "&lt;b&gt;Added</ins>" in section and text_about("animal", 1) in section and "(500)" in section


def test_a_form_leads_back_only_to_this_server(client):
    url = "http://zoo.test/6"
    assert client.post("/answer", {}, url=url, answer="yes").status == 403
    assert client.post("/answer", url=url, answer="maybe").status == 400
    assert client.post("/answer", url="http://zoo.test/none", answer="yes").status == 400
    assert client.post("/answer", url=url, answer="yes", onward="//b.test/").headers["Location"] == "/review"
    assert client.json("/pages", url=url)["pages"][0]["answer"] is True
    assert client.post("/answer", url=url, answer="none", onward="/pages").headers["Location"] == "/pages"
    assert client.post("/start", urls=url).status == 400


def test_starting_needs_the_origin_and_the_token_and_opens_no_private_address_from_afar(tmp_path, site):
    web, token = site({"/": html("Home")}), "a-long-enough-token"
    with serving(tmp_path, "--allow-host=box.test", token=token) as client:
        bearer, origin = {"Authorization": f"Bearer {token}"}, {"Origin": client.origin}
        assert client.post("/start", bearer, urls=web.url()).status == 403
        assert client.post("/start", origin, urls=web.url()).status == 401
        for form, message in [
            ({"urls": web.url()}, "starts no crawl at a loopback address"),
            ({"urls": "--allow-private"}, "URL"),
            ({"urls": " "}, "at least one start URL"),
        ]:
            answer = client.post("/start", bearer | origin, **form)
            assert (answer.status, message in answer.text.partition('role="alert"')[2][:200]) == (400, True)
        assert json.loads(client.get("/index.json", bearer).text)["failure"] == ""
    assert (web.hits, list(tmp_path.iterdir())) == ([], [])
