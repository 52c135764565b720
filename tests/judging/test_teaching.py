"""Answers from scripts and from Python, with the real model."""

import csv
import json
import os
import shutil

import pytest

import scenthound
from scenthound.judging import quick, sitting
from scenthound.judging.sitting import Sitting
from scenthound.outcomes import Outcome
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.judgments import LOCK, latest_judging
from tests.judging.building import night, relevances
from tests.judging.taught import jaguars, pages, sections, url
from tests.store import building
from tests.store.building import page, visit

CATS, CARS = ([url(name, number) for number in range(10)] for name in ("cats", "cars"))


@pytest.fixture(scope="module")
def untaught(tmp_path_factory):
    return jaguars(tmp_path_factory.mktemp("jaguars"))


@pytest.fixture
def out(untaught, tmp_path):
    return shutil.copytree(untaught, tmp_path / "crawl")


@pytest.fixture
def crawl(out):
    return scenthound.open(out)


def said(crawl):
    return {row["url"]: (row["label"], row["by"]) for row in crawl.answers()}


def test_a_few_answers_to_its_questions_make_the_corpus_right(crawl):
    assert sections(crawl.corpus()) == {"cats": 10, "cars": 10}
    asked = []
    for _ in range(4):
        questions = crawl.questions(2)
        asked += [one.url for one in questions]
        yes = [one.url for one in questions if one.url in CATS]
        taught = crawl.teach(yes, [one.url for one in questions if one.url not in CATS])
    assert sections(crawl.corpus()) == {"cats": 10} and len(set(asked)) == 8
    assert (taught.changed, taught.yes + taught.no, taught.corpus, taught.pages) == (2, 8, 10, 30)


def test_answers_count_as_asked_unless_they_were_picked_from_the_questions(crawl):
    crawl.teach(no=[one.url for one in crawl.questions(4)])
    crawl.teach(no=[one.url for one in crawl.questions(8)][:2])
    with Sitting([Folder(crawl.folders[0])]) as open_one:
        for steps in ("skip answer", "skip skip skip answer"):
            for step in steps.split():
                [question] = open_one.questions(1)
                open_one.skip(question.url) if step == "skip" else open_one.answer(question.url, False)
    assert [row["asked"] for row in crawl.answers()] == [True] * 4 + [False] * 2 + [True, False]


def test_noes_alone_work_and_a_wrong_answer_does_little_harm(crawl):
    taught = crawl.teach(no=CARS[:4])
    assert sections(crawl.corpus()) == {"cats": 10} and (taught.entered, taught.left) == (0, 10)
    crawl.teach(yes=CATS[:3], no=CATS[9])
    assert sections(crawl.corpus()) == {"cats": 9}


def test_yeses_alone_work(crawl):
    before = relevances(*crawl.folders)
    crawl.teach(yes=[url("ships", number) for number in range(4)])
    after = relevances(*crawl.folders)
    assert after["ships 0"] == 1 and all(after[f"ships {n}"] > before[f"ships {n}"] for n in range(4, 10))
    assert sections(crawl.corpus())["cats"] == 10


def test_a_question_shows_where_the_topics_words_are(out, command):
    listed = json.loads(command("teach", out, "--next", 30, "--json"))
    about = next(one for one in listed if one["url"] == CATS[0])
    assert about["title"] == "cats 0" and about["in_corpus"] and about["marks"]
    assert {about["passage"][start:end] for start, end in about["marks"]} == {"jaguar"}
    assert listed[0]["url"] in command("teach", out, "--next", 1) and not Folder(out).answers.exists()


def test_answers_are_listed_changed_and_withdrawn(out, crawl, command):
    before = relevances(out)
    assert "2 answers in all: 1 yes and 1 no" in command("teach", out, "--yes", CATS[0], "--no", CARS[0])
    command("teach", out, "--no", CATS[0].removeprefix("http://") + "#top")
    assert said(crawl) == {CARS[0]: ("no", "person"), CATS[0]: ("no", "person")}
    assert command("teach", out, "--list").splitlines()[1].split()[::3] == ["no", CATS[0]]
    assert json.loads(command("teach", out, "--withdraw", CATS[0], CARS[0], "--json"))["changed"] == 2
    assert not said(crawl) and relevances(out) == before


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--yes", CATS[0], "http://site.test/typo"], "site.test/typo is not a stored page"),
        (["--yes", CATS[0], "--no", CATS[0]], "two different answers"),
        (["--yes", CATS[0], "--no", CATS[0] + "#top"], "both yes and no"),
        (["--yes", CATS[0], "--withdraw", CARS[0]], "there is no answer"),
        (["--yes", CATS[0], "--labels", "missing.csv"], "cannot read missing.csv"),
        (["--yes", "no url"], "no url"),
        (["--yes", url("ships", 0), "--random"], "cannot be of a random sample"),
        (["--yes", CATS[0], "--next", 0], "1 or more"),
        (["--next", 1, "--list"], "only one of"),
        (["--json"], "--json needs"),
    ],
)
def test_a_mistake_is_named_and_stores_nothing(out, command, words, cause):
    assert cause in command("teach", out, *words, expect=2)
    assert not Folder(out).answers.exists()


