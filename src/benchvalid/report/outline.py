"""What a paper takes from a page, in reading order. All text here is plain."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass

from benchvalid.core.check import audit_of, page_of
from benchvalid.core.findings import Finding
from benchvalid.core.layout import Answer, Bullets, Cell, Page, Section, Subject, Table
from benchvalid.core.record import Record
from benchvalid.core.tables import TableRow
from benchvalid.core.text import listing, stated
from benchvalid.core.works import Statement, Work
from benchvalid.report.listings import Shown, cut_short, listed


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str


Block = Heading | Bullets | Figure | Table | str
"""A plain string is a paragraph."""


@dataclass(frozen=True)
class Outline:
    title: str
    blocks: Sequence[Block]
    methods: Sequence[Statement]
    is_section: bool = False
    """Whether it is a short part of someone's paper, and not a whole result."""

    @property
    def works(self) -> list[Work]:
        cited = {work for statement in self.methods for work in statement.works}
        return sorted(cited, key=lambda work: work.key)


Outliner = Callable[[str], Outline]
"""Makes an outline, given why its figures could not be drawn. That is empty if they were."""


def outline_of(record: Record, why_no_figures: str = "") -> Outline:
    page = page_of(record)
    blocks: list[Block] = [" · ".join(page.facts), record.settings.get("about") or "", why_no_figures]
    if page.has_intervals:
        blocks.append("Numbers in brackets are 95% intervals unless stated.")
    if not record.intact:
        blocks.append("The saved result was changed after it was written.")
    blocks += _under("Answer", list(_opening(page)))
    blocks += _findings("Findings", record.findings, ("alert", "result"))
    blocks += _findings("Cautions about the data", record.findings, ("warning",))
    for section in page.sections:
        blocks += _section(section)
    if why_no_figures:
        blocks = [block for block in blocks if not isinstance(block, Figure)]
    methods = [software_of([record]), *audit_of(record.kind).methods(record)]
    return Outline(page.title, [block for block in blocks if block], methods)


def software_of(records: Sequence[Record]) -> Statement:
    versions = listing(dict.fromkeys(record.versions.get("benchvalid", "") for record in records))
    seeds = dict.fromkeys(record.settings["seed"] for record in records if record.settings.get("seed") is not None)
    opening = f"The analysis was made with benchvalid {versions}".strip()
    if seeds:
        opening += f", with {'seeds' if len(seeds) > 1 else 'seed'} {listing(seeds)}"
    return Statement(opening)


def _under(heading: str, blocks: Sequence[Block]) -> list[Block]:
    return [Heading(heading), *blocks] if blocks else []


def _opening(page: Page) -> Iterator[Block]:
    if page.answer:
        yield from _answer(page.answer)
    yield from filter(None, page.for_paper)
    yield from _tables_in([page.opening, page.lead])


def _answer(answer: Answer) -> Iterator[Block]:
    def columns(subject: Subject) -> dict[str, Shown]:
        picture = subject.picture
        return {
            answer.noun.capitalize(): Cell(subject.name, note=subject.guessed),
            "Verdict": subject.verdict,
            "Estimate": Cell(stated(picture.value, picture.digits), numeric=True) if picture else None,
            "Reason": subject.reason,
        }

    yield answer.advice
    if answer.points:
        yield Bullets([point.text for point in answer.points])
    is_pictured = answer.pictured and any(subject.picture for subject in answer.subjects)
    footer = f"Estimate: {answer.pictured}" if is_pictured else ""
    yield from _tables_in(listed("Verdicts", answer.subjects, columns, footer=footer))
    if answer.unknown:
        yield Bullets(answer.unknown)


def _findings(heading: str, findings: Sequence[Finding], severities: Sequence[str]) -> list[Block]:
    lines = [f"{each.message} {each.remedy or ''}" for each in findings if each.severity in severities]
    return [Heading(heading), Bullets(lines)] if lines else []


def _section(section: Section) -> list[Block]:
    """The main table is the one in view on the page, or else the first that is folded."""
    figures = [Figure(name, section.question) for name, spec in section.figures.items() if spec]
    tables = list(_tables_in(section.shown)) or list(_tables_in(section.folded))[:1]
    if not figures and not tables:
        return []
    limit = f"Limit: {section.limit}" if section.limit else ""
    return [Heading(section.question), section.reading, *figures, *tables, limit]


def _tables_in(content: object) -> Iterator[Table]:
    """The tables anywhere in a part of a page, such as among the values of a fragment."""
    if isinstance(content, Table):
        if content.rows:
            yield cut_short(content)
    elif isinstance(content, Mapping):
        yield from _tables_in(list(content.values()))
    elif isinstance(content, list | tuple):
        for part in content:
            yield from _tables_in(part)
    elif is_dataclass(content) and not isinstance(content, TableRow):
        yield from _tables_in(vars(content))
