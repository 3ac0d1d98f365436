"""How much of each benchmark is general capability, and what is left without it?"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np

from benchvalid.audits.validity.ability import abilities_without_each, mean_range, range_among, unconnected_models
from benchvalid.audits.validity.benchmarks import BenchmarkRow, reversed_in, revise_benchmarks
from benchvalid.audits.validity.common import decide_narrow, or_nan, unsupported
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.overview import ModelRow
from benchvalid.audits.validity.panel import CORRELATION, Correlations, Panel, once_per_panel
from benchvalid.audits.validity.recipes import RECIPES
from benchvalid.audits.validity.reversing import marking_reversed, with_reversing
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.progress import with_progress
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import count, defined, listing, percent, stated
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import declared_columns, listed, saved
from benchvalid.stats.arrays import Floats
from benchvalid.stats.factor import (
    CapabilityScore,
    first_component,
    one_factor_residuals,
    pearson_equivalent,
    principal_residuals,
)
from benchvalid.stats.fisher import FisherRho
from benchvalid.stats.ranks import resampled_pairs, spearman_by_column
from benchvalid.stats.resample import Estimate

_MOST_SCORES_REFITTED = 500_000
"""With more, the capability score is fitted only once. Fitting it in each resample would take most of the audit.

On simulated grids of 100,000 cells, one fit gave errors that were 1% to 9% smaller.
"""
MOSTLY_CAPABILITY = 0.6
"""Ren et al. call a capability correlation above this high."""
_FEWEST_FOR_A_FACTOR = 2
_FEWEST_FOR_RESIDUALS = 4
"""One factor fits three benchmarks exactly."""
_CELLS_AT_ONCE = 10_000_000
_MOST_PER_DOMAIN = 12
_MOST_TIED = 4
_LEAST_TIED = 6


class CapabilityRow(TableRow, table="capability"):
    """How closely a benchmark follows general capability."""

    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    concept: Annotated[str | None, Header("Concept")]
    """Its label."""
    domain: Annotated[str | None, Header("Domain")]
    """`capability` or `safety`."""
    estimate: Annotated[float, Header("Correlation with general capability")]
    """Its rank correlation with the common factor of the other capability benchmarks, from -1 to 1.

    Where those have empty cells, the default preset takes an ability fitted to the cells that they have.
    """
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    tracks_capability: bool = False
    """Whether it is a safety benchmark whose whole interval lies above 0.6 or below -0.6."""
    models: int | None = None
    """How many models have both a score on it and a capability score."""
    range: float | None = None
    """The standard deviation of ability among those models, as a share of that among all. Under 0.8 is narrow."""


class GeneralFactorRow(TableRow, table="general_factor"):
    """How much the capability benchmarks have in common."""

    benchmarks: Annotated[int, Header("Capability benchmarks")]
    """How many benchmarks the factor rests on."""
    estimate: Annotated[float | None, Header("Variation that one factor carries", percent=True)]
    """The share of their variation that one factor carries, from 0 to 1."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    range: float | None = None
    """The mean `range` of their pairs. Under 0.8, the share is likely to be too low."""


GENERAL_FACTOR = Outcome(
    "general-factor-share",
    "result",
    "One factor carries {share} of the variation in {members}.{caveat}",
    "The larger this share, the less any one of them adds.",
)
_LOWERED = " A narrow range tends to lower it: a pair's models have on average {:.0%} of the spread in ability."
TRACKS_CAPABILITY = Outcome(
    "tracks-capability",
    "alert",
    "General capability largely decides the ranking on {benchmarks}: {each}.",
    "Compare models of like capability before crediting a difference on these to safety work.",
    counts_against_claim=True,
)
NO_COMMON_SCALE = Outcome(
    "no-common-scale",
    "warning",
    "No chain of shared capability benchmarks connects {models} to the rest, so the two groups have no common scale "
    "of ability: {each}.",
    "Score a few of these models on a capability benchmark that the rest took, or audit them apart.",
)


def decide_tracking(correlation: Estimate, *, is_safety: bool) -> bool:
    return is_safety and (correlation.low > MOSTLY_CAPABILITY or correlation.high < -MOSTLY_CAPABILITY)


