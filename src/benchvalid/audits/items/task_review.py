"""Which tasks of an agent benchmark should a person read first? A reading list, which raises no flag.

The rule was fixed before it was scored against any list of broken tasks. Such lists are too short to tune it on.

1. Flagged tasks come first: those that an idle agent passes or the reference solution fails, then those that error.
2. The others go by the sum of two things. One is the mean of two percentiles among the benchmark's tasks: of a low
   correlation with the other tasks, and of failure among the best quarter of agents. The other is the share of trials
   lost. An undefined correlation counts as 0, and with fewer than five agents failure stands alone.
3. Tasks on which no trial fell short come last. Of two tasks that tie, the one that flips more comes first.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from benchvalid.audits.items import controls, errors, review
from benchvalid.audits.items.flags import ItemFlag, ItemRow, at_item
from benchvalid.audits.items.review import ReviewRow
from benchvalid.audits.items.suite import Benchmark, Suite
from benchvalid.audits.items.votes import ReviewBasis, stronger_scores
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, whole
from benchvalid.core.text import count, listing, number
from benchvalid.core.works import Statement, Statements
from benchvalid.report.answers import MOST_NAMED
from benchvalid.report.listings import MOST_SHOWN, Shown, in_full, in_percent, listed
from benchvalid.stats.arrays import Floats, mean_of_defined, ratio
from benchvalid.stats.item_fit import discrimination
from benchvalid.stats.ranks import places

FEWEST_AGENTS_TO_CORRELATE = 5
BEST_SHARE = 0.25
NO_BETTER = 0.1
"""Up to this correlation with the other tasks, stronger agents are said to do no better."""
LITTLE_BETTER = 0.3
OFTEN = 0.5
"""From this share, failing or flipping is given as a reason."""
_TIE_DIGITS = 6
_FIRST_FLAGS = (ItemFlag.IDLE_PASSES, ItemFlag.ORACLE_FAILS, ItemFlag.ERRORS)

WEAK_TESTS = "Scores cannot reveal tests that are too weak, since such a task only looks easy."
READ_FIRST = Outcome(
    "task-review",
    "result",
    "Read these tasks of {names} {when}: {tasks}.{unsolved}",
    f"tables/review.csv has every task in order, with its reasons. {WEAK_TESTS}",
    headline="Read these tasks {when}: {tasks}.{unsolved}",
)


def decide_priority(low_correlation: float, failure: float, errored: float, agents: int) -> float:
    """The highest is read first. The first two are percentiles from 0 to 1, and the third is a share of trials."""
    by_scores = (low_correlation + failure) / 2 if agents >= FEWEST_AGENTS_TO_CORRELATE else failure
    return by_scores + errored


def decide_best_agents(agents: int) -> int:
    return math.ceil(agents * BEST_SHARE)


def decide_gain_of_stronger(correlation: float) -> str | None:
    """In words, if it is small enough to be a reason."""
    if correlation <= NO_BETTER:
        return "no better"
    return "little better" if correlation <= LITTLE_BETTER else None


def decide_often(share: float) -> bool:
    return share >= OFTEN


class _Signs:
    """What the scores say of each task of one benchmark."""

    def __init__(self, benchmark: Benchmark) -> None:
        self.benchmark = benchmark
        self.agents = len(benchmark.matrix.models)
        sign = benchmark.scale.direction.sign
        merit = sign * benchmark.means.astype(float)

        self.correlation = np.full(len(benchmark.matrix.items), np.nan)
        if self.agents >= FEWEST_AGENTS_TO_CORRELATE:
            self.correlation = discrimination(benchmark.means, np.arange(self.agents)).correlation
        overall = (sign * benchmark.scores).round(_TIE_DIGITS)
        self.is_best = overall >= np.sort(overall)[-decide_best_agents(self.agents)]
        of_best = mean_of_defined(merit[self.is_best])
        # Where none of the best agents ran a task, the others speak for them.
        self.merit_of_best = np.where(np.isnan(of_best), mean_of_defined(merit), of_best)
        self.errored = np.nan_to_num(benchmark.tally.errored)
        self.flaky = _flaky(benchmark)
        never_scored = benchmark.tally.finished.any(0) & ~benchmark.tally.totals.any(0)
        self.is_unsolved = np.asarray(never_scored & benchmark.scale.higher_is_better)
        top = 1 if benchmark.is_right_or_wrong else np.nanmax(merit)
        self.fell_short = (merit < top).any(0) | (self.errored > 0)

    def order(self) -> list[int]:
        """The tasks' positions, from the first to read."""
        low_correlation = _percentiles_of_low(np.nan_to_num(self.correlation))
        failure = _percentiles_of_low(np.nan_to_num(self.merit_of_best, nan=-np.inf))
        priorities = [
            round(decide_priority(*signs, self.agents), _TIE_DIGITS)
            for signs in zip(low_correlation, failure, self.errored, strict=True)
        ]
        flaky = np.nan_to_num(self.flaky)
        return sorted(
            range(len(priorities)),
            key=lambda position: (
                [flag not in self.benchmark.flagged.get(position, {}) for flag in _FIRST_FLAGS],
                not self.fell_short[position],
                -priorities[position],
                -flaky[position],
            ),
        )

    def reasons(self, position: int) -> list[str]:
        """The gravest comes first."""
        benchmark = self.benchmark
        flags = benchmark.flagged.get(position, {})
        reasons = [reason.words for flag in _FIRST_FLAGS for reason in flags.get(flag, ())]
        if errors.decide_stands_out(self.errored[position], usual=0) and ItemFlag.ERRORS not in flags:
            reasons.append(errors.lost_trials(benchmark, position).words)
        reasons += self._by_scores(position)
        if decide_often(self.flaky[position]):
            for_whom = f" for {self.flaky[position]:.0%} of agents" if self.agents > 1 else ""
            reasons.append(f"it flips between trials{for_whom}")
        return reasons

    def _by_scores(self, position: int) -> Iterator[str]:
        benchmark = self.benchmark
        trials = int(benchmark.tally.finished[:, position].sum())
        if not trials:
            return
        if self.is_unsolved[position]:
            yield f"nobody solves it in {count(trials, 'trial')}"
            return
        if gain := decide_gain_of_stronger(self.correlation[position]):
            yield f"stronger agents do {gain}, with a correlation of {number(self.correlation[position])}"
        failed = 1 - self.merit_of_best[position]
        if benchmark.is_right_or_wrong and decide_often(failed):
            whose = "the best agents'" if self.agents > 1 else "its"
            yield f"{failed:.0%} of {whose} trials fail"


