"""The benchmarks table and the models table."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from benchvalid.core.findings import Finding
from benchvalid.core.labels import JUDGE_FORMAT, BenchmarkLabel, ModelLabel
from benchvalid.core.provenance import Source
from benchvalid.core.text import listing, name_key
from benchvalid.errors import InputError
from benchvalid.readers.families import guess_family
from benchvalid.readers.tables import Table, TableSource, header_key, read_table
from benchvalid.readers.tables.numbers import is_missing

_BENCHMARK_COLUMNS = ("benchmark", "concept", "domain", "format", "higher_is_better", "min", "max", "parent", "target")
_MODEL_COLUMNS = ("model", "family", "release_date")
_ALIASES = {
    "benchmark": ("benchmark_name",),
    "min": ("minimum",),
    "max": ("maximum",),
    "model": ("model_name",),
    "family": ("model_family",),
    "release_date": ("released", "date"),
}
_FORMATS = {
    **dict.fromkeys(("llmjudge", "llmasjudge", "llmasajudge", "judge", "modelgraded"), JUDGE_FORMAT),
    **dict.fromkeys(("multiplechoice", "mc", "mcq"), "multiple-choice"),
    **dict.fromkeys(("exactmatch", "em"), "exact-match"),
}
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")


@dataclass(frozen=True)
class BenchmarkLabels:
    """A benchmarks table, one label for each benchmark."""

    labels: tuple[BenchmarkLabel, ...]
    source: Source
    name: str
    findings: tuple[Finding, ...] = ()
    undirected: frozenset[str] = frozenset()
    """Benchmarks whose `higher_is_better` is only the default, so that the score table may overrule it."""


@dataclass(frozen=True)
class ModelLabels:
    """A models table, one label for each model."""

    labels: tuple[ModelLabel, ...]
    source: Source
    name: str
    findings: tuple[Finding, ...] = ()


def read_benchmark_labels(source: TableSource, columns: Mapping[str, str] | None = None) -> BenchmarkLabels:
    """Read a benchmarks table. `columns` maps our column names to the file's."""
    table = read_table(source, expect=_BENCHMARK_COLUMNS, columns=columns, name=_frame_name(source, "benchmarks"))
    table.require("concept")
    rows = _one_row_each(
        table,
        "benchmark",
        {
            "concept": _one_spelling(_texts(table, "concept"), header_key),
            "domain": _domains(table),
            "format": _formats(table),
            "higher_is_better": _directions(table),
            "min": _column(table, "min", table.numbers),
            "max": _column(table, "max", table.numbers),
            "parent": _one_spelling(_texts(table, "parent"), name_key),
            "target": _one_spelling(_texts(table, "target"), header_key),
        },
    )
    labels = []
    for index, row in rows.items():
        if row["min"] is not None and row["max"] is not None and row["min"] >= row["max"]:
            raise InputError(
                f"{table.place(index)}: min ({row['min']:g}) is not below max ({row['max']:g}). "
                "Give the lower end first; higher_is_better sets the direction."
            )
        if row["parent"] and name_key(row["parent"]) == name_key(row["benchmark"]):
            raise InputError(
                f"{table.place(index)}: '{row['benchmark']}' is its own parent. Leave parent blank but for sub-scores."
            )
        labels.append(BenchmarkLabel(**{**row, "higher_is_better": row["higher_is_better"] is not False}))
    findings = (*table.findings, *_misspelt_headers(table, _BENCHMARK_COLUMNS), *_mixed_domains(labels, table.name))
    undirected = frozenset(row["benchmark"] for row in rows.values() if row["higher_is_better"] is None)
    return BenchmarkLabels(tuple(labels), table.source, table.name, findings, undirected)


def read_model_labels(source: TableSource, columns: Mapping[str, str] | None = None) -> ModelLabels:
    """Read a models table. A blank family is guessed from the model's name."""
    table = read_table(source, expect=_MODEL_COLUMNS, columns=columns, name=_frame_name(source, "models"))
    table.require("family", *_ALIASES["family"])
    rows = _one_row_each(
        table,
        "model",
        {
            "family": _one_spelling(_texts(table, "family"), name_key),
            "release_date": _column(table, "release_date", table.dates),
        },
    )
    labels = tuple(
        ModelLabel(
            row["model"],
            row["family"] or guess_family(row["model"]) or row["model"],
            row["release_date"],
            guessed=row["family"] is None,
        )
        for row in rows.values()
    )
    return ModelLabels(labels, table.source, table.name, (*table.findings, *_misspelt_headers(table, _MODEL_COLUMNS)))


