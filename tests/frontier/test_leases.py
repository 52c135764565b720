"""Leases, budgets, runs, politeness and workers."""

import time

import pytest

from scenthound.frontier.contract import Contact, Deferral, Merge, Settlement, State
from tests.frontier.steps import LONG, done, drain, entry, keys, lease
from tests.support.servers import wait_until


def on_own_hosts(count):
    return [entry(key, f"h{key}") for key in range(count)]


def test_a_settlement_finishes_the_url_and_brings_its_links_note_and_counters(frontier):
    frontier.add([entry(1)])
    [held] = lease(frontier)
    assert not frontier.status().progress.drained
    frontier.settle([done(held, found=[entry(2), entry(1)], note=b"\0note", counters={"bytes": 2.5})])
    status = frontier.status()
    assert (status.outcomes, status.counters, status.progress.finished) == ({"stored": 1}, {"bytes": 2.5}, 1)
    assert (frontier.read_log(0, 9), drain(frontier)) == ([(1, b"\0note")], [2])
    assert frontier.status().progress.drained


@pytest.mark.parametrize("links", [1, 700])
def test_a_late_result_changes_nothing(frontier, links):
    frontier.add([entry(0)])
    [late] = lease(frontier, ttl=0, worker="frozen")
    [current] = lease(frontier)
    assert (current.crashes, current.token != late.token) == (1, True)
    stale = done(late, found=[entry(key + 1) for key in range(links)], note=b"n", block="no")
    assert frontier.settle([stale, done(current), done(current)]) == [False, True, False]
    status = frontier.status()
    assert (status.outcomes, status.progress.spent, status.progress.queued) == ({"stored": 1}, 1, 0)
    assert (status.parked, frontier.read_log(0, 9)) == (0, [])


def test_a_page_with_very_many_links_settles_like_any_other(frontier):
    frontier.add(on_own_hosts(3))
    first, large, last = lease(frontier)
    found = [entry(key, score=1) for key in range(10, 710)] + [entry(1, "h1", again=True)]
    settlements = [done(first), done(large, found=found), done(last, found=[entry(10, score=2)])]
    assert frontier.settle(settlements, Merge.SUM) == [True] * 3
    assert frontier.status().progress.queued == 701
    assert frontier.find(10, "a").entry.score == 3


def test_a_heartbeat_renews_only_the_leases_that_it_names(frontier):
    frontier.add(on_own_hosts(2))
    kept, _ = lease(frontier, ttl=0)
    frontier.heartbeat("w", LONG, [kept])
    assert keys(lease(frontier, worker="other")) == [1]


@pytest.mark.parametrize("crashed", [False, True])
def test_leaving_gives_back_leases_and_roles_at_once(frontier, crashed):
    frontier.add(on_own_hosts(301))
    lease(frontier, 300)
    lease(frontier, 1, worker="w2")
    frontier.hold("ranker", "w", LONG)
    frontier.leave("w", crashed)
    assert [worker.worker for worker in frontier.status().workers] == ["w2"]
    assert frontier.hold("ranker", "w2", LONG)
    assert [one.crashes for one in lease(frontier, 999, "w2")] == [crashed] * 300


def test_a_role_has_one_holder_until_it_expires_or_is_released(frontier):
    assert frontier.hold("ranker", "a", 0)
    assert frontier.hold("ranker", "b", 0)
    frontier.heartbeat("b", LONG)
    frontier.release("ranker", "a")
    assert not frontier.hold("ranker", "a", LONG)
    frontier.release("ranker", "b")
    assert frontier.hold("ranker", "a", LONG)


def test_the_status_shows_live_workers_with_their_leases_and_roles(frontier):
    frontier.add(on_own_hosts(3))
    lease(frontier, 2, "b")
    frontier.hold("ranker", "b", LONG)
    frontier.heartbeat("a", LONG)
    frontier.heartbeat("silent", 0)
    status = frontier.status()
    assert [(w.worker, w.leases, w.roles) for w in status.workers] == [("a", 0, []), ("b", 2, ["ranker"])]
    assert status.progress.workers == 2


def test_the_status_shows_the_ten_slowest_hosts(frontier):
    frontier.add(on_own_hosts(12))
    frontier.settle([done(one, contact=Contact(latency=one.entry.key + 1)) for one in lease(frontier)])
    frontier.add([entry(99, "h11")])
    frontier.settle([done(lease(frontier)[0], contact=Contact(latency=20))])
    slowest = [(host.host, host.latency) for host in frontier.status().slowest]
    assert slowest == [("h11", 14), *((f"h{key}", key + 1) for key in range(10, 1, -1))]


def test_the_budget_is_exact_and_free_entries_are_outside_it(frontier):
    frontier.set_budget(2)
    frontier.add(on_own_hosts(5))
    frontier.settle([done(one) for one in lease(frontier)])
    progress = frontier.status().progress
    assert (progress.spent, progress.queued, progress.drained) == (2, 3, True)
    frontier.add([entry(9, free=True)])
    assert drain(frontier) == [9]
    frontier.set_budget(3)
    assert drain(frontier) == [2]


def test_a_retry_is_charged_once_and_a_refund_gives_the_charge_back(frontier):
    frontier.set_budget(1)
    frontier.add([entry(1), entry(2)])
    frontier.settle([Settlement(lease(frontier)[0], None, Contact(failed=True), retry=True)])
    [again] = lease(frontier)
    assert (again.entry, again.tries, again.host_failures, again.host_pages) == (entry(1), 1, 1, 1)
    frontier.settle([Settlement(again, "robots-disallowed", refund=True)])
    assert drain(frontier) == [2]


