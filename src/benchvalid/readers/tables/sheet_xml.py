"""What an xlsx file says of its sheets that fastexcel does not tell, read without building any sheet."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from benchvalid.readers.tables.scripts import flattened, script

_REFERENCE = re.compile(r"([A-Z]+)(\d+)")
_YES = ("1", "true")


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


class Workbook:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        book = fromstring(archive.read(self._members["xl/workbook.xml"]))
        links = fromstring(archive.read(self._members["xl/_rels/workbook.xml.rels"]))
        targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
        self._parts: dict[str, str] = {}
        self.hidden: set[str] = set()
        for sheet in book.iterfind("{*}sheets/{*}sheet"):
            link = next(value for key, value in sheet.items() if key.endswith("}id"))
            self._parts[sheet.attrib["name"]] = posixpath.normpath(targets[link]).lower().lstrip("/")
            if sheet.get("state", "visible") != "visible":
                self.hidden.add(sheet.attrib["name"])
        self._wants_calculating = any(each.get("fullCalcOnLoad") in _YES for each in book.iterfind("{*}calcPr"))

    def survey(self, title: str) -> Survey:
        survey, row = Survey(), 0
        for tag, element in self._elements(self._parts[title], "row", "mergeCell"):
            if tag == "mergeCell":
                corners = element.attrib["ref"].split(":")
                survey.merged.append((Cell.at(corners[0]), Cell.at(corners[-1])))
                continue
            row = int(element.get("r", row + 1))
            cell = Cell(row, 0)
            for written in element:
                cell = Cell.at(written.attrib["r"]) if "r" in written.attrib else Cell(row, cell.column + 1)
                if len(written):
                    self._note(survey, cell, written)
            if survey.last.row == row and element.get("hidden") in _YES:
                survey.hidden_rows.append(row)
        # XlsxWriter, which pandas uses, stores 0 for every formula and asks the spreadsheet to calculate on opening.
        if self._wants_calculating and not survey.is_calculated:
            survey.formulas |= survey.zeros
        return survey

    def _note(self, survey: Survey, cell: Cell, written: Element) -> None:
        parts = {part.tag.rpartition("}")[2]: part for part in written}
        value = parts["v"].text if "v" in parts else None
        kind = written.get("t")
        if "f" in parts:
            formula = f"={parts['f'].text or 'formula'}"
            if value == "0":
                survey.zeros[cell] = formula
            elif value is None and not (kind == "str" and "v" in parts):  # The result may be an empty text.
                survey.formulas[cell] = formula
            else:
                survey.is_calculated = True
        if kind == "e" and value:
            survey.errors[cell] = value
        elif kind == "s" and value in self._scripted_strings:
            survey.scripted[cell] = self._scripted_strings[value]
        elif "is" in parts and (text := _scripted(parts["is"])):
            survey.scripted[cell] = text
        survey.filled += 1
        survey.last = max(survey.last, cell)
        survey.columns.setdefault(cell.column, cell)

    @cached_property
    def _scripted_strings(self) -> dict[str, str]:
        """By their number among the workbook's shared strings."""
        if "xl/sharedstrings.xml" not in self._members:
            return {}
        texts = (_scripted(element) for _, element in self._elements("xl/sharedstrings.xml", "si"))
        return {str(number): text for number, text in enumerate(texts) if text}

    def _elements(self, part: str, *tags: str) -> Iterator[tuple[str, Element]]:
        """Each is emptied once it has been looked at."""
        with self._archive.open(self._members[part]) as file:
            for _, element in iterparse(file):
                if (tag := element.tag.rpartition("}")[2]) in tags:
                    yield tag, element
                    element.clear()


def _scripted(string: Element) -> str | None:
    """The text, if a part of it is raised or lowered."""
    if len(string) < 2:
        return None
    plain, marked = "", ""
    for run in string.iterfind("{*}r"):
        text = run.findtext("{*}t", "")
        heights = {each.get("val") for each in run.iterfind("{*}rPr/{*}vertAlign")} - {"baseline"}
        plain += text
        marked += script(text, raised="superscript" in heights) if heights else text
    return None if marked == plain else flattened(marked)
