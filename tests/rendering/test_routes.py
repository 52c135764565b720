"""Routes after a #, and finding a browser. None is started here."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest

from scenthound.extract.reading import read_page
from scenthound.fetching.rendering import installed
from scenthound.fetching.rendering.installed import NoBrowserError, Program, check_rendering, find_browser
from scenthound.options import Options
from scenthound.web.urls import former_link, link_to, locate
from scenthound.web.versions import are_versions

APP = "http://a.test/app"


@pytest.mark.parametrize("fragment", ["", "#", "#top", "#/", "#!", "#!/", "#top#/a"])
def test_other_fragments_name_the_document_itself(fragment):
    assert link_to(APP + fragment) == link_to(APP)


def test_a_route_has_a_key_of_its_own_and_the_documents_key_stays():
    urls = [f"{APP}#/a", f"{APP}#/b", f"{APP}#!a", f"{APP}#/a?page=2", f"{APP}?b#/a", APP]
    assert [link_to(url).url for url in urls] == urls
    assert len({link_to(url).key for url in urls}) == len(urls)
    assert link_to(f"{APP}?utm_source=x#/b%c3%bccher#top").key == link_to(f"{APP}#/bücher").key
    assert locate(f"{APP}#/a") == locate(APP) and former_link(f"{APP}?b#/a") is None
    assert not are_versions(urls[0], urls[1])


def links(markup, rendered=True):
    page = read_page(markup.encode(), f"{APP}#/guide", {"content-type": "text/html"}, rendered=rendered)
    return [link.url.removeprefix("http://a.test") for link in page.links]


def test_only_a_rendered_page_has_links_to_routes():
    markup = '<a href="#/">a</a> <a href="#/b">b</a> <a href="/other#!/c">c</a> <a href="#/guide">d</a>'
    assert links(markup) == ["/app", "/app#/b", "/other#!/c"]
    assert links(markup, rendered=False) == ["/other"]


def test_a_parameter_that_names_a_heading_is_no_other_page():
    others = '<a href="#/api?id=hooks">a</a> <a href="#/?id=top">b</a> <a href="#/api?id=a&v=2">c</a>'
    assert links(f'<h2 id="use"><a href="#/guide?id=use">Use</a></h2>{others}') == [
        "/app#/api",
        "/app",
        "/app#/api?v=2",
    ]
    assert links('<h2 id="5"><a href="#/item?id=5">Five</a></h2>') == ["/app#/item?id=5"]


@pytest.mark.parametrize(
    "markup", ["<p>Redirecting to the new site...</p>", "<main><h1>Hives</h1><hive-list></hive-list></main>"]
)
def test_a_notice_of_a_redirect_and_an_empty_component_are_shells(markup):
    page = read_page(f"{markup}<script>start()</script>".encode(), APP, {"content-type": "text/html"})
    assert page.outcome == "empty-shell"


def test_a_browser_is_the_named_one_else_on_path_else_playwrights_own(tmp_path, monkeypatch):
    monkeypatch.delenv(installed.VARIABLE, raising=False)
    monkeypatch.setattr(installed, "_PROGRAMS", installed._PROGRAMS[:4])
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    check_rendering(Options())
    with pytest.raises(NoBrowserError, match=r"^rendering needs a browser: .* -m playwright install [^\n]*$"):
        check_rendering(Options(render="auto"))

    listed = Path(find_spec("playwright").origin).parent / "driver/package/browsers.json"
    [build] = (one for one in json.loads(listed.read_text())["browsers"] if one["name"] == "chromium")
    (own := tmp_path / f"chromium-{build['revision']}").mkdir()
    (own / "INSTALLATION_COMPLETE").touch()
    assert find_browser(Options()) == Program(None, "chromium")

    for name in ("google-chrome", "mine"):
        (tmp_path / name).touch(0o755)
    assert find_browser(Options()) == Program(str(tmp_path / "google-chrome"))
    assert find_browser(Options(browser="mine")) == Program(str(tmp_path / "mine"))
    with pytest.raises(NoBrowserError, match="--browser nothing is not a program"):
        check_rendering(Options(browser="nothing"))
