"""Do these benchmarks measure what their labels say? After Desai et al. (2026) and Campbell and Fiske (1959)."""

from collections.abc import Mapping

from benchvalid.analyses.ranks import rank_evidence
from benchvalid.analyses.validity.capability import capability_correlations
from benchvalid.analyses.validity.concepts import convergence_and_discrimination, pairs_table
from benchvalid.analyses.validity.declared import declared_in
from benchvalid.analyses.validity.method import method_effects
from benchvalid.analyses.validity.overview import flagged_ranks, overview
from benchvalid.analyses.validity.relabel import relabelling
from benchvalid.analyses.validity.robustness import robustness
from benchvalid.analyses.validity.screens import screen
from benchvalid.analyses.validity.traits import trait_evidence
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.scores import Grid, Scores
from benchvalid.core.tables import Evidence


def audit_validity(
    grid: Grid,
    options: ValidityOptions,
    *,
    reference: Scores | None = None,
    alternatives: Mapping[str, Scores] | None = None,
) -> Evidence:
    screening = screen(grid, options, reference)
    declared = declared_in(screening.panel)
    panel = screening.kept()
    capability = capability_correlations(panel)
    evidence = overview(grid, screening, panel, capability)
    evidence.tables["pairs"] = pairs_table(panel)
    evidence.add(relabelling(panel, declared))
    evidence.add(method_effects(panel))
    evidence.add(capability)
    evidence.add(convergence_and_discrimination(panel))
    evidence.add(robustness(screening.panel, panel, screening.kept(sub_scores=True), declared, alternatives or {}))
    if screening.items:
        evidence.add(trait_evidence(panel, screening.items, list(declared.reverse_code)))
        lower = frozenset(label.benchmark for label in grid.benchmarks if not label.higher_is_better)
        kept = {name: matrix for name, matrix in screening.items.items() if name in panel.names}
        evidence.add(rank_evidence(kept, lower, options.seed))
    evidence.tables["flagged_ranks"] = flagged_ranks(panel, evidence, capability)
    evidence.add(screening)
    evidence.findings.sort(key=lambda finding: finding.code in ("relabel-leads", "no-relabel"))
    evidence.findings += grid.scores.findings
    return evidence
