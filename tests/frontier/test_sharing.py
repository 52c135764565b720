"""The page log, shared values, and the life of a crawl that several clients have open."""

import random

import pytest

from scenthound.frontier.contract import FrontierLostError, Shared
from tests.frontier.steps import LONG, done, drain, entry, lease


def test_the_log_counts_up_without_gaps_and_trimming_keeps_the_positions(frontier):
    frontier.add([entry(key, f"h{key}") for key in range(602)])
    silent, *leases, last = lease(frontier, 999)
    frontier.settle([done(silent), *(done(one, note=b"%d" % one.entry.key) for one in leases)])
    assert frontier.read_log(0, 999) == [(position, b"%d" % position) for position in range(1, 601)]
    frontier.trim_log(598)
    assert frontier.read_log(0, 1) == [(599, b"599")]
    frontier.trim_log(9999)
    assert frontier.read_log(0, 9) == frontier.read_log(9999, 9) == []
    frontier.settle([done(last, note=b"last")])
    assert frontier.read_log(600, 9) == [(601, b"last")]


def test_a_write_that_expected_another_version_is_refused(frontier):
    writes = [(b"a", 1), (b"b", 0), (b"c", 0), (b"\0\xff", 1), (b"", None)]
    assert [frontier.write("name", data, expect) for data, expect in writes] == [None, 1, None, 2, 3]
    assert frontier.read(["name", "absent"]) == {"name": Shared(3, b"")}


def test_a_read_leaves_out_what_the_reader_has(frontier):
    for name, data in [("old", b"1"), ("new", b"1"), ("new", bytes(range(256)) * 999)]:
        frontier.write(name, data)
    assert frontier.read(["old", "new"], newer_than=1) == {"new": Shared(2, bytes(range(256)) * 999)}
    assert frontier.read([]) == {}


def test_a_value_of_megabytes_is_replaced_whole_or_not_at_all(frontier):
    large, larger = random.Random(1).randbytes(2**21), random.Random(2).randbytes(2**21 + 1)
    for data, expect, stored in [(larger, 0, larger), (large, 0, larger), (large, 1, large), (b"x", 2, b"x")]:
        frontier.write("name", data, expect)
        assert frontier.read(["name"])["name"].data == stored


def test_the_first_claim_holds(frontier):
    assert frontier.claim([(2**63 - 1, b"\0a"), (2**63 - 2, b""), (2**63 - 1, b"c")]) == [b"\0a", b"", b"\0a"]
    firsts = [(name, b"x" * name) for name in range(300)]
    frontier.claim(firsts)
    assert frontier.claim([(name, b"late") for name, _ in firsts]) == [value for _, value in firsts]
    assert frontier.claim([]) == []


def test_tallies_add_up_in_turn_and_outlive_runs(frontier):
    assert frontier.tally([(1, 2), (2**63 - 1, 0), (1, -3)]) == [2, 0, -1]
    frontier.begin_run("second", 1)
    assert frontier.tally([(1, 10**15)]) == [10**15 - 1]
    assert frontier.tally([(5, 1)] * 300) == list(range(1, 301))
    assert frontier.tally([]) == []


def test_the_first_to_open_a_crawl_gives_it_its_id(attach, place):
    assert [attach(**place).open(crawl_id) for crawl_id in (None, "a", "b", None)] == [None, "a", "a", "a"]


def test_a_crawl_is_still_there_after_closing(frontier, attach, place):
    frontier.add([entry(1)])
    frontier.close()
    other = attach(**place)
    other.open()
    assert drain(other) == [1]


CALLS = {
    "status": (),
    "add": ([entry(1)],),
    "lease": ("w", 1, LONG),
    "heartbeat": ("w", LONG),
    "priority_at": (1, 0),
    "trim": (0,),
    "read": (["name"],),
    "write": ("name", b""),
    "read_log": (0, 1),
    "begin_run": ("second", 1),
}


@pytest.mark.parametrize("replaced", [False, True])
def test_clients_notice_that_their_crawl_was_destroyed(frontier, attach, place, replaced):
    frontier.add([entry(1)])
    other = attach(**place)
    other.destroy()
    if replaced:
        assert other.open("another") == "another"
        assert other.status().progress.queued == 0
    for method, arguments in CALLS.items():
        with pytest.raises(FrontierLostError):
            getattr(frontier, method)(*arguments)
    assert other.open() == ("another" if replaced else None)
