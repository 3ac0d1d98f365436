"""Typed rows as the tables that people read."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

from benchvalid.core.layout import Cell, Table
from benchvalid.core.manifest import ManifestRow
from benchvalid.core.record import Record
from benchvalid.core.tables import Header, TableRow, Typed
from benchvalid.core.text import Interval, defined, number, percent, stated
from benchvalid.core.vocabulary import Decision

Item = TypeVar("Item")
MOST_ROWS = 150
"""How many rows of a long table are in view at first."""
MOST_HELD = 50_000
"""How many rows of one table a page holds for searching."""
MOST_SHOWN = 10
"""Of the rows that need a look, how many a section shows before its full table."""
_SMALLEST_P = 0.001


@dataclass(frozen=True)
class PValue:
    p: float | None


Shown: TypeAlias = Cell | Interval | PValue | str | float | bool | tuple[str, ...] | None
"""What a table can show. A `Decision` gets its tone, and None a dash."""
Layout: TypeAlias = Callable[[Item], Mapping[str, Shown]]
"""One row's values by header, as in `lambda row: {"Model": row.model, "Estimate": Interval.of(row)}`."""


def listed(
    title: str,
    rows: Iterable[Item],
    layout: Layout[Item],
    digits: int = 2,
    footer: str = "",
    *,
    flagged: Callable[[Item], bool] | None = None,
) -> Table | None:
    """Columns in which no row has a value are left out, and so is a table without rows.

    Every row for which `flagged` is true is in view, however far down it stands.
    """
    given = list(rows)
    is_flagged = [bool(flagged and flagged(row)) for row in given]
    places = [place for place in range(len(given)) if place < MOST_HELD or is_flagged[place]]
    held = [given[place] for place in places]
    if not held:
        return None
    laid_out = [layout(row) for row in held]
    headers = [header for header in laid_out[0] if not all(_is_blank(row[header]) for row in laid_out)]
    return Table(
        title,
        headers,
        [[_cell(row[header], digits) for header in headers] for row in laid_out],
        footer,
        source=held[0].table if isinstance(held[0], TableRow) else "",
        names=[row.texts() if isinstance(row, TableRow) else () for row in held],
        flagged=frozenset(new_place for new_place, place in enumerate(places) if is_flagged[place]),
        left_out=len(given) - len(held),
    )


def saved(
    record: Record,
    table: type[Typed],
    title: str,
    layout: Layout[Typed] | None = None,
    digits: int = 2,
    *,
    flagged: Callable[[Typed], bool] | None = None,
) -> Table | None:
    """One of the record's tables, with a pointer to its file. The default layout is `declared_columns`."""
    rows = record.rows_of(table, None if flagged else MOST_HELD)
    listing = listed(title, rows, layout or declared_columns, digits, in_full(table), flagged=flagged)
    return listing and replace(listing, left_out=record.frame_of(table).height - len(listing.rows))


def in_full(table: type[TableRow]) -> str:
    return _pointer(table.table)


def _pointer(name: str) -> str:
    return f"In full: tables/{name}.csv"


def in_view(table: Table) -> list[int]:
    """The places of the rows that are shown without searching."""
    return sorted({*range(min(MOST_ROWS, len(table.rows))), *table.flagged, *table.anchors})


def cut_short(table: Table) -> Table:
    """Only the rows in view, with a footer that says so."""
    if not (note := rows_in_view(table)):
        return table
    rows = [table.rows[place] for place in in_view(table)]
    return Table(table.title, table.headers, rows, f"{note} {footer_of(table)}", table.source)


def rows_in_view(table: Table) -> str:
    """Says which rows are in view, unless all are."""
    shown = len(in_view(table))
    if shown == table.height:
        return ""
    also = ", and every flagged row after them" if shown > MOST_ROWS else ""
    return f"The first {min(shown, MOST_ROWS)} of {table.height:,} rows{also}."


def footer_of(table: Table) -> str:
    """What stands under a table that was cut."""
    return table.footer or (_pointer(table.source) if table.source else "In full: result.json")


def introduction(rows: int, to_some: str, to_none: str) -> str:
    """What stands above the rows that need a look."""
    if not rows:
        return to_none
    if rows > MOST_SHOWN:
        return f"{to_some} The first {MOST_SHOWN} of {rows:,} are shown."
    return to_some


def declared_columns(row: TableRow) -> dict[str, Shown]:
    """The columns that have a `Header`. If none has one, every column is shown under its name."""
    headers = {column.name: column.header for column in row.columns() if column.header}
    values = vars(row)
    if not headers:
        headers = {name: Header(name.replace("_", " ").capitalize()) for name in values if name not in ("low", "high")}
    shown: dict[str, Shown] = {}
    for name, header in headers.items():
        value = values[name]
        if name == "estimate":
            value = Interval(value, values["low"], values["high"])
        elif name.split("_")[0] == "p":
            value = PValue(value)
        if header.percent:
            value = in_percent(value, header.digits or 0)
        elif header.digits is not None and not _is_missing(value):
            value = _cell(value, header.digits)
        shown[header.text] = value
    return shown


def in_percent(share: Interval | float | None, digits: int = 0) -> Cell | None:
    interval = share if isinstance(share, Interval) else Interval(share)
    return Cell(percent(interval, digits), numeric=True) if defined(interval.estimate) else None


def _is_blank(value: Shown) -> bool:
    return _is_missing(value) or value in ("", ())


def _is_missing(value: Shown) -> bool:
    if isinstance(value, Interval):
        return not defined(value.estimate)
    if isinstance(value, PValue):
        return not defined(value.p)
    return value is None


def _cell(value: Shown, digits: int) -> Cell:
    if _is_missing(value):
        return Cell("–")
    match value:
        case Cell():
            return value
        case Interval():
            return Cell(stated(value, digits), numeric=True)
        case PValue(p=float(p)) if p < _SMALLEST_P:
            return Cell(f"<{_SMALLEST_P}", numeric=True)
        case PValue():
            return Cell(number(value.p, 3), numeric=True)
        case Decision():
            return Cell(value.words, tone=value.tone)
        case bool():
            return Cell("yes" if value else "no")
        case int():
            return Cell(f"{value:,}", numeric=True)
        case float():
            return Cell(number(value, digits), numeric=True)
        case tuple():
            return Cell(", ".join(map(str, value)))
    return Cell(str(value))


def manifest_listing(record: Record) -> Table | None:
    return saved(record, ManifestRow, "How each candidate was configured")
