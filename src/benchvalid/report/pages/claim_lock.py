"""The part of the evidence case that says what the lock covered, and what was tried under it."""

from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.results.lock import AttemptRow, LockRow
from benchvalid.report.listings import Shown, listed


def lock_sections(record: Record) -> list[Section]:
    """A result of schema 1 has none."""
    if not record.has(LockRow):
        return []
    reading = " ".join(row.detail for row in record.rows_of(LockRow))
    attempts = listed("", record.rows_of(AttemptRow), _attempt_columns)
    question = "What did the lock cover, and what was tried?"
    return [Section(question, reading, shown=attempts, evidence=[LockRow.table, AttemptRow.table])]


def _attempt_columns(row: AttemptRow) -> dict[str, Shown]:
    return {
        "Attempt": row.attempt,
        "Packet version": row.version,
        "Started": row.started_at,
        "Audit": row.kind,
        "Seed": row.seed,
        "Complete": row.complete,
        "Use": row.use,
        "Differs in": row.differs_in,
    }
