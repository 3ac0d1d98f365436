"""Do scorers agree on the same replies, and what does swapping them do to scores and ranks?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Annotated

import numpy as np
import polars as pl

from benchvalid.audits.judge.agreement import (
    KAPPA_RANGE,
    SOUND_KAPPA,
    AgreementVerdict,
    decide_agreement,
    kappa_mark,
    numbered,
)
from benchvalid.audits.judge.judged import REPLY, TIE_DIGITS, Judged
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Cell, Section
from benchvalid.core.metric import Scale
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import Interval, count, number, stated
from benchvalid.core.vocabulary import Decision
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.charts.style import short
from benchvalid.report.listings import PValue, Shown, listed, saved
from benchvalid.stats.agreement import allowing_for_unseen, correlation, kappa, weighted_kappa
from benchvalid.stats.arrays import Floats, Ints, codes
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.paired import paired_gap, resampled_gap
from benchvalid.stats.ranks import places
from benchvalid.stats.resample import Resamples
from benchvalid.stats.shares import family_mean

SWAP_SIGNIFICANCE = 0.05
_PASS_AND_FAIL = 2
_FEWEST_FOR_OWN_SCALE = 20
"""With fewer replies, a benchmark's mean and spread are too uncertain to rescale it by."""
_MOST_LINES = 24


class AgreementRow(TableRow, table="agreement"):
    """How far two scorers agree on the replies that both scored."""

    a: Annotated[str, Header("Scorer")]
    """The scorer whose name sorts first."""
    b: Annotated[str, Header("Other scorer")]
    """The other scorer."""
    items: Annotated[int, Header("Replies")]
    """How many replies both scored."""
    estimate: Annotated[float | None, Header("Kappa")]
    """Cohen's kappa, with quadratic weights if the scores are graded: 1 is perfect agreement, and 0 is chance. Null if
    both give every reply one and the same score."""
    low: float | None
    """The low end of its 95% interval, which treats each item as one cluster."""
    high: float | None
    """The high end of its 95% interval."""
    same: Annotated[float, Header("Agreed", percent=True)]
    """The share of replies on which they agree, from 0 to 1."""
    cut: Annotated[float | None, Header("Counted as high from")]
    """The score from which a graded score counts as high. Null if the scores were compared as they are, which is
    always so from schema 2."""
    verdict: Annotated[AgreementVerdict, Header("Verdict")]
    """Passed if the whole interval is at 0.6 or above, and failed if it is all below."""
    graded: bool | None = None
    """Whether the scores take more than two values. Null in a result of schema 1, as are the columns after it."""
    spearman: Annotated[float | None, Header("Rank correlation")] = None
    """The rank correlation, from -1 to 1: whether they order the replies alike. Null if either never varies."""
    pearson: float | None = None
    """The linear correlation, from -1 to 1."""
    mean_a: float | None = None
    """The mean score under `a`, in the scores' own unit."""
    mean_b: float | None = None
    """The mean score under `b`, on the same replies."""
    offset: float | None = None
    """`mean_b` minus `mean_a`."""
    offset_low: float | None = None
    """The low end of the offset's 95% interval, which treats each item as one cluster."""
    offset_high: float | None = None
    """The high end of the offset's 95% interval."""


class SwapVerdict(Decision):
    """Whether another scorer changes a model's score by more than the luck of the items."""

    CHANGED = "changed"
    UNDECIDED = "undecided"


class SwapRow(TableRow, table="swaps"):
    """What happens to one model's score and rank when scorer `b` replaces scorer `a`."""

    a: str
    """The scorer whose name sorts first."""
    b: str
    """The scorer that replaces it."""
    benchmark: str
    """The benchmark."""
    model: str
    """The model."""
    score_a: float
    """Its mean score under `a`, on the replies that both scored."""
    score_b: float
    """Its mean score under `b`, on the same replies."""
    rank_a: float
    """Its rank under `a`. The highest score has rank 1, and tied models share their mean rank."""
    rank_b: float
    """Its rank under `b`."""
    estimate: float
    """`score_b` minus `score_a`, in the scores' own unit."""
    low: float | None
    """The low end of its 95% interval, paired by item."""
    high: float | None
    """The high end of its 95% interval."""
    p_holm: float | None
    """The two-sided p-value for any change, after Holm's correction over the benchmark's models."""
    verdict: SwapVerdict | None = None
    """Changed if `p_holm` is below 0.05. Null in a result of schema 1."""
    is_share: bool | None = None
    """Whether the scores run from 0 to 1, so that sentences give the change in points."""

    @property
    def change(self) -> str:
        return stated(self, 1, signed=True, scale=100, unit=" points") if self.is_share else stated(self, signed=True)


