"""What would the gold labels say of every reply? Each model's score on their scale, from a few among many judged.

It also draws the seeded random sample of replies to label next.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated

import numpy as np
import polars as pl

from benchvalid.audits.judge import gaps
from benchvalid.audits.judge.gaps import CorrectedGapRow
from benchvalid.audits.judge.judged import FEWEST_LABELS, REPLY, Judged, Panel, decide_enough_labels, panels_of
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import count, listing, number, stated
from benchvalid.core.vocabulary import Decision
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import saved
from benchvalid.stats.corrected import corrected_mean, random_sample_p
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.resample import Estimate
from benchvalid.storage.csv import as_csv

_NOT_RANDOM_BELOW = 0.01
_MOST_NAMED = 3
_MOST_LINES = 40
_SMALLEST_SAMPLE = 50
_LARGEST_SAMPLE = 500
_ITEM = ["model", "benchmark", "item"]


class LabelStatus(Decision):
    """Whether the gold labels can bear a corrected score."""

    USABLE = "usable"
    TOO_FEW = "too few labels"
    NOT_RANDOM = "not a random sample"
    ALL_ALIKE = "labels all alike"
    """Every label has the same grade, so nothing shows how far the scores spread."""


class CorrectedRow(TableRow, table="corrected"):
    """One model's score on one benchmark, on the gold scale, from one judge's scores and the gold labels."""

    model: Annotated[str, Header("Model")]
    """The model."""
    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    scorer: Annotated[str, Header("Judge")]
    """The judge whose scores were corrected."""
    labelled: Annotated[int, Header("Labelled")]
    """How many of the judged items have a gold label."""
    judged: Annotated[float, Header("Judge's mean")]
    """The judge's own mean, in the judge's unit."""
    estimate: Annotated[float | None, Header("Corrected")]
    """The corrected score, in the gold labels' unit. Null with fewer than 20 labelled items."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    items: Annotated[int, Header("Items")]
    """How many items the judge scored. An item counts once, however many repeats it has."""
    labels_alone: Annotated[float | None, Header("Labels alone")]
    """The mean of the gold labels, without the judge's help."""
    slope: float | None
    """The weight given to the judge, in gold units for each of the judge's. At 0 the judge adds nothing."""
    p_random: float | None
    """The p-value for the labelled items being a random sample, after Holm's correction over this table."""
    status: Annotated[LabelStatus, Header("Labels")]
    """Not a random sample if `p_random` is below 0.01. The estimate and its interval may then be biased."""


class SampleRow(TableRow, table="to_label"):
    """One reply of the random sample to label next. The judge's score is left out, so that it sways nobody."""

    model: str
    """The model."""
    benchmark: str
    """The benchmark."""
    item: str
    """The item's id."""
    repeat: str | None
    """Which of the item's replies to label, if there are repeats."""
    scorer: str
    """The name of the gold labels."""
    labels_so_far: int
    """How many gold labels the whole input had when the sample was drawn."""


