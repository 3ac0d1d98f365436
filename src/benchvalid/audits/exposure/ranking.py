"""How does the ranking change with the inflation taken out?"""

from collections.abc import Iterator, Mapping

import numpy as np

from benchvalid.audits.exposure.benchmark import Benchmark
from benchvalid.audits.exposure.inquiry import Inquiry
from benchvalid.audits.exposure.rows import InflationRow, Verdict, deciding
from benchvalid.audits.exposure.twin import REPHRASED
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow, grouped
from benchvalid.core.text import Interval, listing, number
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Shown, saved
from benchvalid.stats.ranks import places

_LEADERS_DRAWN = 3
_MOST_LINES = 30
_TIE_DIGITS = 6


class RankingRow(TableRow, table="ranking"):
    """One model on one tested benchmark, with its inflation taken out if it is flagged. Best first, after that."""

    benchmark: str
    """The benchmark."""
    model: str
    """The model."""
    verdict: Verdict | None
    """By all of its tests together. Null if none could take it."""
    score: float
    """Its score, in points out of 100, turned so that higher is better."""
    rank: float
    """Its rank by that. Tied models share their mean rank."""
    estimate: float
    """Its score less its inflation, if that is `inflated`. Otherwise its score."""
    low: float | None
    """Its score less the high end of that inflation's interval."""
    high: float | None
    """Its score less the low end."""
    adjusted_rank: float
    """Its rank by `estimate`."""


NEW_LEADER = Outcome(
    "leader-inflated",
    "alert",
    "With the inflation taken out, {new} leads {names}, and {old.model} falls from first to rank "
    "{old.adjusted_rank:g}{or_lower}.{doubt}",
    "Do not cite this ranking without a test on fresh items.",
    meaning="The leader of a benchmark changes when the inflation is taken out.",
    prominence=Prominence.ALWAYS,
)
SAME_LEADER = Outcome(
    "ranks-without-inflation",
    "result",
    "With the inflation taken out, {names} keeps its leader, and {fallen.model} goes from rank {fallen.rank:g} to "
    "{fallen.adjusted_rank:g}{or_lower}.{doubt}",
    meaning="The largest fall in rank when the inflation is taken out, where the leader stays.",
    prominence=Prominence.ASKED,
)


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    rows = []
    rephrased = {name for finding in evidence.findings if REPHRASED.gave(finding) for name in finding.subjects}
    for name, tested in grouped(deciding(evidence.rows_of(InflationRow)), lambda row: row.benchmark).items():
        ranking = _ranking(inquiry.benchmarks[name], {row.model: row for row in tested})
        rows += ranking
        if flagged := [row for row in ranking if row.verdict is Verdict.INFLATED]:
            leaders = [row.model for row in ranking if row.adjusted_rank == ranking[0].adjusted_rank]
            first = min(row.rank for row in ranking)
            # A rephrased twin shows only a part of the inflation.
            or_lower = {row.model: " or lower" if row.twin in rephrased else "" for row in tested}
            doubt = ""
            if suspects := [row.model for row in flagged if row.model in leaders]:
                doubt = f" That lead is in doubt, since {listing(suspects, 3)} may be inflated by more than was found."
            if fallen := [row for row in flagged if row.rank == first and row.model not in leaders]:
                old, new = fallen[0], listing(leaders, 3)
                yield NEW_LEADER.about(name, old, new=new, old=old, or_lower=or_lower[old.model], doubt=doubt)
            else:
                furthest = max(flagged, key=lambda row: row.adjusted_rank - row.rank)
                yield SAME_LEADER.about(name, furthest, fallen=furthest, or_lower=or_lower[furthest.model], doubt=doubt)
    evidence.put(RankingRow, rows)


def _ranking(benchmark: Benchmark, tested: Mapping[str, InflationRow]) -> list[RankingRow]:
    scores = 100 * benchmark.totals
    rows = [tested.get(label.model) for label in benchmark.models]
    none = Interval(0)
    inflation = np.array([Interval.of(row) if row and row.verdict is Verdict.INFLATED else none for row in rows], float)
    estimate, high, low = np.maximum(scores - inflation.T, 0)
    before, after = places(np.column_stack([scores, estimate]).round(_TIE_DIGITS)).T
    verdicts = [row.verdict if row else None for row in rows]
    return [
        RankingRow(
            benchmark=benchmark.name,
            model=benchmark.models[model].model,
            verdict=verdicts[model],
            score=scores[model],
            rank=before[model],
            estimate=estimate[model],
            low=low[model],
            high=high[model],
            adjusted_rank=after[model],
        )
        for model in np.argsort(after, kind="stable")[: np.count_nonzero(~np.isnan(scores))]
    ]


def section(record: Record) -> Section | None:
    marks = []
    for own in grouped(record.rows_of(RankingRow), lambda row: row.benchmark).values():
        if flagged := [row for row in own if row.verdict is Verdict.INFLATED]:
            drawn = [*own[:_LEADERS_DRAWN], *sorted(flagged, key=lambda row: row.rank)[:_MOST_LINES]]
            marks += [_mark(row) for row in own if row in drawn]
    if not marks:
        return None
    return Section(
        "How does the ranking change with the inflation taken out?",
        "The new leaders, and the flagged models. Each diamond is a flagged model's score less its inflation, and the "
        "grey dot is the score that it had. Other scores stay as they are.",
        "Only flagged inflation is taken out, so an undecided model may rise on inflation of its own.",
        {"ranking": forest(marks[: 2 * _MOST_LINES], "Score, in points", rules=(), digits=1)},
        folded=[saved(record, RankingRow, "Every rank", _columns, 1, flagged=lambda row: row.low is not None)],
        evidence=[RankingRow.table],
    )


def _mark(row: RankingRow) -> Mark:
    is_flagged = row.verdict is Verdict.INFLATED
    numbers = f"{number(row.score, 1)} → {number(row.estimate, 1)}" if is_flagged else number(row.score, 1)
    move, tone = f"(rank {row.rank:g} → {row.adjusted_rank:g})", "bad" if is_flagged else ""
    return Mark(row.model, row, move, tone, row.benchmark, [row.score] if is_flagged else [], numbers)


def _columns(row: RankingRow) -> dict[str, Shown]:
    return {
        "Benchmark": row.benchmark,
        "Model": row.model,
        "Score": row.score,
        "Rank": Cell(f"{row.rank:g}", numeric=True),
        "Score without inflation": Interval.of(row),
        "Rank without it": Cell(f"{row.adjusted_rank:g}", numeric=True),
        "Verdict": row.verdict,
    }


CHECK = Check(run, [RankingRow], section, figures=["ranking"])