AGREE = Outcome(
    "scorer-agreement",
    "result",
    "{a} and {b} {agreement}.",
    meaning="How far two scorers agree on the same replies. It is an alert if kappa is shown to be under 0.6.",
)
MAY_DISAGREE = replace(AGREE, remedy="Read the replies on which they differ.")
DISAGREE = replace(MAY_DISAGREE, severity="alert")
_OF_VERDICT = {
    AgreementVerdict.PASSED: AGREE,
    AgreementVerdict.UNDECIDED: MAY_DISAGREE,
    AgreementVerdict.FAILED: DISAGREE,
}
WITHIN_NOISE = Outcome(
    "scorer-swap",
    "result",
    "Swapping {a} for {b} moves a score by up to {size} ({model} on {benchmark}), and changes {changed} of {ranks}.",
    meaning="How far another scorer moves scores. It is an alert if a score is shown to change and a rank changes too.",
)
SCORES_MOVE = replace(WITHIN_NOISE, remedy="Name the scorer beside the score.")
RANKS_MOVE = replace(SCORES_MOVE, severity="alert")


def decide_graded(distinct_scores: int) -> bool:
    """With more than two values, a near miss should count for more than a far one."""
    return distinct_scores > _PASS_AND_FAIL


def decide_swap(p_holm: float) -> SwapVerdict:
    if p_holm < SWAP_SIGNIFICANCE:
        return SwapVerdict.CHANGED
    return SwapVerdict.UNDECIDED


def decide_swaps(changed_scores: int, changed_ranks: int) -> Outcome:
    """Neither a shift that keeps every rank, nor ranks that move within the noise, is an alert."""
    if not changed_scores:
        return WITHIN_NOISE
    return RANKS_MOVE if changed_ranks else SCORES_MOVE


def run(judged: Judged, evidence: Evidence) -> Iterator[Finding]:
    if judged.scores is None:
        evidence.put(AgreementRow, [])
        return
    scales = _scales(judged.scores)
    agreements = []
    swaps = []
    for a, b, both in _pairs_of_scorers(judged.scores):
        agreement = _agreement(a, b, both)
        swaps_of_pair: list[SwapRow] = []
        for part in both.partition_by("benchmark"):
            swaps_of_pair += _swaps(a, b, part, scales[part["benchmark"][0]])
        agreements.append(agreement)
        swaps += swaps_of_pair
        yield _agreement_finding(agreement)
        yield _swap_finding(swaps_of_pair)
    evidence.put(AgreementRow, agreements)
    if swaps:
        evidence.put(SwapRow, swaps)


def _scales(scores: pl.DataFrame) -> dict[str, Scale]:
    """Item scores declare no range, so each benchmark has the one that fits what all scorers gave on it."""
    ends = scores.group_by("benchmark").agg(lowest=pl.col("score").min(), highest=pl.col("score").max())
    return {benchmark: Scale.fitting([lowest, highest]) for benchmark, lowest, highest in ends.iter_rows()}


def _pairs_of_scorers(scores: pl.DataFrame) -> Iterator[tuple[str, str, pl.DataFrame]]:
    """Each two that scored some of the same replies, with a row for each of those and its `score_a` and `score_b`."""
    by_scorer = {part["scorer"][0]: part.select(*REPLY, "score") for part in scores.partition_by("scorer")}
    for a, b in combinations(sorted(by_scorer), 2):
        under_a, under_b = by_scorer[a].rename({"score": "score_a"}), by_scorer[b].rename({"score": "score_b"})
        both = under_a.join(under_b, REPLY, nulls_equal=True, maintain_order="left")
        if not both.is_empty():
            yield a, b, both


