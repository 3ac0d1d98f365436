"""Finding the records in a JSON document, wherever its publisher put them.

Of several places that hold records, the one with the most of the expected columns is read, and a tie is refused.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from benchvalid.core.text import listing
from benchvalid.errors import InputError
from benchvalid.readers.catalogue import lookup
from benchvalid.readers.roles import ABOUT_THE_WHOLE, MODEL, looks_like_model
from benchvalid.readers.tables.sheet import NoTableError, header_key, is_among

Record = dict[str, Any]

EVERY_KEY = "*"
_SAMPLED_KEYS = 50
_MOSTLY = 0.5
_PARTS_OF_A_RECORD = ("choices", "options", "messages")
_CONTAINER = re.compile(
    r"""result | score | metric | data | eval | bench | task | summary | output | acc | pass | shot
    | ^(?: test | dev | val(?:id(?:ation)?)? | train | all | overall | models? )$   # splits and groups""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, eq=False)
class Records:
    rows: list[Record]
    path: tuple[str, ...] = ()
    key_columns: tuple[str, ...] = ()
    """The columns that were made from an object's keys."""
    beside: Record = field(default_factory=dict)
    """The plain values that lie beside the records, or above them."""
    is_flat: bool = False
    """Whether it was only an object of numbers, which may as well be settings or a summary."""
    passed_over: tuple[str, ...] = ()
    """The other places that held records."""

    @property
    def place(self) -> str:
        return ".".join(self.path)


def find_records(document: object, name: str, expected: Collection[str], part: str | None) -> Records:
    """`part` is the dotted path that the user wrote after #."""
    if part:
        return _at_path(document, name, expected, part)
    found = list(_candidates(document, (), {}, expected))
    found = [records for records in found if not records.is_flat] or found
    if not found:
        if isinstance(document, dict) and _plain_values(document):
            return Records([document])
        raise NoTableError(f'{name}: this JSON holds no records. Give a list such as [{{"column": value}}].')
    hits = [_expected_headers(records, expected) for records in found]
    if hits.count(max(hits)) > 1:
        raise _several(name, found)
    best = found.pop(hits.index(max(hits)))
    if not found and _lies_under_a_model(best):
        rows = [{"model": best.path[-1]} | row for row in best.rows]
        return replace(best, rows=rows, key_columns=("model", *best.key_columns))
    return replace(best, passed_over=tuple(records.place for records in found))


def _lies_under_a_model(records: Records) -> bool:
    """Whether this is {model: {benchmark: score}} with a single model, and not scores under a key such as 'results'."""
    if not records.path or records.key_columns != ("benchmark",):
        return False
    headers = (*records.rows[0], *records.beside)
    key = records.path[-1]
    if any(is_among(header, MODEL) for header in headers) or _CONTAINER.search(key):
        return False
    if looks_like_model(key):
        return True
    return lookup(key) is None and _known_share(row["benchmark"] for row in records.rows) > 0


def _expected_headers(records: Records, expected: Collection[str]) -> int:
    if records.is_flat:
        return int(_known_share(row[records.key_columns[0]] for row in records.rows) > 0)
    own = {header_key(key) for key in records.rows[0] if key not in records.key_columns}
    return sum(key in expected for key in own)


def _several(name: str, found: list[Records]) -> InputError:
    places = listing((f"'{records.place}' ({len(records.rows)})" for records in found), 8)
    largest = max(found, key=lambda records: len(records.rows))
    remedy = f"Choose one by writing '{name}#{largest.place}'."
    if len({records.path[:-1] for records in found}) == 1 and _alike([records.rows[0] for records in found]):
        every = ".".join((*largest.path[:-1], EVERY_KEY))
        remedy += f" To read them all, with their keys as a column, write '{name}#{every}'."
    return InputError(f"{name}: the records could be in several places: {places}. {remedy}")


