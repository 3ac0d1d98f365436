"""The flags that the checks raised, as the tables `items` and `summary` and as findings."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from benchvalid.analyses.items import rules
from benchvalid.analyses.items.benchmark import Benchmark
from benchvalid.analyses.items.keys import KeyTests
from benchvalid.core.findings import Finding, Severity, finding_about
from benchvalid.core.results.items import Cause, ItemFlag, ItemRow, SummaryRow
from benchvalid.core.rows import whole
from benchvalid.core.scores import generator_for
from benchvalid.core.tables import Evidence
from benchvalid.core.text import count, defined, listing
from benchvalid.stats.arrays import mean_of_defined
from benchvalid.stats.traits import split_half

_BY_URGENCY = tuple(ItemFlag)
_GRAVEST = (Cause.SAME_TEXT_OTHER_KEY, Cause.ALIKE_TEXT_OTHER_KEY, Cause.REPEATED_KEY)
"""Within one flag, items with these causes come first."""


class _Wording(NamedTuple):
    severity: Severity
    description: str
    remedy: str
    items_in: Callable[[SummaryRow], int | None]


_WORDING = {
    ItemFlag.UNANSWERABLE: _Wording(
        "alert",
        "that no allowed reply can match",
        "Correct the target or the answer rule.",
        lambda row: row.unanswerable,
    ),
    ItemFlag.SUSPECT_KEY: _Wording(
        "alert",
        "whose key the stronger models contradict",
        "Check those keys, and give corrections with --keys.",
        lambda row: row.suspect_key,
    ),
    ItemFlag.DUPLICATE: _Wording("alert", "repeating another item", "Keep one copy.", lambda row: row.duplicate),
    ItemFlag.BAD_OPTIONS: _Wording(
        "alert",
        "with repeated, blank or missing options",
        "Rewrite those options. Where the right answer is offered twice, a right reply can be marked wrong.",
        lambda row: row.bad_options,
    ),
    ItemFlag.NEAR_DUPLICATE: _Wording(
        "result",
        "nearly repeating another item",
        "Read each pair. Keep one, or give both the same item_family.",
        lambda row: row.near_duplicate,
    ),
    ItemFlag.ALL_FAIL: _Wording(
        "result",
        "that all models fail",
        "Read them: each is very hard, or has a wrong key.",
        lambda row: row.all_fail,
    ),
    ItemFlag.ORDER_DEPENDENT: _Wording(
        "result",
        "with an option that shuffling breaks, such as 'all of the above' or 'both A and B'",
        "Keep their options in order, or write out what such an option means.",
        lambda row: row.order_dependent,
    ),
    ItemFlag.CONSTANT: _Wording(
        "info", "on which all models score the same", "They add nothing to the ranking.", lambda row: row.constant
    ),
    ItemFlag.ALL_PASS: _Wording(
        "result",
        "that all models pass",
        "That is no defect, but they add nothing to the ranking.",
        lambda row: row.all_pass,
    ),
}
"""Leaks and differing keys have findings of their own, which name the other side."""


def flag_evidence(benchmarks: Sequence[Benchmark], key_tests: Sequence[KeyTests], seed: int) -> Evidence:
    tested = list(zip(benchmarks, key_tests, strict=True))
    items = _most_urgent_first(pl.concat([_items(benchmark, tests) for benchmark, tests in tested]))
    can_leak = sum(bool(benchmark.text) for benchmark in benchmarks) > 1
    summaries = [_summary(benchmark, tests, seed, can_leak=can_leak) for benchmark, tests in tested]
    evidence = Evidence()
    evidence.put_frame(ItemRow, items)
    evidence.put(SummaryRow, summaries)
    for flag in _WORDING:
        evidence.findings += _flag_findings(flag, items, summaries)
    evidence.findings += _coverage_findings([row for row in summaries if row.models])
    evidence.findings += _unscored_findings(benchmarks)
    return evidence


def _items(benchmark: Benchmark, tests: KeyTests) -> pl.DataFrame:
    items = len(benchmark.matrix.items)
    flags: list[tuple[ItemFlag, ...]] = [()] * items
    causes: list[tuple[Cause, ...]] = [()] * items
    words = [""] * items
    for position, reasons_by_flag in benchmark.flagged.items():
        flags[position] = tuple(flag for flag in _BY_URGENCY if flag in reasons_by_flag)
        groups = [reasons_by_flag[flag] for flag in flags[position]]
        causes[position] = tuple(reason.cause for group in groups for reason in group)
        words[position] = "; ".join(" and ".join(reason.words for reason in group) for group in groups if group)
    review = [benchmark.review.get(position, (None, None)) for position in range(items)]
    return ItemRow(
        benchmark=benchmark.name,
        item=whole(benchmark.matrix.items),
        models=whole(benchmark.models_per_item),
        mean=whole(mean_of_defined(benchmark.means.astype(float))),
        discrimination=whole(tests.discrimination),
        flags=whole(flags),
        reason=whole(words),
        q=whole(tests.q),
        causes=whole(causes),
        review=whole([rank for rank, _ in review]),
        proposed_key=whole([key for _, key in review]),
        given_key=whole([benchmark.given_key(item) for item in benchmark.matrix.items]),
    ).by_columns()


def _has(flag: ItemFlag) -> pl.Expr:
    return pl.col(ItemRow.column(lambda row: row.flags)).str.split(", ").list.contains(flag.value)


def _most_urgent_first(items: pl.DataFrame) -> pl.DataFrame:
    urgency = pl.coalesce(pl.when(_has(flag)).then(place) for place, flag in enumerate(_BY_URGENCY))
    causes = pl.col(ItemRow.column(lambda row: row.causes)).str.split(", ")
    gravity = pl.coalesce(pl.when(causes.list.contains(cause.value)).then(n) for n, cause in enumerate(_GRAVEST))
    return items.sort(
        urgency,
        gravity,
        ItemRow.column(lambda row: row.q),
        ItemRow.column(lambda row: row.discrimination),
        ItemRow.column(lambda row: row.mean),
        nulls_last=True,
        maintain_order=True,
    )


def _summary(benchmark: Benchmark, tests: KeyTests, seed: int, *, can_leak: bool) -> SummaryRow:
    def items_with(flag: ItemFlag) -> int:
        return sum(flag in flags for flags in benchmark.flagged.values())

    has_options = any(item.choices for item in benchmark.text.values())
    return SummaryRow(
        benchmark=benchmark.name,
        models=len(benchmark.matrix.models),
        families=int(benchmark.family.max(initial=-1)) + 1,
        items=len(benchmark.matrix.items),
        flagged=len(benchmark.flagged),
        unanswerable=items_with(ItemFlag.UNANSWERABLE),
        suspect_key=items_with(ItemFlag.SUSPECT_KEY),
        duplicate=items_with(ItemFlag.DUPLICATE),
        constant=items_with(ItemFlag.CONSTANT),
        all_fail=items_with(ItemFlag.ALL_FAIL) if benchmark.has_scores else None,
        all_pass=items_with(ItemFlag.ALL_PASS) if benchmark.has_scores else None,
        near_duplicate=items_with(ItemFlag.NEAR_DUPLICATE) if benchmark.text else None,
        leaked=items_with(ItemFlag.LEAKED) if benchmark.text and can_leak else None,
        bad_options=items_with(ItemFlag.BAD_OPTIONS) if has_options else None,
        order_dependent=items_with(ItemFlag.ORDER_DEPENDENT) if has_options else None,
        reliability=_reliability(benchmark, seed),
        keys_tested=rules.keys_were_tested(tests.power),
        key_power=tests.power,
        keys_differ=items_with(ItemFlag.KEYS_DIFFER) if benchmark.replies["target"].count() else None,
        keys_corrected=len(benchmark.corrected),
        keys_confirmed=len(benchmark.confirmed),
    )


def _reliability(benchmark: Benchmark, seed: int) -> float:
    matrix = benchmark.matrix
    if not rules.can_measure_reliability(len(matrix.models), int(matrix.families.max()) + 1):
        return math.nan
    return split_half(benchmark.means, matrix.families, benchmark.weights, generator_for(benchmark.name, seed))


def _flag_findings(flag: ItemFlag, items: pl.DataFrame, summaries: Sequence[SummaryRow]) -> Iterator[Finding]:
    """One for each benchmark that has the flag, the worst affected first."""
    severity, description, remedy, items_in = _WORDING[flag]
    with_flag = items.filter(_has(flag))
    affected = [summary for summary in summaries if items_in(summary)]
    for summary in sorted(affected, key=lambda summary: -(items_in(summary) or 0) / summary.items):
        in_benchmark = with_flag.filter(pl.col(ItemRow.column(lambda row: row.benchmark)) == summary.benchmark)
        names = in_benchmark[ItemRow.column(lambda row: row.item)]
        amount = f"{count(len(names), 'item')} of {summary.items:,}"
        message = f"{summary.benchmark} has {amount} {description}: {listing(names, 4)}."
        yield finding_about(summary.benchmark, flag.value, severity, message, remedy, evidence=ItemRow)


def _unscored_findings(benchmarks: Sequence[Benchmark]) -> Iterator[Finding]:
    unscored = [benchmark for benchmark in benchmarks if not benchmark.has_scores]
    clean = [benchmark.name for benchmark in unscored if not benchmark.flagged]
    if clean:
        message = f"No item of {listing(clean)} is flagged for its target, its options or repeating another."
        remedy = "The text cannot show whether a key is true. To look for wrong keys, give models' item scores too."
        yield finding_about(clean, "no-flags", "result", message, remedy, evidence=SummaryRow)
    keyless = [benchmark.name for benchmark in unscored if benchmark.keys_are_withheld]
    if keyless:
        message = f"Every target of {listing(keyless)} is blank or -1, so only questions and options were checked."
        yield finding_about(keyless, "keys-withheld", "warning", message, "Give a file with the keys, if you have one.")


def _coverage_findings(summaries: Sequence[SummaryRow]) -> Iterator[Finding]:
    clean = [row.benchmark for row in summaries if row.keys_tested and not row.flagged]
    if clean:
        message = f"No item of {listing(clean)} is flagged."
        remedy = "A wrong key that strong and weak models miss alike leaves no trace in scores."
        yield finding_about(clean, "no-flags", "result", message, remedy, evidence=SummaryRow)
    weak = [row for row in summaries if defined(row.key_power) and not row.keys_tested]
    if weak:
        shares = listing(f"{row.key_power:.0%} on {row.benchmark}" for row in weak)
        message = f"The suspect-key test lacks the power to clear the keys. Of planted wrong keys it found {shares}."
        remedy = "Read the top of the key review instead. More model families, with their answers, give the test power."
        names = [row.benchmark for row in weak]
        yield finding_about(names, "keys-untested", "warning", message, remedy, evidence=SummaryRow)
    untested = [row.benchmark for row in summaries if row.models and not defined(row.key_power)]
    if untested:
        message = f"Too few model families differ on {listing(untested)} to test any key."
        remedy = f"The test starts at {rules.FEWEST_FAMILIES_FOR_A_KEY} families. Read the key review instead."
        yield finding_about(untested, "keys-untested", "warning", message, remedy, evidence=SummaryRow)
