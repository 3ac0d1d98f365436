"""Inspect Scout's results: a scan's folder, which has a Parquet file for each scanner and a row for each result.

This was checked with Scout 0.7.1. A data frame from `scan_results_df` lacks the transcripts for which a scanner
returned an empty list. Of a list of results, any true one flags. An error counts as not scanned, and a grade is
refused.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from benchvalid.core.files import Source
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.limits import LimitError, too_large
from benchvalid.core.text import count, listing
from benchvalid.errors import InputError
from benchvalid.readers.flagged_trials.listing import Entry, Listing
from benchvalid.readers.tables import Table
from benchvalid.readers.tables.parquet import check_parquet, check_texts
from benchvalid.readers.tables.table import NO, YES

_ALWAYS = ("transcript_id", "value", "value_type")
_COLUMNS = (
    *_ALWAYS,
    *("transcript_source_uri", "transcript_model", "transcript_agent", "transcript_success"),
    *("transcript_task_set", "transcript_task_id", "transcript_task_repeat"),
    *("input_type", "scan_error", "validation_target", "validation_predicate"),
)
"""The others hold whole transcripts, and are never loaded."""
_LONGEST_QUOTE = 60
_Row: TypeAlias = Mapping[str, str | None]

SCANNER_ERRORS = Outcome(
    "flags-scanner-errors",
    "warning",
    "In {names}, the scanner ended in an error on {transcripts}, such as: {error}",
    "Those have no verdict. Finish the scan with scout scan resume.",
)
LABELS_SKIPPED = Outcome(
    "flags-labels-skipped",
    "warning",
    "In {names}, the validation targets were not used as labels, because they are no plain yes or no on whole "
    "transcripts and on all that the scanner looks for.",
    "Validate a scanner of transcripts against true and false, with the predicate eq.",
)


class _NoVerdictError(ValueError):
    """A value is neither yes nor no."""


def are_its_columns(headers: Collection[str]) -> bool:
    """With a column of verdicts added, its results are a plain table."""
    return all(name in headers for name in _ALWAYS) and "flagged" not in headers


def file_at(path: Path) -> Path | None:
    """None for a file that is not Scout's. Scanners look for different things, so they are never pooled."""
    if not path.is_dir():
        return path if _is_result(path) else None
    files = sorted(path.rglob("*.parquet"))
    if not files:
        raise InputError(
            f"{path}: this folder holds no results of Inspect Scout. Give a finished scan's folder, "
            "one scanner's Parquet file, or a table of flagged trials."
        )
    if len(files) > 1:
        names = listing(file.relative_to(path).as_posix() for file in files)
        raise InputError(
            f"{path}: this holds the results of several scanners or scans: {names}. "
            "Give --flags the one file in which true means that a pass should not count."
        )
    return files[0]


def _is_result(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) == b"PAR1" and are_its_columns(_opened(path).collect_schema())
    except (pl.exceptions.PolarsError, OSError):
        return False  # The table reader says what is wrong with it.


def _opened(path: Path) -> pl.LazyFrame:
    """A scan's folder is named scan_id=..., which Polars would take for a column."""
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def read_file(path: Path, field: str | None) -> Listing:
    """`field` is the one to read, of values that have several."""
    try:
        with path.open("rb") as file:
            check_parquet(file, _COLUMNS)
        present = _opened(path).collect_schema()
        frame = _opened(path).select(name for name in _COLUMNS if name in present or name in _ALWAYS).collect()
        check_texts(frame)
        rows = frame.cast(pl.String).to_dicts()
    except LimitError as error:
        raise too_large(path.name, error) from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{path}: this is damaged, or is no scanner's result. Scan again.") from error
    return _listing(path.name, rows, field, Source.of_file(path), [])


def read_export(table: Table, field: str | None) -> Listing:
    """The same rows, in a data frame or saved in another format."""
    frame = pl.DataFrame([table.texts(header) for header in _COLUMNS if header in table.headers])
    return _listing(table.name, frame.to_dicts(), field, table.source, list(table.findings))


def _listing(name: str, rows: Sequence[_Row], field: str | None, source: Source, findings: list[Finding]) -> Listing:
    try:
        verdicts = [_verdict(row, field) for row in rows]
    except _NoVerdictError as error:
        raise InputError(
            f"{name}: the scanner has the value {str(error)[:_LONGEST_QUOTE]}, which is neither yes nor no. "
            "Have it return true or false, or add a column 'flagged' of yes and no to its results. "
            "If its value has fields, name one with --column flagged=FIELD."
        ) from error
    try:
        labels = _labels(rows, field)
    except _NoVerdictError:
        labels = [None] * len(rows)
        findings.append(LABELS_SKIPPED.about(name))
    if errors := {row["transcript_id"]: row["scan_error"] or "" for row in rows if row.get("scan_error")}:
        example = repr(next(iter(errors.values()))[:_LONGEST_QUOTE])
        findings.append(SCANNER_ERRORS.about(name, transcripts=count(len(errors), "transcript"), error=example))
    entries = [_entry(name, *each) for each in zip(rows, verdicts, labels, strict=True)]
    return Listing(name, entries, lists_all_scanned=True, source=source, findings=findings)


def _entry(name: str, row: _Row, flagged: bool | None, gold: bool | None) -> Entry:
    task, success = row.get("transcript_task_id"), row.get("transcript_success")
    # An imported Harbor trajectory names no task. Only its path leads to its trial.
    path = None if task else row.get("transcript_source_uri")
    return Entry(
        place=f"{name}, transcript {row['transcript_id']}",
        ids=[row["transcript_id"] or "", *filter(None, [path])],
        model=row.get("transcript_model"),
        scaffold=row.get("transcript_agent"),
        benchmark=row.get("transcript_task_set"),
        task=task,
        repeat=row.get("transcript_task_repeat"),
        passed=success.lower() in YES if success else None,
        flagged=flagged,
        gold=gold,
    )


def _verdict(row: _Row, field: str | None) -> bool | None:
    value = row["value"]
    if value is None:
        return None
    if row["value_type"] == "resultset":
        return any(_yes_or_no(result.get("value"), field) for result in _results(value))
    return _yes_or_no(_parsed(value) if value.startswith("{") else value, field)


def _labels(rows: Sequence[_Row], field: str | None) -> list[bool | None]:
    """A scanner that returns a list of results is validated by whether each of their labels should be present."""
    lists = [_results(row["value"]) for row in rows if row["value_type"] == "resultset" and row["value"]]
    sought = {str(result.get("label")) for results in lists for result in results}
    labels: list[bool | None] = []
    for row in rows:
        target = _parsed(row.get("validation_target") or "null")
        if target is None:
            labels.append(None)
        elif row.get("validation_predicate") not in (None, "eq") or row.get("input_type") not in (None, "transcript"):
            raise _NoVerdictError
        elif lists and isinstance(target, dict) and sought <= target.keys():
            labels.append(any(_yes_or_no(present, None) for present in target.values()))
        else:
            labels.append(_yes_or_no(target, field))
    return labels


def _results(value: str) -> list[dict[str, Any]]:
    results = _parsed(value)
    if not isinstance(results, list) or not all(isinstance(result, dict) for result in results):
        raise _NoVerdictError(value)
    return results


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _NoVerdictError(text) from error


def _yes_or_no(value: object, field: str | None) -> bool:
    if isinstance(value, dict) and field in value:
        value = value[field]
    word = str(value).strip().lower()
    if word not in YES + NO:
        raise _NoVerdictError(value if isinstance(value, str) else json.dumps(value))
    return word in YES
