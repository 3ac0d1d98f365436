"""The section on blind rules, which an experiment's plan and its audit share."""

from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.results.blind import BlindRuleRow
from benchvalid.core.text import Interval
from benchvalid.report.listings import Shown, listed, saved


def blind_section(record: Record) -> Section:
    rows = record.rows_of(BlindRuleRow)
    best_in_cell: dict[str, BlindRuleRow] = {}
    for row in sorted(rows, key=lambda row: (row.cell, not row.clears_floor, -row.estimate)):
        if row.task is None or row.clears_floor:
            best_in_cell.setdefault(row.cell, row)
    return Section(
        "What would a rule score that never understands the question?",
        "The best such rule in each cell. If one clears the floor where the shortcut is meant to be blocked, no "
        "candidate can be supported.",
        "Only a few rules were tried, and a candidate need not use any of them.",
        shown=listed("", list(best_in_cell.values()), _columns, 1),
        folded=[
            saved(
                record,
                BlindRuleRow,
                "Every rule in every cell",
                _columns,
                1,
                flagged=lambda row: bool(row.clears_floor),
            )
        ],
        evidence=[BlindRuleRow.table],
    )


def _columns(row: BlindRuleRow) -> dict[str, Shown]:
    return {
        "Cell": row.cell,
        "Task": row.task,
        "Rule": row.rule,
        "Score": Interval.of(row),
        "Chance": row.chance,
        "Verdict": row.verdict,
        "Clears the floor": row.clears_floor,
    }