def test_a_crawl_without_a_topic_is_told_how_to_get_one(tmp_path, command):
    building.new_folder(tmp_path, topic="")
    assert "judge --topic" in command("teach", tmp_path, "--next", 1, expect=2)


def test_a_persons_answer_beats_a_models_and_why_says_so(out, crawl, command):
    def decided():
        facts = crawl.why(CATS[0])
        return facts["in_corpus"], facts["judgment"]["decided_by"]

    with Sitting([Folder(out)], model="llama3:8b") as model:
        model.answer(CATS[0], False)
        assert decided() == (False, "model:llama3:8b")
        assert "judged by the answer of the model llama3:8b" in command("why", out, CATS[0])
        crawl.teach(yes=CATS[0])
        model.answer(CATS[0], False)
        model.finish()
    assert decided() == (True, "person")
    shown = command("why", out, CATS[0])
    assert "judged by a person's answer" in shown and "Answered no by the model llama3:8b" in shown
    assert "answers" in crawl.why(CATS[1])["judgment"]["evidence"]
    crawl.teach(withdraw=CATS[0])
    assert decided() == (False, "model:llama3:8b")


def test_each_answer_of_a_sitting_is_judged_at_once_and_undone_exactly(out, crawl):
    before = relevances(out)
    with Sitting([Folder(out)]) as open_one:
        first = open_one.questions(1)[0].url
        open_one.skip(first)
        assert first not in [one.url for one in open_one.questions(30)]
        moves = [open_one.answer(one, False) for one in CARS[:4]]
        assert {one.url for move in moves for one in move.left} == set(CARS) and moves[-1].corpus == 10
        assert sections(crawl.corpus()) == {"cats": 10}  # as after a kill
        assert [open_one.undo()[0] for _ in range(5)] == [*reversed(CARS[:4]), first]
        assert open_one.undo() is None and open_one.questions(1)[0].url == first
    assert relevances(out) == before and not said(crawl)


def test_an_answer_is_stored_while_another_judging_goes_on_and_judged_by_the_next_command(out, crawl):
    with Folder(out).locked(LOCK), Sitting([Folder(out)]) as open_one:
        assert CARS[0] in [one.url for one in open_one.answer(CARS[0], False).left]
    assert crawl.why(CARS[0])["in_corpus"]
    assert crawl.teach().left and not crawl.why(CARS[0])["in_corpus"]


def test_on_a_large_crawl_an_answer_reads_few_pages_and_moves_its_neighbours(tmp_path, monkeypatch):
    monkeypatch.setattr(quick, "HELD", 40)
    monkeypatch.setattr(sitting, "SMALL_CRAWL", 80)
    out = jaguars(tmp_path, 60)
    before, reads, visit_of = relevances(out), [], Catalogue.visit
    with monkeypatch.context() as patch:
        patch.setattr(Catalogue, "visit", lambda self, one: reads.append(one) or visit_of(self, one))
        scenthound.open(out).teach(no=CARS[2:8], quick=True)
    after = relevances(out)
    assert len(set(reads)) <= 40 and latest_judging(Folder(out)).is_partial
    assert after["cars 8"] < 0.5 < before["cars 8"] and after["cats 8"] > 0.5
    assert 0 < sections(scenthound.open(out).corpus())["cars"] < 54
    scenthound.open(out).teach()
    assert sections(scenthound.open(out).corpus()).get("cars", 0) < 5


def test_the_dead_band_does_not_hold_back_what_answers_teach(tmp_path, model):
    model.says = {"a": 0.55}
    night(tmp_path, 0, page("a"), page("b", "other words"))
    model.says = {"a": 0.45}
    assert scenthound.open(tmp_path).judge().left == 0
    scenthound.open(tmp_path).teach(no="http://a.test/b")
    assert relevances(tmp_path) == {"a": 0.45, "b": 0}
    model.says = {"a": 0.55}
    assert scenthound.open(tmp_path).judge().entered == 0