def _percentiles_of_low(values: Floats) -> Floats:
    """Near 1 for the lowest value, and near 0 for the highest."""
    return np.asarray((places(values.round(_TIE_DIGITS)[:, None])[:, 0] - 0.5) / len(values))


def _flaky(benchmark: Benchmark) -> Floats:
    """Of each task, among the agents that finished it twice or more, the share that both passed and failed."""
    tally = benchmark.tally
    repeated = (tally.finished > 1) & benchmark.matrix.binary
    flips = repeated & (tally.totals > 0) & (tally.totals < tally.finished)
    return ratio(flips.sum(0), repeated.sum(0))


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    rows = []
    for benchmark in suite.scored:
        if benchmark.is_of_agents:
            signs = _Signs(benchmark)
            order = signs.order()
            rows += _review(benchmark, signs, order)
            yield from _finding(benchmark, signs, order)
        elif (benchmark.matrix.counts > 1).any():
            benchmark.columns = replace(benchmark.columns, flaky=whole(_flaky(benchmark)))
    if rows:
        evidence.put(ReviewRow, [*evidence.rows_of(ReviewRow), *rows])


def _review(benchmark: Benchmark, signs: _Signs, order: list[int]) -> list[ReviewRow]:
    benchmark.columns = replace(
        benchmark.columns,
        review=whole(np.argsort(order) + 1),
        discrimination=whole(signs.correlation),
        flaky=whole(signs.flaky),
    )
    of_stronger = stronger_scores(benchmark)
    rows = []
    for place, position in enumerate(order, 1):
        task = benchmark.matrix.items[position]
        row = ReviewRow(
            benchmark=benchmark.name,
            review=place,
            item=task,
            basis=ReviewBasis.TRIALS,
            key=None,
            proposed_key=None,
            rival=None,
            key_vote=None,
            rival_vote=None,
            stronger_score=of_stronger[position],
            models=int(benchmark.models_per_item[position]),
            question=benchmark.text[task].question if task in benchmark.text else None,
            options=None,
            reason="; ".join(signs.reasons(position)),
        )
        rows.append(row)
    return rows


