"""What ties a page together: each subject to its findings, and each finding to its section and its subjects."""

import re
from collections.abc import Sequence

from benchvalid.core.findings import Finding
from benchvalid.core.layout import Section, Subject
from benchvalid.report.cards import cards_of
from benchvalid.report.evidence import link_to_rows
from benchvalid.report.unbroken import unbroken

_BACKTICKED = re.compile(r"`([^`\n]+)`")
_RELATIVE_ADDRESS = re.compile(r"[\w.][\w./%#-]*")


class Lookup:
    """The links within one page. `sections` are those that it shows, in order."""

    def __init__(self, subjects: Sequence[Subject], findings: Sequence[Finding], sections: Sequence[Section]) -> None:
        names = {name for finding in findings for name in finding.subjects} | {subject.name for subject in subjects}
        self._names_with_backticks = [name for name in names if "`" in name]
        self.cards = cards_of(subjects, findings)
        self._anchors = {card.subject.name: card.anchor for card in reversed(self.cards)}
        self._evidence = link_to_rows(findings, sections)
        self._sections = {name: number for number, each in enumerate(sections, 1) for name in each.evidence}

    def card_of(self, name: str) -> str | None:
        """The anchor of the card that has this name."""
        return self._anchors.get(name)

    def evidence_of(self, finding: Finding) -> str | None:
        """The anchor of the row that shows a finding's subject and number."""
        return self._evidence.get(finding)

    def section_with(self, table: str) -> int | None:
        """The number, from 1, of the section that shows a saved table."""
        return self._sections.get(table)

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
