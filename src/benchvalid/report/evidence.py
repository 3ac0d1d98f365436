"""Where each "See the evidence" link lands: on the one row that a finding rests on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from benchvalid.core.findings import Finding
from benchvalid.core.layout import Section, Table
from benchvalid.core.tables import grouped


def link_to_rows(findings: Iterable[Finding], sections: Sequence[Section]) -> dict[Finding, str]:
    """The anchor of each finding that has a row on the page. The tables are told which of their rows these are."""
    listings = [
        _Listing(table, f"row-{number}-{place}")
        for number, section in enumerate(sections, 1)
        for place, table in enumerate(section.tables, 1)
        if table.source
    ]
    by_source = grouped(listings, lambda listing: listing.table.source)
    anchors = {}
    for finding in findings:
        # A table of the first few rows may stand before the whole one, which alone can tell whether a row is unique.
        longest_first = sorted(by_source.get(finding.evidence, ()), key=lambda listing: -len(listing.table.rows))
        if longest_first and (row := longest_first[0].row_of(finding)) is not None:
            first_with_it = next(each for each in by_source[finding.evidence] if row in each.places)
            anchors[finding] = first_with_it.anchor_of(row)
    return anchors


class _Listing:
    """One table on the page. A row is known by its texts."""

    def __init__(self, table: Table, anchor: str) -> None:
        self.table = table
        self._anchor = anchor

    @cached_property
    def places(self) -> dict[tuple[str, ...], int]:
        return {tuple(texts): place for place, texts in reversed(list(enumerate(self.table.names)))}

    @cached_property
    def _rows_with(self) -> dict[str, set[tuple[str, ...]]]:
        rows = defaultdict(set)
        for row in self.places:
            for text in row:
                rows[text].add(row)
        return rows

    def row_of(self, finding: Finding) -> tuple[str, ...] | None:
        """None unless the finding singles a row out, since a guess would show another number than its own."""
        if finding.row in self.places:
            return finding.row
        names = finding.row or finding.subjects[:1]
        # A row may have been revised since the finding was made, so a text that no row has is passed over.
        having = [self._rows_with[name] for name in names if name in self._rows_with]
        if not having or names[0] not in self._rows_with:
            return None
        rows = set.intersection(*having)
        if len(rows) > 1:
            rows = {row for row in rows if row[0] == names[0]}
        return rows.pop() if len(rows) == 1 else None

    def anchor_of(self, row: tuple[str, ...]) -> str:
        place = self.places[row]
        return self.table.anchors.setdefault(place, f"{self._anchor}-{place + 1}")
