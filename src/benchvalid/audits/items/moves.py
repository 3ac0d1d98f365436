"""Would fixing the items change the ranking?"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from enum import StrEnum
from functools import partial
from itertools import groupby

import numpy as np
import polars as pl

from benchvalid.audits.items.flags import NO_DEFECT, nouns_of
from benchvalid.audits.items.suite import Benchmark, Suite
from benchvalid.audits.ranks import Units, comparable_scores
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import Interval, count, listing, stated_difference
from benchvalid.report.charts import rank_scatter
from benchvalid.report.listings import Shown, saved
from benchvalid.stats.arrays import Floats, mean_of_defined
from benchvalid.stats.ranks import places

_TIE_DIGITS = 9
"""Scores that are equal to this many decimals share a rank."""

_MOST_PANELS = 9


class Repair(StrEnum):
    """A change to a benchmark's items."""

    CORRECTED_KEYS = "corrected-keys"
    WITHOUT_FLAGGED = "without-flagged"


class MoveRow(TableRow, table="moves"):
    """One model's score and rank on one benchmark, before and after a repair."""

    benchmark: str
    """The benchmark."""
    change: Repair
    """The repair."""
    model: str
    """The model."""
    score: float
    """Its score now, in the benchmark's own unit."""
    new_score: float
    """Its score after the repair."""
    rank: float
    """Its rank now. The best model has rank 1, and tied models share their mean rank."""
    new_rank: float
    """Its rank after the repair."""


_NEW_RANK_AXIS = {
    Repair.CORRECTED_KEYS: "Rank with corrected keys",
    Repair.WITHOUT_FLAGGED: "Rank without flagged {item}s",
}

_CORRECTED = "With your corrected keys, scores on {names} move by up to {size} and {ranks}."
_UNFLAGGED = "Without the flagged {nouns.item}s, scores on {names} move by up to {size} and {ranks}.{note}"
_NEW_LEADER = " First place passes from {before} to {after}."
_LEADER_KEEPS = "Without the flagged {nouns.item}s, {leader} {scores}, and {ranks}."
_LEADER_LOSES = "Without the flagged {nouns.item}s, first place passes from {before} to {after}."
CORRECTED = Outcome("corrected-keys", "result", _CORRECTED, prominence=Prominence.ASKED)
CORRECTED_NEW_LEADER = Outcome("corrected-keys", "alert", _CORRECTED + _NEW_LEADER, prominence=Prominence.ASKED)
UNFLAGGED = Outcome("without-flagged", "result", _UNFLAGGED, headline=_LEADER_KEEPS)
UNFLAGGED_NEW_LEADER = Outcome("without-flagged", "alert", _UNFLAGGED + _NEW_LEADER, headline=_LEADER_LOSES)


def decide_move(repair: Repair, leaders_before: Set[str], leaders_after: Set[str]) -> Outcome:
    """Making or breaking a tie for first place gives no new leader."""
    has_new_leader = leaders_before.isdisjoint(leaders_after)
    if repair is Repair.CORRECTED_KEYS:
        return CORRECTED_NEW_LEADER if has_new_leader else CORRECTED
    return UNFLAGGED_NEW_LEADER if has_new_leader else UNFLAGGED


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    if suite.grid is None:
        return
    rows = []
    for benchmark in suite.scored:
        for repair, new_means in _repaired(benchmark):
            if moves := _moves(benchmark, repair, new_means):
                rows += moves
                yield _finding(benchmark, repair, moves)
    evidence.put(MoveRow, rows)


def _repaired(benchmark: Benchmark) -> Iterator[tuple[Repair, Floats]]:
    """Each repair that applies, with the models' item scores after it."""
    if benchmark.corrected:
        yield Repair.CORRECTED_KEYS, _corrected_scores(benchmark)
    defective = [position for position, flags in benchmark.flagged.items() if flags.keys() - NO_DEFECT]
    if defective:
        yield Repair.WITHOUT_FLAGGED, np.delete(benchmark.means, defective, 1).astype(float)


def _corrected_scores(benchmark: Benchmark) -> Floats:
    """Each model's item scores once its recorded answers are marked against the corrected keys."""
    means = benchmark.means.astype(float)
    replies = benchmark.replies.drop_nulls("score").filter(pl.col("item").is_in(list(benchmark.corrected)))
    for item, target in benchmark.corrected.items():
        answers = replies.filter(item=item).select("model", "answer")
        key = benchmark.meaning(item, target)
        marks_of = defaultdict(list)
        for model, answer in answers.iter_rows():
            marks_of[model].append(answer is not None and benchmark.meaning(item, answer) == key)
        for model, marks in marks_of.items():
            means[benchmark.rows[model], benchmark.positions[item]] = np.mean(marks)
    return means


