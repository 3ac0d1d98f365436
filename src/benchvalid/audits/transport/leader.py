"""Is the leaderboard's winner still the one to choose?"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Annotated, NamedTuple

import numpy as np

from benchvalid.audits.transport.candidates import Lineup
from benchvalid.audits.transport.cells import drawn, floor_line, floor_note, only_varied
from benchvalid.audits.transport.design import (
    EQUAL_TO_DIGITS,
    FEWEST_FAMILIES,
    GAP_RANGE,
    ROUNDING,
    SIGNIFICANCE,
    Effect,
    Factor,
    Measure,
    Sample,
    lowest_first,
)
from benchvalid.audits.transport.effects import EffectRow
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.options.transport import Thresholds
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import defined, p_value, stated
from benchvalid.core.vocabulary import Decision
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Shown, declared_columns, saved
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.paired import paired_gap
from benchvalid.stats.resample import Estimate

_WIDTH = GAP_RANGE[1]


class Order(Decision):
    """Whether the lowest scores put two candidates in the opposite order to their canonical scores."""

    NOT_REVERSED = "not reversed"
    MAY_REVERSE = "may reverse"
    REVERSES = "reverses"


class ComparisonRow(TableRow, table="comparisons"):
    """The gap between two candidates on one measure."""

    a: Annotated[str, Header("First")]
    """The candidate with the higher canonical score."""
    b: Annotated[str, Header("Second")]
    """The other candidate."""
    measure: Annotated[Measure, Header("Measure")]
    """What is compared."""
    estimate: Annotated[float, Header("First minus second")]
    """`a` minus `b`, in points, on the item families that both have, if there are any."""
    low: float | None = None
    """The lower end of its 95% interval."""
    high: float | None = None
    """The upper end of its 95% interval."""
    p: float | None = None
    """The two-sided p-value for no gap. Null for totals, and with too few item families."""
    p_holm: Annotated[float | None, Header("p (Holm)")] = None
    """That p-value, adjusted by Holm's method for all rows of this table."""
    better: Annotated[str | None, Header("Better")] = None
    """The candidate that is shown to be higher on this measure, if either is."""
    reversed: bool
    """Whether `a` has the higher canonical score and the worse lowest score, as estimated."""
    order: Annotated[Order, Header("Order")]
    """Whether such a reversal is shown or only possible. Totals are taken at face value."""


_GAPS = ": {a} minus {b} is {floor} on the lowest score, and {canonical} on the usual score."
REVERSES = Outcome(
    "order-reversed", "alert", "The order reverses" + _GAPS, "Choose by the lowest score, not the usual one."
)
MAY_REVERSE = Outcome(
    "order-reversed", "result", "The order may reverse" + _GAPS, "More item families would settle it."
)
LEAD = Outcome(
    "lead",
    "result",
    "The lead of {names} over {second} on the usual score, {size} points, {upshot}. "
    "With the shortcut blocked, {sturdiest}.",
    meaning="Whether the leader's usual lead is more than item noise, and who does best with the shortcut blocked.",
)


def decide_better(a: str, b: str, gap: float, p_holm: float) -> str | None:
    """The candidate that is shown to be higher. `gap` is `a` minus `b`."""
    significant = p_holm < SIGNIFICANCE
    if significant and gap > 0:
        return a
    if significant and gap < 0:
        return b
    return None


def decide_order(canonical_gap: float, floor_gap: float, *, floor_gap_shown: bool) -> Order:
    if canonical_gap > ROUNDING and floor_gap < -ROUNDING:
        return Order.REVERSES if floor_gap_shown else Order.MAY_REVERSE
    return Order.NOT_REVERSED


def decide_sturdiest(rows: Sequence[ComparisonRow]) -> str | None:
    """The candidate whose lowest score is shown to be above that of every other."""
    floors = [row for row in rows if row.measure is Measure.FLOOR]
    unbeaten = {name for row in floors for name in (row.a, row.b)}
    unbeaten -= {name for row in floors for name in (row.a, row.b) if name != row.better}
    return min(unbeaten, default=None)


class Gap(NamedTuple):
    """One candidate minus another. Totals have no p-value."""

    size: Estimate
    p: float = math.nan


Gaps = Mapping[tuple[str, str], tuple[Gap, Gap]]
"""The canonical gap and that of the lowest scores, for each pair with the higher canonical score first."""


def run(lineup: Lineup, evidence: Evidence) -> Iterator[Finding]:
    """Candidates are compared on their floors, and without a blocked shortcut there are none."""
    if lineup.only is Factor.INTERFACE:
        return
    designs = {each.model: each.design for each in lineup.candidates}
    leaderboard = sorted(designs, key=lambda model: -round(designs[model].canonical.mean, EQUAL_TO_DIGITS))
    gaps = {}
    for a, b in combinations(leaderboard, 2):
        canonical = _gap({"A": designs[a].canonical}, {"A": designs[b].canonical})
        gaps[a, b] = canonical, _gap(designs[a].blocked, designs[b].blocked)
    yield from compare(gaps, evidence)
    if gaps:
        yield _lead_finding(evidence.rows_of(ComparisonRow))


