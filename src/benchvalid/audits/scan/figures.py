"""Do the items add up to the headline? Each metric of each run, beside the figure that its items give."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np

from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.logs import CheckReason, FigureCheck, Headline, Logs
from benchvalid.core.metric import PERCENT, Scale
from benchvalid.core.record import Record
from benchvalid.core.runs import Reported, Run
from benchvalid.core.scores import Scores
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import count, number
from benchvalid.readers.survey import Survey
from benchvalid.report.listings import MOST_SHOWN, Shown, declared_columns, introduction, listed, saved

_MOST_STDERR_RATIO = 1.5
"""A bootstrap, or dividing by n in place of n - 1, moves a standard error by less than this."""
_STDERR_ROUNDING = 5e-4

_NOTES = {
    None: "",
    CheckReason.NO_ITEM_SCORES: "the log has no item scores",
    CheckReason.NOT_A_MEAN: "it is no mean of item scores",
    CheckReason.NO_FIGURE: "the harness reported no figure",
    CheckReason.PERCENT: "the harness reports percent",
    CheckReason.EQUAL_SUBTASKS: "the group weighs its subtasks equally",
    CheckReason.UNEXPLAINED: "nothing in the log explains the difference",
}


class MetricRow(TableRow, table="scores"):
    """One metric of one candidate on one benchmark."""

    model: Annotated[str, Header("Model")]
    """The candidate."""
    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    metric: Annotated[str, Header("Metric")]
    """The metric, as the harness names it."""
    main: Annotated[bool, Header("Main")]
    """Whether the audits take this metric as the benchmark's score."""
    items: Annotated[int | None, Header("Items")]
    """How many items have a score."""
    score: Annotated[float | None, Header("Score")]
    """Recomputed from the items where that can be done, and otherwise the reported figure."""
    reported: Annotated[float | None, Header("Reported")] = None
    """The harness's figure, as it wrote it."""
    check: Annotated[FigureCheck, Header("Check")]
    """Whether the two agree."""
    note: Annotated[str | None, Header("Note")] = None
    """The reason for `check`, in words."""
    higher_is_better: Annotated[bool | None, Header("Higher is better")] = None
    """The metric's direction, where a log gives it."""
    part_of: Annotated[str | None, Header("Part of")] = None
    """The group that counts in place of this subtask."""
    reason: CheckReason | None = None
    """The reason for `check`. Null where the figures simply match."""
    score_points: float | None = None
    """`score` in points out of 100. Null where its scale is unbounded or not certain."""
    reported_points: float | None = None
    """`reported` in points out of 100. Null where its scale is unbounded or not certain."""
    stderr: float | None = None
    """The standard error of `score`, in its unit, taking the items as independent. Null where they do not give it."""
    reported_stderr: float | None = None
    """The harness's standard error, in the unit of `score`."""
    stderr_check: FigureCheck | None = None
    """The two standard errors differ when one is over 1.5 times the other, beyond rounding."""

    @property
    def is_contradicted(self) -> bool:
        return FigureCheck.DIFFERS in (self.check, self.stderr_check)


HEADLINE_DIFFERS = Outcome(
    "headline-differs",
    "alert",
    "{model} on {benchmark} ({metric}) reports {reported}, but its items give {recomputed}.",
    "The audits take the reported figure and none of these items. Check that the files belong together.",
)
STDERR_DIFFERS = Outcome(
    "stderr-differs",
    "alert",
    "{model} on {benchmark} ({metric}) reports a standard error of {reported}, but its items give {recomputed}.{more}",
    "Quote the items' standard error, unless the harness clustered the items on purpose.",
)
PARTIAL_SAMPLES = Outcome(
    "partial-samples",
    "warning",
    "The log holds only some of the samples of {runs}, such as {model} on {benchmark}.",
    "The audits take the reported figures for these.",
)


def decide_stderr(reported: float | None, from_items: float | None) -> FigureCheck:
    if reported is None or from_items is None:
        return FigureCheck.UNCHECKED
    smaller, larger = sorted((reported, from_items))
    if larger > _MOST_STDERR_RATIO * smaller + _STDERR_ROUNDING:
        return FigureCheck.DIFFERS
    return FigureCheck.MATCHES


def run(survey: Survey, evidence: Evidence) -> Iterator[Finding]:
    logged = metric_rows(survey.logs)
    from_tables = [row for scores in survey.tables for row in _table_metrics(scores)]
    evidence.put(MetricRow, [*logged, *from_tables])
    return metric_findings(logged)


def metric_rows(logs: Logs) -> list[MetricRow]:
    counted = set(logs.counted)
    return [
        _metric_row(logs, run, name, is_main=run in counted and logs.main[run] == name)
        for run, headlines in logs.headlines.items()
        for name in headlines
    ]


def _metric_row(logs: Logs, run: Run, name: str, *, is_main: bool) -> MetricRow:
    metric, headline = run.metrics[name], logs.headlines[run][name]
    stderr, reported_stderr = _stderr(run, headline), metric.stderr
    is_percent = metric.in_percent or headline.reason is CheckReason.PERCENT
    if is_percent and reported_stderr is not None:
        reported_stderr /= 100
    return MetricRow(
        model=run.model,
        benchmark=run.benchmark,
        metric=name,
        main=is_main,
        items=len(headline.items) or None,
        score=headline.score,
        reported=metric.reported,
        check=headline.check,
        note=_note(run, metric, headline),
        higher_is_better=metric.scale.higher_is_better,
        part_of=logs.part_of.get((run.model, run.benchmark)),
        reason=headline.reason,
        score_points=_points_on(headline.scale, headline.score),
        reported_points=_points_on(PERCENT if is_percent else headline.scale, metric.reported),
        stderr=stderr,
        reported_stderr=reported_stderr,
        stderr_check=decide_stderr(reported_stderr, stderr),
    )


