"""Tables that describe the grid itself, and hold what the page needs to draw it."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from benchvalid.analyses.validity.capability import Capability
from benchvalid.analyses.validity.panel import Panel
from benchvalid.analyses.validity.screening import Screening
from benchvalid.core.findings import Finding
from benchvalid.core.scores import Grid
from benchvalid.core.tables import Evidence, Row, frame
from benchvalid.core.text import count
from benchvalid.stats.arrays import Floats, mean_of_defined
from benchvalid.stats.ranks import places


def overview(grid: Grid, screening: Screening, panel: Panel, capability: Capability) -> Evidence:
    order = {panel.names[column]: place for place, column in enumerate(_clustered(panel))}
    benchmarks = []
    for label in grid.benchmarks:
        name = label.benchmark
        reason = screening.reasons.get(name)
        if label.parent and not reason:
            reason = f"is a sub-score of {label.parent}, and enters only the target test"
        benchmarks.append(
            vars(label)
            | screening.measures[name]
            | {"kept": reason is None, "reason": reason, "cluster_order": order.get(name)}
            | {"capability_correlation": capability.rows.get(name, {}).get("estimate")}
        )
    used = {model.model: weight for model, weight in zip(panel.models, panel.model_weights, strict=True)}
    models = [vars(model) | {"weight": used.get(model.model)} for model in grid.models]
    exclusions: list[Row] = [
        *(
            {"name": row["benchmark"], "kind": "benchmark", "reason": row["reason"]}
            for row in benchmarks
            if row["reason"]
        ),
        *({"name": name, "kind": "column", "reason": reason} for name, reason in grid.scores.left_out.items()),
    ]
    for model in grid.models:
        if model.model not in used:
            reason = "is named in --exclude" if model.model in screening.excluded_models else "has no score"
            exclusions.append({"name": model.model, "kind": "model", "reason": reason})
    tables = {
        "benchmarks": frame(
            benchmarks, benchmark=str, concept=str, format=str, models=int, gap=float, reliability=float,
            capability_correlation=float, kept=bool, reason=str, domain=str, higher_is_better=bool, min=float,
            max=float, parent=str, target=str, guessed=bool, cluster_order=int,
        ),
        "models": frame(models, model=str, family=str, release_date=str, guessed=bool, weight=float),
        "exclusions": frame(exclusions, name=str, kind=str, reason=str),
    }  # fmt: skip
    return Evidence(tables, list(_cautions(panel)))


def _cautions(panel: Panel) -> Iterator[Finding]:
    options, families = panel.options, count(panel.families, "model family")
    remedy = "Add models from other developers; more sizes or fine-tunes of one family add little."
    if panel.families < options.min_families:
        message = (
            f"With only {families} there are estimates, but no interval or verdict: those take {options.min_families}."
        )
        yield Finding("too-few-families", "alert", "families", message, remedy)
    elif panel.families < options.caution_families:
        message = f"The grid has only {families}, so intervals are wide and approximate."
        yield Finding("few-families", "warning", "families", message, remedy)
    if len(panel.benchmarks) < 2:
        message = f"Only {count(len(panel.benchmarks), 'benchmark')} can be audited, so none can be compared."
        yield Finding("too-few-benchmarks", "alert", "benchmarks", message, "Add benchmarks, or see the exclusions.")
    elif undefined := int((~panel.rho.counted).sum()):
        message = (
            f"{undefined:,} of {count(len(panel.rho.counted), 'pair')} share under {options.min_shared} models or "
            "have a constant score on them, and are left out of every mean."
        )
        yield Finding("undefined-pairs", "warning", "pairs", message, "Score more of the same models on both.")


def _clustered(panel: Panel) -> list[int]:
    """Benchmarks in the order of an average-linkage tree on 1 - rho."""
    if len(panel.benchmarks) < 3:
        return list(range(len(panel.benchmarks)))
    from scipy.cluster.hierarchy import leaves_list, linkage  # Slow to import, and needed only here.

    distances = 1 - np.nan_to_num(panel.rho.values[:, 0])
    return [int(leaf) for leaf in leaves_list(linkage(distances, "average", optimal_ordering=True))]


def flagged_ranks(panel: Panel, evidence: Evidence, capability: Capability) -> pl.DataFrame:
    """For each flagged benchmark, every model's rank on it beside its rank on what the flag compares it with."""
    comparisons: dict[str, dict[str, Floats]] = {}
    ranks = places(panel.values)
    shares = (ranks - 0.5) / np.maximum((~np.isnan(ranks)).sum(0), 1)

    def compare(name: str, concept: str | None) -> None:
        peers = [k for k in panel.concepts.get(concept or "", []) if panel.names[k] != name]
        own = concept == panel.benchmarks[panel.names.index(name)].concept
        if peers:
            title = f"{concept} (its label)" if own else str(concept)
            comparisons.setdefault(name, {})[title] = -mean_of_defined(shares[:, peers], axis=1)

    leaning = evidence.tables["relabel"].filter(pl.col("verdict").is_in(["mislabelled", "leans"]) | pl.col("declared"))
    for row in (
        leaning.sort("estimate", descending=True).unique("benchmark", keep="first", maintain_order=True).to_dicts()
    ):
        compare(row["benchmark"], row["concept"])
        compare(row["benchmark"], row["toward"])
    inverted = {finding.subject for finding in evidence.findings if finding.code == "inverted"}
    for label in panel.benchmarks:
        name = label.benchmark
        if name not in comparisons and (name in inverted or name in capability.flagged):
            compare(name, label.concept)
            if name in capability.scores:
                comparisons.setdefault(name, {})["general capability"] = capability.scores[name]
    rows: list[Row] = []
    for name, others in comparisons.items():
        for against, scores in others.items():
            both = np.column_stack([panel.values[:, panel.names.index(name)], scores])
            shared = np.flatnonzero(~np.isnan(both).any(1))
            for at, (rank, other) in zip(shared, places(both[shared]), strict=True):
                model = panel.models[at].model
                rows.append({"benchmark": name, "against": against, "model": model, "rank": rank, "other_rank": other})
    return frame(rows, benchmark=str, against=str, model=str, rank=float, other_rank=float)
