"""The first screen of the item audit."""

from collections.abc import Sequence

from benchvalid.core.layout import Answer, Cell, Picture, Subject
from benchvalid.core.record import Record
from benchvalid.core.results.items import ModelFlagRow, SummaryRow
from benchvalid.core.results.items_shortcuts import ShortcutRow, ShortcutVerdict
from benchvalid.core.text import Interval, count, listing, number

_TONES = ("bad", "open", "good")
_MOST_NAMES = 3


def answer(record: Record) -> Answer:
    summaries = sorted(record.rows_of(SummaryRow), key=lambda row: -sum(_faults(row).values()))
    shortcuts, scores = record.rows_of(ShortcutRow), record.rows_of(ModelFlagRow)
    with_shortcut = list(dict.fromkeys(row.benchmark for row in _working(shortcuts)))
    summaries.sort(key=lambda row: row.benchmark not in with_shortcut)
    subjects = [
        _subject(
            summary,
            [row for row in shortcuts if row.benchmark == summary.benchmark],
            [row.model for row in scores if row.benchmark == summary.benchmark],
            draw_shortcut=bool(with_shortcut),
        )
        for summary in summaries
    ]
    subjects.sort(key=lambda subject: _TONES.index(subject.tone))
    advice = _advice(summaries, with_shortcut, len(scores))
    pictured = "Best score of a blind rule, percent" if with_shortcut else "Percent of items flagged"
    return Answer(advice, "benchmark", subjects, pictured, _unknown(summaries, shortcuts))


def _working(shortcuts: Sequence[ShortcutRow]) -> list[ShortcutRow]:
    """The strongest comes first, but those of a whole benchmark before those of a subset."""
    working = [row for row in shortcuts if row.verdict is ShortcutVerdict.WORKS]
    return sorted(working, key=lambda row: (row.subset is not None, row.chance - row.estimate))


def _faults(row: SummaryRow) -> dict[str, int]:
    """The flags that point to a broken item. One that is merely too easy or too hard is not among them."""
    counts = {
        "unanswerable": row.unanswerable,
        "with keys that differ between models": row.keys_differ,
        "with a suspect key": row.suspect_key,
        "repeated": row.duplicate,
        "in another benchmark": row.leaked,
        "with bad options": row.bad_options,
        "nearly repeated": row.near_duplicate,
    }
    return {fault: size for fault, size in counts.items() if size}


def _advice(summaries: Sequence[SummaryRow], with_shortcut: Sequence[str], flagged_scores: int) -> str:
    steps = []
    if with_shortcut:
        steps.append(f"block the shortcut in {listing(with_shortcut, _MOST_NAMES)}")
    faulty = [row.benchmark for row in summaries if _faults(row)]
    if faulty:
        steps.append(f"read the flagged items of {listing(faulty, _MOST_NAMES)}")
    if flagged_scores:
        steps.append(f"look into {count(flagged_scores, 'suspect score')}")
    if steps:
        return f"Before you rely on the scores, {', and '.join(steps)}."
    return "The checks that could run found no broken item; read a sample yourself before you rely on the keys."


def _unknown(summaries: Sequence[SummaryRow], shortcuts: Sequence[ShortcutRow]) -> list[str]:
    searched = {row.benchmark for row in shortcuts}
    with_shortcut = {row.benchmark for row in _working(shortcuts)}
    open_rows = [row for row in shortcuts if row.verdict is ShortcutVerdict.UNDECIDED]
    undecided = {row.benchmark for row in open_rows if row.subset is None} - with_shortcut
    undecided_in_part = {row.benchmark for row in open_rows} - undecided - with_shortcut
    gaps = {
        "Wrong keys could go unnoticed in {}, for lack of enough models' scores.": [
            row.benchmark for row in summaries if not row.keys_tested
        ],
        "No shortcut could be tried on {}; most need the options' text.": [
            row.benchmark for row in summaries if row.benchmark not in searched
        ],
        "A shortcut is neither shown nor ruled out in {}.": sorted(undecided),
        "A shortcut is neither shown nor ruled out in some subsets of {}.": sorted(undecided_in_part),
    }
    return [sentence.format(_which(names)) for sentence, names in gaps.items() if names]


