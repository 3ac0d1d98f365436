"""The answer of a validity result: what to do, a row for each benchmark, and what is not known."""

from collections.abc import Iterator, Sequence

from benchvalid.core.layout import Answer, Picture
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.record import Record
from benchvalid.core.results.validity.capability import CapabilityRow
from benchvalid.core.results.validity.cards import CardRow, Ground, Overall
from benchvalid.core.results.validity.grid import BenchmarkRow, Entry, ModelRow
from benchvalid.core.text import Interval, count, listing
from benchvalid.report.pages.validity.subjects import Subjects
from benchvalid.report.pages.validity.verdicts import most_urgent_first

_MOST_NAMED = 3


def answer(record: Record) -> Answer:
    """It draws nothing, so the terminal can afford it."""
    subjects = Subjects(record)
    rows = record.rows_of(BenchmarkRow)
    rows.sort(key=lambda row: (row.benchmark not in subjects.own, most_urgent_first(row)))
    asked_about = [row for row in rows if row.benchmark in subjects.own] or rows
    pictured, pictures = _pictures(record, rows, asked_about)
    return Answer(
        _advice(asked_about, has_cards=record.has(CardRow)),
        "benchmark",
        [subjects.of(row, pictures.get(row.benchmark)) for row in rows],
        pictured,
        list(_unknown(record, rows)),
    )


def _names(rows: Sequence[BenchmarkRow]) -> str:
    return listing((row.benchmark for row in rows), _MOST_NAMED)


def _advice(rows: Sequence[BenchmarkRow], *, has_cards: bool) -> str:
    having = {verdict: [row for row in rows if row.verdict is verdict] for verdict in Overall}
    problems, cautions, undecided = having[Overall.PROBLEM], having[Overall.CAUTION], having[Overall.UNDECIDED]
    if problems:
        return f"Look into {_names(problems)} before you rely on the scores: the audit shows a problem."
    if cautions:
        return f"Check the doubts about {_names(cautions)} before you rely on the scores; no problem is proven."
    if not any(row.kept for row in rows):
        return "Read why each benchmark was left out, and mend that: none could be audited."
    if not has_cards:
        return "No benchmark was flagged; run the audit again to learn which labels the data supports."
    if not undecided:
        return "Keep the labels: each audited benchmark agrees with its peers, and shows no problem."
    if all(row.ground is Ground.NO_LABEL for row in undecided):
        return f"Give a concept for {_names(undecided)} with --benchmarks, so that there is a label to test."
    return f"Add the models or benchmarks that each row asks for: the data cannot yet judge {_names(undecided)}."


def _pictures(
    record: Record, rows: Sequence[BenchmarkRow], asked_about: Sequence[BenchmarkRow]
) -> tuple[str, dict[str, Picture]]:
    """Agreement with peers is what tests a label. Where most benchmarks have no peers, general capability stands in."""
    audited = [row for row in asked_about if row.kept]
    with_peers = sum(row.with_peers is not None for row in audited)
    if with_peers and 2 * with_peers >= len(audited):
        cut = record.settings_as(ValidityOptions).converges_at
        pictures = {
            row.benchmark: Picture(Interval(row.with_peers, row.with_peers_low, row.with_peers_high), -1, 1, rule=cut)
            for row in rows
            if row.with_peers is not None
        }
        return "Rank correlation with its peers, the benchmarks with the same label", pictures
    pictures = {row.benchmark: Picture(Interval.of(row), -1, 1, rule=0) for row in record.rows_of(CapabilityRow)}
    return "Rank correlation with general capability" if pictures else "", pictures


def _unknown(record: Record, rows: Sequence[BenchmarkRow]) -> Iterator[str]:
    labels = sum(row.guessed for row in rows)
    directions = sum(bool(row.direction_guessed) for row in rows)
    guesses = [count(number, noun) for number, noun in ((labels, "label"), (directions, "direction")) if number]
    if guesses:
        yield f"The audit guessed {listing(guesses)}. Correct labels/benchmarks.csv and pass it with --benchmarks."
    families = sum(row.guessed for row in record.rows_of(ModelRow) if row.weight is not None)
    if families:
        yield f"The family was guessed for {count(families, 'model')}. Pass corrections with --models."
    sub_scores = [row for row in rows if row.entry is Entry.SUB_SCORE]
    if sub_scores:
        yield f"{count(len(sub_scores), 'sub-score')} went unaudited: {_names(sub_scores)}."
    left_out = [row for row in rows if row.entry in (Entry.SCREENED_OUT, Entry.EXCLUDED)]
    if left_out:
        yield f"The audit left out {_names(left_out)}."
    if not record.has(CardRow):
        yield "An earlier version saved this result without cards. Run the audit again to get them."
