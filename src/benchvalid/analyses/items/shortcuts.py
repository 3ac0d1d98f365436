"""How well a rule that never understands the question would score."""

from collections import Counter
from collections.abc import Iterator, Sequence
from string import ascii_uppercase

import numpy as np

from benchvalid.analyses.items.benchmark import Benchmark
from benchvalid.core.findings import Finding
from benchvalid.core.items import Item, words
from benchvalid.core.tables import ESTIMATE, Evidence, Row, frame
from benchvalid.core.text import defined, name_key, stated
from benchvalid.stats.arrays import codes, mean_of_defined
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.resample import Resamples
from benchvalid.stats.shares import family_mean, share_interval

_MOST_CLASSES = 10
_NEGLIGIBLE = 0.1
"""A shortcut is absent when its whole interval lies less than this above chance."""
Strategy = tuple[str, str, list[Item], list[float], list[float], int]
"""Name, description, the items it applies to, its credit and chance on each, and how many rules it was picked from."""


def shortcut_evidence(benchmarks: Sequence[Benchmark]) -> Evidence:
    rows: list[Row] = []
    for benchmark in benchmarks:
        own = [_tested(benchmark, strategy) for strategy in _strategies(list(benchmark.text.values()))]
        for row, p in zip(own, holm(np.array([row["p"] for row in own])), strict=True):
            absent = row["high"] < row["chance"] + _NEGLIGIBLE
            row |= {"p_holm": p, "verdict": "works" if p < 0.05 else "not found" if absent else "undecided"}
        rows += own
    table = frame(
        rows, benchmark=str, shortcut=str, rule=str, items=int, **ESTIMATE, chance=float, p=float, p_holm=float,
        verdict=str, score_where_right=float, score_where_wrong=float,
    )  # fmt: skip
    return Evidence({"shortcuts": table}, [_finding(row) for row in rows if row["verdict"] == "works"])


def _strategies(items: list[Item]) -> Iterator[Strategy]:
    if keyed := [item for item in items if item.key is not None and len(item.choices) > 1]:
        chance = [1 / len(item.choices) for item in keyed]
        positions = range(max(len(item.choices) for item in keyed))
        odds = [[1 / len(item.choices) * (at < len(item.choices)) for item in keyed] for at in positions]
        best = max(positions, key=lambda at: sum(item.key == at for item in keyed) - sum(odds[at]))
        credit = [float(item.key == best) for item in keyed]
        yield "key-position", f"always choosing {ascii_uppercase[best]}", keyed, credit, odds[best], len(positions)
        lengths = [_credit(item, [len(choice) for choice in item.choices]) for item in keyed]
        yield "longest-option", "choosing the longest option", keyed, lengths, chance, 1
        overlaps = [_credit(item, [len({*words(c)} & {*words(item.question)}) for c in item.choices]) for item in keyed]
        yield "word-overlap", "choosing the option with most words from the question", keyed, overlaps, chance, 1
    labelled = [item for item in items if item.target]
    classes = {name_key(text) for item in labelled for text in (item.target, *item.choices)}
    if 1 < len(classes) <= min(_MOST_CLASSES, len(labelled) / 3):
        ((common, _),) = Counter(name_key(item.target) for item in labelled).most_common(1)
        credit = [float(name_key(item.target) == common) for item in labelled]
        offered = [[name_key(choice) for choice in item.choices] or classes for item in labelled]
        chance = [(common in options) / len(options) for options in offered]
        yield "class-balance", f"always answering '{common}'", labelled, credit, chance, len(classes)


def _credit(item: Item, merits: list[int]) -> float:
    """A tie is a guess among the tied."""
    return (merits[item.key or 0] == max(merits)) / merits.count(max(merits))


def _tested(benchmark: Benchmark, strategy: Strategy) -> Row:
    name, rule, items, credit, chance, candidates = strategy
    column = {item: place for place, item in enumerate(benchmark.matrix.items)}
    columns = np.array([column[item.id] for item in items])
    declared = all(item.item_family for item in items)
    family = codes([str(item.item_family) for item in items] if declared else benchmark.matrix.families[columns])
    resamples = Resamples.leave_one_out(family.max() + 1)
    won, expected = (family_mean(family, np.array(values)) for values in (credit, chance))
    p = resamples.p_above_zero(resamples.means(won - expected) - 1e-9)
    difficulty, right = mean_of_defined(benchmark.means[:, columns]), np.array(credit) > np.array(chance)
    return {
        "benchmark": benchmark.name,
        "shortcut": name,
        "rule": rule,
        "items": len(items),
        **share_interval(won, len(items)).row(),
        "chance": expected.mean(),
        "p": min(p * candidates, 1) if defined(p) else np.nan,
        "score_where_right": mean_of_defined(difficulty[right]),
        "score_where_wrong": mean_of_defined(difficulty[~right]),
    }


def _finding(row: Row) -> Finding:
    message = (
        f"On {row['benchmark']}, {row['rule']} scores {stated(row, 0, scale=100, unit='%')} "
        f"where chance is {row['chance']:.0%}."
    )
    remedy = "Balance the items, or block this shortcut with `benchvalid run` to see whether models use it."
    return Finding("shortcut", "alert", row["benchmark"], message, remedy)
