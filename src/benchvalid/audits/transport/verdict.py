"""Does the score transport, why, and what may then be said?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from benchvalid.audits.transport import controls, effects, profile
from benchvalid.audits.transport.candidates import Candidate, Lineup
from benchvalid.audits.transport.cells import CellRow, drawn, only_varied
from benchvalid.audits.transport.controls import ControlRow, Pattern, control_statuses
from benchvalid.audits.transport.design import FEWEST_FAMILIES, Effect, Factor, SimpleEffect, by_model, names_by_score
from benchvalid.audits.transport.effects import EffectRow, EffectStatus, effect_row, effect_statuses
from benchvalid.audits.transport.grade import GRADE_WORDS, Grade, grade_of, hidden_effects
from benchvalid.audits.transport.profile import TaskRow
from benchvalid.audits.transport.trial import (
    CEILING,
    MinimumStatus,
    Reason,
    Ruling,
    Trial,
    Verdict,
    Violation,
    decide_with_minimums,
    trials_of,
)
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Cell, Fragment, Section
from benchvalid.core.options.transport import Thresholds, TransportOptions
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import listing, number, stated
from benchvalid.core.vocabulary import NOT_TESTED, Decision, tone_of
from benchvalid.core.works import Statement, Statements
from benchvalid.report.listings import Shown, declared_columns, listed
from benchvalid.stats.resample import Estimate


class VerdictRow(TableRow, table="verdicts"):
    """Whether one candidate's score transports."""

    model: Annotated[str, Header("Model")]
    """The candidate."""
    grade: Grade | None
    """The published grade, which ignores uncertainty. Null without both thresholds and all four cells."""
    verdict: Annotated[Verdict | None, Header("Verdict")]
    """The answer, allowing for uncertainty. Null without the thresholds. Never `supported` on one factor alone."""
    reason: Annotated[str, Header("Reason")]
    """Why, in words. Programs should read `reasons`."""
    families_needed: Annotated[int | None, Header("Item families needed")] = None
    """About how many item families would decide it. Null if it is decided, or if more would not help."""
    violated: tuple[Violation, ...] | None = None
    """The requirements that are shown to fail. Null if none was tested."""
    pattern: Pattern | None = None
    """Which controls moved the score. Null without controls."""
    permits: str
    """What may be said of the candidate."""
    does_not_permit: str
    """What may not be said."""
    reasons: tuple[Reason, ...]
    """Why, as codes."""


_MAY_BE_SAID = "{row.permits} {row.does_not_permit}"
SUPPORTED = Outcome("transport-supported", "result", "Transport is supported for {names}: {row.reason}.", _MAY_BE_SAID)
REFUTED = Outcome("transport-refuted", "alert", "Transport is refuted for {names}: {row.reason}.", _MAY_BE_SAID)
UNDECIDED = Outcome(
    "transport-undecidable", "result", "Transport is undecided for {names}: {row.reason}.", _MAY_BE_SAID
)
_OF_VERDICT = {Verdict.SUPPORTED: SUPPORTED, Verdict.REFUTED: REFUTED, Verdict.UNDECIDABLE: UNDECIDED}
GRADE_HIDES_EFFECT = Outcome(
    "grade-hides-effect",
    "alert",
    "{names} passes the published grade only on average. {hidden}",
    "Do not cite the grade without these effects.",
)
ESTIMATES = Outcome(
    "estimates",
    "result",
    "{scores} Shortcut effect {shortcut}, interface effect {interface}.",
    meaning="A candidate's usual and lowest scores and its effects, where no thresholds were given for a verdict.",
)
NO_THRESHOLDS = Outcome(
    "no-thresholds",
    "warning",
    "There are estimates, but no grade or verdict.",
    "Choose --floor and --tolerance from the decision at stake, before you look at the scores. "
    "In an experiment file, set them under [thresholds].",
)
NO_TOLERANCE = "no tolerance was given"
FIXED_WORDS = {
    Reason.NO_THRESHOLDS: "no floor and tolerance were given",
    Reason.NO_ITEM_ROWS: "four bare numbers carry no uncertainty; give item rows",
    Reason.EMPTY_CELL: "a cell has no scores",
    Reason.TOO_FEW_FAMILIES: f"a verdict takes {FEWEST_FAMILIES} item families in every cell",
    Reason.UNMATCHED_FAMILIES: "the cells hold different item families, so a difference may come from the items",
    Reason.CEILING: f"every cell is at {CEILING} or more and no positive control moved; add one, or harder items",
}


