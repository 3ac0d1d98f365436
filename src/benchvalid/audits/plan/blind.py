"""What would a rule score that never understands the question? The shortcut tests of `items`, on each cell."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Annotated

from benchvalid.audits.items.shortcuts.search import Search, Shortcut, ShortcutVerdict
from benchvalid.core.check import Check
from benchvalid.core.conditions import BLOCKED, CELLS
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.items import Item
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow, grouped
from benchvalid.core.text import number, stated
from benchvalid.report.listings import declared_columns, listed, saved

_MOST_FAMILIES = 3000
"""A larger cell is sampled. This many pin a rule's score to within two points."""
ROUNDING = 1e-9
"""Floating point may leave a score that equals the floor a hair under it."""


class BlindRuleRow(TableRow, table="blind_rules"):
    """What a rule that never understands the question scores in one cell. No model is called for it."""

    cell: Annotated[str, Header("Cell")]
    """The cell."""
    blocked: bool
    """Whether the shortcut is meant to be blocked there."""
    task: Annotated[str | None, Header("Task")]
    """The task family. Null for the whole cell."""
    shortcut: Shortcut
    """The kind of rule."""
    rule: Annotated[str, Header("Rule")]
    """The rule, in words."""
    items: int
    """How many items it was tried on."""
    estimate: Annotated[float, Header("Score")]
    """Its score on them, in points."""
    low: float | None
    """The lower end of its 95% interval."""
    high: float | None
    """The upper end of its 95% interval."""
    chance: Annotated[float, Header("Chance")]
    """What a guess would score, in points."""
    verdict: Annotated[ShortcutVerdict, Header("Verdict")]
    """Whether it beats chance."""
    clears_floor: Annotated[bool | None, Header("Clears the floor")]
    """Whether it reaches the floor, which rules out `supported`. Null without a floor, or if nothing is blocked."""


_SCORES = "In {place}, {rule} scores {score} where chance is {chance}"
CLEARS_FLOOR = Outcome(
    "blind-rule-clears-floor",
    "alert",
    _SCORES + ". It may thus reach the floor of {floor:g} with the shortcut supposedly blocked, "
    "so no candidate can be supported.",
    "Block this rule too, repair the items, or set a floor above its score.",
)
SURVIVES = Outcome(
    "blind-rule-survives",
    "warning",
    _SCORES + ", though the shortcut is meant to be blocked there.",
    "Read each candidate's score against this one, and not against chance.",
)
WORKS = Outcome(
    "blind-rule",
    "warning",
    _SCORES + ".",
    "`benchvalid items` on the benchmark's file says what gives the keys away.",
    meaning="A rule that never understands the question beats chance where the shortcut is available.",
)
NOT_RUN = Outcome(
    "blind-rules-not-run",
    "info",
    "No blind rule was tried. They need multiple-choice items, or a few recurring answers.",
)


def decide_clears_floor(score: float, floor: float, *, whole_cell: bool, works: bool) -> bool:
    """A candidate that follows the rule would get this very score, so the estimate decides and no interval.

    One of many small parts of a cell may reach the floor by luck. There the rule must also be shown to beat chance.
    """
    return score >= floor - ROUNDING and (whole_cell or works)


def blind_evidence(
    items_by_cell: Mapping[str, Sequence[Item]], floor: float | None, seed: int
) -> tuple[Evidence, list[str]]:
    """The table and findings, and the failed checks that the transport audit must be given.

    Cells are named as an experiment names them: 'A', 'C' or 'D terse'. Controls and baselines are passed over.
    Each item has its choices in the order in which a candidate sees them. Leave stress tests out.
    """
    rows: list[BlindRuleRow] = []
    for cell, items in items_by_cell.items():
        letter, _, _ = cell.partition(" ")
        if letter in CELLS:
            level, _ = CELLS[letter]
            rows += _cell_rows(cell, _sampled(items, seed), floor, blocked=level == BLOCKED)
    evidence = Evidence(findings=list(_findings(rows, floor)))
    evidence.put(BlindRuleRow, rows)
    clearing = [row for row in rows if row.clears_floor]
    failed_checks = [f"{_best(clearing).rule} clears the floor in {_place(_best(clearing))}"] if clearing else []
    return evidence, failed_checks


