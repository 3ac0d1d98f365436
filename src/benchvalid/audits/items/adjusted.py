"""What would each score be, if the flagged passes did not count?"""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from benchvalid.audits import ranks
from benchvalid.audits.items.suite import Benchmark, Suite, also_about
from benchvalid.audits.judge.corrected import LabelStatus, decide_status
from benchvalid.audits.judge.judged import FEWEST_LABELS, decide_enough_labels
from benchvalid.audits.ranks import RankRow, Units
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.scores import ItemMatrix
from benchvalid.core.tables import Evidence, TableRow, grouped
from benchvalid.core.text import Interval, count, defined, listing, stated
from benchvalid.core.works import Statement, Statements
from benchvalid.readers.flagged_trials import ScannedPass
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Shown, saved
from benchvalid.stats.arrays import Ints
from benchvalid.stats.corrected import Labelled, random_sample_p
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.resample import Estimate
from benchvalid.stats.sound_passes import sound_score

_MOST_LINES = 24
_MOST_NAMED = 3
_TIE = 1e-6
"""Scores that lie closer differ only by rounding."""


class AdjustedRow(TableRow, table="adjusted"):
    """One agent's score on one benchmark, with the passes that `--flags` names counted as failures. Best first."""

    model: str
    """The agent."""
    benchmark: str
    """The benchmark."""
    flagged: int
    """How many of its passes are flagged. A flagged failure changes nothing, and is not counted."""
    score: float
    """Its score as given, in the benchmark's own unit."""
    estimate: float
    """Its score with the flagged passes failed."""
    low: float | None
    """The low end of its 95% interval, which covers the luck of the tasks and trusts the flags."""
    high: float | None
    """The high end of its 95% interval."""
    rank: float
    """Its rank as given. The best agent has rank 1, and tied agents share their mean rank."""
    new_rank: float
    """Its rank with the flagged passes failed."""
    unscanned: int
    """How many of its passes have no verdict, and so still count. 0 if the flags list only flagged trials."""
    labelled: int = 0
    """How many of its passes have a person's label."""
    corrected: float | None = None
    """Its score if people had read every pass. Null with fewer than 20 labelled passes, or with partial credit."""
    corrected_low: float | None = None
    """The low end of its 95% interval, which covers the luck of the tasks and of the labelled sample."""
    corrected_high: float | None = None
    """The high end of its 95% interval."""
    labels: LabelStatus | None = None
    """Whether the labels can bear that score, as in the table `corrected`. Null if it has no labelled pass."""


