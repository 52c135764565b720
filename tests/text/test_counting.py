from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from scenthound.text import counting
from scenthound.text.frequency_table import FrequencyTable, hashes_of
from scenthound.text.terms import FEWEST_FOR_ARRAYS, count_terms, terms_of

words = st.text("abé-яß的中1", max_size=20) | st.sampled_from(
    ["the", "die", "hives", "hive", "a" * 16, "a" * 17]
)


@given(st.lists(words, max_size=30), st.sampled_from(["en", "de"]))
def test_a_long_text_is_counted_as_a_short_one_is(some, language):
    text = " ".join(some) + " " * FEWEST_FOR_ARRAYS
    for _ in ("unknown words", "known words"):
        assert list(count_terms(text, language).items()) == list(count_terms(text.strip(), language).items())
        counts = count_terms(text, language)
        assert hashes_of(counts).tolist() == hashes_of(list(counts)).tolist()


def test_words_that_share_a_slot_are_told_apart(monkeypatch):
    monkeypatch.setattr(counting, "_SLOT_BITS", 3)
    monkeypatch.setattr(counting, "TABLE", counting.ChunkTable())
    text = " ".join(f"bee{number % 97}" for number in range(1000))
    for _ in range(2):
        assert count_terms(text, "en") == Counter(terms_of(text, "en"))


@given(st.lists(st.sets(st.integers(0, 5000).map(str), max_size=40), max_size=8), st.integers(0, 3000))
def test_the_table_counts_as_a_counter_does_while_it_grows(pages, more):
    table, expected = FrequencyTable({"bee": 3}), Counter(bee=3)
    for terms in [*pages, set(map(str, range(more))), *pages]:
        table.add(terms)
        expected.update(terms)
    asked = [*expected, "absent"]
    assert table.to_dict() == expected and len(table) == len(expected)
    assert table.of(hashes_of(asked)).tolist() == [table.get(term, 0) for term in asked]
    assert [table.get(term, 0) for term in asked] == [expected[term] for term in asked]
