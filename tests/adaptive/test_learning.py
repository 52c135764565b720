import random

import pytest

from scenthound.analysis.replay import replay
from scenthound.options import Options
from scenthound.orderings.adaptive import memory
from scenthound.orderings.adaptive.evidence import KINDS
from scenthound.orderings.adaptive.weights import SEMANTIC, WORDS_ONLY
from scenthound.outcomes import Outcome
from scenthound.relevance.topic import Description
from tests.adaptive.webs import Driver, prose, sample, subject_web
from tests.orderings.graphs import DAY, NOW, link, page, web_of


def owls(seed=0):
    return prose("owls", random.Random(seed))


def cars(seed=0):
    return prose("cars", random.Random(seed))


@pytest.mark.parametrize(
    "description",
    [Description("owls"), Description(examples=[sample(owls(8)), sample(owls(9))]), Description()],
    ids=["words", "examples", "seed pages"],
)
def test_finds_far_more_than_breadth_first_and_judges_what_it_finds(description):
    pages, subjects = subject_web()
    found = {}
    for order in ("adaptive", "bfs"):
        records = replay(web_of(pages), Options(order=order, max_pages=70), description, in_flight=2).records
        found[order] = sum(subjects[record.key] == "owls" for record in records)
        if order == "adaptive":
            right = [(record.relevance >= 0.5) == (subjects[record.key] == "owls") for record in records]
            assert sum(right) >= 0.85 * len(right)
    assert found["adaptive"] >= max(33, found["bfs"] + 6)


def test_the_topic_widens_but_keeps_to_the_users_words():
    driver = Driver().fetch_subjects()
    learned = driver.ordering.learned_terms()
    assert {"talon", "plumage", "nocturnal"} <= set(learned[:12])
    assert not {"owl", "piston", "yeast"} & set(learned)
    unnamed = owls().replace("owl", "")
    assert driver.judge(owls()) > 0.5
    assert driver.judge(owls()) > driver.judge(unnamed) > 2 * driver.judge(cars())

    driver.fetch(*(page(f"more-{n}", text=cars(n)) for n in range(100)))
    assert driver.judge(owls()) > 0.5 > driver.judge(cars() + " owl")


def test_a_large_budget_skims_pages_and_still_goes_to_the_topic_first():
    pages, subjects = subject_web()
    records = replay(web_of(pages), Options(max_pages=10**7), Description("owls"), in_flight=2).records
    assert sum(subjects[record.key] == "owls" for record in records[:70]) >= 33
    assert all((record.relevance >= 0.5) == (subjects[record.key] == "owls") for record in records)


def test_every_in_link_votes_by_its_pages_relevance():
    driver = Driver().fetch_subjects()
    driver.fetch(page("o1", ["twice", "once"], owls(1)), page("o2", ["twice", "other"], owls(2)))
    driver.fetch(page("c1", ["off", "else"], cars()))
    twice, once, off = (driver.evidence(name)["on topic"] for name in ("twice", "once", "off"))
    assert twice > once > off
    assert driver.score("once") > driver.score("off")


def test_a_link_that_every_page_has_is_discounted():
    driver = Driver().fetch_subjects()
    driver.fetch(*(page(f"c{n}", ["imprint", f"x{n}"], cars(n)) for n in range(20)))
    driver.fetch(*(page(f"o{n}", ["imprint", "special"], owls(n)) for n in range(3)))
    assert driver.score("special") > 1.5 * driver.score("imprint")


def test_anchors_context_and_url_words_count_and_so_do_learned_terms():
    links = [("1", "owl"), ("2", "plumage"), ("3", "piston"), ("4", "more"), ("5", "more"), ("owls", "more")]
    hub = page("hub", links, f"owl nest more {'x ' * 80} gearbox more")
    hub.links[3].at, hub.links[4].at = hub.text.index("more"), hub.text.rindex("more")
    driver = Driver().fetch_subjects().fetch(hub)
    assert min(driver.score("1"), driver.score("2")) > driver.score("3")
    assert driver.evidence("4")["context"] > driver.evidence("5")["context"]
    assert driver.evidence("owls")["URL"] > driver.evidence("4").get("URL", 0)


def test_a_hub_is_valued_by_what_it_leads_to():
    driver = Driver().fetch_subjects()
    driver.fetch(page("good", range(100, 108), "a list"), page("bad", range(200, 208), "a list"))
    assert driver.score(107) == pytest.approx(driver.score(207))
    driver.fetch(*(page(100 + n, text=owls(n)) for n in range(4)))
    driver.fetch(*(page(200 + n, text=cars(n)) for n in range(4)))
    assert driver.score(107) > 2 * driver.score(207)


def test_url_patterns_are_learned():
    driver = Driver().fetch_subjects()
    for n in range(8):
        driver.fetch(page(f"list{n}", [f"fauna-{n}", f"shop-{n}"], "a list"))
        driver.fetch(page(f"fauna-{n}", text=owls(n)), page(f"shop-{n}", text=cars(n)))
    driver.fetch(page("last", ["fauna-9", "shop-9"], "a list"))
    assert driver.score("fauna-9") > 1.2 * driver.score("shop-9")


def test_a_link_counts_for_where_it_redirects():
    driver = Driver().fetch_subjects()
    driver.fetch(page("o", ["old"], owls()), page("c", ["plain"], cars()))
    driver.fetch(page("old", ["between"], "", outcome=Outcome.REDIRECT))
    driver.fetch(page("between", ["b/new"], "", outcome=Outcome.REDIRECT))
    driver.fetch(page("loop", ["loop"], "", outcome=Outcome.REDIRECT))
    assert driver.score("b/new") > 2 * driver.score("plain")


