"""Which model is best with the scaffold held equal?"""

from collections.abc import Iterator, Sequence

import numpy as np

from benchvalid.audits.items.scaffolds import Pairings, pairings_of, to_points
from benchvalid.audits.items.suite import Benchmark, Suite
from benchvalid.audits.ranks import DRAWS
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow, grouped
from benchvalid.core.text import Interval, count, defined, listing, stated, stated_difference
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Shown, saved
from benchvalid.stats.crossed import held_equal
from benchvalid.stats.ranks import rank_intervals
from benchvalid.stats.resample import UNBOUNDED, Estimate, Resamples

_MOST_LINES = 24
_MOST_NAMED = 3
_TIE_DIGITS = 4
"""Task scores have single precision, so points that are equal to this many decimals are tied."""


class EqualScaffoldRow(TableRow, table="equal_scaffold"):
    """One model's score and rank on one benchmark, if every model ran under the same scaffolds. Best first."""

    benchmark: str
    """The benchmark."""
    model: str
    """The model alone, without its scaffold."""
    scaffolds: int
    """Under how many scaffolds it ran beside another ranked model. 0 if it is not connected to them."""
    estimate: float | None = None
    """Its mean score over the scaffolds that ran several models, in the unit of `pairings`. Null if not connected.

    Each scaffold is weighted by its number of models. A pairing that was not run is predicted by least squares.
    """
    low: float | None = None
    """The low end of its 95% interval, which allows for other tasks and for the error of those predictions."""
    high: float | None = None
    """The high end of its 95% interval."""
    rank: float | None = None
    """The best model has rank 1, and tied models share their mean rank."""
    rank_low: float | None = None
    """The best rank in the 95% interval."""
    rank_high: float | None = None
    """The worst rank in the 95% interval."""
    behind: float | None = None
    """How much worse its score is than the leader's."""
    behind_low: float | None = None
    """The low end of that gap's 95% interval, not corrected for other comparisons."""
    behind_high: float | None = None
    """The high end of that gap's 95% interval."""


LEAD_CLEAR = Outcome(
    "model-lead-clear",
    "result",
    "With the scaffold held equal, {leader} is the best of {models} on {names}. It leads {rival} by {gap}.{caveats}",
    headline="With the scaffold held equal, {leader} is the best of {models}.",
)
LEAD_UNDECIDED = Outcome(
    "model-lead-undecided",
    "result",
    "With the scaffold held equal, first place among {models} on {names} is undecided. {leader} leads {rival} by {gap}."
    "{caveats}",
    "Run the leading models under the same scaffolds, or add tasks.",
    headline="With the scaffold held equal, first place is undecided between {leader} and {rivals}.",
)
NOT_TESTED = Outcome(
    "model-lead-not-tested",
    "info",
    "The ranking of models with the scaffold held equal was not tested on {names}: no two models share a scaffold.",
    "Run the models under one scaffold.",
)


def decide_behind(behind_low: float | None) -> bool:
    """A lead is clear if this holds of every other model, which needs no correction for their number."""
    return defined(behind_low) and behind_low > 0


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    rows: list[EqualScaffoldRow] = []
    for benchmark in suite.scored:
        pairings = pairings_of(suite, benchmark)
        if pairings is None or pairings.layout.models == 1:
            continue
        connected = _largest_group(pairings)
        if connected.layout.models == 1:
            yield NOT_TESTED.about(benchmark.name)
            continue
        ranked = _ranked(benchmark, connected, suite.options.seed)
        apart = sorted({row.model for row in pairings.rows} - {row.model for row in ranked})
        rows += [*ranked, *(EqualScaffoldRow(benchmark=benchmark.name, model=name, scaffolds=0) for name in apart)]
        yield _finding(benchmark, ranked, apart)
    if rows:
        evidence.put(EqualScaffoldRow, rows)


def _largest_group(pairings: Pairings) -> Pairings:
    """A gap between two groups of models could be all the work of their scaffolds, so only one can be ranked."""
    layout = pairings.layout
    kept = np.flatnonzero(layout.groups[layout.model] == np.bincount(layout.groups).argmax())
    rows = [pairings.rows[position] for position in kept.tolist()]
    return Pairings(rows, pairings.observed[kept], pairings.scores[kept], pairings.families)


