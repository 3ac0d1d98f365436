"""Which models differ, once the judge is corrected? Part of the check in `corrected`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, groupby
from typing import Annotated

import numpy as np

from benchvalid.audits.judge.judged import FEWEST_LABELS, Panel, decide_enough_labels
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Header, TableRow
from benchvalid.core.text import count, listing, stated
from benchvalid.core.vocabulary import Decision, tone_of
from benchvalid.report.charts import Mark, forest
from benchvalid.report.charts.style import short
from benchvalid.report.listings import saved
from benchvalid.stats.corrected import CorrectedGap, corrected_gap, corrected_mean
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.resample import Estimate

_GAP_SHOWN_BELOW = 0.05
_MOST_NAMED = 3
_MOST_LINES = 40


class CorrectedVerdict(Decision):
    """Where a model's corrected score stands against another's. Higher need not be better."""

    HIGHER = "higher"
    LOWER = "lower"
    UNDECIDED = "undecided"
    UNTESTED = "untested"
    """The labels of one of the two are not usable."""


class CorrectedGapRow(TableRow, table="corrected_gaps"):
    """The gap between two models' corrected scores on one benchmark, under one judge."""

    model: Annotated[str, Header("Model")]
    """The model whose name sorts first."""
    other: Annotated[str, Header("Minus")]
    """The model that it is compared with."""
    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    scorer: Annotated[str, Header("Judge")]
    """The judge whose scores were corrected."""
    paired: Annotated[bool, Header("Paired")]
    """Whether both are scored on the items that they share. If they share under 20, each is scored on its own."""
    items: int
    """How many judged items were compared, for the model that has fewer."""
    labelled: int
    """How many of the compared items have a gold label, for the model that has fewer."""
    estimate: Annotated[float | None, Header("Gap")]
    """`model` minus `other`, in the gold labels' unit. Null with fewer than 20 labelled items."""
    low: float | None
    """The low end of its 95% interval, which is not corrected for the number of pairs."""
    high: float | None
    """The high end of its 95% interval."""
    p_holm: Annotated[float | None, Header("p (Holm)")]
    """The two-sided p-value, after Holm's correction over this benchmark's pairs under this judge."""
    verdict: Annotated[CorrectedVerdict, Header("Verdict")]
    """Higher or lower if `p_holm` is below 0.05."""
    more_labels: Annotated[int | None, Header("More labels")]
    """For an undecided gap, the further labels for each model that would show a gap of this size four times in five.

    Null if labelling every item would not be enough.
    """


GAPS = Outcome(
    "corrected-gaps",
    "result",
    "On {benchmark}, the corrected scores of {scorer} tell apart {shown:,} of {pairs} of models.{details}",
    "{what_would_decide}",
    meaning="How many pairs of models the corrected scores tell apart, and what would decide the others.",
    prominence=Prominence.ASKED,
)
UNPAIRED = Outcome(
    "corrected-unpaired",
    "warning",
    f"These share under {FEWEST_LABELS} items, so each is scored on its own: {{pairs}}. "
    "Such a gap may only show that one model had easier items.",
    "Judge the models on the same items.",
    prominence=Prominence.ASKED,
)


def decide_paired(shared_items: int) -> bool:
    """Fewer shared items could never hold enough labels."""
    return shared_items >= FEWEST_LABELS


def decide_gap(gap: float, p_holm: float) -> CorrectedVerdict:
    """A p-value of NaN means that there was no test."""
    if math.isnan(p_holm):
        return CorrectedVerdict.UNTESTED
    if p_holm >= _GAP_SHOWN_BELOW:
        return CorrectedVerdict.UNDECIDED
    return CorrectedVerdict.HIGHER if gap > 0 else CorrectedVerdict.LOWER


def decide_more_labels(needed: float, labels: int, items: int) -> int | None:
    """None if there are not that many items to label."""
    if needed > items:
        return None
    return math.ceil(needed) - labels


def gap_rows(panel: Panel, usable: set[str]) -> list[CorrectedGapRow]:
    """A gap is tested only if both models are among those whose labels are `usable`."""
    pairs = [_measured(panel, model, other) for model, other in combinations(panel.models, 2)]
    p = np.array([gap.p if gap and {row.model, row.other} <= usable else np.nan for row, gap in pairs])
    tests = int(np.isfinite(p).sum())
    rows = []
    for (row, gap), p_holm in zip(pairs, holm(p), strict=True):
        verdict, more_labels = decide_gap(row.estimate or 0, p_holm), None
        if gap and verdict is CorrectedVerdict.UNDECIDED:
            more_labels = decide_more_labels(gap.labels_needed(tests), row.labelled, row.items)
        rows.append(replace(row, p_holm=p_holm, verdict=verdict, more_labels=more_labels))
    return rows


