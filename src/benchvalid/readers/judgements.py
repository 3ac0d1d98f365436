"""Pairwise verdicts, and item scores from several scorers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from benchvalid.core.findings import Finding
from benchvalid.core.provenance import Source
from benchvalid.core.text import listing
from benchvalid.errors import InputError
from benchvalid.readers.rows import Stack, outcomes
from benchvalid.readers.scores.headers import BENCHMARK, ITEM, MODEL, SCORE
from benchvalid.readers.tables import Table, TableSource, read_table
from benchvalid.readers.tables.numbers import is_missing

_TIES = ("tie", "draw", "both", "equal", "neither")


@dataclass(frozen=True, eq=False)
class Judgements:
    verdicts: pl.DataFrame | None
    """`judge, item, first, second, first_length, second_length`, with `winner` and `gold` as first, second or tie."""
    scores: pl.DataFrame | None
    """`model, benchmark, item, repeat, scorer, score`."""
    findings: tuple[Finding, ...]
    sources: tuple[Source, ...]


def read_judgements(sources: Sequence[TableSource], columns: Mapping[str, str]) -> Judgements:
    tables = [
        read_table(source, expect=("judge", "item", "winner", "scorer", "score"), columns=columns) for source in sources
    ]
    for table in tables:
        if not any(table.find(name) for name in ("winner", "first", "scorer")):
            raise InputError(
                f"{table.name}: there is no 'winner' or 'scorer' column; the headers are {listing(table.headers, 12)}. "
                "Give judge, item, first, second and winner, or model, benchmark, item, scorer and score."
            )
    pairwise = [table for table in tables if table.find("winner") or not table.find("scorer")]
    scored = [table for table in tables if table not in pairwise]
    findings = tuple(finding for table in tables for finding in table.findings)
    return Judgements(
        _verdicts(pairwise) if pairwise else None,
        _scores(scored, alone=not pairwise) if scored else None,
        findings,
        tuple(table.source for table in tables),
    )


def _optional(table: Table, *names: str) -> pl.Series:
    header = table.find(*names)
    return table.texts(header) if header else pl.Series([None] * table.height, dtype=pl.String)


def _verdicts(tables: list[Table]) -> pl.DataFrame:
    frames = []
    for table in tables:
        found = {name: table.names(table.require(name)) for name in ("judge", "item", "first", "second")}
        found |= {"winner": table.texts(table.require("winner")), "gold": _optional(table, "gold")}
        found["repeat"] = _optional(table, "repeat", "epoch", "trial")
        for name in ("first_length", "second_length"):
            found[name] = (
                table.numbers(header) if (header := table.find(name)) else _optional(table, name).cast(pl.Float64)
            )
        frames.append(pl.DataFrame(found))
    stack = Stack(tables, frames)
    rows = stack.rows.with_columns(pl.col("first", "second").str.to_lowercase())
    stack.refuse(
        rows.filter(pl.col("first") == pl.col("second")), "first and second are the same. Name the two answers."
    )
    for name in ("winner", "gold"):
        text = pl.col(name).str.to_lowercase()
        slot = pl.coalesce(
            *(pl.when(text == pl.col(side)).then(pl.lit(side)) for side in ("first", "second")),
            pl.when(text.is_in(["first", "second"])).then(text),
            pl.when(text.is_in(_TIES)).then(pl.lit("tie")),
        )
        if (bad := rows.filter(slot.is_null(), ~is_missing(rows[name]))).height:
            remedy = "Repeat the name in first or second, write tie, or leave it blank."
            stack.refuse(
                bad, f"the {name} '{bad[name][0]}' is neither '{bad['first'][0]}' nor '{bad['second'][0]}'. {remedy}"
            )
        rows = rows.with_columns(slot.alias(name))
    return stack.without_duplicates(rows, ["judge", "item", "first", "second", "repeat"], "winner")


def _scores(tables: list[Table], *, alone: bool) -> pl.DataFrame:
    frames = []
    for table in tables:
        found = {names[0]: table.names(table.require(*names)) for names in (MODEL, ITEM, ("scorer",))}
        found["benchmark"] = _optional(table, *BENCHMARK).fill_null("all items")
        found["repeat"] = _optional(table, "repeat", "epoch", "trial")
        scored = outcomes(table, header).ne_missing("errored") if (header := table.find("outcome")) else None
        found["score"] = table.numbers(table.require(*SCORE), rows=scored, flags=True)
        frames.append(pl.DataFrame(found))
    stack = Stack(tables, frames)
    rows = stack.without_duplicates(stack.rows, ["model", "benchmark", "item", "repeat", "scorer"], "score").drop_nulls(
        "score"
    )
    if alone and not rows.select("model", "benchmark", "item", "repeat").is_duplicated().any():
        raise InputError(f"{stack.name}: no reply has scores from two scorers. `benchvalid score` can add a second.")
    return rows
