"""A run's headline: which metric it is, and whether its items can stand for the harness's figure.

Under a reducer that counts k repeats, an item with fewer is still scored, where Inspect leaves it unscored.
"""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from benchvalid.core.logs import CheckReason, FigureCheck, Headline
from benchvalid.core.metric import Scale
from benchvalid.core.runs import Run
from benchvalid.core.tables import grouped
from benchvalid.core.text import listing, name_key, resolve
from benchvalid.errors import InputError

_TOLERANCE = 5e-4
"""Some harnesses round to three decimals."""

Reducer: TypeAlias = Callable[[Sequence[float]], float]
_COUNTING_NAME = re.compile(
    r"""
    (?P<kind> at_least | pass_at | pass_k ) _ (?P<k> \d{1,6} )
    (>= (?P<pass_mark> \d+ (\.\d+)? (e[-+]\d+)? ))?   # the score that counts as a success, if it is not 1
    """,
    re.VERBOSE,
)

_PLAIN: dict[str, Reducer] = {
    "mean": statistics.fmean,
    "max": max,
    "min": min,
    "median": statistics.median,
    "mode": statistics.mode,
}
_MAJORITY = "majority"
"""The score of more than half of the repeats, unscored ones included. An item without one has no score."""

_EVERY_BENCHMARK = ""
_CUSTOMARY = ("pct_stereotype",)
"""Metrics by which a benchmark is known, though its harness lists another first."""


def headline(run: Run, name: str, parts: Sequence[Run] = ()) -> Headline:
    """`parts` are a group's subtasks."""
    metric = run.metrics[name]
    reported = metric.score
    items = item_scores(run, name) if metric.is_mean else {}
    if not items:
        reason = CheckReason.NOT_A_MEAN if run.samples and not metric.is_mean else CheckReason.NO_ITEM_SCORES
        return Headline(reported, reported, metric.score_scale, {}, FigureCheck.UNCHECKED, reason)

    mean = statistics.fmean(items.values())
    as_reported = Headline(mean, reported, _scale_of_items(metric.score_scale, items), items, FigureCheck.EXPLAINED)
    if run.is_finished and len(run.unperturbed) < (run.expected or 0):
        check = FigureCheck.UNCHECKED if reported is None else FigureCheck.EXPLAINED
        return replace(as_reported, check=check, reason=CheckReason.PARTIAL_SAMPLES)
    if reported is None:
        return replace(_from_items(as_reported), check=FigureCheck.UNCHECKED, reason=CheckReason.NO_FIGURE)
    if _same(mean, reported):
        return replace(_from_items(as_reported), check=FigureCheck.MATCHES)
    return _explained(as_reported, reported, run, name, parts)


def _explained(headline: Headline, reported: float, run: Run, name: str, parts: Sequence[Run]) -> Headline:
    """Look for a known reason why the items' mean is not the reported figure."""
    mean, scored = statistics.fmean(headline.items.values()), len(headline.items)
    if _same(mean, reported / 100):
        share = replace(headline.scale, low=0, high=1)
        return replace(_from_items(headline), scale=share, reason=CheckReason.PERCENT)
    if _is_mean_of(reported, parts, name):
        by_part = [item_scores(part, name) for part in parts]
        equal = statistics.fmean(statistics.fmean(scores.values()) for scores in by_part if scores)
        check = FigureCheck.MATCHES if _same(equal, reported) else FigureCheck.DIFFERS
        return replace(headline, score=equal, check=check, reason=CheckReason.EQUAL_SUBTASKS)
    asked = len({sample.item for sample in run.unperturbed})
    if asked > scored and _same(mean * scored / asked, reported):
        return replace(_from_items(headline), reason=CheckReason.UNSCORED_AS_ZERO)
    reducer = run.metrics[name].reducer
    if reducer != _MAJORITY and _reducer_named(reducer) is None:
        return replace(headline, reason=CheckReason.UNKNOWN_REDUCER)
    return replace(headline, check=FigureCheck.DIFFERS, reason=CheckReason.UNEXPLAINED)


def _from_items(headline: Headline) -> Headline:
    return replace(headline, used=headline.score, itemised=True)


def item_scores(run: Run, metric: str) -> dict[str, float]:
    """Repeats are reduced item by item."""
    repeats = defaultdict(list)
    for sample in run.unperturbed:
        mark = sample.marks.get(metric)
        counts = run.scores_errors or sample.outcome != "errored"
        if mark and counts:
            repeats[sample.item].append(mark.score)
    reducer = run.metrics[metric].reducer if metric in run.metrics else "mean"
    scores = {item: reduced(reducer, each) for item, each in repeats.items()}
    return {item: score for item, score in scores.items() if score is not None}


def _same(ours: float, theirs: float) -> bool:
    return math.isclose(ours, theirs, abs_tol=_TOLERANCE)


