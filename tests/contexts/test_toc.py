import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenthound.contexts.toc import Toc, parse_toc, reduce_to_toc, toc_of, toc_url
from scenthound.text.tfidf import Frequencies
from tests.contexts.pages import record, spider_pages
from tests.support.commands import scenthound
from tests.support.servers import html

AUGMENTED = """<title>Hounds</title><meta name="context" content="Dogs that hunt by smell">
<meta name="keywords" content="Beagle, Scent trail"><p>A <keyword>bloodhound</keyword> follows a beagle."""


@pytest.mark.parametrize(
    "body",
    [
        b"Context\tCard games\nKeywords\tSpider, Patience\n",
        b"\xef\xbb\xbfCONTEXT\tCard  games\r\n\r\nAuthor\tme\r\nKeywords\tSpider,Patience, spider,\r\n",
        "Context: Card games\nKeyword: Spider\nKeywords    Patience".encode("utf-16"),
        b'Keywords\t"Spider, Patience"\t\nContext\t"Card games"\t\n',
    ],
)
def test_a_toc_file_is_read_however_it_was_saved(body):
    assert parse_toc(body) == Toc("Card games", ["Spider", "Patience"], declared=True)


@pytest.mark.parametrize(
    "body", [b"", b"Not found", b"<html>\nContext\tnone</html>", b"Contextual\tno", b"\0\xff"]
)
def test_other_files_are_no_toc(body):
    assert parse_toc(body) is None


@given(st.text(max_size=400), st.text(max_size=100))
def test_any_page_gives_a_file_that_reads_back_the_same(title, keywords):
    page = record("/", html("x", "words"))
    page.title, page.metadata.keywords = title, [keywords]
    toc = toc_of(page, Frequencies())
    assert parse_toc(toc.as_file(), "text/plain; charset=utf-8") == toc


@pytest.mark.parametrize(
    ("page", "toc"),
    [
        ("/a/b.html", "/a/b.TOC"),
        ("/a.b/c.d.PHP", "/a.b/c.d.TOC"),
        ("/a/", "/a/index.TOC"),
        ("/wiki/St._Louis", "/wiki/St._Louis.TOC"),
    ],
)
def test_the_toc_lies_beside_its_page(page, toc):
    assert toc_url(f"http://a.test:81{page}") == f"http://a.test:81{toc}"


def test_a_page_with_a_query_has_no_toc_file():
    assert toc_url("http://a.test/show.php?id=1") is None


def test_augmented_tags_are_the_toc():
    toc = toc_of(record("/", AUGMENTED), Frequencies())
    assert toc == Toc("Dogs that hunt by smell", ["Beagle", "Scent trail", "bloodhound"], "Hounds", True)


def test_a_toc_is_derived_from_metadata_headings_and_top_terms():
    markup = """<title>Tides</title><meta property="og:description" content="Why the sea rises">
    <script type="application/ld+json">{"@type": "Course", "keywords": ["oceanography"]}</script>
    <h2>Estuaries</h2><p>Harbours flood. Harbours drain. Harbours, said the page, page, page.</p>"""
    toc = toc_of(record("/", markup), Frequencies(100, {"page": 100, "said": 90}))
    assert (toc.context, toc.declared) == ("Why the sea rises", False)
    assert toc.keywords[:3] == ["oceanography", "Course", "tides"]
    assert max(map(toc.keywords.index, ["estuaries", "harbours"])) < toc.keywords.index("page")


def test_a_page_that_is_reduced_keeps_its_toc_and_nothing_else():
    filler = " ".join(f"word{letter}{other}" for letter in "abcdef" for other in "ghijkl")
    page = record("/", html("Silk", f"silk silk webs {filler} zebra", ["/next"]))
    frequencies = Frequencies(10, {"zebra": 10})
    before = toc_of(page, frequencies)
    reduce_to_toc(page, frequencies)
    assert toc_of(page, frequencies) == before
    assert (page.text, page.links, page.terms["silk"]) == ("", [], 3)
    assert "zebra" not in page.terms


def test_the_command_writes_tocs_and_keeps_those_that_were_edited(tmp_path):
    (tmp_path / "dogs").mkdir()
    (tmp_path / "dogs" / "index.html").write_text(AUGMENTED)
    (tmp_path / "secret.html").write_text('<meta name="robots" content="noindex"><p>hidden words')
    for path, markup in spider_pages(1).items():
        (tmp_path / path[1:]).write_text(markup)
    (tmp_path / "game0.TOC").write_text("Context\tMine\n")
    done = json.loads(scenthound("toc", tmp_path, "--json").stdout)
    assert (done["tocs"], done["declared"]) == (3, 1)
    assert sorted(done["skipped"]) == [str(tmp_path / "game0.html"), str(tmp_path / "secret.html")]
    assert (tmp_path / "dogs" / "index.TOC").read_text().splitlines()[:2] == [
        "Context\tDogs that hunt by smell",
        "Keywords\tBeagle, Scent trail, bloodhound",
    ]
    derived = parse_toc((tmp_path / "animal0.TOC").read_bytes())
    assert not derived.declared
    assert "silk" in derived.keywords
    assert (tmp_path / "game0.TOC").read_text() == "Context\tMine\n"
    assert "4 TOC files" in scenthound("toc", tmp_path, "--force").stdout
    assert "Mine" not in (tmp_path / "game0.TOC").read_text()


def test_the_command_names_a_folder_without_pages(tmp_path):
    assert "no HTML files" in scenthound("toc", tmp_path, expect=2).stderr
