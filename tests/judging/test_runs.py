"""When crawls judge, with the real model."""

import json
import signal
import uuid
from pathlib import Path

import pytest

import scenthound
from scenthound.judging import interim
from scenthound.judging.judge_crawl import Occasion
from scenthound.store.folder import FORMAT, Folder
from scenthound.store.judgments import LOCK, judgment_files, latest_judging
from tests.judging.building import names, night
from tests.store.building import page
from tests.support import formats
from tests.support.commands import crawl
from tests.support.servers import Reply, html, wait_until
from tests.support.webs import ended, prose, started

ROOT = Path(__file__).parents[2]
SUBJECTS = {"bees": "Honey bees", "trains": "Steam trains"}


@pytest.fixture
def web(site):
    pages = {
        f"/{name}{number}": html(f"{words} {number}", f"{words.lower()} {prose(name + str(number), 8)} " * 5)
        for name, words in SUBJECTS.items()
        for number in range(6)
    }
    return site(pages | {"/": html("Home", prose(0), list(pages))})


def corpus(out):
    return {found.url.rpartition("/")[2] for found in scenthound.open(out).corpus()}


def about(name):
    return {f"{name}{number}" for number in range(6)}


def judgings(out):
    return len(judgment_files([Folder(out)]))


def test_a_crawl_is_judged_once_at_its_end_and_anew_for_each_topic(web, tmp_path, command, rows):
    web.pages |= {"/old": Reply("", 301, {"Location": "/unlinked"}), "/unlinked": html("Odd", prose(1))}
    examples = ["--example", web.url("/old"), "--counter-example", web.url("/bees0")]
    words = [web.url(), "--topic", "honey bees", *examples, "--order", "bfs", "--workers", 2, "--json"]
    summary = json.loads(crawl(tmp_path, *words).stdout)
    found, status = corpus(tmp_path), scenthound.open(tmp_path).status()
    assert "unlinked" in found and "bees0" not in found and found.isdisjoint(about("trains"))
    assert summary["relevant"] == status["relevant"] == len(found)
    assert judgings(tmp_path) == 1 and not rows(tmp_path, "--changed-since", "initial")

    requests = len(web.hits)
    command("judge", tmp_path, "--topic", "steam trains", "--example", "", "--counter-example", "")
    status = scenthound.open(tmp_path).status()
    assert corpus(tmp_path) == about("trains")
    assert (status["topic"], status["relevant"], status["missed_topic"]) == ("steam trains", 6, "")
    assert status["by_depth"][1].relevant_share == 0.5
    differences = names(rows(tmp_path, "--corpus", "--changed-since", "initial"))
    assert (
        differences.items()
        >= (dict.fromkeys(found, "delete") | dict.fromkeys(about("trains"), "upsert")).items()
    )

    assert "6 relevant" in crawl(tmp_path).stdout
    assert judgings(tmp_path) == 2 and scenthound.open(tmp_path).status()["topic"] == "steam trains"
    assert "has not reached its topic" in crawl(tmp_path, "--topic", "volcanoes", "--reconfigure").stdout
    assert "has not reached its topic" in command("status", tmp_path)
    assert not corpus(tmp_path) and judgings(tmp_path) == 3 and len(web.hits) == requests


def test_workers_in_two_folders_on_one_redis_judge_once_and_together(web, tmp_path, redis_url):
    words = ["crawl", web.url(), "--topic", "honey bees", "--redis", redis_url, "--name", uuid.uuid4().hex]
    words += ["--delay", 0, "--host-concurrency", 1, "--json", "--quiet"]
    folders = [tmp_path / "one", tmp_path / "two"]
    home = web.pages["/"]

    def once_both_have_joined(_):
        wait_until(lambda: all(any(folder.glob("segments/*.lock")) for folder in folders))
        return home

    web.pages["/"] = once_both_have_joined
    with started(*words, "--out", folders[0]) as one, started(*words, "--out", folders[1]) as two:
        assert [json.loads(ended(process))["relevant"] for process in (one, two)] == [6, 6]
    assert list(map(judgings, folders)) == [1, 1]
    assert [latest_judging(Folder(folder)).pages for folder in folders] == [13, 13]
    assert corpus(folders) == about("bees")


@pytest.mark.parametrize(
    "words",
    [
        ["--order", "tests.judging.own.Contrary"],
        ["-s", 'ITEM_PIPELINES={"tests.judging.own.Veto": 350}'],
        ["--without", "judging"],
    ],
)
def test_a_users_own_relevance_stands_until_judging_is_asked_for(web, tmp_path, words):
    crawl(tmp_path, web.url(), "--topic", "honey bees", *words, cwd=ROOT)
    assert not judgings(tmp_path)
    assert ("bees1" in corpus(tmp_path)) == (words[0] == "--without")
    scenthound.open(tmp_path).judge()
    assert corpus(tmp_path) == about("bees")


def test_a_released_folder_keeps_its_scores_until_it_is_judged(tmp_path):
    formats.unpack(formats.SAMPLES / "1.tar.gz", tmp_path)
    released = scenthound.open(out := tmp_path / "redis")  # its Redis is long gone
    before = released.why(formats.URLS[0])
    assert before["judgment"] is None and Folder(out).manifest().format == 1
    assert released.judge().pages == formats.STORED
    after = released.why(formats.URLS[0])
    assert after["judgment"] and after["relevance_at_fetch"] == before["relevance"]
    assert Folder(out).manifest().format == FORMAT


def test_a_signal_ends_the_wait_for_a_judging_with_a_summary(web, tmp_path):
    words = ["crawl", web.url(), "--topic", "honey bees", "--out", tmp_path, "--delay", 0]
    with Folder(tmp_path).locked(LOCK), started(*words) as process:
        wait_until(
            lambda: any(tmp_path.glob("segments/*.records")) and not any(tmp_path.glob("segments/*.lock"))
        )
        assert scenthound.open(tmp_path).status()["state"] == "running"
        wait_until(lambda: f"-> FLOCK  ADVISORY  WRITE {process.pid} " in Path("/proc/locks").read_text())
        process.send_signal(signal.SIGTERM)
        assert "not judged anew: judging was interrupted" in ended(process)
    assert scenthound.open(tmp_path).status()["state"] == "finished"


def test_a_long_run_is_judged_at_growing_intervals(tmp_path, monkeypatch):
    monkeypatch.setattr(interim, "MIN_INTERVAL", 0)
    monkeypatch.setattr(interim, "MIN_PAGES", 5)
    night(tmp_path, 0, *(page(str(number)) for number in range(5)), judged=False)
    starts, complaints = [], []

    def orders():
        starts.append(stored)
        return interim.Orders([bytes(tmp_path)], Occasion("n0"), False)

    judge = interim.Interim(Folder(tmp_path), orders, complaints.append)
    for stored in (4, 5):
        assert not judge.is_judging()
        judge.look(stored, 0.1)
    assert judge.is_judging()
    wait_until(lambda: judgings(tmp_path) and not judge.is_judging())
    for stored in range(6, 20):
        judge.look(stored, 0.2)
    judge.look(stored := 21, 0.9)  # the run's end is near
    stored = 20
    wait_until(lambda: judge.look(stored, 0.3) or len(starts) == 2)
    judge.close()
    assert (starts, complaints, judgings(tmp_path)) == ([5, 20], [], 1)