def _finding(benchmark: Benchmark, signs: _Signs, order: list[int]) -> Iterator[Finding]:
    """The tasks that come first by a flag have findings of their own."""
    unflagged = [position for position in order if benchmark.flagged.get(position, {}).keys().isdisjoint(_FIRST_FLAGS)]
    first = list(islice(filter(signs.reasons, unflagged), MOST_NAMED))
    if first:
        names = [benchmark.matrix.items[position] for position in first]
        names[0] += f" ({signs.reasons(first[0])[0]})"
        when = "first" if unflagged == order else "next"
        unsolved = ""
        if amount := int(signs.is_unsolved.sum()):
            unsolved = (
                f" In all, {amount:,} of {count(len(order), 'task')} {'was' if amount == 1 else 'were'} never solved."
            )
        finding = READ_FIRST.about(benchmark.name, ReviewRow, tasks=listing(names), when=when, unsolved=unsolved)
        yield at_item(finding, benchmark.matrix.items[first[0]])


def _stored(record: Record) -> list[ReviewRow]:
    return [row for row in record.rows_of(ReviewRow) if row.basis is ReviewBasis.TRIALS]


def section(record: Record) -> Section | None:
    # The benchmarks take turns, so that the first of each is in view.
    rows = sorted(_stored(record), key=lambda row: row.review)
    if not rows:
        return None
    tasks = {(row.benchmark, row.item): row for row in record.rows_of(ItemRow)}

    def columns(row: ReviewRow) -> dict[str, Shown]:
        task = tasks[row.benchmark, row.item]
        return {
            "Order": row.review,
            "Benchmark": row.benchmark,
            "Task, and why": Cell(row.item, note=row.reason or "nothing stands out", prose=True),
            "Mean score": task.mean,
            "Correlation": task.discrimination,
            "Lost": in_percent(task.errored),
            "Flips": in_percent(task.flaky),
        }

    return Section(
        "Which tasks should be read first?",
        "Tasks that an idle agent passes, that the reference solution fails, or that error come first. The others go "
        "by how little stronger agents gain on them, how often the best quarter of agents fail, and the share of "
        "trials lost. 'Flips' is the share of agents that both pass and fail.",
        f"This is a reading list, and many tasks near its top are only hard. {WEAK_TESTS}",
        shown=listed("", rows[:MOST_SHOWN], columns),
        folded=[listed("Every task", rows, columns, footer=in_full(ReviewRow))] if len(rows) > MOST_SHOWN else [],
        evidence=[ReviewRow.table],
    )


def methods(record: Record) -> Statements:
    if _stored(record):
        yield Statement(
            "Tasks were ordered for review by a low correlation with the other tasks, failure among the best quarter "
            "of agents, and the share of trials lost"
        )


CHECK = Check(run, [ReviewRow], section, methods, after=[controls.CHECK, errors.CHECK, review.CHECK])
