"""Which end of a score is better, as a table's column says it."""

import re
import unicodedata

import polars as pl

from benchvalid.errors import InputError
from benchvalid.readers.tables import Table
from benchvalid.readers.tables.numbers import is_missing

_HIGHER_HEADERS = ("higher_is_better", "higher_better", "greater_is_better", "larger_is_better", "bigger_is_better")
_LOWER_HEADERS = ("lower_is_better", "lower_better", "smaller_is_better", "less_is_better")
_PLAIN_HEADERS = ("better", "polarity", "direction", "score_direction", "metric_direction", "better_direction")
"""These may mean something else, such as the direction of a translation."""

_UP = {
    *("higher", "high", "up", "upward", "max", "maximum", "maximize", "maximise", "more", "larger", "greater"),
    *("bigger", "positive", "pos", "+", "↑", "⬆", "▲", "⇑", "uparrow"),
}
_DOWN = {
    *("lower", "low", "down", "downward", "min", "minimum", "minimize", "minimise", "less", "smaller", "fewer"),
    *("negative", "neg", "-", "↓", "⬇", "▼", "⇓", "downarrow"),
}
_YES = ("true", "t", "yes", "y", "1", "+1", "1.0", "+1.0", "wahr", "vrai", "verdadero", "ja", "oui")
_NO = ("false", "f", "no", "n", "0", "0.0", "-1", "-1.0", "falsch", "faux", "falso", "nein", "non")
_PADDING = re.compile(r"[\s_-]*(?:is[\s_-]*)?better$|[\ufe0f$\\()'*]")


def looks_like_directions(cells: pl.Series) -> bool:
    """Whether a column under any header holds only words such as 'higher' and 'lower'."""
    words = {_word(cell) for cell in cells.filter(~is_missing(cells)).unique()}
    return bool(words) and words <= _UP | _DOWN


def read_directions(table: Table) -> tuple[str, pl.Series] | None:
    """The header of the direction column, and for each row whether higher is better (null where it is blank)."""
    columns = _direction_columns(table)
    if not columns:
        return None
    (header, higher), *others = columns.items()
    for other_header, other in others:
        clashes = (higher != other).arg_true()
        if len(clashes):
            raise InputError(f"{table.place(clashes[0])}: {header} and {other_header} conflict. Keep one.")
        higher = higher.fill_null(other)
    return header, higher


def direction_headers(table: Table) -> list[str]:
    """Every column that `read_directions` reads."""
    return list(_direction_columns(table))


def _direction_columns(table: Table) -> dict[str, pl.Series]:
    columns = {}
    for name in (*_HIGHER_HEADERS, *_LOWER_HEADERS, *_PLAIN_HEADERS):
        header = table.find(name)
        if header is None:
            continue
        cells = table.texts(header)
        higher = _higher_is_better(cells, yes_means_higher=name not in _LOWER_HEADERS)
        unclear = (higher.is_null() & ~is_missing(cells)).arg_true()
        if name in _PLAIN_HEADERS and len(unclear) > higher.count():
            continue
        if len(unclear):
            advice = "higher or lower" if name in _PLAIN_HEADERS else "true or false"
            raise InputError(f"{table.place(unclear[0], header)}: '{cells[unclear[0]]}' is unclear. Write {advice}.")
        columns[header] = higher
    return columns


def _higher_is_better(cells: pl.Series, *, yes_means_higher: bool) -> pl.Series:
    words = {cell: _word(cell) for cell in cells.drop_nulls().unique()}
    meanings = dict.fromkeys(_UP, True) | dict.fromkeys(_DOWN, False)
    meanings |= dict.fromkeys(_YES, yes_means_higher) | dict.fromkeys(_NO, not yes_means_higher)
    if "+" not in words.values():
        # With no plus sign in the column, a dash is the usual mark of a blank.
        del meanings["-"]
    known = {cell: meanings[word] for cell, word in words.items() if word in meanings}
    return pl.Series(cells.name, [known.get(cell) for cell in cells], dtype=pl.Boolean)


def _word(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).casefold().replace("−", "-").replace("–", "-")
    return _PADDING.sub("", text).strip()
