"""Would the leaderboard change with other items from the same source? The audits of items and validity both ask."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import polars as pl

from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Cell, Section
from benchvalid.core.metric import Scale
from benchvalid.core.record import Record
from benchvalid.core.scores import ItemMatrix
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import Interval, count, defined, listing, p_value, percent, stated
from benchvalid.core.vocabulary import OF_QUIZZES, Decision, Nouns, Tone, tone_of
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Shown, listed
from benchvalid.stats.arrays import Floats, mean_of_defined
from benchvalid.stats.paired import SIGNIFICANCE, Gap, corrected_leads, paired_gap
from benchvalid.stats.ranks import rank_intervals
from benchvalid.stats.resample import Estimate, Resamples
from benchvalid.stats.score_interval import share_by_family, unbounded_by_family

DRAWS = 1000
_TIE_DIGITS = 7
"""Item scores have single precision, so means that are equal to this many decimals are tied."""
_MOST_NAMED = 3
_DIGITS = 3
_MOST_BENCHMARKS = 24
_MOST_LINES = 24
_FEWEST_LEADERS = 3
_MOST_LEADERS = 12


class Standing(Decision):
    """Where a model stands against the one with the best score."""

    LEADER = "leader"
    WITHIN_NOISE = "within noise of the leader", Tone.OPEN
    BEHIND = "behind the leader"
    UNTESTED = "untested"
    """The gap has no test, because there are too few item families."""


class RankRow(TableRow, table="ranks"):
    """One model's rank on one benchmark, with a 95% interval from drawing the item families again. Best first."""

    benchmark: str
    """The benchmark."""
    model: str
    """The model."""
    score: float
    """Its mean item score, in the benchmark's own unit and direction."""
    estimate: float
    """Its rank. The best model has rank 1, and tied models share their mean rank.

    Where models answered different items, each is placed by its gap to the model that answered most.
    """
    low: float | None
    """The best rank in the interval. Null with fewer than five item families."""
    high: float | None
    """The worst rank in the interval."""
    behind: float | None
    """How much worse its score is than the leader's on the items that both answered, in the benchmark's own unit.

    Null if they share no item. It can be negative only where models answered different items.
    """
    behind_low: float | None
    """The low end of that gap's 95% interval, paired by item family and not corrected for other comparisons."""
    behind_high: float | None
    """The high end of that gap's 95% interval."""
    standing: Standing | None = None
    """Behind the leader if `p_holm` is below 0.05. In a result of schema 1, if `behind_low` is above 0."""
    items: int | None = None
    """How many items it has a score on."""
    shared_items: int | None = None
    """How many of those the leader has a score on too."""
    score_low: float | None = None
    """The low end of the score's 95% interval, in the score's unit. Each item family counts as one cluster.

    Null with one item family, or where the scale has no known ends and all item families score alike.
    """
    score_high: float | None = None
    """The high end of the score's 95% interval."""
    p: float | None = None
    """The two-sided p-value for no gap to the leader, by a sign-flip test of item families. Null for the leader."""
    p_holm: float | None = None
    """The p-value for being behind, corrected for the number of benchmarks and for picking the leader by its score."""
    is_share: bool | None = None
    """Whether its scores run from 0 to 1, so that sentences give them in percent and gaps in points."""

    @property
    def score_in_words(self) -> str:
        score = Interval(self.score, self.score_low, self.score_high)
        return percent(score, 1) if self.is_share else stated(score)

    @property
    def gap_in_words(self) -> str:
        gap = Interval(self.behind, self.behind_low, self.behind_high)
        return stated(gap, 1, scale=100, unit=" points") if self.is_share else stated(gap)

    @property
    def standing_in_words(self) -> str:
        """'Within noise' would contradict an interval above zero, which is not corrected as the standing is."""
        if self.standing is Standing.WITHIN_NOISE and (self.behind_low or 0) > 0:
            return "not shown to be behind, after correction"
        return self.standing.words if self.standing else ""


