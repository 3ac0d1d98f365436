"""One model of a study, as one side of a comparison."""

import math
import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import polars as pl

from benchvalid.core.files import RUN_SCORES
from benchvalid.core.findings import Finding, finding_about
from benchvalid.core.labels import BenchmarkLabel
from benchvalid.core.metric import Authority
from benchvalid.core.results.manifest import ManifestRow
from benchvalid.core.runs import Run, RunStatus
from benchvalid.core.scores import Grid
from benchvalid.core.sides import Answer, Side, Taken
from benchvalid.core.text import listing, name_key, resolve
from benchvalid.errors import InputError
from benchvalid.readers.catalogue import lookup
from benchvalid.readers.labels import read_benchmark_labels
from benchvalid.readers.logs.pairing import questions_of
from benchvalid.readers.roles import BENCHMARK
from benchvalid.readers.scores.precision import precision_of, tables_in
from benchvalid.readers.streams import is_stream
from benchvalid.readers.study import Study
from benchvalid.readers.tables import Derived, Table, TableSource, read_table

_ABOUT_OTHER_AUDITS = ("labels-guessed", "labels-unknown", "only-sub-scores", "families-guessed", "direction-guessed")
"""Findings about concepts and model families, on which a comparison does not rest."""
_FROM_PATHS = ("benchmark-from-file", "model-from-file")


@dataclass(eq=False)
class Contestants:
    """The models of one input, of which each side takes one."""

    study: Study
    grid: Grid
    chosen: frozenset[str] | None = None
    """The name keys of the only benchmarks to compare, if the user gave a table of them."""

    @classmethod
    def of(cls, study: Study, benchmarks: TableSource | None, scorer: str | None) -> Self:
        study.tables = [rereadable(table) for table in study.tables]
        grid = study.grid(benchmarks, scorer=scorer)
        if benchmarks is None:
            return cls(study, grid)
        chosen = read_benchmark_labels(benchmarks, columns=study.columns).chosen
        return cls(study, grid, frozenset(map(name_key, chosen)) or None)

    @property
    def findings(self) -> list[Finding]:
        findings = [finding for finding in self.grid.scores.findings if finding.code not in _ABOUT_OTHER_AUDITS]
        remedy = "To set a direction, give --benchmarks a table of benchmark and direction."
        findings = [replace(each, remedy=remedy) if "labels/" in each.remedy else each for each in findings]
        unsure = [
            f"{label.benchmark} ({'higher' if label.higher_is_better else 'lower'})"
            for label in self.grid.benchmarks
            if label.direction_uncertain
        ]
        if unsure:
            message = f"Which end is better was guessed for {listing(unsure)}. A wrong guess swaps better and worse."
            findings.append(finding_about("benchmarks", "direction-guessed", "warning", message, remedy))
        is_transport_run = any(isinstance(table, Path) and table.name == RUN_SCORES for table in self.study.tables)
        if is_transport_run and any(map(_has_conditions, self._tables)):
            message = "Each gap pools all of the run's conditions and controls, and counts each variant as an item."
            advice = "`benchvalid transport` compares the models under each condition."
            findings.append(finding_about(RUN_SCORES, "conditions-pooled", "warning", message, advice))
        return findings

    def model(self, wanted: str | None, option: str) -> str:
        models = self.grid.scores.models
        if wanted is not None:
            return resolve(wanted, models, option=option, what="model")
        if len(models) > 1:
            where = listing((source.name for source in self.study.sources(self.grid.scores.sources)), 3)
            raise InputError(
                f"{where}: there are several models, {listing(map(repr, models), 12)}. Name one with {option}."
            )
        return models[0]

    def side(self, model: str) -> Side:
        scores = self.grid.scores
        runs = self.study.logs.counted if self.study.logs else ()
        own = {name_key(run.benchmark): run for run in runs if run.model == model and run.status is RunStatus.FINISHED}
        taken = {}
        for label, score in zip(self.grid.benchmarks, scores.values[scores.models.index(model)].tolist(), strict=True):
            if not math.isnan(score):
                key = name_key(label.benchmark)
                taken[key] = self._taken(model, label, score, own.get(key))
        begun = {run.benchmark for run in runs if run.model == model}
        begun |= {name for name, matrix in scores.items.items() if model in matrix.models}
        if self.chosen is not None:
            begun = {name for name in begun if name_key(name) in self.chosen}
        unscored = frozenset(name for name in begun if name_key(name) not in taken)
        return Side(model, taken, self._settings(model), unscored)

    def is_named_by_its_file(self) -> bool:
        """Whether its only benchmark has no name but that of a file."""
        scores = self.grid.scores
        from_paths = any(finding.code in _FROM_PATHS for finding in scores.findings)
        if len(scores.benchmarks) > 1 or not from_paths:
            return False
        return not any(table.find(*BENCHMARK) for table in self._tables)

    @cached_property
    def _tables(self) -> list[Table]:
        return list(tables_in(self.study.tables, self.study.columns))

    def _taken(self, model: str, label: BenchmarkLabel, score: float, run: Run | None) -> Taken:
        name, metric = label.benchmark, self.grid.metric_of(label)
        answers = self._answers(model, name, questions_of(run) if run else {})
        is_stated = metric.scale.width is not None and metric.range_from is not Authority.SCORES
        taken = Taken(name, score, metric.scale, is_stated, metric.direction_is_declared, answers)
        if run and self.study.logs:
            return _with_log(taken, run, self.study.logs.main[run])
        if answers:
            return taken
        stderr, count = precision_of(self._tables, model, name, score)
        return replace(taken, stderr=stderr, count=count)

    def _answers(self, model: str, benchmark: str, questions: Mapping[str, str]) -> dict[str, Answer]:
        matrix = self.grid.scores.items.get(benchmark)
        if matrix is None or model not in matrix.models:
            return {}
        row = matrix.models.index(model)
        if not matrix.counts[row].any():
            return {}
        replies = self._replies.get((model, benchmark), {})
        # In a matrix of one model, every item was asked of it.
        blank_is_failure = len(matrix.models) == 1
        answers = {}
        columns = (matrix.totals[row].tolist(), matrix.counts[row].tolist(), matrix.families.tolist())
        for item, total, scored, family in zip(matrix.items, *columns, strict=True):
            failed, target = replies.get(item, (int(blank_is_failure and not scored), None))
            if scored or failed:
                answers[item] = Answer(total, scored, failed, family, target, questions.get(item))
        return answers

    @cached_property
    def _replies(self) -> dict[tuple[str, str], dict[str, tuple[int, str | None]]]:
        """By model, benchmark and item: how many repeats have no score, and the target."""
        found: dict[tuple[str, str], dict[str, tuple[int, str | None]]] = defaultdict(dict)
        replies = self.grid.scores.replies
        if replies is not None:
            each = replies.group_by("model", "benchmark", "item").agg(
                pl.col("score").null_count(), pl.col("target").drop_nulls().min()
            )
            for model, benchmark, item, failed, target in each.iter_rows():
                found[model, benchmark][item] = (failed, target)
        return found

    def _settings(self, model: str) -> dict[str | None, dict[str, str]]:
        settings: dict[str | None, dict[str, str]] = defaultdict(dict)
        for manifest in self.study.manifests:
            for row in ManifestRow.from_frame(manifest):
                if row.model == model:
                    settings[row.benchmark][row.field] = row.value
        return dict(settings)


