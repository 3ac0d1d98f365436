"""What is the evidence? The results that the packet names, and each candidate's scores in them."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from functools import partial
from typing import Annotated

from benchvalid.audits.claim.acceptance import bar_of, decide_acceptance, suite_scores
from benchvalid.audits.claim.case import Case, Dossier, Exhibit
from benchvalid.audits.claim.lock import ClaimSettings
from benchvalid.audits.claim.points import Reason
from benchvalid.audits.transport import cells
from benchvalid.audits.transport.trial import MinimumStatus
from benchvalid.core.check import Check
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import Interval, listing
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import declared_columns, listed

_CELLS = {"A": "A: usual", "B": "B: interface changed", "C": "C: shortcut blocked", "D": "D: both"}
_MOST_MARKS = 40
_BAR_STATUS = {None: MinimumStatus.MET, Reason.UNDER_BAR: MinimumStatus.FAILED}


class Timing(StrEnum):
    UNDER_THE_LOCK = "under the lock"
    POST_HOC = "post hoc"


class CellRow(TableRow, table="cells"):
    """A candidate's score in one cell of one transport result."""

    model: str
    """The candidate."""
    tasks: str
    """The task families that the result pools, in words."""
    cell: str
    """A is canonical, B changes the interface, C blocks the shortcut, and D does both."""
    item_families: int | None
    """How many item families were scored. Null where only totals were given."""
    estimate: float | None
    """The score, in points out of 100."""
    low: float | None
    """The lower end of its 95% interval."""
    high: float | None
    """The upper end of its 95% interval."""


class EvidenceRow(TableRow, table="evidence"):
    """One result that the packet names."""

    kind: Annotated[str, Header("Audit")]
    """The audit that made it."""
    file: Annotated[str, Header("File")]
    """Its path, as the packet gives it."""
    timing: Annotated[Timing, Header("Made")]
    """Whether it was made under this lock, from data newer than the lock."""


class FloorRow(TableRow, table="floors"):
    """A candidate's lowest score on one declared task family."""

    model: str
    """The candidate."""
    task: Annotated[str, Header("Task family")]
    """The task family."""
    canonical: Annotated[float | None, Header("Usual score")]
    """The headline score, in points out of 100."""
    estimate: Annotated[float | None, Header("Lowest score")]
    """The lowest score with the shortcut blocked, in points. For an acceptance test, the score."""
    low: float | None
    """The lower end of its 95% interval. An acceptance test has none."""
    high: float | None
    """The upper end of that interval."""
    minimum: Annotated[float | None, Header("Hard minimum")]
    """The task's hard minimum in points, or its bar in an acceptance test."""
    status: Annotated[MinimumStatus | None, Header("Status")]
    """Whether that minimum is met. A miss within noise is undecided."""


def run(dossier: Dossier, evidence: Evidence) -> None:
    evidence.put(EvidenceRow, map(_evidence_row, dossier.exhibits))
    evidence.put(CellRow, (row for case in dossier.cases for row in _cell_rows(case)))
    evidence.put(FloorRow, (row for case in dossier.cases for row in _floor_rows(case)))


def _floor_rows(case: Case) -> Iterator[FloorRow]:
    of_case = partial(FloorRow, model=case.name)
    if case.packet.is_acceptance_test:
        for task, points, lost_to_errors in suite_scores(case):
            bar = bar_of(case, task)
            status = _BAR_STATUS.get(decide_acceptance(points, bar, lost_to_errors), MinimumStatus.UNDECIDED)
            yield of_case(task=task, canonical=points, estimate=points, low=None, high=None, minimum=bar, status=status)
    else:
        for row in case.profile:
            floor = Interval.of(row)._asdict()
            yield of_case(task=row.task, canonical=row.canonical, **floor, minimum=row.minimum, status=row.status)


def _cell_rows(case: Case) -> Iterator[CellRow]:
    for audit in case.audits:
        tasks = listing(row.task for row in audit.tasks)
        for row in audit.rows(cells.CellRow):
            yield CellRow(**vars(replace(row, model=case.name)), tasks=tasks)


def _evidence_row(exhibit: Exhibit) -> EvidenceRow:
    timing = Timing.POST_HOC if exhibit.post_hoc else Timing.UNDER_THE_LOCK
    return EvidenceRow(kind=exhibit.record.kind, file=exhibit.source.name, timing=timing)


def section(record: Record) -> Section:
    floor = record.settings_as(ClaimSettings).thresholds.floor
    scored = record.rows_of(CellRow, _MOST_MARKS)
    marks = [Mark(_CELLS[row.cell], row, group=f"{row.model} on {row.tasks}") for row in scored]
    floors = [row for row in record.rows_of(FloorRow, _MOST_MARKS) if row.estimate is not None]
    if marks:
        marks += [Mark(row.task, row, group=f"Lowest scores of {row.model}") for row in floors]
    reading = ""
    if marks and floor is not None:
        reading = f"Each result has a report of its own. The dotted line is the required floor of {floor:g}."
    return Section(
        "What is the evidence?",
        reading,
        "A lock on one's own machine shows that the packet did not change. It cannot show that nobody looked first.",
        {"cells": forest(marks, "Score in points", rules=cells.floor_line(floor), digits=1)},
        shown=listed("", record.rows_of(EvidenceRow), declared_columns),
        evidence=[EvidenceRow.table, CellRow.table, FloorRow.table],
    )


CHECK = Check(run, [EvidenceRow, CellRow, FloorRow], section, figures=["cells"])
