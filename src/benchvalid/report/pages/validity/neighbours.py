"""Each benchmark's strongest pairs, found among all pairs."""

from collections import defaultdict

import polars as pl

from benchvalid.core.layout import Table
from benchvalid.core.record import Record
from benchvalid.core.results.validity.concepts import PairRow
from benchvalid.report.listings import MOST_ROWS, listed
from benchvalid.report.pages.validity import columns

_NEIGHBOURS = 3
_A = PairRow.column(lambda row: row.a)
_B = PairRow.column(lambda row: row.b)
_ESTIMATE = pl.col(PairRow.column(lambda row: row.estimate))


def nearest_pairs(record: Record) -> dict[str, list[PairRow]]:
    """By benchmark, which is `a` in each of its rows. A strong negative correlation counts: it ranks in reverse."""
    pairs = record.frame_of(PairRow).filter(_ESTIMATE.is_not_null())
    mirrored = pairs.with_columns(pl.col(_A).alias(_B), pl.col(_B).alias(_A))
    strongest_first = pl.concat([pairs, mirrored]).sort(-_ESTIMATE.abs(), _B)
    nearest = defaultdict(list)
    for row in PairRow.from_frame(strongest_first.filter(pl.int_range(pl.len()).over(_A) < _NEIGHBOURS)):
        nearest[row.a].append(row)
    return dict(nearest)


def pairs_table(record: Record) -> Table | None:
    """Every pair if they are few, and otherwise each benchmark's strongest."""
    total = record.frame_of(PairRow).height
    footer = f"In full: tables/{PairRow.table}.csv"
    if total <= MOST_ROWS:
        return listed("Every pair", record.rows_of(PairRow), columns.pair, footer=footer)
    once = {frozenset((row.a, row.b)): row for rows in nearest_pairs(record).values() for row in rows}
    rows = sorted(once.values(), key=lambda row: -abs(row.estimate or 0))
    footer = f"The {_NEIGHBOURS} strongest pairs of each benchmark, out of {total:,} pairs. {footer}"
    return listed("Each benchmark’s strongest pairs", rows, columns.pair, footer=footer)