def test_spam_has_no_vote():
    stuffed = page("stuffed", ["pushed"], owls(1))
    stuffed.flags = ["keyword-stuffing"]
    driver = Driver().fetch_subjects().fetch(stuffed, page("c", ["plain"], cars()))
    assert driver.score("pushed") < driver.score("plain")


@pytest.mark.parametrize(
    "description",
    [Description("owls", exclude="engines pistons"), Description("owls", counter_examples=[sample(cars(7))])],
    ids=["words", "pages"],
)
def test_what_the_topic_is_not(description):
    owl_cars = cars() + " owl" * 6
    assert Driver().fetch_subjects().judge(owl_cars) > 0.5
    for driver in (Driver(description), Driver(description).fetch_subjects()):
        assert driver.judge(owls()) > 0.5 > driver.judge(owl_cars)


def test_links_with_excluded_words_wait():
    driver = Driver(Description("owls", exclude="toy"))
    driver.fetch(page("o", [("1", "barn owl"), ("2", "toy owl")], owls()))
    assert driver.score(1) > 3 * driver.score(2)


def test_without_a_topic_the_logs_lead_and_with_one_they_only_help():
    visits = {link("visited").key: 0.9, link("seen").key: 0.3}
    pages = [page("o", ["likely", "seen"], owls()), page("c", ["visited", "else"], cars())]
    plain = Driver(Description(examples=[sample(owls())]), visits).fetch_subjects().fetch(*pages)
    assert plain.score("visited") > plain.score("seen") > plain.score("likely")
    focused = Driver(None, visits).fill_queue().fetch_subjects().fetch(*pages)
    assert focused.score("seen") > focused.score("likely") > focused.score("visited")
    assert focused.ordering.rate_unlinked(link("visited")).score < focused.score("likely")


def test_freshness_is_the_urls_own_or_else_its_sites():
    driver = Driver().fetch_subjects()
    driver.fetch(*(page(f"lively/{n}", text=owls(n), modified_at=NOW - DAY) for n in range(5)))
    driver.fetch(*(page(f"still/{n}", text=owls(n), modified_at=NOW - 400 * DAY) for n in range(5)))
    driver.fetch(page("hub", ["lively/x", "still/x", "still/new"], owls()))
    driver.tell(driver.ordering.note_listing([(link("still/new"), NOW - DAY), (link("still/x"), None)]))
    share = {
        n: driver.evidence(n)["freshness"] / driver.score(n) for n in ("still/new", "lively/x", "still/x")
    }
    assert share["still/new"] > share["lively/x"] > 2 * share["still/x"]


def test_a_page_seen_again_replaces_its_earlier_self():
    driver = (
        Driver().fetch_subjects().fetch(page("o", ["kept", "cut"], owls()), page("p", ["rival"], owls(1)))
    )
    before, score = driver.evidence("kept")["on topic"], driver.score("kept")
    driver.fetch(page("o", ["kept", "cut"], owls()), page("o", [], "", outcome=Outcome.UNCHANGED))
    assert driver.evidence("kept")["on topic"] == pytest.approx(before, rel=0.05)
    assert driver.score("kept") == pytest.approx(score, rel=0.05)
    driver.fetch(page("o", ["kept"], cars()))
    assert driver.evidence("kept")["on topic"] < before / 2
    assert "similarity" not in driver.evidence("cut")


def test_pages_without_words_or_links_do_no_harm():
    driver = Driver(Description()).fetch(page("gone", [], "", outcome=Outcome.NOT_FOUND))
    driver.fetch(page("bare", ["next"], ""), page("words", ["next"], "some owls"))
    assert 0 < driver.score("next") < 1
    assert driver.judge("") == 0


def test_a_checkpoint_stands_in_for_the_notes():
    pages, _ = subject_web()
    first, second = Driver().fetch(*pages[::4]), Driver()
    second.topic.frequencies = first.topic.frequencies
    second.ranker.restore(first.ranker.checkpoint())
    assert len(second.ranker.rescore().scores) > 50
    for to in pages[0].links:
        ours, theirs = ([line.value for line in one.ranker.explain(to)] for one in (first, second))
        assert theirs == pytest.approx(ours, abs=0.01)


def test_memory_is_bounded_and_keeps_the_relevant_pages(monkeypatch):
    monkeypatch.setattr(memory, "MAX_PAGES", 40)
    monkeypatch.setattr(memory, "MAX_FORGOTTEN", 50)
    driver, sizes = Driver(max_pages=1000).fetch(page("o", ["wanted"], owls())), []
    for n in range(400):
        driver.fetch(page(f"c{n}", [f"c{n + 1}", f"x{n}"], cars(n)))
        sizes.append(len(driver.ranker.checkpoint()))
    assert max(sizes[300:]) < 1.1 * max(sizes[100:200])
    assert driver.score("wanted") > driver.score("x399")


def test_every_weight_is_named_by_why():
    named = {name for names in KINDS.values() for name in names}
    assert {*WORDS_ONLY.links, *SEMANTIC.links} <= named


def test_a_crawl_that_is_still_searching_follows_the_passage_on_its_topic():
    filler = " ".join(cars(n) for n in range(6))
    text = "".join(f"{filler} There are {name} such as these. " for name in ("hats", "owls")) + filler
    hub = page("hub", ["other", "after-other", "named", "after-named"], text)
    places = (text.index(name) + gap for name in ("hats", "owls") for gap in (5, 100))
    for to, place in zip(hub.links, places, strict=True):
        to.at = place
    driver = Driver().fetch(page("nearer", text=f"{cars()} owls {cars(1)}"), hub)
    other, after_other, named, after_named = (
        driver.evidence(to.url.rpartition("/")[2])["on topic"] for to in hub.links
    )
    assert named > 1.5 * other
    assert after_named > after_other