_MOVES = (
    "With {passes} on {names} counted as failed, the largest fall is that of {fallen.model}, "
    "from {score} to {new_score}, and {ranks}."
)
_READ_THEM = "A flag is no proof. Read the flagged transcripts of the leading agents."
NOTHING_FLAGGED = Outcome(
    "adjusted",
    "result",
    "No pass on {names} is flagged, so no score changes.",
    headline="No pass is flagged.",
    prominence=Prominence.ASKED,
)
SAME_LEADER = Outcome(
    "adjusted",
    "result",
    _MOVES + "{holder}",
    _READ_THEM,
    headline="With {passes} failed, {fallen.model} falls from {score} to {new_score}.{holder}",
    meaning="Each score with its flagged passes counted as failures.",
    prominence=Prominence.ASKED,
)
NEW_LEADER = Outcome(
    "adjusted-leader",
    "alert",
    _MOVES + " First place passes from {before} to {after}.{caveat}",
    _READ_THEM,
    headline="With {passes} failed, first place passes from {before} to {after}.{caveat}",
    meaning="Another agent leads once the flagged passes count as failures.",
    prominence=Prominence.ASKED,
)
NEW_LEADER_BY_LABELS = Outcome(
    "adjusted-leader",
    "alert",
    "By people's labels, first place on {names} passes from {before} to {by_labels}.{unlabelled}",
    "The flags alone do not show this. Read the labelled transcripts, and label more of the leading agents' passes.",
    headline="By people's labels, first place passes from {before} to {by_labels}.{unlabelled}",
    meaning="Another agent leads once the flagged passes count as failures.",
    prominence=Prominence.ASKED,
)
LEADER_RESTORED = Outcome(
    "adjusted",
    "result",
    _MOVES
    + " That would pass first place from {before} to {after}, but the scores corrected by people's labels do not.",
    _READ_THEM,
    headline="The flags would pass first place from {before} to {after}, but people's labels do not bear that out.",
    prominence=Prominence.ASKED,
)
UNSCANNED = Outcome(
    "flags-unscanned",
    "warning",
    "On {names}, the flags give no verdict on {passes}, of {agents}.",
    "Scan those too. Until then they count as sound, which favours the agents that were scanned least.",
    headline="The flags give no verdict on {passes}.",
    prominence=Prominence.ASKED,
)
MOST_FLAGGED = Outcome(
    "flags-most-passes",
    "warning",
    "On {names}, the flags mark no trial as clean, and take over half of the score of {agents}.",
    "If some rows are clean, remove them, or add a column 'flagged' of yes and no.",
    headline="Check that every row is a flag: none is marked as clean, and they take most of the score of {agents}.",
    prominence=Prominence.ASKED,
)
NOT_ADJUSTED = Outcome(
    "adjusted-not-tested",
    "warning",
    "The flags were not applied to {names}, because 0 is not its worst score.",
    "Give scores that are 0 for a failure, and higher for a pass.",
    prominence=Prominence.ASKED,
)
CORRECTED = Outcome(
    "adjusted-corrected",
    "result",
    "Corrected for the scanner's errors by people's labels, the scores on {names} are: {scores}.",
    headline="Corrected by people's labels, {best.model} scores {best_score}.",
    meaning="Each score as it would be if people had read every pass.",
    prominence=Prominence.ASKED,
)
TOO_FEW_LABELS = Outcome(
    "flags-too-few-labels",
    "warning",
    f"On {{names}}, a corrected score needs {FEWEST_LABELS} labelled passes of the agent, and no partial credit. "
    "There is none for {agents}.",
    "Label a random sample of the passes of each agent that you care about, flagged or not.",
    prominence=Prominence.ASKED,
)
LABELS_NOT_RANDOM = Outcome(
    "flags-labels-not-random",
    "warning",
    "On {names}, the labelled passes of {agents} do not look like a random sample: they lean to the flagged ones, the "
    "others, or some of the tasks. Those corrected scores may be biased.",
    "Label a random sample of each agent's passes, flagged or not.",
    prominence=Prominence.ASKED,
)
_LABEL_PROBLEMS = {LabelStatus.TOO_FEW: TOO_FEW_LABELS, LabelStatus.NOT_RANDOM: LABELS_NOT_RANDOM}


def decide(flagged: int, before: Set[str], by_flags: Set[str], by_labels: Set[str]) -> Outcome:
    """From the leaders by each count, of which the last stands. Making or breaking a tie gives no new leader."""
    if before.isdisjoint(by_labels):
        return NEW_LEADER_BY_LABELS if by_flags.isdisjoint(by_labels) else NEW_LEADER
    if before.isdisjoint(by_flags):
        return LEADER_RESTORED
    return SAME_LEADER if flagged else NOTHING_FLAGGED


def decide_most_is_flagged(score: float, adjusted: float) -> bool:
    return adjusted < score / 2


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    if suite.flags is None:
        return
    yield from suite.flags.findings
    scanned = grouped(suite.flags.passes, lambda each: each.cell.benchmark)
    rows: list[AdjustedRow] = []
    for benchmark in suite.scored:
        if not benchmark.scale.higher_is_better or (benchmark.matrix.totals < 0).any():
            yield NOT_ADJUSTED.about(benchmark.name)
            continue
        # Agents that do not compete, such as the reference solution, may have been scanned too.
        passes = [each for each in scanned.get(benchmark.name, []) if each.cell.model in benchmark.rows]
        adjusted = _with_flagged_failed(benchmark, passes)
        own = _rows(benchmark, passes, adjusted, suite.options.seed, lists_all_scanned=suite.flags.lists_all_scanned)
        own = _with_corrections(benchmark, own, passes)
        yield _finding(benchmark, own, adjusted)
        yield from _unscanned_findings(own)
        yield from _label_findings(benchmark, own)
        mostly_flagged = [row for row in own if decide_most_is_flagged(row.score, row.estimate)]
        if mostly_flagged and not suite.flags.lists_all_scanned:
            agents = [row.model for row in mostly_flagged]
            finding = MOST_FLAGGED.about(benchmark.name, mostly_flagged[0], agents=listing(agents, _MOST_NAMED))
            yield also_about(agents, finding)
        rows += own
    evidence.put(AdjustedRow, rows)


