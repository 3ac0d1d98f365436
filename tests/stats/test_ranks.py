from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from benchvalid.stats.ranks import places, spearman, spearman_by_column, spearman_pairs


def naive(x, y, weights):
    shared = ~np.isnan(x + y) & (weights > 0)
    x, y, weights = x[shared], y[shared], weights[shared]
    if len(set(x)) < 2 or len(set(y)) < 2:
        return np.nan
    ranks = [[weights[v < each].sum() + weights[v == each].sum() / 2 for each in v] for v in (x, y)]
    covariance = np.cov(ranks, aweights=weights, ddof=0)
    return covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])


def grid(seed, rows, columns, missing):
    random = np.random.default_rng(seed)
    values = random.integers(0, random.choice([2, 5, 1000]), (rows, columns)).astype(float)
    values[random.random(values.shape) < missing] = np.nan
    return random, values


@given(st.integers(0, 10**6), st.sampled_from([3, 9, 40, 420]), st.sampled_from([0, 0.02, 0.3]), st.booleans())
def test_every_path_agrees_with_the_definition(seed, rows, missing, whole):
    random, values = grid(seed, rows, 5, missing)
    weights = random.integers(0, 3, (rows, 2)) / (1 if whole else random.integers(1, 5, (rows, 1)))
    expected = [[naive(a, b, column) for column in weights.T] for a, b in combinations(values.T, 2)]
    np.testing.assert_allclose(spearman_pairs(values, weights), expected, atol=1e-9)
    np.testing.assert_allclose(spearman_by_column(values[:, :1], values[:, 1:2], weights), expected[0], atol=1e-9)


@given(st.integers(0, 10**6), st.sampled_from([0, 0.2]))
def test_whole_weights_are_repeated_rows_in_pandas(seed, missing):
    random, values = grid(seed, 30, 12, missing)
    counts = random.multinomial(30, np.full(30, 1 / 30))
    expected = pd.DataFrame(values.repeat(counts, axis=0)).corr("spearman").to_numpy()[np.triu_indices(12, 1)]
    np.testing.assert_allclose(spearman_pairs(values, counts[:, None].astype(float))[:, 0], expected, atol=1e-9)


def test_ties_and_constants():
    assert spearman(np.array([1.0, 1, 1, 1, 2]), np.array([5.0, 4, 3, 2, 1])) == pytest.approx(-0.7071, abs=5e-5)
    assert np.isnan(spearman(np.ones(5), np.ones(5)))
    np.testing.assert_array_equal(places(np.array([[3.0], [9], [3], [np.nan]]))[:, 0], [2.5, 1, 2.5, np.nan])


def test_a_partial_correlation_is_that_of_rank_residuals():
    values = np.random.default_rng(0).normal(size=(40, 3)).cumsum(1)
    covariate, *others = rankdata(values, axis=0).T
    residuals = [y - np.polyval(np.polyfit(covariate, y, 1), covariate) for y in others]
    partial = spearman_pairs(values[:, 1:], np.ones((40, 1)), values[:, 0])
    assert partial[0, 0] == pytest.approx(np.corrcoef(residuals)[0, 1])