SCORES = Outcome(
    "corrected-scores",
    "result",
    "On {benchmark}, the scores of {scorer} corrected by the labels of {gold} are: {scores}.",
    meaning="Each model's score on the gold labels' scale, beside the judge's own mean.",
    prominence=Prominence.ASKED,
)
NO_LABELS = Outcome(
    "gold-none",
    "warning",
    "No reply has a label from '{names}' yet, so no score is corrected. The input has scores from {scorers}. "
    "A random sample of {replies} is ready to label.",
    "{how_to_label}",
)
TOO_FEW = Outcome(
    "gold-too-few",
    "warning",
    f"A corrected score needs {FEWEST_LABELS} labelled items, so there is none for {{scores}}.",
    "{how_to_label}",
    prominence=Prominence.ASKED,
)
NOT_RANDOM = Outcome(
    "gold-not-random",
    "warning",
    "The labelled replies do not look like a random sample for {scores}: they lean to one range of the judge's scores "
    "or of the item ids. Those corrected scores may be biased, so their gaps get no verdict.",
    "Run this command without those labels and with a new --out, and label the sample that it writes.",
    prominence=Prominence.ASKED,
)
ALL_ALIKE = Outcome(
    "gold-all-alike",
    "warning",
    "Every gold label has the same grade, so there is no interval for {scores}.",
    "{how_to_label}",
    prominence=Prominence.ASKED,
)
UNMATCHED = Outcome(
    "gold-unmatched",
    "warning",
    "{labels} had no score from {names} to go with, such as that for {example}. "
    "Its corrected scores leave those replies out.",
    "Check that the model, benchmark, item and repeat are written alike for both, or judge those replies.",
)
NEXT_SAMPLE = Outcome("gold-sample", "info", "A random sample of {replies} is ready to label.", "{how_to_label}")
_LABEL_PROBLEMS = {LabelStatus.TOO_FEW: TOO_FEW, LabelStatus.NOT_RANDOM: NOT_RANDOM, LabelStatus.ALL_ALIKE: ALL_ALIKE}


def decide_status(labels: int, p_random: float, *, has_interval: bool) -> LabelStatus:
    if not decide_enough_labels(labels):
        return LabelStatus.TOO_FEW
    if p_random < _NOT_RANDOM_BELOW:
        return LabelStatus.NOT_RANDOM
    if not has_interval:
        return LabelStatus.ALL_ALIKE
    return LabelStatus.USABLE


def decide_sample_size(most_wanted: int) -> int:
    """How many more of one model's replies to offer, given the most that any of its gaps asks for."""
    return min(max(most_wanted, _SMALLEST_SAMPLE), _LARGEST_SAMPLE)


def run(judged: Judged, evidence: Evidence) -> Iterator[Finding]:
    if judged.scores is None or (gold := judged.gold) is None:
        return
    labels = judged.scores.filter(pl.col("scorer") == gold)
    by_judges = judged.scores.filter(pl.col("scorer") != gold)
    panels = panels_of(by_judges, labels)
    scores = _score_rows(panels)
    pairs = [row for panel in panels for row in gaps.gap_rows(panel, _usable_models(panel, scores))]
    sample = _sample_to_label(by_judges, labels, pairs, gold, judged.seed)
    evidence.put(CorrectedRow, scores)
    evidence.put(CorrectedGapRow, pairs)
    evidence.put(SampleRow, sample)

    remedy = _how_to_label(sample)
    if labels.is_empty():
        scorers = listing(sorted({row.scorer for row in scores}))
        replies = count(len(sample), "reply")
        yield NO_LABELS.about(gold, SampleRow, scorers=scorers, replies=replies, how_to_label=remedy)
        return
    yield from _score_findings(scores, gold)
    yield from gaps.findings(pairs)
    yield from _label_findings(scores, remedy)
    yield from _unmatched_findings(by_judges, labels)
    if sample:
        yield NEXT_SAMPLE.about(gold, SampleRow, replies=count(len(sample), "more reply"), how_to_label=remedy)


def _score_rows(panels: Sequence[Panel]) -> list[CorrectedRow]:
    """Each model is fitted apart, because a judge's errors depend on whose replies it reads."""
    cells = [(panel, model) for panel in panels for model in panel.models]
    scores = [panel.models[model] for panel, model in cells]
    p_random = holm(np.array([random_sample_p(own) if decide_enough_labels(own.labels) else np.nan for own in scores]))
    return [_score_row(panel, model, p) for (panel, model), p in zip(cells, p_random, strict=True)]


def _score_row(panel: Panel, model: str, p_random: float) -> CorrectedRow:
    scores = panel.models[model]
    estimate, slope = Estimate(), None
    if decide_enough_labels(scores.labels):
        fitted = corrected_mean(scores, panel.judge, panel.gold)
        estimate, slope = fitted.estimate(), fitted.slope
    return CorrectedRow(
        model=model,
        benchmark=panel.benchmark,
        scorer=panel.scorer,
        labelled=scores.labels,
        judged=float(np.nanmean(scores.judged)),
        **estimate.fields(),
        items=scores.items,
        labels_alone=float(np.nanmean(scores.gold)) if scores.labels else None,
        slope=slope,
        p_random=p_random,
        status=decide_status(scores.labels, p_random, has_interval=estimate.has_interval),
    )