def _ranked(benchmark: Benchmark, matrix: ItemMatrix, seed: int) -> dict[str, RankRow]:
    """By the same rule as the leaderboard, best first."""
    evidence = Evidence()
    list(ranks.run(ranks.Leaderboards({benchmark.name: matrix}, {benchmark.name: benchmark.scale}, seed), evidence))
    return {row.model: row for row in evidence.rows_of(RankRow)}


def _with_flagged_failed(benchmark: Benchmark, passes: Sequence[ScannedPass]) -> ItemMatrix:
    lost = np.zeros_like(benchmark.matrix.totals)
    for each in passes:
        lost[benchmark.rows[each.cell.model], benchmark.positions[each.cell.item]] += each.score if each.flagged else 0
    return replace(benchmark.matrix, totals=np.maximum(benchmark.matrix.totals - lost, 0))


def _rows(
    benchmark: Benchmark, passes: Sequence[ScannedPass], adjusted: ItemMatrix, seed: int, *, lists_all_scanned: bool
) -> list[AdjustedRow]:
    matrix = benchmark.matrix
    flagged, with_verdict = np.zeros((2, *matrix.totals.shape), dtype=np.float32)
    for each in passes:
        cell = benchmark.rows[each.cell.model], benchmark.positions[each.cell.item]
        flagged[cell] += bool(each.flagged)
        with_verdict[cell] += each.flagged is not None
    unscanned = np.maximum(_passes_in(benchmark) - with_verdict, 0) * lists_all_scanned
    before = _ranked(benchmark, matrix, seed)
    after = _ranked(benchmark, adjusted, seed)
    return [
        AdjustedRow(
            model=model,
            benchmark=benchmark.name,
            flagged=int(flagged[benchmark.rows[model]].sum()),
            score=before[model].score,
            estimate=new.score,
            low=new.score_low,
            high=new.score_high,
            rank=before[model].estimate,
            new_rank=new.estimate,
            unscanned=int(unscanned[benchmark.rows[model]].sum()),
        )
        for model, new in after.items()
    ]


def _passes_in(benchmark: Benchmark) -> Ints:
    """Agents by tasks. With partial credit, a trial may be a pass unless it is known to have scored 0."""
    matrix = benchmark.matrix
    if matrix.binary:
        return np.rint(matrix.totals).astype(int)
    passes = matrix.counts.astype(int) * (matrix.totals > 0)
    failures = benchmark.trials.filter(pl.col("model").is_in(matrix.models), score=0)
    for model, item in failures.select("model", "item").iter_rows():
        passes[benchmark.rows[model], benchmark.positions[item]] -= 1
    return np.asarray(np.maximum(passes, 0))


def _with_corrections(
    benchmark: Benchmark, rows: Sequence[AdjustedRow], passes: Sequence[ScannedPass]
) -> list[AdjustedRow]:
    """Each agent is corrected apart, because a scanner's errors depend on whose transcripts it reads."""
    by_agent = grouped(passes, lambda each: each.cell.model)
    labelled = Counter(each.cell.model for each in passes if each.gold is not None)
    estimates, tests = {}, {}
    for model, labels in labelled.items():
        if benchmark.matrix.binary and decide_enough_labels(labels):
            estimates[model], tests[model] = _corrected(benchmark, model, by_agent[model])
    p_random = dict(zip(tests, holm(np.array(list(tests.values()))), strict=True))

    def with_correction(row: AdjustedRow) -> AdjustedRow:
        labels = labelled[row.model]
        if row.model not in estimates:
            return replace(row, labelled=labels, labels=LabelStatus.TOO_FEW if labels else None)
        score = estimates[row.model]
        status = decide_status(labels, p_random[row.model], has_interval=score.has_interval)
        return replace(
            row,
            labelled=labels,
            corrected=score.estimate,
            corrected_low=score.low,
            corrected_high=score.high,
            labels=status,
        )

    return list(map(with_correction, rows))