LEAD_WITHIN_NOISE = Outcome(
    "lead-within-noise",
    "result",
    "First place could change with other {nouns.item}s on {where}{example}.",
    "Treat the leaders as tied, or add {nouns.item}s.",
    meaning="First place could change with other items.",
)
LEAD_CLEAR = Outcome(
    "lead-clear",
    "result",
    "First place survives resampling the {nouns.item}s on {where}{example}.",
    "That says nothing of other prompts or shortcuts.",
    meaning="First place survives resampling the items.",
)
UNEQUAL_ITEMS = Outcome(
    "unequal-items",
    "warning",
    "{models} have scores on different {nouns.item}s of {where}. On {leader.benchmark}, {leader.model} has "
    "{leader.items:,} and {other.model} has {other.items:,}, and they share {other.shared_items:,}.",
    "Ranks and gaps use shared {nouns.item}s, but each score covers the {nouns.model}'s own. "
    "Run the missing {nouns.item}s.",
    meaning="Models have scores on different items of one benchmark.",
)


class Units:
    """Puts the scores of other tables as the sentences do: a share in percent, and a gap between shares in points."""

    def __init__(self, record: Record) -> None:
        rows = record.rows_of(RankRow)
        self._shares = {row.benchmark for row in rows if row.is_share}
        self.are_shares = all(row.is_share for row in rows)

    def score(self, benchmark: str, score: Interval | float | None) -> Cell | None:
        words = self.words(benchmark, score)
        return Cell(words, numeric=True) if words else None

    def gap(self, benchmark: str, gap: Interval | float | None) -> Cell | None:
        words = self.words(benchmark, gap, " points")
        return Cell(words, numeric=True) if words else None

    def words(self, benchmark: str, value: Interval | float | None, unit: str = "%") -> str:
        interval = value if isinstance(value, Interval) else Interval(value)
        if interval.estimate is None:
            return ""
        return stated(interval, 1, scale=100, unit=unit) if benchmark in self._shares else stated(interval)


class Leaderboards(NamedTuple):
    """What this check works from. An audit lists it as `CHECK.given(...)`, with a function that makes these."""

    matrices: Mapping[str, ItemMatrix]
    """By benchmark."""
    scales: Mapping[str, Scale]
    seed: int = 0
    nouns: Nouns = OF_QUIZZES


class _Board(NamedTuple):
    """One benchmark's models, best first, before the followers' standings are decided."""

    leader: RankRow
    followers: list[RankRow]
    leads: list[Gap]
    """The leader's gain over each follower."""


def decide_standing(p_holm: float, *, is_leader: bool) -> Standing:
    """`p_holm` is the corrected p-value for being behind the leader, or NaN if the gap has no test."""
    if is_leader:
        return Standing.LEADER
    if math.isnan(p_holm):
        return Standing.UNTESTED
    if p_holm < SIGNIFICANCE:
        return Standing.BEHIND
    return Standing.WITHIN_NOISE


def decide_lead(followers: Sequence[Standing | None]) -> Outcome | None:
    """From the standings of all models but the leader. None if there is nothing to say."""
    if Standing.WITHIN_NOISE in followers:
        return LEAD_WITHIN_NOISE
    if set(followers) == {Standing.BEHIND}:
        return LEAD_CLEAR
    return None


def run(given: Leaderboards, evidence: Evidence) -> Iterator[Finding]:
    """Bootstraps the item families, and tests each model's paired gap to the leader."""
    matrices, scales, seed, nouns = given

    @lru_cache(1)
    def bootstrap(families: int) -> Resamples:
        return Resamples.bootstrap(families, DRAWS, seed=seed)

    boards = [
        _leaderboard(name, matrix, scales[name], bootstrap(int(matrix.families.max()) + 1))
        for name, matrix in matrices.items()
        if matrix.counts.any()
    ]
    rows = []
    races = defaultdict(list)
    for board, corrected in zip(boards, corrected_leads([board.leads for board in boards]), strict=True):
        followers = [
            replace(row, p_holm=p_holm, standing=decide_standing(p_holm, is_leader=False))
            for row, p_holm in zip(board.followers, corrected.tolist(), strict=True)
        ]
        rows += [board.leader, *followers]
        if lead := decide_lead([row.standing for row in followers]):
            rival = next((row for row in followers if row.standing is Standing.WITHIN_NOISE), followers[0])
            races[lead].append((board.leader, rival))

    if rows:
        evidence.put(RankRow, rows)
    for lead in (LEAD_WITHIN_NOISE, LEAD_CLEAR):
        if races[lead]:
            yield _lead_finding(lead, races[lead], nouns)
    yield from _unequal_item_findings(rows, nouns)


