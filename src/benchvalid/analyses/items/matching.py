"""Matching item text, keys and answer rules to the benchmarks that have scores."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from benchvalid.analyses.items.defects import RULES
from benchvalid.core.findings import Finding
from benchvalid.core.items import Item
from benchvalid.core.scores import ItemMatrix
from benchvalid.core.text import count, listing, name_key, resolve
from benchvalid.errors import InputError

TextFile = tuple[str, str, Iterable[tuple[str | None, Item]]]
"""A file's name and stem, and its items with their benchmark where it says so."""


class _Index:
    def __init__(self, matrices: Mapping[str, ItemMatrix]) -> None:
        self.benchmarks = {name_key(name): name for name in matrices}
        self.items: dict[str, dict[str, str]] = defaultdict(dict)
        for benchmark, matrix in matrices.items():
            for item in matrix.items:
                self.items[name_key(item)][benchmark] = item

    def find(self, benchmark: str | None, item: str, place: str) -> tuple[str, str] | None:
        holders = self.items.get(name_key(item), {})
        if benchmark is not None:
            known = self.benchmarks.get(name_key(benchmark), "")
            return (known, holders[known]) if known in holders else None
        if len(holders) > 1:
            raise InputError(f"{place}: item '{item}' is in {listing(holders)}. Add a 'benchmark' column.")
        return next(iter(holders.items()), None)


def match_text(
    files: Sequence[TextFile], matrices: Mapping[str, ItemMatrix]
) -> tuple[dict[str, dict[str, Item]], list[Finding]]:
    index, findings = _Index(matrices), []
    text: dict[str, dict[str, Item]] = defaultdict(dict)
    for name, stem, entries in files:
        unknown, matched = [], 0
        for benchmark, item in entries:
            if found := index.find(benchmark or index.benchmarks.get(name_key(stem)), item.id, name):
                text[found[0]][found[1]], matched = replace(item, id=found[1]), matched + 1
            else:
                unknown.append(item.id)
        if not matched:
            known = listing(item for matrix in matrices.values() for item in matrix.items[:2])
            raise InputError(f"{name}: none of its ids ({listing(unknown, 4)}) has scores. Use ids such as {known}.")
        if unknown:
            message = f"{name}: there are no scores for {count(len(unknown), 'item')} ({listing(unknown, 4)})."
            findings.append(Finding("unmatched-names", "warning", name, message, "Spell the ids alike in both."))
    return text, findings


def match_keys(keys: pl.DataFrame, matrices: Mapping[str, ItemMatrix]) -> pl.DataFrame:
    index, matches = _Index(matrices), []
    for benchmark, item, place in keys.select("benchmark", "item", "place").iter_rows():
        if not (found := index.find(benchmark, item, place)):
            raise InputError(f"{place}: there are no scores for item '{item}'. Spell it as in the scores.")
        matches.append(found)
    return keys.with_columns(pl.DataFrame(matches, schema=["benchmark", "item"], orient="row"))


def match_rules(entries: Sequence[str], benchmarks: Sequence[str]) -> dict[str, str]:
    rules: dict[str, str] = {}
    for entry in sorted(entries, key=lambda entry: "=" in entry):
        name, _, rule = entry.rpartition("=")
        names = [resolve(name, benchmarks, option="--answer-rule", what="benchmark")] if name else benchmarks
        rules |= dict.fromkeys(names, resolve(rule, RULES, option="--answer-rule", what="rule"))
    return rules
