"""Answers reach running workers, and new crawls."""

import json
import threading
from contextlib import closing

import msgspec
import pytest

import scenthound
from scenthound.frontier.connect import connect
from scenthound.options import Options
from scenthound.orderings.protocol import Rating
from scenthound.relevance.answers import Answer
from scenthound.relevance.topic import Description
from scenthound.store.answers import AnswerLog, answer_about, topic_hash
from scenthound.store.folder import Folder
from scenthound.web.urls import link_to
from scenthound.worker import answers as shared
from scenthound.worker.answers import AnswerWatcher, exchange_answers
from scenthound.worker.plan import Plan
from scenthound.worker.scoring import Scorer
from tests.judging.taught import pages, sections, text_of, url
from tests.store.building import new_folder, page
from tests.support.commands import crawl
from tests.support.servers import html, wait_until
from tests.support.webs import ended, started

NAMES = ("cats", "cars")


@pytest.fixture
def web(site):
    """The home page lists four pages of each meaning, and each of those lists four more."""
    found = {"/": html("Home", "jaguar", [f"/{name}/{number}" for number in range(4) for name in NAMES])}
    for name in NAMES:
        for number in range(20):
            links = [f"/{name}/{4 * number + 4 + step}" for step in range(4) if number < 4]
            found[f"/{name}/{number}"] = html(f"Jaguar {number}", text_of(name, number), links)
    return site(found)


@pytest.mark.parametrize("backend, unwanted", [("sqlite", "cars"), ("redis", "cats")], indirect=["backend"])
def test_answers_reorder_the_queue_of_a_running_crawl(web, tmp_path, backend, unwanted):
    [wanted] = set(NAMES) - {unwanted}
    running, go_on = scenthound.Crawl([tmp_path]), threading.Event()
    seeds = [web.url(f"/{name}/{number}") for name in NAMES for number in range(4)]
    for path, body in list(web.pages.items()):
        if web.url(path) not in seeds:
            web.pages[path] = lambda _, body=body: go_on.wait(100) and body

    def lead():
        """How much higher the wanted pages are queued than the others, at the least."""
        with running.frontier() as frontier:
            links = {name: [link_to(web.url(f"/{name}/{n}")) for n in range(4, 20)] for name in NAMES}
            found = {name: [frontier.find(one.key, one.host) for one in links[name]] for name in NAMES}
        scores = {name: [one.entry.score for one in found[name] if one.place == "queued"] for name in NAMES}
        return min(scores[wanted]) - max(scores[unwanted])

    words = ["--topic", "jaguar", "--max-pages", 20, "--delay", 0, "--timeout", 120, "--quiet", *backend]
    with started("crawl", *seeds, "--out", tmp_path, *words) as process:
        wait_until(lambda: Folder(tmp_path).has_crawl() and len(list(running.pages())) == 8)
        wait_until(lambda: running.status()["queued"] >= 24)
        assert lead() <= 0
        running.teach(no=[one for one in seeds if unwanted in one])
        wait_until(lambda: process.poll() or lead() > 0)
        go_on.set()
        ended(process)
    assert sections(running.pages())[wanted] >= 14 and unwanted not in sections(running.corpus())


def test_answers_start_a_new_crawl_and_outlast_a_lost_redis(web, tmp_path, own_redis):
    server, out, labels = own_redis(), tmp_path / "crawl", tmp_path / "labels.csv"
    labels.write_text("".join(f"{web.url(f'/cars/{number}')},no\n" for number in range(4)))
    words = [web.url(), "--topic", "jaguar", "--redis", server.url, "--answers", labels]
    assert "took 4 answers" in crawl(out, *words, "--max-pages", 14).stderr
    taught = scenthound.open(out)
    fetched = [one.url for one in taught.pages() if "/cars/" in one.url]
    assert {taught.why(one)["relevance_at_fetch"] for one in fetched[:2]} == {0}

    taught.remove()
    assert "only workers in this folder" in taught.teach(yes=fetched[0]).notices[0]
    done = crawl(out, *words, "--max-pages", 20, "--json")
    assert "rebuilt the frontier" in done.stderr and "which stay, on 1 page" in done.stderr
    with taught.frontier() as frontier:
        held = shared.shared_answers(frontier, topic_hash(Folder(out).manifest().options))
    assert [one.on_topic for one in held] == [False, False, False, True]
    assert json.loads(done.stdout)["relevant"] == len(list(taught.corpus()))
    assert fetched[0] in [one.url for one in taught.corpus()]

    assert "no longer applies: 4 answers" in crawl(out, "--topic", "ships", "--reconfigure").stderr


def test_a_ranker_learns_from_pages_that_it_has_never_seen_and_forgets_withdrawn_answers():
    scorer = Scorer(Plan({"scope": "any"}, Description("jaguar")), Options(topic="jaguar", scope="any"))
    ranker, others = scorer.ordering.ranker(), pages(14)
    for one in pages():
        one.links = [link_to(f"{one.url}/more")]
        scorer.shared_frequencies.add(one.terms)
        ranker.observe(msgspec.msgpack.decode(scorer.score(one, Rating(1.0)).note))
    scores = {}

    def cars_over_cats():
        scores.update((one.key, one.score) for one in ranker.rescore().scores)
        scorer.ordering.adopt(ranker.model())
        cats, cars = (sum(scores[link_to(f"{url(name, n)}/more").key] for n in range(10)) for name in NAMES)
        return cars / cats, scorer.ordering.judge(others[14]) / scorer.ordering.judge(others[0])

    before = cars_over_cats()
    ranker.observe_answers([Answer(one, False) for one in others[24:28]])
    assert all(now < 0.8 * was for now, was in zip(cars_over_cats(), before, strict=True))
    ranker.observe_answers([])
    assert cars_over_cats() == pytest.approx(before, rel=0.1)


def test_workers_bring_answers_to_and_from_their_own_folders(tmp_path, monkeypatch):
    monkeypatch.setattr(shared, "LOOK_INTERVAL", 0)
    monkeypatch.setattr(shared, "MAX_STEERING", 2)
    here, there = new_folder(tmp_path / "here"), new_folder(tmp_path / "there")
    with closing(connect(path=tmp_path / "frontier.sqlite")) as frontier:
        frontier.open("crawl-id")
        ours, theirs = (AnswerWatcher(frontier, folder, "t") for folder in (here, there))
        assert ours.poll() is None
        log = AnswerLog([here])
        log.append(here, [answer_about(page(name), True, "t", "llama" * (name > "a")) for name in "abcd"])
        assert len(ours.poll()) == 4 and ours.poll() is None
        assert [one.title for one in theirs.poll() if one.excerpt] == ["d", "a"]
        log.append(here, [answer_about(page("a"), None, "t")])
        exchange_answers(frontier, log, here, "t")
        assert len(theirs.poll()) == 3 and theirs.poll() is None
    assert [one.title for one in AnswerLog([there]).standing("t")] == ["b", "c", "d"]