def _over_all_items(values: Floats) -> Floats:
    return mean_of_defined(values.astype(float), 1)[:, None]


def comparable_scores(means: Floats, average: Callable[[Floats], Floats] = _over_all_items) -> Floats:
    """What models are ranked by. `means` is models by items, and `average` makes a column for each draw of items.

    A mean over fewer items may be a mean over easier ones, so all are measured from the model that answered most.
    """
    answered = ~np.isnan(means)
    own = average(means).round(_TIE_DIGITS)
    if (answered == answered[0]).all():
        return own
    fullest = int(answered.sum(1).argmax())
    behind = average(means[fullest] - means).round(_TIE_DIGITS)
    return np.where(np.isnan(behind[:, :1]), own, (own[fullest] - behind).round(_TIE_DIGITS))


def _leaderboard(name: str, matrix: ItemMatrix, scale: Scale, resamples: Resamples) -> _Board:
    """Of the models that have a score."""
    matrix = matrix.of_models(set(matrix.models))
    sizes = (matrix.counts > 0).sum(1)
    means = matrix.means()
    scores = _over_all_items(means).round(_TIE_DIGITS)
    drawn = scale.direction.sign * comparable_scores(means, lambda values: resamples.means(values, matrix.families))
    leader = max(range(len(sizes)), key=lambda row: (drawn[row, 0], sizes[row]))
    ranks = rank_intervals(resamples, drawn).tolist()
    entries = []
    for row, model in enumerate(matrix.models):
        lead = paired_gap(means[leader], means[row], matrix.families, width=scale.width)
        if not scale.higher_is_better:
            lead = lead.reversed()
        behind = Estimate(*np.round(lead.interval, _TIE_DIGITS).tolist())
        if row == leader and behind.has_interval:
            behind = Estimate(0.0, 0.0, 0.0)
        score = _score_interval(matrix, row, scale)
        rank = RankRow(
            benchmark=name,
            model=model,
            score=scores[row, 0],
            **Estimate(*ranks[row]).fields(),
            behind=behind.estimate,
            behind_low=behind.low,
            behind_high=behind.high,
            standing=decide_standing(lead.p, is_leader=row == leader),
            items=int(sizes[row]),
            shared_items=lead.items,
            score_low=score.low,
            score_high=score.high,
            p=None if row == leader else lead.p,
            is_share=scale.is_share,
        )
        entries.append((rank, lead))
    leading, _ = entries.pop(leader)
    entries.sort(key=lambda entry: entry[0].estimate)
    return _Board(leading, [rank for rank, _ in entries], [lead for _, lead in entries])


def _score_interval(matrix: ItemMatrix, row: int, scale: Scale) -> Estimate:
    """Over the items that this model answered, of which there must be some."""
    answered = matrix.counts[row] > 0
    scores = matrix.totals[row, answered].astype(float) / matrix.counts[row, answered]
    families = matrix.families[answered]
    if matrix.binary:
        return share_by_family(scores, families, trials=float(matrix.counts[row].sum()))
    low, high = scale.low, scale.high
    if low is None or high is None or low == high or scores.min() < low or scores.max() > high:
        return unbounded_by_family(scores, families)
    width = high - low
    shares = share_by_family((scores - low) / width, families)
    return Estimate(*(low + width * share for share in shares))


