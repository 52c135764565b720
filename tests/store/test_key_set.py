"""Compact sets of keys behave as Python's own do."""

import random

import pytest

from scenthound.store.key_set import KeyNumbers, KeySet, distinct


@pytest.mark.parametrize("size", [0, 1, 2, 300])
def test_they_agree_with_sets_and_dicts(size):
    chance = random.Random(size)
    choices = [0, 2**63 - 1, *(chance.getrandbits(63) for _ in range(size))]
    ours, others = chance.choices(choices, k=size), set(chance.choices(choices, k=size))
    keys = KeySet(ours)
    assert list(keys) == sorted(set(ours))
    assert [key in keys for key in choices] == [key in ours for key in choices]
    assert (keys - others, others - keys) == (set(ours) - others, others - set(ours))
    assert list(distinct(ours)) == list(dict.fromkeys(ours))


def test_keys_keep_their_numbers_while_the_set_grows(monkeypatch):
    monkeypatch.setattr("scenthound.store.key_set._RECENT", 5)
    chance, keys, numbers = random.Random(1), KeyNumbers(), {}
    for key in (chance.randrange(200) << 55 for _ in range(600)):
        assert (key in keys, keys.number_of(key)) == (key in numbers, numbers.get(key))
        assert keys.add(key) == (key not in numbers)
        numbers.setdefault(key, len(numbers))
    assert list(keys) == list(numbers)
