"""Exporting chunks, and their differences.

Equal means equal in every key of every row: a chunk holds no metadata that moves by itself.
"""

import csv
import dataclasses
import random
import time

import pytest

import scenthound
from scenthound.outcomes import Outcome
from scenthound.store.catalogue import Catalogue
from scenthound.store.chunks import COLUMNS
from scenthound.store.folder import Folder
from scenthound.store.judgments import MODEL, Judging, StoredJudgment, add_file
from tests.extract.documents import prose
from tests.store.building import DAY, article, page, visit, write_articles

NAMES = "abcde"
PLEA = "Our shop has made kites by hand since 1950, and sends them anywhere in the world within a week."


def index(rows):
    assert len({row["id"] for row in rows}) == len(rows)
    return {row["id"]: row for row in rows}


def applied(start, differences):
    kept = dict(start)
    for row in map(dict, index(differences).values()):
        if row.pop("op") == "delete":
            kept.pop(row["id"], None)
        else:
            kept[row["id"]] = row
    return kept


def judge(path, night, relevances):
    """The judging that ends a night. `relevances` is by pages' titles."""
    with Catalogue([path]) as catalogue:
        pages = [page for page in catalogue.pages() if page.title in relevances]
    judging = Judging(time.time_ns(), night * DAY + 60.0, f"n{night}", "", "", len(pages), 0.5, in_run=True)
    found = [StoredJudgment(p.key, p.fetched_at, relevances[p.title], MODEL, {}) for p in pages]
    add_file(Folder(path), judging, found)


def random_night(rng, night, site):
    """Visits to some of the site's pages, which it edits."""
    for name in rng.sample(NAMES, 4):
        sections = list(site.setdefault(name, {"x": prose(name, 9), "y": prose(name, 40)}).items())
        at, new = rng.randint(0, len(sections)), (rng.choice("uvwxyz"), prose(rng.randrange(3), 25))
        sections[at : at + rng.randint(0, 1)] = [new][: rng.randint(0, 1)]
        site[name] = dict(sections)
        copy = {"outcome": Outcome.COPY, "copy_of": f"http://a.test/{NAMES[NAMES.index(name) - 1]}"}
        fields = rng.choice(
            [{}, {}, {"provisional": True}, {"relevance": 0.1}, {"language": "de"}, {"author": f"A{night}"}]
            + [copy, copy | {"precedence": night + 1}] * (name != "a")
        )
        ends = (Outcome.UNCHANGED, Outcome.GONE, Outcome.TIMEOUT, Outcome.NOINDEX, Outcome.CONTEXT_ONLY)
        is_read = rng.random() < 0.7
        yield article(name, site[name], night, **fields) if is_read else visit(name, rng.choice(ends), night)


@pytest.mark.parametrize("seed", range(6))
def test_applying_the_differences_gives_the_full_export_also_after_pruning(tmp_path, rows, command, seed):
    rng, site, exports = random.Random(seed), {}, []
    selection = [["--corpus"], [], ["--corpus", "--language", "und"]][seed % 3]
    export = (tmp_path, "--format", "chunks", "--chunk-size", 150, *selection)
    for night in range(6):
        write_articles(tmp_path, *random_night(rng, night, site))
        judge(tmp_path, night, {name: rng.choice([0.2, 0.7, 0.8]) for name in rng.sample(NAMES, 2)})
        exports.append(index(rows(*export)))
        if night:
            assert applied(exports[-2], rows(*export, "--changed-since", f"n{night - 1}")) == exports[-1]
    assert len({frozenset(export) for export in exports}) > 2
    for first_kept in (0, 3):
        command("prune", tmp_path, "--keep-runs", 6 - first_kept)
        assert index(rows(*export)) == exports[-1]
        for night in range(first_kept, 6):
            differences = rows(*export, "--changed-since", rng.choice([f"n{night}", f"1970-01-0{night + 2}"]))
            assert all(applied(later, differences) == exports[-1] for later in exports[night:])


