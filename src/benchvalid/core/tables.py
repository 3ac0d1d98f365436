"""How a result table is declared: once, as a class whose fields are its columns.

    class CellRow(TableRow, table="cells"):
        '''What the table holds.'''

        model: str
        '''What the column holds.'''

A column is text, a number, a truth value, a date, a `StrEnum`, or a tuple of `StrEnum` members. Each may also be None.
The JSON Schema and the docs' table reference are generated from these classes.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING, dataclass, field, fields
from datetime import date
from enum import StrEnum
from functools import cache
from types import NoneType, SimpleNamespace, UnionType
from typing import Any, ClassVar, Self, TypeVar, cast, dataclass_transform, get_args, get_origin, get_type_hints

import polars as pl
from numpy.typing import NDArray

from benchvalid.core.findings import Finding

Value = TypeVar("Value")
Key = TypeVar("Key")
Typed = TypeVar("Typed", bound="TableRow")

_BETWEEN_MEMBERS = ", "
_STORED_AS: dict[type, type[pl.DataType]] = {float: pl.Float64, int: pl.Int64, bool: pl.Boolean}


@dataclass(frozen=True)
class Header:
    """Puts a column in its table on the page, as in `p: Annotated[float, Header("p-value")]`."""

    text: str
    digits: int | None = None
    """How many decimals its numbers get, if not as many as the rest of the table."""
    percent: bool = False
    """Whether it is a share, which sentences and so the table too give in percent."""


@dataclass(frozen=True)
class Column:
    name: str
    kind: type[Any]
    """The type of one value."""
    nullable: bool
    several: bool
    """Whether a cell is a tuple of enum members, which is stored as their values with commas between."""
    has_default: bool
    """Whether a table may lack this column."""
    header: Header | None

    @property
    def stored_as(self) -> type[pl.DataType]:
        return _STORED_AS.get(self.kind, pl.String)

    def to_cells(self, values: Iterable[Any]) -> list[Any]:
        if self.several:
            return [None if value is None else _BETWEEN_MEMBERS.join(value) for value in values]
        if self.kind is float:
            # JSON has no NaN or infinity.
            return [float(value) if value is not None and math.isfinite(value) else None for value in values]
        plain = self.kind if self.kind in _STORED_AS else str
        return [None if value is None else plain(value) for value in values]

    def from_cells(self, cells: list[Any]) -> list[Any]:
        if self.several:
            return [None if cell is None else self._members(cell) for cell in cells]
        if self.kind is date:
            return [None if cell is None else date.fromisoformat(cell) for cell in cells]
        if issubclass(self.kind, StrEnum):
            return [None if cell is None else self.kind(cell) for cell in cells]
        return cells

    def _members(self, cell: str) -> tuple[StrEnum, ...]:
        return tuple(self.kind(value) for value in cell.split(_BETWEEN_MEMBERS) if value)


@dataclass_transform(frozen_default=True, kw_only_default=True)
class TableRow:
    """One row of a result table. Each subclass is a frozen dataclass that takes keywords.

    A number that is NaN or infinite is stored as null, and so reads back as None.
    """

    table: ClassVar[str]
    """The table's name in a result."""
    sparse: ClassVar[bool]
    """Whether a column with a default is left out when no row has a value for it."""

    def __init_subclass__(cls, *, table: str = "", sparse: bool = False) -> None:
        cls.table = table
        cls.sparse = sparse
        dataclass(frozen=True, kw_only=True)(cls)

    @classmethod
    def columns(cls) -> tuple[Column, ...]:
        row_type: type = cls
        return _columns_of(row_type)

    @classmethod
    def column(cls, pick: Callable[[Self], object]) -> str:
        """A column's name for a Polars expression, checked by mypy: `CellRow.column(lambda row: row.model)`."""
        names = SimpleNamespace(**{column.name: column.name for column in cls.columns()})
        return str(pick(cast(Self, names)))

    @classmethod
    def to_frame(cls, rows: Iterable[Self]) -> pl.DataFrame:
        """A frame with this table's columns and types, even when there is no row."""
        listed = list(rows)
        series = []
        for column in cls.columns():
            cells = column.to_cells([getattr(row, column.name) for row in listed])
            series.append(pl.Series(column.name, cells, dtype=column.stored_as))
        return cls._without_unused(pl.DataFrame(series))

    @classmethod
    def from_frame(cls, frame: pl.DataFrame) -> list[Self]:
        """The rows of a frame. A column that it lacks takes its default."""
        present = [column for column in cls.columns() if column.name in frame.columns]
        names = [column.name for column in present]
        values = [column.from_cells(frame[column.name].to_list()) for column in present]
        return [cls(**dict(zip(names, row, strict=True))) for row in zip(*values, strict=True)]

    def texts(self) -> tuple[str, ...]:
        """Its names and other words, which tell it from the other rows."""
        cells = (cell if isinstance(cell, tuple) else (cell,) for cell in vars(self).values())
        return tuple(str(value) for cell in cells for value in cell if isinstance(value, str) and value)

    def by_columns(self) -> pl.DataFrame:
        """Build a large table by columns: a field given as `whole(values)` is a column, and any other is repeated."""
        values = [getattr(self, column.name) for column in self.columns()]
        height = max((len(value.values) for value in values if isinstance(value, _Whole)), default=1)
        series = [_series(column, value, height) for column, value in zip(self.columns(), values, strict=True)]
        return self._without_unused(pl.DataFrame(series))

    @classmethod
    def _without_unused(cls, frame: pl.DataFrame) -> pl.DataFrame:
        if not cls.sparse:
            return frame
        optional = [column.name for column in cls.columns() if column.has_default]
        return frame.drop(name for name in optional if frame[name].null_count() == frame.height)


