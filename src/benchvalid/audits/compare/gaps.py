"""Is the candidate worse on any benchmark, or on any part of one?"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

from benchvalid.audits.compare.comparison import Comparison, GapVerdict, Judged
from benchvalid.audits.compare.measure import Basis, Obstacle
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Effect, Finding, Outcome
from benchvalid.core.layout import Cell, Section, Table
from benchvalid.core.metric import Direction
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow, grouped
from benchvalid.core.text import Estimated, Interval, count, defined, listing, number, stated
from benchvalid.core.works import Statement, Statements
from benchvalid.report.answers import MOST_NAMED
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import MOST_ROWS, Shown, in_full, listed, saved

_ORDER = (GapVerdict.WORSE, GapVerdict.BETTER, GapVerdict.NO_WORSE, GapVerdict.UNDECIDED)
_MOST_STATED = 8
_MOST_LINES = 40


class GapRow(TableRow, table="gaps"):
    """The candidate against the baseline on one benchmark, or on one part of a benchmark. Worse ones come first.

    Scores and gaps are in points out of 100. Where `in_points` is false, they are in the benchmark's own unit.
    """

    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark, subtask or slice."""
    parent: Annotated[str | None, Header("Part of")] = None
    """The benchmark that this row is a part of, which has its own row. `overall` marks a slice across benchmarks."""
    slice: str | None = None
    """With `--by`, the value of that column."""
    items: int | None
    """How many items both answered. For totals, the smaller item count, if both are known."""
    baseline: float | None
    """The baseline's score on those items."""
    candidate: float | None
    """The candidate's score on those items."""
    estimate: float | None
    """Candidate minus baseline, also where lower is better."""
    low: float | None
    """The low end of the gap's 95% interval, which is not corrected for the number of benchmarks."""
    high: float | None
    """The high end of that interval."""
    p: Annotated[float | None, Header("p-value")]
    """The two-sided p-value against a gap of zero."""
    p_holm: Annotated[float | None, Header("Corrected p-value")]
    """That p-value after Holm's correction over the benchmarks and the overall test, or for a part, over the parts."""
    verdict: Annotated[GapVerdict, Header("Verdict")]
    """The answer, after that correction. It takes account of which end is better."""
    detectable: Annotated[float | None, Header("Smallest detectable gap")]
    """The smallest gap that these items would detect at 80% power."""
    basis: Annotated[Basis, Header("Basis")]
    """What the interval and the test rest on."""
    better: Direction | None
    """Which end of the scale is better. Null if that is unknown."""
    best_in_middle: bool = False
    """Whether the ideal score lies in the middle. `better` is then the way towards it."""
    in_points: bool
    """False if the scale has no known range."""
    margin: float
    """The drop that was tolerated, in points. It is 0 where `in_points` is false."""
    obstacle: Obstacle | None = None
    """Why the verdict is undecided."""
    weight: float | None = None
    """Its share of the overall gap, from 0 to 1. Null if it takes no part."""
    improved: int | None = None
    """How many items the candidate did better on."""
    regressed: int | None = None
    """How many items it did worse on."""
    lost: float | None = None
    """The share of the items asked of both that errors or limits removed, from 0 to 1."""
    errors_as_wrong: float | None = None
    """The gap with the worst score for each error. Given where `lost` is over 0.05 and the range is known."""
    errors_as_wrong_low: float | None = None
    """The low end of that gap's 95% interval."""
    errors_as_wrong_high: float | None = None
    """The high end of that gap's 95% interval."""

    @property
    def kind(self) -> str:
        if self.parent is None:
            return "benchmark"
        return "slice" if self.slice else "subtask"

    @property
    def digits(self) -> int:
        return 1 if self.in_points else 3

    @property
    def remarks(self) -> str:
        remarks = []
        if self.best_in_middle:
            remarks.append("best in the middle")
        elif self.better is not Direction.HIGHER:
            remarks.append("lower is better" if self.better else "direction unknown")
        if not self.in_points and self.estimate is not None:
            remarks.append("in its own unit")
        if self.basis is Basis.UNPAIRED:
            remarks.append("unpaired")
        return ", ".join(remarks)


