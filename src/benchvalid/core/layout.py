"""What a page is made of. All text here is plain, and is escaped when it is rendered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchvalid.core.findings import Finding
from benchvalid.core.text import Interval

Spec = dict[str, Any]
"""A Vega-Lite chart."""
NARROW = "narrow"
"""The key under which a chart may carry its layout for a phone."""


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""
    tone: str = ""
    """bad, good or open. The words always say the same, for readers without colour."""
    numeric: bool = False
    prose: bool = False
    """Whether it is running text, whose note keeps its line breaks."""


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    """All that a reader can search. Each writer shows only the start of a long table."""
    footer: str = ""
    source: str = ""
    """The name of the saved table that it lists, if any."""
    names: Sequence[Sequence[str]] = ()
    """For each row, the text in the saved row behind it, shown or not, such as its benchmark and concept."""
    flagged: frozenset[int] = frozenset()
    """The places of the rows that are shown however far down they stand."""
    left_out: int = 0
    """How many more rows the saved table has, where it is too long for a page to hold."""
    anchors: dict[int, str] = field(default_factory=dict)
    """By their places, the rows that a finding links to. The page fills this in, and shows them too."""

    @property
    def height(self) -> int:
        return len(self.rows) + self.left_out

    @property
    def numeric_columns(self) -> list[bool]:
        return [any(cell.numeric for cell in column) for column in zip(*self.rows, strict=True)]


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Fragment:
    """One of our own templates, for what is neither figure nor table."""

    template: str
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Section:
    """One question, the figure that answers it, how to read that, and what it cannot show."""

    question: str
    reading: str = ""
    limit: str = ""
    figures: Mapping[str, Spec | None] = field(default_factory=dict)
    shown: Table | Fragment | None = None
    folded: Sequence[Table | None] = ()
    evidence: Sequence[str] = ()
    """The names of the tables that it shows. A finding links to the section that has its evidence."""

    @property
    def tables(self) -> list[Table]:
        return [table for table in (self.shown, *self.folded) if isinstance(table, Table)]

    @property
    def empty(self) -> bool:
        return not (any(self.figures.values()) or self.shown or any(self.folded))


@dataclass(frozen=True)
class Picture:
    """A small drawing of one estimate on a stated range."""

    value: Interval
    low: float
    high: float
    digits: int = 2
    rule: float | None = None
    """A cut-off to mark."""
    of: str = ""
    """What the number is, where the rows of one answer show different quantities."""
    unit: str = ""


@dataclass(frozen=True)
class Subject:
    """One benchmark, candidate or judge on the first screen."""

    name: str
    verdict: str
    """A few plain words."""
    tone: str
    """bad, good or open."""
    reason: str = ""
    """One short sentence."""
    picture: Picture | None = None
    guessed: str = ""
    """What was only guessed about it, such as 'label and direction guessed'."""
    card: Sequence[tuple[str, Cell]] = ()
    """What opens under its name: headings with their answers. The findings about it are added to these."""
    is_users: bool = False
    """Whether the user brought it, where the other subjects come from a public grid."""
    codes: Sequence[str] = ()
    """Those of the findings about it that its verdict and reason stand for. The terminal does not say both."""
    parts: Sequence[str] = ()
    """The names that its own is made of, as for one model on one benchmark. Findings name these."""
    keywords: Sequence[str] = ()
    """What else a search finds it by, such as its concept or its model family."""

    def stands_for(self, finding: Finding) -> bool:
        return finding.code in self.codes and self.name in finding.subjects


@dataclass(frozen=True)
class Point:
    """Something on the first screen that was found about the subjects as a whole."""

    topic: str
    """A word or two."""
    text: str
    """Whole sentences, which can be read without the topic."""
    quotes: Sequence[tuple[str, str]] = ()
    """The code and subject of each finding whose message is among them."""
    evidence: str = ""
    """The table whose section says more."""


@dataclass(frozen=True)
class Answer:
    """The first screen of a page, and the summary in the terminal."""

    advice: str
    """One sentence that says what to do."""
    noun: str
    """What a subject is, such as 'benchmark'."""
    subjects: Sequence[Subject]
    """Those that need attention first."""
    pictured: str = ""
    """What the pictures show."""
    unknown: Sequence[str] = ()
    """What was guessed or went unchecked, in a short sentence each."""
    exit_status: int = 0
    points: Sequence[Point] = ()
    """They stand before the subjects, and the terminal's short summary has them in place of the subjects."""


@dataclass(frozen=True)
class Page:
    title: str
    facts: Sequence[str]
    """The size of the data, in a few words each."""
    sections: Sequence[Section] = ()
    lead: Table | Fragment | None = None
    """Stands in place of the list of findings."""
    opening: Table | Fragment | None = None
    """Stands before the findings."""
    answer: Answer | None = None
    for_paper: Sequence[str | Bullets | Table | None] = ()
    """Paragraphs, lists and tables that follow the answer in a paper, where the page has a fragment for them."""
    has_intervals: bool = True
    data: str = ""
    """What the title calls the data, if not by its benchmarks or files."""