def _ranked(benchmark: Benchmark, pairings: Pairings, seed: int) -> list[EqualScaffoldRow]:
    layout, scale = pairings.layout, benchmark.scale
    resamples = Resamples.bootstrap(int(pairings.families.max()) + 1, DRAWS, seed=seed)
    scores = held_equal(layout, pairings.scores, pairings.families, resamples, seed).round(_TIE_DIGITS)
    merits = scale.direction.sign * scores
    order = np.argsort(-merits[:, 0], kind="stable")

    bounds = UNBOUNDED
    if scale.low is not None and scale.high is not None:
        bounds = scale.low * to_points(benchmark), scale.high * to_points(benchmark)
    estimates = np.clip(resamples.intervals(scores), *bounds).tolist()
    ranks = rank_intervals(resamples, merits).tolist()
    gaps = resamples.intervals(merits[order[0]] - merits).tolist()
    scaffolds = np.bincount(layout.model, layout.is_shared[layout.scaffold])
    names = sorted({row.model for row in pairings.rows})
    return [
        EqualScaffoldRow(
            benchmark=benchmark.name,
            model=names[model],
            scaffolds=int(scaffolds[model]),
            **Estimate(*estimates[model]).fields(),
            rank=ranks[model][0],
            rank_low=ranks[model][1],
            rank_high=ranks[model][2],
            behind=gaps[model][0],
            behind_low=gaps[model][1],
            behind_high=gaps[model][2],
        )
        for model in order
    ]


def _behind(row: EqualScaffoldRow) -> Interval:
    return Interval(row.behind, row.behind_low, row.behind_high)


def _finding(benchmark: Benchmark, ranked: Sequence[EqualScaffoldRow], apart: Sequence[str]) -> Finding:
    leader, *followers = ranked
    rivals = [row for row in followers if not decide_behind(row.behind_low)]
    rival = (rivals or followers)[0]
    caveats = ""
    if seen_once := [row.model for row in (leader, rival) if row.scaffolds == 1]:
        caveats += f" For {listing(seen_once)} this rests on one shared scaffold."
    if apart:
        caveats += f" No shared scaffold connects these models to {listing(apart, _MOST_NAMED)}, left unranked."
    return (LEAD_UNDECIDED if rivals else LEAD_CLEAR).about(
        benchmark.name,
        rival,
        leader=leader.model,
        rival=rival.model,
        rivals=rival.model if len(rivals) == 1 else count(len(rivals), "other model"),
        models=count(len(ranked), "comparable model" if apart else "model"),
        gap=stated_difference(Interval.of(_behind(rival), 1 / to_points(benchmark)), benchmark.scale),
        caveats=caveats,
    )


def section(record: Record) -> Section:
    boards = grouped(record.rows_of(EqualScaffoldRow), lambda row: row.benchmark)
    lines = max(_MOST_LINES // max(len(boards), 1), 2)
    marks = [_mark(row) for rows in boards.values() for row in rows[:lines]]
    return Section(
        "Which model is best with the scaffold held equal?",
        "The leading models' mean scores over the same scaffolds, with 95% intervals. A hollow dot rests on one "
        "shared scaffold. Two scores can overlap while the gap on the same tasks is clear.",
        "A pairing that was not run is predicted as the model's effect plus the scaffold's. That flatters a model "
        "whose poor pairings were never published. A model that no shared scaffold connects to these has no rank.",
        {"equal-scaffold": forest(marks, "Score with the scaffold held equal", rules=(), digits=1)},
        folded=[saved(record, EqualScaffoldRow, "Every model with the scaffold held equal", _columns, digits=1)],
        evidence=[EqualScaffoldRow.table],
    )


def _mark(row: EqualScaffoldRow) -> Mark:
    tone = "open" if row.scaffolds == 1 else ""
    return Mark(row.model, row, count(row.scaffolds, "shared scaffold"), tone, row.benchmark)


def _columns(row: EqualScaffoldRow) -> dict[str, Shown]:
    rank = Cell("not connected", tone="open")
    if row.rank is not None:
        digits = 0 if row.rank == round(row.rank) else 1
        rank = Cell(stated(Interval(row.rank, row.rank_low, row.rank_high), digits), numeric=True)
    return {
        "Benchmark": row.benchmark,
        "Model": row.model,
        "Shared scaffolds": row.scaffolds,
        "Score": Interval.of(row),
        "Rank": rank,
        "Behind the leader": _behind(row) if row.behind_high else None,
    }


def methods(record: Record) -> Statements:
    if record.ran(EqualScaffoldRow):
        yield Statement(
            "Models were ranked by least squares with an effect for each scaffold. "
            f"The intervals come from {DRAWS:,} bootstrap draws of tasks and of the pairings' misfit"
        )


CHECK = Check(run, [EqualScaffoldRow], section, methods, figures=["equal-scaffold"])