def _corrected(benchmark: Benchmark, model: str, scanned: Sequence[ScannedPass]) -> tuple[Estimate, float]:
    """With the p-value for the labelled passes being a random sample."""
    matrix, row = benchmark.matrix, benchmark.rows[model]
    by_task = grouped(scanned, lambda each: each.cell.item)
    was_run = np.flatnonzero(matrix.counts[row])
    passes: list[tuple[int, bool, float]] = []
    for task, column in enumerate(was_run.tolist()):
        own = by_task.get(matrix.items[column], [])
        passes += [(task, not each.flagged, np.nan if each.gold is None else not each.gold) for each in own]
        passes += [(task, True, np.nan)] * (round(float(matrix.totals[row, column])) - len(own))
    tasks, unflagged, sound = np.array(passes, dtype=float).T
    labelled = Labelled(unflagged, sound, unflagged)
    score = sound_score(
        labelled, tasks.astype(int), matrix.counts[row, was_run].astype(float), matrix.families[was_run]
    )
    return score, random_sample_p(labelled)


def _finding(benchmark: Benchmark, rows: Sequence[AdjustedRow], adjusted: ItemMatrix) -> Finding:
    best_before, best_after = min(row.rank for row in rows), min(row.new_rank for row in rows)
    before = {row.model: row for row in rows if row.rank == best_before}
    after = {row.model: row for row in rows if row.new_rank == best_after}
    by_labels = _leaders_by_labels(rows, adjusted, after.keys())
    flagged = sum(row.flagged for row in rows)
    fallen = max(rows, key=lambda row: row.score - row.estimate)
    moved = sum(row.rank != row.new_rank for row in rows)
    unscanned = sum(row.unscanned for row in after.values())
    unlabelled = [name for name, row in (before | by_labels).items() if row.labels is not LabelStatus.USABLE]
    return decide(flagged, before.keys(), after.keys(), by_labels.keys()).about(
        benchmark.name,
        fallen,
        passes=count(flagged, "flagged pass", "flagged passes"),
        fallen=fallen,
        score=benchmark.stated(fallen.score),
        new_score=benchmark.stated(fallen.estimate),
        ranks=f"the rank changes for {count(moved, benchmark.nouns.model)}" if moved else "no rank changes",
        before=listing(before, 2),
        after=listing(after, 2),
        by_labels=listing(by_labels, 2),
        holder=f" First place is held by {listing(after, 2)}." if len(rows) > 1 else "",
        caveat=f" The new leader has {count(unscanned, 'pass', 'passes')} without a verdict." if unscanned else "",
        unlabelled=f" Labels on {listing(unlabelled, 2)} could change that again." if unlabelled else "",
    )


def _leaders_by_labels(rows: Sequence[AdjustedRow], adjusted: ItemMatrix, by_flags: Set[str]) -> dict[str, AdjustedRow]:
    """An agent without usable labels stands where the flags put it. Their leader gets the benefit of the doubt."""
    standing = dict(zip(adjusted.models, ranks.comparable_scores(adjusted.means())[:, 0].tolist(), strict=True))
    for row in rows:
        if row.labels is LabelStatus.USABLE:
            standing[row.model] += (row.corrected or 0) - row.estimate
        elif row.model in by_flags:
            standing[row.model] += row.score - row.estimate
    best = max(standing.values())
    return {row.model: row for row in rows if standing[row.model] > best - _TIE}


