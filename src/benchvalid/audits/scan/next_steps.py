"""Which audits can these files support, and what is the command for each?"""

import shlex
from collections.abc import Iterator, Mapping

import numpy as np

from benchvalid.audits.exposure.coverage import NEEDS
from benchvalid.audits.exposure.pattern import decide_testable
from benchvalid.audits.exposure.rows import Method
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.runs import FileRow
from benchvalid.core.scores import Grid
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import count, listing
from benchvalid.readers.catalogue.twins import known_twins
from benchvalid.readers.survey import NextAudit, Survey
from benchvalid.report.listings import Shown, listed
from benchvalid.stats.advantage import FEWEST_ITEMS
from benchvalid.stats.peer_line import FEWEST_PEERS

_FEWEST_MODELS = 5
_FEWEST_FAMILIES = 5
_MOST_FILES = 6
"""In one command. More would be too long to read."""


class AuditRow(TableRow, table="audits"):
    """Whether these files can support one audit."""

    audit: NextAudit
    """The audit."""
    supported: bool
    """Whether it can run."""
    why: str
    """What there is for it, or what it lacks."""
    command: str | None
    """The command that runs it."""


def _next(code: str, meaning: str) -> Outcome:
    return Outcome(code, "result", "Next: {command}", "{why}", meaning=meaning, prominence=Prominence.ALWAYS)


NEXT_VALIDITY = _next("next-validity", "The command that audits these scores across benchmarks.")
NEXT_ITEMS = _next("next-items", "The command that audits these items.")
NEXT_TRANSPORT = _next("next-transport", "The command that audits these scores under varied conditions.")
NEXT_JUDGE = _next("next-judge", "The command that audits these judges or scorers.")
NEXT_EXPOSURE = _next("next-exposure", "The command that tests these scores for prior exposure.")
NEXT_BENCHMARK_FILE = _next("next-benchmark-file", "The command that audits the text of a benchmark's own files.")
_OF_AUDIT = {
    NextAudit.VALIDITY: NEXT_VALIDITY,
    NextAudit.ITEMS: NEXT_ITEMS,
    NextAudit.TRANSPORT: NEXT_TRANSPORT,
    NextAudit.JUDGE: NEXT_JUDGE,
    NextAudit.EXPOSURE: NEXT_EXPOSURE,
}


def run(survey: Survey, evidence: Evidence) -> Iterator[Finding]:
    rows = [_audit_row(audit, survey) for audit in NextAudit]
    evidence.put(AuditRow, rows)
    for row in rows:
        if row.supported:
            yield _OF_AUDIT[row.audit].about(row.audit.value, AuditRow, command=row.command, why=row.why)
    # The table has one command for `items`. Where item scores take it, a benchmark's files get a finding.
    if survey.benchmark_files and _has_item_rows(survey.grid):
        why, command = _for_benchmark_files(survey.benchmark_files)
        why += " If these are the scored items, name the scores in the same command to see them beside their text."
        yield NEXT_BENCHMARK_FILE.about(survey.benchmark_files, FileRow, command=command, why=why)


def _audit_row(audit: NextAudit, survey: Survey) -> AuditRow:
    if audit is NextAudit.ITEMS and survey.benchmark_files and not _has_item_rows(survey.grid):
        why, command = _for_benchmark_files(survey.benchmark_files)
        return AuditRow(audit=audit, supported=True, why=why, command=command)
    supported, why = _support(audit, survey)
    if not supported:
        return AuditRow(audit=audit, supported=False, why=why, command=None)
    # Most audits read the same files as the audit across benchmarks.
    arguments = survey.arguments.get(audit) or survey.arguments[NextAudit.VALIDITY]
    return AuditRow(audit=audit, supported=True, why=why, command=shlex.join(["benchvalid", audit, *arguments]))


