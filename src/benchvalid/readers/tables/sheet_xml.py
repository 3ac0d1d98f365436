"""What an xlsx file says of its sheets that fastexcel does not tell, read without building any sheet."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from benchvalid.core.limits import MOST_EMPTY_WORKBOOK_CELLS, check_shape
from benchvalid.readers.tables.scripts import flattened, script
from benchvalid.readers.tables.survey import Cell, Survey

_NEEDS_A_LOOK = (b"<f>", b"<f ", b't="e"', b'hidden="1"', b'hidden="true"', b"<mergeCell ", b"vertAlign", b"<c>")
_SHORT_TEXT = 1000
_YES = ("1", "true")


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
        if filled := self._plain_cells(self._parts[title]):
            return Survey(filled)
        survey, row = Survey(), 0
        for tag, element in self._elements(self._parts[title], "row", "mergeCell", "col"):
            if tag == "col":
                if element.get("hidden") in _YES:
                    survey.hidden_columns.append(range(int(element.attrib["min"]), int(element.attrib["max"]) + 1))
                continue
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

    def _plain_cells(self, part: str) -> int:
        """How many values a sheet has, if a glance shows that it has nothing else. Going cell by cell is far slower."""
        xml = self._archive.read(self._members[part])
        rows = re.findall(rb'<row r="(\d+)"', xml)
        if not rows or any(mark in xml for mark in _NEEDS_A_LOOK) or xml.count(b"<c ") != xml.count(b'<c r="'):
            return 0
        if b't="s"' in xml and any(scripted or length > _SHORT_TEXT for length, scripted in self._shared_strings):
            return 0
        columns = [Cell.at(f"{letters.decode()}1").column for letters in set(re.findall(rb'<c r="([A-Z]+)', xml))]
        height, width, filled = max(map(int, rows)), max(columns, default=0), xml.count(b"</c>")
        if height * width - filled > min(filled, MOST_EMPTY_WORKBOOK_CELLS):
            return 0
        check_shape(height, width)
        return filled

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
        elif kind == "s" and value:
            length, scripted = self._shared_strings[int(value)]
            survey.characters += length
            if scripted:
                survey.scripted[cell] = scripted
        elif "is" in parts and (text := _scripted(parts["is"])):
            survey.scripted[cell] = text
        survey.note_value(cell)

    @cached_property
    def _shared_strings(self) -> list[tuple[int, str | None]]:
        """The length of each, and its text if a part is raised or lowered."""
        strings = self._elements("xl/sharedstrings.xml", "si")
        return [(sum(map(len, string.itertext())), _scripted(string)) for _, string in strings]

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