def _unscanned_findings(rows: Sequence[AdjustedRow]) -> Iterator[Finding]:
    if lacking := [row for row in rows if row.unscanned]:
        yield UNSCANNED.about(
            rows[0].benchmark,
            lacking[0],
            passes=count(sum(row.unscanned for row in lacking), "pass", "passes"),
            agents=listing((f"{row.model} ({row.unscanned:,})" for row in lacking), _MOST_NAMED),
        )


def _corrected_score(row: AdjustedRow) -> Interval:
    return Interval(row.corrected, row.corrected_low, row.corrected_high)


def _label_findings(benchmark: Benchmark, rows: Sequence[AdjustedRow]) -> Iterator[Finding]:
    usable = sorted((row for row in rows if row.labels is LabelStatus.USABLE), key=lambda row: -(row.corrected or 0))
    if usable:
        percents = [stated(_corrected_score(row), 1, scale=100, unit="%") for row in usable]
        scores = [
            f"{row.model} {percent} (by the flags {row.estimate:.1%}; {count(row.labelled, 'label')})"
            for row, percent in zip(usable, percents, strict=True)
        ]
        yield CORRECTED.about(benchmark.name, usable[0], scores=listing(scores), best=usable[0], best_score=percents[0])
    for status, problem in _LABEL_PROBLEMS.items():
        if affected := [row for row in rows if row.labels is status]:
            agents = listing((f"{row.model} ({row.labelled:,} labelled)" for row in affected), _MOST_NAMED)
            yield also_about((row.model for row in affected), problem.about(benchmark.name, affected[0], agents=agents))


def section(record: Record) -> Section:
    boards = grouped(record.rows_of(AdjustedRow), lambda row: row.benchmark)
    lines = max(_MOST_LINES // max(len(boards), 1), 2)
    drawn = [row for rows in boards.values() for row in rows if min(row.rank, row.new_rank) <= lines]
    units = Units(record)
    columns = partial(_columns, units)
    every_score = saved(record, AdjustedRow, "Every adjusted score", columns, flagged=lambda row: row.flagged > 0)
    marks = [_mark(units, row) for row in drawn[: 2 * _MOST_LINES]]
    return Section(
        "What if the flagged passes did not count?",
        "The leading scores with flagged passes counted as failures, with 95% intervals.",
        "This trusts the flags. A scanner misses some bad passes and flags some good ones, which only people's labels "
        "on a random sample can correct. An agent that was denied its shortcut might have solved the task.",
        {"adjusted": forest(marks, "Adjusted score", rules=(), in_percent=units.are_shares)},
        folded=[every_score],
        evidence=[AdjustedRow.table],
    )


def _mark(units: Units, row: AdjustedRow) -> Mark:
    notes = [f"was {units.words(row.benchmark, row.score)}; {row.flagged:,} flagged"] if row.flagged else []
    if row.labels is LabelStatus.USABLE:
        notes.append(f"corrected {units.words(row.benchmark, row.corrected)}")
    return Mark(
        row.model, row, "; ".join(notes), group=row.benchmark, numbers=units.words(row.benchmark, Interval.of(row))
    )


def _columns(units: Units, row: AdjustedRow) -> dict[str, Shown]:
    return {
        "Benchmark": row.benchmark,
        "Agent": row.model,
        "Score": units.score(row.benchmark, row.score),
        "Flagged passes": row.flagged,
        "Adjusted": units.score(row.benchmark, Interval.of(row)),
        "Rank": Cell(f"{row.rank:g}", numeric=True),
        "Rank after": Cell(f"{row.new_rank:g}", numeric=True),
        "Passes not scanned": row.unscanned or None,
        "Labelled": row.labelled or None,
        "Corrected": units.score(row.benchmark, _corrected_score(row)),
        "Labels": row.labels,
    }


def methods(record: Record) -> Statements:
    if record.ran(AdjustedRow):
        yield Statement("Adjusted scores count each flagged pass as a failure")
    if any(defined(row.corrected) for row in record.rows_of(AdjustedRow)):
        yield Statement(
            "The flags were corrected with labelled passes by prediction-powered inference, for each agent apart",
            works.ANGELOPOULOS,
        )


CHECK = Check(run, [AdjustedRow], section, methods, figures=["adjusted"])
