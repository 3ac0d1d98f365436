"""Joining scores to their labels, and guessing the labels that nobody gave."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from benchvalid.core.agents import Agent
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.labels import BenchmarkLabel, ModelLabel
from benchvalid.core.metric import Authority, Metric
from benchvalid.core.scores import NOT_LISTED, Grid, Scores
from benchvalid.core.text import count, listing, name_key, nearest
from benchvalid.errors import InputError
from benchvalid.readers.catalogue import lookup, whole_benchmark
from benchvalid.readers.catalogue.editions import with_editions
from benchvalid.readers.implausible.directions import contradictions
from benchvalid.readers.labels.families import guess_family, without_notes
from benchvalid.readers.labels.tables import BenchmarkLabels, ModelLabels
from benchvalid.readers.metrics import metric_named
from benchvalid.readers.metrics.words import Sense, wording_of
from benchvalid.readers.tables import header_key

_CORRECT_BENCHMARKS = "Correct labels/benchmarks.csv in the output folder and pass it back with --benchmarks."
_FEWEST_WHOLE = 3
_SHOWN = 6
_SEARCHED = 20
"""Names for which a nearest match is sought; each search reads every name on the other side."""

LABELS_GUESSED = Outcome(
    "labels-guessed",
    "warning",
    "Labels for {guessed:,} of {benchmarks} were guessed from their names{lower}.",
    _CORRECT_BENCHMARKS,
    prominence=Prominence.GUESS,
)
LABELS_UNKNOWN = Outcome(
    "labels-unknown",
    "warning",
    "The catalogue does not know {benchmarks}, kept with no concept: {which}.",
    _CORRECT_BENCHMARKS,
    prominence=Prominence.IF_ROOM,
)
ONLY_SUB_SCORES = Outcome(
    "only-sub-scores",
    "warning",
    "Not audited, because the scores hold only sub-scores and no overall score: {parents}.",
    "Add a column with the overall score. To audit the parts instead, blank their parent in labels/benchmarks.csv "
    "in the output folder and pass it back with --benchmarks.",
)
DIRECTION_FROM_SCORES = Outcome(
    "direction-from-scores",
    "warning",
    "Higher is taken as better for {benchmarks}, as the scores' own metric suggests, though tables often report "
    "them the other way round.",
    _CORRECT_BENCHMARKS,
)
DIRECTION_FROM_NAME = Outcome(
    "direction-from-name",
    "warning",
    "Lower is taken as better for {benchmarks}, from the name of the benchmark or its metric.",
    "{remedy}",
)
DIRECTION_GUESSED = Outcome(
    "direction-guessed",
    "warning",
    "Which end is better was guessed for {benchmarks} that tables report in either direction: {which}. A wrong "
    "direction reverses the sign of a benchmark's correlations.",
    "{remedy}",
    prominence=Prominence.GUESS,
)
DIRECTION_CONFLICT = Outcome(
    "direction-conflict",
    "warning",
    "The scores mark {benchmarks} as lower is better. {file} says higher, and is followed.",
    "Set higher_is_better in {file}.",
)
COLUMNS_NOT_LISTED = Outcome(
    "columns-not-listed",
    "warning",
    "Left out {columns} not listed in {file}: {which}.",
    "Add a row to {file} to keep one.",
)
LABELS_UNMATCHED = Outcome(
    "labels-unmatched",
    "warning",
    "{file} lists {benchmarks} with no scores: {which}.",
    "Spell the names as the scores do.",
)
MODELS_UNMATCHED = Outcome(
    "models-unmatched", "warning", "{file} has no row for {models}: {which}.", "Add the rows, or spell the names alike."
)
MODELS_UNSCORED = Outcome("models-unscored", "info", "{file} lists {models} with no scores: {which}.")
FAMILIES_GUESSED = Outcome(
    "families-guessed",
    "warning",
    "Model families for {guessed:,} of {models} were guessed from their names, giving {families} in all.{unrecognised}",
    "Correct labels/models.csv in the output folder and pass it back with --models.",
    prominence=Prominence.IF_ROOM,
)


def label_scores(
    scores: Scores,
    benchmarks: BenchmarkLabels | None = None,
    models: ModelLabels | None = None,
    *,
    report_guesses: bool = True,
) -> Grid:
    """Give every benchmark and model a label, and record each mismatch on the scores.

    Guesses are recorded too, unless the audit rests on no concept or family and words its directions itself.
    """
    tables = [table for table in (benchmarks, models) if table is not None]
    findings = [finding for table in tables for finding in table.findings]
    metrics = {name: _metric_of(name, scores) for name in scores.benchmarks}
    scores = replace(scores, metrics=metrics)
    if benchmarks and benchmarks.chosen:
        scores = _keep_listed(scores, benchmarks)
    labels = with_editions(_benchmark_labels(scores, benchmarks))
    findings += _about_benchmarks(labels, scores, benchmarks, report_guesses=report_guesses)
    doubts = list(contradictions(scores, labels))
    findings += doubts
    labels = _without_directions(labels, {finding.subject for finding in doubts})
    model_labels = _label_models(scores, models)
    if models is not None:
        findings += _about_model_names(scores, models)
    if report_guesses:
        findings += _about_families(model_labels)
    sources = tuple(dict.fromkeys((*scores.sources, *(table.source for table in tables))))
    return Grid(replace(scores, findings=(*scores.findings, *findings), sources=sources), labels, model_labels)


def _metric_of(benchmark: str, scores: Scores) -> Metric:
    """Agents' files are named for how they were run, as in long-timeout. Such a name makes no pass a failure."""
    metric, matrix = scores.metrics.get(benchmark) or metric_named(benchmark), scores.items.get(benchmark)
    are_passes = matrix is not None and matrix.binary and not scores.agents.keys().isdisjoint(matrix.models)
    if not are_passes or metric.scale.higher_is_better or metric.direction_is_declared or lookup(benchmark):
        return metric
    wording = wording_of(benchmark)
    if wording.is_amount or wording.sense is Sense.LOSS:
        return metric
    by_header = metric_named("", metric.name)
    return metric.pointing(by_header.scale.direction, by_header.direction_from, either_way=by_header.either_way)


