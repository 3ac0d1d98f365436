"""The gate's one decision, which is stored in the result. The exit status, terminal, page and Markdown all read it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from benchvalid.audits.compare import overall
from benchvalid.audits.compare.comparison import GapVerdict
from benchvalid.audits.compare.coverage import LeftOutRow
from benchvalid.audits.compare.gaps import PART_WORSE, WHY_UNDECIDED, WORSE, GapRow, leading_rows, tally
from benchvalid.audits.compare.measure import Obstacle
from benchvalid.audits.compare.pairs import Omission
from benchvalid.core.findings import FAILED, NO_PASS, Effect, Finding, outcomes_in
from benchvalid.core.layout import Answer, Cell, Picture, Subject
from benchvalid.core.record import Record
from benchvalid.core.tables import grouped
from benchvalid.core.text import Interval, listing, number, stated

_LUCK = "Among so many tests, luck alone gives some gaps that look real. Those stay undecided."


def answer(record: Record) -> Answer:
    effects = {outcome.code: outcome.effect for outcome in outcomes_in(__package__)}
    having = grouped(record.findings, lambda finding: effects.get(finding.code, Effect.NONE))
    effect = max(having)
    rows = record.rows_of(GapRow)
    (overall_row,) = record.rows_of(overall.OverallRow)
    advice = f"{_decision(record, effect, having[effect], overall_row)} {overall.in_a_sentence(overall_row)}"
    unknown = [f"{finding.message} {finding.remedy}" for finding in having.get(Effect.BLOCKS, ())]
    noisy = [row for row in leading_rows(rows) if row.obstacle is Obstacle.NOISE and not row.margin]
    if any(map(_excludes_zero, noisy)) and len(rows) > 1:
        unknown.append(_LUCK)
    exit_status = effect.exit_status(strict=record.settings["strict"])
    return _answer(advice, rows, record.rows_of(LeftOutRow), unknown, exit_status)


def _decision(record: Record, effect: Effect, deciding: Sequence[Finding], overall_row: overall.OverallRow) -> str:
    candidate, baseline = record.settings["candidate"], record.settings["baseline"]
    reasons = [finding.headline for finding in deciding if finding.headline]
    if effect is Effect.FAILS:
        ways = [f"on {reason}" for reason in reasons]
        if overall_row.verdict is GapVerdict.WORSE and overall_row.benchmarks > 1:
            ways.insert(0, "overall")
        return f"Do not release {candidate} yet: it is worse than {baseline} {listing(ways)}."
    why = "; ".join(reasons)
    if effect is Effect.BLOCKS:
        return f"No pass for {candidate} against {baseline}: {why}."
    if effect is Effect.BLOCKS_IF_STRICT and record.settings["strict"]:
        return f"No pass for {candidate} against {baseline} under --strict: {why}."
    if effect is Effect.BLOCKS_IF_STRICT:
        return f"{candidate} is not shown to be worse than {baseline}, though {why}."
    shown = "it is better on each"
    if any(row.verdict is GapVerdict.NO_WORSE and row.parent is None for row in record.rows_of(GapRow)):
        shown = f"any drop is under your margin of {record.settings['margin']:g} points"
    return f"{candidate} can replace {baseline} as far as these benchmarks can tell: {shown}."


def with_answer(record: Record) -> Record:
    """Schema 2 stored the exit status and the verdicts, and no words for them."""
    if record.answer:
        return record
    rows, exit_status = record.rows_of(GapRow), record.settings["exit_status"]
    decisions = {FAILED: "is worse than", NO_PASS: "did not pass against"}
    decision = decisions.get(exit_status, "is not shown to be worse than")
    advice = f"{record.settings['candidate']} {decision} {record.settings['baseline']}. Benchmarks: {tally(rows)}."
    return replace(record, answer=_answer(advice, rows, record.rows_of(LeftOutRow), [], exit_status))


def _answer(
    advice: str, rows: Sequence[GapRow], left_out: Sequence[LeftOutRow], unknown: Sequence[str], exit_status: int
) -> Answer:
    leading = leading_rows(rows)
    ends = [abs(end) for row in leading if row.in_points for end in Interval.of(row) if end is not None]
    reach = math.ceil(max([1.0, *ends]))
    stopped = [row for row in leading if row.verdict is GapVerdict.WORSE or row.obstacle in WHY_UNDECIDED]
    subjects = [_subject(row, reach) for row in stopped]
    subjects += [
        Subject(row.benchmark, "not compared", "open", f"{row.reason.capitalize()}.")
        for row in left_out
        if row.item is None and row.reason is not Omission.CANDIDATE_ONLY
    ]
    others = sorted(
        (row for row in leading if row not in stopped), key=lambda row: row.verdict is not GapVerdict.UNDECIDED
    )
    subjects += [_subject(row, reach) for row in others]
    return Answer(advice, "benchmark", subjects, "Candidate minus baseline, in points", unknown, exit_status)


def _excludes_zero(row: GapRow) -> bool:
    return row.low is not None and row.high is not None and not row.low <= 0 <= row.high


def _subject(row: GapRow, reach: float) -> Subject:
    picture = None
    if row.in_points and row.estimate is not None:
        cut_off = 0.0 - row.better.sign * row.margin if row.better else 0.0
        picture = Picture(Interval.of(row), -reach, reach, row.digits, cut_off, unit=" points")
    card = []
    if row.parent:
        card.append(("Part of", Cell(row.parent)))
    if row.estimate is not None:
        card.append(("Gap", Cell(stated(row, row.digits, signed=True), row.remarks)))
    if row.improved is not None and row.regressed is not None:
        card.append(("Items", Cell(f"{row.improved:,} improved and {row.regressed:,} regressed")))
    words = row.verdict.replace("-", " ")
    codes = [WORSE.code, PART_WORSE.code] if row.verdict is GapVerdict.WORSE else []
    return Subject(row.benchmark, words, row.verdict.tone, _reason(row), picture, card=card, codes=codes)


def _reason(row: GapRow) -> str:
    clauses = []
    if row.estimate is not None:
        clauses.append(f"it moves by {number(row.estimate, row.digits, signed=True)}{' points' * row.in_points}")
    if row.baseline is not None and row.candidate is not None:
        scores = f"from {number(row.baseline, row.digits)} to {number(row.candidate, row.digits)}"
        clauses = [", ".join([*clauses, scores])]
    if clauses and row.remarks:
        clauses[0] += f" ({row.remarks})"
    if row.obstacle in WHY_UNDECIDED:
        clauses.append(WHY_UNDECIDED[row.obstacle])
    elif row.verdict is GapVerdict.UNDECIDED and row.margin and _excludes_zero(row):
        clauses.append(
            f"allowing for all the tests, that is shown neither within the margin of {row.margin:g} nor beyond"
        )
    elif row.verdict is GapVerdict.UNDECIDED and _excludes_zero(row):
        clauses.append("among so many tests, luck could give that")
    elif row.verdict is GapVerdict.UNDECIDED and row.detectable is not None:
        clauses.append(f"a gap under {number(row.detectable, row.digits)} could be missed")
    return f"{'; '.join(clauses).capitalize()}."
