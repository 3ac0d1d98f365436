"""Saying so wherever a correlation takes its sign from scores that were reversed, because lower is better."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from benchvalid.core.findings import Finding
from benchvalid.core.layout import Cell, Section, Table
from benchvalid.core.text import listing

_MOST_NAMED = 4
_NOTE = "flipped: lower is better"


def about_reversing(names: Sequence[str]) -> str:
    its = "its" if len(names) == 1 else "their"
    return (
        f"Lower is better on {listing(names, _MOST_NAMED)}, so {its} scores were flipped first: the sign is that of "
        "doing well, not of scoring high."
    )


def with_reversing(finding: Finding, names: Iterable[str], lower_is_better: Collection[str]) -> Finding:
    """`names` are the benchmarks whose correlations it states."""
    if reversed_names := [name for name in names if name in lower_is_better]:
        return replace(finding, message=f"{finding.message} {about_reversing(reversed_names)}")
    return finding


def marking_reversed(section: Section, lower_is_better: Collection[str]) -> Section:
    """For a section of correlations: a sentence above its figure, and a note at each name in its tables."""

    def noted(cell: Cell) -> Cell:
        return replace(cell, note=_NOTE) if cell.text in lower_is_better and not cell.numeric else cell

    def marked(table: Table) -> Table:
        return replace(table, rows=[[noted(cell) for cell in row] for row in table.rows])

    listed = {name for table in section.tables for names in table.names for name in names}
    reversed_names = [name for name in lower_is_better if name in listed]
    if not reversed_names:
        return section
    return replace(
        section,
        reading=f"{section.reading} {about_reversing(reversed_names)}",
        shown=marked(section.shown) if isinstance(section.shown, Table) else section.shown,
        folded=[table and marked(table) for table in section.folded],
    )
