"""Items with their text, and corrected keys."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePath

import polars as pl

from benchvalid.core.items import Item, readings
from benchvalid.core.provenance import Source
from benchvalid.core.text import listing
from benchvalid.errors import InputError
from benchvalid.readers.tables import Table, TableSource, read_table

_ID, _QUESTION, _TARGET = ("id", "item", "item_id"), ("question", "input", "prompt"), ("target", "answer", "key")


@dataclass(frozen=True)
class ItemFile:
    items: tuple[Item, ...]
    benchmarks: tuple[str | None, ...]
    """Each item's benchmark, where the file has that column."""
    source: Source

    @property
    def stem(self) -> str:
        return PurePath(self.source.name).stem


def read_items(source: TableSource, columns: Mapping[str, str] | None = None, *, strict: bool = False) -> ItemFile:
    """With `strict`, an item that cannot be answered is refused; an audit wants to see it instead."""
    table = read_table(source, expect=("id", "question", "target"), columns=columns)
    needed = [table.require(*names) for names in (_ID, _QUESTION, _TARGET)]
    optional = [table.find(*names) for names in (("choices", "options"), ("item_family",), ("task",), ("benchmark",))]
    ids = table.names(needed[0]).to_list()
    questions, targets, listed, families, tasks, benchmarks = (
        table.texts(header).to_list() if header else [None] * table.height for header in (*needed[1:], *optional)
    )
    choices = [choices_in(table, row, cell) for row, cell in enumerate(listed)]
    targets = resolved_targets(table, needed[2], [target or "" for target in targets], choices)
    others = {header: table.texts(header).to_list() for header in table.headers if header not in (*needed, *optional)}
    seen: dict[tuple[str | None, str], tuple[int, Item]] = {}
    for row, name in enumerate(ids):
        metadata = {header: cells[row] for header, cells in others.items() if cells[row] is not None}
        item = Item(name, questions[row] or "", targets[row], choices[row], families[row], tasks[row], metadata)
        if strict and not (item.question and item.target):
            raise InputError(f"{table.place(row)}: the question or the target is blank. Fill it in or remove the item.")
        if strict and item.choices and item.key is None:
            raise InputError(
                f"{table.place(row, needed[2])}: '{item.target}' is not one of the choices ({listing(item.choices)}). "
                "Give the right choice's text, letter or 0-based index."
            )
        earlier, twin = seen.setdefault((benchmarks[row], name), (row, item))
        if twin != item:
            raise InputError(f"{table.place(earlier)} and {table.place(row)} differ for id '{name}'. Rename one.")
    return ItemFile(tuple(item for _, item in seen.values()), tuple(benchmark for benchmark, _ in seen), table.source)


def choices_in(table: Table, row: int, cell: str | None) -> tuple[str, ...]:
    try:
        listed = json.loads(cell or "[]")
    except (ValueError, RecursionError):
        listed = None
    if not isinstance(listed, list) or len(listed) > 26 or any(isinstance(each, list | dict | None) for each in listed):
        raise InputError(f'{table.place(row)}: choices must be a list of at most 26 texts, as in ["red", "blue"].')
    return tuple(each.strip() if isinstance(each, str) else json.dumps(each) for each in listed)


def resolved_targets(table: Table, header: str, targets: list[str], choices: list[tuple[str, ...]]) -> list[str]:
    """A target such as 2 may be a choice's text or its index. The way that fits the whole file settles it."""
    each = [readings(target, options) for target, options in zip(targets, choices, strict=True)]
    fitting = {way for way in ("text", "letter", "index") if all(way in ways for ways in each if ways)}
    resolved = list(targets)
    for row, ways in enumerate(each):
        meant = {place for way, place in ways.items() if way in fitting or not fitting}
        if len(meant) > 1:
            options = " or ".join(f"'{choices[row][place]}' (as {way})" for way, place in ways.items())
            remedy = "Write every target as a letter." if "index" in ways else "Write every target as a 0-based index."
            raise InputError(f"{table.place(row, header)}: '{targets[row]}' could mean {options}. {remedy}")
        if meant:
            resolved[row] = choices[row][meant.pop()]
    indices = [targets[row] for row, options in enumerate(choices) if options]
    beyond = [row for row, options in enumerate(choices) if options and targets[row] == str(len(options))]
    if fitting == {"index"} and "0" not in indices and any(not each[row] for row in beyond):
        raise InputError(f"{table.place(beyond[0], header)}: the targets seem to count from 1. Count from 0.")
    return resolved


def read_keys(source: TableSource, columns: Mapping[str, str]) -> tuple[pl.DataFrame, Source]:
    """`benchmark` (null if absent), `item`, `target`, and the `place` of each row."""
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
    if blank := keys.filter(pl.col("target").is_null())["place"].to_list():
        raise InputError(f"{blank[0]}: the target is blank. Fill it in or remove the row.")
    keys = keys.unique(["benchmark", "item", "target"], keep="first", maintain_order=True)
    if twice := keys.filter(pl.struct("benchmark", "item").is_duplicated())["place"].to_list():
        raise InputError(f"{listing(twice)} give different keys for one item. Keep one.")
    return keys, table.source