def compare(gaps: Gaps, evidence: Evidence, *, at_face_value: bool = False) -> Iterator[Finding]:
    """Puts the table, and gives the reversals, the largest first. Totals have no test, and are taken at face value."""
    adjusted = holm(np.array([gap.p for pair in gaps.values() for gap in pair])).reshape(-1, len(Measure))
    rows = []
    for ((a, b), (canonical, floor)), p_holm in zip(gaps.items(), adjusted, strict=True):
        shown = at_face_value or decide_better(a, b, floor.size.estimate, p_holm[1]) is not None
        order = decide_order(canonical.size.estimate, floor.size.estimate, floor_gap_shown=shown)
        of_pair = partial(ComparisonRow, a=a, b=b, reversed=order is not Order.NOT_REVERSED, order=order)
        for measure, gap, p in zip(Measure, (canonical, floor), p_holm, strict=True):
            better = decide_better(a, b, gap.size.estimate, p)
            rows.append(of_pair(measure=measure, **gap.size.fields(), p=gap.p, p_holm=p, better=better))
    evidence.put(ComparisonRow, rows)
    reversals = [row for row in rows if row.reversed and row.measure is Measure.FLOOR]
    for row in sorted(reversals, key=lambda row: round(row.estimate, EQUAL_TO_DIGITS)):
        outcome = REVERSES if row.order is Order.REVERSES else MAY_REVERSE
        usual, lowest = (stated(gap.size, 1, signed=True) for gap in gaps[row.a, row.b])
        yield outcome.about(row.a, row, a=row.a, b=row.b, canonical=usual, floor=lowest)


def _gap(first: Mapping[str, Sample], second: Mapping[str, Sample]) -> Gap:
    """Between two minima, on shared families. One is the higher only if all its conditions beat the other's worst."""
    worst_of_first, worst_of_second = lowest_first(first)[0], lowest_first(second)[0]
    between_worst = paired_gap(worst_of_first.values, worst_of_second.values, width=_WIDTH)
    if not between_worst.families:
        return Gap(Estimate(worst_of_first.mean - worst_of_second.mean))
    size = between_worst.interval
    if between_worst.families < FEWEST_FAMILIES:
        return Gap(size)
    if size.estimate > 0:
        higher, lowest = first, worst_of_second
    else:
        higher, lowest = second, worst_of_first
    leads = [paired_gap(sample.values, lowest.values, width=_WIDTH) for sample in higher.values()]
    weakest = np.max([lead.p_despite_collapse if lead.estimate > 0 else 1.0 for lead in leads])
    # Any condition might have been the other's worst.
    return Gap(size, float(np.minimum(len(first) * weakest, 1)))


def _lead_finding(rows: Sequence[ComparisonRow]) -> Finding:
    lead, best = rows[0], decide_sturdiest(rows)
    sturdiest = f"{best} has the best lowest score" if best else "no candidate's lowest score is shown to be the best"
    upshot = "is within item noise" if lead.better is None else "is more than item noise"
    if defined(lead.p_holm):
        upshot += f" (Holm {p_value(lead.p_holm)})"
    size = stated(lead, 1, signed=True)
    return LEAD.about(lead.a, lead, second=lead.b, size=size, upshot=upshot, sturdiest=sturdiest)


_MEASURES = {Measure.CANONICAL: "usual score", Measure.FLOOR: "lowest score"}


def section(record: Record) -> Section | None:
    if only_varied(record) is Factor.INTERFACE:
        return None
    options = record.settings_as(Thresholds)
    usual = [cells["A"] for cells in drawn(record).values()]
    lowest = {row.model: row for row in record.rows_of(EffectRow) if row.kind is Effect.FLOOR}
    marks = []
    for row in sorted(usual, key=lambda row: -row.estimate):
        marks.append(Mark(_MEASURES[Measure.CANONICAL], row, tone="open", group=row.model))
        marks.append(Mark(_MEASURES[Measure.FLOOR], lowest[row.model], group=row.model))
    question = "How far is the lowest score from the usual one?"
    if len(usual) > 1:
        question = "Is the leaderboard's winner still the one to choose?"
    return Section(
        question,
        "Candidates stand in leaderboard order. Choose by the lowest score with the shortcut blocked."
        + floor_note(options),
        "It is the lowest under the conditions tested, not under all conditions.",
        {"floors": forest(marks, "Score in points", rules=floor_line(options.floor), digits=1)},
        folded=[saved(record, ComparisonRow, "Paired differences", _columns, 1, flagged=lambda row: row.reversed)],
        evidence=[ComparisonRow.table],
    )


def _columns(row: ComparisonRow) -> dict[str, Shown]:
    return declared_columns(row) | {"Measure": _MEASURES[row.measure]}


def methods(record: Record) -> Statements:
    if any(row.p_holm is not None for row in record.rows_of(ComparisonRow)):
        yield Statement("Comparisons of candidates took Holm's correction over all pairs and measures", works.HOLM)


SECTION: Check[Lineup] = Check(section=section, figures=["floors"])
"""It stands high on the page, though each candidate's own findings come before those of pairs."""
CHECK = Check(run, [ComparisonRow], methods=methods)