GIVE_A_RANGE = "give --benchmarks a table of benchmark, min and max"
WORSE = Outcome(
    "gap-worse",
    "alert",
    "{candidate} is worse than {baseline}{beyond} on {share}: {gaps}.",
    effect=Effect.FAILS,
    headline="{share}",
)
PART_WORSE = Outcome(
    "part-worse",
    "alert",
    "The candidate is worse{beyond} on {share}: {gaps}.",
    effect=Effect.FAILS,
    headline="{share}",
)
NONE_WORSE = Outcome("none-worse", "result", "{names} is not shown to be worse on any benchmark, with {tested} tested.")
BETTER = Outcome("gap-better", "result", "The candidate is better on {share}: {gaps}.")
NO_WORSE = Outcome("gap-no-worse", "result", "Any drop is shown to be under the margin on {share}: {gaps}.")
UNDECIDED = Outcome(
    "gap-undecided",
    "result",
    "Undecided on {share}: {gaps}.",
    "That does not show that they are equal. Four times the items would detect about half the gap.{give_a_margin}",
    effect=Effect.BLOCKS_IF_STRICT,
    headline="a drop is not ruled out on {share} ({first})",
)
LOWER_IS_BETTER = Outcome(
    "lower-is-better", "info", "Lower is better on {names}, so a positive gap there is a change for the worse."
)
NO_MARGIN = Outcome(
    "margin-not-applied",
    "warning",
    "The margin is in points, so none was allowed where the range is unknown: {names}.",
    f"To apply it, {GIVE_A_RANGE}.",
)
WHY_UNDECIDED: dict[Obstacle | None, str] = {
    Obstacle.NO_PRECISION: "needs a standard error or item count",
    Obstacle.NO_SHARED_ITEMS: "no shared items",
    Obstacle.TOO_FEW_ITEMS: "too few items to test",
    Obstacle.METRICS_DIFFER: "the metrics differ",
    Obstacle.UNITS_DIFFER: "the units differ",
    Obstacle.DIRECTION: "a change is shown",
    Obstacle.ERRORS: "worse with errors as wrong",
    Obstacle.UNSEEN: "too many items errored or are missing",
}


def run(comparison: Comparison, evidence: Evidence) -> Iterator[Finding]:
    verdicts = comparison.verdicts
    rows = [_row(each, verdicts.weights.get(each.measured.benchmark)) for each in verdicts.benchmarks]
    rows += [_row(each, weight=None) for each in verdicts.parts]
    evidence.put(GapRow, sorted(rows, key=_place))
    rows = evidence.rows_of(GapRow)
    benchmarks = [row for row in rows if row.parent is None]
    yield from _worse(benchmarks, [row for row in rows if row.parent], comparison)
    for verdict, outcome in ((GapVerdict.BETTER, BETTER), (GapVerdict.NO_WORSE, NO_WORSE)):
        if chosen := [row for row in benchmarks if row.verdict is verdict]:
            yield _about(outcome, chosen, benchmarks)
    if noisy := [row for row in benchmarks if row.obstacle is Obstacle.NOISE]:
        advice = "" if comparison.margin else " To show that any drop is small, give --margin POINTS."
        yield _about(UNDECIDED, noisy, benchmarks, give_a_margin=advice)
    if lower := [row.benchmark for row in benchmarks if row.better is Direction.LOWER and not row.best_in_middle]:
        yield LOWER_IS_BETTER.about(lower, GapRow)
    unbounded = [row.benchmark for row in benchmarks if not row.in_points and row.estimate is not None]
    if unbounded and comparison.margin:
        yield NO_MARGIN.about(unbounded, GapRow)


