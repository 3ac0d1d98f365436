"""Does any model look broken or leaked?"""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np

from benchvalid.audits.items.suite import Benchmark, Suite, also_about
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.scores import Grid
from benchvalid.core.tables import Evidence, Header, TableRow, grouped
from benchvalid.core.text import count, listing
from benchvalid.core.vocabulary import Decision
from benchvalid.core.works import Statement, Statements
from benchvalid.report.listings import declared_columns, listed
from benchvalid.stats.arrays import Floats
from benchvalid.stats.item_fit import far_above

FEWEST_ITEMS_FOR_ALL_ZERO = 10
FEWEST_PASSES_OF_THE_NEXT_WEAKEST = 5
"""An agent that could expect this many passes gets none less than once in a hundred times."""
SMALLEST_LEAK = 0.1
"""How far a share must lie above its prediction to matter."""


class ModelFlag(Decision):
    """A reason to doubt one model's score."""

    ALL_ZERO = "all-zero"
    FAR_ABOVE = "far-above"


class ModelFlagRow(TableRow, table="model_flags"):
    """One score that looks broken or leaked."""

    model: Annotated[str, Header("Model")]
    """The model."""
    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    flag: Annotated[ModelFlag, Header("Flag")]
    """Either every item is 0, or the score is far above what the model's other benchmarks predict."""
    score: Annotated[float, Header("Score", percent=True)]
    """The model's score, in the benchmark's own unit."""
    predicted: Annotated[float | None, Header("Predicted from its other scores", percent=True)]
    """The score that its other benchmarks predict, from 0 to 1. Null for `all-zero`."""


ALL_ZERO = Outcome(
    "all-zero",
    "alert",
    "On {names}, every item is 0 for {amount}: {models}.",
    "Read their replies: a broken run or parser is likelier than no ability at all.",
)
FAR_ABOVE = Outcome(
    "far-above",
    "alert",
    "On {names}, the score is far above what other benchmarks predict for {models}.",
    "That is a leak or a specialist; fresh items tell the two apart.",
)
NEVER_PASSES = Outcome(
    "all-zero",
    "alert",
    "On {names}, every trial fails for {amount}: {models}.",
    "Read their trials: a broken run is likelier than no ability at all. Name an agent that does nothing with --idle.",
)
NO_LEAK_CHECK = Outcome(
    "not-run",
    "info",
    "Leaks were not tested: that needs 10 models that share three capability benchmarks scored from 0 to 1.",
    "Add the models' other scores.",
)


def decide_all_zero(items: int, nonzero_items: int, *, higher_is_better: bool) -> bool:
    """Where lower is better, zero throughout is a perfect score."""
    return higher_is_better and nonzero_items == 0 and items >= FEWEST_ITEMS_FOR_ALL_ZERO


def decide_may_be_weak(passes_of_next_weakest: int | None) -> bool:
    """Tasks cannot be guessed, so an honest agent may pass none. None stands for no agent with any pass."""
    return passes_of_next_weakest is not None and passes_of_next_weakest < FEWEST_PASSES_OF_THE_NEXT_WEAKEST


def decide_far_above(gain: float, excess: float) -> bool:
    """`gain` is the score minus its prediction. `excess` is how far that goes past the limit of chance."""
    return excess > 0 and gain > SMALLEST_LEAK


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    if suite.grid is None:
        return
    rows = [row for benchmark in suite.scored for row in _all_zero(benchmark)]
    leaks = _leaks(suite.grid, suite.of_agents)
    rows += leaks or []
    evidence.put(ModelFlagRow, rows)
    of_agents = {benchmark.name for benchmark in suite.of_agents}
    for name, of_benchmark in grouped(rows, lambda row: row.benchmark).items():
        yield from _findings(name, of_benchmark, of_agents=name in of_agents)
    if leaks is None:
        yield NO_LEAK_CHECK.about("leak check")


