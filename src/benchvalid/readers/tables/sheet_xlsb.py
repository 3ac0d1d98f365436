"""How far the sheets of a binary Excel workbook reach, read without building any."""

from collections.abc import Iterator
from typing import IO
from zipfile import ZipFile

from benchvalid.readers.tables.parquet import varint
from benchvalid.readers.tables.survey import Cell, Survey, check_extent

_ROW, _CELLS_WITH_VALUES = 0, range(2, 12)
"""Types of record in MS-XLSB. Each starts with the number of its row or column, from 0."""


def check_xlsb(archive: ZipFile) -> None:
    for member in archive.namelist():
        if member.lower().startswith("xl/worksheets/") and member.lower().endswith(".bin"):
            survey, row = Survey(), 0
            with archive.open(member) as file:
                for kind, number in _records(file):
                    if kind == _ROW:
                        row = number + 1
                    elif kind in _CELLS_WITH_VALUES:
                        survey.note_value(Cell(row, number + 1))
            check_extent(survey)


def _records(file: IO[bytes]) -> Iterator[tuple[int, int]]:
    """The type of each, and the number that it starts with."""
    try:
        while True:
            kind = varint(file)
            yield kind, int.from_bytes(file.read(varint(file))[:4], "little")
    except IndexError:
        return
