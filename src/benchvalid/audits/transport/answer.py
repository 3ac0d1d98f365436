"""The first screen of the transport audit: each candidate's verdict, and what to do."""

from collections.abc import Sequence

from benchvalid.audits.transport.design import Effect, Factor, by_model
from benchvalid.audits.transport.effects import EffectRow
from benchvalid.audits.transport.interfaces import RankAgreementRow, SpreadRow
from benchvalid.audits.transport.leader import REVERSES
from benchvalid.audits.transport.one_factor import FactorVerdict, FactorVerdictRow
from benchvalid.audits.transport.profile import TaskRow, refuted_tasks
from benchvalid.audits.transport.trial import Reason, Verdict
from benchvalid.audits.transport.verdict import REFUTED, VerdictRow, verdict_cell
from benchvalid.core.layout import Answer, Cell, Subject
from benchvalid.core.options.transport import Thresholds
from benchvalid.core.record import Record
from benchvalid.core.text import Interval, count, listing, number, stated
from benchvalid.core.vocabulary import NOT_TESTED, tone_of
from benchvalid.report.answers import MOST_NAMED, attention_first, picture, span

_NOUN = "candidate"
_REASONS = {
    Reason.NO_THRESHOLDS: "A threshold is missing.",
    Reason.WITHIN_LIMITS: "It clears the floor, and every effect is within the tolerance.",
    Reason.UNDER_FLOOR: "With the shortcut blocked, it scores under the floor.",
    Reason.EFFECT_BEYOND: "A change moves its score by more than the tolerance.",
    Reason.MINIMUM_FAILED: "A task family is under its hard minimum.",
    Reason.NO_ITEM_ROWS: "Four totals carry no uncertainty.",
    Reason.EMPTY_CELL: "A cell has no scores.",
    Reason.TOO_FEW_FAMILIES: "There are too few item families.",
    Reason.FAILED_CHECK: "A check of the design failed.",
    Reason.UNMATCHED_FAMILIES: "The cells hold different item families.",
    Reason.CEILING: "Every score is at the ceiling, and no positive control moved.",
    Reason.EFFECT_TOO_WIDE: "An effect may exceed the tolerance.",
    Reason.FLOOR_TOO_WIDE: "Its lowest score may be under the floor.",
    Reason.MINIMUM_UNDECIDED: "A hard minimum is not shown to hold.",
    Reason.ONE_FACTOR: "Only one of the shortcut and the interface was varied.",
}
_FACTOR_VERDICTS = {
    FactorVerdict.HOLDS: "holds against the {}",
    FactorVerdict.FAILED: "moves with the {}",
    FactorVerdict.UNDECIDED: "undecided",
    None: NOT_TESTED,
}
_NONE_PASSES = "Do not read the usual score as the capability: no candidate's score passes this test."


def answer(record: Record) -> Answer:
    verdicts = record.rows_of(VerdictRow)
    if not verdicts:
        return _totals_answer(record)
    if record.ran(FactorVerdictRow):
        return _one_factor_answer(record, verdicts)
    floor = record.settings_as(Thresholds).floor
    lowest = {row.model: row for row in record.rows_of(EffectRow) if row.kind is Effect.FLOOR and row.interface is None}
    tasks = by_model(record.rows_of(TaskRow))
    subjects = [_subject(row, lowest.get(row.model), floor, refuted_tasks(tasks[row.model])) for row in verdicts]
    pictured = "Lowest score with the shortcut blocked"
    if floor is not None:
        pictured += f", against the floor of {floor:g}"
    advice = _advice(verdicts, subjects)
    if all(row.verdict is None for row in verdicts) and any(map(REVERSES.gave, record.findings)):
        advice = f"Do not choose by the usual score: the order reverses once the shortcut is blocked. {advice}"
    return Answer(advice, _NOUN, attention_first(subjects), pictured)


def _subject(row: VerdictRow, lowest: EffectRow | None, floor: float | None, refuted: Sequence[str]) -> Subject:
    verdict = row.verdict.words if row.verdict else NOT_TESTED
    tone, reason = tone_of(row.verdict) or "open", _first_reason(row)
    if row.verdict is Verdict.SUPPORTED and refuted:
        verdict, tone = "supported on average only", "open"
        reason = f"It is refuted on {listing(refuted, MOST_NAMED)}."
    if row.verdict is None and lowest:
        verdict, reason = "no verdict without thresholds", f"With the shortcut blocked, it scores {stated(lowest, 1)}."
    drawing = picture(lowest, 0, 100, digits=1, rule=floor, unit=" points")
    return Subject(row.model, verdict, tone, reason, drawing, card=_card(row), codes=[REFUTED.code])


def _first_reason(row: VerdictRow | FactorVerdictRow) -> str:
    if not row.reasons:
        return ""
    reason = _REASONS[row.reasons[0]]
    if row.families_needed:
        reason += f" About {count(row.families_needed, 'item family')} would decide it."
    return reason


def _card(row: VerdictRow) -> list[tuple[str, Cell]]:
    return [
        ("Transport", verdict_cell(row.verdict, row.reason)),
        ("What may be said", Cell(row.permits)),
        ("What may not", Cell(row.does_not_permit)),
    ]


