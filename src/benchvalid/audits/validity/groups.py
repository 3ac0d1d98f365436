"""Which benchmarks go together once general ability is removed? A map of all, and groups of those without a label."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import numpy as np
import polars as pl

from benchvalid.audits.validity import pairs
from benchvalid.audits.validity.benchmarks import BenchmarkRow, revise_benchmarks
from benchvalid.audits.validity.beyond import SMALLEST_SHARE, Beyond, beyond_ability
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.pairs import PairRow
from benchvalid.audits.validity.panel import Panel
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import listing, percent
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import heatmap
from benchvalid.report.charts.heatmap import cell_names
from benchvalid.report.listings import saved
from benchvalid.stats.following import halves, pulled, tried_groups, with_each_other
from benchvalid.stats.resample import Estimate

HOLDS_BELOW = 0.01
"""A group's corrected p-value. It is strict because half of the families are few, and their jackknife is then rough."""
_DARKEST = 0.6
_BEYOND_ABILITY = PairRow.column(lambda row: row.beyond_ability)


class GroupRow(TableRow, table="groups"):
    """Benchmarks without a label that go together in half of the model families, and again in the other half."""

    benchmarks: Annotated[tuple[str, ...], Header("Benchmarks")]
    """Its members."""
    estimate: Annotated[float | None, Header("Shared beyond overall strength", percent=True)]
    """The share of the variance that ability leaves which they have in common, on the model families left out."""
    low: float | None
    """Its one-sided 95% lower bound."""
    high: float | None
    """Its one-sided 95% upper bound."""
    p_holm: Annotated[float | None, Header("Corrected p-value")]
    """The one-sided p-value for the share being above 0, after Holm's correction over the groups tried."""
    families: Annotated[int, Header("Model families")]
    """How many of the model families left out it rests on."""


SUGGESTED_GROUP = Outcome(
    "suggested-group",
    "result",
    "{members} go together beyond overall strength. On model families that had no part in finding the group, they "
    "share {share} of the remaining variance.",
    "If their items have something in common, give them one label with --benchmarks.",
)


def decide_group_holds(share: Estimate, p_holm: float) -> bool:
    return p_holm < HOLDS_BELOW and share.low > 0 and share.estimate >= SMALLEST_SHARE


def group_rows(panel: Panel, beyond: Beyond) -> list[GroupRow]:
    """No benchmark is in two groups: the clearer one keeps it."""
    unlabelled = np.flatnonzero(beyond.fit.fitted & [label.concept is None for label in panel.benchmarks])
    if len(unlabelled) < 2:
        return []
    rows: list[GroupRow] = []
    both = halves(beyond.fit, panel.family)
    for members, share in tried_groups(both, beyond.shared, unlabelled):
        names = tuple(panel.names[column] for column in members)
        is_new = all(set(names).isdisjoint(row.benchmarks) for row in rows)
        if is_new and decide_group_holds(share.value, share.p):
            rows.append(GroupRow(benchmarks=names, **share.value.fields(), p_holm=share.p, families=share.families))
    return rows


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel = inquiry.panel
    beyond = beyond_ability(panel)
    if beyond is None:
        return
    closeness = pulled(with_each_other(beyond.residuals, beyond.fewest_families))[np.triu_indices(len(panel.names), 1)]
    column = pl.Series(_BEYOND_ABILITY, closeness, nan_to_null=True)
    evidence.put_frame(PairRow, evidence.tables[PairRow.table].with_columns(column))
    order = pairs.places_by_closeness(panel.names, closeness)
    revise_benchmarks(evidence, lambda row: replace(row, map_order=order.get(row.benchmark)))

    rows = group_rows(panel, beyond)
    evidence.put(GroupRow, rows)
    for row in rows:
        yield SUGGESTED_GROUP.about(row.benchmarks, row, members=listing(row.benchmarks), share=percent(row))


def section(record: Record) -> Section | None:
    if not record.has(GroupRow):
        return None
    cells = pairs.correlations_in(record, _BEYOND_ABILITY)
    compared = {name for pair, value in cells.items() if value is not None for name in pair}
    frame_of = pairs.by_concept(record)
    for number, group in enumerate(record.rows_of(GroupRow), 1):
        frame_of |= dict.fromkeys(group.benchmarks, f"suggested group {number}")
    frames = sorted(dict.fromkeys(frame_of.values()), key=lambda frame: frame is None)
    rows = [row for row in record.rows_of(BenchmarkRow) if row.benchmark in compared]
    rows.sort(key=lambda row: (frames.index(frame_of[row.benchmark]), row.map_order or 0))
    names = [row.benchmark for row in rows]
    legend = "Correlation beyond overall strength"
    return Section(
        "What does the map look like without overall strength?",
        "A cell is blue if a model that does better than expected on one of its two benchmarks tends to on the "
        "other. Each frame is a concept: blue inside it points to a skill of its own, and a blue stripe outside it to "
        "another label. A dash marks a negative cell, and a blank one has too few models.",
        "One cell is noisy, so each is drawn paler the fewer models it rests on. Editions of one benchmark agree for "
        "reasons that say nothing of a concept.",
        {"map": heatmap(names, cells, legend, extent=_DARKEST, groups=frame_of)},
        shown=cell_names(names, cells),
        folded=[saved(record, GroupRow, "Suggested groups")],
        evidence=[GroupRow.table],
    )


def methods(record: Record) -> Statements:
    if record.ran(GroupRow):
        yield Statement(
            "Unlabelled benchmarks were clustered by their residual correlations in half of the model families, and "
            "a group was reported only if it shared variance in the other half, at 1% under Holm's correction",
            works.HOLM,
        )


CHECK = Check(run, [GroupRow], section, methods, figures=["map"], after=[pairs.CHECK])
