"""Columns that mark each row right or wrong."""

import polars as pl

from benchvalid.readers.roles import SCORE
from benchvalid.readers.tables import Table
from benchvalid.readers.tables.numbers import is_missing

_RIGHT_OR_WRONG = ("0", "1", "0.0", "1.0", "true", "false")


def is_right_or_wrong(table: Table, header: str, rows: pl.Series | None = None) -> bool:
    cells = table.texts(header)
    values = (cells if rows is None else cells.filter(rows)).drop_nulls().unique()
    values = values.filter(~is_missing(values))
    return not values.is_empty() and values.str.to_lowercase().is_in(_RIGHT_OR_WRONG).all()


def has_verdicts(table: Table) -> bool:
    """Whether a column such as `correct` marks each row right or wrong, as in one model's records."""
    score = table.find(*SCORE)
    return score is not None and is_right_or_wrong(table, score)
