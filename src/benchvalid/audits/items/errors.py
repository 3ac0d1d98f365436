"""Which trials did the harness lose, which tasks lose unusually many, and does the leader depend on them?"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from benchvalid.audits.items.flags import Cause, ItemFlag, ItemRow, Reason, SummaryRow, at_item, nouns_of
from benchvalid.audits.items.short_runs import decide_enough_tasks
from benchvalid.audits.items.suite import Benchmark, Suite, also_about
from benchvalid.audits.items.tally import IS_LOST, Tally
from benchvalid.audits.ranks import Units, comparable_scores
from benchvalid.core.agents import Fault
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.scores import Grid
from benchvalid.core.tables import Evidence, TableRow, whole
from benchvalid.core.text import Interval, count, listing
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Shown, saved
from benchvalid.stats.arrays import Bools, Floats, mean_of_defined, ratio
from benchvalid.stats.multiplicity import benjamini_hochberg
from benchvalid.stats.pile_up import p_piled_up
from benchvalid.stats.ranks import places

FALSE_DISCOVERY_RATE = 0.05
SMALLEST_EXCESS = 0.1
"""A task or a run stands out only if it loses this much more of its trials than is usual."""
SMALLEST_RATIO = 2
FEWEST_TASKS_OF_A_BAD_RUN = 4
"""A run that loses fewer tasks' worth of trials than this may have met only a few broken tasks."""
_GOOD_RUN = 0.25
"""The quantile of the runs' losses that stands for a run that went well. Most runs may have gone badly."""
ALL_LOSSES_COUNT_FROM = 1 / 3
"""Runs that stop near the end all lose the last tasks. So below this share, a task needs other losses."""
_LOST_BY_BAD_RUNS = 0.95
"""A task that loses this share in the runs that went badly may be one of those last tasks."""
MOSTLY_LOST = 0.5
"""A task that loses this share of its trials is named even if too few agents ran it for a test."""
FEWEST_LOST_TO_NAME = 2
_MOST_DRAWN = 12

_LOST_TO = {
    Fault.ENVIRONMENT: "the environment",
    Fault.VERIFIER: "the verifier",
    Fault.RATE_LIMIT: "a rate limit or the provider",
    Fault.UNKNOWN: "an error of unknown cause",
}


class ErrorRow(TableRow, table="errors"):
    """One agent's score and rank, with the trials that the harness lost counted both ways. Best first."""

    benchmark: str
    """The benchmark. One that lost no trial has no rows."""
    model: str
    """The agent. One that tried under half of the usual tasks has no row."""
    trials: int
    """How many of its trials were scored or lost."""
    lost: int
    """How many got no reward and met a fault of the environment, the verifier or the provider, or an unknown one."""
    timed_out: int
    """In how many the agent itself ran out of time. Those count as they were scored, both ways."""
    score_as_failures: float
    """Its mean over tasks, with lost trials counted as failures."""
    rank_as_failures: float
    """Its rank by that score. The best agent has rank 1, and tied agents share their mean rank."""
    score_left_out: float | None
    """Its mean over tasks, with lost trials left out. Null if all were lost."""
    rank_left_out: float | None
    """Its rank by that score. Null if it has trials left on under half of the usual tasks."""


ERRORS = Outcome(
    "errors",
    "alert",
    "{names} has {amount} losing unusually many trials to the harness: {tasks}. "
    "The usual {nouns.item} loses {usual:.0%}.",
    "Repair what fails on each, such as its environment or verifier, and run it again.",
    headline="Unusually many trials end in a harness error on {amount}: {tasks}.",
)
ERRORS_UNDECIDED = Outcome(
    "errors-undecided",
    "warning",
    "{names} has {amount} losing half or more of the trials to the harness: {tasks}. "
    "It is undecided whether the {nouns.item} or the moment is at fault.",
    "Run those again, or add other {nouns.model}s' results.",
    headline="Half or more of the trials end in a harness error on {amount}: {tasks}. "
    "It is undecided whether the {nouns.item} or the moment is at fault.",
)
LOST_TRIALS = Outcome(
    "lost-trials",
    "result",
    "On {names}, {amount} were lost{causes}. Apart from those, agents ran out of time in {timeouts}. {effect}",
    "Run the lost trials again, or say which way you count them.",
    headline="The harness lost {amount}. {effect}",
    meaning="Some trials were lost to the environment, the verifier or a rate limit.",
)
UNCLEAR_ERRORS = Outcome(
    "errors-unclear",
    "warning",
    "On {names}, {amount} failed with an error that may be the agent's or the harness's, most often on {tasks}.",
    "Say whose fault each is, and audit again.",
    headline="It is unclear whether the agent or the harness failed in {amount}, most often on {tasks}.",
)
ALL_LOST = Outcome(
    "all-trials-lost",
    "warning",
    "On {names}, the harness lost every trial of {agents}, for which there is no score or rank.",
    "Run those trials again.",
    meaning="The harness lost every trial of some agents, so they have no score.",
)
_TWO_LEADERS = "{before} leads if lost trials count as failures, and {after} if they are left out."
LEADER_DEPENDS = Outcome(
    "leader-depends-on-errors",
    "alert",
    "First place on {names} depends on the harness's errors. " + _TWO_LEADERS,
    "Run the lost trials again before you name a leader.",
    headline="First place depends on the harness's errors. " + _TWO_LEADERS,
)