@dataclass(frozen=True)
class _Whole:
    values: Any


def whole(values: Sequence[Value] | NDArray[Any] | pl.Series) -> Value:
    """A whole column in place of one field's value, for `TableRow.by_columns`."""
    return cast(Value, _Whole(values))


def _series(column: Column, value: object, height: int) -> pl.Series:
    if not isinstance(value, _Whole):
        (cell,) = column.to_cells([value])
        return pl.repeat(cell, height, dtype=column.stored_as, eager=True).alias(column.name)
    if isinstance(value.values, Sequence):
        return pl.Series(column.name, column.to_cells(value.values), dtype=column.stored_as)
    series = pl.Series(column.name, value.values)
    if series.dtype.is_float():
        series = series.set(~series.is_finite().fill_null(value=True), None)
    return series.cast(column.stored_as)


@cache
def _columns_of(row_type: type[Any]) -> tuple[Column, ...]:
    hints, annotated = get_type_hints(row_type), get_type_hints(row_type, include_extras=True)
    columns = []
    for each in fields(row_type):
        hint = hints[each.name]
        options = get_args(hint) if isinstance(hint, UnionType) else (hint,)
        (kind,) = (option for option in options if option is not NoneType)
        several = get_origin(kind) is tuple
        if several:
            kind = get_args(kind)[0]
        (header,) = getattr(annotated[each.name], "__metadata__", [None])
        columns.append(Column(each.name, kind, NoneType in options, several, each.default is not MISSING, header))
    return tuple(columns)


@dataclass
class Evidence:
    """What the checks have found so far: tables, as frames whose undefined cells are null, and findings."""

    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def put(self, table: type[Typed], rows: Iterable[Typed]) -> None:
        self.tables[table.table] = table.to_frame(rows)

    def put_frame(self, table: type[TableRow], frame: pl.DataFrame) -> None:
        """For a large table, whose frame came from `TableRow.by_columns`."""
        self.tables[table.table] = frame

    def rows_of(self, table: type[Typed]) -> list[Typed]:
        """No rows if there is no such table."""
        if table.table not in self.tables:
            return []
        return table.from_frame(self.tables[table.table])

    def add(self, other: "Evidence") -> None:
        self.tables.update(other.tables)
        self.findings.extend(other.findings)


def grouped(members: Iterable[Value], key: Callable[[Value], Key]) -> dict[Key, list[Value]]:
    """The members by their key, in the order in which they came."""
    groups = defaultdict(list)
    for member in members:
        groups[key(member)].append(member)
    return groups
