"""Did the audit find the faults that the demo planted in its simulated grid?"""

from collections.abc import Sequence

from benchvalid.core.check import Check
from benchvalid.core.findings import Outcome
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import count, listing
from benchvalid.report.listings import Shown, listed
from benchvalid.simulate.planted import Planted


class PlantedRow(TableRow, table="planted"):
    """A fault that the demo planted in its simulated grid."""

    planted: str
    """The fault, in words."""
    subject: str
    """What has the fault."""
    found: str
    """What the audit said about it."""
    recovered: bool
    """Whether the audit flagged it."""


PLANTED = Outcome("planted", "result", "The audit found {found} of {faults}: {which}.")


def with_planted(audit: Evidence, faults: Sequence[Planted]) -> Evidence:
    """The audit, led by how many of the faults it found."""
    rows = []
    recovered = []
    for fault in faults:
        messages = [finding.message for finding in audit.findings if fault.is_found_by(finding)]
        found = messages[0] if messages else "The audit did not flag it."
        rows.append(PlantedRow(planted=fault.description, subject=fault.subject, found=found, recovered=bool(messages)))
        if messages:
            recovered.append(f"{fault.kind} ({fault.subject})")
    which = listing(recovered) or "none"
    planted = count(len(faults), "planted fault")
    evidence = Evidence(
        findings=[PLANTED.about("simulation", PlantedRow, found=len(recovered), faults=planted, which=which)]
    )
    evidence.add(audit)
    evidence.put(PlantedRow, rows)
    return evidence


def section(record: Record) -> Section:
    def columns(row: PlantedRow) -> dict[str, Shown]:
        outcome = Cell("found", tone="good") if row.recovered else Cell("missed", tone="bad")
        return {"Planted": Cell(row.subject, row.planted), "Outcome": outcome, "What the audit said": row.found}

    return Section(
        "Did the audit find what was planted?",
        "The audit was not told where the faults are.",
        shown=listed("", record.rows_of(PlantedRow), columns),
        evidence=[PlantedRow.table],
    )


CHECK: Check[object] = Check(tables=[PlantedRow], section=section)