def _has_conditions(table: Table) -> bool:
    return table.has("shortcut") or table.has("interface")


def _with_log(taken: Taken, run: Run, name: str) -> Taken:
    metric = run.metrics[name]
    stderr = None
    # The harness's error is that of its own figure, which may be the percentage of our share.
    if metric.stderr is not None and metric.reported is not None:
        if math.isclose(metric.reported, taken.score):
            stderr = metric.stderr
        elif math.isclose(metric.reported, 100 * taken.score):
            stderr = metric.stderr / 100
    # Repeats of one item are not further items, and a figure that is no mean has no binomial error.
    has_repeats = len({sample.item for sample in run.samples}) < len(run.samples)
    count = run.expected if metric.is_mean and not has_repeats else None
    return replace(taken, stderr=stderr, count=count, harness=run.harness, metric=name)


def rereadable(source: TableSource) -> TableSource:
    """A pipe's table, kept so that it can be read again. Any other source is returned as it is."""
    if not isinstance(source, str | os.PathLike) or not is_stream(source):
        return source
    table = read_table(source)
    return Derived(pl.DataFrame([table.texts(header) for header in table.headers]), table.name, table.source)


def told_apart(baseline: Side, candidate: Side) -> tuple[Side, Side]:
    """Two sides of one name, each with its revision after it, or else with 'old' or 'new'."""
    old, new = (side.settings.get(None, {}).get("revision") for side in (baseline, candidate))
    if not old or not new or old == new:
        old, new = "old", "new"
    return replace(baseline, name=f"{baseline.name} ({old})"), replace(candidate, name=f"{candidate.name} ({new})")


def under_one_name(baseline: Side, candidate: Side) -> tuple[Side, list[Finding]]:
    """The candidate, with its only benchmark under the baseline's name, as when old.csv meets new.csv."""
    if baseline.taken.keys() == candidate.taken.keys():
        return candidate, []
    ((key, old),) = baseline.taken.items()
    (new,) = candidate.taken.values()
    if lookup(old.benchmark) and lookup(new.benchmark):
        return candidate, []
    message = f"Neither input names its benchmark, so both were taken to hold the same one, called {old.benchmark}."
    finding = finding_about(old.benchmark, "one-benchmark", "info", message, "Add a benchmark column to name it.")
    return replace(candidate, taken={key: replace(new, benchmark=old.benchmark)}), [finding]