def _about_benchmarks(
    labels: Sequence[BenchmarkLabel], scores: Scores, table: BenchmarkLabels | None, *, report_guesses: bool
) -> Iterator[Finding]:
    if report_guesses and (table is None or table.only_declares):
        yield from _about_guesses(labels)
        yield from _about_overruled_guesses(labels, scores)
        yield from _about_sub_scores(labels)
    if table:
        yield from _about_listing(scores, table)
        yield from _about_overruled_scores(labels, scores, table)
    if report_guesses:
        yield from _about_directions(labels, table)


def relabelled(guess: BenchmarkLabel, row: BenchmarkLabel, table: BenchmarkLabels) -> BenchmarkLabel:
    """A benchmark's label once the table's row is heard. A row with no direction leaves it to the other sources."""
    directed = guess if row.direction_guessed else row
    if table.only_declares:
        given = {column: getattr(row, column) for column in ("domain", "format", "min", "max", "parent", "target")}
        row = replace(guess, **{column: value for column, value in given.items() if value is not None})
    elif directed.direction_from is Authority.NOBODY:
        # Whoever labels a benchmark and leaves out its direction more likely has it pointing up.
        directed = replace(directed, higher_is_better=True)
    return replace(
        row,
        benchmark=guess.benchmark,
        higher_is_better=directed.higher_is_better,
        direction_uncertain=directed.direction_uncertain,
        direction_from=directed.direction_from,
    )


def _benchmark_labels(scores: Scores, table: BenchmarkLabels | None) -> tuple[BenchmarkLabel, ...]:
    known = _without_needless_parents([lookup(name) or BenchmarkLabel(name) for name in scores.benchmarks])
    guesses = [label.directed_as(scores.metrics[label.benchmark]) for label in known]
    if table is None:
        return tuple(guesses)
    rows = {name_key(row.benchmark): row for row in table.labels}
    matches = [rows.get(name_key(guess.benchmark)) for guess in guesses]
    return tuple(relabelled(guess, row, table) if row else guess for guess, row in zip(guesses, matches, strict=True))


def _without_directions(labels: Sequence[BenchmarkLabel], doubted: Collection[str]) -> tuple[BenchmarkLabel, ...]:
    """No gate may rest on a guess that the scores contradict."""
    return tuple(
        replace(each, direction_from=Authority.NOBODY) if each.benchmark in doubted else each for each in labels
    )


def _about_overruled_guesses(labels: Sequence[BenchmarkLabel], scores: Scores) -> Iterator[Finding]:
    """HarmBench as a safety score points the other way than as an attack rate."""
    higher = [label.benchmark for label in labels if label.higher_is_better]
    higher = [name for name in higher if scores.metrics[name].scale.higher_is_better]
    if overruled := [name for name in higher if not metric_named(name).scale.higher_is_better]:
        yield DIRECTION_FROM_SCORES.about(overruled, benchmarks=listing(overruled))


def _missing_parents(labels: Sequence[BenchmarkLabel]) -> Counter[str]:
    """Parents that are no column themselves, each with its number of sub-scores."""
    present = {whole_benchmark(label.benchmark) for label in labels}
    return Counter(label.parent for label in labels if label.parent and label.parent not in present)