def _lead_finding(lead: Outcome, races: Sequence[tuple[RankRow, RankRow]], nouns: Nouns) -> Finding:
    """A race is a leader with its best rival within noise, or else the runner-up. The first is the example."""
    names = [leader.benchmark for leader, _ in races]
    leader, rival = races[0]
    example = f"{leader.model} leads {rival.model} by {rival.gap_in_words}"
    if not _same_items(leader, rival):
        if rival.behind == 0:
            example = f"{leader.model} ties with {rival.model}"
        example += f" on the {count(rival.shared_items or 0, nouns.item)} that both answered"
    where = listing(names) if len(names) <= _MOST_NAMED else count(len(names), "benchmark")
    opening = ": " if len(names) == 1 else f". On {names[0]}, "
    return lead.about(names, rival, where=where, example=opening + example + _test_in_words(rival), nouns=nouns)


def _test_in_words(rival: RankRow) -> str:
    if not defined(rival.p) or not defined(rival.p_holm):
        return ""
    if p_value(rival.p) == p_value(rival.p_holm):
        return f" ({p_value(rival.p)})"
    return f" ({p_value(rival.p)}; allowing for the other comparisons, {p_value(rival.p_holm)})"


def _same_items(leader: RankRow, other: RankRow) -> bool:
    return leader.items == other.items == other.shared_items


def _unequal_item_findings(rows: Sequence[RankRow], nouns: Nouns) -> Iterator[Finding]:
    """One warning for all benchmarks, with the model that shares the fewest items as the example."""
    leaders = {row.benchmark: row for row in rows if row.standing is Standing.LEADER}
    unequal = [row for row in rows if not _same_items(leaders[row.benchmark], row)]
    if not unequal:
        return
    names = list(dict.fromkeys(row.benchmark for row in unequal))
    example = min(unequal, key=lambda row: row.shared_items or 0)
    yield UNEQUAL_ITEMS.about(
        names,
        example,
        where=listing(names, _MOST_NAMED),
        leader=leaders[example.benchmark],
        other=example,
        nouns=nouns,
        models=f"{nouns.model.capitalize()}s",
    )


