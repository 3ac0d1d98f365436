"""A judge result of schema 1, which has a verdict on each rate but accuracy, and none overall."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from benchvalid.audits.judge.answer import NONE_IS_SOUND, about_judges, rate_picture
from benchvalid.audits.judge.overall import by_judge
from benchvalid.audits.judge.pairwise import FAULTY, JudgeRow, Rate, decide_accuracy
from benchvalid.core.layout import Subject
from benchvalid.core.record import Record
from benchvalid.core.text import listing
from benchvalid.report.answers import MOST_NAMED
from benchvalid.stats.resample import Estimate

_CHECKS = {
    Rate.ACCURACY: "accuracy",
    Rate.FIRST_SLOT: "position",
    Rate.FLIP: "order",
    Rate.LONGER: "length",
    Rate.SELF_PREFERENCE: "self-preference",
    Rate.UNPARSED: "parsing",
}


def up_to_date(record: Record) -> Record:
    if record.schema > 1 or not record.ran(JudgeRow):
        return record
    rows = [_with_accuracy_verdict(row) for row in record.rows_of(JudgeRow)]
    rates = by_judge(rows)
    judges = [_judge(name, own) for name, own in rates.items()]
    tables = {**record.tables, JudgeRow.table: JudgeRow.to_frame(rows)}
    return replace(record, tables=tables, answer=about_judges(judges, rates, _advice(judges)))


def _with_accuracy_verdict(row: JudgeRow) -> JudgeRow:
    """Without one, a claim would overlook a judge that is always wrong."""
    if row.statistic is not Rate.ACCURACY:
        return row
    low, high = (math.nan if end is None else end for end in (row.low, row.high))
    return replace(row, verdict=decide_accuracy(Estimate(row.estimate, low, high)).verdict)


def _judge(name: str, rates: Mapping[Rate, JudgeRow]) -> Subject:
    """It cannot pass, since not every bias was tested."""
    if faults := [rate for rate, row in rates.items() if row.verdict in FAULTY]:
        reason = f"It fails on {listing(_CHECKS[rate] for rate in faults)}."
        return Subject(name, "fails a check", "bad", reason, rate_picture(rates[faults[0]]))
    drawn = rate_picture(rates.get(Rate.ACCURACY))
    return Subject(name, "no fault shown", "open", "This result holds no overall verdict.", drawn)


def _advice(subjects: Sequence[Subject]) -> str:
    faultless = [subject.name for subject in subjects if subject.tone != "bad"]
    if not faultless:
        return NONE_IS_SOUND
    return f"No fault is shown in {listing(faultless, MOST_NAMED)}; run `benchvalid judge` again for overall verdicts."
