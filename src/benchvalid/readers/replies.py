"""Replies to score, and paraphrases to run."""

import json
from collections.abc import Mapping

from benchvalid.core.conditions import NUMBERS
from benchvalid.core.provenance import Source
from benchvalid.core.tables import Row
from benchvalid.errors import InputError
from benchvalid.readers.item_text import choices_in, resolved_targets
from benchvalid.readers.tables import TableSource, read_table

_CARRIED = (
    "repeat",
    "question",
    "stop",
    "error",
    "item_family",
    "task",
    "shortcut",
    "interface",
    "control",
    "baseline",
)


def read_replies(source: TableSource, columns: Mapping[str, str]) -> tuple[list[Row], Source]:
    table = read_table(source, expect=("model", "item", "reply", "target"), columns=columns)
    found = {name: table.names(table.require(name)).to_list() for name in ("model", "benchmark", "item")}
    found["reply"] = table.texts(table.require("reply", "response", "completion", "output")).fill_null("").to_list()
    targets = table.texts(target := table.require("target"))
    listed = table.texts(header).to_list() if (header := table.find("choices")) else [None] * table.height
    found["choices"] = [choices_in(table, row, cell) for row, cell in enumerate(listed)]
    found["target"] = targets.fill_null("").to_list()
    if header := table.find("labels"):
        # Our own files name the labels that were shown, and give each target as text.
        found["labels"] = [cell and choices_in(table, row, cell) for row, cell in enumerate(table.texts(header))]
    else:
        found["target"] = resolved_targets(table, target, found["target"], found["choices"])
    found |= {name: table.texts(header).to_list() for name in _CARRIED if (header := table.find(name))}
    found |= {name: table.numbers(header).to_list() for name in NUMBERS if (header := table.find(name))}
    failed = (
        table.texts(header).str.to_lowercase().to_list() if (header := table.find("outcome")) else [None] * table.height
    )
    rows: dict[tuple[str, ...], tuple[int, Row]] = {}
    for place, cells in enumerate(zip(*found.values(), strict=True)):
        row = dict(zip(found, cells, strict=True))
        row |= {"error": "errored"} if failed[place] == "errored" else {}
        row["stop"] = {
            "length": "truncated",
            "max_tokens": "truncated",
            "truncated": "truncated",
            "refused": "refused",
        }.get(row.get("stop") or failed[place] or "")
        if row["choices"] and row["target"] not in row["choices"]:
            raise InputError(
                f"{table.place(place, target)}: '{row['target']}' is not one of the choices. Give its text, "
                f"letter or index."
            )
        earlier, twin = rows.setdefault(
            (row["model"], row["benchmark"], row["item"], row.get("repeat") or ""), (place, row)
        )
        if twin != row:
            raise InputError(
                f"{table.place(earlier)} and {table.place(place)} differ for one model and item. Add a 'repeat' field."
            )
    return [row for _, row in rows.values()], table.source


def read_paraphrases(source: TableSource) -> tuple[dict[str, list[str]], Source]:
    """A row for each paraphrase, with the item's `id` and its `question`."""
    table = read_table(source, expect=("id", "question"))
    found: dict[str, list[str]] = {}
    ids, texts = table.names(table.require("id", "item")), table.texts(table.require("question", "paraphrase"))
    for place, (name, text) in enumerate(zip(ids, texts, strict=True)):
        if not text:
            raise InputError(f"{table.place(place)}: the question is blank. Fill it in or remove the row.")
        found.setdefault(name, []).append(text)
    return found, table.source


def as_jsonl(rows: list[Row]) -> str:
    """Replies in the form that `read_replies` reads."""
    kept = (
        {
            name: value
            for name, value in row.items()
            if value is not None and name not in ("scorer", "answer", "outcome", "score", "post_hoc")
        }
        for row in rows
    )
    return "".join(json.dumps(row) + "\n" for row in kept)