def _without_needless_parents(labels: Sequence[BenchmarkLabel]) -> list[BenchmarkLabel]:
    """Sub-scores are not audited, so a part stands for its absent parent if it is alone or little else is left."""
    little_else = sum(not label.parent for label in labels) < _FEWEST_WHOLE
    needless = {parent for parent, parts in _missing_parents(labels).items() if parts == 1 or little_else}
    return [replace(label, parent=None, target=None) if label.parent in needless else label for label in labels]


def _about_sub_scores(labels: Sequence[BenchmarkLabel]) -> Iterator[Finding]:
    if missing := _missing_parents(labels):
        parents = listing(f"{parent} ({count(parts, 'column')})" for parent, parts in missing.items())
        yield ONLY_SUB_SCORES.about("benchmarks", parents=parents)


def _about_guesses(labels: Sequence[BenchmarkLabel]) -> Iterator[Finding]:
    if guessed := [label for label in labels if label.guessed]:
        lower = [label.benchmark for label in guessed if not label.higher_is_better]
        clause = f"; lower is taken as better for {listing(lower)}" if lower else ""
        yield LABELS_GUESSED.about(
            "benchmarks", guessed=len(guessed), benchmarks=count(len(labels), "benchmark"), lower=clause
        )
    if unknown := [label.benchmark for label in labels if not label.guessed]:
        yield LABELS_UNKNOWN.about("benchmarks", benchmarks=count(len(unknown), "benchmark"), which=listing(unknown))


def _about_directions(labels: Sequence[BenchmarkLabel], table: BenchmarkLabels | None) -> Iterator[Finding]:
    remedy = f"Set higher_is_better in {table.name}." if table else _CORRECT_BENCHMARKS
    # The finding on guessed labels already names those that the catalogue knows.
    lower = [label for label in labels if not label.higher_is_better and not label.guessed]
    if by_words := [label.benchmark for label in lower if label.direction_guessed and not label.direction_uncertain]:
        yield DIRECTION_FROM_NAME.about("benchmarks", benchmarks=listing(by_words, 12), remedy=remedy)
    unsure = [
        f"{label.benchmark} ({'higher' if label.higher_is_better else 'lower'})"
        for label in sorted(labels, key=lambda label: label.parent is not None)
        if label.direction_uncertain
    ]
    if unsure:
        number = count(len(unsure), "benchmark")
        yield DIRECTION_GUESSED.about("benchmarks", benchmarks=number, which=listing(unsure, 12), remedy=remedy)


def _keep_listed(scores: Scores, table: BenchmarkLabels) -> Scores:
    listed = table.chosen
    unlisted = dict.fromkeys(_absent(scores.benchmarks, listed), NOT_LISTED)
    columns = [column for column, name in enumerate(scores.benchmarks) if name not in unlisted]
    if not columns:
        raise InputError(
            f"{table.name}: no benchmark in it matches a score column. It lists "
            f"{_with_nearest(listed, scores.benchmarks)}; the scores have {listing(scores.benchmarks)}. "
            "Spell the names alike, or leave out --benchmarks to guess the labels."
        )
    if not unlisted:
        return scores
    kept = tuple(scores.benchmarks[column] for column in columns)
    return replace(
        scores,
        benchmarks=kept,
        values=scores.values[:, columns],
        items={name: matrix for name, matrix in scores.items.items() if name not in unlisted},
        replies=None if scores.replies is None else scores.replies.filter(pl.col("benchmark").is_in(kept)),
        trials=None if scores.trials is None else scores.trials.filter(pl.col("benchmark").is_in(kept)),
        metrics={name: scores.metrics[name] for name in kept},
        left_out={**scores.left_out, **unlisted},
    )


def _about_listing(scores: Scores, table: BenchmarkLabels) -> Iterator[Finding]:
    unlisted = [name for name, reason in scores.left_out.items() if reason == NOT_LISTED]
    if unlisted:
        columns = count(len(unlisted), "score column")
        yield COLUMNS_NOT_LISTED.about("benchmarks", columns=columns, file=table.name, which=listing(unlisted))
    if unscored := _absent((label.benchmark for label in table.labels), scores.benchmarks):
        names = _with_nearest(unscored, unlisted or scores.benchmarks)
        yield LABELS_UNMATCHED.about(
            "benchmarks", file=table.name, benchmarks=count(len(unscored), "benchmark"), which=names
        )


def _about_overruled_scores(
    labels: Sequence[BenchmarkLabel], scores: Scores, table: BenchmarkLabels
) -> Iterator[Finding]:
    declared = {name: metric.scale for name, metric in scores.metrics.items() if metric.direction_is_declared}
    lower = {name for name, scale in declared.items() if not scale.higher_is_better}
    if overruled := [label.benchmark for label in labels if label.higher_is_better and label.benchmark in lower]:
        yield DIRECTION_CONFLICT.about("benchmarks", benchmarks=listing(overruled), file=table.name)


