"""What does a benchmark really go with, once general ability is removed?

A benchmark that runs against its own concept more than it goes with the other is not flagged, since its direction may
be wrong. Beside two strong skills, benchmarks that lack both can still be confirmed as going together.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import numpy as np
from scipy.special import ndtr

from benchvalid.audits.validity.benchmarks import reversed_in, revise_benchmarks
from benchvalid.audits.validity.beyond import Beyond, beyond_ability, decide_survives
from benchvalid.audits.validity.common import SIGNIFICANCE, or_nan
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.panel import Panel, once_per_panel
from benchvalid.audits.validity.reversing import marking_reversed, with_reversing
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.labels import JUDGE_FORMAT
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import number, p_value, stated
from benchvalid.core.vocabulary import Decision, Tone, tone_of
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.charts.style import short
from benchvalid.report.listings import saved
from benchvalid.stats.arrays import Bools, Floats
from benchvalid.stats.following import Agreement, p_of_beating, with_concepts
from benchvalid.stats.multiplicity import holm
from benchvalid.stats.resample import Estimate

FOLLOWED_FROM = 0.1
"""A concept whose own benchmarks share less than this has nothing, beyond ability, that another could follow."""
_MOST_DRAWN = 12
_LONGEST_NAME = 22


class Follows(Decision):
    """The most urgent is first."""

    MISLABELLED = "mislabelled", Tone.BAD
    """Another concept is shown to beat its label."""
    SUGGESTED = "suggested"
    """It is shown to go with a concept, and has no label that can be compared."""
    CONFIRMED = "confirmed", Tone.GOOD
    """It goes most with its own label, and the interval is above 0."""
    UNDECIDED = "undecided"


class FollowsRow(TableRow, table="follows"):
    """The concept that a benchmark goes with most, beyond general ability. There is no row if none can be compared."""

    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    concept: Annotated[str | None, Header("Its label")]
    """Its label."""
    follows: Annotated[str, Header("Goes most with")]
    """The concept whose correlation with it lies the most standard errors above 0. Unless the verdict is decided, that
    may be chance."""
    verdict: Annotated[Follows, Header("Verdict")]
    """What that says of its label."""
    estimate: Annotated[float | None, Header("Correlation beyond overall strength")]
    """The correlation of its residuals with that concept's mean residual, without itself and its editions."""
    low: float | None
    """The low end of its 95% interval, which does not allow for the concept being the best of several."""
    high: float | None
    """The high end of that interval."""
    own: Annotated[float | None, Header("With its label")]
    """The same correlation with its own concept. Null if that cannot be compared."""
    p_holm: Annotated[float | None, Header("Corrected p-value")]
    """The one-sided p-value for the correlation being above both 0 and `own`, after Holm's correction over all
    benchmarks and concepts. Null if it follows its label."""


MISLABELLED = Outcome(
    "mislabelled",
    "alert",
    "{names} is labelled {row.concept} but follows {row.follows}. Once overall strength is removed, it correlates "
    "{correlation} with {row.follows} and {own} with {row.concept} (Holm {p}).",
    "Read its items before citing it as evidence of {row.concept}.",
    counts_against_claim=True,
)
SUGGESTED = Outcome(
    "follows-concept",
    "result",
    "{names} goes with {row.follows}. Once overall strength is removed, they correlate {correlation}.",
    "If its items bear that out, give it that label with --benchmarks.",
)


def decide_follows(
    *, is_own: bool, has_own: bool, low: float, p_holm: float, shared: Estimate, survives: bool
) -> Follows:
    """On the concept that a benchmark goes with most.

    Args:
        is_own: Whether that is its label.
        has_own: Whether its label could be compared at all.
        low: The low end of their correlation.
        p_holm: The corrected p-value for that concept beating both 0 and its label.
        shared: The share that the concept's benchmarks have in common.
        survives: Whether the correlation lasts when each other large skill is left out.
    """
    if not survives:
        return Follows.UNDECIDED
    if is_own:
        return Follows.CONFIRMED if low > 0 else Follows.UNDECIDED
    if not (p_holm < SIGNIFICANCE and shared.estimate >= FOLLOWED_FROM):
        return Follows.UNDECIDED
    if has_own:
        return Follows.MISLABELLED
    # With no label to beat, sharing only the lack of other concepts' skills would be enough.
    return Follows.SUGGESTED if shared.low > 0 else Follows.UNDECIDED


