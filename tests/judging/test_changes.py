"""A small night on a large crawl judges only what is new. The model is scripted."""

import pytest

from scenthound.judging import changes
from scenthound.judging.judge_crawl import Occasion, judge_crawl
from scenthound.outcomes import Outcome
from scenthound.relevance import judge
from scenthound.store import judgment_draft
from scenthound.store.folder import Folder
from tests.judging.building import night, relevances
from tests.store.building import page

TEXT = "one two three four five six seven eight nine ten"
NAMES = [f"p{n}" for n in range(20)]


@pytest.fixture
def read(tmp_path, model, monkeypatch):
    """The pages that the model reads after a first night, in which it gave them 0.9. Now it says 0.1."""
    monkeypatch.setattr(changes, "BLOCK", 10)
    monkeypatch.setattr(judgment_draft, "_SAMPLE", dict.fromkeys(judgment_draft._SAMPLE, 2))
    night(tmp_path, 0, *(page(name, TEXT) for name in NAMES))
    model.says, titles = dict.fromkeys([*NAMES, "new", "renamed"], 0.1), []

    def noting(pages, *rest, **named):
        return model((titles.append(one.title) or one for one in pages), *rest, **named)

    monkeypatch.setattr(judge, "judge_pages", noting)
    return titles


def low(path):
    return {name for name, relevance in relevances(path).items() if relevance < 0.5}


def test_only_new_and_rewritten_pages_are_judged_and_against_a_sample(tmp_path, read):
    copy = page("copy", outcome=Outcome.COPY, copy_of="http://a.test/p9", relevance=0.0)
    changed = [page("p1", "other words"), page("p2", TEXT, title="renamed"), page("new"), copy]
    night(tmp_path, 1, *changed, page("p3", f"{TEXT} eleven", relevance=0.0))
    assert low(tmp_path) == {"p1", "renamed", "new"}
    assert 3 < len(read) <= 3 + 4


def test_a_night_of_edits_reads_no_page_and_a_users_request_all(tmp_path, read):
    night(tmp_path, 1, page("p3", f"{TEXT} eleven"))
    assert (read, low(tmp_path)) == ([], set())
    judge_crawl([Folder(tmp_path)], Occasion())
    assert low(tmp_path) == set(NAMES)


def test_all_are_judged_once_the_changes_amount_to_half_of_them(tmp_path, read):
    for number in (1, 2, 3):
        assert not low(tmp_path)
        night(tmp_path, number, *(page(name, f"{TEXT} edit{number}") for name in NAMES[:4]))
    assert low(tmp_path) == set(NAMES)


def test_all_are_judged_while_the_same_run_goes_on(tmp_path, read):
    night(tmp_path, 0, page("new"))
    assert low(tmp_path) == {*NAMES, "new"}


def test_all_are_judged_for_another_topic(tmp_path, read):
    manifest = Folder(tmp_path).manifest()
    manifest.topic = {"words": "wasps"}
    Folder(tmp_path).save_manifest(manifest)
    night(tmp_path, 1, page("new"))
    assert low(tmp_path) == {*NAMES, "new"}
