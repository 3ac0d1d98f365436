"""The first screen: one row for each model."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from benchvalid.audits.exposure.coverage import NEEDS
from benchvalid.audits.exposure.inflation import INFLATED, reason_for
from benchvalid.audits.exposure.inquiry import TestRow
from benchvalid.audits.exposure.ranking import RankingRow
from benchvalid.audits.exposure.rows import InflationRow, Method, Verdict, deciding
from benchvalid.core.layout import Answer, Cell, Subject
from benchvalid.core.options.commands import ExposureOptions
from benchvalid.core.record import Record
from benchvalid.core.tables import grouped
from benchvalid.core.text import Interval, count
from benchvalid.core.vocabulary import NOT_TESTED
from benchvalid.report.answers import attention_first, picture, span

_INVISIBLE = "No test can show exposure that every model shares, or that raised no score."
_DESPITE_THE_INTERVAL = {
    Verdict.UNDECIDED: " Its interval is above zero, but that is short of a flag among so many tests.",
    Verdict.NOT_INFLATED: " Any such gain is under the margin.",
}
_UNTESTED = "A test needs more of its scores, or more models to compare it with."


def answer(record: Record) -> Answer:
    margin, rows = record.settings_as(ExposureOptions).margin, record.rows_of(InflationRow)
    tests = grouped(rows, lambda row: row.model)
    # A model is as doubtful as its most doubtful score.
    worst = [
        min(own, key=lambda row: row.verdict is Verdict.NOT_INFLATED)
        for own in grouped(deciding(rows), lambda row: row.model).values()
    ]
    scale = span((Interval(row.estimate, None, row.high) for row in worst), -margin, margin)
    subjects = [_subject(row, tests[row.model], scale, margin) for row in worst]
    untested = dict.fromkeys(row.model for row in record.rows_of(RankingRow) if row.model not in tests)
    subjects += [Subject(model, NOT_TESTED, "open", _UNTESTED) for model in untested]
    tried = {row.test for row in record.rows_of(TestRow) if row.models or row.obstacle}
    wanted = [NEEDS[test] for test in Method if test not in tried and test.can_clear]
    unknown = [f"For more tests, give {', or '.join(wanted)}."] if wanted else []
    advice = _advice(worst, margin)
    return Answer(advice, "model", attention_first(subjects), "Inflation, in points", [*unknown, _INVISIBLE])


def _subject(row: InflationRow, tests: Sequence[InflationRow], scale: tuple[float, float], margin: float) -> Subject:
    card = [(each.test.capitalize(), Cell(each.verdict.words, reason_for(each), each.verdict.tone)) for each in tests]
    drawn = picture(row if row.shows_a_size else None, *scale, digits=1, rule=margin, unit=" points")
    reason = reason_for(row)
    if row.test.can_clear and (row.low or 0) > 0:
        reason += _DESPITE_THE_INTERVAL.get(row.verdict, "")
    subject = Subject(row.model, row.verdict.words, row.verdict.tone, reason, drawn, card=card)
    return replace(subject, codes=[INFLATED.code], keywords=list(dict.fromkeys(each.benchmark for each in tests)))


def _advice(rows: Sequence[InflationRow], margin: float) -> str:
    verdicts, models = Counter(row.verdict for row in rows), count(len(rows), "tested model")
    if flagged := verdicts[Verdict.INFLATED]:
        does, it = ("does", "it") if flagged == 1 else ("do", "they")
        return (
            f"Discount the scores of {flagged:,} of {models}: {it} {does} better than expected on items that {it} "
            "could have seen."
        )
    if not verdicts[Verdict.UNDECIDED]:
        return f"Within what was tested, every model's inflation is under {margin:g} points."
    if cleared := verdicts[Verdict.NOT_INFLATED]:
        return f"No model is flagged. For {cleared:,} of {models}, any inflation is under {margin:g} points."
    if any(row.test.can_clear for row in rows):
        return f"No model is flagged, and none is cleared: no model's inflation is shown to be under {margin:g} points."
    return "No model is flagged, but only the weakest test could run, and it clears nobody."
