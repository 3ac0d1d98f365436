"""Is a concept more than general ability? And do benchmarks of one format share something, whatever their concepts?

A format's low bound must exceed 0.05, since its benchmarks may share a guessing floor. A bound of 0 gave up to 10%
false calls in simulation. A benchmark with the wrong direction lowers its peers' share.
"""

from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import numpy as np

from benchvalid.audits.validity.beyond import SMALLEST_SHARE, Beyond, as_subject
from benchvalid.audits.validity.common import or_nan, unsupported
from benchvalid.audits.validity.follows import without_mislabels
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.panel import Panel
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import count, defined, listing, percent
from benchvalid.core.vocabulary import Decision, Tone, tone_of
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import declared_columns, listed
from benchvalid.stats.arrays import Ints, mean_of_defined
from benchvalid.stats.resample import Estimate
from benchvalid.stats.shared_variance import Share

GENERAL_BELOW = 0.25
"""Benchmarks that are shown to share less than this tell little, as a group, beyond ability."""
TRACKS_ABILITY_FROM = 0.3
"""Where ability explains less of their variance than this, benchmarks cannot be said to measure it."""
_FEWEST_OF_A_FORMAT = 3
"""What one pair shares could as well be a skill that their two concepts have in common."""


class Grouping(StrEnum):
    CONCEPT = "concept"
    FORMAT = "format"


class Specificity(Decision):
    SPECIFIC = "specific", Tone.GOOD
    GENERAL = "general"
    UNDECIDED = "undecided"


class SpecificityRow(TableRow, table="specificity"):
    """What the benchmarks of one concept, or of one format, have in common beyond general ability."""

    concept: Annotated[str, Header("Label")]
    """The concept, or the format."""
    grouping: Annotated[Grouping, Header("Kind")]
    """Which of the two it is. For a format, pairs of benchmarks with the same concept do not count."""
    verdict: Annotated[Specificity, Header("Verdict")]
    """`specific` if `low` is above 0, or 0.05 for a format, and the estimate at least 0.05. Otherwise `general` if
    `high` is under 0.25."""
    estimate: Annotated[float | None, Header("Shared beyond overall strength", percent=True)]
    """The share of the variance that ability leaves which they have in common, from 0 to 1. Null if not tested."""
    low: float | None
    """Its one-sided 95% lower bound."""
    high: float | None
    """Its one-sided 95% upper bound."""
    explained: Annotated[float | None, Header("Explained by overall strength", percent=True)]
    """The mean share of these benchmarks' variance that ability explains, among the models that took each."""
    benchmarks: Annotated[int, Header("Benchmarks")]
    """How many of its benchmarks are in the model of the grid, less any that are shown to be mislabelled."""
    families: Annotated[int, Header("Model families")]
    """How many model families have a model with scores on two of them that are not editions of one, and on another."""

    @property
    def tested(self) -> bool:
        return defined(self.estimate)


SPECIFIC = Outcome(
    "specific",
    "result",
    "{label} is a {noun} of its own here. Once overall strength is removed, its {benchmarks} still share {share} of "
    "their variance.",
    "Do not infer it from an overall score: measure it.",
)
GENERAL = Outcome(
    "general",
    "result",
    "{label} tells you little beyond overall strength. Once that is removed, its {benchmarks} share at most "
    "{row.high:.0%} of their variance.",
    "That is no defect if overall strength is what you want to measure. It is whatever most of the grid measures.",
)
SCATTERED = Outcome(
    "general",
    "result",
    "The {names} benchmarks have little in common. Overall strength explains only {row.explained:.0%} of their "
    "variance, and they share at most {row.high:.0%} of the rest.",
    "Do not average them: report them one by one, and check that their directions are right.",
)
UNDECIDED = Outcome(
    "specificity-undecided",
    "result",
    "Whether the label means more than overall strength is undecided for {each}.",
    "Run the models that you have on more of these benchmarks, or add another benchmark with that label.",
)
FORMAT_SPECIFIC = Outcome(
    "format-specific",
    "result",
    "The {names} format leaves its mark. Once overall strength is removed, its {benchmarks} share {share} of their "
    "variance, even where their concepts differ.",
    "Some models suit this format, so confirm a close result in another.",
)


def decide_specificity(share: Estimate, grouping: Grouping) -> Specificity:
    # A format's benchmarks share a guessing floor or the like, and what the curves miss of it looks like a small share.
    by_misfit = SMALLEST_SHARE if grouping is Grouping.FORMAT else 0
    if share.low > by_misfit and share.estimate >= SMALLEST_SHARE:
        return Specificity.SPECIFIC
    if share.high < GENERAL_BELOW:
        return Specificity.GENERAL
    return Specificity.UNDECIDED


def decide_kind_of_general(explained: float) -> Outcome:
    """Benchmarks share little beyond ability either because they measure it, or because they share nothing at all."""
    return GENERAL if explained >= TRACKS_ABILITY_FROM else SCATTERED