def _agreement(a: str, b: str, both: pl.DataFrame) -> AgreementRow:
    # Summing in a fixed order keeps even the last digit the same.
    both = both.sort("benchmark", "item", "score_a", "score_b")
    marks = both.select("score_a", "score_b").to_numpy()
    item = numbered(both, "benchmark", "item")
    resamples = Resamples.leave_one_out(item.max() + 1)
    graded = decide_graded(len(np.unique(marks)))
    if graded:
        comparable = _on_one_scale(marks, numbered(both, "benchmark"))
        statistic = weighted_kappa(comparable[:, 0], comparable[:, 1], item, resamples)
    else:
        comparable = marks
        category_a, category_b = codes(marks.ravel()).reshape(-1, 2).T
        statistic = kappa(category_a, category_b, item, resamples)
    agreement = resamples.estimate(statistic, KAPPA_RANGE)
    agreement = allowing_for_unseen(agreement, marks[:, 0], marks[:, 1], resamples.clusters)
    offset = resamples.estimate(resampled_gap(marks[:, 1], marks[:, 0], resamples, item))
    return AgreementRow(
        a=a,
        b=b,
        items=both.height,
        **agreement.fields(),
        same=float(np.mean(marks[:, 0] == marks[:, 1])),
        cut=None,
        verdict=decide_agreement(agreement),
        graded=graded,
        spearman=correlation(places(comparable)),
        pearson=correlation(comparable),
        mean_a=float(marks[:, 0].mean()),
        mean_b=float(marks[:, 1].mean()),
        offset=offset.estimate,
        offset_low=offset.low,
        offset_high=offset.high,
    )


def _on_one_scale(marks: Floats, benchmark: Ints) -> Floats:
    """Both scorers' marks, standardised together within each benchmark. The small benchmarks count as one.

    Otherwise two scorers would seem to agree just because one benchmark is marked out of 1 and another out of 10.
    """
    is_large = np.bincount(benchmark)[benchmark] >= _FEWEST_FOR_OWN_SCALE
    group = np.where(is_large, benchmark, -1)
    standard = np.zeros(marks.shape)
    for each in np.unique(group):
        members = group == each
        own = marks[members]
        if own.min() < own.max():
            standard[members] = (own - own.mean()) / own.std()
    return standard


def _swaps(a: str, b: str, both: pl.DataFrame, scale: Scale) -> Iterator[SwapRow]:
    """One row for each model on one benchmark."""
    by_model = {replies["model"][0]: _by_item(replies) for replies in both.partition_by("model")}
    changes = [paired_gap(under_b, under_a, width=scale.width) for under_a, under_b in by_model.values()]
    scores = np.array([[under_a.mean(), under_b.mean()] for under_a, under_b in by_model.values()])
    ranks = places(scores.round(TIE_DIGITS))
    adjusted = holm(np.array([change.p for change in changes]))
    for place, model in enumerate(by_model):
        yield SwapRow(
            a=a,
            b=b,
            benchmark=both["benchmark"][0],
            model=model,
            score_a=scores[place, 0],
            score_b=scores[place, 1],
            rank_a=ranks[place, 0],
            rank_b=ranks[place, 1],
            **changes[place].interval.fields(),
            p_holm=adjusted[place],
            verdict=decide_swap(adjusted[place]),
            is_share=scale.is_share,
        )


def _by_item(replies: pl.DataFrame) -> tuple[Floats, Floats]:
    """One model's scores under each scorer. Each item counts once, however many repeats it has."""
    # Summing in a fixed order keeps even the last digit the same.
    replies = replies.sort("item", "repeat")
    item = codes(replies["item"].to_list())
    return family_mean(item, replies["score_a"].to_numpy()), family_mean(item, replies["score_b"].to_numpy())


def _agreement_finding(row: AgreementRow) -> Finding:
    replies = count(row.items, "reply")
    agreement = f"agree on {row.same:.0%} of {replies}: kappa is {stated(row)}"
    if row.graded:
        offset = stated(Interval(row.offset, row.offset_low, row.offset_high), signed=True)
        agreement = (
            f"graded {replies}: weighted kappa is {stated(row)}, and the rank correlation is {number(row.spearman)}. "
            f"Their means are {number(row.mean_a)} and {number(row.mean_b)}, an offset of {offset}"
        )
    return _OF_VERDICT[row.verdict].about((row.a, row.b), row, a=row.a, b=row.b, agreement=agreement)


def _swap_finding(swaps: Sequence[SwapRow]) -> Finding:
    """From all rows of one pair of scorers."""
    largest = max(swaps, key=lambda swap: abs(swap.estimate))
    changed_scores = sum(swap.verdict is SwapVerdict.CHANGED for swap in swaps)
    changed_ranks = sum(swap.rank_a != swap.rank_b for swap in swaps)
    return decide_swaps(changed_scores, changed_ranks).about(
        (largest.a, largest.b),
        largest,
        a=largest.a,
        b=largest.b,
        size=largest.change,
        model=largest.model,
        benchmark=largest.benchmark,
        changed=changed_ranks,
        ranks=count(len(swaps), "rank"),
    )