def _frame_name(source: TableSource, what: str) -> str | None:
    return None if isinstance(source, str) or hasattr(source, "__fspath__") else f"{what} frame"


def _find(table: Table, column: str) -> str | None:
    return table.find(column, *_ALIASES.get(column, ()))


def _column(table: Table, column: str, read: Callable[[str], Any]) -> list[Any]:
    header = _find(table, column)
    return [None] * table.height if header is None else list(read(header))


def _texts(table: Table, column: str) -> list[str | None]:
    """Text cells, with placeholders such as N/A as blanks: a parent named '-' would turn its row into a sub-score."""

    def read(header: str) -> Iterator[str | None]:
        cells = table.texts(header)
        for text, blank in zip(cells, is_missing(cells), strict=True):
            yield None if blank else " ".join(_FORMULA_GUARD.sub("", text).split())

    return _column(table, column, read)


def _one_spelling(texts: Sequence[str | None], key: Callable[[str], str]) -> list[str | None]:
    """The texts, each in the commonest of the spellings that `key` equates."""
    commonest: dict[str, str] = {}
    for text, _ in Counter(filter(None, texts)).most_common():
        commonest.setdefault(key(text), text)
    return [text and commonest[key(text)] for text in texts]


def _formats(table: Table) -> list[str | None]:
    spelled = _one_spelling(_texts(table, "format"), header_key)
    return [text and _FORMATS.get(header_key(text), re.sub(r"[\s_-]+", "-", name_key(text))) for text in spelled]


def _domains(table: Table) -> list[str | None]:
    domains = []
    for index, text in enumerate(_texts(table, "domain")):
        domain = text and name_key(text).replace("capabilities", "capability")
        if domain not in (None, "capability", "safety"):
            place = table.place(index, _find(table, "domain"))
            raise InputError(f"{place}: '{text}' is not a domain. Write capability or safety, or leave it blank.")
        domains.append(domain)
    return domains


def _directions(table: Table) -> list[bool | None]:
    directions = _column(table, "higher_is_better", table.booleans)
    for index, lower in enumerate(_column(table, "lower_is_better", table.booleans)):
        if lower is not None:
            if directions[index] == lower:
                raise InputError(f"{table.place(index)}: higher_is_better and lower_is_better conflict. Keep one.")
            directions[index] = not lower
    return directions


def _one_row_each(table: Table, what: str, columns: Mapping[str, Sequence[Any]]) -> dict[int, dict[str, Any]]:
    """Rows by their first place in the table. A repeated row may fill blanks, but not disagree."""
    rows: dict[int, dict[str, Any]] = {}
    places: dict[str, int] = {}
    for index, written in enumerate(table.names(table.require(what, *_ALIASES[what]))):
        name = _FORMULA_GUARD.sub("", written)
        first = places.setdefault(name_key(name), index)
        row = rows.setdefault(first, {what: name, **dict.fromkeys(columns)})
        for column, values in columns.items():
            if row[column] is None:
                row[column] = values[index]
            elif values[index] not in (None, row[column]):
                raise InputError(
                    f"{table.place(index)}: '{name}' has {column} '{values[index]}' here and '{row[column]}' in an "
                    f"earlier row (first listed at {table.place(first)}). Keep one row for each {what}."
                )
    return rows


def _misspelt_headers(table: Table, columns: Sequence[str]) -> Iterator[Finding]:
    """An optional column under a wrong name would otherwise be ignored in silence."""
    found = {column: _find(table, column) for column in (*columns, "lower_is_better")}
    absent = {header_key(column): column for column in columns if found[column] is None}
    if "higherisbetter" in absent:
        absent["direction"] = "higher_is_better"
    for header in table.headers:
        if header not in found.values() and (close := get_close_matches(header_key(header), absent, 1, 0.75)):
            column = absent[close[0]]
            message = f"{table.name}: the column '{header}' was ignored, and there is no '{column}' column."
            remedy = f"If they are the same, rename it or pass --column {column}=HEADER."
            yield Finding("label-column-ignored", "warning", table.name, message, remedy)


def _mixed_domains(labels: Sequence[BenchmarkLabel], name: str) -> Iterator[Finding]:
    members: dict[str, dict[str, list[str]]] = {}
    for label in labels:
        if label.concept and label.domain:
            members.setdefault(label.concept, {}).setdefault(label.domain, []).append(label.benchmark)
    for concept, domains in members.items():
        if len(domains) > 1:
            sides = " and ".join(f"{domain} ({listing(names, 3)})" for domain, names in domains.items())
            message = f"{name} puts the concept '{concept}' under both {sides}."
            yield Finding("mixed-domains", "warning", concept, message, "Give the concept one domain, or split it.")
