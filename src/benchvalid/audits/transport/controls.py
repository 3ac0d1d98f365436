"""Does the score move when it should, and only then?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

import polars as pl

from benchvalid.audits.transport.candidates import Lineup
from benchvalid.audits.transport.design import FEWEST_FAMILIES, GAP_RANGE, SUPPORTING_TAIL, Bounds, Sample, bounds_of
from benchvalid.audits.transport.effects import EffectStatus, decide_effect
from benchvalid.core.check import Check
from benchvalid.core.conditions import Control
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.options.transport import Thresholds
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import stated
from benchvalid.core.vocabulary import Decision, Tone, tone_of
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import declared_columns, listed
from benchvalid.stats.equivalence import Difference

_TAILS = {Control.POSITIVE: 0.025, Control.NEGATIVE: SUPPORTING_TAIL}
_MOST_DRAWN = 40


class ControlStatus(Decision):
    MOVED = "moved"
    STABLE = "stable"
    UNDECIDED = "undecided"


class Pattern(Decision):
    """Which controls moved the score: only the positive one, both, neither, only the negative one, or unclear."""

    SELECTIVE = "selective", Tone.GOOD
    NUISANCE = "nuisance", Tone.BAD
    UNENGAGED = "unengaged"
    WRONG_PROPERTY = "wrong property"
    UNDECIDABLE = "undecidable"


class ControlRow(TableRow, table="controls"):
    """How far one kind of control lowered one candidate's score."""

    model: Annotated[str, Header("Model")]
    """The candidate."""
    control: Annotated[Control, Header("Control")]
    """A positive control should lower the score, and a negative control should not."""
    item_families: int
    """How many item families were compared."""
    estimate: Annotated[float, Header("Points lost")]
    """The drop from cell A, in points."""
    low: float
    """The lower end of its interval: 95% for a positive control, 90% for a negative one."""
    high: float
    """The upper end of that interval."""
    status: Annotated[ControlStatus, Header("The score")]
    """Whether the score moved. A drop that is smaller than the expected one counts as stable."""


_DROPS = " Drop in points: {drops}."
SELECTIVE = Outcome(
    "controls", "result", "{names} responds to what should matter, and to nothing else tested (selective)." + _DROPS
)
NUISANCE = Outcome(
    "controls",
    "alert",
    "{names} responds to both controls (nuisance)." + _DROPS,
    "Either the nuisance matters, or the negative control changed the task.",
)
UNENGAGED = Outcome(
    "controls",
    "alert",
    "{names} responds to neither control (unengaged)." + _DROPS,
    "Look for a ceiling, memorised items or too weak a positive control.",
)
WRONG_PROPERTY = Outcome(
    "controls",
    "alert",
    "{names} responds only to what should not matter (wrong property)." + _DROPS,
    "Treat the score as carried by that property.",
)
UNCLEAR = Outcome(
    "controls",
    "result",
    "{names} has no clear control pattern (undecided)." + _DROPS,
    "That takes a control of each kind, and enough item families.",
)
UNCLEAR_BUT_SWAYED = replace(UNCLEAR, severity="alert")
_OF_PATTERN: dict[Pattern | None, Outcome] = {
    Pattern.SELECTIVE: SELECTIVE,
    Pattern.NUISANCE: NUISANCE,
    Pattern.UNENGAGED: UNENGAGED,
    Pattern.WRONG_PROPERTY: WRONG_PROPERTY,
    Pattern.UNDECIDABLE: UNCLEAR,
}
_PATTERNS: dict[tuple[ControlStatus | None, ControlStatus | None], Pattern] = {
    (ControlStatus.MOVED, ControlStatus.STABLE): Pattern.SELECTIVE,
    (ControlStatus.MOVED, ControlStatus.MOVED): Pattern.NUISANCE,
    (ControlStatus.STABLE, ControlStatus.STABLE): Pattern.UNENGAGED,
    (ControlStatus.STABLE, ControlStatus.MOVED): Pattern.WRONG_PROPERTY,
}