def sections(record: Record) -> list[Section]:
    return [_agreement_section(record), _swaps_section(record)]


def _agreement_section(record: Record) -> Section:
    rows = [row for place, row in enumerate(record.rows_of(AgreementRow)) if place < _MOST_LINES or _disagree(row)]
    graded = [row for row in rows if row.graded]
    reading = (
        "Cohen's kappa is agreement beyond chance on the same replies: 1 is perfect, and 0 is none. "
        f"{SOUND_KAPPA} passes."
    )
    if graded:
        reading += (
            " For grades it is weighted, so that a near miss costs little."
            " A harsh scorer has a low kappa even if it orders the replies well, which the rank correlation shows."
        )
    marks = [kappa_mark(row.a, row.b, row, row.verdict) for row in rows]
    return Section(
        "Do the scorers agree?",
        reading,
        "Two scorers can share a mistake.",
        {"agreement": forest(marks, "Kappa", rules=[SOUND_KAPPA])},
        shown=listed("Order and offset of the grades", graded, _grades),
        folded=[saved(record, AgreementRow, "Every pair of scorers", flagged=_disagree)],
        evidence=[AgreementRow.table],
    )


def _disagree(row: AgreementRow) -> bool:
    return row.verdict is AgreementVerdict.FAILED


def _grades(row: AgreementRow) -> dict[str, Shown]:
    return {
        "Scorers": f"{row.a}, then {row.b}",
        "Weighted kappa": Interval.of(row),
        "Rank correlation": row.spearman,
        "First mean": row.mean_a,
        "Second mean": row.mean_b,
        "Offset": Interval(row.offset, row.offset_low, row.offset_high),
    }


def _swaps_section(record: Record) -> Section:
    largest = sorted(record.rows_of(SwapRow), key=lambda row: -abs(row.estimate))[:_MOST_LINES]
    marks = [_swap_mark(row) for row in sorted(largest, key=lambda row: (row.a, row.b))]
    return Section(
        "What moves when the scorer is swapped?",
        "The largest changes in a model's score. The replies are the same, so each change is the scorer's doing. "
        "A verdict allows for the number of models, so an interval can miss zero and still be undecided.",
        "This does not say which scorer is right.",
        {"swaps": forest(marks, "Change in score")},
        folded=[saved(record, SwapRow, "Every score and rank", _swap_columns, flagged=_is_changed)],
        evidence=[SwapRow.table],
    )


def _swap_mark(row: SwapRow) -> Mark:
    label = f"{short(row.model, 20)} on {short(row.benchmark, 16)}"
    note = "" if row.rank_a == row.rank_b else f"rank {row.rank_a:g} to {row.rank_b:g}"
    return Mark(label, row, note, group=f"{short(row.a, 18)} → {short(row.b, 18)}", numbers=row.change)


def _is_changed(row: SwapRow) -> bool:
    return row.verdict is SwapVerdict.CHANGED or row.rank_a != row.rank_b


def _swap_columns(row: SwapRow) -> dict[str, Shown]:
    return {
        "Scorers": f"{row.a}, then {row.b}",
        "Benchmark": row.benchmark,
        "Model": row.model,
        "Score before": row.score_a,
        "Score after": row.score_b,
        "Change": Cell(row.change, numeric=True),
        "Rank": f"{row.rank_a:g} to {row.rank_b:g}",
        "p (Holm)": PValue(row.p_holm),
        "Verdict": row.verdict,
    }


def methods(record: Record) -> Statements:
    agreements = record.rows_of(AgreementRow)
    if not agreements:
        return
    yield Statement("Scorers were compared by Cohen's kappa, on the replies that both scored")
    if any(row.cut is not None for row in agreements):
        yield Statement("Scores with over 11 distinct values were first cut at the middle of their range")
    elif any(row.graded for row in agreements):
        yield Statement("For graded scores, kappa has quadratic weights", works.COHEN)
    if any(row.low is not None for row in agreements):
        yield Statement("Kappa passed if its 95% interval, from a jackknife of items, lay at or above 0.6")
    if record.ran(SwapRow):
        yield Statement("The change in a model's score from one scorer to another was paired by item")


CHECK = Check(run, [AgreementRow, SwapRow], sections, methods, figures=["agreement", "swaps"])
