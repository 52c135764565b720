import math
import random
from collections import Counter

import pytest

from scenthound.frontier.connect import connect
from scenthound.frontier.contract import FrontierUnavailableError
from scenthound.relevance import frequencies as sharing
from scenthound.relevance.frequencies import SharedFrequencies
from scenthound.text import running_frequencies
from scenthound.text.running_frequencies import RunningFrequencies
from scenthound.text.tfidf import Frequencies, cosine, cosine_to, jaccard, unit, weights
from tests.conftest import needs_gensim


def corpus(pages, seed=0):
    generator = random.Random(seed)
    return [Counter(f"t{int(generator.paretovariate(0.5))}" for _ in range(30)) for _ in range(pages)]


def counted(pages):
    frequencies = Frequencies()
    for page in pages:
        frequencies.add(page)
    return frequencies


@needs_gensim
def test_weights_and_cosines_are_those_of_gensim():
    from gensim.corpora import Dictionary
    from gensim.matutils import cossim
    from gensim.models import TfidfModel

    pages = corpus(40)
    dictionary, frequencies = Dictionary(list(page.elements()) for page in pages), counted(pages)
    # In SMART's letters: augmented frequency, log2((N + 1) / df), no scaling.
    model = TfidfModel(dictionary=dictionary, smartirs="atn")
    theirs = [model[dictionary.doc2bow(list(page.elements()))] for page in pages]
    ours = [weights(page, frequencies) for page in pages]
    for vector, reference in zip(ours, theirs, strict=True):
        assert vector == pytest.approx({dictionary[term]: weight * math.log(2) for term, weight in reference})
        assert cosine(vector, ours[0]) == pytest.approx(cossim(reference, theirs[0]))


def test_a_term_that_no_page_has_takes_a_df_of_one():
    assert counted(corpus(9)).idf("unseen") == pytest.approx(math.log(10))


def test_extended_jaccard_of_unit_vectors():
    a, b = unit({"x": 3, "y": 4}), unit({"y": 12, "z": 5})
    product = 4 / 5 * 12 / 13
    assert jaccard(cosine(a, b)) == pytest.approx(product / (1 + 1 - product))
    assert (unit({"x": 0}), cosine({}, a), weights({}, Frequencies())) == ({}, 0, {})


@pytest.fixture
def frontier(tmp_path):
    frontier = connect(path=tmp_path / "frontier.db")
    frontier.open("crawl")
    yield frontier
    frontier.close()


class Meddling:
    """The frontier, with something that happens around each write."""

    def __init__(self, frontier, before=lambda: None, after=lambda: None):
        self.read, self.inner, self.before, self.after = frontier.read, frontier, before, after

    def write(self, *arguments, **keywords):
        self.before()
        version = self.inner.write(*arguments, **keywords)
        self.after()
        return version


def assert_shared(frontier, pages):
    newcomer = SharedFrequencies()
    newcomer.merge(frontier)
    assert (newcomer.frequencies.pages, newcomer.frequencies.counts) == (len(pages), counted(pages).counts)


def test_workers_merge_to_the_exact_counts_in_few_batches(frontier):
    pages, workers = corpus(2000), [SharedFrequencies() for _ in range(3)]
    for page, worker in zip(pages, random.Random(0).choices(workers, k=len(pages)), strict=True):
        worker.add(page)
        worker.merge(frontier)
    assert all(worker.frequencies.pages > 1200 for worker in workers)
    for worker in workers:
        worker.merge(frontier, final=True)
    assert_shared(frontier, pages)
    assert frontier.read([sharing.NAME])[sharing.NAME].version < 40


def test_a_rival_write_and_pages_added_during_a_merge_are_kept(frontier):
    pages, worker, rival = corpus(3), SharedFrequencies(), SharedFrequencies()
    worker.add(pages[0])
    rival.add(pages[1])
    late = [pages[2]]

    def meanwhile():
        rival.merge(frontier, final=True)
        if late:
            worker.add(late.pop())

    worker.merge(Meddling(frontier, before=meanwhile), final=True)
    assert worker.frequencies.counts == counted(pages).counts
    worker.merge(frontier, final=True)
    assert_shared(frontier, pages)


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_merge_that_is_repeated_after_an_outage_counts_once(frontier, moment):
    def outage():
        raise FrontierUnavailableError("gone")

    pages, worker = corpus(2), SharedFrequencies()
    worker.add(pages[0])
    with pytest.raises(FrontierUnavailableError):
        worker.merge(Meddling(frontier, **{moment: outage}), final=True)
    worker.add(pages[1])
    worker.merge(frontier, final=True)
    assert_shared(frontier, pages)


