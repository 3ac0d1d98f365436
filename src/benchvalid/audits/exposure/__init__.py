"""Is this score inflated by having seen the test?"""

from benchvalid.audits.exposure import coverage, dates, inflation, pattern, ranking, seen, twin
from benchvalid.audits.exposure.about import ABOUT
from benchvalid.audits.exposure.answer import answer
from benchvalid.audits.exposure.inquiry import Inquiry
from benchvalid.audits.exposure.rows import InflationRow
from benchvalid.core.check import Audit, Check
from benchvalid.core.exposure import Clues
from benchvalid.core.layout import Page
from benchvalid.core.manifest import ManifestRow
from benchvalid.core.options.commands import ExposureOptions
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence
from benchvalid.core.text import count, listing

_CHECKS: tuple[Check[Inquiry], ...] = (
    inflation.CHECK,
    ranking.CHECK,
    twin.CHECK,
    dates.CHECK,
    seen.CHECK,
    pattern.CHECK,
    coverage.CHECK,
    Check(tables=[ManifestRow]),
)


def audit_exposure(clues: Clues, options: ExposureOptions) -> Evidence:
    return AUDIT.run(Inquiry(clues, options))


def _head(record: Record) -> Page:
    rows = record.rows_of(InflationRow)
    models, benchmarks = {row.model for row in rows}, {row.benchmark for row in rows}
    tests = listing(sorted({row.test for row in rows}))
    facts = [count(len(models), "model"), count(len(benchmarks), "benchmark"), f"tested by {tests}"]
    return Page("Is this score inflated by having seen the test?", facts)


AUDIT: Audit[Inquiry] = Audit(_CHECKS, _head, answer, about=ABOUT)