def run(lineup: Lineup, evidence: Evidence) -> Iterator[Finding]:
    trials = trials_of(lineup, evidence)
    pooled = by_model(row for row in evidence.rows_of(EffectRow) if row.interface is None)
    drops, tasks = by_model(evidence.rows_of(ControlRow)), by_model(evidence.rows_of(TaskRow))
    rows = []
    for each in lineup.candidates:
        sizes = {effect.kind: effect.estimate for effect in pooled[each.model]}
        row = without_verdict(each.model, _scores_in_words(each, sizes, lineup.options), lineup.only)
        row = replace(row, pattern=controls.decide_pattern(*control_statuses(drops[each.model])))
        if trial := trials.get(each.model):
            row = _ruled(row, Grounds(trial, tasks[each.model]), sizes, lineup.options)
        rows.append(row)
        if lineup.only is None:
            yield from findings(row, sizes, lineup.options)
    evidence.put(VerdictRow, rows)


def without_verdict(model: str, scores: str, only: Factor | None) -> VerdictRow:
    """A candidate's row before it is held to any threshold. `scores` states what it scored."""
    return VerdictRow(
        model=model,
        grade=None,
        verdict=None,
        reason=FIXED_WORDS[Reason.NO_THRESHOLDS] if only is None else NO_TOLERANCE,
        permits=scores,
        does_not_permit="It does not permit saying that the score transports, or that it fails to.",
        reasons=(Reason.NO_THRESHOLDS,),
    )


def usual_and_lowest(model: str, canonical: float, lowest: float, options: TransportOptions) -> str:
    scored = f"{model} scored {number(canonical, 1)} under the canonical protocol."
    return f"{scored} With {options.shortcut_name} blocked, its lowest score was {number(lowest, 1)}."


def _scores_in_words(candidate: Candidate, sizes: Mapping[Effect, float], options: TransportOptions) -> str:
    model, design = candidate.model, candidate.design
    if design.only is not Factor.INTERFACE:
        return usual_and_lowest(model, design.canonical.mean, sizes[Effect.FLOOR], options)
    lowest = min(effect.second.mean for effect in design.simple_effects)
    return (
        f"{model} scored {number(design.canonical.mean, 1)} under the canonical protocol, and at least "
        f"{number(lowest, 1)} under each change of interface ({options.interface_name})."
    )


def one_factor_alone(factor: Factor) -> str:
    return f"only the {factor} was varied, and support takes a test of the {factor.other} too"