def _which(benchmarks: Sequence[str]) -> str:
    if len(benchmarks) > _MOST_NAMES:
        return count(len(benchmarks), "benchmark")
    return listing(benchmarks)


def _subject(
    row: SummaryRow, shortcuts: Sequence[ShortcutRow], flagged_models: Sequence[str], *, draw_shortcut: bool
) -> Subject:
    verdict, tone, reason = _standing(row, shortcuts, flagged_models)
    card = [
        ("Flagged items", Cell(f"{row.flagged:,} of {row.items:,}", _fault_words(row))),
        ("Shortcuts", _shortcut_cell(shortcuts)),
        ("Keys", Cell("tested" if row.keys_tested else "not checked")),
    ]
    if row.models:
        card.append(("Scores from", Cell(f"{count(row.models, 'model')} of {count(row.families, 'family')}")))
    if row.reliability is not None:
        card.append(("Reliability", Cell(number(row.reliability))))
    picture: Picture | None = Picture(Interval(100 * row.flagged / max(row.items, 1)), 0, 100, digits=1)
    if draw_shortcut:
        picture = _best_rule(shortcuts)
    return Subject(row.benchmark, verdict, tone, reason, picture, card=card)


def _shortcut_cell(shortcuts: Sequence[ShortcutRow]) -> Cell:
    on_all = ", ".join(f"{row.shortcut}: {row.verdict}" for row in shortcuts if row.subset is None) or "not checked"
    tried = {row.subset for row in shortcuts} - {None}
    if not tried:
        return Cell(on_all)
    found = {row.subset for row in _working(shortcuts)} - {None}
    return Cell(on_all, f"One works in {len(found):,} of {count(len(tried), 'subset')}")


def _best_rule(shortcuts: Sequence[ShortcutRow]) -> Picture | None:
    """Its score beside chance."""
    on_all = [row for row in shortcuts if row.subset is None]
    best = max(_working(shortcuts)[:1] or on_all, key=lambda row: row.estimate - row.chance, default=None)
    if best is None:
        return None
    return Picture(Interval.of(best, 100), 0, 100, digits=0, rule=round(100 * best.chance))


def _standing(row: SummaryRow, shortcuts: Sequence[ShortcutRow], flagged_models: Sequence[str]) -> tuple[str, str, str]:
    """The most pressing of a benchmark's stored decisions, as a verdict, its tone and its reason."""
    working = _working(shortcuts)
    if working:
        best = working[0]
        reason = _rule_scores(best)
        strongest = max(working, key=lambda each: each.estimate - each.chance)
        if strongest is not best:
            reason += f" {_rule_scores(strongest)}"
        return "has a shortcut", "bad", reason
    if _faults(row):
        return "has items to read", "bad", f"Of {count(row.items, 'item')}: {_fault_words(row)}."
    if flagged_models:
        return "has a suspect score", "bad", f"Look into {listing(flagged_models, _MOST_NAMES)}."
    reason = f"None of {count(row.items, 'item')} is flagged."
    if row.flagged:
        reason = f"Only minor flags, on {row.flagged:,} of {count(row.items, 'item')}."
    if not row.keys_tested:
        return "keys not checked", "open", reason
    return "no broken item found", "good", reason


def _rule_scores(row: ShortcutRow) -> str:
    opening = "A" if row.subset is None else f"In the subset {row.subset}, a"
    return f"{opening} blind rule ({row.rule}) scores {row.estimate:.0%}, where chance is {row.chance:.0%}."


def _fault_words(row: SummaryRow) -> str:
    return listing(f"{size:,} {fault}" for fault, size in _faults(row).items())
