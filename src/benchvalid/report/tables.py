"""Result tables as people read them."""

from collections.abc import Iterable, Sequence
from typing import Any

from benchvalid.core.record import Record
from benchvalid.core.tables import Row
from benchvalid.core.text import number, stated
from benchvalid.report.layout import Cell, Table

MOST_ROWS = 150
_TONES = {
    "bad": "weak indistinct mislabelled leans reversal refuted failed surviving nuisance missed unhealthy "
    "several works beyond biased",
    "good": "converges distinct keeps supported passed selective found healthy within met",
    "open": "undecided undecidable untestable untested",
}
_TONE_OF = {word: tone for tone, words in _TONES.items() for word in words.split()} | {"ruled out": "good"}
_JUDGEMENTS = ("verdict", "status", "pattern", "change")


def tone_of(verdict: str | None) -> str:
    return _TONE_OF.get(verdict or "", "")


def cell(value: Any, digits: int = 2, *, judged: bool = False) -> Cell:
    if value is None:
        return Cell("–")
    if isinstance(value, bool):
        return Cell("yes" if value else "no")
    if isinstance(value, int):
        return Cell(f"{value:,}", numeric=True)
    if isinstance(value, float):
        return Cell(number(value, digits), numeric=True)
    return Cell(str(value), tone=tone_of(value) if judged else "")


def table_of(
    title: str, rows: Iterable[Row], columns: Sequence[str], digits: int = 2, footer: str = ""
) -> Table | None:
    """A column named `estimate` brings its interval along; 'name=Header' renames one. Empty columns are left out."""
    listed = list(rows)
    if not listed:
        return None
    named = [column.partition("=") for column in columns]
    used = {name: header for name, _, header in named if any(row[name] not in (None, "") for row in listed)}

    def shown(row: Row, name: str) -> Cell:
        if name == "estimate" and row[name] is not None:
            return Cell(stated(row, digits), numeric=True)
        if name.split("_")[0] == "p" and row[name] is not None:
            return Cell("<0.001" if row[name] < 0.001 else number(row[name], 3), numeric=True)
        return cell(row[name], digits, judged=name in _JUDGEMENTS)

    headers = [header or name.replace("_", " ").capitalize() for name, header in used.items()]
    return Table(title, headers, [[shown(row, name) for name in used] for row in listed], footer)


def saved_table(record: Record, name: str, title: str, columns: Sequence[str] = (), digits: int = 2) -> Table | None:
    """The start of one of the record's tables, with a pointer to the rest."""
    if name not in record.tables:
        return None
    table = record.tables[name]
    columns = columns or [column for column in table.columns if column not in ("low", "high")]
    part = f"The first {MOST_ROWS} of {table.height:,} rows. " if table.height > MOST_ROWS else ""
    return table_of(title, table.head(MOST_ROWS).to_dicts(), columns, digits, f"{part}In full: tables/{name}.csv")
