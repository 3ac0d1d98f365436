"""Which agents have scores on too few tasks to compete? A smoke test or a stopped run may hold only the easy ones.

They are taken out of the benchmark's matrix, so that no check ranks them. Their trials stay in its tally.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

import numpy as np

from benchvalid.audits.items.suite import Benchmark, Suite, also_about
from benchvalid.audits.ranks import RankRow
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.tables import Evidence
from benchvalid.core.text import count, listing
from benchvalid.report.answers import MOST_NAMED
from benchvalid.stats.arrays import Bools, Ints, codes

FEWEST_TASKS = 0.5
"""The share of the usual run's tasks that an agent needs."""
FEWEST_TASKS_OF_A_SUBSET = 20
"""A shorter run is taken for a smoke test, unless the longest run is hardly longer."""

TOO_FEW_TASKS = Outcome(
    "too-few-tasks",
    "warning",
    "On {names}, these agents have scores on under half of the usual tasks, and are not ranked: {agents}.",
    "Run their other tasks.",
    headline="Too few tasks have a score to rank {agents}.",
    meaning="Some agents have scores on too few tasks to be ranked.",
)


def decide_enough_tasks(tasks: Ints) -> Bools:
    """From each agent's number of tasks. The usual run is the median one, of those that are no smoke tests."""
    if not tasks.any():
        return np.zeros(len(tasks), bool)
    is_smoke_test = tasks < min(FEWEST_TASKS_OF_A_SUBSET, FEWEST_TASKS * tasks.max())
    usual = np.quantile(tasks[~is_smoke_test], 0.5, method="higher")
    return np.asarray(tasks >= FEWEST_TASKS * usual)


def with_short_runs_apart(benchmark: Benchmark) -> Benchmark:
    if not benchmark.is_of_agents:
        return benchmark
    matrix = benchmark.matrix
    has_enough = decide_enough_tasks((matrix.counts > 0).sum(1))
    return replace(
        benchmark,
        matrix=matrix.of_models(list(compress(matrix.models, has_enough))),
        family=codes(benchmark.family[has_enough]),
        with_short_runs=matrix,
    )


def run(suite: Suite, _: Evidence) -> Iterator[Finding]:
    for benchmark in suite.of_agents:
        everyone = benchmark.with_short_runs or benchmark.matrix
        short = {
            agent: f"{agent} ({benchmark.stated(np.nanmean(means))} on {count(int(np.isfinite(means).sum()), 'task')})"
            for agent, means in zip(everyone.models, everyone.means(), strict=True)
            if agent not in benchmark.rows
        }
        if short:
            agents = listing(short.values(), MOST_NAMED)
            yield also_about(short, TOO_FEW_TASKS.about(benchmark.name, RankRow, agents=agents))


CHECK = Check(run)