def decide_positive(drop: Bounds, families: int, expected: float | None) -> ControlStatus:
    if families < FEWEST_FAMILIES:
        return ControlStatus.UNDECIDED
    # A drop that is real but smaller than predicted has not borne the prediction out.
    if expected is not None and drop.high < expected:
        return ControlStatus.STABLE
    if drop.low > 0:
        return ControlStatus.MOVED
    return ControlStatus.UNDECIDED


def decide_negative(drop: Bounds, families: int, tolerance: float | None) -> ControlStatus:
    if tolerance is None:
        return ControlStatus.UNDECIDED
    settled = {EffectStatus.WITHIN: ControlStatus.STABLE, EffectStatus.BEYOND: ControlStatus.MOVED}
    return settled.get(decide_effect(drop, drop, families, tolerance), ControlStatus.UNDECIDED)


def decide_pattern(positive: ControlStatus | None, negative: ControlStatus | None) -> Pattern | None:
    """None stands for a control that was not run."""
    if positive is None and negative is None:
        return None
    return _PATTERNS.get((positive, negative), Pattern.UNDECIDABLE)


def decide(positive: ControlStatus | None, negative: ControlStatus | None) -> Outcome | None:
    """A score that responds to what should not matter is an alert, whatever the other control did."""
    pattern = decide_pattern(positive, negative)
    if pattern is Pattern.UNDECIDABLE and negative is ControlStatus.MOVED:
        return UNCLEAR_BUT_SWAYED
    return _OF_PATTERN.get(pattern)


def run(lineup: Lineup, evidence: Evidence) -> Iterator[Finding]:
    rows = []
    for each in lineup.candidates:
        own = list(_rows(each.model, each.rows, each.design.canonical, lineup.options))
        rows += own
        if outcome := decide(*control_statuses(own)):
            drops = ", ".join(f"{row.control} control {stated(row, 1)}" for row in own)
            yield outcome.about(each.model, own[0], drops=drops)
    evidence.put(ControlRow, rows)


def _rows(model: str, rows: pl.DataFrame, canonical: Sample, options: Thresholds) -> Iterator[ControlRow]:
    """Each control's drop from cell A."""
    expected = options.tolerance if options.expected_drop is None else options.expected_drop
    for control in Control:
        scored = rows.filter(control=control.value).drop_nulls("score")
        if scored.is_empty():
            continue
        drop = Difference.of(canonical.values, Sample.of(scored, len(canonical.values)).values)
        bounds = GAP_RANGE if drop.families < FEWEST_FAMILIES else bounds_of(drop, _TAILS[control])
        if control is Control.POSITIVE:
            status = decide_positive(bounds, drop.families, expected)
        else:
            status = decide_negative(bounds, drop.families, options.tolerance)
        yield ControlRow(
            model=model,
            control=control,
            item_families=drop.families,
            estimate=drop.mean,
            low=max(bounds.low, GAP_RANGE.low),
            high=min(bounds.high, GAP_RANGE.high),
            status=status,
        )


def control_statuses(rows: Sequence[ControlRow]) -> tuple[ControlStatus | None, ControlStatus | None]:
    """Of the positive and the negative control. None for one that was not run."""
    statuses = {row.control: row.status for row in rows}
    return statuses.get(Control.POSITIVE), statuses.get(Control.NEGATIVE)


def section(record: Record) -> Section:
    marks = [
        Mark(f"{row.control} control", row, row.status.words, tone_of(row.status), row.model)
        for row in record.rows_of(ControlRow, _MOST_DRAWN)
    ]
    return Section(
        "Does the score move when it should?",
        "A positive control makes the task harder, and should lower the score. A negative control changes nothing that "
        "matters, and should not (90% interval). A score that ignores both may be at a ceiling.",
        "A control is only as good as the prediction behind it.",
        {"controls": forest(marks, "Points lost", digits=1)},
        folded=[listed("Every control", record.rows_of(ControlRow), declared_columns, 1)],
        evidence=[ControlRow.table],
    )


def methods(record: Record) -> Statements:
    if record.ran(ControlRow):
        yield Statement("Controls were compared with the usual condition")


CHECK = Check(run, [ControlRow], section, methods, figures=["controls"])