def specificity_rows(panel: Panel, beyond: Beyond) -> list[SpecificityRow]:
    """Concepts first, and then formats."""
    format_of = np.array([label.format for label in panel.benchmarks])
    names = sorted({label.format for label in panel.benchmarks if label.format})
    formats = {name: np.flatnonzero((format_of == name) & beyond.fit.fitted) for name in names}
    formats = {name: members for name, members in formats.items() if len(members) >= _FEWEST_OF_A_FORMAT}
    of_concepts = zip(beyond.concepts.items(), beyond.shares.values(), strict=True)
    of_formats = zip(formats.items(), beyond.shared.across_concepts(list(formats.values())), strict=True)
    return [
        _row(beyond, grouping, name, members, share)
        for grouping, shares in ((Grouping.CONCEPT, of_concepts), (Grouping.FORMAT, of_formats))
        for (name, members), share in shares
    ]


def _row(beyond: Beyond, grouping: Grouping, name: str, members: Ints, share: Share) -> SpecificityRow:
    return SpecificityRow(
        concept=name,
        grouping=grouping,
        verdict=decide_specificity(share.value, grouping),
        **share.value.fields(),
        explained=float(mean_of_defined(1 - beyond.fit.noise[members] ** 2)),
        benchmarks=len(members),
        families=share.families,
    )


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel = inquiry.panel
    beyond = without_mislabels(panel)
    if beyond is None:
        return
    rows = specificity_rows(panel, beyond)
    evidence.put(SpecificityRow, rows)

    clearest_first = sorted((row for row in rows if row.tested), key=lambda row: (-or_nan(row.low), or_nan(row.high)))
    yield from _on_concepts(panel, [row for row in clearest_first if row.grouping is Grouping.CONCEPT])
    for row in clearest_first:
        if row.grouping is Grouping.FORMAT and row.verdict is Specificity.SPECIFIC:
            yield _about(row, FORMAT_SPECIFIC)
    if thin := [row.concept for row in rows if row.grouping is Grouping.CONCEPT and not row.tested]:
        why = (
            f"it needs {beyond.fewest_families} model families with scores on two benchmarks of a concept that "
            "are not editions of one, and two benchmarks outside it"
        )
        yield unsupported(f"test beyond ability for {listing(thin)}", why, "Add benchmarks, or scores on them.")


def _on_concepts(panel: Panel, rows: list[SpecificityRow]) -> Iterator[Finding]:
    for row in rows:
        if row.verdict is Specificity.SPECIFIC:
            yield _about(row, SPECIFIC, noun="skill" if row.concept in panel.capability_concepts else "trait")
        elif row.verdict is Specificity.GENERAL:
            yield _about(row, decide_kind_of_general(or_nan(row.explained)))
    if undecided := [row for row in rows if row.verdict is Specificity.UNDECIDED]:
        each = listing(f"{row.concept} {percent(row)}" for row in undecided)
        yield UNDECIDED.about([row.concept for row in undecided], undecided[0], each=each)


def _about(row: SpecificityRow, outcome: Outcome, noun: str = "") -> Finding:
    return outcome.about(
        row.concept,
        row,
        row=row,
        label=as_subject(row.concept),
        noun=noun,
        benchmarks=count(row.benchmarks, "benchmark"),
        share=percent(row),
    )


def section(record: Record) -> Section:
    rows = record.rows_of(SpecificityRow)
    tested = [row for row in rows if row.tested]
    tested.sort(key=lambda row: (row.grouping, -or_nan(row.estimate)))
    marks = [
        Mark(row.concept, row, row.verdict.words, tone_of(row.verdict), f"{row.grouping.capitalize()}s")
        for row in tested
    ]
    reading = (
        "Strong models do well on everything, so each model’s overall strength is removed first. At 0, the benchmarks "
        "with a label then have nothing left in common. A label is specific if its interval is clear of 0, or of "
        f"{SMALLEST_SHARE:.0%} for a format, and general if it lies under {GENERAL_BELOW:.0%}. The rank correlations "
        "further down can differ, because they keep overall strength in, and so rise and fall with how much "
        "the models differ in it."
    )
    if thin := [row.concept for row in rows if not row.tested]:
        reading += f" Not tested, for lack of benchmarks or scores: {listing(thin)}."
    axis = "Share of the remaining variance in common"
    return Section(
        "Is each concept more than overall strength?",
        reading,
        "Overall strength is whatever most of the grid measures, so a concept that fills the grid looks general. "
        "Scores that were withheld for being poor bias every figure.",
        {"specificity": forest(marks, axis, rules=[0, GENERAL_BELOW], domain=(0, 1), in_percent=True)},
        folded=[listed("Each concept and format", tested, declared_columns, footer="In full: tables/specificity.csv")],
        evidence=[SpecificityRow.table],
    )


def methods(record: Record) -> Statements:
    if any(row.tested for row in record.rows_of(SpecificityRow)):
        yield Statement(
            "Each benchmark's standardised logits were fitted as a smooth function of one free ability for each model, "
            "and that ability was projected out of each model's scores"
        )
        yield Statement(
            "The share of the remaining variance that a label's benchmarks had in common was estimated by moments, "
            "without pairs of editions of one benchmark, and with one-sided 95% bounds from a jackknife of "
            "model families"
        )
        yield Statement(
            f"A label was called specific if that share was at least {SMALLEST_SHARE:g} with a lower bound above 0 "
            f"(for a format, above {SMALLEST_SHARE:g}), and otherwise general if its upper bound was under "
            f"{GENERAL_BELOW:g}"
        )


CHECK = Check(run, [SpecificityRow], section, methods, figures=["specificity"])
