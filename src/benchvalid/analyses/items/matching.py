"""Matching item text, keys and answer rules to the benchmarks that have scores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from benchvalid.analyses.items.answer_rules import ANSWER_RULES, AnswerRule
from benchvalid.core.findings import Finding, finding_about
from benchvalid.core.items import Item
from benchvalid.core.scores import ItemMatrix
from benchvalid.core.text import count, listing, name_key, resolve
from benchvalid.errors import InputError


class TextFile(NamedTuple):
    """A benchmark's own file."""

    name: str
    stem: str
    entries: Sequence[tuple[str | None, Item]]
    """Its items, each after its benchmark where the file says so."""
    order_is_published: bool = True


class Correction(NamedTuple):
    """A corrected key, with its item spelled as in the scores."""

    item: str
    target: str
    place: str
    """Where the user wrote it."""


class _Match(NamedTuple):
    benchmark: str
    item: str


class _Index:
    """The scored items, under the form of their names that ignores case and stray spaces."""

    def __init__(self, matrices: Mapping[str, ItemMatrix]) -> None:
        self.benchmarks = {name_key(name): name for name in matrices}
        self.items: dict[str, dict[str, str]] = defaultdict(dict)
        for benchmark, matrix in matrices.items():
            for item in matrix.items:
                self.items[name_key(item)][benchmark] = item

    def find(self, benchmark: str | None, item: str, place: str) -> _Match | None:
        spelling_in = self.items.get(name_key(item), {})
        if benchmark is not None:
            scored = self.benchmarks.get(name_key(benchmark), "")
        elif len(spelling_in) > 1:
            raise InputError(f"{place}: item '{item}' is in {listing(spelling_in)}. Add a 'benchmark' column.")
        else:
            scored = next(iter(spelling_in), "")
        if scored not in spelling_in:
            return None
        return _Match(scored, spelling_in[scored])


def match_text(
    files: Sequence[TextFile], matrices: Mapping[str, ItemMatrix]
) -> tuple[dict[str, dict[str, Item]], list[Finding]]:
    """The text by benchmark and item, and a warning for each file that has items without scores."""
    if not files:
        return {}, []
    index = _Index(matrices)
    text: dict[str, dict[str, Item]] = defaultdict(dict)
    findings = []
    for name, stem, entries, _ in files:
        named_by_file = index.benchmarks.get(name_key(stem))
        unknown = []
        matched = 0
        for benchmark, item in entries:
            match = index.find(benchmark or named_by_file, item.id, name)
            if match is None:
                unknown.append(item.id)
                continue
            text[match.benchmark][match.item] = replace(item, id=match.item)
            matched += 1
        if not matched:
            known = listing(item for matrix in matrices.values() for item in matrix.items[:2])
            raise InputError(f"{name}: none of its ids ({listing(unknown, 4)}) has scores. Use ids such as {known}.")
        if unknown:
            message = f"{name}: there are no scores for {count(len(unknown), 'item')} ({listing(unknown, 4)})."
            findings.append(finding_about(name, "unmatched-names", "warning", message, "Spell the ids alike in both."))
    return text, findings


def with_our_order(files: Sequence[TextFile], matrices: Mapping[str, ItemMatrix]) -> set[str]:
    """The scored benchmarks whose choices we put in order."""
    text, _ = match_text([file for file in files if not file.order_is_published], matrices)
    return set(text)


def match_keys(keys: pl.DataFrame | None, matrices: Mapping[str, ItemMatrix]) -> dict[str, list[Correction]]:
    """By benchmark."""
    if keys is None:
        return {}
    index = _Index(matrices)
    given: dict[_Match, Correction] = {}
    for benchmark, item, target, place in keys.select("benchmark", "item", "target", "place").iter_rows():
        match = index.find(benchmark, item, place)
        if match is None:
            raise InputError(f"{place}: there are no scores for item '{item}'. Spell it as in the scores.")
        earlier = given.setdefault(match, Correction(match.item, target, place))
        if earlier.target != target:
            raise InputError(f"{earlier.place} and {place} give different keys for one item. Keep one.")
    corrections: dict[str, list[Correction]] = {}
    for match, correction in given.items():
        corrections.setdefault(match.benchmark, []).append(correction)
    return corrections


def match_rules(entries: Sequence[str], benchmarks: Sequence[str]) -> dict[str, AnswerRule]:
    """By benchmark. An entry for one benchmark, BENCHMARK=RULE, overrides an entry for all."""
    rule_of: dict[str, AnswerRule] = {}
    for entry in sorted(entries, key=lambda entry: "=" in entry):
        benchmark, _, rule_name = entry.rpartition("=")
        covered = benchmarks
        if benchmark:
            covered = [resolve(benchmark, benchmarks, option="--answer-rule", what="benchmark")]
        rule = ANSWER_RULES[resolve(rule_name, ANSWER_RULES, option="--answer-rule", what="rule")]
        rule_of |= dict.fromkeys(covered, rule)
    return rule_of
