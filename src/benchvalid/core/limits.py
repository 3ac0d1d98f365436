"""How large an input may be. A small file can stand for a huge table, so readers ask here before they allocate."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from benchvalid.errors import InputError

MOST_BYTES = 2**32
"""Of a file that is held in memory whole, packed or unpacked."""
MOST_EXPANSION, FREE_EXPANSION = 500, 2**26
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

_CHUNK = 2**22
_SPLIT = "Leave out what the audit does not need, or split the file."


class LimitError(InputError):
    """An input is past a limit. Whoever knows the file's name passes it to `too_large`."""


def read_file(path: Path) -> bytes:
    size = path.stat().st_size
    try:
        check_size(size)
        with path.open("rb") as file:
            # A pipe or a device does not know its size.
            return file.read() if size else b"".join(chunks_of(file))
    except (LimitError, MemoryError) as error:
        raise too_large(str(path), error) from error


def too_large(name: str, error: LimitError | MemoryError) -> InputError:
    reason = error if isinstance(error, LimitError) else f"there is not enough memory to read it. {_SPLIT}"
    return InputError(f"{name}: {reason}")


def chunks_of(file: IO[bytes], packed: int | None = None) -> Iterator[bytes]:
    """A stream's content, for as long as it stays within the limits. `packed` is the size that it is unpacked from."""
    size = 0
    while chunk := file.read(_CHUNK):
        size += len(chunk)
        check_size(size, packed)
        yield chunk


def most_unpacked(packed: int) -> int:
    return max(FREE_EXPANSION, MOST_EXPANSION * packed)


def check_size(size: int, packed: int | None = None) -> None:
    if size > MOST_BYTES:
        raise LimitError(f"its content is over the limit of {MOST_BYTES >> 30} GiB. {_SPLIT}")
    if packed is not None and size > most_unpacked(packed):
        raise LimitError(
            f"it unpacks to over {MOST_EXPANSION} times its size, which is the limit. "
            "If it really holds that much, save it without compression."
        )


def check_shape(rows: int, columns: int, written: int | None = None) -> None:
    """`written` is the number of cells that the file spells out, if it may leave some out."""
    cells = rows * columns
    limits = (("rows", rows, MOST_ROWS), ("columns", columns, MOST_COLUMNS), ("cells", cells, MOST_CELLS))
    for what, size, limit in limits:
        if size > limit:
            raise LimitError(f"it has {size:,} {what}, which is over the limit of {limit:,}. {_SPLIT}")
    if written is not None and cells - written > MOST_EMPTY_CELLS:
        raise LimitError(
            f"its {rows:,} rows and {columns:,} columns leave more cells empty than the limit of "
            f"{MOST_EMPTY_CELLS:,}. Give every row the same columns."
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
