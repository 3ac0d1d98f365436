"""Are the effects within the tolerance? How many points each candidate loses to each change."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import numpy as np

from benchvalid.audits.transport.candidates import Lineup
from benchvalid.audits.transport.cells import drawn, only_varied
from benchvalid.audits.transport.design import (
    FEWEST_FAMILIES,
    GAP_RANGE,
    REFUTING_TAIL,
    SUPPORTING_TAIL,
    Bounds,
    Design,
    Effect,
    Factor,
    SimpleEffect,
    bounds_of,
)
from benchvalid.audits.transport.grade import CONTRASTS
from benchvalid.core.check import Check
from benchvalid.core.conditions import CELLS
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.options.transport import Thresholds
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import Interval, listing
from benchvalid.core.vocabulary import Decision, Tone, tone_of
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Shown, declared_columns, saved
from benchvalid.stats.paired import resampled_gap
from benchvalid.stats.resample import Estimate, Resamples

_CONTRAST_RANGE = (-200, 200)
"""The interaction is a difference of two differences."""
_MOST_DRAWN = 300


class EffectStatus(Decision):
    """Where a simple effect stands against the tolerance, by the tests that the verdict uses."""

    WITHIN = "within", Tone.GOOD
    BEYOND = "beyond", Tone.BAD
    UNDECIDED = "undecided"


class EffectRow(TableRow, table="effects"):
    """One candidate's loss to one change, or its lowest score with the shortcut blocked."""

    model: Annotated[str, Header("Model")]
    """The candidate."""
    effect: Annotated[str, Header("Effect")]
    """The effect's name: its `kind`, and its `interface` if it has one."""
    estimate: Annotated[float, Header("Points")]
    """The points lost. For the effect `floor`, the lowest score with the shortcut blocked."""
    low: float | None = None
    """The lower end of its 95% interval."""
    high: float | None = None
    """The upper end of its 95% interval."""
    test_low: float | None = None
    """The lower end of the 90% interval that must lie within the tolerance. Null if the verdict does not test it."""
    test_high: float | None = None
    """The upper end of that interval."""
    paired: bool | None = None
    """Whether the two cells of a tested effect hold the same item families."""
    kind: Effect
    """What is measured: an average effect, the interaction, the lowest score, or the gap between two cells."""
    interface: str | None = None
    """The altered interface under which it was measured, where there are several. Null if they are pooled."""
    factor: Factor | None = None
    """Whether a difference between two cells is due to the shortcut or the interface. Null for other rows."""
    status: Annotated[EffectStatus | None, Header("Against the tolerance")] = None
    """Where a tested effect stands against the tolerance. `beyond` takes the stricter test that refutes transport."""


UNMATCHED = Outcome(
    "unmatched-design",
    "warning",
    "The cells of {models} hold different item families, and were compared unpaired.",
    "Such a design can refute transport but never support it. Put every item family in every cell.",
)


def decide_effect(supporting: Bounds, refuting: Bounds, families: int, tolerance: float) -> EffectStatus:
    """`supporting` and `refuting` are the difference's bounds at the tails of those two tests."""
    if families < FEWEST_FAMILIES:
        return EffectStatus.UNDECIDED
    if refuting.low > tolerance or refuting.high < -tolerance:
        return EffectStatus.BEYOND
    if -tolerance <= supporting.low and supporting.high <= tolerance:
        return EffectStatus.WITHIN
    return EffectStatus.UNDECIDED


def decide_refuting_tail(altered_interfaces: int) -> float:
    """Each further interface brings as many tests again. One factor is held to the same test as two."""
    return REFUTING_TAIL / max(altered_interfaces, 1)


def effect_statuses(design: Design, tolerance: float) -> dict[str, EffectStatus]:
    """By each simple effect's label. The verdict rests on these, and the table `effects` stores them."""
    statuses = {}
    for effect in design.simple_effects:
        supporting = bounds_of(effect.difference, SUPPORTING_TAIL)
        refuting = bounds_of(effect.difference, decide_refuting_tail(len(design.altered)))
        statuses[effect.label] = decide_effect(supporting, refuting, design.tested_families, tolerance)
    return statuses


def run(lineup: Lineup, evidence: Evidence) -> Iterator[Finding]:
    rows = [row for each in lineup.candidates for row in _rows(each.model, each.design, lineup)]
    evidence.put(EffectRow, rows)
    if unmatched := dict.fromkeys(row.model for row in rows if row.paired is False):
        yield UNMATCHED.about(unmatched, EffectRow, subject="cells", models=listing(unmatched))