def decide_stands_out(share: float, usual: float) -> bool:
    """Whether a task, or a run, loses enough more of its trials than the usual one to matter."""
    return share - usual >= SMALLEST_EXCESS and share >= SMALLEST_RATIO * usual


def decide_run_went_badly(share: float, usual: float, tasks: int) -> bool:
    return decide_stands_out(share, usual) and (share - usual) * tasks >= FEWEST_TASKS_OF_A_BAD_RUN


def decide_worth_testing(share: float, rate_limited: float, in_bad_runs: float, usual: float) -> bool:
    """From the shares of a task's trials that were lost: in any way, to a rate limit, and in runs that went badly."""
    if share < ALL_LOSSES_COUNT_FROM:
        share = 0 if in_bad_runs >= _LOST_BY_BAD_RUNS else share - rate_limited
    return decide_stands_out(share, usual)


def decide_task(q: float, lost: float, share: float, usual: float) -> Outcome | None:
    if q <= FALSE_DISCOVERY_RATE:
        return ERRORS
    is_mostly_lost = share >= MOSTLY_LOST and lost >= FEWEST_LOST_TO_NAME
    return ERRORS_UNDECIDED if is_mostly_lost and decide_stands_out(share, usual) else None


def decide_leader_depends(as_failures: Set[str], left_out: Set[str]) -> bool:
    """Making or breaking a tie for first place gives no new leader."""
    return bool(left_out) and as_failures.isdisjoint(left_out)


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    rows = []
    for benchmark in suite.benchmarks:
        if benchmark.is_of_agents and suite.grid and (unscored := _never_scored(benchmark, suite.grid)):
            yield also_about(unscored, ALL_LOST.about(benchmark.name, agents=listing(unscored, 3)))
        if not _records_errors(benchmark.trials):
            continue
        tally = benchmark.tally
        timed_out = ratio(tally.timed_out.sum(0), tally.tried.sum(0))
        benchmark.columns = replace(benchmark.columns, errored=whole(tally.errored), timed_out=whole(timed_out))
        benchmark.summary = replace(benchmark.summary, lost=int(tally.lost.sum()))
        benchmark.sought[ItemFlag.ERRORS] = None
        yield from _unclear_errors(benchmark)
        if tally.lost.any():
            yield from _flag_tasks(benchmark)
        if tally.lost.any() and benchmark.is_of_agents:
            # Where lower is better, a failure has no score.
            both_ways = _both_ways(benchmark) if benchmark.scale.higher_is_better else []
            yield from _findings(benchmark, both_ways)
            rows += both_ways
    if rows:
        evidence.put(ErrorRow, rows)


def _records_errors(trials: pl.DataFrame) -> bool:
    """A harness names its trials, and would record an error. A bare table without one may only leave them out."""
    return bool(trials["fault"].count() or trials["trial"].count())


def _unclear_errors(benchmark: Benchmark) -> Iterator[Finding]:
    failed = benchmark.trials.filter(fault=Fault.UNCLEAR.value, score=0)["item"]
    if failed.len():
        tasks = failed.value_counts().sort("count", "item", descending=[True, False])["item"]
        amount = count(failed.len(), "trial")
        finding = UNCLEAR_ERRORS.about(benchmark.name, ItemRow, amount=amount, tasks=listing(tasks.head(3)))
        yield at_item(finding, tasks[0])


def _never_scored(benchmark: Benchmark, grid: Grid) -> list[str]:
    """The agents whose trials were all lost, with no reward recorded. No other table has them."""
    if grid.scores.trials is None:
        return []
    by_agent = grid.scores.trials.filter(benchmark=benchmark.name).group_by("model", maintain_order=True)
    all_lost = by_agent.agg(all_lost=(IS_LOST & pl.col("score").is_null()).all())
    return all_lost.filter("all_lost")["model"].to_list()


