"""Is the candidate worse overall?"""

from collections.abc import Iterator
from typing import Annotated

from benchvalid.audits.compare.comparison import Comparison, GapVerdict
from benchvalid.audits.compare.gaps import GapRow
from benchvalid.core.check import Check
from benchvalid.core.findings import Effect, Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import count, number, stated
from benchvalid.core.works import Statement, Statements
from benchvalid.report.listings import declared_columns, listed


class OverallRow(TableRow, table="overall"):
    """The one row that sums up the benchmarks, in points out of 100. Positive is better, whichever way each runs.

    A benchmark takes part if it has a known range and direction, a test, and nearly all of its items. A bias score
    whose ideal lies in the middle does not.
    """

    verdict: Annotated[GapVerdict, Header("Verdict")]
    """The answer, corrected together with the benchmarks' own."""
    estimate: Annotated[float | None, Header("Overall gap", digits=1)]
    """The mean of the benchmarks' gaps, each weighted by its precision."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of that interval."""
    mean_gap: Annotated[float | None, Header("Plain mean", digits=1)]
    """The mean of the same gaps, if each benchmark weighs the same."""
    benchmarks: Annotated[int, Header("Benchmarks")]
    """How many benchmarks take part. One with subtasks counts once."""
    p: Annotated[float | None, Header("p-value")]
    """The two-sided p-value against an overall gap of zero."""
    p_holm: Annotated[float | None, Header("Corrected p-value")]
    """That p-value after Holm's correction over the benchmarks and this test."""


WORSE = Outcome("overall-worse", "alert", "The candidate is worse overall: {gap}.", effect=Effect.FAILS)
BETTER = Outcome("overall-better", "result", "The candidate is better overall: {gap}.")
NO_WORSE = Outcome("overall-no-worse", "result", "Any overall drop is shown to be under the margin: {gap}.")
UNDECIDED = Outcome("overall-undecided", "result", "Whether the candidate is worse overall is undecided: {gap}.")
NOT_IN_OVERALL = Outcome(
    "not-in-overall",
    "info",
    "The overall gap leaves out {names}.",
    "It takes tested scores that have a known range and direction, and no bias score whose ideal lies in the middle.",
)
_OF_VERDICT = {
    GapVerdict.WORSE: WORSE,
    GapVerdict.BETTER: BETTER,
    GapVerdict.NO_WORSE: NO_WORSE,
    GapVerdict.UNDECIDED: UNDECIDED,
}


def run(comparison: Comparison, evidence: Evidence) -> Iterator[Finding]:
    verdicts = comparison.verdicts
    gap = verdicts.overall.measured.gap
    row = OverallRow(
        verdict=verdicts.overall.verdict,
        **gap.interval.fields(),
        mean_gap=verdicts.plain_mean,
        benchmarks=len(verdicts.weights),
        p=gap.p,
        p_holm=verdicts.overall.p_holm,
    )
    evidence.put(OverallRow, [row])
    if row.benchmarks:
        yield _OF_VERDICT[row.verdict].about(verdicts.weights, row, gap=_gap_in_words(row))
    names = [each.measured.benchmark for each in verdicts.benchmarks]
    if others := [name for name in names if name not in verdicts.weights]:
        yield NOT_IN_OVERALL.about(others, GapRow)


def in_a_sentence(row: OverallRow) -> str:
    """For the first line of the answer."""
    if not row.benchmarks:
        return "Overall: undecided, since no benchmark can take part."
    return f"Overall: {row.verdict.replace('-', ' ')}, {_gap_in_words(row)}."


def _gap_in_words(row: OverallRow) -> str:
    words = f"{stated(row, 1, signed=True, unit=' points')} on {count(row.benchmarks, 'benchmark')}"
    if row.benchmarks > 1:
        words += f" (plain mean {number(row.mean_gap, 1, signed=True)})"
    if row.verdict is GapVerdict.UNDECIDED and row.high is not None and row.high < 0:
        words += ", a drop that is not shown to pass the margin once all the tests are allowed for"
    return words


def section(record: Record) -> Section:
    return Section(
        "Is it worse overall?",
        "The overall gap is in points out of 100, and is positive where the candidate is better. Precise benchmarks "
        "weigh more in it, as the next table shows. In the plain mean, each weighs the same.",
        "A gain on one benchmark can offset a loss on another. The interval holds only for these benchmarks.",
        shown=listed("", [row for row in record.rows_of(OverallRow) if row.benchmarks], declared_columns),
        evidence=[OverallRow.table],
    )


def methods(record: Record) -> Statements:
    for row in record.rows_of(OverallRow):
        if row.benchmarks > 1:
            yield Statement(
                f"The overall gap is the mean of {row.benchmarks:,} benchmarks' gaps, with directions aligned and "
                "weighted by precision; its z test counted as one more in the correction"
            )


CHECK = Check(run, [OverallRow], section, methods)