def _row(judged: Judged, weight: float | None) -> GapRow:
    each = judged.measured
    with_errors = each.errors_as_wrong.interval if each.errors_as_wrong else Interval(None)
    gains = [gain for _, gain in each.changes] if each.pairing and each.better else None
    smaller_count = min((side.size for side in each.sides or ()), default=0) or None
    return GapRow(
        benchmark=each.benchmark,
        parent=judged.parent,
        slice=each.slice,
        items=each.gap.items if each.pairing else smaller_count,
        baseline=each.gap.second,
        candidate=each.gap.first,
        **each.gap.interval.fields(),
        p=each.gap.p,
        p_holm=judged.p_holm,
        verdict=judged.verdict,
        detectable=judged.detectable,
        basis=each.basis,
        better=each.better,
        best_in_middle=each.best_in_middle,
        in_points=each.in_points,
        margin=judged.margin,
        obstacle=judged.obstacle,
        weight=weight,
        improved=None if gains is None else sum(gain > 0 for gain in gains),
        regressed=None if gains is None else sum(gain < 0 for gain in gains),
        lost=each.pairing.lost if each.pairing else None,
        errors_as_wrong=with_errors.estimate,
        errors_as_wrong_low=with_errors.low,
        errors_as_wrong_high=with_errors.high,
    )


def _place(row: GapRow) -> tuple[int, bool, float]:
    """By verdict, then benchmarks before parts, and then the clearest gap first."""
    return _ORDER.index(row.verdict), row.parent is not None, row.p if defined(row.p) else math.inf


def _worse(benchmarks: Sequence[GapRow], parts: Sequence[GapRow], comparison: Comparison) -> Iterator[Finding]:
    def beyond(rows: Sequence[GapRow]) -> str:
        return f", beyond the margin of {comparison.margin:g}," if all(row.margin for row in rows) else ""

    if worse := [row for row in benchmarks if row.verdict is GapVerdict.WORSE]:
        names = {"baseline": comparison.baseline.name, "candidate": comparison.candidate.name}
        yield _about(WORSE, worse, benchmarks, beyond=beyond(worse), **names)
    if worse_parts := [row for row in parts if row.verdict is GapVerdict.WORSE]:
        yield _about(PART_WORSE, worse_parts, parts, beyond=beyond(worse_parts))
    tested = sum(row.p is not None for row in benchmarks)
    if tested and not worse and not worse_parts:
        yield NONE_WORSE.about([comparison.candidate.name], GapRow, tested=count(tested, "benchmark"))


def _about(outcome: Outcome, chosen: Sequence[GapRow], among: Sequence[GapRow], **facts: str) -> Finding:
    share = f"{len(chosen):,} of {counted(among)}"
    gaps = listing(map(_with_its_gap, chosen), _MOST_STATED)
    names = [row.benchmark for row in chosen]
    return outcome.about(names, chosen[0], share=share, gaps=gaps, first=listing(names, MOST_NAMED), **facts)


def counted(rows: Sequence[GapRow]) -> str:
    """'9 benchmarks', '57 subtasks' or '4 slices'."""
    kinds = {row.kind for row in rows}
    return count(len(rows), kinds.pop() if len(kinds) == 1 else "part")


def _with_its_gap(row: GapRow) -> str:
    words = gap_in_words(row, row)
    if row.better is Direction.LOWER:  # Else 'worse by +80' reads as a mistake.
        words += ", where lower is better"
    if row.verdict is GapVerdict.UNDECIDED and row.detectable is None:
        words += "; too few items to detect any gap"
    elif row.verdict is GapVerdict.UNDECIDED:
        words += f"; a gap of {number(row.detectable, row.digits)} would be detected"
    return f"{row.benchmark} ({words})"


def gap_in_words(gap: Estimated, row: GapRow) -> str:
    return stated(gap, row.digits, signed=True, unit=" points" if row.in_points else "")


def section(record: Record) -> Section:
    rows = record.rows_of(GapRow)
    leading = leading_rows(rows)
    drawn = sorted([row for row in leading if row.in_points][:_MOST_LINES], key=_heading)
    is_mixed = any(row.better is not Direction.HIGHER or row.best_in_middle for row in drawn)
    marks = [
        Mark(row.benchmark, row, row.verdict, row.verdict.tone, _heading(row) if is_mixed else "") for row in drawn
    ]
    rules = sorted({0.0, *(-row.better.sign * row.margin for row in drawn if row.better)})
    subtasks = grouped((row for row in rows if row.kind == "subtask"), lambda row: row.parent)
    return Section(
        "How large is each gap?",
        f"Benchmarks: {tally(rows)}. A gap is candidate minus baseline, in points out of 100, with its 95% interval. "
        "Verdicts are corrected for the number of tests, and intervals are not. "
        "Detectable is the smallest gap that would be shown four times in five.",
        "The intervals cover the choice of items. They do not cover another prompt, or another training run.",
        {"gaps": forest(marks, "Candidate minus baseline, in points", rules=rules, digits=1)},
        shown=_table("", leading),
        folded=[
            *(_table(f"{parent}: {counted(members)}", members) for parent, members in subtasks.items()),
            saved(record, GapRow, "The tests", flagged=lambda row: row.verdict is GapVerdict.WORSE),
        ],
        evidence=[GapRow.table],
    )


