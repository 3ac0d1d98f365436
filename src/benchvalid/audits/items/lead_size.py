"""How many tasks or trials would decide first place among agents?"""

import math
from collections.abc import Iterator
from typing import Annotated

from benchvalid.audits.items.suite import Benchmark, Suite
from benchvalid.audits.ranks import RankRow, Standing, Units
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow, grouped
from benchvalid.core.text import Interval, count, defined, stated_difference
from benchvalid.report.listings import Shown, declared_columns, saved
from benchvalid.stats.paired import paired_gap
from benchvalid.stats.sample_size import needs_of, trial_variance


class LeadSizeRow(TableRow, table="lead_size"):
    """What would decide an agent's lead on one benchmark four times in five, if the gap is as large as it looks."""

    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    leader: Annotated[str, Header("Leader")]
    """The agent with the best score."""
    rival: Annotated[str, Header("Rival")]
    """The best agent that is within noise of it."""
    gap: Annotated[float, Header("Gap")]
    """The leader's gain on the tasks that both ran, in the benchmark's own unit."""
    tasks: Annotated[int, Header("Tasks")]
    """How many tasks both ran."""
    trials: Annotated[float, Header("Trials of each", 1)]
    """The mean number of scored trials of each."""
    from_trials: Annotated[float | None, Header("Share of noise from trials", percent=True)]
    """The share of the gap's variance that lies between trials. The rest lies between tasks.

    Null unless both agents repeated most tasks, with scores of 0 and 1. The two columns of trials are then null too.
    """
    tasks_needed: Annotated[int | None, Header("Tasks needed")]
    """With as many trials of each as now. Null if the two are tied."""
    trials_needed: Annotated[int | None, Header("Or trials")]
    """Of each task, with no new task. Null if no number would do, because the gap differs too much between tasks."""
    trials_for_these_tasks: Annotated[int | None, Header("Trials, for these tasks alone")]
    """Of each task, to decide which agent is better on these very tasks, with no claim about others like them."""


_BY_TASKS = (
    "On {names}, {row.leader} leads {row.rival} by {gap}. To decide that would take about {row.tasks_needed:,} tasks, "
    "where there are {row.tasks:,}"
)
_THESE_TASKS = " About {these} of each would decide it for these very tasks alone."
_IN_SHORT = "Deciding the lead of {gap} would take about {row.tasks_needed:,} tasks"
_IF_REAL = "These numbers suppose that the gap is as large as it looks, and a leader's gap tends to look too large."
TASKS_OR_TRIALS = Outcome(
    "lead-needs",
    "result",
    _BY_TASKS + ", or else {row.trials_needed:,} trials of each, where there are {trials}." + _THESE_TASKS,
    _IF_REAL,
    headline=_IN_SHORT + ", or {row.trials_needed:,} trials of each.",
)
ONLY_TASKS = Outcome(
    "lead-needs",
    "result",
    _BY_TASKS + ". More trials alone would never do, because the gap differs too much between tasks." + _THESE_TASKS,
    _IF_REAL,
    headline=_IN_SHORT + "; more trials alone would never do.",
)
TRIALS_UNKNOWN = Outcome(
    "lead-needs",
    "result",
    _BY_TASKS + ". Whether more trials would do was not tested: that needs several passes or fails of each task.",
    _IF_REAL,
    headline=_IN_SHORT + ".",
)
TIED = Outcome(
    "lead-needs",
    "result",
    "{row.leader} has no lead over {row.rival} on the tasks of {names} that both ran, so no number of tasks or trials "
    "can be named that would part them.",
    headline="The two leaders are tied.",
)


def decide(tasks_needed: int | None, trials_needed: int | None, *, has_repeats: bool) -> Outcome:
    if tasks_needed is None:
        return TIED
    if not has_repeats:
        return TRIALS_UNKNOWN
    return ONLY_TASKS if trials_needed is None else TASKS_OR_TRIALS


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    """It reads the ranks, so it must stand after their check."""
    if not suite.of_agents:
        return
    boards = grouped(evidence.rows_of(RankRow), lambda row: row.benchmark)
    rows = []
    for benchmark in suite.of_agents:
        board = boards.get(benchmark.name, [])
        rivals = [row for row in board if row.standing is Standing.WITHIN_NOISE]
        if not rivals:
            continue
        row = _row(benchmark, board[0], rivals[0])
        rows.append(row)
        yield decide(row.tasks_needed, row.trials_needed, has_repeats=defined(row.from_trials)).about(
            benchmark.name,
            LeadSizeRow,
            row=row,
            gap=stated_difference(Interval(row.gap), benchmark.scale),
            trials=f"{round(row.trials, 1):g}",
            these=count(row.trials_for_these_tasks or 0, "trial"),
        )
    if rows:
        evidence.put(LeadSizeRow, rows)


def _row(benchmark: Benchmark, leader: RankRow, rival: RankRow) -> LeadSizeRow:
    matrix, both = benchmark.matrix, [benchmark.rows[leader.model], benchmark.rows[rival.model]]
    shared = (matrix.counts[both] > 0).all(0)
    successes, counts = matrix.totals[both][:, shared].astype(float), matrix.counts[both][:, shared].astype(float)
    first, second = benchmark.means[both]
    variance = paired_gap(first, second, matrix.families, width=benchmark.scale.width).error ** 2
    from_trials = sum(map(trial_variance, successes, counts)) if matrix.binary else math.nan
    gap = max(rival.behind or 0, 0)
    needs = needs_of(gap, variance, from_trials)
    tasks, trials = int(shared.sum()), float(counts.mean())
    return LeadSizeRow(
        benchmark=benchmark.name,
        leader=leader.model,
        rival=rival.model,
        gap=gap,
        tasks=tasks,
        trials=trials,
        from_trials=min(from_trials / variance, 1) if variance else None,
        # What there is today did not decide it, so more is needed.
        tasks_needed=_rounded_up(needs.tasks * tasks, at_least=tasks + 1),
        trials_needed=_rounded_up(needs.trials * trials, at_least=trials + 1),
        trials_for_these_tasks=_rounded_up(needs.trials_for_these_tasks * trials, at_least=1),
    )


def _rounded_up(needed: float, at_least: float) -> int | None:
    """To two digits, since it is rough."""
    if not math.isfinite(needed):
        return None
    whole = math.ceil(max(needed, at_least))
    step: int = 10 ** max(len(str(whole)) - 2, 0)
    return math.ceil(whole / step) * step


def section(record: Record) -> Section:
    units = Units(record)

    def columns(row: LeadSizeRow) -> dict[str, Shown]:
        return declared_columns(row) | {"Gap": units.gap(row.benchmark, row.gap)}

    return Section(
        "How many tasks or trials would decide first place?",
        "More trials shrink only the noise that lies between the trials of one task. What lies between tasks shrinks "
        "only with more tasks. Each number would show the gap four times in five.",
        _IF_REAL,
        shown=saved(record, LeadSizeRow, "What the lead would need", columns),
        evidence=[LeadSizeRow.table],
    )


CHECK = Check(run, [LeadSizeRow], section)