def _table_metrics(scores: Scores) -> Iterator[MetricRow]:
    scales = {benchmark: scores.metric_of(benchmark).scale for benchmark in scores.benchmarks}
    for row, column in np.argwhere(~np.isnan(scores.values)):
        benchmark, score = scores.benchmarks[column], float(scores.values[row, column])
        yield MetricRow(
            model=scores.models[row],
            benchmark=benchmark,
            metric="score",
            main=True,
            items=len(scores.items[benchmark].items) if benchmark in scores.items else None,
            score=score,
            check=FigureCheck.UNCHECKED,
            higher_is_better=None if scales[benchmark].higher_is_better else False,
            score_points=_points_on(scales[benchmark], score),
        )


def _stderr(run: Run, headline: Headline) -> float | None:
    """A group's standard error is pooled within its subtasks, so that of all its items is no check on it."""
    scores = list(headline.items.values())
    if not headline.itemised or run.subtasks or len(scores) < 2:
        return None
    return float(np.std(scores, ddof=1)) / math.sqrt(len(scores))


def _points_on(scale: Scale, score: float | None) -> float | None:
    """A score outside its scale shows that the scale is wrong, and gets no points."""
    points = None if score is None else scale.points(score)
    return points if points is not None and 0 <= points <= 100 else None


def _note(run: Run, metric: Reported, headline: Headline) -> str:
    samples = run.unperturbed
    match headline.reason:
        case CheckReason.PARTIAL_SAMPLES:
            return f"the log holds {len(samples):,} of {count(run.expected or 0, 'sample')}"
        case CheckReason.UNSCORED_AS_ZERO:
            unscored = len({sample.item for sample in samples}) - len(headline.items)
            return f"the harness counted {count(unscored, 'unscored item')} as 0"
        case CheckReason.UNKNOWN_REDUCER:
            return f"its reducer '{metric.reducer}' is not one that we know"
    if metric.in_percent and not headline.items:
        return f"{_NOTES[headline.reason]}, and reports percent"
    return _NOTES[headline.reason]


def metric_findings(rows: Sequence[MetricRow]) -> Iterator[Finding]:
    if contradicted := [row for row in rows if row.stderr_check is FigureCheck.DIFFERS]:
        first = min(contradicted, key=lambda row: not row.main)
        more = f" In all, {len(contradicted):,} standard errors are contradicted." if len(contradicted) > 1 else ""
        facts = _comparison(first, first.reported_stderr, first.stderr)
        yield STDERR_DIFFERS.about((row.benchmark for row in contradicted), first, more=more, **facts)
    for row in rows:
        if row.check is FigureCheck.DIFFERS:
            yield HEADLINE_DIFFERS.about(row.benchmark, row, **_comparison(row, row.reported, row.score))
    if partial := [row for row in rows if row.reason is CheckReason.PARTIAL_SAMPLES]:
        first = partial[0]
        yield PARTIAL_SAMPLES.about(
            (row.benchmark for row in partial),
            first,
            subject=first.benchmark,
            runs=count(len({(row.model, row.benchmark) for row in partial}), "run"),
            model=first.model,
            benchmark=first.benchmark,
        )


def _comparison(row: MetricRow, reported: float | None, recomputed: float | None) -> dict[str, str]:
    names = {"model": row.model, "benchmark": row.benchmark, "metric": row.metric}
    return names | {"reported": number(reported, 4), "recomputed": number(recomputed, 4)}


def section(record: Record) -> Section:
    main = [row for row in record.rows_of(MetricRow) if row.main]
    odd = [row for check in (FigureCheck.DIFFERS, FigureCheck.EXPLAINED) for row in main if row.check is check]
    odd += [row for row in main if row.stderr_check is FigureCheck.DIFFERS and row not in odd]
    recomputed = sum(row.check is not FigureCheck.UNCHECKED for row in main)
    clear = f"No difference in the {count(recomputed, 'main score')} that could be recomputed."
    if not recomputed:
        clear = "No main score could be recomputed."
    reading = introduction(len(odd), "Main scores whose items give another figure, with the reason.", clear)
    if recomputed < len(main):
        reading += f" Not tested, and taken as reported: {count(len(main) - recomputed, 'main score')}."
    return Section(
        "Do the items add up to the headline?",
        reading,
        "Items that add up can still be scored wrongly.",
        shown=listed("", odd[:MOST_SHOWN], _in_brief, 3),
        folded=[saved(record, MetricRow, "Each metric", _in_full, 3, flagged=_is_odd)],
        evidence=[MetricRow.table],
    )


def _is_odd(row: MetricRow) -> bool:
    return row.is_contradicted or (row.main and row.check is FigureCheck.EXPLAINED)


def _in_brief(row: MetricRow) -> dict[str, Shown]:
    return {
        "Model": row.model,
        "Benchmark": row.benchmark,
        "Metric": row.metric,
        "From the items": row.score,
        "Reported": row.reported,
        "Note": _remark(row),
    }


def _in_full(row: MetricRow) -> dict[str, Shown]:
    return declared_columns(row) | {"Note": _remark(row)}


def _remark(row: MetricRow) -> str | None:
    if row.stderr_check is not FigureCheck.DIFFERS:
        return row.note
    remark = f"the standard error is reported as {number(row.reported_stderr, 4)}, against {number(row.stderr, 4)}"
    return f"{row.note}; {remark}" if row.note else remark


CHECK = Check(run, [MetricRow], section)