def _usable_models(panel: Panel, scores: Sequence[CorrectedRow]) -> set[str]:
    of_panel = [row for row in scores if (row.scorer, row.benchmark) == (panel.scorer, panel.benchmark)]
    return {row.model for row in of_panel if row.status is LabelStatus.USABLE}


def _score_findings(rows: Sequence[CorrectedRow], gold: str) -> Iterator[Finding]:
    usable = [row for row in rows if row.status is LabelStatus.USABLE]
    for (scorer, benchmark), group in groupby(usable, lambda row: (row.scorer, row.benchmark)):
        models = sorted(group, key=lambda row: -(row.estimate or 0))
        scores = listing(
            f"{row.model} {stated(row)} (judged {number(row.judged)}; {count(row.labelled, 'label')})" for row in models
        )
        yield SCORES.about((scorer, benchmark), models[0], benchmark=benchmark, scorer=scorer, gold=gold, scores=scores)


def _label_findings(rows: Sequence[CorrectedRow], remedy: str) -> Iterator[Finding]:
    for status, problem in _LABEL_PROBLEMS.items():
        if affected := [row for row in rows if row.status is status]:
            scores = dict.fromkeys(f"{row.model} on {row.benchmark} ({row.labelled:,} labelled)" for row in affected)
            models = [row.model for row in affected]
            yield problem.about(models, affected[0], scores=listing(scores, _MOST_NAMED), how_to_label=remedy)


def _unmatched_findings(by_judges: pl.DataFrame, labels: pl.DataFrame) -> Iterator[Finding]:
    for scorer in sorted(by_judges["scorer"].unique()):
        unmatched = labels.join(by_judges.filter(scorer=scorer), REPLY, how="anti", nulls_equal=True)
        if not unmatched.is_empty():
            example = ", ".join(filter(None, unmatched.select(REPLY).sort(REPLY).row(0)))
            yield UNMATCHED.about(scorer, labels=count(unmatched.height, "gold label"), example=example)


def _sample_to_label(
    judged: pl.DataFrame, labels: pl.DataFrame, gaps: Sequence[CorrectedGapRow], gold: str, seed: int
) -> list[SampleRow]:
    """One reply to each drawn item. All models get the items in one order, so that their labels pair up.

    The rows stay in that order, so whoever stops early still has a random sample.
    """
    wanted = _most_wanted(gaps)
    unlabelled = judged.select(REPLY).unique().join(labels, _ITEM, how="anti")
    draws = unlabelled.select("benchmark", "item", "repeat").unique()
    draws = draws.with_columns(
        item_lot=pl.Series([_lot(seed, benchmark, item) for benchmark, item, _ in draws.rows()], dtype=pl.String),
        repeat_lot=pl.Series([_lot(seed, *reply) for reply in draws.rows()], dtype=pl.String),
    )
    drawn = unlabelled.join(draws, ["benchmark", "item", "repeat"], nulls_equal=True)
    drawn = drawn.sort("item_lot", "model", "repeat_lot").unique(_ITEM, keep="first", maintain_order=True)

    sample = []
    taken: Counter[tuple[str, str]] = Counter()
    for reply in drawn.select(REPLY).iter_rows(named=True):
        board = reply["model"], reply["benchmark"]
        if taken[board] < decide_sample_size(wanted[board]):
            taken[board] += 1
            sample.append(SampleRow(**reply, scorer=gold, labels_so_far=labels.height))
    return sample


