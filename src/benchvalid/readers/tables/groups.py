"""Labels that a pasted table writes once, on the first of the rows that they hold for."""

from dataclasses import replace

import polars as pl

from benchvalid.core.findings import Finding
from benchvalid.readers.roles import BENCHMARK, CATEGORY, MODEL
from benchvalid.readers.tables.layout import Layout
from benchvalid.readers.tables.numbers import looks_numeric
from benchvalid.readers.tables.sheet import header_key

_CATEGORIES = set(map(header_key, CATEGORY))
_NAMES = set(map(header_key, (*MODEL, *BENCHMARK)))


def with_groups_filled(layout: Layout, name: str) -> Layout:
    """Any other blank stays, since it may mean 'unknown' as well as 'as above'."""
    columns, findings = dict(layout.columns), layout.findings
    for place, (header, cells) in enumerate(layout.columns.items()):
        is_name = header_key(header) in _NAMES
        if not (is_name or header_key(header) in _CATEGORIES) or not _is_written_once(cells):
            continue
        if is_name and not _groups_are_alike(cells, list(layout.columns.values())[place + 1 :]):
            continue
        columns[header] = cells.forward_fill()
        message = f"{name}: each blank under '{header}' was read as the name above it."
        findings += (Finding("groups-filled", "info", name, message),)
    return replace(layout, columns=columns, findings=findings)


def _is_written_once(cells: pl.Series) -> bool:
    return cells.has_nulls() and cells[0] is not None and bool(cells.drop_nulls().is_unique().all())


def _groups_are_alike(names: pl.Series, further: list[pl.Series]) -> bool:
    """Whether the next column of text starts again with each name, and never repeats under one.

    That fails if a name was forgotten, or if it stands in the middle of its rows.
    """
    parts = next((cells for cells in further if not looks_numeric(cells).any()), None)
    if parts is None or parts.has_nulls() or names.count() < 2:
        return False
    starts = parts.filter(names.is_not_null())
    pairs = pl.DataFrame({"name": names.forward_fill(), "part": parts})
    return starts.n_unique() == 1 and bool(pairs.is_unique().all())
