"""Do the judges agree on which answer wins? Agreement between scorers is held to the same rule."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Annotated

import numpy as np
import polars as pl

from benchvalid.audits.judge.judged import TIE_DIGITS, Judged
from benchvalid.audits.judge.win_rates import EVEN_WIN_RATE
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import Estimated, count, defined, stated
from benchvalid.core.vocabulary import Decision, Tone, tone_of
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.charts.style import short
from benchvalid.report.listings import saved
from benchvalid.stats.agreement import allowing_for_unseen, kappa
from benchvalid.stats.arrays import Ints, codes
from benchvalid.stats.resample import Estimate, Resamples

SOUND_KAPPA = 0.6
"""The agreement that two scorers must reach."""
KAPPA_RANGE = (-1, 1)
_COMPARISON = ("item", "turn", "earlier", "later")
_MOST_LINES = 24


class AgreementVerdict(Decision):
    PASSED = "passed", Tone.GOOD
    FAILED = "failed", Tone.BAD
    UNDECIDED = "undecided"


class JudgeAgreementRow(TableRow, table="judge_agreement"):
    """How far two judges agree on the pairs of answers that both judged."""

    a: Annotated[str, Header("Judge")]
    """The judge whose name sorts first."""
    b: Annotated[str, Header("Other judge")]
    """The other judge."""
    pairs: Annotated[int, Header("Pairs of answers")]
    """How many pairs of answers both judged. The two orders of a pair count as one."""
    estimate: Annotated[float | None, Header("Kappa")]
    """Cohen's kappa over three outcomes: one answer wins, the other wins, or neither does, as with a tie or a flip.
    Null if both always give one and the same outcome."""
    low: float | None
    """The low end of its 95% interval, which treats each item as one cluster."""
    high: float | None
    """The high end of its 95% interval."""
    same: Annotated[float, Header("Agreed", percent=True)]
    """The share of pairs on which they agree, from 0 to 1."""
    verdict: Annotated[AgreementVerdict, Header("Verdict")]
    """Passed if the whole interval is at 0.6 or above, and failed if it is all below."""


AGREE = Outcome(
    "judge-agreement",
    "result",
    "{overall}{row.a} and {row.b} agree on {row.same:.0%} of {pairs} of answers: kappa is {kappa}.",
    meaning="The lowest agreement between two judges. It is no alert, since it does not say which is wrong.",
)
MAY_DIFFER = replace(AGREE, remedy="Name the judge beside each win rate.")


def decide_agreement(kappa: Estimate) -> AgreementVerdict:
    if kappa.low >= SOUND_KAPPA:
        return AgreementVerdict.PASSED
    if kappa.high < SOUND_KAPPA:
        return AgreementVerdict.FAILED
    return AgreementVerdict.UNDECIDED


def run(judged: Judged, evidence: Evidence) -> Iterator[Finding]:
    if judged.verdicts is not None and (rows := list(_rows(judged.verdicts))):
        evidence.put(JudgeAgreementRow, rows)
        yield _finding(rows)


def _rows(verdicts: pl.DataFrame) -> Iterator[JudgeAgreementRow]:
    """One row for each two judges that saw some of the same pairs of answers."""
    by_judge = {part["judge"][0]: part.drop("judge") for part in _choices(verdicts).partition_by("judge")}
    for a, b in combinations(sorted(by_judge), 2):
        both = by_judge[a].join(by_judge[b], _COMPARISON, nulls_equal=True, suffix="_b")
        if both.is_empty():
            continue
        choice_a, choice_b = codes(both.select("choice", "choice_b").to_numpy().ravel()).reshape(-1, 2).T
        item = numbered(both, "item")
        resamples = Resamples.leave_one_out(item.max() + 1)
        agreement = resamples.estimate(kappa(choice_a, choice_b, item, resamples), KAPPA_RANGE)
        agreement = allowing_for_unseen(agreement, choice_a, choice_b, resamples.clusters)
        same, verdict = float(np.mean(choice_a == choice_b)), decide_agreement(agreement)
        yield JudgeAgreementRow(a=a, b=b, pairs=both.height, **agreement.fields(), same=same, verdict=verdict)


def numbered(rows: pl.DataFrame, *keys: str) -> Ints:
    """Numbers go by name, so that row order moves no bound."""
    return rows.select(pl.struct(keys).rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()


def _choices(verdicts: pl.DataFrame) -> pl.DataFrame:
    """Each judge's choice on each pair: 1 for the answer whose name sorts later, -1 for the other, 0 for neither.

    The two orders are merged first, so that a shared taste for one slot does not pick the same winner.
    """
    in_name_order = pl.col("first") < pl.col("second")
    lean = pl.col("second_share") - EVEN_WIN_RATE
    leans = verdicts.drop_nulls("second_share").with_columns(
        earlier=pl.min_horizontal("first", "second"),
        later=pl.max_horizontal("first", "second"),
        lean=pl.when(in_name_order).then(lean).otherwise(-lean),
    )
    by_order = leans.group_by("judge", *_COMPARISON, "first").agg(pl.col("lean").mean())
    choice = pl.col("lean").mean().round(TIE_DIGITS).sign().cast(pl.Int64)
    return by_order.group_by("judge", *_COMPARISON).agg(choice=choice)


def _finding(rows: Sequence[JudgeAgreementRow]) -> Finding:
    with_interval = [row for row in rows if defined(row.low)]
    least = min(with_interval or rows, key=lambda row: row.estimate if defined(row.estimate) else 1)
    overall = ""
    if len(rows) > 1:
        passed = sum(row.verdict is AgreementVerdict.PASSED for row in rows)
        overall = f"Agreement passes for {passed:,} of {len(rows):,} pairs of judges. At the lowest, "
    judges = sorted({judge for row in rows for judge in (row.a, row.b)})
    outcome = AGREE if least.verdict is AgreementVerdict.PASSED else MAY_DIFFER
    pairs = count(least.pairs, "pair")
    return outcome.about(judges, least, overall=overall, row=least, pairs=pairs, kappa=stated(least))


def section(record: Record) -> Section:
    most_judged = sorted(record.rows_of(JudgeAgreementRow), key=lambda row: -row.pairs)[:_MOST_LINES]
    marks = [kappa_mark(row.a, row.b, row, row.verdict) for row in sorted(most_judged, key=lambda row: (row.a, row.b))]
    return Section(
        "Do the judges agree?",
        "Cohen's kappa is agreement beyond chance on which answer wins, with both orders merged. A tie or a flip is a "
        f"third outcome. {SOUND_KAPPA} passes.",
        "Two judges can share a mistake, so agreement does not show that either is right.",
        {"judge-agreement": forest(marks, "Kappa", rules=[SOUND_KAPPA])},
        folded=[saved(record, JudgeAgreementRow, "Every pair of judges", flagged=_disagree)],
        evidence=[JudgeAgreementRow.table],
    )


def kappa_mark(a: str, b: str, agreement: Estimated, verdict: AgreementVerdict) -> Mark:
    return Mark(f"{short(a, 18)} with {short(b, 16)}", agreement, verdict.words, tone_of(verdict))


def _disagree(row: JudgeAgreementRow) -> bool:
    return row.verdict is AgreementVerdict.FAILED


def methods(record: Record) -> Statements:
    if record.ran(JudgeAgreementRow):
        yield Statement("Agreement between judges is Cohen's kappa")


CHECK = Check(run, [JudgeAgreementRow], section, methods, figures=["judge-agreement"])