def _label_models(scores: Scores, table: ModelLabels | None) -> tuple[ModelLabel, ...]:
    rows = {model: table.row_for(model) if table else None for model in scores.models}
    stated = {name_key(model): family for model, family in scores.families.items()}
    stated |= {name_key(row.model): row.family for row in (table.labels if table else ()) if not row.guessed}
    for model, row in rows.items():
        if row and not row.guessed:
            stated.setdefault(name_key(model), row.family)
    families = _families(scores.models, stated, scores.agents)
    labels = []
    for model, row in rows.items():
        released = row.release_date if row and row.release_date else scores.release_dates.get(model)
        is_guessed, cutoff = name_key(model) not in stated, row.cutoff if row else None
        labels.append(ModelLabel(model, families[model], released, is_guessed, cutoff))
    return tuple(labels)


def _families(models: Sequence[str], stated: Mapping[str, str], agents: Mapping[str, Agent]) -> dict[str, str]:
    """Each model's family: the stated one, else that of its stated siblings, else a guess from its name."""
    spelling = {name_key(family): family for family in stated.values()}
    stated = {model: spelling[name_key(family)] for model, family in stated.items()}
    families = {model: stated[name_key(model)] for model in models if name_key(model) in stated}
    if len(families) == len(models):
        return families
    # A guess takes the user's name for that family, or it would split siblings between "Llama 2" and "llama-2".
    adopted = {header_key(family): family for family in stated.values()}
    siblings: dict[str | None, set[str]] = {}
    named = {name_key(name): _name_of_model(name, agent) for name, agent in agents.items()}
    for model, family in stated.items():
        siblings.setdefault(guess_family(named.get(model, model)), set()).add(family)
    for model in models:
        if model in families:
            continue
        name = named.get(name_key(model), model)
        guess = guess_family(name)
        if guess and len(siblings.get(guess, ())) == 1:
            (families[model],) = siblings[guess]
        else:
            # Configurations of one model differ by a note in brackets.
            guess = guess or without_notes(name)
            families[model] = adopted.setdefault(header_key(guess), guess)
    return families


def _name_of_model(candidate: str, agent: Agent) -> str:
    """The name from which to guess an agent's family. A scaffold such as claude-code may run any model."""
    if agent.model or not agent.scaffold:
        return agent.model or candidate
    return candidate if name_key(agent.scaffold) == name_key(candidate) else agent.scaffold


def _about_model_names(scores: Scores, table: ModelLabels) -> Iterator[Finding]:
    listed = [label.model for label in table.labels]
    matches = {model: table.row_for(model) for model in scores.models}
    unlisted = [model for model, row in matches.items() if row is None]
    spare = _absent(listed, (row.model for row in matches.values() if row))
    if len(unlisted) == len(scores.models):
        raise InputError(
            f"{table.name}: no model in it matches the scores, which have {_with_nearest(unlisted, listed)}. "
            "Spell the names alike, or leave out --models to guess the model families."
        )
    if unlisted:
        names = _with_nearest(unlisted, spare or listed)
        yield MODELS_UNMATCHED.about(
            "models", file=table.name, models=count(len(unlisted), "scored model"), which=names
        )
    if spare:
        yield MODELS_UNSCORED.about("models", file=table.name, models=count(len(spare), "model"), which=listing(spare))


def _about_families(labels: Sequence[ModelLabel]) -> Iterator[Finding]:
    if not (guessed := [label for label in labels if label.guessed]):
        return
    unrecognised = ""
    if alone := [label.model for label in guessed if label.family == label.model and not guess_family(label.model)]:
        unrecognised = (
            f" No model family was recognised for {count(len(alone), 'model')} ({listing(alone)}). "
            "Intervals are too narrow if siblings count as separate model families."
        )
    yield FAMILIES_GUESSED.about(
        "models",
        guessed=len(guessed),
        models=count(len(labels), "model"),
        families=count(len({label.family for label in labels}), "model family"),
        unrecognised=unrecognised,
    )


def _absent(names: Iterable[str], others: Iterable[str]) -> list[str]:
    keys = set(map(name_key, others))
    return [name for name in names if name_key(name) not in keys]


def _with_nearest(names: Sequence[str], others: Collection[str]) -> str:
    """The names as a list, those that look like misspellings first, each with its nearest match."""
    close: dict[str, str] = {}
    for name in names[:_SEARCHED]:
        if len(close) < _SHOWN and (match := nearest(name, others)):
            close[name] = match
    hinted = [f"'{name}' (nearest: '{match}')" for name, match in close.items()]
    return listing([*hinted, *(f"'{name}'" for name in names if name not in close)], _SHOWN)
