"""Markdown for a pull request, a paper or a model card, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from benchvalid.core.findings import Finding
from benchvalid.core.layout import Bullets, Cell, Page, Table
from benchvalid.core.text import count, printable
from benchvalid.core.works import bibtex
from benchvalid.report.document import Rendered
from benchvalid.report.outline import Block, Figure, Heading, Outline, Outliner

_SYNTAX = re.compile(
    r"""
    [\\`*_\[\]<>|&\#~@$^{}]    # Markup anywhere in a line
    | :(?=//)                  # An address, which would become a link
    | (?<=www)\.
    | ^[-+=]                   # A list or a rule, at the start
    """,
    re.VERBOSE,
)
_NUMBERED_LIST = re.compile(r"^(\d+)([.)])(?= |$)")
_LINKED_BY_GITHUB = re.compile(
    r"""
    (?<=@)(?=\w)      # A mention, which a backslash does not stop
    | (?<=\#)(?=\d)   # An issue's number
    | (?<=:)(?=//)    # An address
    | (?<=www)(?=\\\.)
    """,
    re.VERBOSE,
)
_WORD_JOINER = "\u2060"
_MOST_CAUTIONS = 20


def escaped(text: str) -> str:
    """One line, which shows as it was written."""
    one_line = printable(" ".join(text.split()))
    return _NUMBERED_LIST.sub(r"\1\\\2", _SYNTAX.sub(r"\\\g<0>", one_line))


def comment(page: Page, findings: Sequence[Finding]) -> str:
    """A page in brief, for a pull request: its answer, the table in view in each section, and the cautions."""
    parts = []
    if page.answer:
        points = [point.text for point in page.answer.points]
        parts += [f"**{escaped(page.answer.advice)}**", bullets([*points, *page.answer.unknown])]
    for section in page.sections:
        if isinstance(section.shown, Table):
            parts += [f"### {escaped(section.question)}", escaped(section.reading), pipe_table(section.shown)]
    cautions = [f"{each.message} {each.remedy}" for each in findings if each.severity == "warning"]
    if len(cautions) > _MOST_CAUTIONS:
        cautions[_MOST_CAUTIONS:] = [f"result.json has {count(len(cautions) - _MOST_CAUTIONS, 'more caution')}."]
    if cautions:
        parts += ["### Cautions about the data", bullets(cautions)]
    # A name must not mention a person, or link to anything.
    return _LINKED_BY_GITHUB.sub(_WORD_JOINER, "\n\n".join(filter(None, parts))) + "\n"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {escaped(line)}" for line in lines)


def pipe_table(table: Table) -> str:
    lines = [
        _row(map(escaped, table.headers)),
        _row("--:" if is_numeric else "---" for is_numeric in table.numeric_columns),
        *(_row(map(_cell, row)) for row in table.rows),
    ]
    title = f"**{escaped(table.title)}**" if table.title else ""
    return "\n\n".join(filter(None, [title, "\n".join(lines), escaped(table.footer)]))


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(cell: Cell) -> str:
    # A number is our own text, and reads better without backslashes.
    text = cell.text if cell.numeric else escaped(cell.text)
    if cell.tone == "bad":
        text = f"**{text}**"
    return f"{text} ({escaped(cell.note)})" if cell.note else text


def markdown_files(outline_for: Outliner, drawn: Rendered) -> dict[str, str | bytes]:
    """A result for a paper or a model card."""
    outline = outline_for(drawn.why_no_figures)
    files: dict[str, str | bytes] = {f"figures/{name}.svg": svg for name, svg in drawn.svgs.items()}
    return files | {"report.md": _document(outline), "references.bib": bibtex(outline.works)}


def _document(outline: Outline) -> str:
    parts = [f"# {escaped(outline.title)}", *(_block(block, outline) for block in outline.blocks)]
    parts += ["## Methods", escaped(" ".join(statement.with_citations for statement in outline.methods))]
    if outline.works:
        parts += ["## References", bullets(work.reference for work in outline.works)]
    return "\n\n".join(parts) + "\n"


def _block(block: Block, outline: Outline) -> str:
    match block:
        case Heading():
            return f"## {escaped(block.text)}"
        case Bullets():
            return bullets(block.lines)
        case Figure():
            picture = f"![{escaped(block.caption)}](figures/{block.name}.svg)"
            # In a whole result, the caption is the heading above it.
            return f"{picture}\n\n*{escaped(block.caption)}*" if outline.is_section else picture
        case Table():
            return pipe_table(block)
    return escaped(block)
