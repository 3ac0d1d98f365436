"""What would the models score where the grid is empty?"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from benchvalid.audits.validity.covariance import digits_for, held_out_of, in_own_units
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.panel import Panel
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow, whole
from benchvalid.core.text import count, number, stated
from benchvalid.core.works import Statement, Statements
from benchvalid.report.listings import MOST_SHOWN, Shown, listed, saved
from benchvalid.stats.arrays import Bools, Floats, Ints
from benchvalid.stats.grid_model import FEWEST_SCORES, GridFit, Unfit
from benchvalid.stats.held_out import FEWEST_ERRORS, LEVEL, HeldOut


class PredictionRow(TableRow, table="predictions"):
    """The predicted score in one empty cell, with --predict."""

    model: str
    """The model."""
    benchmark: str
    """A benchmark on which it has no score."""
    estimate: float
    """The median of what it would score, in the benchmark's unit."""
    low: float
    """The low end of the interval that holds 95% of such scores."""
    high: float
    """The high end of that interval."""
    extrapolated: bool
    """Whether the estimate lies beyond every score that the benchmark has. No held-out score has tested such a cell."""


FILLED = Outcome(
    "predictions",
    "result",
    "Predicted {filled:,} of {empty}. On model families that were held out, the typical miss was {miss}.{beyond}{left}",
    "They are in tables/predictions.csv. They assume that a missing score is like those reported, so they are too high "
    "where poor scores were withheld.",
    prominence=Prominence.ASKED,
)
NOTHING_EMPTY = Outcome(
    "no-predictions",
    "result",
    "There is nothing to predict: every model has a score on each of the {benchmarks} audited.",
    prominence=Prominence.ASKED,
)
TOO_LITTLE = Outcome(
    "no-predictions",
    "warning",
    "None of {empty} was predicted. That takes benchmarks that are linked by shared models, with {fewest} scores that "
    "can be held out and predicted from others.",
    "Add models that took several of the benchmarks.",
    prominence=Prominence.ASKED,
)


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel = inquiry.panel
    if not panel.options.predict:
        return
    evidence.put(PredictionRow, [])
    empty = np.isnan(panel.values)
    if not empty.any():
        yield NOTHING_EMPTY.about("scores", PredictionRow, benchmarks=count(len(panel.names), "benchmark"))
        return
    held_out, empty_cells = held_out_of(panel), count(int(empty.sum()), "empty cell")
    if held_out is None or held_out.errors < FEWEST_ERRORS or not (filled := _within_reach(panel, held_out)).any():
        yield TOO_LITTLE.about("scores", PredictionRow, empty=empty_cells, fewest=FEWEST_ERRORS)
        return

    band = held_out.predictions()
    beyond = (band.mean < np.fmin.reduce(held_out.z)) | (band.mean > np.fmax.reduce(held_out.z))
    estimate, low, high = in_own_units(panel, band)
    rows, columns = np.nonzero(filled)
    table = PredictionRow(
        model=whole(pl.Series([label.model for label in panel.models]).gather(rows)),
        benchmark=whole(pl.Series(panel.names).gather(columns)),
        estimate=whole(estimate[filled]),
        low=whole(low[filled]),
        high=whole(high[filled]),
        extrapolated=whole(beyond[filled]),
    )
    evidence.put_frame(PredictionRow, table.by_columns())
    yield FILLED.about(
        "scores",
        PredictionRow,
        filled=len(rows),
        empty=empty_cells,
        miss=_typical_miss(panel, held_out, (high - low)[filled], columns),
        beyond=_on_extrapolation(int(beyond[filled].sum())),
        left=_on_the_rest(int(empty.sum()) - len(rows)),
    )


def _within_reach(panel: Panel, held_out: HeldOut) -> Bools:
    """The empty cells whose model and benchmark are linked through shared models."""
    linked = ~np.isnan(held_out.guess.mean).all(0) & held_out.whole.learnt
    if isinstance(panel.model, GridFit):
        linked = panel.model.fitted
    elif panel.model is not Unfit.FEW_BENCHMARKS:
        linked = np.zeros_like(linked)
    has_linked_score = (~np.isnan(held_out.z[:, linked])).any(1)
    return np.asarray(np.isnan(panel.values) & np.outer(has_linked_score, linked))


def _typical_miss(panel: Panel, held_out: HeldOut, widths: Floats, columns: Ints) -> str:
    """The median miss and the median width of an interval, in points out of 100 if any benchmark has a range."""
    standard = panel.standard
    misses = np.abs(standard.in_units(held_out.z) - standard.in_units(held_out.guess.mean))
    per_unit, unit, digits = 100 / (standard.high - standard.low), "points", 1
    if np.isnan(widths * per_unit[columns]).all() or np.isnan(misses * per_unit).all():
        per_unit, unit, digits = 1 / np.abs(standard.spread), "standard deviations", 2
    miss, width = (
        number(float(np.nanmedian(each)), digits) for each in (misses * per_unit, widths * per_unit[columns])
    )
    return f"{miss} {unit}, and the typical {LEVEL:.0%} interval is {width} {unit} wide"


def _on_extrapolation(cells: int) -> str:
    if not cells:
        return ""
    return f" Trust the {cells:,} marked as extrapolated less: no model has yet scored so high or so low there."


def _on_the_rest(cells: int) -> str:
    if not cells:
        return ""
    return f" The other {cells:,} lack a model with a linked score, or a benchmark with {FEWEST_SCORES} such models."


def section(record: Record) -> Section:
    rows = record.rows_of(PredictionRow, MOST_SHOWN)
    has_more = record.frame_of(PredictionRow).height > len(rows)
    return Section(
        "What would the models score where the grid is empty?",
        "Each prediction comes from the model’s other scores, and is in the benchmark’s own unit. "
        f"The intervals are as wide as it took to hold {LEVEL:.0%} of the scores of model families that were held out.",
        "A prediction is no measurement: it cannot show what is special about a model. "
        "An extrapolated one lies beyond every score that the benchmark has, where nothing could be tested.",
        shown=listed("", rows, _columns),
        folded=[saved(record, PredictionRow, "Every prediction", _columns) if has_more else None],
        evidence=[PredictionRow.table],
    )


def _columns(row: PredictionRow) -> dict[str, Shown]:
    return {
        "Model": row.model,
        "Benchmark": row.benchmark,
        "Predicted score": Cell(stated(row, digits_for(row.low, row.high)), numeric=True),
        "Extrapolated": row.extrapolated,
    }


def methods(record: Record) -> Statements:
    if record.rows_of(PredictionRow, 1):
        yield Statement(
            "Missing scores were predicted from the same covariance, with conformal intervals from its errors on "
            "held-out model families",
            works.LEI,
        )


CHECK = Check(run, [PredictionRow], section, methods)
