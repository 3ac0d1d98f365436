"""Tables whose columns are divided by bars: Markdown, and the boxes that terminals draw."""

import re
from dataclasses import dataclass, field, replace

from benchvalid.core.limits import check_shape
from benchvalid.errors import InputError
from benchvalid.readers.tables.markup import visible_text
from benchvalid.readers.tables.sheet import Sheet, TextRow, refuse_abridged, sheet_of_text

_BARS = str.maketrans(dict.fromkeys("│┃║┆┊", "|"))
_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"[-=+:|\s\u2500-\u257f]++")
_STROKE = re.compile(r"[-=─━═╌]")
_POLARS_TYPE = re.compile(r"str|bool|date|null|cat|enum|[fiu]\d+")


@dataclass
class _Block:
    title: str
    rows: list[TextRow] = field(default_factory=list)
    has_rule: bool = False
    is_box: bool = False


def is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line) and _STROKE.search(line))


def read_ruled(text: str, name: str) -> list[Sheet]:
    """Each table, titled by the heading above it."""
    tables: list[_Block] = []
    for block in _blocks(text):
        if not block.rows:
            continue
        if block.has_rule and len(block.rows) > 1:
            tables.append(block)
        elif tables and block.title == tables[-1].title and _width(block) == _width(tables[-1]):
            tables[-1].rows += block.rows  # a blank line or a remark interrupted the table
    return [_sheet(table, name) for table in tables]


def _width(block: _Block) -> int:
    return len(block.rows[0].cells)


def _blocks(text: str) -> list[_Block]:
    """The runs of lines that hold bars or are rules."""
    blocks = [_Block("")]
    for number, written in enumerate(text.split("\n"), 1):
        line, block = written.translate(_BARS).strip(), blocks[-1]
        if is_rule(line):
            block.is_box |= not block.rows and line[0] not in "-=|"
            block.has_rule |= bool(block.rows) and bool(line.strip("-= "))
        elif _BAR.search(line) and not line.startswith("# "):
            check_shape(1, line.count("|") - 1)
            cells = _BAR.split(line.removeprefix("|").removesuffix("|"))
            block.rows.append(TextRow(number, [visible_text(cell) for cell in cells]))
        elif line.startswith("#"):
            blocks.append(_Block(visible_text(line.strip("# "))))
        elif block.rows or block.is_box:
            blocks.append(_Block(block.title))
    return blocks


def _sheet(table: _Block, name: str) -> Sheet:
    rows = table.rows
    if table.is_box:
        rows = [row for row in rows if not all(map(_POLARS_TYPE.fullmatch, row.cells))]
        refuse_abridged(rows, name)
        for row in rows[2:]:
            if row.cells[0] and len(row.cells) > 1 and not any(row.cells[1:]):
                raise InputError(
                    f"{name}, line {row.line}: '{row.cells[0][:60]}' may be the rest of the name above it. "
                    "Print the table wider, or remove this line."
                )
    return replace(sheet_of_text(rows, "|"), title=table.title)
