"""Does the score survive blocking a shortcut and changing the interface? The Construct Transport Audit.

A score is taken in four cells: the shortcut is blocked in C and D, and the interface is altered in B and D. Every check
works from the same `Lineup`. Scores and effects are in points out of 100.
"""

from dataclasses import replace

from benchvalid.audits.plan import blind, sample
from benchvalid.audits.plan import design as planned
from benchvalid.audits.score import cells as replies
from benchvalid.audits.transport import (
    candidates,
    cells,
    conduct,
    controls,
    effects,
    grade,
    interfaces,
    leader,
    one_factor,
    profile,
    questions,
    totals,
    verdict,
)
from benchvalid.audits.transport.about import ABOUT
from benchvalid.audits.transport.answer import answer
from benchvalid.audits.transport.candidates import Lineup
from benchvalid.audits.transport.design import Factor
from benchvalid.audits.transport.upgrade import up_to_date
from benchvalid.core.check import Audit, Check
from benchvalid.core.conditions import Conditions
from benchvalid.core.layout import Page
from benchvalid.core.options.transport import TransportOptions
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence
from benchvalid.core.text import count
from benchvalid.report.listings import saved

_BY_INTERFACE: Check[Lineup] = interfaces.CHECK.given(lambda lineup: lineup.by_interface)
_CHECKS: tuple[Check[Lineup], ...] = (
    Check(methods=planned.methods),
    verdict.CHECK,
    one_factor.CHECK,
    leader.SECTION,
    cells.CHECK,
    effects.CHECK,
    profile.CHECK,
    conduct.CHECK,
    controls.CHECK,
    questions.CHECK,
    leader.CHECK,
    _BY_INTERFACE,
    candidates.CHECK,
    blind.CHECK,
    replies.CHECK,
    sample.CHECK,
    grade.CHECK,
    planned.CHECK,
)
"""Those from `plan` and `score` show tables that only `run` makes."""
_QUESTIONS = {
    None: "Does the score survive a blocked shortcut and a changed interface?",
    Factor.SHORTCUT: "Does the score survive a blocked shortcut?",
    Factor.INTERFACE: "Does the score survive a changed interface?",
}
"""By the only factor that was varied."""


def audit_transport(conditions: Conditions, options: TransportOptions) -> Evidence:
    return audit_lineup(candidates.lineup_of(conditions, options))


def audit_lineup(lineup: Lineup) -> Evidence:
    """Most checks need item rows. Without any, one check fills their tables from the totals."""
    checks = _CHECKS if lineup.candidates else (totals.CHECK, _BY_INTERFACE, candidates.CHECK)
    return replace(AUDIT, checks=checks).run(lineup)


def _head(record: Record) -> Page:
    options = record.settings_as(TransportOptions)
    audited = record.rows_of(cells.CellRow)
    models = {row.model for row in audited} or {row.model for row in record.rows_of(interfaces.SpreadRow)}
    facts = [count(len(models), "candidate")]
    if sizes := {row.item_families for row in audited if row.item_families}:
        least = f"{min(sizes):,} to " if len(sizes) > 1 else ""
        facts.append(f"{least}{count(max(sizes), 'item family')} in a cell")
    if options.floor is not None:
        facts.append(f"floor {options.floor:g}")
    if options.tolerance is not None:
        facts.append(f"tolerance {options.tolerance:g}")
    scores = saved(record, cells.CellRow, "Scores in each cell", digits=1)
    return Page(_QUESTIONS[cells.only_varied(record)], facts, for_paper=[scores])


AUDIT: Audit[Lineup] = Audit(_CHECKS, _head, answer, upgrade=up_to_date, about=ABOUT)
