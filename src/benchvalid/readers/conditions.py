"""Tables of scores under varied conditions."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import polars as pl

from benchvalid.core.conditions import ALTERED, AVAILABLE, BLOCKED, CELLS, FAMILIAR, NUMBERS, TEXTS, Conditions
from benchvalid.core.findings import Finding
from benchvalid.core.manifest import manifest_table
from benchvalid.core.options.transport import TransportOptions
from benchvalid.core.text import listing, name_key
from benchvalid.errors import InputError
from benchvalid.readers.rows import Stack, outcomes
from benchvalid.readers.scores.headers import MODEL, SCORE, Listed
from benchvalid.readers.scores.wide import read_wide
from benchvalid.readers.tables import Table, TableSource, read_table

_INTERFACE = ("interface", "variant", "prompt_variant", "prompt", "template")
_ALIASES = {"item": ("id",), "repeat": ("epoch", "trial"), "task": ("task_family", "benchmark")}
_MANIFEST = ("weights", "revision", "system_prompt", "tools", "decoding", "retries", "judge")
_KEY = ("model", "task", "item_family", "item", "shortcut", "interface", "control", "repeat")
_NO_CONTROL = ("", "-", "none", "no", "false", "n/a", "na", "nan", "null")


def read_conditions(
    sources: Sequence[TableSource], columns: Mapping[str, str], options: TransportOptions
) -> Conditions:
    tables = [
        read_table(source, expect=("model", "shortcut", "interface", "score"), columns=columns) for source in sources
    ]
    stack = Stack(tables, [_typed(table, options) for table in tables])
    rows = stack.rows.with_columns(pl.lit(None, pl.String).alias(name) for name in TEXTS if name not in stack.rows)
    rows = rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in NUMBERS if name not in rows)
    rows = rows.with_columns(item_family=pl.coalesce("item_family", "item"))
    findings = [finding for table in tables for finding in table.findings]
    main = pl.col("control").is_null()
    for name, among in (("item_family", pl.lit(value=True)), ("shortcut", main), ("interface", main)):
        if rows[name].null_count() < rows.height or name == "interface":
            stack.refuse(
                rows.filter(among, pl.col(name).is_null()), f"the {name} is blank. Fill it in or remove the row."
            )
    rows, familiar = _levels(rows, stack, options)
    keys = [*_KEY]
    if _rows_are_variants(rows):
        message = "Most item families have several rows in a cell, with no item or repeat; each was read as an item."
        findings.append(Finding("rows-as-items", "warning", "item", message, "Add an 'item' or 'repeat' column."))
        rows = rows.with_columns(item=pl.int_range(pl.len()).over(keys).cast(pl.String))
    rows = _in_points(stack.without_duplicates(rows, keys, "score"), stack, options.scale)
    manifest = None
    if described := [name for name in _MANIFEST if name in rows]:
        configurations = rows.select("model", *described).unique(maintain_order=True).to_dicts()
        manifest = manifest_table((row.pop("model"), None, row) for row in configurations).drop_nulls("value")
    return Conditions(rows.select(*TEXTS, *NUMBERS, "score"), familiar, tuple(findings), stack.sources, manifest)


def _typed(table: Table, options: TransportOptions) -> pl.DataFrame:
    if not (table.find(*SCORE) or table.find("shortcut") or table.find("interface")):
        return _wide(table, options)
    model, interface = table.require(*MODEL), table.require(*_INTERFACE)
    found = {"model": table.names(model), "interface": table.texts(interface)}
    for name in (*TEXTS, *_MANIFEST):
        if name not in found and (header := table.find(name, *_ALIASES.get(name, ()))):
            found[name] = outcomes(table, header) if name == "outcome" else table.texts(header)
    scored = found["outcome"].ne_missing("errored") if "outcome" in found else None
    found["score"] = table.numbers(table.require(*SCORE), rows=scored, flags=True)
    found |= {name: table.numbers(header) for name in NUMBERS if (header := table.find(name))}
    rows = pl.DataFrame(found)
    if "control" in found:
        kind = pl.col("control").str.to_lowercase()
        rows = rows.with_columns(pl.when(~kind.is_in(_NO_CONTROL)).then(kind))
    return rows


def _wide(table: Table, options: TransportOptions) -> pl.DataFrame:
    """A column for each of the cells A to D, or for each prompt variant."""
    if all(table.has(cell) for cell in CELLS) and len(table.headers) == 5:
        models = table.names(table.require(*MODEL))
        return pl.concat(
            pl.DataFrame({"model": models, "score": table.numbers(table.require(cell))})
            .with_row_index("row")
            .with_columns(shortcut=pl.lit(level), interface=pl.lit(FAMILIAR if familiar else ALTERED))
            for cell, (level, familiar) in CELLS.items()
        )
    wanted = [header for header in table.headers if _matches(header, [*options.altered, options.familiar or ""])]
    scores = read_wide(table, Listed(wanted)).scores
    wide = pl.DataFrame(scores.values, schema=list(scores.benchmarks), orient="row").fill_nan(None)
    long = wide.with_columns(model=pl.Series(scores.models)).with_row_index("row")
    return long.unpivot(index=["row", "model"], variable_name="interface", value_name="score").drop_nulls("score")


def _matches(name: str, patterns: Sequence[str]) -> bool:
    key = name_key(name)
    return any(key == name_key(pattern) or fnmatchcase(key, name_key(pattern)) for pattern in patterns)


def _levels(rows: pl.DataFrame, stack: Stack, options: TransportOptions) -> tuple[pl.DataFrame, str]:
    main = rows.filter(pl.col("control").is_null())
    wrong = rows.filter(~pl.col("control").is_in(["positive", "negative"]))
    stack.refuse(
        wrong,
        f"control is {listing(map(repr, wrong['control'].unique().sort()))}. Write positive, negative or nothing.",
    )
    levels = {}
    for name in main["shortcut"].drop_nulls().unique(maintain_order=True):
        named = [
            level for level, own in ((BLOCKED, options.blocked), (AVAILABLE, options.available)) if _matches(name, own)
        ]
        levels[name] = named[0] if named else name_key(name)
    if unknown := [name for name, level in levels.items() if level not in (AVAILABLE, BLOCKED)]:
        remedy = "Write available or blocked, or name your levels with --available and --blocked."
        stack.refuse(
            main.filter(pl.col("shortcut").is_in(unknown)),
            f"unknown shortcut level {listing(map(repr, unknown))}. {remedy}",
        )
    interfaces = main["interface"].unique(maintain_order=True).to_list()
    familiar = next(
        (name for name in interfaces if name_key(name) == name_key(options.familiar or FAMILIAR)),
        options.familiar or FAMILIAR,
    )
    allowed = [ALTERED, f"{ALTERED}:*", *options.altered, *options.stress]
    if levels and (unknown := [name for name in interfaces if name != familiar and not _matches(name, allowed)]):
        remedy = "Write familiar or altered, or name your levels with --familiar and --altered ('*' takes all others)."
        stack.refuse(
            main.filter(pl.col("interface").is_in(unknown)),
            f"unknown interface level {listing(map(repr, unknown))}. {remedy}",
        )
    # Two ways of blocking stay two items of the family, and are no duplicates.
    several = len(levels) > len(set(levels.values()))
    item = pl.concat_str("item", "shortcut", separator="/", ignore_nulls=True) if several else pl.col("item")
    return rows.with_columns(pl.col("shortcut").replace(levels), item=item), familiar


def _rows_are_variants(rows: pl.DataFrame) -> bool:
    bare = all(rows[name].null_count() == rows.height for name in ("item", "repeat"))
    return (
        bare
        and not rows["item_family"].has_nulls()
        and rows.group_by(_KEY).len().select((pl.col("len") > 1).mean()).item() > 0.5
    )


def _in_points(rows: pl.DataFrame, stack: Stack, scale: float | None) -> pl.DataFrame:
    score, confidence = pl.col("score"), pl.col("confidence")
    if rows["score"].null_count() == rows.height:
        raise InputError(f"{stack.name}: no row has a score. Fill in the 'score' column.")
    if scale is None:
        highest = rows.select(score.max()).item()
        scale = 1 if highest <= 1 else 100
        if 1 < highest <= 10:
            problem = f"the highest score is {highest:g}, which leaves the scale unclear. Correct it, or give --scale."
            stack.refuse(rows.filter(score == highest), problem)
        if scale == 100 and rows.select(score.is_between(0, 1, "right").sum() > 0.5 * (score > 0).sum()).item():
            stack.refuse(
                rows.filter(score > 1),
                "this score is above 1, while most lie from 0 to 1. Use one scale, or give --scale.",
            )
        if scale == 100:
            small = rows.filter(score.max().over("model").is_between(0, 1, "right"), score > 0)
            stack.refuse(
                small, "this model's scores lie from 0 to 1, and others' reach higher. Use one scale, or give --scale."
            )
    if (bad := rows.filter(~score.is_between(0, scale))).height:
        stack.refuse(
            bad,
            f"the score {bad['score'][0]:g} under '{bad['interface'][0]}' is outside 0 to {scale:g}. Correct "
            f"it, or give --scale.",
        )
    stack.refuse(rows.filter(~confidence.is_between(0, 100)), "the confidence is outside 0 to 100. Give a probability.")
    return rows.with_columns(score * (100 / scale), confidence / pl.when(confidence.max() > 1).then(100).otherwise(1))
