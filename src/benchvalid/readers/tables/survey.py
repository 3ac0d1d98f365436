"""What is learnt of a workbook's sheet before it is built, since building it may take all memory."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from benchvalid.core.limits import MOST_EMPTY_WORKBOOK_CELLS, LimitError, check_shape, check_size
from benchvalid.core.text import listing

_REFERENCE = re.compile(r"([A-Z]+)(\d+)")


class Cell(NamedTuple):
    """Both count from 1."""

    row: int
    column: int

    @classmethod
    def at(cls, reference: str) -> "Cell":
        letters, row = _REFERENCE.findall(reference.upper())[0]
        return cls(int(row), _column_number(letters))

    def __str__(self) -> str:
        letters, rest = "", self.column
        while rest:
            rest, last = divmod(rest - 1, 26)
            letters = chr(ord("A") + last) + letters
        return f"{letters}{self.row}"


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


@dataclass
class Survey:
    filled: int = 0
    characters: int = 0
    """Of text that is stored once and may stand in many cells."""
    last: Cell = field(default=Cell(0, 0))
    """The last cell with a value."""
    columns: dict[int, Cell] = field(default_factory=dict)
    """The first cell with a value in each column."""
    formulas: dict[Cell, str] = field(default_factory=dict)
    """Those that no spreadsheet has calculated."""
    zeros: dict[Cell, str] = field(default_factory=dict)
    """The formulas whose stored value is 0."""
    is_calculated: bool = False
    """Whether any formula has another value."""
    errors: dict[Cell, str] = field(default_factory=dict)
    scripted: dict[Cell, str] = field(default_factory=dict)
    """Texts with a superscript or a subscript, which fastexcel would run together."""
    merged: list[tuple[Cell, Cell]] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)
    """Those that hold a value."""
    hidden_columns: list[range] = field(default_factory=list)

    def note_value(self, cell: Cell) -> None:
        self.filled += 1
        self.last = max(self.last, cell)
        self.columns.setdefault(cell.column, cell)


def check_extent(survey: Survey, sheet: str = "a sheet") -> None:
    """fastexcel builds the whole rectangle up to the farthest value."""
    if not survey.columns:
        return
    right = max(survey.columns)
    width = right - min(survey.columns) + 1
    if survey.last.row * width - survey.filled > MOST_EMPTY_WORKBOOK_CELLS:
        farthest = listing(dict.fromkeys([survey.last, survey.columns[right]]))
        raise LimitError(
            f"{sheet} reaches to {farthest}, which is over the limit of {MOST_EMPTY_WORKBOOK_CELLS:,} empty cells. "
            "Delete whatever lies outside the table."
        )
    check_shape(survey.last.row, width)
    check_size(survey.characters)