def _measured(panel: Panel, model: str, other: str) -> tuple[CorrectedGapRow, CorrectedGap | None]:
    """One pair's row before any test, and its gap if there are labels enough."""
    a, b = panel.models[model], panel.models[other]
    paired = decide_paired(a.on_items_of(b).items)
    if paired:
        a, b = a.on_items_of(b), b.on_items_of(a)
    labels = min(a.labels, b.labels)
    gap = None
    if decide_enough_labels(labels):
        gap = corrected_gap(corrected_mean(a, panel.judge, panel.gold), corrected_mean(b, panel.judge, panel.gold))
    row = CorrectedGapRow(
        model=model,
        other=other,
        benchmark=panel.benchmark,
        scorer=panel.scorer,
        paired=paired,
        items=min(a.items, b.items),
        labelled=labels,
        **(gap.estimate() if gap else Estimate()).fields(),
        p_holm=None,
        verdict=CorrectedVerdict.UNTESTED,
        more_labels=None,
    )
    return row, gap


def findings(gaps: Sequence[CorrectedGapRow]) -> Iterator[Finding]:
    for _, group in groupby(gaps, lambda row: (row.scorer, row.benchmark)):
        pairs = list(group)
        if any(row.verdict is not CorrectedVerdict.UNTESTED for row in pairs):
            yield _gaps_finding(pairs)
    if unpaired := [row for row in gaps if not row.paired and row.verdict is not CorrectedVerdict.UNTESTED]:
        named = dict.fromkeys(f"{row.model} against {row.other} on {row.benchmark}" for row in unpaired)
        models = [model for row in unpaired for model in (row.model, row.other)]
        yield UNPAIRED.about(models, unpaired[0], pairs=listing(named, _MOST_NAMED))


def _gaps_finding(pairs: Sequence[CorrectedGapRow]) -> Finding:
    scorer, benchmark = pairs[0].scorer, pairs[0].benchmark
    shown = [row for row in pairs if _differs(row)]
    undecided = [row for row in pairs if row.verdict is CorrectedVerdict.UNDECIDED]
    details = ""
    widest = max(shown or pairs, key=lambda row: abs(row.estimate or 0))
    if shown:
        details += f" The widest of those gaps is {widest.model} minus {widest.other}, {stated(widest, signed=True)}."
    if untested := len(pairs) - len(shown) - len(undecided):
        details += f" {count(untested, 'pair')} had no usable labels on the items compared."
    return GAPS.about(
        (scorer, benchmark),
        widest,
        benchmark=benchmark,
        scorer=scorer,
        shown=len(shown),
        pairs=count(len(pairs), "pair"),
        details=details,
        what_would_decide=_what_would_decide(undecided),
    )


def _what_would_decide(undecided: Sequence[CorrectedGapRow]) -> str:
    within_reach = sorted((row.more_labels, row.model, row.other) for row in undecided if row.more_labels)
    sentences = []
    if within_reach:
        fewest, model, other = within_reach[0]
        sentences.append(
            f"If the gap is as estimated, about {count(fewest, 'more label')} for each model "
            f"would decide {model} against {other}."
        )
    if len(within_reach) > 1:
        sentences.append(f"About {within_reach[-1][0]:,} would decide {count(len(within_reach), 'pair')}.")
    out_of_reach = len(undecided) - len(within_reach)
    if out_of_reach:
        sentences.append(f"For {count(out_of_reach, 'pair')}, labelling every item may not be enough: add items.")
    return " ".join(sentences)


def section(record: Record) -> Section:
    rows = [row for row in record.rows_of(CorrectedGapRow) if row.estimate is not None]
    rows.sort(key=lambda row: (row.benchmark, row.scorer, -abs(row.estimate or 0)))
    marks = [_gap_mark(row) for row in rows[:_MOST_LINES]]
    reading = (
        "The first model's corrected score minus the second's. A verdict allows for the number of pairs, so an "
        "interval can miss zero and still be undecided. Further labels are counted for each model."
    )
    if len(rows) > len(marks):
        reading += f" These are the first {len(marks)} of {len(rows):,}."
    return Section(
        "Which models differ, once the judge is corrected?",
        reading,
        "The count of further labels takes the estimated gap as true, so it is rough. Higher need not be better.",
        {"corrected-gaps": forest(marks, "Corrected gap")},
        folded=[saved(record, CorrectedGapRow, "Every corrected gap", flagged=_differs)] if rows else [],
        evidence=[CorrectedGapRow.table],
    )


def _gap_mark(row: CorrectedGapRow) -> Mark:
    note = row.verdict.words
    if row.verdict is CorrectedVerdict.UNDECIDED and row.more_labels:
        note += f"; label {row.more_labels:,} more"
    label = f"{short(row.model, 18)} − {short(row.other, 18)}"
    return Mark(label, row, note, tone_of(row.verdict), group_of(row.benchmark, row.scorer))


def _differs(row: CorrectedGapRow) -> bool:
    return row.verdict in (CorrectedVerdict.HIGHER, CorrectedVerdict.LOWER)


def group_of(benchmark: str, scorer: str) -> str:
    """The heading over one panel's lines in a figure."""
    return f"{short(benchmark, 20)}, by {short(scorer, 15)}"
