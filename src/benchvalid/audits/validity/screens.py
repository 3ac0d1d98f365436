"""Which benchmarks and models enter the audit, and why the others do not."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import numpy as np

from benchvalid.audits.validity.benchmarks import BenchmarkRow, Screen
from benchvalid.audits.validity.inquiry import Inquiry, Screening
from benchvalid.audits.validity.other_scores import ReferenceRow, screen_reference
from benchvalid.audits.validity.overview import NAMED_IN_EXCLUDE, ModelRow
from benchvalid.audits.validity.panel import Panel, oriented
from benchvalid.audits.validity.reliability import screen_outcomes, screen_reliability
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Section
from benchvalid.core.manifest import ManifestRow
from benchvalid.core.metric import Scale
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.record import Record
from benchvalid.core.scores import Grid, Scores
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import Interval, count, listing, number, resolve
from benchvalid.errors import InputError
from benchvalid.report.listings import Shown, declared_columns, listed, saved
from benchvalid.stats.arrays import Floats
from benchvalid.stats.redundancy import made_from

SMALLEST_GAP = 0.05
"""A benchmark is saturated when its best model leads the median by less than this share of the scale."""
_SIGNIFICANT_DIGITS = 13
_GAP_DIGITS = 12
_MOST_EXCLUSIONS_SHOWN = 6


class Excluded(StrEnum):
    BENCHMARK = "benchmark"
    COLUMN = "column"
    MODEL = "model"


class ExclusionRow(TableRow, table="exclusions"):
    """Something in the input that the audit left out."""

    name: Annotated[str, Header("Name")]
    """Its name."""
    kind: Annotated[Excluded, Header("Kind")]
    """What it is."""
    reason: Annotated[str, Header("Reason")]
    """Why it was left out, in words."""


TOO_FEW_MODELS = Outcome(
    "too-few-models", "warning", "{names} has scores for only {models}.", "Correlations need {fewest}. {fate}"
)
CONSTANT = Outcome(
    "constant",
    "warning",
    "{names} gives every model the same score.",
    "It cannot rank models. {fate}",
    prominence=Prominence.IF_ROOM,
)
SATURATED = Outcome(
    "saturated",
    "warning",
    "{names} looks saturated: the best model leads the median by only {gap:.1%} of the scale.",
    "{noise} {fate}",
    prominence=Prominence.IF_ROOM,
)
DUPLICATE = Outcome(
    "duplicate-column",
    "warning",
    "{names} duplicates {parts}, which inflates their agreement.",
    "Count each measurement once. {fate}",
    prominence=Prominence.IF_ROOM,
)
AVERAGE = replace(
    DUPLICATE, code="average-column", sentence="{names} is an average of {parts}, which inflates their agreement."
)


def decide_spread(*, models: int, fewest_models: int, constant: bool, gap: float) -> Outcome | None:
    if models < fewest_models:
        return TOO_FEW_MODELS
    if constant:
        return CONSTANT
    if gap < SMALLEST_GAP:
        return SATURATED
    return None


def screen(grid: Grid, options: ValidityOptions, reference: Scores | None) -> Screening:
    values = oriented(_with_ties_kept(grid.scores), grid.benchmarks)
    scales = {label.benchmark: grid.scale_of(label) for label in grid.benchmarks}
    screening = _exclude(Panel(values, grid.benchmarks, grid.models, options, scales=scales))
    models = {label.model for label in screening.panel.models}
    screening.items = {name: matrix.of_models(models) for name, matrix in grid.scores.items.items()}
    for name, reason in grid.scores.corrupt.items():  # The reader has said so, and --keep-all cannot bring it back.
        screening.mark(name, Screen.CORRUPT)
        screening.dropped[name] = reason
    screen_reliability(screening)
    if grid.scores.replies is not None:
        screen_outcomes(screening, grid.scores.replies)
    for label, column in zip(grid.benchmarks, screening.panel.values.T, strict=True):
        _screen_spread(screening, label.benchmark, column[~np.isnan(column)], scales[label.benchmark])
    if reference is not None:
        screen_reference(screening, reference)
    _flag_redundant(screening)
    return screening


def _with_ties_kept(scores: Scores) -> Floats:
    """Equal means of items stay tied, in whatever order they were summed. A score given as such is left as written."""
    largest = np.nan_to_num(np.abs(scores.values)).max(0, initial=1e-300)
    magnitude = 10 ** np.ceil(np.log10(largest))
    rounded = np.round(scores.values / magnitude, _SIGNIFICANT_DIGITS) * magnitude
    from_items = [name in scores.items for name in scores.benchmarks]
    return np.where(from_items, rounded, scores.values)


def _exclude(panel: Panel) -> Screening:
    own_names = {*panel.names, *(label.model for label in panel.models)}
    known = sorted({*own_names, *panel.concepts, *(label.family for label in panel.models)})
    what = "benchmark, model, model family or concept"
    unwanted = {resolve(name, known, option="--exclude", what=what) for name in panel.options.exclude}
    # A name that is a benchmark's or a model's own never takes its namesake concept or family with it.
    groups = unwanted - own_names
    benchmarks = {
        label.benchmark for label in panel.benchmarks if label.benchmark in unwanted or label.concept in groups
    }
    models = {label.model for label in panel.models if label.model in unwanted or label.family in groups}
    return Screening(panel=_without_models(panel, models), excluded=benchmarks, excluded_models=models)


def _without_models(panel: Panel, excluded: set[str]) -> Panel:
    """Models without a score go too, unless that would leave none."""
    wanted = np.array([label.model not in excluded for label in panel.models])
    if not wanted.any():
        raise InputError("--exclude leaves no model. Exclude fewer.")
    scored = wanted & ~np.isnan(panel.values).all(1)
    return panel.of_models(scored if scored.any() else wanted)


def _screen_spread(screening: Screening, name: str, scores: Floats, scale: Scale) -> None:
    gap = _gap(scores, scale)
    screening.gaps[name] = gap
    fewest = screening.panel.options.min_shared
    failed = decide_spread(models=len(scores), fewest_models=fewest, constant=len(np.unique(scores)) == 1, gap=gap)
    if failed is None or screening.is_out(name):
        return
    noise = "Its ranking may be mostly noise; item rows would show that."
    if name in screening.reliabilities:
        noise = f"The reliability of its ranking is {number(screening.reliabilities[name])}."
    screening.fail(name, failed, models=count(len(scores), "model"), fewest=fewest, gap=gap, noise=noise)


def _gap(scores: Floats, scale: Scale) -> float:
    """The best model's lead over the median, as a share of the scale, or of the scores' spread if that is unknown."""
    if not len(scores):
        return np.nan
    width = float(np.ptp(scores))
    if scale.low is not None and scale.high is not None:
        width = scale.high - scale.low
    if width == 0:
        return 0.0
    return round(float(scores.max() - np.median(scores)) / width, _GAP_DIGITS)


def _flag_redundant(screening: Screening) -> None:
    """Of two copies, the one whose name sorts last is flagged, wherever it stands in the input."""
    kept = screening.kept()
    panel = kept.of_benchmarks(np.argsort(kept.names).tolist()).in_fixed_order()
    reported: set[frozenset[int]] = set()
    for column, name in reversed(list(enumerate(panel.names))):
        parts = made_from(panel.values, column)
        group = frozenset([column, *parts])
        if not parts or group in reported:
            continue
        reported.add(group)
        screening.made_from[name] = [panel.names[part] for part in parts]
        screening.fail(name, DUPLICATE if len(parts) == 1 else AVERAGE, parts=listing(screening.made_from[name]))


def run(inquiry: Inquiry, evidence: Evidence) -> list[Finding]:
    """The screens ran before every check. This stores what they and the reader found."""
    evidence.tables.update(inquiry.screening.tables)
    evidence.put(ExclusionRow, _exclusions(inquiry, evidence))
    return [*inquiry.screening.findings, *inquiry.grid.scores.findings]


def _exclusions(inquiry: Inquiry, evidence: Evidence) -> Iterator[ExclusionRow]:
    for benchmark in evidence.rows_of(BenchmarkRow):
        if benchmark.reason is not None:
            yield ExclusionRow(name=benchmark.benchmark, kind=Excluded.BENCHMARK, reason=benchmark.reason)
    for name, reason in inquiry.grid.scores.left_out.items():
        yield ExclusionRow(name=name, kind=Excluded.COLUMN, reason=reason)
    for model in evidence.rows_of(ModelRow):
        if model.model in inquiry.screening.excluded_models:
            yield ExclusionRow(name=model.model, kind=Excluded.MODEL, reason=NAMED_IN_EXCLUDE)
        elif model.weight is None:
            yield ExclusionRow(name=model.model, kind=Excluded.MODEL, reason="has no score")


def _benchmark_columns(row: BenchmarkRow) -> dict[str, Shown]:
    with_peers = Interval(row.with_peers, row.with_peers_low, row.with_peers_high)
    return {"Benchmark": row.benchmark, "Correlation with its peers": with_peers, **declared_columns(row)}


def section(record: Record) -> Section:
    exclusions = record.rows_of(ExclusionRow)
    few = len(exclusions) <= _MOST_EXCLUSIONS_SHOWN
    many = saved(record, ExclusionRow, "Exclusions", flagged=lambda row: row.kind is not Excluded.MODEL)
    return Section(
        "What went in, and what was left out?",
        f"{count(len(exclusions), 'exclusion') if exclusions else 'No exclusions'}. Every verdict rests on the labels "
        "below. Correct any guess in the labels folder, and pass the files back with --benchmarks and --models.",
        shown=listed("", exclusions, declared_columns) if few else None,
        folded=[
            None if few else many,
            listed("Benchmarks and labels", record.rows_of(BenchmarkRow), _benchmark_columns),
            saved(record, ModelRow, "Models and model families"),
            listed("Against the reference scores", record.rows_of(ReferenceRow), declared_columns),
            saved(record, ManifestRow, "How each candidate was configured"),
        ],
        evidence=[BenchmarkRow.table, ModelRow.table, ExclusionRow.table, ReferenceRow.table, ManifestRow.table],
    )


CHECK = Check(run, [ExclusionRow, ReferenceRow, ManifestRow], section)