@once_per_panel
def follows_rows(panel: Panel) -> dict[str, FollowsRow]:
    """By benchmark."""
    beyond = beyond_ability(panel)
    if beyond is None or not beyond.concepts:
        return {}
    concepts = list(beyond.concepts)
    is_label = np.array([[label.concept == concept for concept in concepts] for label in panel.benchmarks])
    agreement = _agreement(beyond, beyond.separate)
    own = is_label & ~np.isnan(agreement.z)
    p_holm = _corrected_p(panel, beyond, agreement, own)

    suspects = np.flatnonzero(own.any(1) & (p_holm < SIGNIFICANCE).any(1))
    shares = beyond.without_labels(suspects.tolist()).shares
    rechecked = [_agreement(other, beyond.separate).z for _, other in beyond.without_large_skills]
    rows = {}
    for column in np.flatnonzero(~np.isnan(agreement.z).all(1)).tolist():
        label, best = panel.benchmarks[column], int(np.nanargmax(agreement.strength[column]))
        result, has_own = agreement.estimate(column, best), bool(own[column].any())
        p = float(p_holm[column, best])
        verdict = decide_follows(
            is_own=bool(own[column, best]),
            has_own=has_own,
            low=result.low,
            p_holm=p,
            shared=shares[concepts[best]].value,
            survives=all(decide_survives(agreement.z[column, best], z[column, best]) for z in rechecked),
        )
        rows[label.benchmark] = FollowsRow(
            benchmark=label.benchmark,
            concept=label.concept,
            follows=concepts[best],
            verdict=verdict,
            **result.fields(),
            own=agreement.estimate(column, int(own[column].argmax())).estimate if has_own else None,
            p_holm=p,
        )
    return rows


@once_per_panel
def without_mislabels(panel: Panel) -> Beyond | None:
    """For the tests of concepts. One benchmark under a wrong label can hide all that the others there share."""
    beyond = beyond_ability(panel)
    strays = [name for name, row in follows_rows(panel).items() if row.verdict is Follows.MISLABELLED]
    return beyond.without_labels([panel.names.index(name) for name in strays]) if beyond else None


def _agreement(beyond: Beyond, separate: Bools) -> Agreement:
    return with_concepts(beyond.residuals, separate, list(beyond.concepts.values()), beyond.fewest_families)


def _corrected_p(panel: Panel, beyond: Beyond, agreement: Agreement, own: Bools) -> Floats:
    """Benchmarks by concepts. Benchmarks whose label can be compared are corrected apart from the others."""
    has_own = np.asarray(own.any(1))
    agreements = [agreement]
    judged = np.array([label.format == JUDGE_FORMAT for label in panel.benchmarks])
    if judged.sum() > 1:
        # Two judged benchmarks may share only the judge's taste, so a result must also hold without such pairs.
        agreements.append(_agreement(beyond, beyond.separate & ~np.outer(judged, judged)))
    p = np.max(
        [np.where(has_own[:, None], p_of_beating(each, own.argmax(1)), ndtr(-each.strength)) for each in agreements], 0
    )
    for family in (has_own, ~has_own):
        p[family] = holm(p[family].ravel()).reshape(p[family].shape)
    return np.asarray(p)


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    if beyond_ability(inquiry.panel) is None:
        return
    rows = follows_rows(inquiry.panel)
    urgent_first = sorted(rows.values(), key=lambda row: (list(Follows).index(row.verdict), -or_nan(row.low)))
    evidence.put(FollowsRow, urgent_first)
    follows = {name: row.follows for name, row in rows.items()}
    revise_benchmarks(evidence, lambda row: replace(row, follows=follows.get(row.benchmark)))
    for row in urgent_first:
        if row.verdict is Follows.MISLABELLED:
            own, p = number(row.own), p_value(or_nan(row.p_holm))
            finding = MISLABELLED.about(row.benchmark, row, row=row, correlation=stated(row), own=own, p=p)
        elif row.verdict is Follows.SUGGESTED:
            finding = SUGGESTED.about(row.benchmark, row, row=row, correlation=stated(row))
        else:
            continue
        yield with_reversing(finding, [row.benchmark], reversed_in(evidence))


def section(record: Record) -> Section:
    strays = [row for row in record.rows_of(FollowsRow) if row.follows != row.concept and or_nan(row.low) > 0]
    marks = [
        Mark(
            f"{short(row.benchmark, _LONGEST_NAME)} → {row.follows}",
            row,
            row.verdict.words,
            tone_of(row.verdict),
            dots=[] if row.own is None else [row.own],
        )
        for row in strays[:_MOST_DRAWN]
    ]
    reading = "The table gives the concept that each benchmark goes with most, once overall strength is removed."
    if marks:
        reading += (
            " The figure shows the clearest of those that go with another concept than their label, and a grey dot is "
            "the correlation with the label. Among so many, some lean by chance, and the verdicts allow for that."
        )
    section = Section(
        "What does each benchmark really go with?",
        reading,
        "A flag is a reason to read the items. Models trained alike can tie two benchmarks that test different things.",
        {"follows": forest(marks, "Correlation beyond overall strength", domain=(-1, 1))},
        folded=[saved(record, FollowsRow, "What each benchmark goes with")],
        evidence=[FollowsRow.table],
    )
    return marking_reversed(section, reversed_in(record))


def methods(record: Record) -> Statements:
    if record.ran(FollowsRow):
        yield Statement(
            "Each benchmark's residuals were correlated with each concept's mean residual, and it was called "
            "mislabelled where another concept beat both 0 and its own on Fisher's scale, under Holm's correction",
            works.HOLM,
        )


CHECK = Check(run, [FollowsRow], section, methods, figures=["follows"])
