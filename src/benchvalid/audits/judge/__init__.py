"""How much of the score is the judge?"""

from benchvalid.audits.judge import agreement, corrected, overall, pairwise, scorers, win_rates
from benchvalid.audits.judge.about import ABOUT
from benchvalid.audits.judge.answer import answer
from benchvalid.audits.judge.judged import Judged
from benchvalid.audits.judge.upgrade import up_to_date
from benchvalid.core.check import Audit, Check
from benchvalid.core.layout import Page
from benchvalid.core.manifest import ManifestRow
from benchvalid.core.record import Record
from benchvalid.core.text import count

_CHECKS: tuple[Check[Judged], ...] = (
    corrected.CHECK,
    overall.CHECK,
    pairwise.CHECK,
    win_rates.CHECK,
    overall.GROUNDS,
    agreement.CHECK,
    scorers.CHECK,
    Check(tables=[ManifestRow]),
)


def _head(record: Record) -> Page:
    judges = {row.judge for row in record.rows_of(pairwise.JudgeRow)}
    compared = {scorer for row in record.rows_of(scorers.AgreementRow) for scorer in (row.a, row.b)}
    facts = [count(len(names), noun) for noun, names in (("judge", judges), ("scorer", compared)) if names]
    return Page("How much of the score is the judge?", facts)


AUDIT: Audit[Judged] = Audit(_CHECKS, _head, answer, upgrade=up_to_date, about=ABOUT)
