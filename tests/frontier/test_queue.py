"""What goes into the queue, and the order in which it comes out."""

import math

import pytest

from scenthound.frontier.contract import FREE, MAX_SCORE, URGENT, Contact, Entry, Finding, Merge, Rescore
from scenthound.records import Kind
from tests.frontier.steps import LONG, done, drain, entry, keys, lease


@pytest.mark.parametrize("kind", Kind)
@pytest.mark.parametrize(
    "url", ["https://münchen.test:8/a'\"\\%?b", "http://other.test/" + "long/" * 2000, ""]
)
def test_an_entry_comes_back_as_it_went_in(frontier, kind, url):
    original = Entry(
        2**63 - 1, "münchen.test:8", url, -0.1, 1e-30, 7, 2**63 - 2, kind, bytes(range(256)), True
    )
    assert frontier.add([original]) == 1
    assert frontier.find(original.key, original.host) == Finding("queued", original)
    assert lease(frontier)[0].entry == original
    assert frontier.find(original.key, original.host) == Finding("leased", original)


def test_urls_of_every_length_survive_a_change_of_score(frontier):
    entries = [Entry(length, "a", "https://a/" + "x" * length) for length in range(200)]
    frontier.add(entries)
    for score in (0.123456789, 1.0):
        frontier.rescore([Rescore(one.key, "a", score) for one in entries])
        assert [frontier.find(one.key, "a").entry.url for one in entries] == [one.url for one in entries]


def test_the_best_entry_goes_first_and_ties_go_to_the_smaller_key(frontier):
    frontier.add(
        [entry(4, "a", -1), entry(3, "b", 0.5), entry(2, "c", 0.5), entry(1, "a", 0.0), entry(5, "b", 2)]
    )
    assert drain(frontier) == [5, 2, 3, 1, 4]


def test_free_goes_before_urgent_and_urgent_before_any_score(frontier):
    frontier.add(
        [entry(1, "a", MAX_SCORE), entry(2, "b", -MAX_SCORE, urgent=True), entry(3, "b", -5, free=True)]
    )
    frontier.rescore(boosts={"a": MAX_SCORE, "b": 7})
    priorities = [frontier.priority_at(rank, 0) for rank in (1, 2, 3, 4)]
    assert priorities == [FREE - 5, URGENT - MAX_SCORE, 2 * MAX_SCORE, None]
    assert drain(frontier) == [3, 2, 1]


def test_scores_that_are_no_numbers_cannot_break_the_order(frontier):
    scores = [math.inf, math.nan, -math.inf, -0.0, 1e300]
    frontier.add([entry(key, score=score, state=score) for key, score in enumerate(scores)])
    frontier.add([entry(9, score=-1e300, urgent=True)])
    assert drain(frontier) == [9, 0, 4, 1, 3, 2]


@pytest.mark.parametrize(("merge", "score", "state"), [("keep", 1, 4), ("max", 2, 4), ("sum", 3, 7)])
def test_a_queued_url_that_is_found_again_is_merged(frontier, merge, score, state):
    frontier.add([entry(1, score=1, state=4, depth=5, source=50)])
    again = entry(1, score=2, state=3, depth=2, source=20, payload=b"p", urgent=True)
    assert frontier.add([again, entry(1, depth=3, source=30, payload=b"q")], Merge(merge)) == 0
    merged = entry(1, score=score, state=state, depth=2, source=20, payload=b"p", urgent=True)
    assert lease(frontier)[0].entry == merged


def test_a_leased_or_finished_url_is_not_queued_twice(frontier):
    frontier.add([entry(1)])
    [held] = lease(frontier)
    assert frontier.add([entry(1, score=9, again=True)], Merge.MAX) == 0
    frontier.settle([done(held)])
    assert frontier.add([entry(1)]) == 0
    assert frontier.find(1, "a") == Finding("finished")
    assert frontier.find(2, "a") is None


def test_a_finished_url_is_queued_again_on_request_even_by_its_own_settlement(frontier):
    frontier.add([entry(1)])
    frontier.settle([done(lease(frontier)[0], found=[entry(1, again=True)])])
    assert drain(frontier) == [1]


