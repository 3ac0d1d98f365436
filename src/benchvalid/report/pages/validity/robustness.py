"""The table of headlines under each condition."""

from collections import defaultdict

from benchvalid.core.layout import Cell, Section, Table
from benchvalid.core.record import Record
from benchvalid.core.results.validity.fragile import FragileRow
from benchvalid.core.results.validity.headlines import (
    AlternativeRow,
    Change,
    Condition,
    Criterion,
    Headline,
    HeadlineRow,
)
from benchvalid.core.text import Interval, stated
from benchvalid.report.listings import Shown, listed, saved
from benchvalid.report.pages.validity import columns

_ANSWERS = {True: "holds", False: "does not hold", None: "undecided"}
_CHANGES_SHOWN = (Change.GAIN_OF_POWER, Change.LOSS_OF_POWER, Change.REVERSAL)


def section(record: Record) -> Section:
    lines: dict[tuple[Headline, str, Criterion], dict[str, HeadlineRow]] = defaultdict(dict)
    for row in record.rows_of(HeadlineRow):
        if row.without is None:
            lines[row.statistic, row.subject, row.criterion][row.condition] = row
    conditions = list(dict.fromkeys(condition for line in lines.values() for condition in line))
    rows = []
    for line in lines.values():
        any_row = next(iter(line.values()))
        rows.append([_statement(any_row), *(_answer(line.get(name)) for name in conditions)])
    headers = ["Statement", *("All models" if name == Condition.ALL else name for name in conditions)]
    return Section(
        "Do the conclusions survive other conditions?",
        "Each statement is tested again on earlier and later models, with release date held fixed, and under any "
        "other scoring that you gave. A reversal contradicts the first column; a loss of power fails to repeat it.",
        "'Holds' means that the statement is true of this grid, which need not be good news.",
        shown=Table("", headers, rows) if rows else None,
        folded=[
            saved(
                record,
                HeadlineRow,
                "Every headline, also with each concept left out",
                columns.headline,
                flagged=lambda row: row.change is Change.REVERSAL,
            ),
            saved(
                record,
                AlternativeRow,
                "The same benchmark under another scorer",
                columns.alternative,
                flagged=lambda row: bool(row.scorer_effect),
            ),
        ],
        evidence=[HeadlineRow.table, AlternativeRow.table],
    )


def fragile_section(record: Record) -> Section:
    rows = record.rows_of(FragileRow)
    return Section(
        "Which results hang on one benchmark or a guess?",
        "Each alert about a concept or the whole grid was tested again without each benchmark, and with uncertain "
        "directions flipped. These did not survive, so they are no alerts, whatever the figures above show.",
        "A fragile result may still be true. Declare the directions, or add benchmarks.",
        shown=listed("", rows, _fragile),
        evidence=[FragileRow.table],
    )


def _fragile(row: FragileRow) -> dict[str, Shown]:
    return {
        "Result": row.alert,
        "About": row.subject if row.other is None else f"{row.subject}; {row.other}",
        "Benchmark": row.benchmark,
        "When it is": row.alteration,
        "The statistic becomes": Interval.of(row),
    }


def _statement(row: HeadlineRow) -> Cell:
    statement = "A control keeps its label" if row.is_negative_control else columns.STATEMENTS[row.statistic]
    return Cell(statement, f"{row.subject}; {row.criterion}")


def _answer(row: HeadlineRow | None) -> Cell:
    if row is None:
        return Cell("–")
    answer = _ANSWERS[row.holds]
    if row.change in _CHANGES_SHOWN:
        answer += f" ({row.change})"
    if row.change is Change.REVERSAL:
        return Cell(answer, stated(row), "bad")
    return Cell(answer, stated(row), "open" if row.holds is None else "")
