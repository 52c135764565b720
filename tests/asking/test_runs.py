"""--judge, as users give it."""

import asyncio
import json
import os
import shutil
import threading

import pytest

import scenthound as api
from scenthound.asking import asker
from scenthound.asking.chat import KEY
from scenthound.errors import UsageError
from tests.asking.judges import ROUTE, Server, by_url, completion, error, honey_web
from tests.support.commands import crawl, scenthound
from tests.support.servers import Site, html, wait_until
from tests.support.webs import started

SECRET = "sk-test-4f9a81c2d7"


def kinds(out):
    return [page.url.split("/")[3] for page in api.open(out).corpus()]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    out, web = tmp_path_factory.mktemp("crawled") / "out", honey_web(Site)
    crawl(out, web.url(), "--topic", "honey")
    web.close()
    return out


@pytest.fixture
def stored(crawled, tmp_path):
    return api.open(shutil.copytree(crawled, tmp_path / "out"))


def test_workers_share_a_budget_that_begins_during_the_crawl(site, tmp_path, redis_url):
    judge, out = Server(site), tmp_path / "out"

    def last(_):
        wait_until(lambda: judge.asked)  # so the crawl cannot end before the first question
        return html("The end", "nothing more")

    web = honey_web(site, **{"/last": last})
    words = ["--topic", "honey", "--workers", 2, "--host-concurrency", 4, "--timeout", 100, "--json"]
    words += ["--redis", redis_url, "--name", tmp_path.name]
    done = crawl(out, web.url(), *words, *judge.words(12), env=os.environ | {KEY: SECRET})
    summary = json.loads(done.stdout)
    assert len(judge.asked) == len(set(judge.asked)) == summary["asked"]["questions"] == 12
    assert summary["outcomes"]["stored"] == 42 and "was asked 12 of 12 questions" in summary["notes"][-1]
    assert kinds(out) == ["hive"] * 20
    assert "small" in scenthound("why", out, judge.asked[0]).stdout
    assert {hit.headers["authorization"] for hit in judge.site.hits} == {f"Bearer {SECRET}"}
    files = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert SECRET not in done.stdout + done.stderr and SECRET.encode() not in files
    assert judge.site.host.encode() not in files

    calls = len(judge.site.hits)
    scenthound("nightly", "--out", out, "--run-id", "without", "--max-pages", 2)
    assert len(judge.site.hits) == calls
    scenthound("nightly", "--out", out, "--run-id", "with", "--max-pages", 2, *judge.words(3))
    assert len(judge.asked) == len(set(judge.asked)) == 15


def test_a_kill_costs_only_the_open_question(site, tmp_path):
    released = threading.Event()
    judge = Server(site, lambda url: (len(judge.asked) != 4 or released.wait(100)) and by_url(url))
    words = ["crawl", honey_web(site).url(), "--topic", "honey", "--out", tmp_path, "--delay", 0]
    with started(*words, *judge.words(9)):
        wait_until(lambda: len(judge.asked) == 4)
    released.set()
    said = scenthound(*words, *judge.words(9)).stdout
    assert len(judge.asked) == len(set(judge.asked)) == 9
    assert "9 of 9 questions" in said and "1 failed" in said


def test_a_judge_that_never_replies_holds_up_nothing(site, tmp_path):
    released = threading.Event()
    judge = Server(site, lambda url: released.wait(170) and None)
    done = crawl(tmp_path, honey_web(site).url(), "--topic", "honey", *judge.words(9), "--judge-time", 1)
    released.set()
    assert "41 stored" in done.stdout and "1 of 9 questions: 0 yes, 0 no, 1 failed" in done.stdout
    assert "WARNING: the judge answered 0 of 9 questions" in done.stderr