def _advice(verdicts: Sequence[VerdictRow], subjects: Sequence[Subject]) -> str:
    found = {row.verdict for row in verdicts}
    if found == {None}:
        return "Choose --floor and --tolerance from the decision at stake, and run again for a verdict."
    if found == {Verdict.REFUTED}:
        return _NONE_PASSES
    sound = [subject.name for subject in subjects if subject.tone == "good"]
    if len(sound) == len(subjects):
        return "Report each score with the conditions tested: every one survives them."
    if sound:
        return f"Rely on {listing(sound, MOST_NAMED)} here: no other candidate's score is shown to survive in full."
    if Verdict.SUPPORTED in found:
        return "Report the scores by task family: the average hides a task family on which transport is refuted."
    next_step = _undecided_advice([row for row in verdicts if row.verdict is Verdict.UNDECIDABLE])
    if refuted := [row.model for row in verdicts if row.verdict is Verdict.REFUTED]:
        return f"Do not rely on the usual score of {listing(refuted, MOST_NAMED)}. For the rest: {next_step}"
    return next_step


def _undecided_advice(undecided: Sequence[VerdictRow]) -> str:
    reasons = {reason for row in undecided for reason in row.reasons}
    if Reason.NO_ITEM_ROWS in reasons:
        return "Give one row for each item and condition: totals alone cannot show that a score survives."
    if Reason.EMPTY_CELL in reasons or any(reason.is_guard for reason in reasons):
        return "Mend the design and run again: as it stands, it cannot show that a score survives."
    return "Add item families before relying on a score: none is yet shown to survive."


def _one_factor_answer(record: Record, verdicts: Sequence[VerdictRow]) -> Answer:
    rows = record.rows_of(FactorVerdictRow)
    factor = rows[0].factor
    transport = {row.model: row for row in verdicts}
    tolerance = record.settings_as(Thresholds).tolerance
    low, high = span(rows, 0, tolerance or 0)
    subjects = []
    for row in rows:
        overall = transport[row.model]
        verdict, tone = _FACTOR_VERDICTS[row.verdict].format(factor), tone_of(row.verdict) or "open"
        reason = "Every effect is within the tolerance." if row.verdict is FactorVerdict.HOLDS else _first_reason(row)
        if overall.verdict is Verdict.REFUTED:
            verdict, tone, reason = "refuted", "bad", _first_reason(overall)
        drawing = picture(row, low, high, digits=1, rule=tolerance, unit=" points")
        subjects.append(Subject(row.model, verdict, tone, reason, drawing, card=_card(overall), codes=[REFUTED.code]))
    return Answer(
        _one_factor_advice(subjects, factor, has_tolerance=tolerance is not None),
        _NOUN,
        attention_first(subjects),
        f"Points lost to the {factor}, at its largest effect",
        [f"The {factor.other} was not tested, so transport cannot be supported."],
    )


def _one_factor_advice(subjects: Sequence[Subject], factor: Factor, *, has_tolerance: bool) -> str:
    if not has_tolerance:
        return "Choose --tolerance from the decision at stake, and run again for a verdict."
    holding = [subject.name for subject in subjects if subject.tone == "good"]
    if holding:
        return (
            f"Test the {factor.other} next for {listing(holding, MOST_NAMED)}: so far only the {factor} is ruled out."
        )
    if all(subject.tone == "bad" for subject in subjects):
        return _NONE_PASSES
    return f"Settle what is undecided before relying on a score: none is shown to hold against the {factor}."


def _totals_answer(record: Record) -> Answer:
    """Scores by interface alone have ranges and ranks, and no verdict."""
    widest: dict[str, SpreadRow] = {}
    spreads = record.rows_of(SpreadRow)
    for row in sorted(spreads, key=lambda row: -row.spread):
        widest.setdefault(row.model, row)
    advice = "Report each score with its range over the interfaces."
    if not all(row.ranks_hold for row in record.rows_of(RankAgreementRow)):
        advice = "Do not rank these candidates on one interface: their order changes with it."
    pictured = "Points from the worst interface to the best"
    if len(spreads) > len(widest):
        pictured += ", where that range is widest"
    subjects = [_spread_subject(row, has_rivals=len(widest) > 1) for row in widest.values()]
    return Answer(advice, _NOUN, subjects, pictured, ["Totals cannot show how much of each range is item noise."])


def _spread_subject(row: SpreadRow, *, has_rivals: bool) -> Subject:
    where = f" on {row.task}" if row.task else ""
    reason = f"Its best and worst scores{where} are {number(row.spread, 1)} points apart."
    card = [
        ("Best interface", Cell(row.best, f"It scores {number(row.highest, 1)}.")),
        ("Worst interface", Cell(row.worst, f"It scores {number(row.lowest, 1)}.")),
    ]
    verdict = "varies with the interface" if row.spread else "does not vary"
    if has_rivals and row.best_rank != row.worst_rank:
        verdict = "changes rank with the interface"
        card.append(("Ranks", Cell(f"{row.best_rank:g} to {row.worst_rank:g}")))
    drawing = picture(Interval(row.spread), 0, 100, digits=1, unit=" points")
    return Subject(row.model, verdict, "open", reason, drawing, card=card)
