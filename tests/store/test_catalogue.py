import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from scenthound.errors import UsageError
from scenthound.outcomes import Outcome
from scenthound.records import Kind
from scenthound.store.catalogue import Catalogue
from scenthound.store.segments import SegmentWriter
from tests.store.building import key, new_folder, page, visit, write
from tests.store.permissions import bound_by_permissions, set_writable


def shown(*paths, **selection):
    with Catalogue(paths) as catalogue:
        return {page.title: (page.text, page.outcome) for page in catalogue.pages(**selection)}


def copy(name, of, night=0):
    return page(name, night=night, outcome=Outcome.COPY, copy_of=f"http://a.test/{of}")


def redirect(name, to, night=0, status=301):
    return visit(name, Outcome.REDIRECT, night, status=status, links=page("", links=[to]).links)


def test_repeats_in_one_folder_or_in_several_count_once(tmp_path):
    one, two = tmp_path / "one", tmp_path / "two"
    write(one, page("a"), page("b"))
    write(one, page("a"), visit("b", Outcome.TIMEOUT, fetched_at=9.0))
    write(two, page("b"), page("c"))
    shutil.copytree(two, tmp_path / "backup")
    with Catalogue([one, two, one, tmp_path / "backup"]) as catalogue:
        assert sorted(page.title for page in catalogue.pages()) == ["a", "b", "c"]
        assert catalogue.outcomes() == catalogue.outcomes("n0") == {"stored": 3}
        assert len(catalogue.history(key("b"))) == 1
        assert catalogue.frequencies().counts == {"some": 3, "words": 3}
        assert catalogue.body(catalogue.page(key("c")))[0].startswith(b"<title>c")
    assert list(shown(one)) == ["b", "a"]


def test_a_write_from_an_earlier_run_does_not_hide_a_later_version(tmp_path):
    write(tmp_path, page("a", "first"))
    write(tmp_path, page("a", "second", night=1))
    write(tmp_path, page("a", "thawed", fetched_at=1e9))
    assert shown(tmp_path)["a"][0] == "second"


@pytest.mark.parametrize(
    ("later", "outcome"),
    [
        (visit("a", Outcome.UNCHANGED, 1), Outcome.STORED),
        (visit("a", Outcome.HTTP_ERROR, 1, status=503), Outcome.STORED),
        (visit("a", Outcome.ROBOTS_DISALLOWED, 1), Outcome.STORED),
        (redirect("a", "login", 1, 302), Outcome.STORED),
        (redirect("a", "new", 1), Outcome.GONE),
        (visit("a", Outcome.GONE, 1), Outcome.GONE),
        (visit("a", Outcome.NOINDEX, 1), None),
    ],
)
def test_what_a_later_visit_means_for_a_page(tmp_path, later, outcome):
    write(tmp_path, page("a", "text"), later)
    assert shown(tmp_path) == ({"a": ("text", outcome)} if outcome else {})
    assert bool(shown(tmp_path, corpus=True)) == (outcome is Outcome.STORED)
    with Catalogue([tmp_path]) as catalogue:
        assert [record.text for record in catalogue.records()] == [
            "text" if outcome is Outcome.STORED else ""
        ]


def test_a_failure_does_not_hide_a_table_of_contexts(tmp_path):
    write(tmp_path, visit("a", Outcome.CONTEXT_ONLY), visit("a", Outcome.TIMEOUT, 1))
    with Catalogue([tmp_path]) as catalogue:
        assert catalogue.record(key("a")).outcome is Outcome.CONTEXT_ONLY


def test_the_corpus_is_live_original_and_relevant(tmp_path):
    pages = [
        page("a"),
        page("off", relevance=0.2),
        copy("twin", "a"),
        page("sorry", outcome=Outcome.SOFT_404),
    ]
    write(tmp_path, *pages, visit("map", Outcome.READ, kind=Kind.SITEMAP))
    assert len(shown(tmp_path)) == 4
    assert list(shown(tmp_path, corpus=True)) == ["a"]
    assert list(shown(tmp_path, corpus=True, min_relevance=0.1)) == ["a", "off"]
    assert "off" not in shown(tmp_path, min_relevance=0.5)


def test_without_a_topic_every_original_is_in_the_corpus(tmp_path):
    new_folder(tmp_path, topic="")
    assert list(shown(write(tmp_path, page("a", relevance=0.0)), corpus=True)) == ["a"]


