"""Which items should be fixed first? Gathers what the other checks said into the tables `items` and `summary`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from benchvalid.audits.items import corrections, review, task_review
from benchvalid.audits.items.flags import Cause, ItemFlag, ItemRow, SummaryRow, at_item, nouns_of
from benchvalid.audits.items.suite import Benchmark, Suite
from benchvalid.audits.items.texts import ItemTextRow, StoredTexts
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Cell, Section, Table
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, whole
from benchvalid.core.text import count, listing
from benchvalid.core.vocabulary import OF_AGENTS
from benchvalid.report.listings import Shown, declared_columns, listed, saved

_GRAVEST = (Cause.SAME_TEXT_OTHER_KEY, Cause.ALIKE_TEXT_OTHER_KEY, Cause.REPEATED_KEY)
"""Within one flag, items with these causes come first."""

_MOST_URGENT = 12
_FEWEST_OF_A_FLAG = 3
_NEED_SCORES = ("Models", "Model families", "Suspect key", "Constant", "Keys tested")

NO_FLAGS = Outcome(
    "no-flags",
    "result",
    "No item of {benchmarks} is flagged.",
    "A wrong key that strong and weak models miss alike leaves no trace in scores.",
)
NO_FLAGS_IN_TEXT = Outcome(
    "no-flags",
    "result",
    "No item of {benchmarks} is flagged for its target, its options or repeating another.",
    "The text cannot show whether a key is true. To look for wrong keys, give models' item scores too.",
)


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    items = _most_urgent_first(pl.concat(map(_items, suite.benchmarks)))
    summaries = [_summary(benchmark) for benchmark in suite.benchmarks]
    evidence.put_frame(ItemRow, items)
    evidence.put(SummaryRow, summaries)

    flagged = items.filter(_has_flags())
    for flag in ItemFlag:
        yield from _flag_findings(flag, flagged, suite.benchmarks)
    unflagged = [row for row in summaries if not row.flagged]
    if clean := [row.benchmark for row in unflagged if row.keys_tested]:
        yield NO_FLAGS.about(clean, SummaryRow, benchmarks=listing(clean))
    if clean := [row.benchmark for row in unflagged if not (row.models or row.is_of_agents)]:
        yield NO_FLAGS_IN_TEXT.about(clean, SummaryRow, benchmarks=listing(clean))


def _summary(benchmark: Benchmark) -> SummaryRow:
    raised = Counter(flag for flags in benchmark.flagged.values() for flag in flags)
    counts: dict[str, Any] = {flag.name.lower(): raised[flag] for flag in benchmark.sought}
    return replace(benchmark.summary, flagged=len(benchmark.flagged), **counts)


def _items(benchmark: Benchmark) -> pl.DataFrame:
    items = len(benchmark.matrix.items)
    flags: list[tuple[ItemFlag, ...]] = [()] * items
    causes: list[tuple[Cause, ...]] = [()] * items
    words = [""] * items
    for position, reasons_by_flag in benchmark.flagged.items():
        flags[position] = tuple(flag for flag in ItemFlag if flag in reasons_by_flag)
        groups = [reasons_by_flag[flag] for flag in flags[position]]
        causes[position] = tuple(reason.cause for group in groups for reason in group)
        words[position] = "; ".join(" and ".join(reason.words for reason in group) for group in groups if group)
    return replace(benchmark.columns, flags=whole(flags), reason=whole(words), causes=whole(causes)).by_columns()


def _has_flags() -> pl.Expr:
    return pl.col(ItemRow.column(lambda row: row.flags)).str.len_chars() > 0


def _has(flag: ItemFlag) -> pl.Expr:
    return pl.col(ItemRow.column(lambda row: row.flags)).str.split(", ").list.contains(flag.value)


def _most_urgent_first(items: pl.DataFrame) -> pl.DataFrame:
    urgency = pl.coalesce(pl.when(_has(flag)).then(place) for place, flag in enumerate(ItemFlag))
    causes = pl.col(ItemRow.column(lambda row: row.causes)).str.split(", ")
    gravity = pl.coalesce(pl.when(causes.list.contains(cause.value)).then(n) for n, cause in enumerate(_GRAVEST))
    return items.sort(
        urgency,
        gravity,
        ItemRow.column(lambda row: row.q),
        ItemRow.column(lambda row: row.discrimination),
        ItemRow.column(lambda row: row.mean),
        nulls_last=True,
        maintain_order=True,
    )


def _flag_findings(flag: ItemFlag, flagged: pl.DataFrame, benchmarks: Sequence[Benchmark]) -> Iterator[Finding]:
    """One for each benchmark that has the flag, the worst affected first."""
    by_benchmark = flagged.filter(_has(flag)).group_by(ItemRow.column(lambda row: row.benchmark))
    names_in = dict(by_benchmark.agg(ItemRow.column(lambda row: row.item)).iter_rows())
    affected = [benchmark for benchmark in benchmarks if benchmark.name in names_in]
    for benchmark in sorted(affected, key=lambda each: -len(names_in[each.name]) / len(each.matrix.items)):
        if outcome := benchmark.sought.get(flag):
            names = names_in[benchmark.name]
            amount = f"{count(len(names), benchmark.nouns.item)} of {len(benchmark.matrix.items):,}"
            items = listing(names, 4)
            finding = outcome.about(benchmark.name, ItemRow, amount=amount, items=items, nouns=benchmark.nouns)
            yield at_item(finding, names[0])


def section(record: Record) -> Section:
    summaries = record.rows_of(SummaryRow)
    flagged = ItemRow.from_frame(record.frame_of(ItemRow).filter(_has_flags()))
    if nouns_of(record) is OF_AGENTS:
        return _section_of_tasks(flagged)
    texts, flags_of = StoredTexts(record), _counting_flags(flagged)
    has_models = any(summary.models for summary in summaries)

    def in_brief(row: ItemRow) -> dict[str, Shown]:
        return {
            "Item": Cell(row.item, note=row.benchmark),
            "Flags": Cell(flags_of(row), note=row.reason, prose=True),
            "Text": texts.cell(row.benchmark, row.item),
        }

    urgent = _of_each_flag(flagged)
    folded: list[Table | None] = []
    if len(flagged) > len(urgent):
        footer = "In full: tables/items.csv"
        if record.has(ItemTextRow):
            footer += " and tables/flagged_text.csv"
        folded.append(listed(f"Flagged items ({len(flagged):,})", flagged, in_brief, footer=footer))
    limit = "A flag is a reason to read the item. "
    if has_models:
        limit += "A fair question with a tempting wrong answer is flagged too."
        folded.append(saved(record, ItemRow, "All items, most urgent first"))
    else:
        limit += "These checks read only the text, so they cannot tell whether a key is true."
    if flagged or len(summaries) > _MOST_URGENT:
        folded.append(saved(record, SummaryRow, "Flags by benchmark", _counts, flagged=lambda row: row.flagged > 0))

    reading = f"The most urgent of each kind, from {count(len(flagged), 'flagged item')}."
    if len(flagged) == len(urgent):
        reading = "Every flagged item, the most urgent first." if flagged else "No item is flagged."
    shown = listed("", urgent, in_brief) or listed("", summaries[:_MOST_URGENT], _counts)
    return Section(
        "Which items should be fixed first?",
        reading,
        limit,
        shown=shown,
        folded=folded,
        evidence=[ItemRow.table, SummaryRow.table, ItemTextRow.table],
    )


def _counting_flags(flagged: Sequence[ItemRow]) -> Callable[[ItemRow], str]:
    """Words an item's flags, each with the count that its finding gives."""
    sizes = Counter((row.benchmark, flag) for row in flagged for flag in row.flags)
    return lambda row: ", ".join(f"{flag} (1 of {sizes[row.benchmark, flag]:,})" for flag in row.flags)