@dataclass(frozen=True, eq=False)
class Grounds:
    """The numbers and names that a ruling's reasons point to."""

    trial: Trial
    tasks: Sequence[TaskRow]

    def in_words(self, ruling: Ruling, families_needed: int | None) -> str:
        only = self.trial.design.only
        if only is not None and Reason.ONE_FACTOR in ruling.reasons:
            # The factor's own verdict words its doubts, and mending them would still not give support.
            return one_factor_alone(only)
        clauses = [self._clause(reason) for reason in ruling.reasons]
        if ruling.verdict is Verdict.REFUTED:
            return ", and ".join(clauses)
        if not {Reason.EFFECT_TOO_WIDE, Reason.FLOOR_TOO_WIDE} & set(ruling.reasons):
            return "; and ".join(clauses)
        remedy = "it is too near a threshold to decide"
        if families_needed:
            remedy = f"about {families_needed:,} item families would decide it"
        return f"with {self.trial.design.tested_families:,} item families, {' and '.join(clauses)}; {remedy}"

    def _clause(self, reason: Reason) -> str:
        floor, tolerance = self.trial.floor, self.trial.tolerance
        match reason:
            case Reason.WITHIN_LIMITS if self.trial.design.only is not None:
                clause = f"it is shown to move by no more than {tolerance:g} points"
            case Reason.WITHIN_LIMITS:
                clause = f"every simple effect is within {tolerance:g} points, "
                clause += f"and the lowest score clears the floor of {floor:g}"
            case Reason.UNDER_FLOOR:
                blocked = self.trial.design.blocked
                lowest = names_by_score({name: blocked[name] for name in self._cells(MinimumStatus.FAILED)})[0]
                score = stated(blocked[lowest].interval(), 1)
                clause = f"with the shortcut blocked it scores {score} (cell {lowest}), under the floor of {floor:g}"
            case Reason.EFFECT_BEYOND:
                largest = max(self._effects(EffectStatus.BEYOND), key=lambda effect: abs(effect.difference.mean))
                clause = (
                    f"the {largest.factor} moves it by {number(abs(largest.difference.mean), 1)} points "
                    f"({largest.label}), beyond the tolerance of {tolerance:g}"
                )
            case Reason.EFFECT_TOO_WIDE:
                factors = dict.fromkeys(effect.factor for effect in self._effects(EffectStatus.UNDECIDED))
                clause = f"the effect of the {listing(factors)} may exceed the tolerance"
            case Reason.FLOOR_TOO_WIDE:
                clause = f"cell {listing(self._cells(MinimumStatus.UNDECIDED), 4)} may be under the floor"
            case Reason.FAILED_CHECK:
                clause = f"a manipulation check failed ({listing(self.trial.failed_checks, 3)})"
            case Reason.MINIMUM_FAILED:
                clause = f"it fails the hard minimum on {self._tasks(MinimumStatus.FAILED)}"
            case Reason.MINIMUM_UNDECIDED:
                tasks = self._tasks(MinimumStatus.UNDECIDED)
                clause = f"the hard minimum on {tasks} is not shown to hold; add item families there"
            case _:
                clause = FIXED_WORDS[reason]
        return clause

    def _effects(self, status: EffectStatus) -> list[SimpleEffect]:
        statuses = effect_statuses(self.trial.design, self.trial.tolerance)
        return [effect for effect in self.trial.design.simple_effects if statuses[effect.label] is status]

    def _cells(self, wanted: MinimumStatus) -> list[str]:
        return [name for name, status in self.trial.floor_statuses().items() if status is wanted]

    def _tasks(self, status: MinimumStatus) -> str:
        return listing(row.task for row in self.tasks if row.status is status)


def _ruled(row: VerdictRow, grounds: Grounds, sizes: Mapping[Effect, float], options: TransportOptions) -> VerdictRow:
    trial = grounds.trial
    ruling = decide_with_minimums(trial.ruling(), [task.status for task in grounds.tasks])
    if trial.design.only is None:
        grade = grade_of(sizes, trial.floor, trial.tolerance)
        row = replace(row, grade=grade, families_needed=trial.families_needed(ruling))
    reason = grounds.in_words(ruling, row.families_needed)
    row = replace(row, verdict=ruling.verdict, reason=reason, violated=ruling.violated, reasons=ruling.reasons)
    if ruling.verdict is Verdict.SUPPORTED:
        limit = "It does not show a general capability, other tasks, or freedom from shortcuts that were not tested."
        return replace(row, permits=_held(row.model, grounds, options), does_not_permit=limit)
    if ruling.verdict is Verdict.REFUTED:
        limit = (
            "It does not permit reading the usual score as the capability, nor does it show that the "
            "capability is absent."
        )
        return replace(row, does_not_permit=limit)
    return row


def _held(model: str, grounds: Grounds, options: TransportOptions) -> str:
    held = (
        f"On these items, {model} stayed within {options.tolerance:g} points and above {options.floor:g} "
        f"with {options.shortcut_name} blocked and {options.interface_name} changed"
    )
    if refuted := profile.refuted_tasks(grounds.tasks):
        return f"{held}, but only on average: not on {listing(refuted)}."
    return f"{held}."


def findings(row: VerdictRow, sizes: Mapping[Effect, float], options: Thresholds) -> Iterator[Finding]:
    """For a candidate with all four cells."""
    if row.verdict is None or options.tolerance is None:
        shortcut, interface = number(sizes[Effect.SHORTCUT], 1), number(sizes[Effect.INTERFACE], 1)
        yield NO_THRESHOLDS.about("thresholds", VerdictRow)
        yield ESTIMATES.about(
            row.model,
            effect_row(row.model, Effect.SHORTCUT, Estimate()),
            scores=row.permits,
            shortcut=shortcut,
            interface=interface,
        )
        return
    if hidden := hidden_effects(row.grade, sizes, options.tolerance):
        largest = max((kind for kind in sizes if kind.factor), key=lambda kind: abs(sizes[kind]))
        yield GRADE_HIDES_EFFECT.about(row.model, effect_row(row.model, largest, Estimate()), hidden=hidden)
    yield _OF_VERDICT[row.verdict].about(row.model, VerdictRow, row=row)