def _at_path(document: object, name: str, expected: Collection[str], part: str) -> Records:
    rows: list[Record] = []
    key_columns: dict[str, None] = {}
    for node, keys, beside in _follow(document, part, (), {}):
        records = _as_records(node, expected)
        if records is None:
            continue
        taken = {*records.rows[0], *beside}
        labels = {_free_header(taken, level): key for level, key in enumerate(keys)}
        key_columns |= dict.fromkeys((*labels, *records.key_columns))
        rows += with_values_beside([labels | row for row in records.rows], beside | records.beside)[0]
    if not rows:
        places = listing(repr(records.place) for records in _candidates(document, (), {}, expected) if records.path)
        remedy = f"Write one of these after the #: {places}." if places else "Leave out the # and what follows it."
        raise InputError(f"{name}: there are no records under '{part}'. {remedy}")
    return Records(rows, (part,), tuple(key_columns))


def _follow(
    node: object, path: str, keys: tuple[str, ...], beside: Record
) -> Iterator[tuple[object, tuple[str, ...], Record]]:
    """Each value at the path, with the keys that stars stood for. A key may itself hold dots."""
    if not path:
        yield node, keys, beside
    elif isinstance(node, list) and path.partition(".")[0] == EVERY_KEY:
        for child in node:
            yield from _follow(child, path.partition(".")[2], keys, beside)
    elif isinstance(node, dict):
        beside = beside | _plain_values(node)
        step, _, rest = path.partition(".")
        for key, child in node.items():
            if step == EVERY_KEY:
                yield from _follow(child, rest, (*keys, key), beside)
            elif path == key or path.startswith(f"{key}."):
                yield from _follow(child, path[len(key) + 1 :], keys, beside)


def with_values_beside(rows: list[Record], beside: Record) -> tuple[list[Record], list[str]]:
    """The rows with these values repeated, and their keys. A file's own total or id would pass for each row's."""
    if not beside:
        return rows, []
    own = {header_key(key) for key in {key for row in rows for key in row}}
    repeated = {}
    for key, value in beside.items():
        is_summary = ABOUT_THE_WHOLE.search(key) and (key.lower() == "id" or not isinstance(value, str))
        if header_key(key) not in own and not is_summary:
            repeated[key] = value
    return [row | repeated for row in rows], list(repeated)


def _candidates(node: object, path: tuple[str, ...], beside: Record, expected: Collection[str]) -> Iterator[Records]:
    records = _as_records(node, expected)
    if records is not None:
        yield replace(records, path=path, beside=beside | records.beside)
    elif isinstance(node, dict):
        beside = beside | _plain_values(node)
        for key, child in node.items():
            if key not in _PARTS_OF_A_RECORD:
                yield from _candidates(child, (*path, key), beside, expected)


def _as_records(node: object, expected: Collection[str]) -> Records | None:
    if _is_list_of(node, dict) and isinstance(node, list):
        return Records(node)
    if not isinstance(node, dict) or not node:
        return None
    return _from_rows(node) or _from_columns(node, expected) or _from_keyed(node, expected) or _from_numbers(node)


def _from_rows(node: Record) -> Records | None:
    """pandas' orients split and table."""
    headers = node.get("columns", node.get("headers"))
    data = node.get("data", node.get("rows"))
    if isinstance(headers, list) and isinstance(data, list) and _is_list_of(data, list):
        if any(len(row) != len(headers) for row in data) or len(set(map(str, headers))) < len(headers):
            return None
        return _with_index([dict(zip(map(str, headers), row, strict=True)) for row in data], node.get("index"))
    if isinstance(node.get("schema"), dict) and isinstance(data, list) and _is_list_of(data, dict):
        index = [row.get("index") for row in data]
        return _with_index([{key: row[key] for key in row if key != "index"} for row in data], index)
    return None


def _from_columns(node: Record, expected: Collection[str]) -> Records | None:
    """An object with a list for each column, or pandas' orient columns."""
    columns = list(node.values())
    are_even = len(columns) > 1 and _is_list_of(columns, list) and len(set(map(len, columns))) == 1
    if are_even and any(_is_plain(column[0]) for column in columns if column):
        return Records([dict(zip(node, row, strict=True)) for row in zip(*columns, strict=True)])
    if _is_list_of(columns, dict) and _holds_columns(node, expected):
        rows = [{header: column[key] for header, column in node.items()} for key in columns[0]]
        return _with_index(rows, list(columns[0]))
    return None


