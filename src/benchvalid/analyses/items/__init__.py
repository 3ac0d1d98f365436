"""Which items are broken, mis-keyed or answerable by a shortcut?"""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from benchvalid.analyses.items.benchmark import FLAGS, Benchmark, benchmarks_of
from benchvalid.analyses.items.defects import flag_constant, flag_duplicates, flag_unanswerable
from benchvalid.analyses.items.keys import flag_suspect_keys
from benchvalid.analyses.items.matching import TextFile, match_keys, match_rules, match_text
from benchvalid.analyses.items.models import model_evidence
from benchvalid.analyses.items.moves import move_evidence
from benchvalid.analyses.items.shortcuts import shortcut_evidence
from benchvalid.analyses.ranks import rank_evidence
from benchvalid.core.findings import Finding
from benchvalid.core.options.items import ItemsOptions
from benchvalid.core.progress import with_progress
from benchvalid.core.scores import Grid, generator_for
from benchvalid.core.tables import Evidence, Row, frame
from benchvalid.core.text import count, listing
from benchvalid.errors import InputError
from benchvalid.stats.arrays import mean_of_defined
from benchvalid.stats.traits import split_half

_WORDS = {
    "unanswerable": ("that no allowed reply can match", "Correct the target or the answer rule."),
    "suspect-key": ("whose key the stronger models contradict", "Check those keys, and give corrections with --keys."),
    "duplicate": ("repeating another item", "Keep one copy."),
    "constant": ("on which all models score the same", "They add nothing to the ranking; check any that all fail."),
}


def audit_items(
    grid: Grid, options: ItemsOptions, files: Sequence[TextFile] = (), keys: pl.DataFrame | None = None
) -> Evidence:
    matrices = grid.scores.items
    if not matrices:
        raise InputError(
            f"{listing(source.name for source in grid.scores.sources) or 'The logs'}: there are totals but no "
            f"item rows. Give a "
            "table with an 'item' column, a folder of item matrices, or harness logs with samples."
        )
    text, unmatched = match_text(files, matrices)
    rules = match_rules(options.answer_rule, list(matrices))
    keys = None if keys is None else match_keys(keys, matrices)
    benchmarks, tables, summaries = benchmarks_of(grid, text), [], []
    for benchmark in with_progress(benchmarks, "Checking items", len(benchmarks)):
        flag_constant(benchmark)
        flag_unanswerable(benchmark, rules.get(benchmark.name))
        flag_duplicates(benchmark)
        tables.append(_items(benchmark, options.false_discovery_rate))
        summaries.append(_summary(benchmark, tables[-1], options.seed))
    items = pl.concat(tables).sort("urgency", "q", "discrimination", "mean", nulls_last=True, maintain_order=True)
    counts = dict.fromkeys(("models", "families", "items", "flagged", *(f.replace("-", "_") for f in FLAGS)), int)
    summary = frame(summaries, benchmark=str, **counts, reliability=float, keys_tested=bool)
    evidence = Evidence({"items": items.drop("urgency"), "summary": summary}, list(_findings(items, summaries)))
    evidence.add(shortcut_evidence(benchmarks))
    evidence.add(model_evidence(grid, benchmarks))
    evidence.add(move_evidence(benchmarks, keys))
    lower = frozenset(benchmark.name for benchmark in benchmarks if not benchmark.higher_is_better)
    evidence.add(rank_evidence({benchmark.name: benchmark.matrix for benchmark in benchmarks}, lower, options.seed))
    if bare := [benchmark.name for benchmark in benchmarks if not benchmark.text]:
        message = f"No shortcut tests for {listing(bare)}: they need the item text."
        evidence.findings.append(Finding("not-run", "info", "shortcuts", message, "Give it with --text."))
    evidence.findings += [*unmatched, *grid.scores.findings]
    return evidence


def _items(benchmark: Benchmark, rate: float) -> pl.DataFrame:
    correlation, q = flag_suspect_keys(benchmark, rate)
    reasons = [benchmark.reasons.get(item, {}) for item in range(len(q))]
    flags = [[flag for flag in FLAGS if flag in each] for each in reasons]
    return pl.DataFrame(
        {
            "benchmark": benchmark.name,
            "item": benchmark.matrix.items,
            "models": (benchmark.matrix.counts > 0).sum(0),
            "mean": mean_of_defined(benchmark.means.astype(float)),
            "discrimination": correlation,
            "flags": [", ".join(each) for each in flags],
            "reason": ["; ".join(why[flag] for flag in each) for why, each in zip(reasons, flags, strict=True)],
            "q": q,
            "urgency": [FLAGS.index(each[0]) if each else len(FLAGS) for each in flags],
        }
    ).fill_nan(None)


def _summary(benchmark: Benchmark, items: pl.DataFrame, seed: int) -> Row:
    matrix, generator = benchmark.matrix, generator_for(benchmark.name, seed)
    enough = len(matrix.models) >= 5 and matrix.families.max() >= 3
    return {
        "benchmark": benchmark.name,
        "models": len(matrix.models),
        "families": benchmark.family.max() + 1,
        "items": len(matrix.items),
        "flagged": len(benchmark.reasons),
        **{flag.replace("-", "_"): sum(flag in each for each in benchmark.reasons.values()) for flag in FLAGS},
        "reliability": split_half(benchmark.means, matrix.families, benchmark.weights, generator) if enough else np.nan,
        "keys_tested": items["q"].null_count() < items.height,
    }


def _findings(items: pl.DataFrame, summaries: list[Row]) -> Iterator[Finding]:
    for flag, (what, remedy) in _WORDS.items():
        column = flag.replace("-", "_")
        for row in sorted((row for row in summaries if row[column]), key=lambda row: -row[column] / row["items"]):
            names = items.filter(pl.col("flags").str.contains(flag), benchmark=row["benchmark"])["item"]
            message = (
                f"{row['benchmark']} has {count(row[column], 'item')} of {row['items']:,} {what}: {listing(names, 4)}."
            )
            yield Finding(flag, "result" if flag == "constant" else "alert", row["benchmark"], message, remedy)
    if clean := [row["benchmark"] for row in summaries if not row["flagged"] and row["keys_tested"]]:
        remedy = "A wrong key that strong and weak models miss alike leaves no trace in scores."
        yield Finding("no-flags", "result", ", ".join(clean), f"No item of {listing(clean)} is flagged.", remedy)
    if untested := [row["benchmark"] for row in summaries if not row["keys_tested"]]:
        message = f"Too few model families differ on {listing(untested)} to test any key."
        remedy = "The test starts at 5 families and has good power from about 30."
        yield Finding("keys-untested", "warning", ", ".join(untested), message, remedy)
