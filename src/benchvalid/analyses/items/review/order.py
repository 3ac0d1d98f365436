"""The order in which to read a benchmark's items."""

import numpy as np

from benchvalid.analyses.items.benchmark import Benchmark
from benchvalid.analyses.items.review.votes import Votes
from benchvalid.stats.arrays import Bools, Floats, Ints, codes, ratio
from benchvalid.stats.ranks import places

_CLEAR_LEAD = 0.75
"""A vote is one-sided when one answer leads by more than this share of it."""
_PRIOR_ITEMS = 20
"""A topic's rates start from this many items' worth of the whole benchmark's."""
_TIE_DIGITS = 6


def by_votes(benchmark: Benchmark, votes: Votes) -> Ints:
    """The items' positions, from the rival's largest lead over the key to its smallest."""
    lead = votes.for_rival - votes.for_key
    doubt = lead + _topic_log_odds(codes(list(benchmark.subsets.values())), ratio(lead, votes.cast))
    return np.lexsort((-doubt.round(_TIE_DIGITS), ~is_disputed(benchmark)))


def by_scores(benchmark: Benchmark) -> Ints:
    """The items' positions, from the stronger models' worst to their best."""
    merit = benchmark.scale.direction.sign * stronger_scores(benchmark).round(_TIE_DIGITS)
    return np.lexsort((merit, ~is_disputed(benchmark)))


def is_disputed(benchmark: Benchmark) -> Bools:
    """For each item, whether any model fell short of the best score there is, or was marked against another key."""
    merit = benchmark.scale.direction.sign * benchmark.means
    best = float(np.nanmax(merit))
    if benchmark.matrix.binary and benchmark.scale.higher_is_better:
        best = 1
    has_several_keys = [item in benchmark.disputes.by_item for item in benchmark.matrix.items]
    return np.asarray((merit < best).any(0) | np.array(has_several_keys))


def stronger_scores(benchmark: Benchmark) -> Floats:
    """Of each item. A model counts by the square of its rank from the bottom, since weak models pass by luck."""
    merit = benchmark.scale.direction.sign * benchmark.scores.round(_TIE_DIGITS)
    weights = benchmark.weights * places(-merit[:, None])[:, 0] ** 2
    return ratio(weights @ np.nan_to_num(benchmark.means), weights @ (benchmark.matrix.counts > 0))


def _topic_log_odds(topics: Ints, lead: Floats) -> Floats:
    """How far each item's topic favours 'the key is wrong' over 'the item is hard'.

    A hard topic gives many split votes along with its one-sided misses. Wrong keys give one-sided misses alone.
    """
    one_sided = lead > _CLEAR_LEAD
    split = np.abs(lead) <= _CLEAR_LEAD
    if not (topics.any() and one_sided.any() and split.any()):
        return np.zeros(len(topics))
    return np.asarray(np.log(_relative_rate(topics, one_sided) / _relative_rate(topics, split)))


def _relative_rate(topics: Ints, marked: Bools) -> Floats:
    """The share of marked items among the others of each item's topic, over their share of the benchmark."""
    overall = marked.mean()
    others_marked = np.bincount(topics, marked)[topics] - marked
    others = np.bincount(topics)[topics] - 1
    return np.asarray((others_marked + _PRIOR_ITEMS * overall) / (others + _PRIOR_ITEMS) / overall)
