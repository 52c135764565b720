"""The file of answers."""

import multiprocessing

import pytest

from scenthound.options import Options
from scenthound.store import answers as stored
from scenthound.store.answers import AnswerLog, answer_about, topic_hash
from tests.store.building import new_folder, page


def said(folders, topic="t"):
    return {one.title: (one.on_topic, one.model) for one in AnswerLog(folders).standing(topic)}


def give(folder, name, on_topic, model="", topic="t"):
    AnswerLog([folder]).append(folder, [answer_about(page(name), on_topic, topic, model)])


def test_the_latest_answer_holds_and_a_persons_beats_a_models(tmp_path, monkeypatch):
    folder = new_folder(tmp_path)
    give(folder, "a", True)
    monkeypatch.setattr(stored.time, "time_ns", lambda: 5)  # the clock is set back
    give(folder, "a", False)
    give(folder, "a", True, "llama")
    give(folder, "b", True, topic="other")
    assert said([folder]) == {"a": (False, "")}
    give(folder, "a", None)
    assert said([folder]) == {"a": (True, "llama")}
    assert said([folder], "other") == {"b": (True, "")}
    assert AnswerLog([folder]).all()[0].page().terms == {"some": 1, "words": 1}


def test_an_answer_that_a_kill_cut_short_costs_no_other(tmp_path):
    folder, log = new_folder(tmp_path), AnswerLog([new_folder(tmp_path)])
    give(folder, "a", True)
    whole = folder.answers.read_bytes()
    for cut in (3, 30, len(whole) - 1):
        with open(folder.answers, "ab") as file:
            file.write(whole[:cut])
        assert log.all()
        give(folder, str(cut), False)
    assert len(log.all()) == len(said([folder])) == 4


def test_a_full_disk_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    folder = new_folder(tmp_path)
    give(folder, "a", True)

    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(stored, "sync_file", fail)
    with pytest.raises(OSError, match=r"answers\.log"):
        give(folder, "b", True)
    assert list(said([folder])) == ["a"]


def give_many(folder, name):
    for number in range(25):
        give(folder, f"{name}{number}", True)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_several_processes_append_at_once(tmp_path):
    folder, context = new_folder(tmp_path), multiprocessing.get_context("fork")
    writers = [context.Process(target=give_many, args=(folder, name)) for name in "abc"]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert len({one.written_at for one in AnswerLog([folder]).all()}) == len(said([folder])) == 75


def test_a_copied_answer_counts_once(tmp_path):
    one, two = new_folder(tmp_path / "one"), new_folder(tmp_path / "two")
    give(one, "a", True)
    for _ in range(2):
        AnswerLog([two]).copy(two, AnswerLog([one]).all())
    assert one.answers.read_bytes() == two.answers.read_bytes()
    assert len(AnswerLog([one, two]).all()) == 1


def test_refining_a_topic_is_no_change_of_topic():
    bees = topic_hash(Options(topic="honey bees"))
    assert bees == topic_hash(Options(topic=" Honey  bees", exclude="wasps", example=["a"], semantic=True))
    others = [Options(topic="bees"), Options(example=["a"]), Options(example=["b"])]
    assert len({bees, *map(topic_hash, others)}) == 4