def test_only_the_sections_that_changed_are_differences(tmp_path, rows):
    old = {"kept": prose(1, 400), "edited": "Old words.", "removed": "Bye.", "last": "The end."}
    new = {"added": "Hello.", "kept": old["kept"], "edited": "New words.", "last": "The end."}
    write_articles(tmp_path, *(article(name, old) for name in ("a", "refetched", "rejudged", "leaves")))
    write_articles(
        tmp_path,
        article("a", new, 1, relevance=0.8, modified_at=5.0),
        article("refetched", old, 1, relevance=0.7),
        visit("rejudged", Outcome.UNCHANGED, 1),
    )
    judge(tmp_path, 1, {"rejudged": 0.6, "leaves": 0.1})
    found = rows(tmp_path, "--format", "chunks", "--corpus", "--changed-since", "n0")
    assert {(row["op"], row["url"].removeprefix("http://a.test/")) for row in found} == {
        *(("upsert", f"a#{anchor}") for anchor in ("added", "edited")),
        *(("delete", f"a#{anchor}") for anchor in ("edited", "removed")),
        *(("delete", f"leaves#{anchor}") for anchor in old),
    }
    assert {tuple(row) for row in found} == {("op", *COLUMNS), ("op", "id", "page_id", "url")}
    changes = list(scenthound.open(tmp_path).chunk_changes("n0", corpus=True))
    assert [(c.op, c.id, c.chunk and c.chunk.text) for c in changes] == [
        (row["op"], row["id"], row.get("text")) for row in found
    ]


def shop(numbers, night=0, seed=0):
    return (
        article(
            f"p{n}", {f"s{n}": prose(f"{n} {seed}", 30), "us": PLEA}, night, fetched_at=night * DAY + n + 1.0
        )
        for n in numbers
    )


@pytest.mark.parametrize("form", ["chunks", "jsonl"])
def test_pruning_and_noindex_leave_a_sites_template_as_it_was(tmp_path, rows, command, form):
    def first():
        return [row["text"] for row in rows(tmp_path, "--format", form) if row["title"] == "p0"]

    write_articles(tmp_path, *shop(range(8)))
    before = first()
    assert before and PLEA not in "".join(before)
    write_articles(tmp_path, *shop(range(1, 7), 1, seed=1), visit("p7", Outcome.NOINDEX, 1))
    assert first() == before
    command("prune", tmp_path, "--keep-runs", 1)
    assert first() == before


def test_a_template_that_shows_later_in_a_run_is_a_difference(tmp_path, rows):
    write_articles(tmp_path, *shop(range(3)))
    before, since = index(rows(tmp_path, "--format", "chunks")), ("--changed-since", "1970-01-01T00:00:03.5")
    write_articles(tmp_path, *shop(range(3, 9)))
    after = index(rows(tmp_path, "--format", "chunks"))
    assert PLEA in str(before) and PLEA not in str(after)
    assert applied(before, rows(tmp_path, "--format", "chunks", *since)) == after
    assert len(rows(tmp_path, *since)) == 9


def test_python_gives_the_same_chunks_and_a_gone_page_has_none(tmp_path, rows):
    dated = article("a", {"x": prose(1, 60)}, published_at=1e9, author="A. Bee")
    write_articles(tmp_path, dated, page("gone"))
    write_articles(tmp_path, visit("gone", Outcome.GONE, 1))
    crawl = scenthound.open(tmp_path)
    chunks, exported = list(crawl.chunks(size=200)), rows(tmp_path, "--format", "chunks", "--chunk-size", 200)
    assert len(chunks) > 1 and chunks == next(crawl.pages()).chunks(200)
    assert chunks[0].published_at.timestamp() == 1e9
    assert [dataclasses.asdict(c) | {"published_at": "2001-09-09T01:46:40Z"} for c in chunks] == exported
    with pytest.raises(scenthound.UsageError, match="at least 100"):
        crawl.chunks(size=5)


def test_a_files_ending_chooses_parquet_or_csv(tmp_path, rows, command):
    from pyarrow.parquet import read_table

    write_articles(tmp_path, article("a", {"x": "One."}))
    write_articles(tmp_path, article("a", {"x": "Two."}, 1))
    export = (tmp_path, "--format", "chunks", "--changed-since", "n0")
    for name in ("a.parquet", "a.csv"):
        command("export", *export, "-o", tmp_path / name)
    expected = [dict.fromkeys(COLUMNS) | row for row in rows(*export)]
    assert read_table(tmp_path / "a.parquet").to_pylist() == expected
    with open(tmp_path / "a.csv", encoding="utf-8-sig", newline="") as file:
        found = [(row["op"], row["text"]) for row in csv.DictReader(file)]
    assert found == [("upsert", "## On x\n\nTwo."), ("delete", "")]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--format", "chunks", "--chunk-size", "0"], "at least 100 characters, not 0"),
        (["--chunk-size", "500"], "is for --format chunks"),
        (["--format", "chunks", "--markdown"], "needs rows of pages"),
    ],
)
def test_mistakes_are_named(tmp_path, command, words, cause):
    assert cause in command("export", write_articles(tmp_path, page("a")), *words, expect=2)
