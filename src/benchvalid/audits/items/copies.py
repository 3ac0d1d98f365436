"""Which items repeat another, by their text or else by their scores?

The first copy stays unflagged, so that dropping flagged items keeps one.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from benchvalid.audits.items import discrimination
from benchvalid.audits.items.flags import Cause, ItemFlag, Reason
from benchvalid.audits.items.likeness import Likeness, find_copies, have_same_key
from benchvalid.audits.items.suite import Benchmark, Suite
from benchvalid.audits.items.texts import StoredTexts
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.items import Item
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow, grouped
from benchvalid.core.text import count, listing
from benchvalid.core.works import Statement, Statements
from benchvalid.report.listings import Shown, listed
from benchvalid.stats.irt import Responses, fit_alone
from benchvalid.stats.item_fit import log_chance_of_pattern

FALSE_DUPLICATE_CHANCE = 0.01
"""The chance that any pair of a benchmark's sound items is called a duplicate by its scores."""
_MOST_PAIRS = 6

_TRAINING = re.compile(r"(?<![a-z])train(ing)?(?![a-z])", re.IGNORECASE)
_TUNING = re.compile(r"(?<![a-z])(dev|val|valid|validation|few.?shot)(?![a-z])", re.IGNORECASE)
_HOW = {
    Likeness.SAME_TEXT: "it has the same text as",
    Likeness.SAME_WORDS: "it differs only in punctuation or articles from",
    Likeness.SAME_QUESTION: "it has the same question as",
    Likeness.REWORDED: "it has nearly the same question as",
}


class CopyRow(TableRow, table="copies"):
    """One item that repeats another, in its own benchmark or a different one. Those with different keys come first."""

    benchmark: str
    """The benchmark."""
    item: str
    """The item's id."""
    original_benchmark: str
    """The benchmark of the item that it repeats."""
    original: str
    """The id of the item that it repeats."""
    likeness: Likeness
    """`same words` ignores punctuation and articles, `same question` the other options, and `reworded` a few words."""
    same_key: bool
    """Whether both have the same right answer."""


DUPLICATE = Outcome(
    "duplicate",
    "alert",
    "{names} has {amount} repeating another {nouns.item}: {items}.",
    "Keep one copy.",
    meaning="Some items repeat another.",
)
NEAR_DUPLICATE = Outcome(
    "near-duplicate",
    "result",
    "{names} has {amount} nearly repeating another item: {items}.",
    "Read each pair. Keep one, or give both the same item_family.",
    headline="There are near copies among the {nouns.item}s: {items}.",
)
CONFLICTING_KEYS = Outcome(
    "conflicting-keys",
    "alert",
    "{names} has {amount} repeating another with a different key: {items}.",
    "Decide which key is right, and keep one copy.",
)
LEAKED = Outcome(
    "leaked",
    "alert",
    "{names} shares {amount} with {sources}: {items}.",
    "Keep each item in one file. A model that was trained or prompted on one copy has seen the other.",
    meaning="Items of one benchmark are in another benchmark or file too.",
)
ALIKE_BY_DESIGN = Outcome(
    "alike-by-design",
    "result",
    "Templates or item families make {amount} of {names} alike by design. They are not listed as near duplicates.",
)


class _Entry(NamedTuple):
    benchmark: Benchmark
    item: Item

    @property
    def position(self) -> int:
        return self.benchmark.positions[self.item.id]


def decide_copy_by_scores(log_chance: float, items: int) -> bool:
    """Whether two items' identical scores are too unlikely, given how many pairs of items there are."""
    return log_chance < math.log(FALSE_DUPLICATE_CHANCE / math.comb(items, 2))


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    yield from _flag_same_text(suite.benchmarks, evidence)
    for benchmark in suite.scored:
        _flag_same_scores(benchmark)
    with_text = [benchmark for benchmark in suite.benchmarks if benchmark.text]
    for benchmark in suite.benchmarks:
        benchmark.sought[ItemFlag.DUPLICATE] = DUPLICATE
    for benchmark in with_text:
        benchmark.sought[ItemFlag.NEAR_DUPLICATE] = NEAR_DUPLICATE
        if len(with_text) > 1:
            benchmark.sought[ItemFlag.LEAKED] = None