def _holds_columns(node: dict[str, Record], expected: Collection[str]) -> bool:
    """Whether {a: {b: value}} is column by row, as pandas writes by default, and not row by column."""
    first = next(iter(node.values()))
    if not first or any(column.keys() != first.keys() for column in node.values()):
        return False
    if any(header_key(key) in expected for key in first):
        return False
    if len(node) == 1:
        return False
    kinds = [{isinstance(cell, str) for cell in column.values() if cell is not None} for column in node.values()]
    has_text_column = {True} in kinds and {False} in kinds
    return has_text_column or all(map(str.isdigit, first)) or any(header_key(key) in expected for key in node)


def _with_index(rows: list[Record], index: object) -> Records:
    """Row numbers are dropped, and any other index becomes a column."""
    if not isinstance(index, list) or len(index) != len(rows):
        return Records(rows)
    if all(label is None or str(label).isdigit() for label in index):
        return Records(rows)
    header = _free_header(rows[0])
    return Records([{header: label} | row for label, row in zip(index, rows, strict=True)], key_columns=(header,))


def _from_keyed(node: Record, expected: Collection[str]) -> Records | None:
    """An object whose keys are names, each with a record or with a further such object."""
    entries = {key: value for key, value in node.items() if isinstance(value, dict)}
    if any(_is_list_of(value, dict) for value in node.values()):
        return None
    if not _alike(list(entries.values())) and _known_share(entries) <= _MOSTLY:
        return None
    beside = _plain_values(node)
    inner = [value for entry in entries.values() for value in entry.values() if value is not None]
    if len(inner) > len(entries) and _is_list_of(inner, dict) and _alike(inner):
        return replace(_from_keyed_twice(entries), beside=beside)
    header = _key_header(entries, beside, expected)
    return Records([{header: key} | entry for key, entry in entries.items()], key_columns=(header,), beside=beside)


def _key_header(entries: dict[str, Record], beside: Record, expected: Collection[str]) -> str:
    fields = dict.fromkeys(key for entry in entries.values() for key in entry)
    taken = {header_key(key) for key in (*fields, *beside)}
    if "id" in expected and "id" not in taken:
        return "id"
    if "benchmark" not in taken and _known_share(entries) > max(_MOSTLY, _known_share(fields)):
        return "benchmark"
    return _free_header(taken)


def _from_keyed_twice(entries: dict[str, Record]) -> Records:
    cells = [(outer, inner, fields) for outer, entry in entries.items() for inner, fields in entry.items() if fields]
    taken = {header_key(key) for _, _, fields in cells for key in fields}
    first, second = "model", "benchmark"
    if taken & {first, second}:
        first, second = _free_header(taken), _free_header(taken, 1)
    elif _known_share(entries) > _known_share(dict.fromkeys(inner for _, inner, _ in cells)):
        first, second = second, first
    rows = [{first: outer, second: inner} | fields for outer, inner, fields in cells]
    return Records(rows, key_columns=(first, second))


def _from_numbers(node: Record) -> Records | None:
    """A flat object of scores. Right-or-wrong values belong to items, unless the keys are known benchmarks."""
    values = [value for value in node.values() if value is not None]
    if not values or not all(isinstance(value, int | float) for value in values):
        return None
    header = "item" if set(values) <= {0, 1} and not _known_share(node) else "benchmark"
    return Records([{header: key, "score": value} for key, value in node.items()], key_columns=(header,), is_flat=True)


def _alike(objects: list[Record]) -> bool:
    """Whether several objects are rows of one table: most of their fields occur more than once."""
    uses = Counter(key for entry in objects for key in entry)
    shared = sum(times for times in uses.values() if times > 1)
    return shared > 0 and 2 * shared >= uses.total()


def _known_share(names: Iterable[str]) -> float:
    sample = list(names)[:_SAMPLED_KEYS]
    return sum(lookup(name) is not None for name in sample) / max(len(sample), 1)


def _free_header(taken: Iterable[str], level: int = 0) -> str:
    used = set(map(header_key, taken))
    headers = ("name", "key", *(f"key {number}" for number in range(2, len(used) + level + 2)))
    return [header for header in headers if header_key(header) not in used][level]


def _is_list_of(node: object, kind: type) -> bool:
    return isinstance(node, list) and bool(node) and all(isinstance(entry, kind) for entry in node)


def _is_plain(value: object) -> bool:
    return not isinstance(value, dict | list)


def _plain_values(node: Record) -> Record:
    return {key: value for key, value in node.items() if value is not None and _is_plain(value)}
