"""Which benchmarks rank models alike?"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import numpy as np
import polars as pl

from benchvalid.audits.validity.ability import pair_ranges
from benchvalid.audits.validity.benchmarks import BenchmarkRow, reversed_in, revise_benchmarks
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.panel import Panel, usual_domain
from benchvalid.audits.validity.reversing import marking_reversed
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Section, Table
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow, whole
from benchvalid.core.text import count
from benchvalid.report.charts import heatmap
from benchvalid.report.charts.heatmap import MOST_LABELLED, cell_names
from benchvalid.report.listings import declared_columns, in_full, listed
from benchvalid.stats.arrays import Floats
from benchvalid.stats.ranks import spearman_pairs

_FEWEST_TO_CLUSTER = 3
_FEWEST_TO_DRAW_CLUSTERS = 4
_NEIGHBOURS = 3


class PairRow(TableRow, table="pairs"):
    """How alike two benchmarks rank the models."""

    a: Annotated[str, Header("Benchmark")]
    """One benchmark."""
    b: Annotated[str, Header("Other benchmark")]
    """The other benchmark."""
    models: Annotated[int, Header("Shared models")]
    """How many models have a score on both."""
    spearman: Annotated[float | None, Header("With models weighted equally")]
    """The rank correlation with every model weighted equally."""
    estimate: Annotated[float | None, Header("Rank correlation")]
    """The rank correlation under the preset's weights, from -1 to 1."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    range: Annotated[float | None, Header("Spread of ability")] = None
    """The standard deviation of ability among the shared models, as a share of that among all models."""
    beyond_ability: Annotated[float | None, Header("Beyond overall strength")] = None
    """The correlation of what ability leaves of the two, drawn toward 0 where it rests on few models."""


_A = PairRow.column(lambda row: row.a)
_B = PairRow.column(lambda row: row.b)
_ESTIMATE = pl.col(PairRow.column(lambda row: row.estimate))

UNDEFINED_PAIRS = Outcome(
    "undefined-pairs",
    "warning",
    "{undefined:,} of {pairs} share under {fewest} models or have a constant score on them, and are left out of "
    "every mean.",
    "Score more of the same models on both.",
    prominence=Prominence.IF_ROOM,
)


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel = inquiry.panel
    evidence.put_frame(PairRow, pair_frame(panel))
    order = places_by_closeness(panel.names, panel.rho.values[:, 0])
    revise_benchmarks(evidence, lambda row: replace(row, cluster_order=order.get(row.benchmark)))
    if undefined := int((~panel.rho.counted).sum()):
        pairs = count(len(panel.rho.counted), "pair")
        yield UNDEFINED_PAIRS.about("pairs", PairRow, undefined=undefined, pairs=pairs, fewest=panel.options.min_shared)


def pair_frame(panel: Panel) -> pl.DataFrame:
    rho = panel.rho
    names = pl.Series(panel.names, dtype=pl.String)
    a, b = np.triu_indices(len(names), 1)
    unweighted = spearman_pairs(panel.values, np.ones((len(panel.models), 1)))[:, 0]
    estimate, low, high = panel.pair_intervals().T
    return PairRow(
        a=whole(names[a]),
        b=whole(names[b]),
        models=whole(rho.shared),
        spearman=whole(np.where(rho.counted, unweighted, np.nan)),
        estimate=whole(estimate),
        low=whole(low),
        high=whole(high),
        range=whole(np.where(rho.counted, pair_ranges(panel), np.nan)),
    ).by_columns()


def places_by_closeness(names: list[str], correlations: Floats) -> dict[str, int]:
    """Each benchmark's place in an average-linkage tree on 1 minus the correlations of its pairs."""
    order = list(range(len(names)))
    if len(names) >= _FEWEST_TO_CLUSTER:
        from scipy.cluster.hierarchy import leaves_list, linkage  # Slow to import, and needed only here.

        order = leaves_list(linkage(1 - np.nan_to_num(correlations), "average", optimal_ordering=True)).tolist()
    return {names[column]: place for place, column in enumerate(order)}


def nearest_pairs(record: Record) -> dict[str, list[PairRow]]:
    """By benchmark, which is `a` in each of its rows. A strong negative correlation counts: it ranks in reverse."""
    pairs = record.frame_of(PairRow).filter(_ESTIMATE.is_not_null())
    mirrored = pairs.with_columns(pl.col(_A).alias(_B), pl.col(_B).alias(_A))
    strongest_first = pl.concat([pairs, mirrored]).sort(-_ESTIMATE.abs(), _B)
    nearest = defaultdict(list)
    for row in PairRow.from_frame(strongest_first.filter(pl.int_range(pl.len()).over(_A) < _NEIGHBOURS)):
        nearest[row.a].append(row)
    return dict(nearest)


def _listing(record: Record) -> Table | None:
    strongest_first = record.frame_of(PairRow).sort(-_ESTIMATE.abs(), nulls_last=True, maintain_order=True)
    rows = PairRow.from_frame(strongest_first)
    return listed("Every pair, the strongest first", rows, declared_columns, footer=in_full(PairRow))


def sections(record: Record) -> Iterator[Section]:
    rho = correlations_in(record)
    concept = by_concept(record)
    kept = [row for row in record.rows_of(BenchmarkRow) if row.kept]
    formats = {row.benchmark: row.format for row in kept}
    key = "The symbol at the right is the answer format, and a dash marks a clearly negative cell."
    if len(kept) > MOST_LABELLED:
        key = "There are too many benchmarks to name along the edges."
    section = Section(
        "Which benchmarks rank models alike?",
        f"Each cell is a pair of benchmarks, and each frame a concept. Look for a pale stripe inside a frame, or a "
        f"dark one outside it. {key}",
        "One cell is noisy. The means above and the tests below allow for that.",
        {"benchmarks": heatmap(list(concept), rho, "Rank correlation", groups=concept, formats=formats)},
        shown=cell_names(list(concept), rho),
        folded=[_listing(record)],
        evidence=[PairRow.table],
    )
    yield marking_reversed(section, reversed_in(record))
    order = [row.benchmark for row in sorted(kept, key=lambda row: row.cluster_order or 0)]
    if len(order) >= _FEWEST_TO_DRAW_CLUSTERS:
        yield Section(
            "How do they group when the labels are ignored?",
            "The same cells, ordered so that similar benchmarks are neighbours. A dark block with one format and "
            "several concepts points to the scoring method.",
            "Clustering finds blocks in any data, so this is a lead and no test.",
            {"benchmarks-clustered": heatmap(order, rho, "Rank correlation", groups=concept, formats=formats)},
            shown=cell_names(order, rho),
        )


def correlations_in(record: Record, column: pl.Expr | str = _ESTIMATE) -> dict[tuple[str, str], float | None]:
    pairs = record.frame_of(PairRow).select(_A, _B, column)
    return {(a, b): estimate for a, b, estimate in pairs.iter_rows()}


def by_concept(record: Record) -> dict[str, str | None]:
    """The concept of each audited benchmark, with those of one concept together, in the order of `Panel.concepts`."""
    kept = [row for row in record.rows_of(BenchmarkRow) if row.kept]
    domains = defaultdict(list)
    for row in kept:
        domains[row.concept].append(row.domain)
    domain = {concept: usual_domain(each) or "unlabelled" for concept, each in domains.items()}
    kept.sort(key=lambda row: (row.concept is None, domain[row.concept], row.concept or ""))
    return {row.benchmark: row.concept for row in kept}


CHECK = Check(run, [PairRow], sections, figures=["benchmarks", "benchmarks-clustered"])
