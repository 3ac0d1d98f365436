"""JSON Lines, and a JSON list of records."""

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from benchvalid.core.text import name_key
from benchvalid.errors import InputError
from benchvalid.readers.tables.frames import cell_text, read_polars
from benchvalid.readers.tables.sheet import Sheet, cells_of_columns

_LARGE = 5_000_000


class _Pairs(dict[str, object]):
    """A JSON object that refuses a key given twice with two values; `json` would keep the last."""

    def __init__(self, pairs: list[tuple[str, object]]) -> None:
        for key, value in pairs:
            if self.setdefault(key, value) is not value and self[key] != value:
                raise ValueError(f"'{key}' is given twice")


def read_jsonl(content: bytes, name: str) -> Sheet:
    listed = content[:1000].lstrip().startswith(b"[")
    if len(content) > _LARGE and not listed and (quick := _parse_flat(content)):
        return quick
    unit = "record" if listed else "line"
    columns: dict[str, list[str | None]] = {}
    spellings: dict[str, str] = {}
    first: dict[str, str] = {}
    lines: list[int] = []
    for line, record in _records(content, name, listed):
        if not isinstance(record, dict):
            raise InputError(f'{name}, {unit} {line}: this is not a record. Write each row as {{"column": value}}.')
        for key, value in record.items():
            if key not in spellings:
                spellings[key] = first.setdefault(name_key(key), key)
            column = columns.setdefault(spellings[key], [])
            if len(column) > len(lines):
                raise InputError(f"{name}, {unit} {line}: '{key}' is given in two spellings. Keep one.")
            column.extend([*[None] * (len(lines) - len(column)), cell_text(value)])
        lines.append(line)
    try:
        padded = [pl.Series(cells + [None] * (len(lines) - len(cells)), dtype=pl.String) for cells in columns.values()]
    except UnicodeError as error:
        raise InputError(f"{name}: a \\u escape holds half of a character. Export the file again.") from error
    return Sheet(cells_of_columns(padded), np.array(lines, np.int64), unit, list(columns))


def _records(content: bytes, name: str, listed: bool) -> Iterator[tuple[int, object]]:
    for line, text in enumerate([content] if listed else content.split(b"\n"), 1):
        if not text.strip():
            continue
        try:
            value = json.loads(text, object_pairs_hook=_Pairs)
        except (ValueError, RecursionError) as error:
            at, reason = line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
            raise InputError(
                f"{name}, line {at}: this is not valid JSON ({reason}). Write one whole record on each line."
            ) from error
        yield from enumerate(value, 1) if listed else [(line, value)]


def _parse_flat(content: bytes) -> Sheet | None:
    """Parse plain records, one to a line; None for anything else, which is read or explained line by line."""
    try:
        frame = pl.read_ndjson(content, infer_schema_length=None)
    except pl.exceptions.PolarsError:
        return None
    plain = (
        not any(dtype.is_nested() for dtype in frame.dtypes) and len(set(map(name_key, frame.columns))) == frame.width
    )
    if not plain or frame.height != content.count(b"\n") + (not content.endswith(b"\n")):
        return None
    return replace(read_polars(frame), unit="line")
