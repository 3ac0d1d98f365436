"""A table on a page: the rows in view as HTML, and every row as data for lookup.js."""

import base64
import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from benchvalid.core.layout import Cell, Table
from benchvalid.core.text import printable
from benchvalid.report.listings import MOST_ROWS, footer_of, in_view, rows_in_view
from benchvalid.report.printing import printed_rows
from benchvalid.report.unbroken import unbroken

# Widths are counted in letters.
_PHONE_WIDTH = 48
_GAP = 2
_SHORT = 16
"""Text up to this long stays on one line. A column of longer text can be wrapped to this width."""
_LONG = 40


@dataclass(frozen=True)
class HtmlRow:
    cells: str
    anchor: str | None
    is_printed: bool


@dataclass(frozen=True)
class HtmlTable:
    numeric_columns: Sequence[bool]
    rows: Sequence[HtmlRow]
    """Those in view."""
    packed: str
    """What the class `Listing` of lookup.js reads."""
    labels: str
    """The headers as CSS variables, if a phone must stack each row's cells to show them all."""
    shown_note: str
    printed_note: str
    footer: str


def html_table(table: Table) -> HtmlTable:
    numeric_columns = table.numeric_columns
    cell_html = cache(_cell_html)
    columns = [
        [cell_html(row[column], is_numeric) for row in table.rows] for column, is_numeric in enumerate(numeric_columns)
    ]
    places, printed = in_view(table), printed_rows(table)
    rows = [
        HtmlRow("".join(column[place] for column in columns), table.anchors.get(place), place in printed)
        for place in places
    ]
    data = {"columns": columns, "names": table.names, "inView": places, "height": table.height, "most": MOST_ROWS}
    is_cut_in_print = len(printed) < table.height
    return HtmlTable(
        numeric_columns,
        rows,
        _packed(data),
        labels="" if _fits_a_phone(table) else _labels(table.headers),
        shown_note=rows_in_view(table),
        printed_note=f"{len(printed)} of {table.height:,} rows are printed." if is_cut_in_print else "",
        footer=footer_of(table) if is_cut_in_print else table.footer,
    )


def _cell_html(cell: Cell, in_numeric_column: bool) -> str:
    content = unbroken(cell.text)
    if cell.tone:
        content = f'<span class="{unbroken(cell.tone)}">{content}</span>'
    if cell.note:
        content += f"<small>{unbroken(cell.note)}</small>"
    if cell.numeric or (in_numeric_column and len(cell.text) <= _SHORT):
        return f'<td class="number">{content}</td>'
    if cell.prose:
        return f'<td class="long prose">{content}</td>'
    if len(cell.text) > _LONG:
        return f'<td class="long">{content}</td>'
    return f"<td>{content}</td>"


def _packed(data: object) -> str:
    """The cells of a column are much alike, so they shrink to about a tenth."""
    return base64.b64encode(zlib.compress(json.dumps(data, separators=(",", ":")).encode())).decode()


def _fits_a_phone(table: Table) -> bool:
    width = 0
    for column, header in enumerate(table.headers):
        cells = (row[column] for row in table.rows)
        longest_word = max(map(len, header.split()), default=0) + len(" ↕")
        width += max([longest_word, *map(_narrowest, cells)]) + _GAP
        if width > _PHONE_WIDTH:
            return False
    return True


def _narrowest(cell: Cell) -> int:
    """How narrow a cell can be made and still be read."""
    if cell.numeric and not cell.note:
        return len(cell.text)
    length = max(len(cell.text), len(cell.note))
    return 2 * _SHORT if length > _LONG else min(length, _SHORT)


def _labels(headers: Sequence[str]) -> str:
    return ";".join(f"--label-{number}:'{_css_escaped(header)}'" for number, header in enumerate(headers, 1))


def _css_escaped(text: str) -> str:
    return re.sub(r"['\\]", r"\\\g<0>", printable(text))
