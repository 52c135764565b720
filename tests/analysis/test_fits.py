import numpy as np
import pytest
from scipy.optimize import curve_fit

from scenthound.analysis import fits
from scenthound.analysis.results import LikelihoodFit, SimilarityFit


def deltas(rng):
    return np.concatenate([np.ones(100), rng.uniform(1.7, 2, 100), rng.uniform(2.5, 3, 100)])


@pytest.mark.parametrize(("a1", "a2"), [(1.8, 0.6), (1.11, 0.87), (0.1, 2.5)])
def test_the_similarity_fit_recovers_known_parameters_and_their_errors(a1, a2):
    def model(delta, a1, a2):
        return 0.03 + 0.97 * np.exp(-a1 * delta**a2)

    rng = np.random.default_rng(1)
    x = deltas(rng)
    y = model(x, a1, a2) + rng.normal(0, 0.02, len(x))
    fit = fits.fit_similarity(x, y, 0.03)
    assert abs(fit.a1 - a1) < 3 * fit.a1_error < a1 / 10
    assert abs(fit.a2 - a2) < 3 * fit.a2_error < a2 / 10
    _, covariance = curve_fit(model, x, y, (a1, a2))
    assert [fit.a1_error, fit.a2_error] == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-3)


@pytest.mark.parametrize("truth", [(1000, 0.002, 5.5), (60, 1.2, 1.1)])
def test_the_lambda_fit_recovers_known_parameters(truth):
    a3, a4, a5 = truth
    rng = np.random.default_rng(2)
    x = deltas(rng)
    fit = fits.fit_likelihood(x, 1 + a3 * np.exp(-a4 * x**a5) + rng.normal(0, a3 / 1000, len(x)))
    assert (fit.a3, fit.a4, fit.a5) == pytest.approx(truth, rel=0.05)


def test_a_floor_below_the_noise_level_is_recovered_where_the_papers_fit_fails():
    rng = np.random.default_rng(3)
    x = deltas(rng)
    y = 0.02 + 0.98 * np.exp(-2 * x**1.1) + rng.normal(0, 0.002, len(x))
    with pytest.raises(fits.NoFigureError):
        fits.fit_similarity(x, y, 0.06)
    fit = fits.fit_floor(x, y)
    assert (fit.floor, fit.a1, fit.a2) == pytest.approx((0.02, 2, 1.1), rel=0.05)


def test_weights_tighten_the_fit_where_near_points_scatter_far_more():
    rng = np.random.default_rng(4)
    x = deltas(rng)
    y = (1 + 25 * np.exp(-0.5 * x**2)) * rng.gamma(9, 1 / 9, len(x))
    weighted = fits.fit_likelihood(x, y, fits.spreads_by_depth([1] * 100 + [2] * 100 + [3] * 100, y))
    assert abs(weighted.a5 - 2) < 3 * weighted.a5_error
    assert weighted.a5_error < fits.fit_likelihood(x, y).a5_error / 1.5


def test_the_papers_parameters_give_its_critical_distance():
    distance = fits.critical_distance(LikelihoodFit(1000, 0, 0.002, 0, 5.5, 0))
    assert 4 < distance < 5
    assert 1 + 1000 * np.exp(-0.002 * distance**5.5) == pytest.approx(2)
    with pytest.raises(fits.NoFigureError, match="below 2"):
        fits.critical_distance(LikelihoodFit(0.5, 0, 1, 0, 1, 0))


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        ([1, 2, 3], [0.3, 0.2, 0.1], "takes 4 points"),
        ([1] * 6, [0.3, 0.2] * 3, "2 different distances"),
        ([1, 2, 3] * 3, [0.1, 0.2, 0.3] * 3, "does not converge"),
        ([1, 2, 3] * 3, [0.2] * 9, "does not converge"),
        ([1, 2, 3] * 3, [0.01] * 9, "does not converge"),
        ([1, 2, 3] * 3, [0.3, 0.01, 0.01] * 3, "does not converge"),
    ],
)
def test_points_that_cannot_give_a_fit_give_the_reason(x, y, cause):
    with pytest.raises(fits.NoFigureError, match=cause):
        fits.fit_similarity(x, y, 0.03)


@pytest.mark.parametrize("y", [[1] * 9, [0] * 9, [2, 4, 9] * 3])
def test_a_lambda_that_does_not_decay_has_no_fit(y):
    with pytest.raises(fits.NoFigureError, match="does not converge"):
        fits.fit_likelihood([1, 2, 3] * 3, y)


def test_differences_between_the_papers_domains():
    table = {
        "edu": SimilarityFit(1.11, 0.03, 0.87, 0.05),
        "net": SimilarityFit(1.16, 0.04, 0.88, 0.05),
        "org": SimilarityFit(1.38, 0.03, 0.93, 0.05),
        "com": SimilarityFit(1.63, 0.04, 1.13, 0.05),
    }
    found = {f"{one.parameter} {one.higher}>{one.lower}" for one in fits.differences(table)}
    beaten_by_com = {
        f"{parameter} com>{other}" for parameter in ("a1", "a2") for other in ("edu", "net", "org")
    }
    assert found == beaten_by_com | {"a1 org>edu", "a1 org>net"}
