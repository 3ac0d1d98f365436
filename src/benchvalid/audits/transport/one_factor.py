"""Does the score withstand the one factor that was varied, where only the shortcut or only the interface was?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchvalid.audits.transport.candidates import Lineup
from benchvalid.audits.transport.cells import CellRow
from benchvalid.audits.transport.design import Factor, by_model
from benchvalid.audits.transport.effects import EffectRow, against_the_tolerance, have_intervals, is_beyond
from benchvalid.audits.transport.profile import TaskRow
from benchvalid.audits.transport.trial import NO_FLOOR, Reason, Trial, Verdict, trials_of
from benchvalid.audits.transport.verdict import ESTIMATES, NO_TOLERANCE, REFUTED, Grounds, VerdictRow, verdict_cell
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Cell, Section
from benchvalid.core.options.transport import Thresholds
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import Interval, stated
from benchvalid.core.vocabulary import Decision, Tone
from benchvalid.core.works import Statement, Statements
from benchvalid.report.listings import Shown, listed


class FactorVerdict(Decision):
    """Whether the score withstands the one factor that was varied. `holds` is no support for transport."""

    HOLDS = "holds", Tone.GOOD
    FAILED = "failed", Tone.BAD
    UNDECIDED = "undecided"


class FactorVerdictRow(TableRow, table="factor_verdicts"):
    """Whether one candidate's score withstands the only factor that was varied."""

    model: str
    """The candidate."""
    factor: Factor
    """What was varied."""
    effect: str
    """The largest effect, as `effects` names it. One that is shown to be beyond the tolerance comes first."""
    estimate: float
    """The points lost to it."""
    low: float | None
    """The lower end of its 95% interval."""
    high: float | None
    """The upper end of its 95% interval."""
    verdict: FactorVerdict | None
    """Whether every effect of this factor is within the tolerance. Null without a tolerance."""
    reason: str
    """Why, in words. Programs should read `reasons`."""
    families_needed: int | None = None
    """About how many item families would decide it. Null if it is decided, or if more would not help."""
    reasons: tuple[Reason, ...]
    """Why, as codes."""


_ALONE = "Against the {row.factor} alone, the score of {names} "
_BECAUSE = ": {row.reason}. The effect {size}."
HOLDS = Outcome("factor-holds", "result", _ALONE + "holds" + _BECAUSE)
FAILED = Outcome("factor-failed", "result", _ALONE + "does not hold" + _BECAUSE)
FACTOR_UNDECIDED = Outcome("factor-undecided", "result", _ALONE + "is not shown to hold or to fail" + _BECAUSE)
_OF_VERDICT = {FactorVerdict.HOLDS: HOLDS, FactorVerdict.FAILED: FAILED, FactorVerdict.UNDECIDED: FACTOR_UNDECIDED}
ONE_EFFECT = replace(ESTIMATES, sentence="{scores} The effect of the {factor}, {size}.")
NO_INTERFACE = Outcome(
    "no-interface",
    "warning",
    "No interface was changed, so transport can be refuted but never supported.",
    "Vary the interface too. In an experiment file, add an intervention such as `layout` or `instruction`.",
)
NO_SHORTCUT = Outcome(
    "no-shortcut",
    "warning",
    "No shortcut was blocked, so transport can be refuted but never supported.",
    "Block a shortcut too. In an experiment file, add `key-position` if the items have options, "
    "or else `swap-names`, or `matched-items` with new items of your own.",
)
FLOOR_NOT_TESTED = replace(
    NO_SHORTCUT,
    sentence=NO_SHORTCUT.sentence
    + " The floor and any minimums apply to scores with a shortcut blocked, and were not tested.",
)
TOLERANCE_MISSING = Outcome(
    "no-thresholds",
    "warning",
    "There are estimates, but no verdict.",
    "Choose --tolerance from the decision at stake, before you look at the scores.",
)


def decide_factor(on_tested_cells: Verdict) -> FactorVerdict:
    settled = {Verdict.SUPPORTED: FactorVerdict.HOLDS, Verdict.REFUTED: FactorVerdict.FAILED}
    return settled.get(on_tested_cells, FactorVerdict.UNDECIDED)


