"""What ties a page together: each subject to its findings, and each finding to its section and its subjects."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from benchvalid.core.findings import Finding
from benchvalid.core.layout import Section, Subject
from benchvalid.core.text import printable
from benchvalid.report.unbroken import unbroken

MOST_UNFOLDED = 25
"""When more subjects than this share a verdict, only examples of it are shown."""
EXAMPLES = 5
_BACKTICKED = re.compile(r"`([^`\n]+)`")
_RELATIVE_ADDRESS = re.compile(r"[\w.][\w./%#-]*")


@dataclass(frozen=True)
class Card:
    subject: Subject
    anchor: str
    findings: Sequence[Finding]

    @property
    def flagged(self) -> bool:
        return self.subject.tone == "bad" or any(finding.severity == "alert" for finding in self.findings)


class Lookup:
    """The links within one page. `sections` are those that it shows, in order."""

    def __init__(self, subjects: Sequence[Subject], findings: Sequence[Finding], sections: Sequence[Section]) -> None:
        about: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in findings:
            for name in dict.fromkeys(finding.subjects):
                about[name].append(finding)
        names = [*about, *(subject.name for subject in subjects)]
        self._names_with_backticks = [name for name in names if "`" in name]
        self.cards = _cards(subjects, about)
        self._anchors = {card.subject.name: card.anchor for card in reversed(self.cards)}
        self._sections = _section_numbers(sections)

    def card_of(self, name: str) -> str | None:
        """The anchor of the card that has this name."""
        return self._anchors.get(name)

    def section_of(self, finding: Finding) -> int | None:
        """The number, from 1, of the section that shows a finding's evidence."""
        return self._sections.get(finding.evidence)

    def shown_and_folded(self) -> tuple[list[Card], list[Card]]:
        """Only the repeats of a common verdict are folded, and never a flagged subject."""
        totals = Counter(card.subject.verdict for card in self.cards)
        seen: Counter[str] = Counter()
        shown, folded = [], []
        for card in self.cards:
            seen[card.subject.verdict] += 1
            is_rare = totals[card.subject.verdict] <= MOST_UNFOLDED
            if card.flagged or is_rare or seen[card.subject.verdict] <= EXAMPLES:
                shown.append(card)
            else:
                folded.append(card)
        return shown, folded

    def as_html(self, text: str) -> str:
        """One of our sentences, escaped, with what stands between backticks set as code."""
        escaped = unbroken(text)
        if any(name in text for name in self._names_with_backticks):
            return escaped
        return _BACKTICKED.sub(r"<code>\1</code>", escaped)


def relative_link(address: object) -> str | None:
    """The address if it is a plain relative one. A saved result must not be able to send its reader to a website."""
    if isinstance(address, str) and _RELATIVE_ADDRESS.fullmatch(address):
        return address
    return None


def _cards(subjects: Sequence[Subject], about: defaultdict[str, list[Finding]]) -> list[Card]:
    seen: Counter[str] = Counter()
    cards = []
    for subject in subjects:
        seen[subject.name] += 1
        anchor = "card-" + quote(printable(subject.name), safe="")
        if seen[subject.name] > 1:
            anchor += f":{seen[subject.name]}"
        cards.append(Card(subject, anchor, about[subject.name]))
    return cards


def _section_numbers(sections: Sequence[Section]) -> dict[str, int]:
    """A section that names a table as its evidence comes before one that only lists it."""
    numbers: dict[str, int] = {}
    for number, section in enumerate(sections, 1):
        for name in section.evidence:
            numbers.setdefault(name, number)
    for number, section in enumerate(sections, 1):
        for table in section.folded:
            if table and table.source:
                numbers.setdefault(table.source, number)
    return numbers