def _q_values(tally: Tally) -> Floats:
    """Of each task. It is 1 for a task that does not stand out."""
    # Runs that were cut short all lose the last tasks, so only the runs that went well are heard.
    by_run = ratio(tally.lost.sum(1), tally.tried.sum(1))
    usual_run = float(np.quantile(by_run, _GOOD_RUN, method="lower"))
    runs = zip(by_run, (tally.tried > 0).sum(1), strict=True)
    went_well = np.array([not decide_run_went_badly(share, usual_run, tasks) for share, tasks in runs])
    lost, tried = tally.lost[went_well], tally.tried[went_well]
    by_task = ratio(lost.sum(0), tried.sum(0))
    usual_task = float(np.nanmedian(by_task))
    rate_limited = ratio(tally.rate_limited[went_well].sum(0), tried.sum(0))
    in_bad_runs = ratio(tally.lost[~went_well].sum(0), tally.tried[~went_well].sum(0))
    shares = zip(by_task, rate_limited, in_bad_runs, strict=True)
    stands_out = np.array([decide_worth_testing(share, limited, bad, usual_task) for share, limited, bad in shares])
    return benjamini_hochberg(p_piled_up(ratio(lost, tried), stands_out))


def _flag_tasks(benchmark: Benchmark) -> Iterator[Finding]:
    tasks, errored, q = benchmark.matrix.items, benchmark.tally.errored, _q_values(benchmark.tally)
    usual = float(np.nanmedian(errored))
    outcomes = [decide_task(*signs, usual) for signs in zip(q, benchmark.tally.lost.sum(0), errored, strict=True)]
    worst_first = np.argsort(-errored, kind="stable").tolist()
    for outcome in (ERRORS, ERRORS_UNDECIDED):
        found = [position for position in worst_first if outcomes[position] is outcome]
        if not found:
            continue
        if outcome is ERRORS:
            for position in found:
                benchmark.flag(position, ItemFlag.ERRORS, lost_trials(benchmark, position))
        finding = outcome.about(
            benchmark.name,
            ItemRow,
            amount=f"{count(len(found), benchmark.nouns.item)} of {len(tasks):,}",
            tasks=listing((f"{tasks[position]} ({errored[position]:.0%})" for position in found), 4),
            usual=usual,
            nouns=benchmark.nouns,
        )
        yield at_item(finding, tasks[found[0]])


def lost_trials(benchmark: Benchmark, position: int) -> Reason:
    """Of a task that lost some."""
    tally = benchmark.tally
    lost, tried = tally.lost[:, position].sum(), int(tally.tried[:, position].sum())
    causes = _causes(benchmark.trials.filter(item=benchmark.matrix.items[position]))
    return Reason(Cause.LOST_TRIALS, f"it lost {lost:,.0f} of {count(tried, 'trial')}{causes}")


def _causes(trials: pl.DataFrame) -> str:
    """The end of a sentence that counts lost trials."""
    sizes = trials.filter(IS_LOST)["fault"].value_counts().sort("count", "fault", descending=True)
    if sizes.height == 1:
        return f" to {_LOST_TO[Fault(sizes['fault'].item())]}"
    return ", " + listing(f"{size:,} to {_LOST_TO[Fault(fault)]}" for fault, size in sizes.iter_rows())


def _both_ways(benchmark: Benchmark) -> list[ErrorRow]:
    tally = benchmark.tally
    as_failures, left_out = ratio(tally.totals, tally.tried), ratio(tally.totals, tally.finished)
    competes = decide_enough_tasks((tally.tried > 0).sum(1))
    can_rank = competes & decide_enough_tasks((tally.finished > 0).sum(1))
    ranks, ranks_left_out = _ranks(as_failures, competes), _ranks(left_out, can_rank)
    scores, scores_left_out = mean_of_defined(as_failures, 1), mean_of_defined(left_out, 1)
    return [
        ErrorRow(
            benchmark=benchmark.name,
            model=tally.agents[row],
            trials=int(tally.tried[row].sum()),
            lost=int(tally.lost[row].sum()),
            timed_out=int(tally.timed_out[row].sum()),
            score_as_failures=scores[row],
            rank_as_failures=ranks[row],
            score_left_out=scores_left_out[row] if tally.finished[row].any() else None,
            rank_left_out=ranks_left_out[row] if can_rank[row] else None,
        )
        for row in np.argsort(ranks, kind="stable")
        if competes[row]
    ]


def _ranks(means: Floats, is_ranked: Bools) -> Floats:
    return places(comparable_scores(np.where(is_ranked[:, None], means, np.nan)))[:, 0]


