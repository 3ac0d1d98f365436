"""Typed rows of several tables as one frame, with errors that still name the file and line."""

from collections.abc import Sequence

import polars as pl

from benchvalid.core.scores import OUTCOMES
from benchvalid.core.text import listing
from benchvalid.errors import InputError
from benchvalid.readers.tables import Table, one_spelling
from benchvalid.readers.tables.numbers import is_missing

_NAMES = ("model", "judge", "benchmark", "task", "item", "item_family", "shortcut", "interface", "scorer")


class Stack:
    """`rows` has the columns `table` and `row` beside those given, and one spelling of each name."""

    def __init__(self, tables: Sequence[Table], frames: Sequence[pl.DataFrame]) -> None:
        self._tables = tables
        self.sources = tuple(table.source for table in tables)
        self.name = listing(table.name for table in tables)
        numbered = [frame if "row" in frame else frame.with_row_index("row") for frame in frames]
        rows = pl.concat([frame.with_columns(table=pl.lit(n)) for n, frame in enumerate(numbered)], how="diagonal")
        self.rows = rows.with_columns(one_spelling(rows[name]) for name in _NAMES if name in rows)

    def place(self, rows: pl.DataFrame, index: int = 0) -> str:
        return self._tables[int(rows["table"][index])].place(rows["row"][index])

    def refuse(self, bad: pl.DataFrame, problem: str) -> None:
        if bad.height:
            raise InputError(f"{self.place(bad)}: {problem}")

    def without_duplicates(self, rows: pl.DataFrame, keys: Sequence[str], value: str) -> pl.DataFrame:
        """A row given twice counts once, and a missing value yields to a known one. Two values are refused."""
        if not rows.select(keys).is_duplicated().any():
            return rows
        known = rows.drop_nulls(value).unique([*keys, value], keep="first", maintain_order=True)
        if (clashes := known.filter(pl.struct(keys).is_duplicated())).height:
            pair = clashes.partition_by(keys, maintain_order=True)[0]
            subject = ", ".join(f"{key} {cell}" for key, cell in pair.select(keys).row(0, named=True).items() if cell)
            raise InputError(
                f"Conflicting duplicates: the {value} for {subject} is {pair[value][0]} at {self.place(pair)} but "
                f"{pair[value][1]} at {self.place(pair, 1)}. Keep one, or tell them apart with an 'item' or "
                f"'repeat' column."
            )
        kept = rows.sort(pl.col(value).is_null(), maintain_order=True).unique(keys, keep="first", maintain_order=True)
        return kept.sort("table", "row", maintain_order=True)


def outcomes(table: Table, header: str) -> pl.Series:
    texts = table.texts(header)
    words = texts.str.to_lowercase()
    known = words.is_in(OUTCOMES).fill_null(False)
    if len(bad := (~known & ~is_missing(texts)).arg_true()):
        raise InputError(
            f"{table.place(bad[0], header)}: '{texts[bad[0]]}' is not an outcome. Use one of {', '.join(OUTCOMES)}."
        )
    return words.zip_with(known, words.clear(len(words)))