def _support(audit: NextAudit, survey: Survey) -> tuple[bool, str]:
    """Whether an audit can run, and what there is for it or what it lacks."""
    grid = survey.grid
    match audit:
        case NextAudit.VALIDITY if grid and _benchmarks_overlap(grid):
            families = len({model.family for model in grid.models})
            models = f"{count(len(grid.models), 'model')} of {count(families, 'model family')}"
            too_few = f"; verdicts take {_FEWEST_FAMILIES} model families" if families < _FEWEST_FAMILIES else ""
            return True, f"There are {models} on {count(len(grid.benchmarks), 'benchmark')}{too_few}."
        case NextAudit.VALIDITY:
            return False, f"It needs two benchmarks that {_FEWEST_MODELS} models share."
        case NextAudit.ITEMS if grid and grid.scores.items:
            models = count(max(len(matrix.models) for matrix in grid.scores.items.values()), "model")
            return True, f"{count(len(grid.scores.items), 'benchmark')} with item rows, from up to {models}."
        case NextAudit.ITEMS:
            return False, "It needs item rows, or a benchmark's own file of questions and answers."
        case NextAudit.TRANSPORT if audit in survey.arguments:
            return True, "Choose --floor and --tolerance before you look, and add them to the command."
        case NextAudit.TRANSPORT:
            return False, "It needs scores under varied conditions, which `benchvalid run` makes."
        case NextAudit.JUDGE if audit in survey.arguments:
            return True, "Some replies were judged in more than one way."
        case NextAudit.JUDGE:
            return False, "It needs pairwise verdicts, or two scorers on the same replies."
    if clues := list(_clues_to_exposure(survey)):
        return True, f"It can use {listing(clues)}."
    return False, f"It needs {_FEWEST_MODELS} models on a twin, or on dated or seen items; or {NEEDS[Method.PATTERN]}."


def _clues_to_exposure(survey: Survey) -> Iterator[str]:
    if NextAudit.EXPOSURE in survey.arguments:
        yield "the fresh instances of a run"
        return
    if survey.grid is None:
        return
    scores = survey.grid.scores
    is_scored = dict(zip(scores.benchmarks, ~np.isnan(scores.values.T), strict=True))
    with_points = [label.benchmark for label in survey.grid.benchmarks if survey.grid.metric_of(label).scale.width]
    for twin in known_twins(with_points):
        if (is_scored[twin.original] & is_scored[twin.fresh]).sum() > FEWEST_PEERS:
            yield f"{twin.fresh} as a twin of {twin.original}"
    shapes = [matrix.counts.shape for name, matrix in scores.items.items() if name in with_points]
    if survey.has_item_dates and any(models > FEWEST_PEERS and items >= 2 * FEWEST_ITEMS for models, items in shapes):
        yield "the items' dates"
    if any(decide_testable(*shape) for shape in shapes):
        yield "the pattern of right answers, which can flag a model but not clear it"


def _has_item_rows(grid: Grid | None) -> bool:
    return grid is not None and bool(grid.scores.items)


def _for_benchmark_files(files: Mapping[str, int]) -> tuple[str, str]:
    """What there is to audit, in a sentence, and the command."""
    found = listing((f"{path} ({count(items, 'item')})" for path, items in files.items()), _MOST_FILES)
    why = f"A benchmark's own questions and answers can be audited with no scores. Found: {found}."
    if len(files) > _MOST_FILES:
        why += f" The command names the first {_MOST_FILES}; add the others."
    return why, shlex.join(["benchvalid", NextAudit.ITEMS, *list(files)[:_MOST_FILES]])


def _benchmarks_overlap(grid: Grid) -> bool:
    present = (~np.isnan(grid.scores.values)).astype(float)
    shared = present.T @ present
    np.fill_diagonal(shared, 0)
    return bool((shared >= _FEWEST_MODELS).any())


def section(record: Record) -> Section:
    def columns(row: AuditRow) -> dict[str, Shown]:
        return {
            "Audit": row.audit.value,
            "Possible": Cell("yes", tone="good") if row.supported else Cell("not yet", tone="open"),
            "Command, or what is missing": Cell(row.command or "", row.why) if row.supported else row.why,
        }

    shown = listed("", record.rows_of(AuditRow), columns)
    return Section("Which audits can this support?", shown=shown, evidence=[AuditRow.table])


CHECK = Check(run, [AuditRow], section)
