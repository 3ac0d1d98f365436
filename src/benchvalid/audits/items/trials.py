"""Does a model pass the same item every time?"""

from collections.abc import Iterator, Sequence
from enum import StrEnum

import numpy as np

from benchvalid.audits.items.flags import nouns_of
from benchvalid.audits.items.suite import Suite
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.scores import ItemMatrix
from benchvalid.core.tables import Evidence, TableRow, grouped
from benchvalid.core.text import Interval, count, listing, stated
from benchvalid.core.vocabulary import Nouns
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Shown, in_percent, saved
from benchvalid.stats.arrays import Floats
from benchvalid.stats.score_interval import share_by_family
from benchvalid.stats.trials import all_succeed, any_succeeds

_USUAL_K = (*range(1, 11), 16, 20, 25, 32, 50, 64, 100, 128, 256)
_FEWEST_WITH_K_TRIALS = 0.8
"""The share of a model's items that must have k trials. Fewer would make another benchmark of it."""

_MOST_TRIAL_GROUPS = 8
_MOST_K_IN_FULL = 5


class TrialStatistic(StrEnum):
    ALL = "pass^k"
    ANY = "pass@k"


class TrialRow(TableRow, table="trials"):
    """How reliably one model passes the items of one benchmark, where it tried them several times."""

    model: str
    """The model."""
    benchmark: str
    """The benchmark."""
    statistic: TrialStatistic
    """`pass^k` is the chance that all of k trials of an item pass, and `pass@k` that at least one does."""
    k: int
    """The number of trials."""
    estimate: float
    """That chance, averaged over items, from 0 to 1."""
    low: float | None
    """The low end of its 95% interval, which treats each item family as one cluster."""
    high: float | None
    """The high end of its 95% interval."""
    items: int
    """How many items have k scored trials or more. The others are left out."""

    def texts(self) -> tuple[str, ...]:
        return (*super().texts(), f"k={self.k}")


_CHANCES = {TrialStatistic.ALL: all_succeed, TrialStatistic.ANY: any_succeeds}

TRIALS = Outcome(
    "trials",
    "result",
    "On {names}, {model} passes {once} of {nouns.item}s in one trial, {always} in all of {k} trials (pass^{k}), "
    "and {ever} in at least one (pass@{k}).",
    "Quote pass^k where every attempt must work.",
    headline="{best} passes {always} of {nouns.item}s in all of {k} trials (pass^{k}), and {ever} in at least one.",
    meaning="The share of items that the best model passes in one trial, in all of k (pass^k), and in any (pass@k).",
    prominence=Prominence.ALWAYS,
)
_NOT_RUN = "There are repeats but no pass^k or pass@k for {benchmarks}: "
WITHOUT_PASSES = Outcome("trials-not-run", "info", _NOT_RUN + "they need scores of 1 for a pass and 0 for a fail.")
SELDOM_REPEATED = Outcome(
    "trials-not-run",
    "info",
    _NOT_RUN + f"they need repeats of at least {_FEWEST_WITH_K_TRIALS:.0%} of a model's items.",
)


def run(suite: Suite, evidence: Evidence) -> Iterator[Finding]:
    rows = []
    without_passes = []
    seldom_repeated = []
    for benchmark in suite.scored:
        matrices = _with_repeats(benchmark.matrix, benchmark.unreduced)
        if not matrices:
            continue
        if not all(matrix.binary for matrix in matrices) or not benchmark.scale.higher_is_better:
            without_passes.append(benchmark.name)
            continue
        own = [
            row
            for matrix in matrices
            for position in range(len(matrix.models))
            for row in _rows(benchmark.name, matrix, position)
        ]
        if own:
            yield _finding(own, benchmark.nouns)
        else:
            seldom_repeated.append(benchmark.name)
        rows += own
    if rows:
        evidence.put(TrialRow, rows)
    if without_passes:
        yield WITHOUT_PASSES.about(without_passes, benchmarks=listing(without_passes, 3))
    if seldom_repeated:
        yield SELDOM_REPEATED.about(seldom_repeated, benchmarks=listing(seldom_repeated, 3))


def _with_repeats(scored: ItemMatrix, unreduced: ItemMatrix | None) -> list[ItemMatrix]:
    """Each scored model's trials, from one matrix or the other. A matrix without repeats is left out."""
    matrices = [scored]
    if unreduced is not None:
        others = set(scored.models) - set(unreduced.models)
        matrices = [unreduced.of_models(scored.models), scored.of_models(others)]
    return [matrix for matrix in matrices if (matrix.counts > 1).any()]