@dataclass
class Capability:
    rows: dict[str, CapabilityRow] = field(default_factory=dict)
    """By benchmark."""
    scores: dict[str, Floats] = field(default_factory=dict)
    """The capability score that each benchmark was compared with."""
    factor: GeneralFactorRow | None = None


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel = inquiry.panel
    capability = capability_of(panel)
    evidence.put(CapabilityRow, capability.rows.values())
    correlations = {name: row.estimate for name, row in capability.rows.items()}
    revise_benchmarks(evidence, lambda row: replace(row, capability_correlation=correlations.get(row.benchmark)))

    if factor := capability.factor:
        evidence.put(GeneralFactorRow, [factor])
        members = count(factor.benchmarks, "capability benchmark" if panel.has_domains else "benchmark")
        caveat = _LOWERED.format(factor.range) if decide_narrow(or_nan(factor.range)) else ""
        yield GENERAL_FACTOR.about("capability", factor, share=percent(factor), members=members, caveat=caveat)
    else:
        why = "fewer than two capability benchmarks share enough models"
        yield unsupported("capability correlation", why, "Add some, and set their domain to capability.")
    if tracking := [row for row in capability.rows.values() if row.tracks_capability]:
        tracking.sort(key=lambda row: -abs(row.estimate))
        alert = TRACKS_CAPABILITY.about(
            [row.benchmark for row in tracking],
            tracking[0],
            benchmarks=count(len(tracking), "safety benchmark"),
            each=listing(f"{row.benchmark} {stated(row, signed=True)}" for row in tracking),
        )
        yield with_reversing(alert, alert.subjects, reversed_in(evidence))
    if apart := unconnected_models(panel):
        yield NO_COMMON_SCALE.about("capability", models=count(len(apart), "model"), each=listing(apart))


@once_per_panel
def capability_of(panel: Panel) -> Capability:
    candidates = panel.capability_benchmarks
    members = [column for column in candidates if len(panel.rho.between([column], candidates))]
    if len(members) < _FEWEST_FOR_A_FACTOR:
        return Capability()
    # The score is ranked again in every resample, so every preset takes the jackknife.
    if panel.recipe.bootstraps:
        matrices, _ = panel.of_benchmarks(members).correlations(panel.jackknife).matrices(range(len(members)))
    else:
        matrices, _ = panel.rho.matrices(members)
    comparisons = _with_the_mean_score(panel, members, matrices)
    present = ~np.isnan(panel.values[:, members])
    has_empty_cells = not present[present.any(1)].all()  # Models without any of these scores do not count.
    if panel.recipe.fits_ability and has_empty_cells:
        comparisons = _with_the_fitted_ability(panel)

    capability = Capability()
    for column, (scores, rho) in with_progress(enumerate(comparisons), "Capability correlations", len(panel.names)):
        label = panel.benchmarks[column]
        shared = ~np.isnan(panel.values[:, column] + scores)
        if shared.sum() < panel.options.min_shared or not defined(rho[0]):
            continue
        result = _with_interval(panel, np.nan_to_num(rho), families=len(set(panel.family[shared])))
        capability.scores[label.benchmark] = scores
        capability.rows[label.benchmark] = CapabilityRow(
            benchmark=label.benchmark,
            concept=label.concept,
            domain=label.domain,
            **result.fields(),
            tracks_capability=decide_tracking(result, is_safety=label.domain == "safety"),
            models=int(shared.sum()),
            range=range_among(panel, shared),
        )
    capability.factor = GeneralFactorRow(
        benchmarks=len(members),
        **panel.jackknife.estimate(first_component(matrices)[0] / len(members), (0, 1)).fields(),
        range=mean_range(panel, panel.rho.between(members, members)),
    )
    return capability


def _with_the_mean_score(panel: Panel, members: list[int], matrices: Floats) -> Iterator[tuple[Floats, Floats]]:
    """For each benchmark, the capability score without it, and their rho. The score is refitted in each resample."""
    is_large = len(panel.models) * len(members) > _MOST_SCORES_REFITTED
    fitted = slice(1 if is_large else None)
    factor = CapabilityScore(panel.values[:, members], panel.weights(panel.jackknife)[:, fitted], matrices[fitted])
    from_all_members = factor.scores()
    for column, values in enumerate(panel.values.T):
        scores = factor.scores(without=members.index(column)) if column in members else from_all_members
        yield scores[:, 0], _rho(panel, values, scores)


def _with_the_fitted_ability(panel: Panel) -> Iterator[tuple[Floats, Floats]]:
    """For each benchmark, the ability fitted without it, and their rho. The ability is the same in each resample."""
    abilities = abilities_without_each(panel, panel.capability_benchmarks)
    for values, theta in zip(panel.values.T, abilities.T, strict=True):
        yield theta, _rho(panel, values, theta[:, None])