def test_a_wrong_key_stops_a_crawl_at_the_start_but_not_a_night(site, tmp_path):
    web, judge, out = honey_web(site, 4), Server(site), tmp_path / "out"
    judge.site.pages[ROUTE] = error(401, {"error": {"message": "Invalid API Key"}})
    words = [web.url(), "--topic", "honey", "--out", out, "--delay", 0, *judge.words(3)]
    assert f"wants a key in {KEY}" in scenthound("crawl", *words, expect=2).stderr
    assert not web.hits and not out.exists()
    done = scenthound("nightly", *words)
    assert "the night goes on" in done.stderr and "5 stored" in done.stdout
    assert "0 of 3 questions" in done.stdout and "refuses all questions" in done.stdout


def test_a_stored_crawl_is_asked_about_through_faults(site, stored):
    faults = [error(429, {}, **{"Retry-After": "0.2"}), error(500, {}), completion("Bananas")]
    judge = Server(site, lambda url: faults.pop(0) if faults else by_url(url))
    said = scenthound("judge", stored.folders[0], *judge.words(10)).stdout
    assert "10 of 10 questions" in said and "1 neither, 1 failed. It turned away 1 call" in said
    assert judge.asked[0] == judge.asked[1] and len(set(judge.asked)) == 10 == len(judge.asked) - 1
    assert judge.site.hits[2].at - judge.site.hits[1].at >= 0.2
    assert kinds(stored.folders[0]) == ["hive"] * 20

    asked = stored.judge(judge=judge.url, judge_model="other", judge_budget=1000).asked
    assert asked.questions == 31 and len(set(judge.asked)) == 41 == len(judge.asked) - 1


def test_nonsense_does_not_use_up_the_budget(site, stored):
    judge = Server(site, lambda url: completion("As a language model"))
    before = kinds(stored.folders[0])
    asked = stored.judge(judge=judge.url, judge_model="small", judge_budget=30).asked
    assert asked.questions == asked.unclear == asker.MAX_MISSES and "in a row" in asked.gave_up
    assert "As a language model" in str(asked) and kinds(stored.folders[0]) == before


def test_a_wait_that_is_too_long_is_not_begun(site, stored):
    judge = Server(site, lambda url: error(429, {}, **{"Retry-After": "3600"}))
    asked = stored.judge(judge=judge.url, judge_model="small").asked
    assert (asked.questions, asked.refused) == (0, 1) and asked.gave_up


def test_a_function_judges_and_a_person_overrules_it(stored):
    seen = []

    def by_text(page):
        seen.append(page.url)
        if len(seen) == 1:
            raise ValueError("out of ideas")
        return "Yes." if "queen" in page.markdown else False

    asked = stored.judge(judge=by_text, judge_budget=10).asked
    assert (asked.judge, asked.failed, asked.yes + asked.no) == ("by_text", 1, 9)
    assert "out of ideas" in asked.last_error and kinds(stored.folders[0]) == ["hive"] * 20
    hive = next(url for url in seen[1:] if "/hive" in url)
    assert "by_text" in json.dumps(stored.why(hive))
    stored.teach(no=[hive])
    assert hive not in [page.url for page in stored.corpus()] and "person" in json.dumps(stored.why(hive))


def test_a_coroutine_judges_a_crawl_on_its_callers_loop(site, tmp_path):
    loops = []

    async def is_hive(page):
        loops.append(asyncio.get_running_loop())
        return "hive" in page.title

    async def main():
        options = {"topic": "honey", "out": tmp_path, "delay": 0, "quiet": True}
        done = await api.acrawl(honey_web(site).url(), judge=is_hive, judge_budget=8, **options)
        assert loops == [asyncio.get_running_loop()] * 8 and done.summary.asked.judge == "is_hive"

    asyncio.run(main())
    assert kinds(tmp_path) == ["hive"] * 20


def test_options_that_cannot_work(stored):
    with pytest.raises(UsageError, match="--judge-budget needs --judge"):
        stored.judge(judge_budget=5)
    with pytest.raises(UsageError, match="one argument"):
        stored.judge(judge=lambda url, text: True)