def _moves(benchmark: Benchmark, repair: Repair, new_means: Floats) -> list[MoveRow]:
    """Best first, for the models that still have a score."""
    new_scores = mean_of_defined(new_means, 1)
    both = np.column_stack([benchmark.scores, new_scores])
    if benchmark.is_of_agents:
        # Their runs are often partial, and the first screen must name one leader.
        both = np.column_stack([comparable_scores(benchmark.means), comparable_scores(new_means)])
    ranks, new_ranks = places(benchmark.scale.direction.sign * both.round(_TIE_DIGITS)).T
    return [
        MoveRow(
            benchmark=benchmark.name,
            change=repair,
            model=benchmark.matrix.models[row],
            score=benchmark.scores[row],
            new_score=new_scores[row],
            rank=ranks[row],
            new_rank=new_ranks[row],
        )
        for row in np.argsort(ranks, kind="stable")
        if not np.isnan(new_scores[row])
    ]


def _leaders(moves: Sequence[MoveRow], rank_of: Callable[[MoveRow], float]) -> list[str]:
    best = min(map(rank_of, moves))
    return [move.model for move in moves if rank_of(move) == best]


def _finding(benchmark: Benchmark, repair: Repair, moves: Sequence[MoveRow]) -> Finding:
    largest = max(moves, key=lambda move: abs(move.new_score - move.score))
    size = stated_difference(Interval(largest.new_score - largest.score), benchmark.scale, signed=True)
    shifts = [abs(move.rank - move.new_rank) for move in moves if move.rank != move.new_rank]
    ranks = "no rank changes"
    if shifts:
        ranks = f"the rank changes for {count(len(shifts), benchmark.nouns.model)}, by up to {max(shifts):g}"
    note = ""
    if any(flags.keys() <= NO_DEFECT for flags in benchmark.flagged.values()):
        note = " Items that are only easy, hard or unfit for shuffling stay in."
        if benchmark.is_of_agents:
            note = " Tasks that are only easy or hard stay in."
    before = _leaders(moves, lambda move: move.rank)
    after = _leaders(moves, lambda move: move.new_rank)
    score, new_score = benchmark.stated(moves[0].score), benchmark.stated(moves[0].new_score)
    return decide_move(repair, set(before), set(after)).about(
        benchmark.name,
        largest,
        size=size,
        ranks=ranks,
        note=note,
        before=listing(before, 2),
        after=listing(after, 2),
        nouns=benchmark.nouns,
        leader=moves[0].model,
        scores=f"still scores {score}" if new_score == score else f"scores {new_score} in place of {score}",
    )


def section(record: Record) -> Section:
    item, model, _, a_model = nouns_of(record)
    panels = []
    for (benchmark, repair), moves in groupby(record.rows_of(MoveRow), lambda row: (row.benchmark, row.change)):
        ranks = [(move.rank, move.new_rank) for move in moves]
        if any(before != after for before, after in ranks):
            panels.append((benchmark, repair, ranks))
    figures = {
        f"moves-{number}": rank_scatter(benchmark, ranks, "Rank now", _NEW_RANK_AXIS[repair].format(item=item))
        for number, (benchmark, repair, ranks) in enumerate(panels[:_MOST_PANELS], 1)
    }
    title = "Scores and ranks before and after"
    columns = partial(_columns, Units(record))
    every_move = saved(record, MoveRow, title, columns, flagged=lambda row: row.rank != row.new_rank)
    return Section(
        "Would fixing them change the ranking?",
        f"Each dot is {a_model}. On the diagonal, its rank stays as it is." if figures else "No rank changes.",
        f"{item.capitalize()}s flagged because strong {model}s fail them will, once removed, "
        f"favour those {model}s by construction.",
        figures,
        folded=[every_move],
        evidence=[MoveRow.table],
    )


def _columns(units: Units, row: MoveRow) -> dict[str, Shown]:
    return {
        "Benchmark": row.benchmark,
        "Repair": row.change.replace("-", " "),
        "Model": row.model,
        "Change": units.gap(row.benchmark, row.new_score - row.score),
        "Score now": units.score(row.benchmark, row.score),
        "Score after": units.score(row.benchmark, row.new_score),
        "Rank now": Cell(f"{row.rank:g}", numeric=True),
        "Rank after": Cell(f"{row.new_rank:g}", numeric=True),
    }


CHECK = Check(run, [MoveRow], section, figures=["moves-#"])
