"""Parquet files."""

import polars as pl

from benchvalid.errors import InputError
from benchvalid.readers.tables.frames import read_polars
from benchvalid.readers.tables.sheet import Sheet

_PANDAS_INDEX = "__index_level_0__"


def read_parquet(content: bytes, name: str) -> Sheet:
    try:
        frame = pl.read_parquet(content)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name}: this Parquet file is damaged or incomplete. Export it again.") from error
    if _PANDAS_INDEX in frame.columns:
        index = frame[_PANDAS_INDEX]
        frame = frame.drop(_PANDAS_INDEX)
        if not index.dtype.is_integer():
            frame = frame.insert_column(0, index.alias(""))
    return read_polars(frame)
