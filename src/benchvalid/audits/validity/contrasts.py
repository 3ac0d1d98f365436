"""Are two concepts different things, once general ability is removed?"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import Annotated

import numpy as np

from benchvalid.audits.validity.beyond import SMALLEST_SHARE, as_subject
from benchvalid.audits.validity.common import SIGNIFICANCE, or_nan
from benchvalid.audits.validity.follows import without_mislabels
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.panel import Panel, once_per_panel
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import count, defined, listing
from benchvalid.core.vocabulary import Decision, Tone, tone_of
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.charts.style import short
from benchvalid.report.listings import declared_columns, in_full, listed
from benchvalid.stats.multiplicity import benjamini_hochberg

_MOST_DRAWN = 20
_LONGEST_NAME = 18


class Contrast(Decision):
    DISTINCT = "distinct", Tone.GOOD
    UNDECIDED = "undecided"


class ContrastRow(TableRow, table="contrasts"):
    """Whether some models are better at one concept and others at another, beyond their general ability."""

    a: Annotated[str, Header("Concept")]
    """One concept."""
    b: Annotated[str, Header("Other concept")]
    """The other concept."""
    verdict: Annotated[Contrast, Header("Verdict")]
    """`distinct` if `p_adjusted` is under 0.05 and the estimate at least 0.05."""
    estimate: Annotated[float | None, Header("Share that sets them apart", percent=True)]
    """Of the variance that the two do not have in common, the share that lifts one concept's benchmarks and lowers
    the other's. It is 0 if they are one thing, and null if the pair was not tested."""
    low: float | None
    """Its one-sided 95% lower bound."""
    high: float | None
    """Its one-sided 95% upper bound."""
    p: Annotated[float | None, Header("p-value")]
    """The one-sided p-value for the share being above 0."""
    p_adjusted: Annotated[float | None, Header("Corrected p-value")]
    """That p-value after the Benjamini-Hochberg correction over the pairs."""
    families: Annotated[int, Header("Model families")]
    """How many model families have a model with two scores on one concept and one on the other."""

    @property
    def tested(self) -> bool:
        return defined(self.estimate)


DIFFER = Outcome(
    "concepts-differ",
    "result",
    "{label} is a different thing from {others}. Once overall strength is removed, being better at the one than at "
    "the other accounts for {shares} of the variance.",
    "Report them apart: one does not stand in for the other.",
)
UNDECIDED = Outcome(
    "contrasts-undecided",
    "result",
    "Beyond overall strength, no two concepts are shown to differ, in {pairs}.",
    "That does not show that they are the same.",
)


def decide_contrast(share: float, p_adjusted: float) -> Contrast:
    if p_adjusted < SIGNIFICANCE and share >= SMALLEST_SHARE:
        return Contrast.DISTINCT
    return Contrast.UNDECIDED


@once_per_panel
def contrast_rows(panel: Panel) -> list[ContrastRow]:
    beyond = without_mislabels(panel)
    if beyond is None:
        return []
    pairs = list(combinations(beyond.concepts, 2))
    shares = [beyond.shared.contrast(beyond.concepts[a], beyond.concepts[b]) for a, b in pairs]
    adjusted = benjamini_hochberg(np.array([share.p for share in shares])).tolist()
    return [
        ContrastRow(
            a=a,
            b=b,
            verdict=decide_contrast(share.value.estimate, p_adjusted),
            **share.value.fields(),
            p=share.p,
            p_adjusted=p_adjusted,
            families=share.families,
        )
        for (a, b), share, p_adjusted in zip(pairs, shares, adjusted, strict=True)
    ]


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    if without_mislabels(inquiry.panel) is None:
        return
    rows = contrast_rows(inquiry.panel)
    evidence.put(ContrastRow, rows)
    tested = _clearest_first(rows)
    distinct = [row for row in tested if row.verdict is Contrast.DISTINCT]
    if tested and not distinct:
        yield UNDECIDED.about("concepts", ContrastRow, pairs=count(len(tested), "pair"))
    # Each pair is named once, under whichever concept has the most pairs left.
    while distinct:
        ((concept, _),) = Counter(name for row in distinct for name in (row.a, row.b)).most_common(1)
        others = {row.b if row.a == concept else row.a: row for row in distinct if concept in (row.a, row.b)}
        yield _differ(concept, others)
        distinct = [row for row in distinct if concept not in (row.a, row.b)]


def _differ(concept: str, others: dict[str, ContrastRow]) -> Finding:
    shares = sorted(or_nan(row.estimate) for row in others.values())
    ends = dict.fromkeys(f"{share:.0%}" for share in (shares[0], shares[-1]))
    label, span = as_subject(concept), " to ".join(ends)
    smallest = min(others.values(), key=lambda row: or_nan(row.estimate))
    return DIFFER.about([concept, *others], smallest, label=label, others=listing(others), shares=span)


def _clearest_first(rows: list[ContrastRow]) -> list[ContrastRow]:
    """Without those that were not tested."""
    tested = (row for row in rows if row.tested)
    return sorted(tested, key=lambda row: (row.verdict is not Contrast.DISTINCT, or_nan(row.p)))


def section(record: Record) -> Section:
    rows = record.rows_of(ContrastRow)
    tested = _clearest_first(rows)
    marks = [
        Mark(
            f"{short(row.a, _LONGEST_NAME)} and {short(row.b, _LONGEST_NAME)}",
            row,
            row.verdict.words,
            tone_of(row.verdict),
        )
        for row in tested[:_MOST_DRAWN]
    ]
    reading = (
        "Two concepts are different things if, among equally strong models, some are better at the one and some at the "
        "other. At 0 that never happens. The verdicts allow for the number of pairs, so an interval above 0 can still "
        f"be undecided. Of {count(len(rows), 'pair')}, {len(tested):,} could be tested, and the clearest are drawn."
    )
    return Section(
        "Which concepts are different things?",
        reading,
        "Undecided does not mean alike. A pair can be distinct because just one of the two is a skill of its own.",
        {
            "contrasts": forest(
                marks, "Share of the remaining variance that sets them apart", domain=(0, 1), in_percent=True
            )
        },
        folded=[listed("Each pair of concepts", tested, declared_columns, footer=in_full(ContrastRow))],
        evidence=[ContrastRow.table],
    )


def methods(record: Record) -> Statements:
    if any(row.tested for row in record.rows_of(ContrastRow)):
        yield Statement(
            "Two concepts were called distinct if their benchmarks' residuals varied along the contrast between them, "
            "beyond what they had in common, at a false discovery rate of 5%",
            works.BENJAMINI_HOCHBERG,
        )


CHECK = Check(run, [ContrastRow], section, methods, figures=["contrasts"])
