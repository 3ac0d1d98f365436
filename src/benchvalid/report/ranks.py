"""The section on score and rank intervals, which several pages share."""

from collections.abc import Sequence

import polars as pl

from benchvalid.core.layout import Cell, Section, Table
from benchvalid.core.record import Record
from benchvalid.core.results.ranks import RankRow, Standing
from benchvalid.core.text import Interval, stated
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Layout, Shown, listed

_DIGITS = 3
_MOST_BENCHMARKS = 24
_MOST_LISTED = 1000
_MOST_LINES = 24
_FEWEST_LEADERS = 3
_MOST_LEADERS = 12
_OPEN_STANDINGS = (Standing.WITHIN_NOISE, Standing.UNTESTED)


def rank_section(record: Record) -> Section:
    """The scores, and the ranks too if any benchmark has several models."""
    ranks = record.frame_of(RankRow)
    benchmark = RankRow.column(lambda row: row.benchmark)
    names = ranks[benchmark].unique(maintain_order=True).to_list()
    lines = max(_FEWEST_LEADERS, min(_MOST_LEADERS, _MOST_LINES // max(len(names), 1)))
    leaders = _best_of_each(ranks.filter(pl.col(benchmark).is_in(names[:_MOST_BENCHMARKS])), lines)

    figures = {}
    if any(row.score_low is not None for row in leaders):
        marks = [Mark(row.model, _score(row), group=row.benchmark) for row in leaders]
        figures["score-intervals"] = forest(marks, "Score, in the benchmark's own unit", rules=(), digits=_DIGITS)
    which_are_drawn = ""
    if len(names) > _MOST_BENCHMARKS:
        which_are_drawn = f" The first {_MOST_BENCHMARKS} benchmarks are drawn, and the table has them all."

    if ranks.height == len(names):
        return Section(
            "Would other items change the score?",
            f"Each score has a 95% interval, in which an item family counts as one cluster.{which_are_drawn}",
            "This covers the luck of the items only. Another prompt or scorer can move a score further.",
            figures,
            folded=[_table("Every score", RankRow.from_frame(ranks), ranks.height, _score_columns, _DIGITS)],
            evidence=[RankRow.table],
        )
    each = ranks.height if ranks.height <= _MOST_LISTED else max(lines, _MOST_LISTED // len(names))
    rows = _best_of_each(ranks, each)
    digits = _rank_digits(rows)
    title = "Every rank" if len(rows) == ranks.height else f"The best {each} models of each benchmark"
    how_to_read = "The leading models' ranks, with 95% intervals from drawing the item families again."
    if figures:
        how_to_read += " Their scores follow. Two scores can overlap while the gap on the same items is clear."
    return Section(
        "Would other items change the leaderboard?",
        how_to_read + which_are_drawn,
        "This covers the luck of the items only. Another prompt or scorer can move ranks further.",
        {"rank-intervals": forest([_mark(row) for row in leaders], "Rank", rules=(), digits=digits), **figures},
        folded=[_table(title, rows, ranks.height, lambda row: _columns(row, digits))],
        evidence=[RankRow.table],
    )


def _best_of_each(ranks: pl.DataFrame, most: int) -> list[RankRow]:
    place = pl.int_range(pl.len()).over(RankRow.column(lambda row: row.benchmark))
    return RankRow.from_frame(ranks.filter(place < most))


def _rank_digits(rows: Sequence[RankRow]) -> int:
    """Tied models share a rank such as 1.5, which no whole number states."""
    ranks = (rank for row in rows for rank in Interval.of(row) if rank is not None)
    return 0 if all(rank == round(rank) for rank in ranks) else 1


def _table(title: str, rows: Sequence[RankRow], total: int, layout: Layout[RankRow], digits: int = 2) -> Table | None:
    footer = f"In full: tables/{RankRow.table}.csv"
    if len(rows) < total:
        footer = f"{len(rows):,} of {total:,} rows. {footer}"
    return listed(title, rows, layout, digits, footer)


def _score(row: RankRow) -> Interval:
    return Interval(row.score, row.score_low, row.score_high)


def _score_columns(row: RankRow) -> dict[str, Shown]:
    return {"Benchmark": row.benchmark, "Model": row.model, "Score": _score(row), "Items": row.items}


def _mark(row: RankRow) -> Mark:
    tone = "open" if row.standing in _OPEN_STANDINGS else ""
    return Mark(row.model, row, row.standing or "", tone, row.benchmark)


def _columns(row: RankRow, rank_digits: int) -> dict[str, Shown]:
    return {
        "Benchmark": row.benchmark,
        "Model": row.model,
        "Score": _score(row),
        "Rank": Cell(stated(row, rank_digits), numeric=True),
        "Behind the leader": row.behind,
    }