def _scale_of_items(declared: Scale, items: Mapping[str, float]) -> Scale:
    """Items that are each right or wrong make a share, whatever the metric is called."""
    if declared.high is None and set(items.values()) <= {0, 1}:
        return replace(declared, low=0, high=1)
    return declared


def _is_mean_of(reported: float, parts: Sequence[Run], name: str) -> bool:
    """Whether a group's figure gives each of its subtasks the same weight."""
    figures = [part.metrics[name].reported for part in parts if name in part.metrics]
    known = [figure for figure in figures if figure is not None]
    return bool(parts) and len(known) == len(parts) and _same(statistics.fmean(known), reported)


def _at_least(k: int, successes: int, _attempts: int) -> float:
    return float(successes >= k)


def _pass_at(k: int, successes: int, attempts: int) -> float:
    """The chance that any of k attempts succeeds (Chen et al. 2021)."""
    k = min(k, attempts)
    return 1 - math.comb(attempts - successes, k) / math.comb(attempts, k)


def _pass_k(k: int, successes: int, attempts: int) -> float:
    """The chance that all of k attempts succeed (Yao et al. 2024)."""
    k = min(k, attempts)
    return math.comb(successes, k) / math.comb(attempts, k)


_COUNTING = {"at_least": _at_least, "pass_at": _pass_at, "pass_k": _pass_k}


def reduced(name: str, repeats: Sequence[float | None]) -> float | None:
    """One score from an item's repeats, of which unscored ones are None. An unknown reducer is taken as the mean."""
    scores = [score for score in repeats if score is not None]
    if not scores:
        return None
    if name == _MAJORITY:
        winner = statistics.mode(scores)
        return winner if 2 * scores.count(winner) > len(repeats) else None
    return (_reducer_named(name) or statistics.fmean)(scores)


def _reducer_named(name: str) -> Reducer | None:
    """None for a reducer that we do not know."""
    counting = _COUNTING_NAME.fullmatch(name)
    if counting is None:
        return _PLAIN.get(name)
    of_counts, k = _COUNTING[counting["kind"]], int(counting["k"])
    pass_mark = float(counting["pass_mark"] or 1)
    return lambda scores: of_counts(k, sum(score >= pass_mark for score in scores), len(scores))


def counts_successes(name: str) -> bool:
    return _COUNTING_NAME.fullmatch(name) is not None


def with_pass_mark(name: str, pass_mark: float) -> str:
    """The name of a counting reducer for which this score, and not 1, is a success."""
    return f"{name}>={pass_mark!r}"


def main_metrics(runs: Sequence[Run], wishes: Sequence[str]) -> dict[Run, str]:
    """One metric for all of a benchmark's runs: the user's, else the declared one, else the one that most have."""
    understood = [_understood(wish, runs) for wish in wishes]
    chosen: dict[Run, str] = {}
    for (benchmark, _), same in grouped(runs, lambda run: (run.benchmark, run.harness)).items():
        wanted = [metric for scope in (benchmark, _EVERY_BENCHMARK) for of, metric in understood if of == scope]
        preferred = _preferred(same, wanted)
        for run in same:
            offered = [metric for metric in preferred if metric in run.metrics]
            if offered:
                chosen[run] = offered[0]
    return {run: chosen[run] for run in runs if run in chosen}


def _understood(wish: str, runs: Sequence[Run]) -> tuple[str, str]:
    """The benchmark and the metric that `--metric [BENCHMARK=]NAME` names."""
    benchmark, _, metric = wish.rpartition("=")
    if any(wish in run.metrics for run in runs):
        benchmark, metric = _EVERY_BENCHMARK, wish
    if benchmark:
        known = dict.fromkeys(run.benchmark for run in runs)
        benchmark = resolve(benchmark, known, option="--metric", what="benchmark")
        runs = [run for run in runs if run.benchmark == benchmark]
    offered = dict.fromkeys(name for run in runs for name in run.metrics)
    if not any(_answers(name, metric) for name in offered):
        raise InputError(f"--metric {wish}: there is no such metric. Choose from {listing(offered, 12)}.")
    return benchmark, metric


def _preferred(runs: Sequence[Run], wishes: Sequence[str]) -> list[str]:
    """The metrics of one benchmark's runs, the best choice first."""
    holders: Counter[str] = Counter()
    awkward = set()
    for run in runs:
        for name, metric in run.metrics.items():
            if metric.reported is not None or item_scores(run, name):
                holders[name] += 1
            if not (metric.is_mean and metric.scale.higher_is_better):
                awkward.add(name)
    for wish in wishes:
        fitting = [name for name in holders if _answers(name, wish)]
        if fitting:
            return [wish if wish in fitting else fitting[0]]
    declared = Counter(run.declared_metric for run in runs)
    return sorted(holders, key=lambda name: (-declared[name], -holders[name], name not in _CUSTOMARY, name in awkward))


def _answers(metric: str, wish: str) -> bool:
    """A wish may name the whole metric, or its filter or bare name alone."""
    return name_key(wish).removesuffix(",none") in (name_key(metric), *name_key(metric).split(","))
