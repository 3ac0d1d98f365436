"""Do these benchmarks measure what their labels say? After Desai et al. (2026) and Campbell and Fiske (1959).

The screens decide which benchmarks enter. Every check then works from one `Inquiry`, whose `Panel` holds the kept
scores and the `Recipe` of the preset.
"""

from collections.abc import Mapping

from benchvalid.audits import ranks
from benchvalid.audits.validity import (
    against,
    capability,
    cards,
    contrasts,
    convergence,
    discrimination,
    flagged,
    follows,
    fragile,
    groups,
    inversions,
    method,
    overview,
    pairs,
    picks,
    planted,
    predictions,
    redundancy,
    relabel,
    reliability,
    robustness,
    screens,
    specificity,
    surprises,
    traits,
)
from benchvalid.audits.validity.about import ABOUT
from benchvalid.audits.validity.answer import answer
from benchvalid.audits.validity.benchmarks import BenchmarkRow
from benchvalid.audits.validity.inquiry import Inquiry, declared_in
from benchvalid.audits.validity.overview import ModelRow
from benchvalid.audits.validity.upgrade import upgrade
from benchvalid.core.check import Audit
from benchvalid.core.joined import MatchRow
from benchvalid.core.layout import Page
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.record import Record
from benchvalid.core.scores import Grid, Scores
from benchvalid.core.tables import Evidence
from benchvalid.core.text import count, listing
from benchvalid.report.answers import MOST_NAMED

_CHECKS = (
    overview.CHECK,
    planted.CHECK,
    against.CHECK,
    groups.CHECK,
    specificity.CHECK,
    contrasts.CHECK,
    follows.CHECK,
    redundancy.CHECK,
    picks.CHECK,
    surprises.CHECK,
    predictions.CHECK,
    cards.CHECK,
    convergence.CHECK,
    discrimination.CHECK,
    pairs.CHECK,
    method.CHECK,
    relabel.CHECK,
    flagged.CHECK,
    capability.CHECK,
    inversions.CHECK,
    traits.CHECK,
    reliability.CHECK,
    ranks.CHECK.given(Inquiry.leaderboards),
    robustness.CHECK,
    fragile.CHECK,
    screens.CHECK,
)


def audit_validity(
    grid: Grid,
    options: ValidityOptions,
    *,
    reference: Scores | None = None,
    alternatives: Mapping[str, Scores] | None = None,
) -> Evidence:
    screening = screens.screen(grid, options, reference)
    return AUDIT.run(Inquiry(grid, screening, screening.kept(), declared_in(screening.panel), alternatives or {}))


def _head(record: Record) -> Page:
    benchmarks = record.rows_of(BenchmarkRow)
    facts = [
        *_model_counts(record),
        f"{sum(row.kept for row in benchmarks)} of {count(len(benchmarks), 'benchmark')} audited",
        f"{record.settings_as(ValidityOptions).preset} preset",
    ]
    own = listing((row.benchmark for row in record.rows_of(against.OwnBenchmarkRow)), MOST_NAMED)
    return Page(
        "Do these benchmarks measure what their labels say?", facts, data=own and f"{own}, against a public grid"
    )


def _model_counts(record: Record) -> list[str]:
    models = [row for row in record.rows_of(ModelRow) if row.weight is not None]
    matches = record.rows_of(MatchRow)
    counted = count(len(models), "model")
    if matches:
        joined = {row.model for row in matches if row.matched is not None}
        models = [row for row in models if row.model in joined]
        counted = f"{len(models):,} of your {count(len(matches), 'model')} joined"
    return [counted, count(len({row.family for row in models}), "model family")]


AUDIT: Audit[Inquiry] = Audit(_CHECKS, _head, answer, upgrade, about=ABOUT)