def _all_zero(benchmark: Benchmark) -> Iterator[ModelFlagRow]:
    items = (benchmark.matrix.counts > 0).sum(1)
    nonzero_items = (np.abs(benchmark.means) > 0).sum(1)
    if benchmark.is_of_agents and decide_may_be_weak(min(nonzero_items[nonzero_items > 0], default=None)):
        return
    for row, model in enumerate(benchmark.matrix.models):
        if decide_all_zero(items[row], nonzero_items[row], higher_is_better=benchmark.scale.higher_is_better):
            yield ModelFlagRow(model=model, benchmark=benchmark.name, flag=ModelFlag.ALL_ZERO, score=0, predicted=None)


def _leaks(grid: Grid, of_agents: Sequence[Benchmark]) -> list[ModelFlagRow] | None:
    """Scores far above their prediction, the least likely first. None if no score could be predicted."""
    # A zero is more often a broken run than an ability, so it predicts nothing.
    values = np.where(grid.scores.values == 0, np.nan, grid.scores.values)
    for benchmark in of_agents:
        competes = np.isin(grid.scores.models, benchmark.matrix.models)
        values[~competes, grid.scores.benchmarks.index(benchmark.name)] = np.nan
    columns = _capability_shares(grid, values)
    scores = values[:, columns]
    predicted, excess = far_above(scores)
    if np.isnan(predicted).all():
        return None
    gain = scores - predicted
    predicted_cells = [(int(row), int(column)) for row, column in np.argwhere(~np.isnan(predicted))]
    cells = [cell for cell in predicted_cells if decide_far_above(gain[cell], excess[cell])]
    return [
        ModelFlagRow(
            model=grid.scores.models[row],
            benchmark=grid.scores.benchmarks[columns[column]],
            flag=ModelFlag.FAR_ABOVE,
            score=scores[row, column],
            predicted=predicted[row, column],
        )
        for row, column in sorted(cells, key=lambda cell: -excess[cell])
    ]


def _capability_shares(grid: Grid, values: Floats) -> list[int]:
    """The columns that can predict one another: shares that vary, and that rise with ability."""
    columns = []
    for column, label in enumerate(grid.benchmarks):
        scale = grid.scale_of(label)
        rises_with_ability = scale.higher_is_better and label.domain != "safety"
        varies = np.fmin.reduce(values[:, column]) < np.fmax.reduce(values[:, column])
        if scale.is_share and rises_with_ability and varies:
            columns.append(column)
    return columns


def _findings(benchmark: str, rows: Sequence[ModelFlagRow], *, of_agents: bool) -> Iterator[Finding]:
    broken = [row.model for row in rows if row.flag is ModelFlag.ALL_ZERO]
    if broken:
        outcome, noun = (NEVER_PASSES, "agent") if of_agents else (ALL_ZERO, "model")
        finding = outcome.about(benchmark, ModelFlagRow, amount=count(len(broken), noun), models=listing(broken, 3))
        yield also_about(broken, finding)
    leaks = [row for row in rows if row.flag is ModelFlag.FAR_ABOVE]
    if leaks:
        models = listing((f"{row.model} ({row.score:.0%}, not {row.predicted:.0%})" for row in leaks), 3)
        yield also_about((row.model for row in leaks), FAR_ABOVE.about(benchmark, leaks[0], models=models))


def section(record: Record) -> Section:
    flagged = record.rows_of(ModelFlagRow)
    return Section(
        "Does any model look broken or leaked?",
        "A model is flagged when it scores 0 on every item, or far above what its other benchmarks predict.",
        "A specialist looks like a leak, and a leak into every benchmark looks like skill.",
        folded=[listed(f"Flagged scores ({len(flagged):,})", flagged, declared_columns)],
        evidence=[ModelFlagRow.table],
    )


def methods(record: Record) -> Statements:
    if record.ran(ModelFlagRow):
        yield Statement("Scores far above a model's other results were found by robust regression")


CHECK = Check(run, [ModelFlagRow], section, methods)
