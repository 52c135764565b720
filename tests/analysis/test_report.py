import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from scenthound.analysis.summary import Summariser
from scenthound.cli.main import main
from scenthound.outcomes import Outcome
from scenthound.store.catalogue import Catalogue
from tests.analysis.webs import record, save, three_domains, url
from tests.support.browsing import chromium
from tests.support.commands import crawl
from tests.support.servers import free_port

MARKUP = "<img src=x><script>document.title='ran'</script>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def report(capsys):
    def run(*words):
        assert main(["report", *map(str, words), "--json"]) == 0
        written = json.loads(capsys.readouterr().out)
        return Path(written["report"]), [Path(plot) for plot in written["plots"]]

    return run


def opened(browser, path):
    """The page, once it has shown that it needs no other file and fits a phone and a desk."""
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert requests == [path.as_uri()]
    for width in (340, 1300):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    return page


def tiny():
    hub = record("q", "cats purring", "a copy missing shop", title=MARKUP + "x" * 300, relevance=0.9)
    hub.links[-1].skipped = Outcome.OUT_OF_SCOPE
    return [
        hub,
        record("missing", outcome=Outcome.NOT_FOUND, status=404, detail=MARKUP, depth=1),
        record("a", "cats", relevance=0.6, depth=1, source_similarity=0.5),
        record("copy", "cats", outcome=Outcome.COPY, copy_of=url("a"), relevance=0.6, depth=1),
        record("private", outcome=Outcome.ROBOTS_DISALLOWED, status=0),
    ]


def test_a_full_report_has_every_part_and_the_papers_four_figures(report, browser, tmp_path):
    folder = three_domains(tmp_path)
    path, plots = report(folder, "--labels", folder / "labels.csv")
    assert [plot.stem for plot in plots] == [
        "harvest",
        "depths",
        "similarity",
        "domains",
        "parameters",
        "lambda",
    ]
    assert all(ElementTree.parse(plot).getroot().tag.endswith("svg") for plot in plots)
    page = opened(browser, path)
    assert page.locator("figure svg").count() == 6
    assert page.locator(".tiles strong").all_inner_texts() == ["450", "90", "3", "0"]
    assert page.locator("#sites tbody tr").count() == 3
    assert page.locator(".finding").all_inner_texts() == ["Supported:"] * 3
    assert page.locator(".terms li").count() == 30


def test_a_tiny_report_shows_failures_and_keeps_text_as_text(report, browser, tmp_path):
    folder = save(tmp_path / "crawl", tiny(), "q", topic=MARKUP)
    path, plots = report(folder, "--out", tmp_path / "out.html", "--plots", "png")
    assert plots and all(plot.read_bytes().startswith(b"\x89PNG") for plot in plots)
    page = opened(browser, path)
    assert page.locator("img, script").count() == 0
    assert page.inner_text("h1") == MARKUP
    page.get_by_text("not-found").click()
    assert f"{url('missing')} {MARKUP}" in page.inner_text("#outcomes")
    assert "scenthound crawl --study" in page.inner_text("#decay")


def test_an_empty_report_says_that_there_are_no_pages(report, browser, tmp_path):
    path, plots = report(save(tmp_path, [], "q"))
    assert not plots
    assert "stored no pages" in opened(browser, path).inner_text("main")


def test_the_report_of_a_crawl_that_reached_no_host_names_the_cause(report, browser, tmp_path):
    host = f"127.0.0.1:{free_port()}"
    crawl(tmp_path, f"http://{host}/", expect=1)
    outcomes = opened(browser, report(tmp_path)[0]).inner_text("#outcomes")
    assert f"{host}\nconnection-error" in outcomes


def test_the_summary_follows_a_growing_crawl(tmp_path):
    summariser = Summariser()
    with Catalogue([save(tmp_path, tiny()[:2], "q")]) as catalogue:
        assert summariser.summarise(catalogue).harvest == [(0, 0), (1, 1), (2, 1)]
        save(tmp_path, tiny()[2:], "q", worker="second")
        catalogue.refresh()
        summary = summariser.summarise(catalogue)
    assert (summary.requested, summary.pages, summary.relevant, summary.harvest[-1]) == (4, 3, 2, (4, 2))
    assert [(ending.outcome, ending.count) for ending in summary.failures] == [("not-found", 1)]
    assert [(ending.outcome, ending.count) for ending in summary.not_followed] == [("out-of-scope", 1)]
    assert [page.url for page in summary.top_pages] == [url("q"), url("a")]
