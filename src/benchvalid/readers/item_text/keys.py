"""Corrected keys."""

from collections.abc import Mapping

import polars as pl

from benchvalid.readers.tables import Table, TableSource, read_table

_GUARDED_FORMULA = r"^'([=+\-@])"
"""We write an apostrophe before text that a spreadsheet would run, such as -5."""


def read_keys(source: TableSource, columns: Mapping[str, str]) -> tuple[pl.DataFrame, Table]:
    """`benchmark` (null if absent), `item`, `target`, and the `place` of each row. A blank target changes nothing."""
    table = read_table(source, expect=("item", "target"), columns=columns)
    benchmark = table.find("benchmark")
    keys = pl.DataFrame(
        {
            "benchmark": table.names(benchmark) if benchmark else pl.Series([None] * table.height, dtype=pl.String),
            "item": table.names(table.require("item", "id")),
            "target": table.texts(table.require("target", "key", "answer")),
            "place": [table.place(row) for row in range(table.height)],
        }
    )
    keys = keys.drop_nulls("target")
    keys = keys.with_columns(pl.col("benchmark", "item", "target").str.replace(_GUARDED_FORMULA, "$1"))
    return keys, table