def test_one_copy_stands_in_while_its_original_is_missing(tmp_path):
    write(tmp_path, copy("b", "a"), copy("c", "a"))
    assert list(shown(tmp_path, corpus=True)) in (["b"], ["c"])
    write(tmp_path, page("a"))
    assert list(shown(tmp_path, corpus=True)) == ["a"]
    write(tmp_path, visit("a", Outcome.GONE, 1))
    assert list(shown(tmp_path, corpus=True)) in (["b"], ["c"])


def test_a_page_that_has_moved_is_the_original_at_its_new_address(tmp_path):
    write(tmp_path, page("old"), copy("twin", "old"))
    write(tmp_path, redirect("old", "hop", 1), redirect("hop", "new", 1), copy("new", "old", 1))
    assert list(shown(tmp_path, corpus=True)) == ["new"]


def test_changes_and_frequencies_follow_a_worker_that_is_writing(tmp_path):
    writer = SegmentWriter(new_folder(tmp_path), "w", "Test")
    with Catalogue([tmp_path]) as catalogue:
        cursor = 0
        for records, changed, counts in (
            ([page("a", "x y"), page("b", "y", links=["a"])], "ab", {"x": 1, "y": 2}),
            ([page("a", "z", 1), visit("b", Outcome.UNCHANGED, 1)], "a", {"y": 1, "z": 1}),
            ([visit("a", Outcome.NOINDEX, 2)], "a", {"y": 1}),
        ):
            for record in records:
                writer.append(record)
            writer.sync()
            assert catalogue.refresh() and not catalogue.refresh()
            changes = list(catalogue.changes(cursor))
            assert [change.key for change in changes] == [key(name) for name in changed]
            assert catalogue.frequencies().counts == counts
            cursor = changes[-1].cursor
        assert [url for url, _ in catalogue.in_links(key("a"))] == ["http://a.test/b"]
        assert [run.name for run in catalogue.runs()] == ["n0", "n1", "n2"]
    writer.close()


def test_readers_at_once_each_see_every_page_once(tmp_path):
    writer = SegmentWriter(new_folder(tmp_path), "w", "Test")

    def read():
        with Catalogue([tmp_path]) as catalogue:
            return [page.title for page in catalogue.pages()]

    with ThreadPoolExecutor(4) as pool:
        readings = []
        for batch in range(12):
            for number in range(50):
                writer.append(page(f"{batch}-{number}"))
            writer.sync()
            readings.append(pool.submit(read))
    for batch, reading in enumerate(readings, 1):
        assert len(set(reading.result())) == len(reading.result()) >= 50 * batch
    writer.close()


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 500])
def test_a_missing_or_damaged_catalogue_is_rebuilt(tmp_path, content):
    before = shown(write(tmp_path, page("a"), page("b"), visit("b", Outcome.GONE, 1)))
    (tmp_path / "catalogue.sqlite").unlink()
    if content is not None:
        (tmp_path / "catalogue.sqlite").write_bytes(content)
    assert shown(tmp_path) == before


def test_derived_indexes_go_when_a_segment_does(tmp_path):
    write(write(tmp_path, page("a")), page("b"))
    with Catalogue([tmp_path]) as catalogue:
        catalogue.db.execute("CREATE VIRTUAL TABLE words USING fts5(text)")
        catalogue.set_fact("cursor", 2)
        max((tmp_path / "segments").glob("*.records")).unlink()
        catalogue.refresh()
        assert [page.title for page in catalogue.pages()] == ["a"]
        assert catalogue.fact("cursor") is None
        assert not catalogue.db.execute("SELECT 1 FROM sqlite_master WHERE name LIKE 'words%'").fetchall()


def test_a_read_only_folder_can_be_read(tmp_path):
    shown(write(tmp_path, page("a")))
    write(tmp_path, page("b"))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    set_writable(tmp_path, False)
    command = [*bound_by_permissions(), sys.executable, "-m", "scenthound", "export", tmp_path]
    assert len(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()) == 2
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_a_folder_without_a_crawl_is_named_and_not_made(tmp_path):
    with pytest.raises(UsageError, match="nothing holds no crawl"):
        Catalogue([write(tmp_path), tmp_path / "nothing"])
    assert not (tmp_path / "nothing").exists()
