"""The estimate of the corpus's precision."""

import pytest
from scipy.stats import hypergeom

from scenthound.judging.precision import estimate, precision
from scenthound.store.answers import Draw, StoredAnswer


@pytest.mark.parametrize(("corpus", "confirmed", "sample"), [(5000, 0, 20), (200, 20, 40), (40, 10, 15)])
def test_the_interval_holds_the_truth_about_nineteen_times_in_twenty(corpus, confirmed, sample):
    rest, coverages = corpus - confirmed, []
    intervals = [estimate(yes, sample, Draw("", corpus, confirmed)) for yes in range(sample + 1)]
    for right in range(rest // 10, rest + 1, rest // 10):
        chances = hypergeom.pmf(range(sample + 1), rest, right, sample)
        truth = round((right + confirmed) / corpus, 4)
        coverages.append(chances @ [one.low <= truth <= one.high for one in intervals])
    assert min(coverages) > 0.87 and 0.93 < sum(coverages) / len(coverages) < 0.98


def test_it_is_wilsons_for_a_large_corpus_and_exact_when_all_is_answered():
    large, whole = estimate(17, 20, Draw("", 10**7, 0)), estimate(6, 8, Draw("", 10, 2))
    assert (large.low, large.estimate, large.high) == pytest.approx((0.640, 0.85, 0.948), abs=1e-3)
    assert whole.low == whole.estimate == whole.high == 0.8


def test_the_sample_is_the_latest_and_takes_in_corrections():
    def sample(*answers):
        found = precision(
            StoredAnswer(key, "", said, "", draw=run and Draw(run, 100, 0)) for key, said, run in answers
        )
        return found and (found.on_topic, found.sample)

    drawn = [(1, True, "a"), (2, True, "a"), (3, False, "a")]
    assert sample((9, True, None), *drawn) == (2, 3)
    assert sample(*drawn, (1, False, None), (3, None, None)) == (1, 2)
    assert sample(*drawn, (9, True, None)) is None
    assert sample(*drawn, (9, True, None), (9, None, None)) == (2, 3)
    assert sample(*drawn, (9, True, None), (4, True, "a")) == sample(*drawn, (4, True, "b")) == (1, 1)
