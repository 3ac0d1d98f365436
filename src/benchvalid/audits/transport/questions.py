"""Repeatable, stable in rank, transporting? Three questions, of which a yes to one answers neither of the others."""

import math
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum

import numpy as np
import polars as pl

from benchvalid.audits.transport.candidates import Lineup
from benchvalid.audits.transport.design import (
    DRAWS,
    FEWEST_FAMILIES,
    SIGNIFICANCE,
    SUPPORTING_TAIL,
    Bounds,
    Design,
    Sample,
    bounds_of,
    by_model,
    lowest_first,
    operating,
    split_by,
)
from benchvalid.audits.transport.effects import EffectStatus, decide_effect
from benchvalid.audits.transport.trial import Verdict
from benchvalid.audits.transport.verdict import VerdictRow
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Cell, Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow
from benchvalid.core.text import count, number
from benchvalid.core.vocabulary import Decision, Tone
from benchvalid.report.listings import Shown, listed
from benchvalid.stats.arrays import Floats
from benchvalid.stats.equivalence import Difference
from benchvalid.stats.ranks import rank_intervals
from benchvalid.stats.resample import Resamples


class Question(StrEnum):
    REPEATABLE = "repeatable"
    RANK_STABLE = "rank stable"
    TRANSPORTS = "transports"


class Answer(Decision):
    YES = "yes", Tone.GOOD
    NO = "no", Tone.BAD
    UNDECIDED = "undecided"
    UNTESTED = "untested"


class QuestionRow(TableRow, table="questions"):
    """One of three separate questions about one candidate's score."""

    model: str
    """The candidate."""
    question: Question
    """Whether the score is the same on a rerun, keeps its rank on other items, or transports."""
    answer: Answer
    """The answer."""
    detail: str
    """What it rests on, in words."""


NOT_REPEATABLE = Outcome(
    "not-repeatable",
    "alert",
    "The score of {names} is not repeatable: {detail}.",
    "Find what changed between the runs.",
)


def decide_repeatable(gaps: Sequence[tuple[Bounds, Bounds]], families: int, tolerance: float | None) -> Answer:
    """From the supporting and the refuting bounds of the widest gap between repeats, in each condition."""
    if not gaps:
        return Answer.UNTESTED
    if tolerance is None:
        return Answer.UNDECIDED
    statuses = {decide_effect(supporting, refuting, families, tolerance) for supporting, refuting in gaps}
    if EffectStatus.BEYOND in statuses:
        return Answer.NO
    if EffectStatus.UNDECIDED in statuses:
        return Answer.UNDECIDED
    return Answer.YES


def decide_rank_stable(rank: Bounds, candidates: int, families: int) -> Answer:
    if candidates < 2 or families < FEWEST_FAMILIES:
        return Answer.UNTESTED
    return Answer.YES if rank.low == rank.high else Answer.NO


def decide_transports(verdict: Verdict | None) -> Answer:
    answers = {Verdict.SUPPORTED: Answer.YES, Verdict.REFUTED: Answer.NO, Verdict.UNDECIDABLE: Answer.UNDECIDED}
    return answers[verdict] if verdict else Answer.UNTESTED


def run(lineup: Lineup, evidence: Evidence) -> Iterator[Finding]:
    families, options = len(lineup.families), lineup.options
    ranks = _rank_stability({each.model: each.design for each in lineup.candidates}, families, options.seed)
    rows = []
    for each, verdict in zip(lineup.candidates, evidence.rows_of(VerdictRow), strict=True):
        repeatable = _repeatability(each.model, operating(each.rows), families, options.tolerance)
        if repeatable.answer is Answer.NO:
            yield NOT_REPEATABLE.about(each.model, repeatable, detail=repeatable.detail)
        answer = decide_transports(verdict.verdict)
        transports = QuestionRow(model=each.model, question=Question.TRANSPORTS, answer=answer, detail=verdict.reason)
        rows += [repeatable, ranks[each.model], transports]
    evidence.put(QuestionRow, rows)


def _repeatability(model: str, rows: pl.DataFrame, families: int, tolerance: float | None) -> QuestionRow:
    """From the widest gap between two repeats of each condition."""
    gaps = []
    most_repeats = 0
    for condition in rows.drop_nulls("repeat").partition_by("shortcut", "interface", maintain_order=True):
        runs = lowest_first({name: Sample.of(run, families) for name, run in split_by(condition, "repeat").items()})
        if len(runs) > 1:
            gaps.append(Difference.of(runs[-1].values, runs[0].values))
            most_repeats = max(most_repeats, len(runs))
    # Any pair of repeats in any condition might have been the widest, in either direction.
    tests = 2 * len(gaps) * math.comb(most_repeats, 2)
    bounds = [(bounds_of(gap, SUPPORTING_TAIL), bounds_of(gap, SIGNIFICANCE / tests)) for gap in gaps]
    answer = decide_repeatable(bounds, min((gap.families for gap in gaps), default=0), tolerance)
    detail = "no condition was run twice"
    if gaps:
        widest = max(gap.mean for gap in gaps)
        detail = f"{count(most_repeats, 'repeat')} differ by at most {number(widest, 1)} points"
    return QuestionRow(model=model, question=Question.REPEATABLE, answer=answer, detail=detail)


def _rank_stability(designs: Mapping[str, Design], families: int, seed: int) -> dict[str, QuestionRow]:
    """Each candidate's canonical rank, over resamples of item families."""
    ranks: Floats = np.ones((1, 3))
    if len(designs) > 1:
        resamples = Resamples.bootstrap(families, DRAWS, seed=seed)
        scores = resamples.means(np.array([design.canonical.values for design in designs.values()]))
        ranks = rank_intervals(resamples, scores)
    rows = {}
    for model, (rank, low, high) in zip(designs, ranks, strict=True):
        answer = decide_rank_stable(Bounds(low, high), len(designs), families)
        if answer is Answer.YES:
            detail = f"rank {rank:g} in 95% of resamples"
        elif answer is Answer.NO:
            detail = f"between ranks {low:g} and {high:g}"
        elif len(designs) == 1:
            detail = "there is one candidate"
        else:
            detail = "there are too few item families"
        rows[model] = QuestionRow(model=model, question=Question.RANK_STABLE, answer=answer, detail=detail)
    return rows


def section(record: Record) -> Section:
    answers = by_model(record.rows_of(QuestionRow))

    def columns(first: QuestionRow) -> dict[str, Shown]:
        headers = ["Same on a rerun?", "Same rank on other items?", "Transports?"]
        return {"Candidate": first.model, **dict(zip(headers, map(_answer, answers[first.model]), strict=True))}

    return Section(
        "Repeatable, stable in rank, transporting?",
        "These are three questions, and a yes to one answers neither of the others.",
        shown=listed("", (own[0] for own in answers.values()), columns),
        evidence=[QuestionRow.table],
    )


def _answer(row: QuestionRow) -> Cell:
    # The verdict's reason is long, and the page has already given it.
    detail = "" if row.question is Question.TRANSPORTS else row.detail
    return Cell(row.answer.words, detail, row.answer.tone)


CHECK = Check(run, [QuestionRow], section)