def test_the_vocabulary_is_bounded_and_keeps_the_common_terms(frontier, monkeypatch):
    monkeypatch.setattr(sharing, "MAX_TERMS", 100)
    worker = SharedFrequencies()
    for number in range(500):
        worker.add({"common": 2, f"rare{number}": 1})
        worker.merge(frontier)
    worker.merge(frontier, final=True)
    assert len(worker.frequencies.counts) <= 100
    assert worker.frequencies.counts["common"] == 500


def test_pages_full_of_new_terms_are_merged_before_their_batch_is_due(frontier, monkeypatch):
    monkeypatch.setattr(sharing, "MAX_TERMS", 100)
    worker = SharedFrequencies()
    for page in range(40):
        worker.add({"common", *(f"rare{page}-{number}" for number in range(90))})
        worker.merge(frontier)
        assert len(worker.frequencies.counts) <= 200
    assert (worker.frequencies.pages, worker.frequencies.counts["common"]) == (40, 40)


def test_the_modules_of_the_hash_tables_stay_importable():
    from scenthound.text.counting import count_terms
    from scenthound.text.frequency_table import GrowingFrequencies

    frequencies = GrowingFrequencies(1, {"bee": 1})
    frequencies.add(count_terms("bees and wax", "en"))
    assert (frequencies.pages, frequencies.counts) == (2, {"bee": 2, "wax": 1})


def test_a_trim_keeps_the_first_of_tied_terms_whatever_their_hash(frontier, monkeypatch):
    monkeypatch.setattr(sharing, "MAX_TERMS", 100)
    worker, terms = SharedFrequencies(), [f"rare{number}" for number in range(150)]
    worker.add(terms)
    worker.merge(frontier, final=True)
    assert list(worker.frequencies.counts) == terms[:75]


def test_the_vocabulary_is_bounded_also_before_the_first_merge(frontier, monkeypatch):
    monkeypatch.setattr(sharing, "MAX_TERMS", 100)
    worker = SharedFrequencies()
    for number in range(500):
        worker.add(["common", f"rare{number}"])
        assert len(worker.frequencies.counts) <= 200
    worker.merge(frontier, final=True)
    assert (worker.frequencies.pages, worker.frequencies.counts["common"]) == (500, 500)


def test_the_cosine_to_a_unit_vector_follows_the_terms_and_the_frequencies():
    pages, frequencies = corpus(20), Frequencies()
    vector = unit({"t1": 1, "t3": 2, "t7": 5})
    for page in pages:
        for terms in (page, pages[0]):
            expected = cosine(vector, weights(terms, frequencies))
            assert cosine_to(vector, terms, frequencies) == pytest.approx(expected)
        frequencies.add(pages[0] + page)
        assert cosine_to(vector, pages[0], frequencies) == pytest.approx(
            cosine(vector, weights(pages[0], frequencies))
        )
    assert cosine_to(vector, {}, frequencies) == 0


@pytest.mark.parametrize("slots", [1, 16, 2**12])
def test_running_frequencies_are_those_of_a_counter_however_full_the_table(slots, monkeypatch):
    monkeypatch.setattr(running_frequencies, "SLOTS", slots)
    start = {f"t{number}": number for number in range(5000, 20, -1)}
    running, plain = RunningFrequencies(5000, start), Frequencies(5000, start)
    for page in [{}, *corpus(30), {"": 1}, {"ba": 1}, {"慢": 1}]:
        for _ in range(2):
            assert running.of(page).tolist() == plain.of(page).tolist()
            running.add(page)
            plain.add(page)
    assert list(running.counts.as_dict().items()) == list(running.counts.items()) == [*plain.counts.items()]
    assert running.idf("unseen") == plain.idf("unseen") and "unseen" not in running.counts