def test_a_new_run_starts_from_zero_and_no_run_begins_twice(frontier):
    frontier.add(on_own_hosts(302))
    first, held, *others = lease(frontier, 999)
    frontier.settle([done(first, counters={"bytes": 1}), *(Settlement(one, None) for one in others)])
    frontier.set_state(State.STOPPED)
    assert [frontier.begin_run(run, 1) for run in ("second", "second", "first")] == [True, False, False]
    frontier.settle([Settlement(held, None, refund=True)])
    status = frontier.status()
    assert (status.outcomes, status.counters, frontier.host("h0").pages) == ({}, {}, 0)
    assert (status.progress.run, status.progress.spent, status.progress.queued_free) == ("second", 0, 0)
    assert drain(frontier) == [1]


@pytest.mark.parametrize("state", [State.PAUSED, State.STOPPED])
def test_nothing_is_lent_unless_the_crawl_is_running(frontier, state):
    frontier.add([entry(1, free=True)])
    frontier.set_state(state)
    batch = frontier.lease("w", 9, LONG)
    assert (batch.leases, batch.progress.state) == ([], state)
    frontier.set_state(State.RUNNING)
    assert drain(frontier) == [1]


def test_a_host_lends_again_only_a_delay_after_its_response(frontier):
    frontier.set_pace(0.05, 1)
    frontier.add([entry(key) for key in range(5)])
    [held] = lease(frontier)
    for _ in range(4):
        responded = time.time()
        frontier.settle([done(held)])
        while not (leases := lease(frontier)):
            pass
        assert time.time() - responded >= 0.05
        [held] = leases


@pytest.mark.parametrize(
    ("contact", "wait"),
    [
        (Contact(), 1000),
        (Contact(since=400), 600),
        (Contact(pause=3000), 3000),
        (Contact(crawl_delay=2000, pause=5), 2000),
        (Contact(pause=float("inf")), 1e9),
    ],
)
def test_an_empty_batch_says_when_the_next_host_falls_due(frontier, contact, wait):
    frontier.set_pace(1000, 1)
    frontier.add([entry(1), entry(2)])
    frontier.settle([done(lease(frontier)[0], contact=contact)])
    batch = frontier.lease("w", 9, LONG)
    assert (batch.leases, batch.wait) == ([], pytest.approx(wait, abs=100))


def test_a_host_need_not_wait_if_no_request_was_sent_but_must_after_an_expiry(frontier):
    frontier.set_pace(LONG, 1)
    frontier.add([entry(1), entry(2)])
    frontier.settle([done(lease(frontier)[0], contact=None)])
    assert keys(lease(frontier, ttl=0)) == [2]
    assert lease(frontier) == []
    assert frontier.host("a").wait > LONG / 2


def test_a_host_lends_several_only_once_it_has_answered_and_while_it_is_not_failing(frontier):
    frontier.set_pace(0, 3)
    frontier.add([entry(key) for key in range(20)])
    sizes = []
    for failed in (False, True, False, False):
        leases = lease(frontier)
        sizes.append(len(leases))
        frontier.settle([done(one, contact=Contact(failed=failed)) for one in leases])
    assert sizes == [1, 3, 1, 3]


def test_several_leases_of_one_host_start_a_delay_apart(frontier):
    frontier.set_pace(LONG, 3)
    frontier.add([entry(key) for key in range(5)])
    frontier.settle([done(lease(frontier)[0], contact=Contact(since=LONG))])
    assert keys(lease(frontier)) == [1]


def test_the_best_host_goes_first_when_many_fall_due_together(frontier):
    frontier.add(on_own_hosts(300))
    leases = lease(frontier, 999)
    frontier.add([entry(1000 + key, f"h{key}", key) for key in range(300)])
    frontier.settle([done(one, contact=Contact(pause=0.01)) for one in leases])
    wait_until(lambda: frontier.host("h299").wait == 0)
    assert keys(lease(frontier, 2)) == [1299, 1298]


def test_a_deferred_entry_comes_back_when_it_is_due_and_tells_how_long_it_has_failed(frontier):
    frontier.add([entry(1, score=1), entry(2)])
    [failed] = lease(frontier)
    contact = Contact(latency=30, failed=True)
    frontier.settle([Settlement(failed, None, contact, retry=True, defer=Deferral("timeout", 0.5))])
    [other] = lease(frontier)
    assert (other.entry.key, other.host_failures) == (2, 1) and 30 <= other.host_failing_for < 60
    frontier.settle([done(other)])
    assert not frontier.status().progress.drained
    [again] = wait_until(lambda: lease(frontier))
    assert (again.entry.key, again.cause, again.host_failing_for) == (1, "timeout", 0)
    assert 30.49 <= again.failing_for < 60 and frontier.status().progress.spent == 2


@pytest.mark.parametrize(("latency", "lent"), [(0.01, [2, 3, 4]), (1.0, [2])])
def test_a_quick_host_lends_ahead_and_only_to_the_worker_that_holds_it(frontier, latency, lent):
    frontier.add([entry(key) for key in range(1, 9)])
    [first] = frontier.lease("w", 9, LONG, ahead=3).leases
    frontier.settle([done(first, contact=Contact(latency=latency))])
    leases = frontier.lease("w", 9, LONG, ahead=3).leases
    assert [(lease.entry.key, lease.ahead) for lease in leases] == [(key, key > 2) for key in lent]
    assert not frontier.lease("other", 9, LONG, ahead=9).leases