def _sizes(trials: Floats) -> list[int]:
    """The values of k to report; none if too few items were repeated."""
    tried = trials[trials > 0]
    most = max(int(k) for k in (1, *np.unique(tried)) if np.mean(tried >= k) >= _FEWEST_WITH_K_TRIALS)
    if most == 1:
        return []
    return [*(k for k in _USUAL_K if k < most), most]


def _rows(benchmark: str, matrix: ItemMatrix, position: int) -> Iterator[TrialRow]:
    successes, trials = matrix.totals[position].astype(float), matrix.counts[position].astype(float)
    for statistic, chance_of in _CHANCES.items():
        for k in _sizes(trials):
            enough = trials >= k
            chances = chance_of(successes[enough], trials[enough], k)
            estimate = share_by_family(chances, matrix.families[enough], float((trials // k).sum()))
            yield TrialRow(
                model=matrix.models[position],
                benchmark=benchmark,
                statistic=statistic,
                k=k,
                **estimate.fields(),
                items=int(enough.sum()),
            )


def _finding(rows: Sequence[TrialRow], nouns: Nouns) -> Finding:
    """About the model that does best in one trial of this benchmark."""
    single = [row for row in rows if row.k == 1 and row.statistic is TrialStatistic.ALL]
    best = max(single, key=lambda row: row.estimate)
    own = [row for row in rows if row.model == best.model]
    k = max(row.k for row in own)
    percent = {row.statistic: stated(row, 0, scale=100, unit="%") for row in own if row.k == k}
    model = best.model
    if len(single) > 1:
        model += f", the highest of {count(len(single), nouns.model)} with repeats,"
    # This is the model's score, whose interval the ranking gives.
    once = f"{best.estimate:.1%}"
    always, ever = percent[TrialStatistic.ALL], percent[TrialStatistic.ANY]
    strictest = next(row for row in own if row.k == k and row.statistic is TrialStatistic.ALL)
    return TRIALS.about(
        best.benchmark, strictest, model=model, k=k, once=once, always=always, ever=ever, best=best.model, nouns=nouns
    )


def section(record: Record) -> Section:
    rows = record.rows_of(TrialRow)
    has_several = len({row.benchmark for row in rows}) > 1
    by_model = grouped(rows, lambda row: f"{row.model} on {row.benchmark}" if has_several else row.model)
    drawn = sorted(by_model, key=lambda group: -by_model[group][0].estimate)[:_MOST_TRIAL_GROUPS]
    marks = [
        Mark(_trial_label(row), Interval.of(row, scale=100), group=group)
        for group in drawn
        for row in _trials_to_draw(by_model[group], alone=len(by_model) == 1)
    ]
    item, _, an_item, a_model = nouns_of(record)
    reading = (
        f"pass^k is the chance of passing {an_item} in all of k trials, and pass@k in at least one. "
        "The further apart they lie, the more a pass is luck."
    )
    if len(by_model) > len(drawn):
        reading += f" These are the {len(drawn)} highest scores of {len(by_model):,}."
    return Section(
        f"Does {a_model} pass the same {item} every time?",
        reading,
        f"Every repeat of {an_item} counts as a trial. A simulated user or a flaky test adds luck of its own.",
        {"trials": forest(marks, f"Percent of {item}s", rules=[], domain=(0, 100), digits=0)},
        folded=[saved(record, TrialRow, "Every pass^k and pass@k", _trial_columns)],
        evidence=[TrialRow.table],
    )


def _trial_columns(row: TrialRow) -> dict[str, Shown]:
    return {
        "Model": row.model,
        "Benchmark": row.benchmark,
        "Passes in": _trial_label(row),
        "Share of items": in_percent(Interval.of(row)),
        "Items": row.items,
    }


def _trials_to_draw(rows: Sequence[TrialRow], *, alone: bool) -> list[TrialRow]:
    """From the most lenient to the strictest. At one trial the two statistics are the same."""
    most = max(row.k for row in rows)
    if not alone or most > _MOST_K_IN_FULL:
        rows = [row for row in rows if row.k in (1, most)]
    lenient = [row for row in rows if row.statistic is TrialStatistic.ANY and row.k > 1]
    return [*reversed(lenient), *(row for row in rows if row.statistic is TrialStatistic.ALL)]


def _trial_label(row: TrialRow) -> str:
    if row.k == 1:
        return "One trial"
    if row.statistic is TrialStatistic.ALL:
        return f"All of {row.k} (pass^{row.k})"
    return f"Any of {row.k} (pass@{row.k})"


def methods(record: Record) -> Statements:
    if record.ran(TrialRow):
        yield Statement(
            "From repeated trials we estimated the chance that all of k pass, and that at least one does",
            works.YAO,
            works.CHEN,
        )


CHECK = Check(run, [TrialRow], section, methods, figures=["trials"])
