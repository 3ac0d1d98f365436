"""The first screen of scored replies."""

from collections.abc import Sequence
from dataclasses import replace

from benchvalid.audits.judge.agreement import AgreementVerdict
from benchvalid.audits.judge.scorers import AgreementRow
from benchvalid.audits.score.disagreements import DisagreementRow
from benchvalid.audits.score.outcomes import OutcomeRow
from benchvalid.core.layout import Answer, Cell, Picture, Subject
from benchvalid.core.record import Record
from benchvalid.core.replies import Measure
from benchvalid.core.text import Interval, count, listing, stated

_MEANINGS = {Measure.CORRECTNESS: "scores", Measure.REFUSAL: "refuses", Measure.PREFERENCE: "is preferred in"}


def answer(record: Record) -> Answer:
    outcomes = sorted(record.rows_of(OutcomeRow), key=lambda row: (not row.without_answer, row.benchmark, row.model))
    several_benchmarks = len({row.benchmark for row in outcomes}) > 1
    several_scorers = len({row.scorer for row in outcomes}) > 1
    subjects = []
    for row in outcomes:
        name = f"{row.model} on {row.benchmark}" if several_benchmarks else row.model
        subject = _subject(f"{name}, by {row.scorer}" if several_scorers else name, row)
        subjects.append(replace(subject, parts=[row.model, row.benchmark, row.scorer]))
    return Answer(_advice(record, outcomes), "model", subjects, "Score in percent", _unknown(record))


def _advice(record: Record, outcomes: Sequence[OutcomeRow]) -> str:
    steps = []
    disputed = record.frame_of(DisagreementRow).height
    if disputed:
        steps.append(f"the {count(disputed, 'reply')} on which the scorers disagree")
    if any(row.without_answer for row in outcomes):
        steps.append("some of the replies that gave no answer")
    if steps:
        return f"Before you quote these scores, read {listing(steps)}."
    return "Every reply was scored; give this result to validity, items or judge to learn what the scores mean."


def _unknown(record: Record) -> list[str]:
    agreements = record.rows_of(AgreementRow)
    if not agreements:
        return ["These scores were not tested against a second scorer."]
    pairs = [f"{row.a} with {row.b}" for row in agreements if row.verdict is not AgreementVerdict.PASSED]
    if pairs:
        return [f"Good agreement is not shown for {listing(pairs, 3)}."]
    return []


def _subject(name: str, row: OutcomeRow) -> Subject:
    if row.estimate is None:
        return Subject(name, "no score", "bad", f"None of {count(row.replies, 'reply')} could be scored.")
    score = f"{_MEANINGS[row.measures].capitalize()} {stated(row, 1, scale=100, unit='%')}"
    picture = Picture(Interval.of(row, scale=100), 0, 100, digits=1, unit="%")
    card = [("Scorer", Cell(row.scorer)), ("A high score means", Cell(row.measures.value))]
    reason = f"{score} of {count(row.replies, 'reply')}"
    if row.without_answer:
        lost = listing(f"{size:,} {outcome}" for outcome, size in row.without_answer.items())
        return Subject(name, "some replies gave no answer", "open", f"{reason}, with {lost}.", picture, card=card)
    return Subject(name, "every reply scored", "good", f"{reason}.", picture, card=card)
