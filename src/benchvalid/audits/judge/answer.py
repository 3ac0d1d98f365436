"""The first screen of the judge audit: each judge's verdict, and what to do."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from benchvalid.audits.judge.agreement import SOUND_KAPPA, AgreementVerdict
from benchvalid.audits.judge.corrected import CorrectedRow, LabelStatus, SampleRow, sample_file
from benchvalid.audits.judge.overall import (
    CUT_OFFS,
    FAILS,
    NEXT_STEPS,
    RATE_NAMES,
    JudgeReason,
    Overall,
    OverallRow,
    by_judge,
    in_words,
    rate_behind,
)
from benchvalid.audits.judge.pairwise import SOUND_ACCURACY, JudgeRow, Rate
from benchvalid.audits.judge.scorers import AgreementRow, SwapRow, SwapVerdict
from benchvalid.core.layout import Answer, Cell, Picture, Subject
from benchvalid.core.record import Record
from benchvalid.core.text import Interval, listing, number, percent, stated
from benchvalid.core.vocabulary import Tone, tone_of
from benchvalid.report.answers import MOST_NAMED, attention_first, picture, span

NONE_IS_SOUND = "Do not rely on any of these judges as it stands: each fails a check."
_AGREEMENTS = {
    AgreementVerdict.PASSED: "agree",
    AgreementVerdict.FAILED: "disagree",
    AgreementVerdict.UNDECIDED: "undecided",
}


def answer(record: Record) -> Answer:
    if record.frame_of(JudgeRow).height:
        return _pairwise_answer(record)
    if record.frame_of(CorrectedRow).height:
        return _corrected_answer(record)
    return _scorers_answer(record)


def _pairwise_answer(record: Record) -> Answer:
    rates = by_judge(record.rows_of(JudgeRow))
    verdicts = record.rows_of(OverallRow)
    return about_judges([_judge(row, rates[row.judge]) for row in verdicts], rates, _pairwise_advice(verdicts))


def _judge(overall: OverallRow, rates: Mapping[Rate, JudgeRow]) -> Subject:
    reason = in_words(overall.reasons[:1])
    if overall.reasons[0] is JudgeReason.INACCURATE:
        reason = f"It is right {rates[Rate.ACCURACY].estimate:.0%} of the time, and a judge needs {SOUND_ACCURACY:.0%}."
    elif overall.reasons[0] is JudgeReason.ACCURATE:
        reason = f"It is right {rates[Rate.ACCURACY].estimate:.0%} of the time, and no check shows a fault."
    verdict, card = overall.verdict, [("Why", Cell(in_words(overall.reasons)))]
    drawn = rate_picture(rate_behind(overall.reasons[:1], rates))
    return Subject(overall.judge, verdict.words, verdict.tone, reason, drawn, card=card, codes=[FAILS.code])


def rate_picture(row: JudgeRow | None) -> Picture | None:
    if row is None:
        return None
    name = RATE_NAMES[row.statistic].lower()
    return Picture(Interval.of(row, scale=100), 0, 100, 0, CUT_OFFS.get(row.statistic), of=name, unit="%")


def about_judges(judges: Sequence[Subject], rates: Mapping[str, Mapping[Rate, JudgeRow]], advice: str) -> Answer:
    """Puts every rate on its judge's card."""
    subjects = []
    for judge in judges:
        cells = [(RATE_NAMES[rate], _rate_cell(row)) for rate, row in rates[judge.name].items()]
        subjects.append(replace(judge, card=[*judge.card, *cells]))
    has_gold = any(Rate.ACCURACY in own for own in rates.values())
    unknown = [] if has_gold else ["No right verdicts were given, so accuracy was not tested."]
    return Answer(advice, "judge", attention_first(subjects), "The rate behind the verdict", unknown)


def _rate_cell(row: JudgeRow) -> Cell:
    return Cell(percent(row), row.verdict or "", tone_of(row.verdict))


