"""Files that each hold one benchmark: a row for each model, with notes and perhaps several numbers."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

import polars as pl

from benchvalid.core.text import name_key
from benchvalid.readers.roles import MODEL, PLAIN_SCORE, SHOTS
from benchvalid.readers.scores.candidates import configuration_columns, model_column
from benchvalid.readers.scores.headers import SUMMARY, Listed, benchmark_share, non_score_reason
from benchvalid.readers.scores.main_number import Fit, fit, main_number, names_only_a_metric, number_columns
from benchvalid.readers.scores.records import Records
from benchvalid.readers.tables import Table, header_key

_SOURCE = ("source", "source_link", "source_url", "reference", "citation", "reported_by")
_MOST_COLUMNS = 100
"""A table with more columns than this is a grid or an item matrix."""


def source_column(table: Table) -> str | None:
    """A table that has one collects scores from several places, so that a model may have several."""
    return table.find(*_SOURCE)


def cites_reports(table: Table) -> bool:
    """Whether the rows are reports, each with its source or its shots, none of which is the true score."""
    return bool(source_column(table) or table.find(*SHOTS))


def find_leaderboards(tables: Sequence[Table], listed: Listed) -> list[Records]:
    """Those of the tables that hold one benchmark each. The others have a benchmark in each column."""
    numbers = {table: _measures(table, listed) for table in tables}
    possible = [table for table in tables if numbers[table]]
    plain = [table for table in possible if table.find(*PLAIN_SCORE) or any(map(names_only_a_metric, numbers[table]))]
    if 2 * len(plain) > len(possible) > 1 and _share_models(possible):
        chosen = [
            table for table in possible if len(numbers[table]) == 1 or min(map(fit, numbers[table])) < Fit.UNKNOWN
        ]
    else:
        chosen = [table for table in plain if _is_plainly_one_benchmark(table, numbers[table], listed)]
        chosen += [table for table in possible if table not in plain and _is_no_grid(table, numbers[table], listed)]

    usage = Counter(header_key(header) for table in chosen for header in table.headers)
    found = []
    for table in chosen:
        score = table.find(*PLAIN_SCORE)
        if score not in numbers[table]:
            score = None
        score = score or main_number(table, numbers[table])
        others = tuple(header for header in numbers[table] if header != score)
        found.append(Records(table, score, _shared_model_column(table, usage), leaderboard=True, passed_over=others))
    return found


def _measures(table: Table, listed: Listed) -> list[str]:
    """The columns of numbers, or none if they name benchmarks."""
    model = model_column(table)
    if model is None or any(header in listed for header in table.headers):
        return []
    if len(table.headers) > _MOST_COLUMNS:
        return []
    numbers = number_columns(table, (model,))
    particular = [header for header in numbers if fit(header) is not Fit.GENERAL]
    if benchmark_share(particular, listed) >= 0.5:
        return []
    mapped = table.find("score")
    if mapped and mapped not in numbers and table.numeric_share(mapped):
        return [mapped, *numbers]
    return numbers


def _share_models(tables: Sequence[Table]) -> bool:
    """Files with no model in common are more likely parts of one wide table."""
    holders: Counter[str] = Counter()
    for table in tables:
        holders.update({name_key(name) for name in table.texts(model_column(table) or "").drop_nulls()})
    return max(holders.values(), default=0) > 1


def _is_plainly_one_benchmark(table: Table, numbers: Sequence[str], listed: Listed) -> bool:
    if benchmark_share([PurePath(table.name).stem], listed):
        return True
    score = table.find(*PLAIN_SCORE)
    if score and not table.has("score") and not table.has("value"):  # named with --column
        return True
    if len(numbers) == 1:
        return bool(score) or cites_reports(table)
    # Beside a plain score, headers such as 'Elo' and 'Win rate' are further measures of the same thing.
    return bool(score) and all(map(names_only_a_metric, numbers))


def _is_no_grid(table: Table, numbers: Sequence[str], listed: Listed) -> bool:
    """Whether a table without a plain score is one benchmark's all the same: it has only a total, or lists reports."""
    is_named = benchmark_share([PurePath(table.name).stem], listed)
    if all(non_score_reason(header) == SUMMARY for header in numbers):
        return bool(is_named or source_column(table))
    model = model_column(table) or ""
    candidates = pl.DataFrame(
        [table.texts(header) for header in (model, *configuration_columns(table, model).values())]
    )
    is_repeated = candidates.filter(table.texts(numbers[0]).is_not_null()).drop_nulls(model).is_duplicated().any()
    return bool(is_named and source_column(table) and is_repeated and min(map(fit, numbers)) < Fit.UNKNOWN)


def _shared_model_column(table: Table, usage: Counter[str]) -> str | None:
    """Of 'Model' and 'Model version', the one that more files have, since its names will match theirs."""
    first = model_column(table)
    if first is None or header_key(first) not in map(header_key, MODEL):
        return first
    headers = [first, *filter(None, map(table.find, MODEL))]
    return max(headers, key=lambda header: usage[header_key(header)])
