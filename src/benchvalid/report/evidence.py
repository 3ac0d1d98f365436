"""Where each "See the evidence" link lands: on the row that a finding rests on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from benchvalid.core.findings import Finding
from benchvalid.core.layout import Section, Table
from benchvalid.core.tables import grouped


def link_to_rows(findings: Iterable[Finding], sections: Sequence[Section]) -> dict[Finding, str]:
    """The anchor of each finding that has a row on the page. The tables are told which of their rows these are."""
    listings = [
        _Listing(table, f"row-{number}-{place}")
        for number, section in enumerate(sections, 1)
        for place, table in enumerate(section.tables, 1)
    ]
    by_source = grouped(listings, lambda listing: listing.table.source)
    anchors = {}
    for finding in filter(lambda finding: finding.evidence, findings):
        matches = [match for listing in by_source.get(finding.evidence, ()) for match in listing.matches(finding)]
        if matches:
            closest = max(matches, key=lambda match: (match.is_exact, match.starts_alike, match.names_shared))
            anchors[finding] = closest.table.anchors.setdefault(closest.place, closest.anchor)
    return anchors


class _Match(NamedTuple):
    table: Table
    place: int
    anchor: str
    is_exact: bool
    starts_alike: bool
    """Whether the row is that of the finding's first name, and does not only mention it."""
    names_shared: int


class _Listing:
    """One table on the page."""

    def __init__(self, table: Table, anchor: str) -> None:
        self.table = table
        self._anchor = anchor

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, names in enumerate(self.table.names):
            for name in set(names):
                places[name].append(place)
        return places

    def matches(self, finding: Finding) -> Iterator[_Match]:
        """The rows that share a name with a finding."""
        if self.table.names == [()]:  # A table of one row needs no name.
            yield _Match(self.table, 0, f"{self._anchor}-1", is_exact=True, starts_alike=True, names_shared=0)
        names = dict.fromkeys(finding.row or finding.subjects)
        shared = Counter(place for name in names for place in self._places.get(name, ()))
        for place, size in shared.items():
            texts = tuple(self.table.names[place])
            starts_alike = texts[0] == next(iter(names))
            yield _Match(self.table, place, f"{self._anchor}-{place + 1}", texts == finding.row, starts_alike, size)