def _section_of_tasks(flagged: Sequence[ItemRow]) -> Section:
    flags_of = _counting_flags(flagged)

    def in_brief(row: ItemRow) -> dict[str, Shown]:
        return {
            "Task": Cell(row.item, note=row.benchmark),
            "Flags": flags_of(row),
            "Why": Cell(row.reason, prose=True),
        }

    urgent = _of_each_flag(flagged)
    in_full = listed(f"Flagged tasks ({len(flagged):,})", flagged, in_brief, footer="In full: tables/items.csv")
    return Section(
        "Which tasks are flagged?",
        f"The most urgent of each kind, from {count(len(flagged), 'flagged task')}.",
        "A flag is a reason to read the task. One that every agent passes or fails may be only easy or hard.",
        shown=listed("", urgent, in_brief),
        folded=[in_full if len(flagged) > len(urgent) else None],
        evidence=[ItemRow.table, SummaryRow.table],
    )


def _counts(row: SummaryRow) -> dict[str, Shown]:
    """A check that could not run has no count."""
    return declared_columns(row) | ({} if row.models else dict.fromkeys(_NEED_SCORES))


def _of_each_flag(flagged: Sequence[ItemRow]) -> list[ItemRow]:
    """A common flag must not hide a rare one."""
    kinds = {row.flags[0] for row in flagged}
    most = max(_FEWEST_OF_A_FLAG, _MOST_URGENT // max(len(kinds), 1))
    seen: Counter[ItemFlag] = Counter()
    chosen = []
    for row in flagged:
        seen[row.flags[0]] += 1
        if seen[row.flags[0]] <= most:
            chosen.append(row)
    return chosen


CHECK = Check(run, [ItemRow, SummaryRow], section, after=[corrections.CHECK, review.CHECK, task_review.CHECK])
