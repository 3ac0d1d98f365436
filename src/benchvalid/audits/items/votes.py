"""The models' vote on each item's answer, and the order in which to read a benchmark's keys."""

import math
from collections import defaultdict
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from benchvalid.audits.items.suite import Benchmark
from benchvalid.stats.arrays import Bools, Floats, Ints, codes, ratio
from benchvalid.stats.ranks import places

LEAST_VOTE = 0.05
"""What a model at or below chance still counts for, so that a list can be made from weak models too."""
FEWEST_VOTERS = 3
"""With fewer models on an item, an outvoted key is little more than a wrong answer."""
_ROUNDING = 1e-9

_USUAL_OPTIONS = 4
_MOST_OPTIONS = 10
"""Free answers count as this many options, since wrong answers to them cluster too."""

_CLEAR_LEAD = 0.75
"""A vote is one-sided when one answer leads by more than this share of it."""
_PRIOR_ITEMS = 20
"""A topic's rates start from this many items' worth of the whole benchmark's."""
_TIE_DIGITS = 6


class ReviewBasis(StrEnum):
    """What puts a benchmark's items in order."""

    ANSWERS = "answers"
    SCORES = "scores"
    TRIALS = "trials"


class Votes(NamedTuple):
    """One value for each item, in log odds."""

    cast: Floats
    for_key: Floats
    for_rival: Floats
    rival: dict[int, str]
    """By the item's position, the other answer with most of the vote."""


def decide_basis(misses: int, misses_with_answers: int, *, right_or_wrong: bool) -> ReviewBasis:
    """A vote needs to know what most of the models that missed an item said."""
    if right_or_wrong and misses_with_answers > misses / 2:
        return ReviewBasis.ANSWERS
    return ReviewBasis.SCORES


def decide_vote(right: float, items: int, options: int) -> float:
    """The log odds that the model's answer is the true one, and not one particular other option."""
    odds = (right + 1) / (items - right + 1)
    return max(math.log(odds * (options - 1)), LEAST_VOTE)


def decide_outvoted(rival_vote: float, key_vote: float, voters: int) -> bool:
    return voters >= FEWEST_VOTERS and rival_vote > key_vote + _ROUNDING


def basis_of(benchmark: Benchmark) -> ReviewBasis:
    misses = int((benchmark.matrix.counts - benchmark.matrix.totals).sum())
    return decide_basis(misses, _wrong_replies(benchmark).height, right_or_wrong=benchmark.is_right_or_wrong)


def usual_options(benchmark: Benchmark) -> int:
    """How many answers a typical item allows, judging by its choices or else by the variety of the keys."""
    sizes = [len(item.choices) for item in benchmark.text.values() if len(item.choices) > 1]
    if sizes:
        return int(np.median(sizes))
    keys = len(set(benchmark.targets.values()))
    if keys > 1:
        return min(keys, _MOST_OPTIONS)
    return _USUAL_OPTIONS


def count_votes(benchmark: Benchmark) -> Votes:
    taken = benchmark.matrix.counts > 0
    passed = np.nan_to_num(benchmark.means)
    options = usual_options(benchmark)
    records = zip(passed.sum(1).tolist(), taken.sum(1).tolist(), strict=True)
    weights = benchmark.weights * [decide_vote(right, items, options) for right, items in records]

    for_rival = np.zeros(len(benchmark.matrix.items))
    rival = {}
    for item, by_meaning in _other_answers(benchmark, weights).items():
        position = benchmark.positions[item]
        for_rival[position], rival[position] = max(map(_pooled, by_meaning.values()))
    return Votes(weights @ taken, weights @ passed, for_rival, rival)


def _pooled(spellings: list[tuple[float, str]]) -> tuple[float, str]:
    """The votes for all spellings of one answer, under the commonest."""
    _, commonest = max(spellings)
    return round(sum(votes for votes, _ in spellings), 9), commonest


def _wrong_replies(benchmark: Benchmark) -> pl.DataFrame:
    replies = benchmark.replies.filter(pl.col("model").is_in(benchmark.matrix.models))
    return replies.filter(score=0).drop_nulls("answer")


def _other_answers(benchmark: Benchmark, weights: Floats) -> dict[str, dict[str, list[tuple[float, str]]]]:
    """By item and meaning, the votes for each spelling. A model's repeats share its vote."""
    replies = _wrong_replies(benchmark)
    rows = replies["model"].replace_strict(benchmark.rows).to_numpy()
    columns = replies["item"].replace_strict(benchmark.positions).to_numpy()
    votes = weights[rows] / np.maximum(benchmark.matrix.counts[rows, columns], 1)
    tally = replies.with_columns(votes=votes).group_by("item", "answer").agg(pl.col("votes").sum().round(9))

    # Where the keys differ, a pass does not stand for one answer, and a letter may not either.
    several_keys = benchmark.disputes.reordered | benchmark.disputes.by_item.keys()
    answers: dict[str, dict[str, list[tuple[float, str]]]] = defaultdict(lambda: defaultdict(list))
    for item, answer, total in tally.iter_rows():
        if item not in several_keys and _could_be_key(benchmark, item, answer):
            answers[item][benchmark.meaning(item, answer)].append((total, answer))
    return answers


def _could_be_key(benchmark: Benchmark, item: str, answer: str) -> bool:
    """A blank, a reply that names no option, and the key in another spelling are no rivals."""
    if not answer.strip():
        return False
    if benchmark.choices(item) and benchmark.option_named(item, answer) is None:
        return False
    key = benchmark.targets.get(item)
    return key is None or benchmark.meaning(item, answer) != benchmark.meaning(item, key)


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
    best = 1 if benchmark.is_right_or_wrong else float(np.nanmax(merit))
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
