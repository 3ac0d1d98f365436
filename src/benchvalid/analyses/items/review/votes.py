"""The models' vote on each item's answer."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl

from benchvalid.analyses.items.benchmark import Benchmark
from benchvalid.analyses.items.review import rules
from benchvalid.core.items import readings
from benchvalid.core.results.items_review import ReviewBasis
from benchvalid.stats.arrays import Floats

_USUAL_OPTIONS = 4
_MOST_OPTIONS = 10
"""Free answers count as this many options, since wrong answers to them cluster too."""


class Votes(NamedTuple):
    """One value for each item, in log odds."""

    cast: Floats
    for_key: Floats
    for_rival: Floats
    rival: dict[int, str]
    """By the item's position, the other answer with most of the vote."""


def basis_of(benchmark: Benchmark) -> ReviewBasis:
    misses = int((benchmark.matrix.counts - benchmark.matrix.totals).sum())
    right_or_wrong = benchmark.matrix.binary and benchmark.scale.higher_is_better
    return rules.basis(misses, _wrong_replies(benchmark).height, right_or_wrong=right_or_wrong)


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
    weights = benchmark.weights * [rules.vote_of_model(right, items, options) for right, items in records]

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
    row_of = {model: row for row, model in enumerate(benchmark.matrix.models)}
    rows = replies["model"].replace_strict(row_of).to_numpy()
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
    text = benchmark.text.get(item)
    if text and text.choices and not readings(answer, text.choices):
        return False
    key = benchmark.targets.get(item)
    return key is None or benchmark.meaning(item, answer) != benchmark.meaning(item, key)