def _most_wanted(gaps: Sequence[CorrectedGapRow]) -> Counter[tuple[str, str]]:
    """By model and benchmark, the most further labels that any gap asks for."""
    wanted: Counter[tuple[str, str]] = Counter()
    for gap in gaps:
        for model in (gap.model, gap.other):
            wanted[model, gap.benchmark] = max(wanted[model, gap.benchmark], gap.more_labels or 0)
    return wanted


def _lot(seed: int, *names: str | None) -> str:
    """A random place in line, which does not depend on what else is in the input."""
    return hashlib.sha256(ascii((seed, *names)).encode()).hexdigest()


def sample_file(labels_so_far: int) -> str:
    """Each round of labelling has a file of its own, because the last round's file now holds the user's work."""
    if labels_so_far == 0:
        return "labels/gold.csv"
    return f"labels/gold-after-{labels_so_far}.csv"


def _file_to_label(record: Record) -> dict[str, str]:
    """In the form that `judge` reads, with an empty score column."""
    first = record.rows_of(SampleRow, most=1)
    if not first:
        return {}
    sample = record.frame_of(SampleRow).drop("labels_so_far")
    if sample["repeat"].is_null().all():
        sample = sample.drop("repeat")
    return {sample_file(first[0].labels_so_far): as_csv(sample.with_columns(score=pl.lit(None, pl.String)))}


def _how_to_label(sample: Sequence[SampleRow]) -> str:
    if not sample:
        return "Every item has a label already, so judge and label more items."
    return (
        f"Fill in the score column of {sample_file(sample[0].labels_so_far)} in the output folder, from the top. "
        "Then run this command again with that file as one more input."
    )


def sections(record: Record) -> list[Section]:
    return [_scores_section(record), gaps.section(record)]


def _scores_section(record: Record) -> Section:
    rows = [row for row in record.rows_of(CorrectedRow) if row.estimate is not None]
    rows.sort(key=lambda row: (row.benchmark, row.scorer, -(row.estimate or 0)))
    marks = [_score_mark(row) for row in rows[:_MOST_LINES]]
    reading = (
        "Each model's score on the gold labels' scale, with its 95% interval. The labels measure the judge's error, "
        "and the judge's other scores narrow the interval. The judge's own mean stands beside each."
    )
    if not rows:
        reading = "No model has enough gold labels for a corrected score yet."
    if len(rows) > len(marks):
        reading += f" These are the first {len(marks)} of {len(rows):,}."
    sample = record.rows_of(SampleRow)
    if sample:
        reading += f" {sample_file(sample[0].labels_so_far)} has {count(len(sample), 'reply')} to label next."
    return Section(
        "What would the gold labels say of every reply?",
        reading,
        "This trusts the gold labels, and holds only if the labelled replies were drawn at random.",
        {"corrected": forest(marks, "Corrected score", rules=[])},
        folded=[saved(record, CorrectedRow, "Every corrected score", flagged=_lacks_labels)],
        evidence=[CorrectedRow.table, SampleRow.table],
    )


def _score_mark(row: CorrectedRow) -> Mark:
    group = gaps.group_of(row.benchmark, row.scorer)
    if row.status is LabelStatus.USABLE:
        return Mark(row.model, row, f"judged {row.judged:.2f}", group=group)
    return Mark(row.model, row, row.status, "open", group)


def _lacks_labels(row: CorrectedRow) -> bool:
    return row.status is not LabelStatus.USABLE


def methods(record: Record) -> Statements:
    if any(row.estimate is not None for row in record.rows_of(CorrectedRow)):
        yield Statement(
            "Judged scores were corrected with gold labels by prediction-powered inference, for each model apart",
            works.ANGELOPOULOS,
        )
    if record.ran(CorrectedGapRow):
        yield Statement("Gaps between corrected scores took Holm's correction over the pairs of models", works.HOLM)


CHECK = Check(
    run,
    [CorrectedRow, CorrectedGapRow, SampleRow],
    sections,
    methods,
    figures=["corrected", "corrected-gaps"],
    files=_file_to_label,
)
