"""Links to URLs that are queued or finished cost little, and what remembers them is bounded."""

import msgspec
import pytest

from scenthound.options import Options
from scenthound.orderings.adaptive import Adaptive, finished, ranker
from scenthound.orderings.adaptive.notes import Note
from scenthound.orderings.protocol import Rating
from scenthound.relevance.topic import Description
from scenthound.worker.plan import Plan
from scenthound.worker.scoring import Scorer
from scenthound.worker.seen_cache import SeenCache
from tests.adaptive.webs import Driver
from tests.orderings.graphs import link, page


def noted(note):
    return list(memoryview(msgspec.msgpack.decode(note, type=Note).link_keys).cast("q"))


def rated(ordering):
    """A page whose links lead to a URL that is queued, one that is queued deeper, and a new one."""
    scorer = Scorer(Plan({}, Description("owls")), Options(scope="any"), ordering=ordering)
    record, seen = page("hub", ["queued", "deeper", "new"], "owls"), SeenCache(queued_too=True)
    seen.depths = {link("queued").key: record.depth + 1, link("deeper").key: record.depth + 2}
    return scorer.rate_links(record, Rating(0.0), seen)


def test_a_queued_url_gets_no_entry_but_the_ranker_hears_of_the_link():
    entries, note = rated(Adaptive)
    assert [entry.key for entry in entries] == [link("deeper").key, link("new").key]
    assert noted(msgspec.msgpack.decode(note)) == [link(name).key for name in ("queued", "deeper", "new")]


def test_a_subclass_with_its_own_ratings_is_given_every_link():
    class ByPlace(Adaptive):
        def rate_links(self, page, links, own):
            return [Rating(place) for place in range(len(links))]

    assert [entry.score for entry in rated(ByPlace).entries] == [1, 2]


@pytest.mark.parametrize(("budget", "kept"), [(100, "menu text open"), (10**6, "text open")])
def test_a_large_crawl_leaves_finished_menu_links_out_of_its_notes(budget, kept):
    driver = Driver(max_pages=budget).fetch(page("menu"), page("text"))
    record = page("hub", ["menu", "text", "open"], "owls")
    for to, place in zip(record.links, (-1, 0, -1), strict=True):
        to.at = place
    assert noted(driver.ordering.note(record, record.links)) == [link(name).key for name in kept.split()]


def test_a_finished_url_is_remembered_as_long_as_pages_link_to_it(monkeypatch):
    monkeypatch.setattr(finished, "GENERATION", 10)
    known, menu, other = finished.Finished(), link("menu"), link("other")
    known.add(menu.key)
    known.add(other.key)
    for key in range(100):
        known.add(key)
        assert known.among([menu]) == {menu.key}
    assert not known.among([other])


def test_large_notes_are_scored_before_the_ranker_has_to_forget_them(monkeypatch):
    driver = Driver(max_pages=10**6).fetch(*(page(f"p{n}", text="owls") for n in range(20)))
    assert not driver.ranker.rescore().scores
    hub = page("hub", [f"new{n}" for n in range(900)], "owls")
    note = driver.ordering.note(hub, hub.links)
    monkeypatch.setattr(ranker, "MAX_BYTES", 1.3 * len(note))
    driver.ranker.observe(note)
    assert len(driver.ranker.rescore().scores) == 900
