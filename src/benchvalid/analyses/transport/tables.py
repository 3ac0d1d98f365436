"""The columns of the transport tables."""

from collections.abc import Mapping

import polars as pl

from benchvalid.core.tables import ESTIMATE, Row, frame

_COLUMNS: dict[str, dict[str, type]] = {
    "cells": dict(cell=str, item_families=int, **ESTIMATE),
    "effects": dict(effect=str, **ESTIMATE, test_low=float, test_high=float, paired=bool),
    "verdicts": {
        "grade": str, "verdict": str, "reason": str, "families_needed": int, "violated": str, "pattern": str,
        "permits": str, "does_not_permit": str,
    },
    "controls": dict(control=str, item_families=int, **ESTIMATE, status=str),
    "tasks": dict(
        task=str, item_families=int, canonical=float, **ESTIMATE, verdict=str, minimum=float, status=str, weight=float,
        worst=bool,
    ),
    "averages": dict(measure=str, **ESTIMATE, rule=str),
    "stress": dict(condition=str, shortcut=str, **ESTIMATE),
    "conduct": dict(statistic=str, **ESTIMATE),
    "questions": {"question": str, "answer": str, "detail": str},
    "worst_families": {"item_family": str, "canonical": float, "floor": float},
}  # fmt: skip


def tables_of(rows: Mapping[str, list[Row]]) -> dict[str, pl.DataFrame]:
    return {name: frame(rows[name], model=str, **columns) for name, columns in _COLUMNS.items() if name in rows}
