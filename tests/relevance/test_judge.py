"""The whole-crawl judge, on small made-up sites."""

import random
import tracemalloc
from collections import deque

import numpy as np
import pytest

from scenthound.relevance import spool
from scenthound.relevance.judge import judge_pages
from scenthound.relevance.signs import timidity
from scenthound.relevance.topic import Description, Sample
from tests.support.sections import COMMON, keys, page, section


@pytest.mark.parametrize(
    ("groups", "raised"),
    [({-3.0: 60, -0.2: 10, 1.0: 30}, True), ({-1.0: 60, 3.0: 40}, False), ({-5.0: 90, -1.0: 10}, False)],
    ids=["unsure of the topic's pages", "sure of them", "none reached"],
)
def test_a_timid_judge_is_raised_towards_where_the_pages_split(groups, raised):
    assert (timidity(np.repeat(list(groups), list(groups.values()))) > 0.2) == raised


def others(pages):
    return [record for name in ("cars", "ships", "music") for record in section(name, pages)]


def corpus(pages, description):
    judgments = list(judge_pages(pages, description))
    assert sorted(judgment.key for judgment in judgments) == sorted(record.key for record in pages)
    return {judgment.key for judgment in judgments if judgment.relevance >= 0.5}


def sample(record):
    return Sample(record.title, record.text, record.terms)


@pytest.mark.parametrize(("wanted", "unwanted"), [(12, 70), (30, 10), (90, 3)])
def test_pages_that_never_name_the_topic_follow_their_section_whatever_its_share(wanted, unwanted):
    bees = section("bees", wanted)
    assert corpus(bees + others(unwanted), Description("bees")) == keys(bees)


def test_a_crawl_that_never_reached_the_topic_hands_over_nothing():
    assert not corpus(others(30), Description("bees, their hives and honey"))
    assert not corpus(others(3), Description())


def test_examples_stand_for_a_topic_and_what_is_unwanted_stays_out():
    bees, cars = section("bees", 20, "workers"), section("cars", 20, "workers")
    pages = bees + cars + section("ships", 20) + section("music", 20)
    assert corpus(pages, Description("", [sample(bees[4]), sample(bees[5])])) == keys(bees)
    assert corpus(pages, Description("workers")) >= keys(bees + cars)
    assert corpus(pages, Description("workers", exclude="engine piston")) == keys(bees)
    assert corpus(pages, Description("workers", counter_examples=[sample(cars[4])])) == keys(bees)


def test_a_near_miss_with_half_of_the_phrase_stays_out():
    machines, memory = section("bees", 15, "virtual machine"), section("cars", 15, "virtual memory")
    pages = machines + memory + section("ships", 30)
    assert corpus(pages, Description("virtual machines")) == keys(machines)


@pytest.mark.parametrize("title", ["Управление пакетами", "パッケージ管理", "Pakete und Quellen"])
def test_a_half_translated_page_counts_by_its_title(title):
    text = " ".join(random.Random(0).choices(COMMON, k=600))
    wanted, joined = page("/a", f"6.2. {title}", text), page("/b", "Drucker und Scanner", "und " * 20 + text)
    assert corpus([wanted, joined, *others(10)], Description(title)) == {wanted.key}


def test_judgments_do_not_depend_on_the_order_of_pages_and_give_their_evidence():
    pages = section("bees", 10) + others(10)
    judged = list(judge_pages(pages, Description("bees")))
    assert judged == list(judge_pages(reversed(pages), Description("bees")))
    evidence = {judgment.key: judgment.evidence for judgment in judged}
    assert evidence[pages[2].key]["the topic's words"] > 0 < evidence[pages[1].key]["the site's structure"]


def test_tiny_crawls_and_pages_without_words():
    assert not corpus([], Description("bees"))
    only, empty = page("/", "Bees", "bees make honey, and bees live in hives"), page("/empty", "", "")
    assert corpus([only], Description("bees")) == corpus([only, empty], Description("bees")) == {only.key}
    assert not corpus([empty], Description("bees"))


def test_blocks_are_judged_the_same_on_two_cores(monkeypatch):
    monkeypatch.setattr(spool, "BLOCK", 30)
    pages, about = section("bees", 25) + others(25), Description("bees")
    assert list(judge_pages(pages, about, cores=2)) == list(judge_pages(pages, about))


def test_a_large_crawl_is_judged_in_blocks_by_one_standard_and_in_flat_memory(monkeypatch):
    monkeypatch.setattr(spool, "BLOCK", 100)
    peaks = []
    for size in (36, 149):  # two full blocks, and eight
        bees = section("bees", size)
        pages = bees + others(size)
        given = corpus(pages, Description("bees"))  # which also fills the caches of words
        tracemalloc.start()
        deque(judge_pages(pages, Description("bees")), maxlen=0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert keys(record for record in bees if "bee" in record.terms) <= given <= keys(bees)
    assert peaks[1] < 2 * peaks[0], "four times the pages"
