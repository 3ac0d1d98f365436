"""How large an input may be. A small file can stand for a huge table, so readers ask here before they allocate."""

import io
import math
import os
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import IO

from benchvalid.errors import InputError

MOST_BYTES = 2**32
"""Of a file that is held in memory whole, packed or unpacked."""
MOST_EXPANSION, FREE_EXPANSION = 500, 2**24
"""A packed file may unpack to this many times its size, or to this many bytes."""
MOST_RECORD_BYTES = 2**28
"""Of one line, or one sample of a log."""
LARGEST_DOCUMENT = 500_000_000
"""Bytes of JSON that is parsed in one piece, which takes several times its size in memory."""
DEEPEST_NESTING = 100
MOST_ROWS = 100_000_000
MOST_COLUMNS = 250_000
MOST_CELLS = 1_000_000_000
MOST_EMPTY_CELLS = 50_000_000
"""Cells that a file does not write, but that are needed to make its table a rectangle."""
MOST_EMPTY_WORKBOOK_CELLS = 10_000_000
"""Lower, since there a stray value is the usual cause."""
MOST_DETAIL_ROWS = 5_000_000
"""Of a log's samples, where they are not read one at a time, and of the entries in a column of lists."""

_COPIES_HELD, _BYTES_FOR_A_CELL, _BYTES_FOR_A_ROW = 3, 40, 100
"""About what reading a table of scores takes, as measured."""
_SHARE_OF_ULIMIT = 0.4
_CHUNK = 2**22
_SPLIT = "Leave out what the audit does not need, or split the file."


class LimitError(InputError):
    """An input is past a limit. Whoever knows the file's name passes it to `too_large`."""


def too_large(name: str, error: LimitError | MemoryError) -> InputError:
    reason = error if isinstance(error, LimitError) else f"there is not enough memory to read it. {_SPLIT}"
    return InputError(f"{name}: {reason}")


def read_file(path: Path) -> bytes:
    size = path.stat().st_size
    try:
        check_size(size)
        with path.open("rb") as file:
            # A pipe or a device does not know its size.
            return file.read() if size else read_stream(file)
    except (LimitError, MemoryError) as error:
        raise too_large(str(path), error) from error


def read_stream(file: IO[bytes], packed_so_far: Callable[[], int] | None = None) -> bytes:
    """The whole of a stream of unknown size, which is refused as soon as it passes a limit."""
    content, lines = io.BytesIO(), 0
    while chunk := file.read(_CHUNK):
        content.write(chunk)
        lines += chunk.count(b"\n")
        check_size(content.tell(), packed_so_far() if packed_so_far else None)
        check_shape(lines, 1)
    return content.getvalue()


def check_size(size: int, packed: int | None = None) -> None:
    if size > MOST_BYTES:
        raise LimitError(f"its content is over the limit of {MOST_BYTES >> 30} GiB. {_SPLIT}")
    if packed is not None and size > max(FREE_EXPANSION, MOST_EXPANSION * packed):
        raise LimitError(
            f"it unpacks to over {MOST_EXPANSION} times its size, which is the limit. "
            "If it really holds that much, save it without compression."
        )
    _check_memory(_COPIES_HELD * size)


def check_shape(rows: int, columns: int, written: int | None = None) -> None:
    """`written` is the number of cells that the file spells out, if it may leave some out."""
    cells = rows * columns
    for what, size, limit in (("rows", rows, MOST_ROWS), ("columns", columns, MOST_COLUMNS)):
        if size > limit:
            raise LimitError(f"it is over the limit of {limit:,} {what}. {_SPLIT}")
    if written is not None and cells - written > MOST_EMPTY_CELLS:
        raise LimitError(
            f"its {rows:,} rows and {columns:,} columns leave more cells empty than the limit of "
            f"{MOST_EMPTY_CELLS:,}. Give every row the same columns."
        )
    check_cells(cells, rows)


def check_cells(cells: int, rows: int) -> None:
    if cells > MOST_CELLS:
        raise LimitError(f"it is over the limit of {MOST_CELLS:,} cells. {_SPLIT}")
    _check_memory(_BYTES_FOR_A_CELL * cells + _BYTES_FOR_A_ROW * rows)


def check_grid(place: str, models: int, columns: int, noun: str) -> None:
    """Rows that each name another model and another item are few, but their matrix is vast."""
    most = int(min(MOST_CELLS, _memory() / _BYTES_FOR_A_CELL))
    if models * columns > most:
        raise InputError(
            f"{place}: {models:,} models and {columns:,} {noun} are over the limit here, which is {most:,} pairs. "
            f"Check that the models share their names for the {noun}."
        )


def check_lines(content: bytes) -> None:
    check_shape(content.count(b"\n"), 1)
    for start, _ in long_lines(content, MOST_RECORD_BYTES):
        line = content.count(b"\n", 0, start) + 1
        raise LimitError(f"line {line} is over the limit of {MOST_RECORD_BYTES >> 20} MiB. Write one row on each line.")


def long_lines(content: bytes, most: int) -> Iterator[tuple[int, int]]:
    """The start and the end of each line of over `most` bytes. Shorter lines are jumped over, many at a time."""
    start = 0
    while len(content) - start > most:
        end = content.rfind(b"\n", start, start + most + 1)
        if end < 0:
            end = content.find(b"\n", start)
            end = len(content) if end < 0 else end
            yield start, end
        start = end + 1


def _check_memory(needed: int) -> None:
    """Polars kills the process when it is refused memory, so it must not be asked for what cannot be had."""
    if needed > (memory := _memory()):
        raise LimitError(f"it needs more memory than the limit here, which is {memory / 2**30:.1f} GiB. {_SPLIT}")


@cache
def _memory() -> float:
    """The machine's memory, or a share of what `ulimit` allows, since libraries reserve much that they never use."""
    if sys.platform == "win32":
        return math.inf
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([installed, *(limit * _SHARE_OF_ULIMIT for limit in limits if limit != resource.RLIM_INFINITY)])
