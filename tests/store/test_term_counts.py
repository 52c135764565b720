import random
import tracemalloc
from collections import Counter

from scenthound.store import term_counts
from scenthound.store.catalogue import Catalogue
from scenthound.store.segments import SegmentWriter
from scenthound.text.tfidf import Frequencies, weights
from tests.store.building import new_folder, page


def test_counts_that_do_not_fit_in_memory_give_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(term_counts, "HELD_TERMS", 5)
    monkeypatch.setattr(term_counts, "_STEP", 7)
    chance, writer = random.Random(0), SegmentWriter(new_folder(tmp_path), "w", "Test")
    words = [f"w{number}" for number in range(60)] + ["c++", "мёд", 'a"b', "123"]
    with Catalogue([tmp_path]) as catalogue:
        for night in range(4):
            for name in chance.sample(range(30), 20):
                writer.append(page(str(name), " ".join(["all", *chance.sample(words, 4)]), night))
            writer.sync()
            catalogue.refresh()
            pages = list(catalogue.pages())
            counted = Frequencies(len(pages), Counter(term for one in pages for term in one.terms))
            exact, common = (
                term_counts.exact_frequencies(catalogue),
                term_counts.common_frequencies(catalogue),
            )
            assert all(weights(one.terms, exact) == weights(one.terms, counted) for one in pages)
            assert dict(exact.counts) == catalogue.frequencies().counts == counted.counts
            least = min(common.counts.values())
            assert common.counts == {term: n for term, n in counted.counts.items() if n >= least}
            assert len(common.counts) <= 5
    writer.close()


def test_counting_does_not_hold_the_vocabulary(tmp_path, monkeypatch):
    monkeypatch.setattr(term_counts, "HELD_TERMS", 1000)
    writer = SegmentWriter(new_folder(tmp_path), "w", "Test")
    for name in range(200):
        writer.append(page(str(name), " ".join(f"w{name}x{number}" for number in range(200))))
    writer.close()
    with Catalogue([tmp_path]) as catalogue:
        tracemalloc.start()
        try:
            assert term_counts.exact_frequencies(catalogue).pages == 200
            assert tracemalloc.get_traced_memory()[1] < 1_000_000  # all 40,000 terms take 4 MB
        finally:
            tracemalloc.stop()