def _pairwise_advice(verdicts: Sequence[OverallRow]) -> str:
    passing = [row.judge for row in verdicts if row.verdict is Overall.PASSES]
    if len(passing) == len(verdicts):
        return f"Use {listing(passing, MOST_NAMED)} on pairs like these: no check shows a fault."
    if passing:
        return f"Use {listing(passing, MOST_NAMED)}: no other judge passes."
    unsettled = [row for row in verdicts if row.verdict is not Overall.FAILS]
    if not unsettled and len(verdicts) > 1:
        return NONE_IS_SOUND
    row = (unsettled or verdicts)[0]
    step = NEXT_STEPS[row.reasons[0]]
    return f"Before relying on {row.judge}, {step[:1].lower()}{step[1:]}"


def _scorers_answer(record: Record) -> Answer:
    rows = record.rows_of(AgreementRow)
    low, high = span(rows, 0, 1)
    changes = [row for row in record.rows_of(SwapRow) if row.verdict is SwapVerdict.CHANGED]
    moving = {(row.a, row.b) for row in changes}

    def verdict(row: AgreementRow) -> tuple[str, str]:
        if row.verdict is AgreementVerdict.PASSED and (row.a, row.b) in moving:
            return "agree on most replies, but give different scores", Tone.OPEN
        return _AGREEMENTS[row.verdict], tone_of(row.verdict)

    subjects = [
        Subject(
            f"{row.a} with {row.b}",
            *verdict(row),
            f"Their agreement beyond chance is {stated(row)}.",
            picture(row, low, high, rule=SOUND_KAPPA),
            card=[("Same score", Cell(f"{row.same:.0%} of {row.items:,} replies"))],
            parts=[row.a, row.b],
        )
        for row in rows
    ]
    found = {row.verdict for row in rows}
    advice = "Have the scorers score more of the same replies: their agreement is undecided."
    if AgreementVerdict.FAILED in found:
        advice = "Name the scorer beside every score, and do not mix scorers that disagree."
    elif moving:
        advice = "Do not compare scores from different scorers."
    elif found == {AgreementVerdict.PASSED}:
        advice = "Keep to one scorer within a comparison: they agree, though they may share a mistake."
    if changes:
        most = max(changes, key=lambda row: abs(row.estimate))
        where = f"for {most.model} on {most.benchmark} when {most.b} replaces {most.a}"
        advice += f" The largest move is {most.change}, {where}."
    pictured = f"Agreement beyond chance (kappa), where {SOUND_KAPPA} passes"
    return Answer(advice, "scorer pair", attention_first(subjects), pictured)


def _corrected_answer(record: Record) -> Answer:
    rows = record.rows_of(CorrectedRow)
    low, high = span(rows)
    several_boards = len({(row.benchmark, row.scorer) for row in rows}) > 1
    subjects = []
    for row in sorted(rows, key=lambda row: (row.benchmark, row.scorer, -(row.estimate or 0))):
        name = f"{row.model} on {row.benchmark}, by {row.scorer}" if several_boards else row.model
        verdict, tone = ("corrected", "good") if row.status is LabelStatus.USABLE else (row.status.words, "open")
        labelled = f"{row.labelled:,} of {row.items:,} items"
        card = [("The judge's own mean", Cell(number(row.judged))), ("Labelled", Cell(labelled))]
        reason = f"Only {labelled} are labelled."
        if row.estimate is not None:
            reason = (
                f"With the judge's error taken out, it scores {stated(row)}, where the judge gave {number(row.judged)}."
            )
        parts = [row.model, row.benchmark, row.scorer]
        subjects.append(Subject(name, verdict, tone, reason, picture(row, low, high), card=card, parts=parts))
    advice = "Report the corrected scores with their intervals, in place of the judge's own means."
    if any(row.status is not LabelStatus.USABLE for row in rows):
        sample = record.rows_of(SampleRow, 1)
        replies = f"the replies in {sample_file(sample[0].labels_so_far)}" if sample else "a random sample of replies"
        advice = f"Label {replies} and run again: not every score can be corrected yet."
    return Answer(advice, "model", attention_first(subjects), "Score on the gold labels' scale")