def _rows(model: str, design: Design, lineup: Lineup) -> list[EffectRow]:
    """First the effects with the altered interfaces pooled, if there are four cells, and then the other simple ones."""
    resamples, tolerance = lineup.resamples, lineup.options.tolerance
    rows = {row.effect: row for row in _pooled_rows(model, design, resamples)} if design.only is None else {}
    statuses = {} if tolerance is None else effect_statuses(design, tolerance)
    for effect in design.simple_effects:
        row = rows.get(effect.label) or _simple_effect_row(model, effect, design, resamples)
        low, high = bounds_of(effect.difference, SUPPORTING_TAIL)
        paired, status = effect.difference.paired, statuses.get(effect.label)
        rows[effect.label] = replace(row, test_low=low, test_high=high, paired=paired, status=status)
    if design.only is Factor.SHORTCUT:
        rows[Effect.FLOOR] = effect_row(model, Effect.FLOOR, design.floor())
    return list(rows.values())


def _pooled_rows(model: str, design: Design, resamples: Resamples) -> Iterator[EffectRow]:
    cells = np.array([resamples.means(design.cells[name].values) for name in CELLS])
    for kind in Effect:
        if kind is Effect.FLOOR:
            estimate = design.floor()
        else:
            weights = np.array(CONTRASTS[kind])
            # A cell with no weight must not pass on the NaN of a resample that lacks it.
            used = weights != 0
            estimate = resamples.estimate(weights[used] @ cells[used], _CONTRAST_RANGE, clusters=design.families)
        yield effect_row(model, kind, estimate)


def _simple_effect_row(model: str, effect: SimpleEffect, design: Design, resamples: Resamples) -> EffectRow:
    gap = resampled_gap(effect.first.values, effect.second.values, resamples)
    estimate = resamples.estimate(gap, GAP_RANGE, clusters=design.families)
    return effect_row(model, effect.kind, estimate, effect.interface)


def effect_row(model: str, kind: Effect, size: Estimate, interface: str | None = None) -> EffectRow:
    label = kind.label(interface)
    return EffectRow(model=model, effect=label, **size.fields(), kind=kind, interface=interface, factor=kind.factor)


def have_intervals(record: Record) -> bool:
    return any(row.low is not None for row in record.rows_of(EffectRow))


_NAMES = {
    Effect.A_MINUS_C: "blocking, familiar (A-C)",
    Effect.B_MINUS_D: "blocking, altered (B-D)",
    Effect.A_MINUS_B: "interface, available (A-B)",
    Effect.C_MINUS_D: "interface, blocked (C-D)",
    Effect.SHORTCUT: "shortcut, on average",
    Effect.INTERFACE: "interface, on average",
    Effect.INTERACTION: "interaction",
    Effect.FLOOR: "lowest score, shortcut blocked",
}


def section(record: Record) -> Section | None:
    """With one factor, this section stands further up, where `one_factor` puts it."""
    return against_the_tolerance(record, "Transport is supported") if only_varied(record) is None else None


def against_the_tolerance(record: Record, passes: str) -> Section:
    """`passes` words the good verdict, for the start of a sentence."""
    models, tolerance = drawn(record), record.settings_as(Thresholds).tolerance
    marks = [_effect_mark(row) for row in record.rows_of(EffectRow) if row.model in models and _is_drawn(row)]
    band = None if tolerance is None else (-tolerance, tolerance)
    return Section(
        "Are the effects within the tolerance?",
        f"The points lost to each change. {passes} only if every 90% interval, drawn here, lies inside "
        "the shaded tolerance. Each is widened to allow for one unseen item family that collapses.",
        "An interval that crosses the edge decides nothing either way. One that lies just outside is undecided too: "
        "refuting takes a wider interval, since any one of several tests could do it.",
        {"effects": forest(marks[:_MOST_DRAWN], "Points lost", band=band, digits=1)},
        folded=[saved(record, EffectRow, "Every effect, with 95% intervals", _columns, 1, flagged=is_beyond)],
        evidence=[EffectRow.table],
    )


def _is_drawn(row: EffectRow) -> bool:
    """A simple effect is, unless its only interval pools several interfaces, which the verdict tests apart."""
    return row.factor is not None and (row.test_low is not None or row.low is None)


def _effect_mark(row: EffectRow) -> Mark:
    label = _NAMES[row.kind] if row.interface is None else row.effect
    tested = Interval(row.estimate, _on_the_scale(row.test_low), _on_the_scale(row.test_high))
    return Mark(label, tested, row.status.words if row.status else "", tone_of(row.status), row.model)


def _on_the_scale(bound: float | None) -> float | None:
    return None if bound is None else min(max(bound, GAP_RANGE.low), GAP_RANGE.high)


def _columns(row: EffectRow) -> dict[str, Shown]:
    name = _NAMES[row.kind]
    if row.interface is not None:
        name += f" under {row.interface}"
    return declared_columns(row) | {"Effect": name}


def is_beyond(row: EffectRow) -> bool:
    return row.status is EffectStatus.BEYOND


CHECK = Check(run, [EffectRow], section, figures=["effects"])
