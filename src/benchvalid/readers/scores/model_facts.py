"""Families and release dates that a score table carries beside its scores."""

from datetime import timedelta
from typing import Any

import polars as pl

from benchvalid.core.text import name_key
from benchvalid.errors import InputError
from benchvalid.readers.tables import Table, one_spelling
from benchvalid.readers.tables.numbers import is_missing

_YEAR = timedelta(days=365)


def date_of_release(table: Table, model: str | None) -> str | None:
    """A long table's bare `date`, if each model has one. Days on which the runs were made would lie within a year."""
    header = table.find("date")
    if header is None or model is None:
        return None
    try:
        rows = pl.DataFrame({"model": one_spelling(table.texts(model)), "date": table.dates(header)})
    except InputError:
        return None
    days = rows["date"].drop_nulls().sort()
    has_one_each = rows.n_unique() == rows["model"].n_unique() < table.height
    return header if has_one_each and len(days) and days[-1] - days[0] > _YEAR else None


def model_facts(
    table: Table, models: pl.Series, family: str | None, released: str | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Families and release dates by model. Rows whose model is null are passed over."""
    families, dates = {}, {}
    if family:
        texts = table.texts(family)
        families = _by_model(table, models, family, texts.zip_with(~is_missing(texts), texts.clear(len(texts))))
    if released:
        dates = _by_model(table, models, released, table.dates(released))
    return families, dates


def _by_model(table: Table, models: pl.Series, header: str, values: pl.Series) -> dict[str, Any]:
    rows = pl.DataFrame({"model": models, "value": values}).with_row_index().drop_nulls()
    first: dict[str, tuple[int, Any]] = {}
    for row, model, value in rows.unique(["model", "value"], keep="first", maintain_order=True).iter_rows():
        earlier, known = first.setdefault(model, (row, value))
        if name_key(str(known)) != name_key(str(value)):
            raise InputError(
                f"{table.place(earlier, header)} gives '{known}' for {model}, but {table.place(row)} gives '{value}'. "
                "Keep one, or rename the column if it does not describe the model."
            )
    return {model: value for model, (_, value) in first.items()}