def rank_section(record: Record, nouns: Nouns = OF_QUIZZES) -> Section:
    """The scores, and the ranks too if any benchmark has several models."""
    item, model, an_item, _ = nouns
    ranks = record.frame_of(RankRow)
    benchmark = RankRow.column(lambda row: row.benchmark)
    names = ranks[benchmark].unique(maintain_order=True).to_list()
    lines = max(_FEWEST_LEADERS, min(_MOST_LEADERS, _MOST_LINES // max(len(names), 1)))
    leaders = _best_of_each(ranks.filter(pl.col(benchmark).is_in(names[:_MOST_BENCHMARKS])), lines)

    figures = {}
    if any(row.score_low is not None for row in leaders):
        marks = [Mark(row.model, _score(row), group=row.benchmark, numbers=row.score_in_words) for row in leaders]
        in_percent = all(row.is_share for row in leaders)
        axis = "Score" if in_percent else "Score, in the benchmark's own unit"
        figures["score-intervals"] = forest(marks, axis, rules=(), in_percent=in_percent)
    which_are_drawn = ""
    if len(names) > _MOST_BENCHMARKS:
        which_are_drawn = f" The first {_MOST_BENCHMARKS} benchmarks are drawn, and the table has them all."

    footer = f"In full: tables/{RankRow.table}.csv"
    if ranks.height == len(names):
        return Section(
            f"Would other {item}s change the score?",
            f"Each score has a 95% interval, in which {an_item} family counts as one cluster.{which_are_drawn}",
            f"This covers the luck of the {item}s only. Another prompt or scorer can move a score further.",
            figures,
            folded=[listed("Every score", RankRow.from_frame(ranks), _score_columns, footer=footer)],
            evidence=[RankRow.table],
        )
    rows = RankRow.from_frame(ranks)
    digits = _rank_digits(rows)
    every_rank = listed(
        "Every rank", rows, lambda row: _columns(row, digits), footer=footer, flagged=lambda row: row.estimate <= lines
    )
    how_to_read = f"The leading {model}s' ranks, with 95% intervals from drawing the {item} families again."
    how_to_read += " A standing allows for picking the leader by its score, and the interval of a gap does not."
    if figures:
        how_to_read += f" Their scores follow. Two scores can overlap while the gap on the same {item}s is clear."
    return Section(
        f"Would other {item}s change the leaderboard?",
        how_to_read + which_are_drawn,
        f"This covers the luck of the {item}s only. Another prompt or scorer can move ranks further.",
        {"rank-intervals": forest([_mark(row) for row in leaders], "Rank", rules=(), digits=digits), **figures},
        folded=[every_rank],
        evidence=[RankRow.table],
    )


def _best_of_each(ranks: pl.DataFrame, most: int) -> list[RankRow]:
    place = pl.int_range(pl.len()).over(RankRow.column(lambda row: row.benchmark))
    return RankRow.from_frame(ranks.filter(place < most))


def _rank_digits(rows: Sequence[RankRow]) -> int:
    """Tied models share a rank such as 1.5, which no whole number states."""
    ranks = (rank for row in rows for rank in Interval.of(row) if rank is not None)
    return 0 if all(rank == round(rank) for rank in ranks) else 1


def _score(row: RankRow) -> Interval:
    return Interval(row.score, row.score_low, row.score_high)


def _score_columns(row: RankRow) -> dict[str, Shown]:
    return {"Benchmark": row.benchmark, "Model": row.model, "Score": _score_cell(row), "Items": row.items}


def _score_cell(row: RankRow) -> Cell:
    return Cell(row.score_in_words, numeric=True)


def _behind_cell(row: RankRow) -> Cell | None:
    return None if row.behind is None or row.standing is Standing.LEADER else Cell(row.gap_in_words, numeric=True)


def _mark(row: RankRow) -> Mark:
    return Mark(row.model, row, row.standing_in_words, tone_of(row.standing), row.benchmark)


def _columns(row: RankRow, rank_digits: int) -> dict[str, Shown]:
    return {
        "Benchmark": row.benchmark,
        "Model": row.model,
        "Score": _score_cell(row),
        "Rank": Cell(stated(row, rank_digits), numeric=True),
        "Behind the leader": _behind_cell(row),
        "Standing": Cell(row.standing_in_words, tone=tone_of(row.standing)),
    }


def methods(record: Record) -> Statements:
    if not record.ran(RankRow):
        return
    rows = record.rows_of(RankRow)
    if all(row.low is None for row in rows):
        yield Statement("Ranks are given without intervals")
        return
    yield Statement(f"The intervals of ranks come from {DRAWS:,} bootstrap draws of item families")
    if any(row.p is not None for row in rows):
        yield Statement(
            "A lead was called clear only if the leader beat every other model in a paired two-sided sign-flip test, "
            "under Holm's correction over benchmarks",
            works.HUNG_FITHIAN,
            works.HOLM,
        )
    elif any(row.standing in (Standing.WITHIN_NOISE, Standing.BEHIND) for row in rows):
        yield Statement("A lead was called clear if, by the same draws, every other model's gap was above zero")


def with_standings(record: Record) -> Record:
    """Schema 1 stored no standing. It listed each benchmark's leader first."""
    if record.schema > 1 or not record.has(RankRow):
        return record
    rows: list[RankRow] = []
    for row in record.rows_of(RankRow):
        if not rows or row.benchmark != rows[-1].benchmark:
            standing = Standing.LEADER
        elif row.behind_low is None:
            standing = Standing.UNTESTED
        else:
            standing = Standing.BEHIND if row.behind_low > 0 else Standing.WITHIN_NOISE
        rows.append(replace(row, standing=standing))
    return replace(record, tables={**record.tables, RankRow.table: RankRow.to_frame(rows)})


CHECK = Check(run, [RankRow], rank_section, methods, figures=["rank-intervals", "score-intervals"])