def test_rescoring_moves_queued_urls_and_ignores_the_rest(frontier):
    frontier.add([entry(1, score=3), entry(2, score=2), entry(3, score=1)])
    [held] = lease(frontier)
    frontier.rescore([Rescore(3, "a", 5), Rescore(1, "a", 9), Rescore(8, "b", 9)])
    assert frontier.find(1, "a").entry.score == 3
    frontier.settle([done(held)])
    assert drain(frontier) == [3, 2]


def test_a_boost_moves_a_hosts_urls_present_and_future(frontier):
    frontier.add([entry(1, "a", 1), entry(2, "b", 2)])
    frontier.rescore(boosts={"a": 1.5, "c": 0.25})
    frontier.add([entry(3, "c", 2)])
    assert [(one.entry.key, one.boost) for one in lease(frontier)] == [(1, 1.5), (3, 0.25), (2, 0)]


def test_a_floor_holds_back_what_is_below_it(frontier):
    frontier.add([entry(key, f"h{key}", key / 7) for key in range(9)])
    frontier.rescore(boosts={f"h{key}": 0.1 for key in range(9)})
    assert keys(lease(frontier, floor=frontier.priority_at(3, 0))) == [8, 7, 6]


def test_the_rank_counts_busy_hosts_and_those_due_within_the_horizon(frontier):
    frontier.add([entry(key, host, key) for key, host in enumerate(["busy", "busy", "late", "late"])])
    late, _ = lease(frontier)
    frontier.settle([done(late, contact=Contact(pause=LONG))])
    assert frontier.priority_at(1, 0) == 0
    assert frontier.priority_at(1, 2 * LONG) == 2


def test_trimming_drops_the_lowest_and_they_can_be_found_again(frontier):
    frontier.add([entry(key, f"h{key % 3}", key, urgent=key == 0) for key in range(8)])
    frontier.rescore(boosts={"h1": 10})
    assert (frontier.trim(8), frontier.trim(5)) == (0, 3)
    assert frontier.status().outcomes == {"dropped": 3}
    assert frontier.add([entry(2, "h2")]) == 1
    assert drain(frontier) == [0, 7, 4, 1, 6, 2]


def test_a_dropped_revisit_is_still_finished(frontier):
    frontier.restore([1])
    frontier.add([entry(1, again=True)])
    assert frontier.trim(0) == 1
    assert frontier.add([entry(1)]) == 0


def test_restoring_finishes_keys_and_only_raises_figures(frontier):
    frontier.add([entry(1, score=1), entry(2), entry(3)])
    [held] = lease(frontier)
    frontier.restore([1, 2, 4], spent=7, outcomes={"stored": 7})
    frontier.restore([4], spent=2, outcomes={"stored": 2, "timeout": 1})
    status = frontier.status()
    assert (status.progress.spent, status.outcomes) == (7, {"stored": 7, "timeout": 1})
    assert frontier.settle([done(held, found=[entry(4)])]) == [True]
    assert drain(frontier) == [3]


def test_a_blocked_host_parks_its_urls_until_the_block_is_lifted(frontier):
    frontier.add([entry(1), entry(2)])
    frontier.settle([done(lease(frontier)[0], block="it asked", found=[entry(3)])])
    status = frontier.status()
    assert (status.parked, status.progress.drained, lease(frontier)) == (2, True, [])
    assert frontier.blocked() == {host.host: host.blocked for host in status.blocked} == {"a": "it asked"}
    frontier.block("a", "")
    assert (frontier.blocked(), drain(frontier)) == ({}, [2, 3])


def test_every_blocked_host_is_listed_and_the_status_shows_a_hundred(frontier):
    reasons = {f"h{number:03}": f"reason {number}" for number in range(140)}
    for host, reason in reasons.items():
        frontier.block(host, reason)
    assert frontier.blocked() == reasons
    assert [host.host for host in frontier.status().blocked] == list(reasons)[:100]
