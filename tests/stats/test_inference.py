from itertools import permutations

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import least_squares

from benchvalid.stats.factor import one_factor_residuals, principal_residuals
from benchvalid.stats.mantel import Design
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.resample import Resamples

RANDOM = np.random.default_rng(0)
SAMPLE = RANDOM.normal(0.4, size=20)
CONCEPT, FORMAT = np.array([0, 0, 0, 1, 1, 2, 2]), np.array([0, 0, 1, 0, 1, 1, 0])
A, B = np.triu_indices(7, 1)
RHO = RANDOM.normal(size=21) * 0.2 + 0.1 * (CONCEPT[A] == CONCEPT[B])
CORRELATIONS = np.corrcoef((RANDOM.normal(size=(60, 1)) + RANDOM.normal(size=(60, 7))).T)


def test_the_jackknife_of_a_mean_is_the_t_test():
    resamples, test = Resamples.jackknife(20), stats.ttest_1samp(SAMPLE, 0)
    assert resamples.estimate(resamples.means(SAMPLE))[1:] == pytest.approx(tuple(test.confidence_interval()))
    assert resamples.p_above_zero(resamples.means(SAMPLE)) == pytest.approx(test.pvalue / 2)


def test_variants_of_one_family_count_once():
    resamples = Resamples.jackknife(4)
    assert resamples.standard_error(resamples.means(np.array([1.0, 1, 0, 0]))) == pytest.approx(0.289, abs=5e-4)
    assert np.isnan(resamples.estimate(resamples.means(np.array([1.0, 1, 0, 0]))).low)


def test_the_bootstrap_agrees_with_scipy():
    resamples = Resamples.bootstrap(20, 20_000)
    expected = stats.bootstrap([SAMPLE], np.mean, method="percentile", n_resamples=20_000, rng=1).confidence_interval
    assert resamples.estimate(resamples.means(SAMPLE))[1:] == pytest.approx(tuple(expected), abs=0.015)


def test_holm_as_r_gives_it():
    adjusted = holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005]))
    np.testing.assert_allclose(adjusted, [0.03, 0.06, np.nan, 0.06, 0.02])


def test_mantel_p_values_agree_with_every_permutation_fitted_in_full():
    def two_terms(order):
        same = [labels[order][A] == labels[order][B] for labels in (CONCEPT, FORMAT)]
        return np.linalg.lstsq(np.column_stack([np.ones(21), *same]), RHO)[0][1:]

    def t_statistic(order):
        terms = np.column_stack([CONCEPT[order][A] == CONCEPT[order][B], np.eye(3)[FORMAT[A] + FORMAT[B]]])
        fitted, (squares,), *_ = np.linalg.lstsq(terms, RHO)
        return fitted[0] / np.sqrt(squares * np.linalg.inv(terms.T @ terms)[0, 0])

    design, orders = Design(CONCEPT, FORMAT, A, B), [list(order) for order in permutations(range(7))]
    joint = np.array([two_terms(order) for order in orders])
    within = np.array([t_statistic(order) for order in orders if (FORMAT[order] == FORMAT).all()])
    np.testing.assert_allclose(design.two_term_contrasts() @ RHO, joint[0])
    assert design.joint_p(RHO, 40_000, 0)[:2] == pytest.approx((joint >= joint[0] - 1e-9).mean(0), abs=0.01)
    assert design.within_format_p(RHO, 40_000, 0) == pytest.approx((within >= within[0] - 1e-9).mean(), abs=0.01)
    assert design.cramers_v() == pytest.approx(
        stats.contingency.association(stats.contingency.crosstab(CONCEPT, FORMAT).count)
    )


def test_one_factor_residuals_agree_with_a_general_optimiser():
    fit = least_squares(lambda loadings: CORRELATIONS[A, B] - loadings[A] * loadings[B], np.full(7, 0.5), xtol=1e-12)
    np.testing.assert_allclose(
        one_factor_residuals(CORRELATIONS[None], np.ones((7, 7), bool))[0, A, B], fit.fun, atol=1e-5
    )


def test_principal_residuals_average_minus_one_over_k_minus_one():
    np.testing.assert_allclose(principal_residuals((0.6 + 0.4 * np.eye(7))[None])[0, A, B], -1 / 6)