def _flag_same_text(benchmarks: Sequence[Benchmark], evidence: Evidence) -> Iterator[Finding]:
    """Flags duplicates, near duplicates and leaks, and stores each pair."""
    entries, sets = _with_questions(benchmarks)
    copies, templated = find_copies([entry.item for entry in entries], sets)

    rows: dict[tuple[int, bool], CopyRow] = {}
    variants = set(templated)
    for first, second, likeness in copies:
        original, copy = entries[first], entries[second]
        within = original.benchmark is copy.benchmark
        if within and _are_one_family(original, copy):
            variants |= {first, second}
        elif (second, within) not in rows:
            rows[second, within] = _flag(original, copy, likeness)

    unflagged = [entries[position] for position in sorted(variants - {position for position, _ in rows})]
    pairs = sorted(rows.values(), key=lambda row: row.same_key)
    if entries:
        evidence.put(CopyRow, pairs)
    if unflagged:
        yield ALIKE_BY_DESIGN.about((entry.benchmark.name for entry in unflagged), amount=count(len(unflagged), "item"))
    yield from _conflicts([row for row in pairs if not row.same_key])
    yield from _leaks([row for row in pairs if row.benchmark != row.original_benchmark], benchmarks)


def _with_questions(benchmarks: Sequence[Benchmark]) -> tuple[list[_Entry], list[int]]:
    """The items that have a question, and for each the number of its benchmark."""
    entries, sets = [], []
    for number, benchmark in enumerate(sorted(benchmarks, key=_order_of_use)):
        for item in map(benchmark.text.get, benchmark.matrix.items):
            if item and item.question:
                entries.append(_Entry(benchmark, item))
                sets.append(number)
    return entries, sets


def _order_of_use(benchmark: Benchmark) -> tuple[bool, bool]:
    """Training comes before tuning, and tuning before testing. A leak is flagged where it does harm."""
    return not _TRAINING.search(benchmark.name), not _TUNING.search(benchmark.name)


def _are_one_family(first: _Entry, second: _Entry) -> bool:
    if first.item.item_family and first.item.item_family == second.item.item_family:
        return True
    families = first.benchmark.matrix.families
    return bool(families[first.position] == families[second.position])


def _flag(original: _Entry, copy: _Entry, likeness: Likeness) -> CopyRow:
    has_both_keys = bool(original.item.target and copy.item.target)
    same_key = not has_both_keys or have_same_key(original.item, copy.item)
    words = f"{_HOW[likeness]} {original.item.id}"
    if original.benchmark is not copy.benchmark:
        flag, cause = ItemFlag.LEAKED, Cause.IN_ANOTHER_BENCHMARK
        words += f" of {original.benchmark.name}"
    elif likeness is Likeness.SAME_TEXT:
        flag, cause = ItemFlag.DUPLICATE, Cause.SAME_TEXT
    else:
        flag, cause = ItemFlag.NEAR_DUPLICATE, Cause.ALIKE_TEXT
    if not same_key:
        words += ", with another key"
        cause = Cause.SAME_TEXT_OTHER_KEY if likeness is Likeness.SAME_TEXT else Cause.ALIKE_TEXT_OTHER_KEY
    copy.benchmark.flag(copy.position, flag, Reason(cause, words))
    original.benchmark.originals.add(original.item.id)
    return CopyRow(
        benchmark=copy.benchmark.name,
        item=copy.item.id,
        original_benchmark=original.benchmark.name,
        original=original.item.id,
        likeness=likeness,
        same_key=same_key,
    )


def _conflicts(pairs: Sequence[CopyRow]) -> Iterator[Finding]:
    def in_words(row: CopyRow) -> str:
        elsewhere = "" if row.original_benchmark == row.benchmark else f" of {row.original_benchmark}"
        return f"{row.item} (against {row.original}{elsewhere})"

    for name, rows in grouped(pairs, lambda row: row.benchmark).items():
        items = listing(map(in_words, rows), 3)
        yield CONFLICTING_KEYS.about(name, rows[0], amount=count(len(rows), "item"), items=items)


