"""What do the flagged benchmarks follow? Each model's rank on one, beside its rank on the comparison."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from benchvalid.audits.validity import inversions, relabel
from benchvalid.audits.validity.benchmarks import BenchmarkRow
from benchvalid.audits.validity.capability import capability_of
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.panel import Panel
from benchvalid.audits.validity.relabel import RelabelRow, strongest_by_benchmark
from benchvalid.core.check import Check
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.report.charts import rank_scatter
from benchvalid.stats.arrays import Floats, mean_of_defined
from benchvalid.stats.ranks import places


class FlaggedRankRow(TableRow, table="flagged_ranks"):
    """A model's rank on a flagged benchmark, beside its rank on what the flag compares the benchmark with."""

    benchmark: str
    """The flagged benchmark."""
    against: str
    """A concept or general capability, in words."""
    model: str
    """The model."""
    rank: float
    """Its rank on the benchmark, where 1 is the best."""
    other_rank: float
    """Its rank on the comparison, where 1 is the best."""


def run(inquiry: Inquiry, evidence: Evidence) -> None:
    panel = inquiry.panel
    rows = []
    for name, comparisons in _comparisons(panel, evidence).items():
        for against, scores in comparisons.items():
            both = np.column_stack([panel.values[:, panel.names.index(name)], scores])
            shared = np.flatnonzero(~np.isnan(both).any(1))
            for row, (rank, other_rank) in zip(shared, places(both[shared]), strict=True):
                model = panel.models[row].model
                rows.append(
                    FlaggedRankRow(benchmark=name, against=against, model=model, rank=rank, other_rank=other_rank)
                )
    evidence.put(FlaggedRankRow, rows)


def _comparisons(panel: Panel, evidence: Evidence) -> dict[str, dict[str, Floats]]:
    """By flagged benchmark and then by title, the scores to compare it with."""
    ranks = places(panel.values)
    # Benchmarks differ in how many models they rank, so ranks are averaged as shares.
    standing = -(ranks - 0.5) / np.maximum((~np.isnan(ranks)).sum(0), 1)

    suspects = strongest_by_benchmark(row for row in evidence.rows_of(RelabelRow) if row.flagged or row.declared)
    comparisons = {
        row.benchmark: _concept_scores(panel, standing, row.benchmark, [row.concept, row.toward]) for row in suspects
    }
    capability = capability_of(panel)
    tracking = {name for name, row in capability.rows.items() if row.tracks_capability}
    for row in evidence.rows_of(BenchmarkRow):
        name = row.benchmark
        if name in comparisons or not (name in tracking or row.inverted_against):
            continue
        comparisons[name] = _concept_scores(panel, standing, name, filter(None, [row.concept]))
        if name in capability.scores:
            comparisons[name]["general capability"] = capability.scores[name]
    return comparisons


def _concept_scores(panel: Panel, standing: Floats, benchmark: str, concepts: Iterable[str]) -> dict[str, Floats]:
    """By title, each model's mean standing on a concept's benchmarks other than this one."""
    column = panel.names.index(benchmark)
    scores = {}
    for concept in concepts:
        others = [other for other in panel.concepts[concept] if other != column]
        # Summed in the order of their names, so that rounding breaks the same ties in any order of the input.
        others.sort(key=lambda other: panel.names[other])
        title = f"{concept} (its label)" if concept == panel.benchmarks[column].concept else concept
        if others:
            scores[title] = mean_of_defined(standing[:, others], axis=1)
    return scores


def section(record: Record) -> Section:
    points = defaultdict(list)
    for row in record.rows_of(FlaggedRankRow):
        points[row.benchmark, row.against].append((row.other_rank, row.rank))
    return Section(
        "What do the flagged benchmarks follow?",
        "Each dot is a model, with the best at the top right. The nearer the dots lie to a diagonal, the more the "
        "flagged benchmark repeats the ranking named below it.",
        "Models of one model family sit close together, so the dots are fewer than they look.",
        {
            f"ranks-{number}": rank_scatter(name, dots, f"Rank on {against}", "Rank on this benchmark")
            for number, ((name, against), dots) in enumerate(points.items(), 1)
        },
        evidence=[FlaggedRankRow.table],
    )


CHECK = Check(run, [FlaggedRankRow], section, figures=["ranks-#"], after=[relabel.CHECK, inversions.CHECK])
