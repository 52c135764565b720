import os

import pytest

from scenthound.contexts.taxonomy import (
    KeywordLinker,
    add_keywords,
    read_taxonomy,
    remove_category,
    remove_keyword,
    rename_category,
    taxonomy_in_force,
)
from scenthound.errors import UsageError
from tests.contexts.pages import record
from tests.support.servers import html

TREE = {"Tech": ["C#"], "Tech > Web": ["spider", "café"], "Empty": []}


def flat(root):
    return {category.label: category.keywords for category in root.walk() if category.path}


@pytest.mark.parametrize(
    "content",
    [
        "# mine\nTech: C#\n\nTech > Web: spider, café  # two\nEmpty:\n".encode(),
        'Tech\tC#\t\r\ntech>Web\t"spider, café"\r\nEmpty\t\t\r\n\t\t\r\n'.encode("utf-16"),
        "Tech: C#\n  Tech  >  Web : spider;\nTECH > web: Spider, café,\nEmpty:".encode("cp1252"),
    ],
)
def test_the_file_is_read_however_it_was_saved(tmp_path, content):
    (tmp_path / "t").write_bytes(content)
    assert flat(read_taxonomy(tmp_path / "t")) == TREE


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A: b\njust words", "line 2: .*no colon"),
        (": b", "line 1: the category has no name"),
        ("A: b, ???", "no letter or digit"),
        ("# nothing", "names no category"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, content, message):
    (tmp_path / "t").write_text(content)
    with pytest.raises(UsageError, match=message):
        read_taxonomy(tmp_path / "t")


def test_adding_starts_from_the_default_and_keeps_the_users_lines(tmp_path):
    path = tmp_path / "taxonomy.txt"
    default = flat(taxonomy_in_force(path))
    add_keywords(path, "nature>animals", "okapi, Spider")
    assert flat(read_taxonomy(path)) == default | {
        "Nature > Animals": [*default["Nature > Animals"], "okapi"]
    }
    path.write_text("# mine\nA: b")
    add_keywords(path, "A > New", "c\nD: e")
    assert path.read_text() == "# mine\nA: b\nA > New: c D: e\n"


@pytest.mark.parametrize(
    ("category", "keywords"), [("", "a"), ("A", " , "), ("A:B", "c"), ("#A", "b"), ("A", "b # c")]
)
def test_what_would_not_read_back_is_refused(tmp_path, category, keywords):
    with pytest.raises(UsageError):
        add_keywords(tmp_path / "t", category, keywords)
    assert not (tmp_path / "t").exists()


def test_the_crawler_links_keywords_that_are_added_while_it_runs(tmp_path):
    path = tmp_path / "taxonomy.txt"
    path.write_text("A: okapi, forest floor, zebra")
    page = record(
        "/", html("Okapis", "The okapi likes a forest. A floor, a forest, a floor, a zebra, salt, salt.")
    )
    linker = KeywordLinker(path)
    assert linker.keywords_of(page) == ["okapi"]
    add_keywords(path, "A", "salt")
    os.utime(path, (1, 1))
    assert linker.keywords_of(page) == ["okapi", "salt"]
    path.write_text("a slip")
    assert linker.keywords_of(page) == ["okapi", "salt"]


def test_a_bad_line_costs_only_itself(tmp_path):
    (path := tmp_path / "t").write_text("A: b\njust words\nC: d")
    root = taxonomy_in_force(path)
    assert flat(root) == {"A": ["b"], "C": ["d"]}
    assert "line 2" in root.mistakes[0]
    add_keywords(path, "C", "e")
    assert path.read_text() == "A: b\njust words\nC: d\nC: e\n"
    path.write_bytes(b"PK\x03\x04")
    assert "zip archive" in taxonomy_in_force(path).mistakes[0]
    with pytest.raises(UsageError):
        add_keywords(path, "C", "e")


def test_editing_keeps_other_lines_and_comments(tmp_path):
    (path := tmp_path / "t").write_text("# mine\nSciense\ta;b # two\nslip\nsciense>Sky: b\nSciences :c")
    remove_keyword(path, "Sciense", "B")
    assert flat(taxonomy_in_force(path)) == {"Sciense": ["a"], "Sciense > Sky": ["b"], "Sciences": ["c"]}
    rename_category(path, "sciense", "Nature>Science")
    assert (
        path.read_text()
        == "# mine\nNature > Science: a # two\nslip\nNature > Science > Sky: b\nSciences :c\n"
    )
    for label in ("", "A: b", "#A"):
        with pytest.raises(UsageError, match="cannot rename it"):
            rename_category(path, "Nature", label)
    remove_category(path, "Nature")
    assert path.read_text() == "# mine\n# two\nslip\nSciences :c\n"
    for label in ("Nature", ""):
        with pytest.raises(UsageError, match="there is no category"):
            remove_category(path, label)
