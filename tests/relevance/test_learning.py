"""What the judge learns from answers, and which questions it asks."""

import numpy as np
import pytest

from scenthound.relevance import spool
from scenthound.relevance.answers import Answer
from scenthound.relevance.beliefs import WRONG, Beliefs
from scenthound.relevance.covariance import Covariance
from scenthound.relevance.judge import judge_pages
from scenthound.relevance.learner import Learner
from scenthound.relevance.topic import Description
from tests.support.sections import keys, section

TOPIC = Description("bees")
BEES, SHIPS = section("bees", 24), section("ships", 24)
#: They use the topic's word as much as the pages on bees do.
CARS = section("cars", 24, named="bees")
PAGES = BEES + CARS + SHIPS + section("music", 24)


def corpus(answers, pages=PAGES):
    return {one.key for one in judge_pages(pages, TOPIC, answers=answers) if one.relevance >= 0.5}


def said(on_topic, pages):
    return [Answer(page, on_topic) for page in pages]


def test_noes_alone_take_out_the_pages_like_them():
    assert len(corpus([]) & keys(CARS)) > 18
    taught = corpus(said(False, CARS[1:7]))
    assert len(taught & keys(CARS)) <= 2
    assert len(taught & keys(BEES)) > 18


def test_yeses_alone_bring_in_the_pages_like_them():
    assert not corpus([]) & keys(SHIPS)
    taught = corpus(said(True, SHIPS[1:9]))
    assert len(taught & keys(SHIPS)) > 18
    assert taught <= keys(BEES + CARS + SHIPS)


def test_a_wrong_answer_does_little_harm():
    right = said(False, CARS[1:7]) + said(True, BEES[1:4])
    assert len(corpus(right) ^ corpus([*right, Answer(BEES[7], False), Answer(SHIPS[7], True)])) <= 3


def test_marking_only_the_mistakes_leaves_the_rest_of_the_corpus():
    taught = corpus(said(False, CARS[1:9]) + said(True, SHIPS[1:9]))
    assert len(taught & keys(BEES)) > 18
    assert not taught & keys(PAGES[-25:])


def test_an_answer_to_a_question_does_not_blunt_the_picked_ones():
    taught = corpus([Answer(BEES[1], True, asked=True), *said(False, CARS[1:7])])
    assert len(taught & keys(CARS)) <= 2


def test_questions_that_all_get_a_no_empty_the_corpus():
    asked = [Answer(page, False, asked=True) for page in BEES[1:5] + CARS[1:5]]
    assert not corpus(asked)


def test_a_page_that_the_crawl_lacks_still_teaches():
    assert len(corpus(said(False, CARS[1:9]), BEES + CARS[9:] + SHIPS) & keys(CARS)) <= 2


def test_answers_reach_every_block_of_a_large_crawl(monkeypatch):
    monkeypatch.setattr(spool, "BLOCK", 70)
    judged = {one.key: one for one in judge_pages(PAGES, TOPIC, answers=said(False, CARS[1:9]))}
    assert max(judged[page.key].evidence["answers"] for page in CARS[9:]) < -1
    assert sum(judged[page.key].relevance >= 0.5 for page in CARS[9:]) <= 8


def test_answers_show_in_the_evidence():
    judged = {one.key: one for one in judge_pages(PAGES, TOPIC, answers=said(False, CARS[1:7]))}
    assert judged[CARS[10].key].evidence["answers"] < -1


def test_its_own_questions_mend_the_corpus():
    learner, answers, by_key = Learner(PAGES, TOPIC), [], {page.key: page for page in PAGES}
    untaught = learner.relevance()
    for _ in range(12):
        (key,) = learner.questions(1)
        answers.append(Answer(by_key[key], key in keys(BEES), asked=True))
        learner.learn(answers)
    taught = {key for key, relevance in learner.relevance().items() if relevance >= 0.5}
    assert len({answer.page.key for answer in answers}) == 12
    assert len(taught ^ keys(BEES)) <= 2
    assert len(taught ^ corpus(answers)) <= 1
    learner.learn([])
    assert learner.relevance() == untaught


def test_questions_are_distinct_and_leave_out_what_was_skipped():
    learner = Learner(PAGES, TOPIC, answers=said(True, BEES[:2]))
    asked = learner.questions(1000, skip=keys(CARS))
    assert sorted(asked) == sorted(keys(PAGES) - keys(CARS) - keys(BEES[:2]))


def test_a_learner_holds_a_bounded_set_with_the_answered_pages(monkeypatch):
    monkeypatch.setattr(spool, "BLOCK", 30)
    held = Learner(PAGES, TOPIC, answers=said(False, SHIPS[:3])).relevance()
    assert len(held) == 33
    assert [held[page.key] for page in SHIPS[:3]] == [0, 0, 0]


def test_no_pages_give_no_questions():
    assert Learner([], TOPIC).questions(3) == []


def test_beliefs_agree_with_sampling():
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(6, 3))
    covariance, chances = factors @ factors.T, np.array([0.2, 0.5, 0.7, 0.4, 0.6, 0.3])
    answers = {0: True, 1: False, 2: True}
    hidden = rng.normal(size=(200_000, 3)) @ factors.T + rng.normal(size=(200_000, 6))
    on_topic = hidden > np.array([np.quantile(hidden[:, row], 1 - chances[row]) for row in range(6)])
    weights = np.where(on_topic[:, :3] == list(answers.values()), 1 - WRONG, WRONG).prod(axis=1)
    expected = weights @ on_topic / weights.sum()
    beliefs = Beliefs(chances, Covariance(covariance / 2, covariance / 2), answers)
    assert beliefs.chances()[3:] == pytest.approx(expected[3:], abs=0.03)