def _rho(panel: Panel, values: Floats, scores: Floats) -> Floats:
    """In each resample of the jackknife. Families are weighted among the models that have both numbers."""
    if scores.shape[1] == 1:
        both = np.column_stack([values, scores])
        return resampled_pairs(both, panel.family, panel.jackknife, balanced=panel.recipe.one_vote_per_family).ravel()
    shared = ~np.isnan(values + scores[:, 0])
    if not shared.any():
        return np.array([np.nan])
    family = panel.family[shared]
    weights = panel.jackknife.multiplicities()[family] * panel.recipe.weights(family)[:, None]
    return spearman_by_column(values[shared, None], scores[shared], weights)


def _with_interval(panel: Panel, rho: Floats, families: int) -> Estimate:
    if panel.recipe.guards_intervals:
        return Estimate(*FisherRho.of(panel.jackknife, rho, families).intervals().tolist())
    return panel.jackknife.estimate(rho, CORRELATION, clusters=families)


def without_general_factor(panel: Panel) -> Correlations | None:
    """Residual correlations of the capability benchmarks, if there are enough of them."""
    members = panel.capability_benchmarks
    if len(members) < _FEWEST_FOR_RESIDUALS:
        return None
    a, b = np.triu_indices(len(members), 1)
    pairs = panel.rho.numbers[np.ix_(members, members)][a, b]
    values = np.full(panel.rho.values.shape, np.nan)
    batch = max(_CELLS_AT_ONCE // len(members) ** 2, 1)
    for start in range(0, 1 + panel.resamples.size, batch):
        part = slice(start, start + batch)
        matrices, known = panel.rho.matrices(members, part)
        r = pearson_equivalent(matrices)
        residuals = one_factor_residuals(r, known) if panel.recipe.fits_general_factor else principal_residuals(r)
        values[pairs, part] = residuals[:, a, b].T
    return replace(panel.rho, values=values, counted=panel.rho.counted & ~np.isnan(values[:, 0]))


def section(record: Record) -> Section:
    rows = sorted(record.rows_of(CapabilityRow), key=lambda row: -abs(row.estimate))
    own = [row for row in rows if row.benchmark in record.brought_by_user]
    safety = [row for row in rows if row.domain == "safety" and row not in own][:_MOST_PER_DOMAIN]
    others = [row for row in rows if row.domain != "safety" and row not in own]
    heading = "Other benchmarks" if safety or own else ""
    if len(others) > _MOST_PER_DOMAIN:
        others = [*others[:_MOST_TIED], *others[-_LEAST_TIED:]]
        heading = "Others, most and least tied"
    marks = [Mark(row.benchmark, row, group="Yours") for row in own]
    marks += [Mark(row.benchmark, row, group="Safety, most tied first") for row in safety]
    marks += [Mark(row.benchmark, row, group=heading) for row in others]
    section = Section(
        "How much of each score is general capability?",
        "Each benchmark's rank correlation with the common factor of the other capability benchmarks. Near 1 or -1, "
        "a model's general strength already tells you its score.",
        "A low value may be something new, or only noise. Item rows tell the two apart.",
        {"capability": forest(marks, "Correlation with general capability", domain=(-1, 1))},
        folded=[
            listed("Every benchmark", rows, declared_columns),
            saved(record, GeneralFactorRow, "The common factor"),
        ],
        evidence=[CapabilityRow.table, GeneralFactorRow.table],
    )
    return marking_reversed(section, reversed_in(record))


def methods(record: Record) -> Statements:
    rows = record.rows_of(CapabilityRow)
    if not rows:
        return
    yield Statement(
        "Each benchmark was correlated with a capability score that left it out: the capability benchmarks' standard "
        "scores, weighted by the first eigenvector of their correlations",
        works.REN,
    )
    models = record.frame_of(ModelRow).height
    has_gaps = any(row.kept and row.models < models for row in record.rows_of(BenchmarkRow))
    has_abilities = any(row.range is not None for row in rows)
    if has_gaps and has_abilities and RECIPES[record.settings_as(ValidityOptions).preset].fits_ability:
        yield Statement("If those benchmarks had empty cells, an ability fitted to the observed cells took its place")


CHECK = Check(run, [CapabilityRow, GeneralFactorRow], section, methods, figures=["capability"])
