"""How large is the grid, and who is in it? This check runs first, and starts the table of benchmarks."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated

import numpy as np

from benchvalid.audits.validity.ability import ability_of
from benchvalid.audits.validity.benchmarks import BenchmarkRow, Entry
from benchvalid.audits.validity.inquiry import Inquiry, Screening
from benchvalid.audits.validity.pairs import PairRow
from benchvalid.audits.validity.panel import Panel
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.joined import MatchRow
from benchvalid.core.labels import BenchmarkLabel
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.record import Record
from benchvalid.core.scores import Grid
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import count, listing
from benchvalid.core.works import Statement, Statements
from benchvalid.stats.grid_model import FEWEST_BENCHMARKS, FEWEST_MODELS, FEWEST_SCORES, GridFit, Unfit
from benchvalid.storage.csv import as_csv

_MOST_MODELS_RERANKED = 200


class ModelRow(TableRow, table="models"):
    """One model of the input."""

    model: Annotated[str, Header("Model")]
    """Its name."""
    family: Annotated[str, Header("Model family")]
    """The group of related models that is resampled as one."""
    release_date: Annotated[date | None, Header("Release date")]
    """When it was released."""
    guessed: Annotated[bool, Header("Model family guessed")]
    """Whether its model family was taken from its name."""
    weight: Annotated[float | None, Header("Weight")]
    """Its weight in a pair of benchmarks that its whole model family took. Null if it was left out."""
    ability: float | None = None
    """Its general ability, in standard deviations. Null if no chain of benchmarks links it to the other models."""


_LABEL_COLUMNS: dict[type[TableRow], tuple[str, ...]] = {
    BenchmarkRow: ("benchmark", "concept", "domain", "format", "higher_is_better", "min", "max", "parent", "target"),
    ModelRow: ("model", "family", "release_date"),
}
_ADD_FAMILIES = "Add models from other developers; more sizes or fine-tunes of one model family add little."
TOO_FEW_FAMILIES = Outcome(
    "too-few-families",
    "alert",
    "With only {families} there are estimates, but no interval or verdict: those take {fewest}.",
    _ADD_FAMILIES,
)
FEW_FAMILIES = Outcome(
    "few-families",
    "warning",
    "The grid has only {families}, so intervals are wide and approximate.",
    _ADD_FAMILIES,
    prominence=Prominence.IF_ROOM,
)
TOO_FEW_BENCHMARKS = Outcome(
    "too-few-benchmarks",
    "alert",
    "Only {benchmarks} can be audited, so none can be compared.",
    "Add benchmarks, or see the exclusions.",
)
NO_MODEL = Outcome(
    "no-grid-model",
    "info",
    "What is left beyond overall strength was not tested, because {why}, so this audit is by rank correlations alone.",
    "Add benchmarks, or models that took several of them.",
)
UNLINKED = Outcome(
    "unlinked-benchmarks",
    "info",
    "Too few shared models link {names} to the other benchmarks for any test beyond overall strength.",
    "Add models that took both these and the others.",
)
_WHY_NO_MODEL = {
    Unfit.FEW_BENCHMARKS: f"that takes {FEWEST_BENCHMARKS} benchmarks",
    Unfit.FEW_MODELS: f"that takes {FEWEST_MODELS} models, and {FEWEST_SCORES} scores on each benchmark",
    Unfit.DISCONNECTED: "too few models link the benchmarks to each other",
}
NAMED_IN_EXCLUDE = "is named in --exclude"


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel, options = inquiry.panel, inquiry.panel.options
    evidence.put(BenchmarkRow, _benchmark_rows(inquiry.screening))
    evidence.put(ModelRow, _model_rows(inquiry.grid, panel))

    families = count(panel.families, "model family")
    if panel.families < options.min_families:
        yield TOO_FEW_FAMILIES.about("families", ModelRow, families=families, fewest=options.min_families)
    elif panel.families < options.caution_families:
        yield FEW_FAMILIES.about("families", ModelRow, families=families)
    if len(panel.benchmarks) < 2:
        yield TOO_FEW_BENCHMARKS.about("benchmarks", BenchmarkRow, benchmarks=count(len(panel.benchmarks), "benchmark"))
    elif panel.recipe.looks_beyond_ability and isinstance(panel.model, Unfit):
        yield NO_MODEL.about("benchmarks", BenchmarkRow, why=_WHY_NO_MODEL[panel.model])
    elif panel.recipe.looks_beyond_ability and isinstance(panel.model, GridFit) and not panel.model.fitted.all():
        yield UNLINKED.about([panel.names[column] for column in np.flatnonzero(~panel.model.fitted)], BenchmarkRow)


def _model_rows(grid: Grid, panel: Panel) -> Iterator[ModelRow]:
    names = [label.model for label in panel.models]
    weights = dict(zip(names, panel.model_weights, strict=True))
    abilities = dict(zip(names, ability_of(panel), strict=True))
    for label in grid.models:
        yield ModelRow(
            model=label.model,
            family=label.family,
            release_date=label.release_date,
            guessed=label.guessed,
            weight=weights.get(label.model),
            ability=abilities.get(label.model),
        )


def _benchmark_rows(screening: Screening) -> Iterator[BenchmarkRow]:
    scored = (~np.isnan(screening.panel.values)).sum(0)
    for label, models in zip(screening.panel.benchmarks, scored, strict=True):
        name = label.benchmark
        entry = screening.entry(label)
        yield BenchmarkRow(
            benchmark=name,
            concept=label.concept,
            format=label.format,
            models=models,
            gap=screening.gaps[name],
            reliability=screening.reliabilities.get(name),
            capability_correlation=None,
            kept=entry is Entry.KEPT,
            reason=_why_out(screening, label),
            domain=label.domain,
            higher_is_better=label.higher_is_better,
            min=label.min,
            max=label.max,
            parent=label.parent,
            target=label.target,
            guessed=label.guessed,
            cluster_order=None,
            entry=entry,
            failed_screens=tuple(screening.failed.get(name, ())),
            direction_guessed=label.direction_guessed,
        )


def _why_out(screening: Screening, label: BenchmarkLabel) -> str | None:
    match screening.entry(label):
        case Entry.KEPT:
            return None
        case Entry.EXCLUDED:
            return NAMED_IN_EXCLUDE
        case Entry.SCREENED_OUT:
            return screening.dropped[label.benchmark]
        case Entry.SUB_SCORE:
            return f"is a sub-score of {label.parent}, and enters only the target test"


def methods(record: Record) -> Statements:
    options = record.settings_as(ValidityOptions)
    yield Statement(
        f"We audited convergent and discriminant validity under the {options.preset} preset",
        works.CAMPBELL_FISKE,
        works.DESAI,
    )
    yield from _on_the_grid(record, options)
    if record.ran(PairRow):
        yield from _on_correlations(record.rows_of(PairRow), options)


def _on_the_grid(record: Record, options: ValidityOptions) -> Statements:
    benchmarks, models = record.rows_of(BenchmarkRow), record.rows_of(ModelRow)
    families = count(len({row.family for row in models}), "model family")
    kept = f"{sum(row.kept for row in benchmarks):,} of {count(len(benchmarks), 'benchmark')}"
    yield Statement(f"The audit covered {count(len(models), 'model')} in {families}, and kept {kept}")
    if record.ran(MatchRow):
        yield Statement("Our scores were joined to a reference grid by the models' names")
    if options.exclude:
        yield Statement(f"We excluded {listing(options.exclude, len(options.exclude))} by hand")
    if options.keep_all:
        yield Statement("No screen was allowed to drop a benchmark")
    elif options.preset == "paper":
        yield Statement("A benchmark was dropped if its best and median scores differed by under 5% of the range")
    elif any(row.reliability is not None for row in benchmarks):
        yield Statement(f"A benchmark was dropped if its split-half reliability was under {options.min_reliability:g}")
    guessed = sum(row.guessed for row in benchmarks)
    if guessed:
        yield Statement(f"Labels were guessed from the name for {count(guessed, 'benchmark')}")
    guessed = sum(row.guessed for row in models)
    if guessed:
        yield Statement(f"The model family was guessed from the name for {count(guessed, 'model')}")


def _on_correlations(pairs: list[PairRow], options: ValidityOptions) -> Statements:
    unit = "model" if options.preset == "paper" else "model family"
    yield Statement(
        f"Benchmarks that shared at least {options.min_shared} models were compared by rank correlation, "
        f"with each {unit} weighing the same"
    )
    if all(row.low is None for row in pairs):
        yield Statement(f"The correlations have no intervals, which need {options.min_families} model families")
    elif options.preset == "paper":
        yield Statement(f"The 95% intervals are percentiles of {options.draws:,} bootstrap draws of model families")
    else:
        yield Statement("The 95% intervals come from a jackknife of model families, with Student's t")
        if any(row.range is not None for row in pairs):
            yield from _on_single_pairs(pairs)


def _on_single_pairs(pairs: list[PairRow]) -> Statements:
    yield Statement(
        "A single pair's interval was taken on Fisher's scale, and is no narrower than that for "
        "independent model families",
        works.FIELLER,
    )
    if any(row.models > _MOST_MODELS_RERANKED for row in pairs):
        yield Statement(
            f"Pairs with over {_MOST_MODELS_RERANKED} models and enough model families could take the infinitesimal "
            "jackknife",
            works.JAECKEL,
        )


def label_files(record: Record) -> dict[str, str]:
    """The labels that the audit used, in the form that --benchmarks and --models read."""
    return {
        f"labels/{table.table}.csv": as_csv(record.frame_of(table).select(*columns, "guessed"))
        for table, columns in _LABEL_COLUMNS.items()
    }


CHECK = Check(run, [BenchmarkRow, ModelRow], methods=methods, files=label_files)
