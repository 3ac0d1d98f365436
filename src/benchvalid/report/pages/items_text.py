"""The sections of the item audit's page that show flagged items with their text."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import polars as pl

from benchvalid.core.layout import Cell, Section, Table
from benchvalid.core.record import Record
from benchvalid.core.results.items import ItemFlag, ItemRow, SummaryRow
from benchvalid.core.results.items_text import CopyRow, ItemTextRow
from benchvalid.core.text import count
from benchvalid.report.listings import MOST_ROWS, Shown, listed, saved

_MOST_URGENT = 12
_FEWEST_OF_A_FLAG = 3
_MOST_PAIRS = 6
_LONGEST_QUESTION = 320
_LONGEST_OPTION = 120


class _Texts:
    def __init__(self, record: Record) -> None:
        self._rows = {(row.benchmark, row.item): row for row in record.rows_of(ItemTextRow)}

    def cell(self, benchmark: str, item: str) -> Cell | None:
        row = self._rows.get((benchmark, item))
        if row is None:
            return None
        lines = [_cut(line, _LONGEST_OPTION) for line in row.choices.splitlines()]
        lines.append(f"Key: {_cut(row.target, _LONGEST_OPTION) or 'blank'}")
        return Cell(_cut(row.question, _LONGEST_QUESTION), note="\n".join(lines), prose=True)


def _cut(text: str, most: int) -> str:
    """The middle goes, since a question often stands at the end of its passage."""
    if len(text) <= most:
        return text
    return f"{text[: most // 2]} … {text[-most // 2 :]}"


def urgent_items(record: Record, summaries: Sequence[SummaryRow]) -> Section:
    has_flags = pl.col(ItemRow.column(lambda row: row.flags)).str.len_chars() > 0
    flagged = ItemRow.from_frame(record.frame_of(ItemRow).filter(has_flags))
    texts = _Texts(record)
    has_models = any(summary.models for summary in summaries)

    def in_brief(row: ItemRow) -> dict[str, Shown]:
        return {
            "Item": Cell(row.item, note=row.benchmark if len(summaries) > 1 else ""),
            "Flags": Cell(", ".join(row.flags), note=row.reason, prose=True),
            "Text": texts.cell(row.benchmark, row.item),
        }

    urgent = _of_each_flag(flagged)
    folded: list[Table | None] = []
    if len(flagged) > len(urgent):
        footer = "In full: tables/items.csv"
        if record.has(ItemTextRow):
            footer += " and tables/flagged_text.csv"
        # Thousands of items can give every model the same score, so past the cut those get only their ids.
        later = flagged[MOST_ROWS:]
        in_detail = flagged[:MOST_ROWS] + [row for row in later if not _is_only_constant(row)]
        folded.append(listed(f"Flagged items ({len(in_detail):,})", in_detail, in_brief, footer=footer))
        folded.append(_constant_items([row for row in later if _is_only_constant(row)]))
    limit = "A flag is a reason to read the item. "
    if has_models:
        limit += "A fair question with a tempting wrong answer is flagged too."
        folded.append(saved(record, ItemRow, "All items, most urgent first", _in_full))
    else:
        limit += "These checks read only the text, so they cannot tell whether a key is true."
    folded.append(saved(record, SummaryRow, "Flags by benchmark", _counts, flagged=lambda row: row.flagged > 0))

    reading = f"The most urgent of each kind, from {count(len(flagged), 'flagged item')}."
    if len(flagged) == len(urgent):
        reading = "Every flagged item, the most urgent first." if flagged else "No item is flagged."
    shown = listed("", urgent, in_brief) or listed("", summaries[:_MOST_URGENT], _counts)
    if not flagged and len(summaries) <= _MOST_URGENT:
        folded.pop()
    return Section(
        "Which items should be fixed first?",
        reading,
        limit,
        shown=shown,
        folded=folded,
        evidence=[ItemRow.table, SummaryRow.table, ItemTextRow.table],
    )


def _is_only_constant(row: ItemRow) -> bool:
    return set(row.flags) <= {ItemFlag.CONSTANT, ItemFlag.ALL_FAIL, ItemFlag.ALL_PASS}


def _constant_items(rows: Sequence[ItemRow]) -> Table | None:
    ids = defaultdict(list)
    for row in rows:
        ids[row.benchmark, row.flags].append(row.item)
    return listed(
        f"More items on which every model scores the same ({len(rows):,})",
        ids,
        lambda group: {"Benchmark": group[0], "Flags": group[1], "Items": Cell(", ".join(ids[group]), prose=True)},
    )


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


def _in_full(row: ItemRow) -> dict[str, Shown]:
    return {
        "Benchmark": row.benchmark,
        "Item": row.item,
        "Models": row.models,
        "Mean score": row.mean,
        "Discrimination": row.discrimination,
        "Flags": row.flags,
        "Reason": row.reason,
        "Key suspect at a false discovery rate of": row.q,
    }


def _counts(row: SummaryRow) -> dict[str, Shown]:
    """A check that could not run has no count."""
    from_text: dict[str, Shown] = {
        "Benchmark": row.benchmark,
        "Items": row.items,
        "Flagged": row.flagged,
        "Unanswerable": row.unanswerable,
        "Duplicate": row.duplicate,
        "Bad options": row.bad_options,
        "Leaked": row.leaked,
        "Near duplicate": row.near_duplicate,
        "Order dependent": row.order_dependent,
    }
    from_scores: dict[str, Shown] = {
        "Models": row.models,
        "Families": row.families,
        "Keys differ": row.keys_differ,
        "Suspect key": row.suspect_key,
        "Constant": row.constant,
        "All fail": row.all_fail,
        "All pass": row.all_pass,
        "Reliability": row.reliability,
        "Keys tested": row.keys_tested,
    }
    return from_text | (from_scores if row.models else dict.fromkeys(from_scores))


def copies(record: Record) -> Section:
    texts = _Texts(record)

    def side_by_side(row: CopyRow) -> dict[str, Shown]:
        pair = f"{row.item} repeats {row.original}"
        if row.benchmark != row.original_benchmark:
            pair = f"{row.item} of {row.benchmark} repeats {row.original} of {row.original_benchmark}"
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
