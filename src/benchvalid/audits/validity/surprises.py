"""Which scores are out of line with the same model's other scores?"""

from collections.abc import Iterator, Sequence

import numpy as np

from benchvalid.audits.validity.covariance import digits_for, held_out_of, in_own_units
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.panel import Panel
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import count, number, stated
from benchvalid.core.works import Statement, Statements
from benchvalid.report.listings import MOST_SHOWN, PValue, Shown, introduction, listed, saved
from benchvalid.stats.arrays import Bools, Floats
from benchvalid.stats.held_out import FEWEST_ERRORS, Surprises

FALSE_DISCOVERY_RATE = 0.05
LEAST_MISS = 0.05
"""As a share of the benchmark's range. Near either end, a miss of a point is large in logits and means little."""
_MOST_NAMED = 3


class SurpriseRow(TableRow, table="surprises"):
    """A score that lies far from what the same model's other scores predict. The most surprising comes first."""

    model: str
    """The model."""
    benchmark: str
    """The benchmark."""
    observed: float
    """The score as it was given."""
    estimate: float
    """The score that was expected, in the benchmark's unit."""
    low: float
    """The low end of the interval that holds 95% of such scores."""
    high: float
    """The high end of that interval."""
    p: float
    """The two-sided p-value of so large a miss, before the correction for the number of scores."""


OUT_OF_LINE = Outcome(
    "surprising-scores",
    "warning",
    "{found:,} of {tested} {lie} far from what the same model’s other scores predict. {examples}",
    "Check each against its source. The scores cannot tell a typo from another unit, another setup, a real strength or "
    "weakness, or training on the test.",
)
IN_LINE = Outcome(
    "no-surprises",
    "info",
    "None of {tested} lies far from what the same model’s other scores predict.",
    "A wrong score that is within a few typical errors of the right one would not be found.",
)


def decide_worth_reporting(miss: Floats, width: Floats) -> Bools:
    """`width` is that of each benchmark's range. Where it is NaN, any miss counts."""
    return np.asarray(~(miss < LEAST_MISS * width))


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel = inquiry.panel
    evidence.put(SurpriseRow, [])
    held_out = held_out_of(panel)
    if held_out is None or held_out.errors < FEWEST_ERRORS:
        return
    standard = panel.standard

    def matters(scores: Floats, guesses: Floats) -> Bools:
        miss = np.abs(standard.in_units(scores) - standard.in_units(guesses))
        return decide_worth_reporting(miss, standard.high - standard.low)

    found = held_out.surprises(FALSE_DISCOVERY_RATE, matters)
    rows = sorted(_rows(panel, found), key=lambda row: (row.p, row.model, row.benchmark))
    evidence.put(SurpriseRow, rows)
    if rows:
        yield _finding(rows, found.tested)
    elif found.tested:
        yield IN_LINE.about("scores", SurpriseRow, tested=count(found.tested, "score"))


def _rows(panel: Panel, found: Surprises) -> Iterator[SurpriseRow]:
    estimate, low, high = in_own_units(panel, found.band)
    for row, column in np.argwhere(~np.isnan(found.p)):
        label, oriented = panel.benchmarks[column], panel.values[row, column]
        yield SurpriseRow(
            model=panel.models[row].model,
            benchmark=label.benchmark,
            observed=oriented if label.higher_is_better else -oriented,
            estimate=estimate[row, column],
            low=low[row, column],
            high=high[row, column],
            p=found.p[row, column],
        )


def _finding(rows: Sequence[SurpriseRow], tested: int) -> Finding:
    examples = []
    for row in rows[:_MOST_NAMED]:
        digits = digits_for(row.observed, row.high)
        observed, expected = number(row.observed, digits), stated(row, digits)
        examples.append(f"{row.model} has {observed} on {row.benchmark}, where {expected} was expected.")
    return OUT_OF_LINE.about(
        [name for row in rows for name in (row.model, row.benchmark)],
        rows[0],
        subject="scores",
        found=len(rows),
        tested=count(tested, "score"),
        lie="lies" if len(rows) == 1 else "lie",
        examples=" ".join(examples),
    )


def section(record: Record) -> Section:
    rows = record.rows_of(SurpriseRow)
    reading = (
        "Each score was predicted from the same model’s other scores, by what the other model families show. "
        f"These missed by far. By chance alone, about {FALSE_DISCOVERY_RATE:.0%} of such a list would be sound."
    )
    return Section(
        "Which scores are out of line?",
        introduction(len(rows), reading, ""),
        "A flag invites a look at the source, and does not say what happened. "
        "A model that is odd on many benchmarks at once may not be listed.",
        shown=listed("", rows[:MOST_SHOWN], _columns),
        folded=[saved(record, SurpriseRow, "Every score that is out of line", _columns) if rows[MOST_SHOWN:] else None],
        evidence=[SurpriseRow.table],
    )


def _columns(row: SurpriseRow) -> dict[str, Shown]:
    digits = digits_for(row.observed, row.high)
    return {
        "Model": row.model,
        "Benchmark": row.benchmark,
        "Score": Cell(number(row.observed, digits), numeric=True),
        "Expected": Cell(stated(row, digits), numeric=True),
        "p-value": PValue(row.p),
    }


def methods(record: Record) -> Statements:
    if any(outcome.gave(finding) for finding in record.findings for outcome in (OUT_OF_LINE, IN_LINE)):
        yield Statement(
            "Each score was tested against its prediction from the model's other scores, with its model family held "
            f"out of the fit, at a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}",
            works.BENJAMINI_HOCHBERG,
        )


CHECK = Check(run, [SurpriseRow], section, methods)
