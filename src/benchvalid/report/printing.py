"""How much of each long list goes on paper."""

from collections import Counter
from collections.abc import Sequence

from benchvalid.core.findings import Finding
from benchvalid.core.layout import Table

MOST_PRINTED = 40
"""A list of rows, subjects or names up to this long is printed whole."""
_MOST_WORDY_ROWS = 16
_WORDY = 200
"""A row with more letters than this takes several lines."""
_MOST_FINDINGS = 12
_FINDINGS_OF_ONE_CODE = 3


def printed_rows(table: Table) -> set[int]:
    """The places of a table's printed rows: its start, and up to as many later rows that need a look."""
    most = _MOST_WORDY_ROWS if _is_wordy(table) else MOST_PRINTED
    if table.height <= most:
        return set(range(len(table.rows)))
    start = range(min(most // 2, len(table.rows)))
    need_a_look = sorted({*table.flagged, *table.anchors}.difference(start))
    return {*start, *need_a_look[: len(start)]}


def _is_wordy(table: Table) -> bool:
    first = table.rows[:MOST_PRINTED]
    letters = sum(len(cell.text) + len(cell.note) for row in first for cell in row)
    return letters > _WORDY * len(first)


def printed_findings(findings: Sequence[Finding]) -> set[int]:
    """The places of the printed findings. A long list keeps examples of every kind."""
    if len(findings) <= _MOST_FINDINGS:
        return set(range(len(findings)))
    seen: Counter[str] = Counter()
    places = set()
    for place, finding in enumerate(findings):
        seen[finding.code] += 1
        if seen[finding.code] <= _FINDINGS_OF_ONE_CODE:
            places.add(place)
    return places