def test_answers_outlast_nights_pruning_and_the_catalogue(out, crawl):
    crawl.teach(no=CARS[:4])
    changed = pages()[10]
    changed.content_hash, changed.relevance = "new", 0.9
    gone = [visit("", Outcome.GONE, status=404) for _ in range(3)]
    for record, was in zip(gone, pages()[11:], strict=False):
        record.url, record.key, record.host = was.url, was.key, was.host
    night(out, 1, changed, *gone)
    night(out, 2, page("other"))
    assert crawl.prune(keep_runs=1)[0].records
    os.remove(out / "catalogue.sqlite")
    assert crawl.why(CARS[0])["judgment"]["decided_by"] == "person"
    crawl.judge()
    assert sections(crawl.corpus()) == {"cats": 10} and len(said(crawl)) == 4


def test_an_answer_follows_its_page_but_not_a_redirect_to_another(tmp_path, model):
    night(tmp_path, 0, page("a", "one two"), page("b", "three four"), page("home", "five six"))
    scenthound.open(tmp_path).teach(no=["http://a.test/a", "http://a.test/b"])
    moves = {"a": "moved", "b": "home"}
    redirects = [
        visit(old, Outcome.REDIRECT, status=301, links=page("", links=[to]).links)
        for old, to in moves.items()
    ]
    night(tmp_path, 1, *redirects, page("moved", "one two"))
    assert relevances(tmp_path).items() >= {"moved": 0, "home": 0.9}.items()


def test_after_a_change_of_topic_the_user_is_told_and_may_carry_them_over(out, crawl, command):
    crawl.teach(no=CARS[:4])
    assert "no longer" not in command("judge", out, "--exclude", "harbour")
    assert "no longer applies: 4 answers" in command("judge", out, "--topic", "jaguar or jaguars")
    assert sections(crawl.corpus())["cars"] == 10 and not said(crawl)
    assert "no longer applies: 3 answers" in crawl.teach(yes=CARS[0]).notices[0]
    assert "no longer applies" not in command("teach", out, "--labels", out)
    assert [said(crawl)[one][0] for one in CARS[:4]] == ["yes", "no", "no", "no"]
    crawl.judge("jaguar")
    assert sections(crawl.corpus()) == {"cats": 10}


@pytest.mark.parametrize("name", ["answers.csv", "answers.jsonl", "answers.json", "crawl"])
def test_exported_answers_teach_another_crawl(out, crawl, tmp_path, command, name):
    with Sitting([Folder(out)], model="llama") as model:
        model.give({CARS[5]: False})
    crawl.teach(no=CARS[:5])
    if name != "crawl":
        command("teach", out, "--export", tmp_path / name)
    # Only a table, which has no text, needs the answered pages to be there.
    kept = [one for one in pages() if name.endswith("csv") or one.url not in CARS[:5]]
    night(tmp_path / "other", 0, *kept, topic="jaguar")
    other = scenthound.open(tmp_path / "other")
    other.judge()
    before = relevances(*other.folders)
    taught = other.teach(labels=tmp_path / name)
    after = relevances(*other.folders)
    assert said(other) == said(crawl) and sections(other.corpus())["cats"] == 10
    assert all(after[f"cars {number}"] < before[f"cars {number}"] - 0.1 for number in range(6, 10))
    assert any("5 answered pages" in notice for notice in taught.notices) != name.endswith("csv")
    assert other.teach(labels=tmp_path / name).changed == 0


def test_an_export_is_safe_in_a_spreadsheet_and_a_corrected_row_is_a_persons(tmp_path, model, command):
    night(tmp_path, 0, page("a", title="=1+1"))
    with Sitting([Folder(tmp_path)], model="llama") as teacher:
        teacher.give({"http://a.test/a": True})
    exported = command("teach", tmp_path, "--export", "-")
    assert next(csv.DictReader(exported.splitlines()))["title"] == "'=1+1"
    (tmp_path / "edited.csv").write_text(exported.replace('"yes"', "no"))
    command("teach", tmp_path, "--labels", tmp_path / "edited.csv")
    assert said(scenthound.open(tmp_path)) == {"http://a.test/a": ("no", "person")}


def test_a_random_sample_estimates_the_precision(out, crawl, command):
    sample = [one.url for one in crawl.questions(8, random=True)]
    assert sample == [one.url for one in crawl.questions(8, random=True)] and set(sample) < {*CATS, *CARS}
    for one in sample:  # as a script may, while each answer moves the corpus
        precision = crawl.teach(**{"yes" if one in CATS else "no": one}, random=True).precision
    assert (precision.sample, precision.corpus) == (8, 20)
    assert precision.estimate == len({*sample} & {*CATS}) / 8 and precision.low < 0.5 < precision.high
    assert "95% interval" in command("teach", out, "--list")
    assert crawl.teach(no=url("ships", 0)).precision is None
