"""What the rows of a score table state about each benchmark's metric."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from benchvalid.core.metric import Metric, joined_metric
from benchvalid.core.scale import Direction
from benchvalid.readers.directions import read_directions
from benchvalid.readers.metric_words import marked_direction, wording_of
from benchvalid.readers.metrics import metric_named
from benchvalid.readers.scores.headers import Listed
from benchvalid.readers.tables import Table

METRIC = ("metric", "metric_name", "measure")
"""The headers of a column that names each row's metric."""
_RANK = ("rank", "ranking", "overall_rank", "place")
_FOLLOWS_RANK = 0.95
_FEWEST_RANKS = 4


class Statement(NamedTuple):
    metric: str
    higher_is_better: bool | None = None
    ranked_as: Direction | None = None


def statements(table: Table, benchmarks: pl.Series, score_header: str = "") -> dict[str, list[Statement]]:
    """By benchmark, each different thing that its rows say. The header names the metric where a row does not."""
    directions = read_directions(table)
    rows = pl.DataFrame({"benchmark": benchmarks}).with_columns(
        metric=_metric_names(table, score_header),
        higher=directions[1] if directions else None,
    )
    ranked = _ranked_directions(table, benchmarks, score_header) if score_header else {}
    said: dict[str, list[Statement]] = {}
    for benchmark, metric, higher in rows.drop_nulls("benchmark").unique(maintain_order=True).iter_rows():
        said.setdefault(benchmark, []).append(Statement(metric, higher, ranked.get(benchmark)))
    return said


def column_statement(table: Table, header: str, metric: str) -> Statement:
    """What a table with a column for each benchmark says of one."""
    ranked = _ranked_directions(table, pl.repeat(header, table.height, eager=True), header)
    return Statement(metric, ranked_as=ranked.get(header))


def _ranked_directions(table: Table, benchmarks: pl.Series, score_header: str) -> dict[str, Direction]:
    """For each benchmark whose scores follow a rank column closely, the end that this column puts first."""
    rank = table.find(*_RANK)
    if rank is None or rank == score_header:
        return {}
    cells = {"rank": table.texts(rank), "score": table.texts(score_header)}
    numbers = {name: texts.str.strip_chars("#%= ").cast(pl.Float64, strict=False) for name, texts in cells.items()}
    rows = pl.DataFrame({"benchmark": benchmarks, **numbers}).drop_nulls()
    each = rows.group_by("benchmark").agg(
        rho=pl.corr("rank", "score", method="spearman"), ranks=pl.col("rank").n_unique()
    )
    following = each.filter(pl.col("rho").fill_nan(0).abs() >= _FOLLOWS_RANK, pl.col("ranks") >= _FEWEST_RANKS)
    return {benchmark: Direction.of(higher_is_better=rho < 0) for benchmark, rho, _ in following.iter_rows()}


def _metric_names(table: Table, score_header: str) -> pl.Series | pl.Expr:
    if header := table.find(*METRIC):
        return table.texts(header).fill_null(score_header)
    # A scorer such as 'refusal' says what its score counts. One such as 'gpt-4' leaves that to the header.
    if header := table.find("scorer"):
        scorers = table.texts(header)
        telling = {name: f"{name} {score_header}" for name in scorers.drop_nulls().unique() if wording_of(name).sense}
        return scorers.replace_strict(telling, default=score_header, return_dtype=pl.String)
    return pl.lit(score_header)


def metric_from(written: str, said: Sequence[Statement], listed: Listed) -> Metric:
    """`written` is the benchmark's name as the table has it, with any arrow."""
    metrics = []
    for name, higher, ranked_as in said:
        declared = marked_direction(written) if higher is None else Direction.of(higher_is_better=higher)
        metrics.append(replace(metric_named(listed.name(written), name, declared), ranked_as=ranked_as))
    return joined_metric(metrics)