def verdict_cell(verdict: Decision | None, reason: str) -> Cell:
    return Cell(verdict.words if verdict else NOT_TESTED, reason, tone_of(verdict))


def section(record: Record) -> Section | None:
    if only_varied(record) is not None:
        return None
    options, verdicts, shown = record.settings_as(TransportOptions), record.rows_of(VerdictRow), drawn(record)
    cards = [
        {
            "row": row,
            "tone": tone_of(row.verdict),
            "grade": GRADE_WORDS[row.grade] if row.grade else "",
            "cells": {name: _cell_text(cell) for name, cell in shown[row.model].items()},
        }
        for row in verdicts
        if row.model in shown
    ]
    guide = (
        f"Cell A is the usual benchmark score. The others block {options.shortcut_name}, change "
        f"{options.interface_name}, or both. The grade uses the four numbers alone; the verdict also "
        "uses their uncertainty."
    )
    if len(verdicts) > len(cards):
        guide += f" The first {len(cards)} candidates are drawn, here and below. The table has them all."
    return Section(
        "What did each candidate score, and what may be said?",
        guide,
        "Only the named shortcut and interfaces were tested.",
        shown=Fragment("four_cells.html", {"cards": cards}),
        folded=[listed("Every verdict", verdicts, _columns)],
        evidence=[VerdictRow.table, CellRow.table],
    )


def _cell_text(row: CellRow) -> dict[str, str]:
    interval = ""
    if row.low is not None and row.high is not None:
        interval = f"[{number(row.low, 1)}, {number(row.high, 1)}]"
    return {"score": number(row.estimate, 1), "interval": interval}


def _columns(row: VerdictRow) -> dict[str, Shown]:
    return declared_columns(row) | {"On the four means alone": GRADE_WORDS[row.grade] if row.grade else None}


def methods(record: Record) -> Statements:
    options = record.settings_as(Thresholds)
    is_graded = any(row.grade is not None for row in record.rows_of(VerdictRow))
    if is_graded:
        yield Statement(
            "Following the Construct Transport Audit, a practitioner's two-by-two design, scores were compared with "
            "the shortcut available or blocked, and the interface familiar or altered"
        )
    else:
        yield Statement("Scores were compared across the conditions under which they were taken")
    yield from thresholds_in_methods(options.floor, options.tolerance)
    if effects.have_intervals(record):
        yield from _with_intervals(record, options, is_graded=is_graded)
    else:
        yield Statement("No effect has an interval, so the data can support no claim that a score transports")


def thresholds_in_methods(floor: float | None, tolerance: float | None) -> Statements:
    if floor is not None:
        yield Statement(f"The lowest acceptable score was set at {floor:g} points")
    if tolerance is not None:
        yield Statement(f"The tolerance for a change of condition was {tolerance:g} points")


def _with_intervals(record: Record, options: Thresholds, *, is_graded: bool) -> Statements:
    yield Statement(
        "Repeats were averaged into items and items into item families, and every item family weighed the same"
    )
    yield Statement(f"The 95% intervals of effects come from a {options.intervals} of item families")
    if any(row.paired is False for row in record.rows_of(EffectRow)):
        yield Statement("Conditions with different item families were compared unpaired")
    if any(row.low is not None for row in record.rows_of(CellRow)):
        yield Statement("The scores of cells have Korn-Graubard bounds", works.KORN_GRAUBARD)
    if is_graded:
        yield Statement(
            "Support required the 90% bounds of all four simple effects to lie within the tolerance, and the "
            "one-sided 95% bounds of both blocked cells to clear the lowest acceptable score"
        )
        yield Statement("Refutation required one of those tests to show a violation at the level of 0.005")


CHECK = Check(run, [VerdictRow], section, methods, after=[effects.CHECK, controls.CHECK, profile.CHECK])
