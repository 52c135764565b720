"""Exports to URLs, and the Markdown mirror."""

import sys
from pathlib import Path

import fsspec
import pytest

import scenthound
from scenthound.outcomes import Outcome
from scenthound.store.export import page_id
from tests.store.building import key, page, visit, write


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "crawl", *map(page, "abcde"))


def name(page):
    return f"{page_id(key(page))}.md"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("s4://bucket/pages.jsonl", "s4:// is no scheme that fsspec knows"),
        ("S4:/bucket/pages.jsonl", "s4:// is no scheme"),
        ("https://a.test/pages.jsonl", "posts to a webhook"),
        ("s3://", "names no place"),
        ("webdav://a.test/pages.jsonl", "needs a package that is not installed"),
    ],
)
def test_a_url_that_cannot_be_written_is_refused(crawl, command, tmp_path, url, cause):
    assert cause in command("export", crawl, "-o", url, expect=2)
    with pytest.raises(scenthound.UsageError):
        scenthound.open(crawl).export(Path(url) / "more")
    assert list(tmp_path.iterdir()) == [crawl]


def test_without_its_extra_s3_says_what_to_install(crawl, command, monkeypatch):
    monkeypatch.setitem(sys.modules, "s3fs", None)
    monkeypatch.delitem(sys.modules["fsspec.registry"]._registry, "s3", raising=False)
    assert ".[s3]" in command("export", crawl, "-o", "s3://bucket/pages.jsonl", expect=2)


def test_other_urls_get_what_a_path_gets(crawl, command, tmp_path):
    for output in ("a:b.csv", f"file://{tmp_path}/by url/pages.csv", "memory://out/deep/pages.csv"):
        command("export", crawl, "-o", output)
    expected = (tmp_path / "a:b.csv").read_bytes()
    assert (tmp_path / "by url" / "pages.csv").read_bytes() == expected
    assert fsspec.filesystem("memory").cat("out/deep/pages.csv") == expected


def test_a_markdown_folder_mirrors_the_corpus_and_spares_all_else(crawl, command, tmp_path):
    folder, export = tmp_path / "pages", ("--corpus", "--format", "markdown", "-o", "pages")
    command("export", write(tmp_path / "other", page("another crawl's")), *export)
    command("export", crawl, *export)
    assert len(list(folder.iterdir())) == 6
    kept = (folder / name("a")).stat()
    with open(folder / name("c"), "a") as file:
        file.write("My note.\n")
    (folder / name("never")).write_text("---\ntitle: Mine\n---\n")
    (folder / "notes.md").write_bytes((folder / name("b")).read_bytes())
    lines = (folder / name("d")).read_text().splitlines(keepends=True)  # as the first releases wrote it
    (folder / name("d")).write_text("".join(line for line in lines if not line.startswith("checksum")))

    write(crawl, *(visit(gone, Outcome.GONE, 1) for gone in ("b", "c", "never")))
    write(crawl, page("d", night=1, relevance=0.1), page("e", "new words", 1))
    command("export", crawl, *export)
    names = {"notes.md", *map(name, ["a", "c", "e", "never", "another crawl's"])}
    assert {path.name for path in folder.iterdir()} == names
    assert "new words" in (folder / name("e")).read_text()
    assert (folder / name("a")).stat().st_ino == kept.st_ino