def run(lineup: Lineup, evidence: Evidence) -> Iterator[Finding]:
    if lineup.only is None:
        return
    trials = trials_of(lineup, evidence)
    tasks = by_model(evidence.rows_of(TaskRow))
    rows = []
    for model, effects in by_model(evidence.rows_of(EffectRow)).items():
        row = largest_effect(effects, lineup.only)
        rows.append(_ruled(row, trials[model], tasks[model]) if trials else row)
    evidence.put(FactorVerdictRow, rows)
    yield from findings(rows, evidence.rows_of(VerdictRow), lineup.options)


def largest_effect(effects: Sequence[EffectRow], factor: Factor) -> FactorVerdictRow:
    """One candidate's row, before it is held to a tolerance."""
    tested = [row for row in effects if row.factor is not None]
    largest = max(tested, key=lambda row: (is_beyond(row), abs(row.estimate)))
    return FactorVerdictRow(
        model=largest.model,
        factor=factor,
        effect=largest.effect,
        estimate=largest.estimate,
        low=largest.low,
        high=largest.high,
        verdict=None,
        reason=NO_TOLERANCE,
        reasons=(Reason.NO_THRESHOLDS,),
    )


def _ruled(row: FactorVerdictRow, on_transport: Trial, tasks: Sequence[TaskRow]) -> FactorVerdictRow:
    """On the size of the effect alone. The floor belongs to the verdict on transport."""
    trial = replace(on_transport, floor=NO_FLOOR)
    ruling = trial.ruling_on_tested_cells()
    needed = trial.families_needed(ruling)
    verdict, reason = decide_factor(ruling.verdict), Grounds(trial, tasks).in_words(ruling, needed)
    return replace(row, verdict=verdict, reason=reason, families_needed=needed, reasons=ruling.reasons)


def findings(
    rows: Sequence[FactorVerdictRow], verdicts: Sequence[VerdictRow], options: Thresholds
) -> Iterator[Finding]:
    """Transport has a finding only where it is refuted. That one factor cannot support it is said once for all."""
    factor = rows[0].factor
    caution = NO_INTERFACE
    if factor is Factor.INTERFACE:
        caution = FLOOR_NOT_TESTED if options.floor is not None or options.minimum else NO_SHORTCUT
    yield caution.about(factor.other.value, VerdictRow)
    if options.tolerance is None:
        yield TOLERANCE_MISSING.about("thresholds", VerdictRow)
    for row, transport in zip(rows, verdicts, strict=True):
        size = f"{row.effect} is {stated(row, 1)} points"
        if transport.verdict is Verdict.REFUTED:
            yield REFUTED.about(row.model, FactorVerdictRow, row=transport)
        if row.verdict is None:
            yield ONE_EFFECT.about(row.model, FactorVerdictRow, scores=transport.permits, factor=factor, size=size)
        else:
            yield _OF_VERDICT[row.verdict].about(row.model, FactorVerdictRow, row=row, size=size)


def sections(record: Record) -> Iterator[Section]:
    for row in record.rows_of(FactorVerdictRow, most=1):
        yield _verdicts_section(record, row.factor)
        yield against_the_tolerance(record, f"The score holds against the {row.factor}")


def _verdicts_section(record: Record, factor: Factor) -> Section:
    usual = {row.model: Interval.of(row) for row in record.rows_of(CellRow) if row.cell == "A"}
    verdicts = {row.model: row for row in record.rows_of(VerdictRow)}

    def layout(own: FactorVerdictRow) -> dict[str, Shown]:
        transport = verdicts[own.model]
        return {
            "Candidate": own.model,
            "Usual score": usual.get(own.model),
            "Largest effect": Cell(stated(own, 1), own.effect),
            f"Against the {factor} alone": verdict_cell(own.verdict, own.reason),
            "Transport": verdict_cell(transport.verdict, transport.reason),
        }

    return Section(
        f"What does the {factor} do to each score?",
        f"Only the {factor} was varied. Its effect is the points lost from cell A, the usual benchmark score.",
        f"The {factor.other} was not tested, so this audit can refute transport but never support it.",
        shown=listed("", record.rows_of(FactorVerdictRow), layout, 1),
        evidence=[FactorVerdictRow.table, VerdictRow.table, CellRow.table],
    )


def methods(record: Record) -> Statements:
    if record.ran(FactorVerdictRow) and have_intervals(record):
        yield Statement("A factor was said to hold if each of its effects was shown to lie within the tolerance")


CHECK = Check(run, [FactorVerdictRow], sections, methods)