def _sampled(items: Sequence[Item], seed: int) -> Sequence[Item]:
    families = sorted({item.item_family or item.id for item in items})
    if len(families) <= _MOST_FAMILIES:
        return items
    kept = set(Random(seed).sample(families, _MOST_FAMILIES))
    return [item for item in items if (item.item_family or item.id) in kept]


def _cell_rows(cell: str, items: Sequence[Item], floor: float | None, *, blocked: bool) -> Iterator[BlindRuleRow]:
    """A task family has a verdict of its own, so where the shortcut is blocked each is also tried alone."""
    parts: dict[str | None, Sequence[Item]] = {None: items}
    by_task = grouped(items, lambda item: item.task)
    if blocked and len(by_task) > 1:
        parts |= {task: part for task, part in by_task.items() if task}
    for task, part in parts.items():
        for shortcut, score in Search(part).scores.items():
            estimate, low, high = (100 * share for share in score.outcome.share)
            tried_on = len(score.attempt.items)
            clears = None
            if blocked and floor is not None:
                works = score.verdict is ShortcutVerdict.WORKS
                clears = decide_clears_floor(estimate, floor, whole_cell=tried_on == len(items), works=works)
            yield BlindRuleRow(
                cell=cell,
                blocked=blocked,
                task=task,
                shortcut=shortcut,
                rule=score.attempt.description,
                items=tried_on,
                estimate=estimate,
                low=low,
                high=high,
                chance=100 * score.outcome.chance,
                verdict=score.verdict,
                clears_floor=clears,
            )


def _best(rows: Sequence[BlindRuleRow]) -> BlindRuleRow:
    return max(rows, key=lambda row: row.estimate)


def _place(row: BlindRuleRow) -> str:
    return f"cell {row.cell} of {row.task}" if row.task else f"cell {row.cell}"


def _finding(outcome: Outcome, rows: Sequence[BlindRuleRow], floor: float | None) -> Finding:
    best = _best(rows)
    score, chance = stated(best, 1), number(best.chance, 1)
    return outcome.about(
        best.cell, BlindRuleRow, place=_place(best), rule=best.rule, score=score, chance=chance, floor=floor
    )


def _findings(rows: Sequence[BlindRuleRow], floor: float | None) -> Iterator[Finding]:
    """At most one on the cells with the shortcut blocked, and one on the others."""
    working = [row for row in rows if row.verdict is ShortcutVerdict.WORKS]
    clearing = [row for row in rows if row.clears_floor]
    surviving = [row for row in working if row.blocked]
    available = [row for row in working if not row.blocked]
    if clearing:
        yield _finding(CLEARS_FLOOR, clearing, floor)
    elif surviving:
        yield _finding(SURVIVES, surviving, floor)
    if available:
        yield _finding(WORKS, available, floor)
    if not rows:
        yield NOT_RUN.about("shortcuts")


def blind_section(record: Record) -> Section:
    rows = record.rows_of(BlindRuleRow)
    best_in_cell: dict[str, BlindRuleRow] = {}
    for row in sorted(rows, key=lambda row: (row.cell, not row.clears_floor, -row.estimate)):
        if row.task is None or row.clears_floor:
            best_in_cell.setdefault(row.cell, row)
    in_full = saved(
        record, BlindRuleRow, "Every rule in every cell", digits=1, flagged=lambda row: bool(row.clears_floor)
    )
    return Section(
        "What would a rule score that never understands the question?",
        "The best such rule in each cell. If one clears the floor where the shortcut is meant to be blocked, no "
        "candidate can be supported.",
        "Only a few rules were tried, and a candidate need not use any of them.",
        shown=listed("", list(best_in_cell.values()), declared_columns, 1),
        folded=[in_full],
        evidence=[BlindRuleRow.table],
    )


CHECK: Check[object] = Check(tables=[BlindRuleRow], section=blind_section)
