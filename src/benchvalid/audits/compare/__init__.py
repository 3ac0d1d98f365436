"""Is the candidate worse than the baseline? A gate, whose exit status 0 means that it looked and found no drop."""

from benchvalid.audits.compare import changes, coverage, gaps, obstacles, overall, protocol, totals
from benchvalid.audits.compare.answer import answer, with_answer
from benchvalid.audits.compare.comparison import Comparison, judge
from benchvalid.audits.compare.parts import benchmarks_of
from benchvalid.core.check import Audit
from benchvalid.core.layout import Page
from benchvalid.core.record import Record
from benchvalid.core.sides import Side
from benchvalid.core.tables import Evidence
from benchvalid.core.text import listing
from benchvalid.errors import InputError
from benchvalid.report.markdown import comment

_CHECKS = (protocol.CHECK, overall.CHECK, gaps.CHECK, obstacles.CHECK, coverage.CHECK, totals.CHECK, changes.CHECK)


def compare_sides(baseline: Side, candidate: Side, *, margin: float, strict: bool, by: str | None) -> Evidence:
    benchmarks = benchmarks_of(baseline, candidate, by)
    # A run that failed is an answer, and sides that were never alike are a mistake in the input.
    if not benchmarks and not any(side.unscored or side.corrupt for side in (baseline, candidate)):
        raise InputError(
            f"The two sides share no benchmark. {_holdings(baseline)} {_holdings(candidate)} "
            "Spell the names alike, or name their column with --column benchmark=HEADER."
        )
    return AUDIT.run(Comparison(baseline, candidate, benchmarks, judge(benchmarks, margin, by), margin, strict))


def _holdings(side: Side) -> str:
    return f"{side.name} has scores on {listing(taken.benchmark for taken in side.taken.values()) or 'none'}."


def _head(record: Record) -> Page:
    settings, rows = record.settings, record.rows_of(gaps.GapRow)
    facts = [f"Baseline: {settings['baseline']}", f"Candidate: {settings['candidate']}"]
    for kind in ("benchmark", "subtask", "slice"):
        if members := [row for row in rows if row.kind == kind]:
            facts.append(gaps.counted(members))
    if settings["margin"]:
        facts.append(f"margin {settings['margin']:g}")
    return Page("Is the candidate worse than the baseline?", facts, data=settings["candidate"])


def _comment(record: Record) -> str:
    return comment(AUDIT.page(record), record.findings)


AUDIT: Audit[Comparison] = Audit(_CHECKS, _head, answer, upgrade=with_answer, documents={"compare.md": _comment})