def leading_rows(rows: Sequence[GapRow]) -> list[GapRow]:
    """Every benchmark and slice. A subtask shows only if it is worse."""
    return [row for row in rows if row.parent is None or row.slice or row.verdict is GapVerdict.WORSE]


def tally(rows: Sequence[GapRow]) -> str:
    """'2 worse, 1 better and 4 undecided', of the whole benchmarks."""
    verdicts = Counter(row.verdict for row in rows if row.parent is None)
    return listing(f"{verdicts[verdict]:,} {verdict}" for verdict in _ORDER if verdicts[verdict])


def _heading(row: GapRow) -> str:
    if row.best_in_middle:
        return "Best in the middle"
    return f"{row.better.title()} is better" if row.better else "Unknown direction"


def _table(title: str, rows: Sequence[GapRow]) -> Table | None:
    footer = in_full(GapRow) if len(rows) > MOST_ROWS else ""
    table = listed(title, rows, _columns, footer=footer, flagged=lambda row: row.verdict is GapVerdict.WORSE)
    if table is None:
        return None
    # All but the names and verdicts are numbers, and the dash for a missing one lines up with them.
    aligned = [[name, verdict, *(replace(cell, numeric=True) for cell in rest)] for name, verdict, *rest in table.rows]
    return replace(table, rows=aligned)


def _columns(row: GapRow) -> dict[str, Shown]:
    def figure(value: float | None) -> str | None:
        return None if value is None else number(value, row.digits)

    def gap(value: Estimated) -> str | None:
        return None if value.estimate is None else stated(value, row.digits, signed=True)

    return {
        "Benchmark": Cell(row.benchmark, note=row.remarks),
        "Verdict": Cell(row.verdict.value, note=WHY_UNDECIDED.get(row.obstacle, ""), tone=row.verdict.tone),
        "Gap": gap(row),
        "Baseline": figure(row.baseline),
        "Candidate": figure(row.candidate),
        "Items": row.items,
        "Improved": row.improved,
        "Regressed": row.regressed,
        "Detectable": figure(row.detectable) if row.verdict is GapVerdict.UNDECIDED else None,
        "Errors as wrong": gap(Interval(row.errors_as_wrong, row.errors_as_wrong_low, row.errors_as_wrong_high)),
        "Weight": None if row.weight is None else f"{row.weight:.0%}",
    }


def methods(record: Record) -> Statements:
    rows = record.rows_of(GapRow)
    benchmarks = counted([row for row in rows if row.parent is None])
    yield Statement(f"We compared {record.settings['candidate']} with {record.settings['baseline']} on {benchmarks}")
    tested = {row.basis for row in rows if row.p is not None}
    if Basis.PAIRED in tested:
        yield Statement("Gaps on shared items were tested by Fisher's sign-flip test over item families")
        yield Statement("Their 95% intervals use an adjusted cluster-robust variance", works.BELL_MCCAFFREY)
    if Basis.UNPAIRED in tested:
        yield Statement(
            "Totals were compared by an unpaired z test, with the reported standard error or else an adjusted "
            "binomial one",
            works.AGRESTI_CAFFO,
        )
    if not tested:
        yield Statement("No gap could be tested, so none has an interval")
        return
    yield Statement("Tests were two-sided at 0.05, after Holm's correction over the benchmarks", works.HOLM)
    if parts := [row for row in rows if row.parent]:
        yield Statement(f"Within the benchmarks, {counted(parts)} were tested under a correction of their own")
    if margin := record.settings["margin"]:
        yield Statement(f"A drop in points counted as worse only if shown to exceed a margin of {margin:g}")


CHECK = Check(run, [GapRow], section, methods, figures=["gaps"])