def _findings(benchmark: Benchmark, rows: Sequence[ErrorRow]) -> Iterator[Finding]:
    before = [row.model for row in rows if row.rank_as_failures == rows[0].rank_as_failures]
    first = min((row.rank_left_out for row in rows if row.rank_left_out), default=0)
    after = [row.model for row in rows if row.rank_left_out == first]
    if decide_leader_depends(set(before), set(after)):
        finding = LEADER_DEPENDS.about(benchmark.name, rows[0], before=listing(before, 2), after=listing(after, 2))
        yield also_about([*before, *after], finding)

    tally = benchmark.tally
    lost, trials = int(tally.lost.sum()), int(tally.tried.sum())
    effect = _effect(benchmark, rows)
    if unranked := [row.model for row in rows if row.rank_left_out is None]:
        effect += f" Too few tasks are left to rank {listing(unranked, 2)} without them."
    elif len(rows) > 1 and before == after:
        highest = max(rows, key=lambda row: row.score_left_out or 0)
        basis = "" if highest.model in after else ", since agents are compared on the tasks left to both"
        effect += f" First place is the same either way{basis}."
    yield LOST_TRIALS.about(
        benchmark.name,
        max(rows, key=_move) if rows else ItemRow,
        amount=f"{lost:,} of {count(trials, 'trial')} ({lost / trials:.1%})",
        causes=_causes(benchmark.trials),
        timeouts=count(int(tally.timed_out.sum()), "trial"),
        effect=effect,
    )


def _move(row: ErrorRow) -> float:
    return -1 if row.score_left_out is None else abs(row.score_left_out - row.score_as_failures)


def _effect(benchmark: Benchmark, rows: Sequence[ErrorRow]) -> str:
    """On the agent whose score moves most."""
    row = max(rows, key=_move, default=None)
    if row is None or row.score_left_out is None:
        return "They cannot be counted both ways."
    agent = f"{row.model}, which moves most," if len(rows) > 1 else row.model
    before, after = benchmark.stated(row.score_as_failures), benchmark.stated(row.score_left_out)
    if before == after:
        whose = f"{row.model} scores {before}" if len(rows) == 1 else "The scores are the same"
        return f"{whose} with them as failures and without."
    return f"{agent} scores {before} with them as failures, and {after} without."


def section(record: Record) -> Section | None:
    if not record.has(ErrorRow):
        return None
    errored = pl.col(ItemRow.column(lambda row: row.errored))
    worst = record.frame_of(ItemRow).filter(errored > 0).sort(errored, descending=True, maintain_order=True)
    tasks = sorted(ItemRow.from_frame(worst.head(_MOST_DRAWN)), key=lambda row: row.benchmark)
    title = "Scores and ranks, with lost trials counted both ways"
    return Section(
        "Did the harness fail, or the agent?",
        "These tasks lost the most trials to the environment, the verifier or a rate limit. An agent's own timeouts "
        "and crashes are not counted. A task is flagged if different agents' errors pile up on it.",
        "Leaving lost trials out favours an agent that breaks its own environment, or errors where it would have "
        "failed. Only a rerun settles that.",
        {"errors": forest([_mark(row) for row in tasks], "Percent of trials lost", domain=(0, 100), digits=0)},
        folded=[saved(record, ErrorRow, title, partial(_columns, Units(record)))],
        evidence=[ErrorRow.table],
    )


def _mark(row: ItemRow) -> Mark:
    verdict, tone = ("flagged", "bad") if ItemFlag.ERRORS in row.flags else ("", "")
    share = row.errored or 0
    return Mark(row.item, Interval(100 * share), verdict, tone, row.benchmark, numbers=f"{share:.0%}")


def _columns(units: Units, row: ErrorRow) -> dict[str, Shown]:
    return {
        "Benchmark": row.benchmark,
        "Agent": row.model,
        "Trials": row.trials,
        "Lost": row.lost,
        "Own timeouts": row.timed_out,
        "Score, as failures": units.score(row.benchmark, row.score_as_failures),
        "Score, left out": units.score(row.benchmark, row.score_left_out),
        "Rank, as failures": Cell(f"{row.rank_as_failures:g}", numeric=True),
        "Rank, left out": Cell(f"{row.rank_left_out:g}", numeric=True) if row.rank_left_out else None,
    }


def methods(record: Record) -> Statements:
    if any(row.lost for row in record.rows_of(SummaryRow)):
        item, model, *_ = nouns_of(record)
        yield Statement(
            f"{item.capitalize()}s that lost unusually many trials to the harness were found by an exact test that "
            f"shuffles each {model}'s losses among its {item}s, at a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}"
        )


CHECK = Check(run, [ErrorRow], section, methods, figures=["errors"])