def _leaks(pairs: Sequence[CopyRow], benchmarks: Sequence[Benchmark]) -> Iterator[Finding]:
    leaked = grouped(pairs, lambda row: row.benchmark)
    sizes = {benchmark.name: len(benchmark.matrix.items) for benchmark in benchmarks}
    for name, rows in sorted(leaked.items(), key=lambda entry: -len(entry[1]) / sizes[entry[0]]):
        sources = listing(dict.fromkeys(row.original_benchmark for row in rows), 3)
        amount = f"{count(len(rows), 'item')} of {sizes[name]:,}"
        yield LEAKED.about(name, rows[0], amount=amount, sources=sources, items=listing((row.item for row in rows), 4))


def _flag_same_scores(benchmark: Benchmark) -> None:
    if not benchmark.matrix.binary:
        return
    groups = _items_with_same_scores(benchmark)
    if not groups:
        return
    matrix = benchmark.matrix
    ability = fit_alone(Responses.of(matrix.totals, matrix.counts)).t
    for original, *copies in groups:
        took = matrix.counts[:, original] > 0
        if not took.any():
            continue
        log_chance = log_chance_of_pattern(benchmark.means[took, original], ability[took], benchmark.weights[took])
        if decide_copy_by_scores(log_chance, len(matrix.items)):
            words = f"all {count(took.sum(), benchmark.nouns.model)} score as on {matrix.items[original]}"
            words += ", which chance does not explain"
            for copy in copies:
                # Variants in one item family are alike by design.
                if matrix.families[original] != matrix.families[copy]:
                    benchmark.flag(copy, ItemFlag.DUPLICATE, Reason(Cause.SAME_SCORES, words))


def _items_with_same_scores(benchmark: Benchmark) -> list[list[int]]:
    """Groups of positions. An item with text is judged by its text instead."""
    by_pattern = defaultdict(list)
    for position, scores in enumerate(np.ascontiguousarray(benchmark.means.T)):
        has_text = benchmark.matrix.items[position] in benchmark.text
        if not has_text and ItemFlag.CONSTANT not in benchmark.flagged.get(position, {}):
            by_pattern[scores.tobytes()].append(position)
    return [positions for positions in by_pattern.values() if len(positions) > 1]


def section(record: Record) -> Section:
    texts = StoredTexts(record)

    def side_by_side(row: CopyRow) -> dict[str, Shown]:
        pair = f"{row.item} of {row.benchmark} repeats {row.original}"
        if row.benchmark != row.original_benchmark:
            pair += f" of {row.original_benchmark}"
        likeness = row.likeness.value if row.same_key else f"{row.likeness.value}, with another key"
        return {
            "Pair": Cell(pair, note=likeness, prose=True),
            "The copy": texts.cell(row.benchmark, row.item),
            "The original": texts.cell(row.original_benchmark, row.original),
        }

    has_more = record.frame_of(CopyRow).height > _MOST_PAIRS
    return Section(
        "Which items repeat another?",
        "Each copy stands beside the item that it repeats. Pairs with different keys come first.",
        "A paraphrase in quite different words is not found.",
        shown=listed("", record.rows_of(CopyRow, _MOST_PAIRS), side_by_side),
        folded=[listed("Every pair", record.rows_of(CopyRow), side_by_side) if has_more else None],
        evidence=[CopyRow.table],
    )


def methods(record: Record) -> Statements:
    if record.ran(CopyRow):
        yield Statement("Copies were sought in the items' text, and reworded ones by MinHash", works.BRODER)


CHECK = Check(run, [CopyRow], methods=methods, after=[discrimination.CHECK])
PAIRS: Check[Suite] = Check(section=section)
"""Apart from `CHECK`, since its findings stand before the list of flagged items and its section after."""
