"""The budget over workers with folders of their own, and how it is spread over a run."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from scenthound.asking.budget import Budget
from scenthound.asking.process import EARLY_END, EARLY_SHARE, due_by
from scenthound.frontier.connect import connect
from scenthound.store.questions import Result
from tests.store.building import new_folder

VERSIONS = [("topic", key, "hash") for key in range(60)]


def folder_at(path):
    manifest = (folder := new_folder(path)).manifest()
    manifest.folder_id = uuid.uuid4().hex
    folder.save_manifest(manifest)
    return folder


def test_it_is_exact_over_machines_and_outlives_redis(tmp_path, redis_url):
    folders = [folder_at(tmp_path / name) for name in "abc"]

    def spend(folder, name, limit, run="first"):
        with closing(connect(redis=redis_url, name=name)) as frontier:
            frontier.open("crawl")
            budget = Budget([folder], limit, run, frontier)
            budget.results()
            return [version for version in VERSIONS if budget.charge(version)]

    name, rebuilt = uuid.uuid4().hex, uuid.uuid4().hex
    with ThreadPoolExecutor(6) as threads:  # two commands in each folder
        paid = [one for some in threads.map(lambda one: spend(one, name, 25), folders * 2) for one in some]
    assert len(paid) == len(set(paid)) == 25
    assert not [one for folder in folders for one in spend(folder, rebuilt, 0)]
    assert len(spend(folders[0], rebuilt, 26)) == 1
    assert len(spend(folders[1], name, 5, run="next night")) == 5


def test_a_commands_budget_is_resumed_until_it_has_ended(tmp_path):
    folder = folder_at(tmp_path)
    killed = Budget([folder], 3)
    assert killed.charge(VERSIONS[0]) and killed.charge(VERSIONS[1])
    killed.settle(VERSIONS[1], Result.REFUSED)
    with open(folder.questions, "ab") as file:
        file.write(folder.questions.read_bytes()[:30])  # a write that the kill cut short
    again = Budget([folder], 3)
    assert [version for version in VERSIONS if again.charge(version)] == VERSIONS[1:3]
    again.close()
    later = Budget([folder], 2)
    assert later.charge(("topic", 0, "changed"))
    assert [version for version in VERSIONS if later.charge(version)] == VERSIONS[3:4]


def test_a_slow_judge_is_asked_more_during_the_crawl():
    quick = [due_by(done, 90, fit_at_end=600) for done in (0, EARLY_END / 2, 1)]
    assert quick == [0, round(45 * EARLY_SHARE), round(90 * EARLY_SHARE)]
    assert due_by(1, 90, fit_at_end=3) == 87
