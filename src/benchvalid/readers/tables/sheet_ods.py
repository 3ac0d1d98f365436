"""What an OpenDocument file says of its sheets that fastexcel does not tell, read without building any sheet."""

from collections.abc import Iterator
from itertools import product
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from benchvalid.readers.tables.scripts import flattened, script
from benchvalid.readers.tables.survey import Cell, Survey, check_extent

_TABLE, _OFFICE, _STYLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "style", "text")
)


def survey_ods(archive: ZipFile) -> dict[str, Survey]:
    """By the title of each sheet. One element may stand for a million rows that are alike."""
    surveys, survey, row = {}, Survey(), 1
    raised: dict[str, bool] = {}
    with archive.open("content.xml") as file:
        for _, element in iterparse(file):
            if element.tag == f"{_STYLE}style":
                if (is_raised := _is_raised(element)) is not None:
                    raised[element.attrib[f"{_STYLE}name"]] = is_raised
            elif element.tag == f"{_TABLE}table-row":
                height = int(element.get(f"{_TABLE}number-rows-repeated", 1))
                _note_row(survey, element, row, height, raised)
                row += height
                element.clear()
            elif element.tag == f"{_TABLE}table":
                check_extent(survey)
                surveys[element.get(f"{_TABLE}name", "")] = survey
                survey, row = Survey(), 1
    return surveys


def _is_raised(style: Element) -> bool | None:
    """None for text that stands on the line. A height is 'super', 'sub' or a percentage."""
    for text in style.iterfind(f"{_STYLE}text-properties"):
        height = text.get(f"{_STYLE}text-position", "0%").split()[0]
        if height != "0%":
            return not height.startswith(("sub", "-"))
    return None


def _note_row(survey: Survey, cells: Element, row: int, height: int, raised: dict[str, bool]) -> None:
    column = 1
    for written in cells:
        cell, width = Cell(row, column), int(written.get(f"{_TABLE}number-columns-repeated", 1))
        column += width
        formula = written.get(f"{_TABLE}formula")
        if written.get(f"{_OFFICE}value-type") is None:
            if not formula or len(written):
                continue
            survey.formulas[cell] = f"={formula.partition('=')[2]}"
        survey.note_value(cell)
        survey.characters += width * height * sum(map(len, written.itertext()))
        if (width, height) != (1, 1):
            survey.note_value(Cell(row + height - 1, column - 1))
        if any(span.get(f"{_TEXT}style-name") in raised for span in written.iter(f"{_TEXT}span")):
            check_extent(survey)
            text = flattened(" ".join("".join(_runs(line, raised)) for line in written.iterfind(f"{_TEXT}p")))
            for place in product(range(row, row + height), range(cell.column, column)):
                survey.scripted[Cell(*place)] = text
        if (span := int(written.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
            wide = int(written.get(f"{_TABLE}number-columns-spanned", 1))
            survey.merged.append((cell, Cell(row + span - 1, cell.column + wide - 1)))
    if survey.last.row >= row and cells.get(f"{_TABLE}visibility", "visible") != "visible":
        survey.hidden_rows.append(row)


def _runs(line: Element, raised: dict[str, bool]) -> Iterator[str]:
    yield line.text or ""
    for span in line:
        text = " " if span.tag == f"{_TEXT}s" else "".join(_runs(span, raised))
        style = span.get(f"{_TEXT}style-name", "")
        yield script(text, raised=raised[style]) if style in raised else text
        yield span.tail or ""
