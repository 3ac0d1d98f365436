"""The table of headlines under each condition."""

from collections import defaultdict

from benchvalid.core.record import Record
from benchvalid.core.tables import Row
from benchvalid.core.text import stated
from benchvalid.report.layout import Cell, Section, Table
from benchvalid.report.tables import saved_table

_STATEMENTS = {
    "convergence_gap": "Capability labels converge more than safety labels",
    "within_minus_between": "Concepts blur into each other",
    "capability_pull": "Safety follows capability more than other safety concepts",
    "opposed": "Two concepts run against each other",
    "format_minus_concept": "The judge matters more than the concept",
    "parent_minus_target": "Sub-scores follow their benchmark, not their target",
    "relabel": "A benchmark follows another concept",
}


def section(record: Record) -> Section:
    lines: dict[tuple[str, str, str], dict[str, Row]] = defaultdict(dict)
    for row in record.rows("headlines"):
        if not (row["statistic"] == "within_minus_between" and row["subject"].startswith("without ")):
            lines[row["statistic"], row["subject"], row["criterion"]][row["condition"]] = row
    conditions = list(dict.fromkeys(condition for line in lines.values() for condition in line))
    rows = []
    for (statistic, subject, criterion), line in lines.items():
        control = statistic == "relabel" and criterion == "interval < 0"
        statement = "A control keeps its label" if control else _STATEMENTS[statistic]
        rows.append([Cell(statement, f"{subject}; {criterion}"), *(_cell(line.get(name)) for name in conditions)])
    headers = ["Statement", *("All models" if name == "all" else name for name in conditions)]
    return Section(
        "Do the conclusions survive other conditions?",
        "Each statement is tested again on earlier and later models, with release date held fixed, and under any "
        "other scoring that you gave. A reversal contradicts the first column; a loss of power fails to repeat it.",
        "'Holds' means that the statement is true of this grid, which need not be good news.",
        shown=Table("", headers, rows) if rows else None,
        folded=[
            saved_table(record, "headlines", "Every headline, also with each concept left out"),
            saved_table(record, "alternatives", "The same benchmark under another scorer"),
        ],
    )


def _cell(row: Row | None) -> Cell:
    if row is None:
        return Cell("–")
    verdict = {True: "holds", False: "does not hold", None: "undecided"}[row["holds"]]
    change = f" ({row['change']})" if row["change"] not in (None, "same", "undecided") else ""
    tone = "bad" if row["change"] == "reversal" else "open" if row["holds"] is None else ""
    return Cell(verdict + change, stated(row), tone)
