"""In a file of one benchmark, what the numbers that were passed over say against the score that was taken."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from benchvalid.core.findings import Finding
from benchvalid.errors import InputError
from benchvalid.readers.implausible.averages import average_findings
from benchvalid.readers.implausible.copies import copy_findings
from benchvalid.readers.implausible.sentinels import blank_sentinels
from benchvalid.readers.tables import Table


def passed_over_findings(
    table: Table, models: pl.Series, score: str, passed_over: Collection[str], *, is_summary: bool
) -> Iterator[Finding]:
    """`score` and `passed_over` are headers. `is_summary` is whether the score is headed as an average or a total."""
    columns = {}
    for header in (header for header in table.headers if header in (score, *passed_over)):
        with suppress(InputError):  # A typo in an unused column must not stop the run.
            columns[header] = table.numbers(header, rows=models.is_not_null()).to_numpy()
    grid, is_named = np.column_stack(list(columns.values())), models.is_not_null().to_numpy()
    blank_sentinels(grid, models, list(columns), None)
    copies = copy_findings(models.drop_nulls().to_list(), list(columns), grid[is_named])
    doubts = [finding for finding in copies if score in finding.subjects]
    if is_summary:
        doubts += average_findings(table, models, [score], grid[:, [header != score for header in columns]])
    yield from (replace(finding, message=f"{table.name}: {finding.message}") for finding in doubts)
