"""Can two concepts be told apart by their benchmarks' rank correlations?

The published rule calls the more reliable of two concepts distinct even when both measure one thing, and calls a
concept of pure noise indistinct from everything.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from benchvalid.audits.validity.ability import is_guarded
from benchvalid.audits.validity.common import (
    SIGNIFICANCE,
    Withheld,
    decide_withheld,
    estimate_of,
    needs_two_concepts,
    or_nan,
    unsupported,
)
from benchvalid.audits.validity.contrasts import Contrast, contrast_rows
from benchvalid.audits.validity.convergence import NARROW_RANGE_MEANS, concept_blocks
from benchvalid.audits.validity.fragile import FragileRow, Variations, unless_fragile
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.panel import CORRELATION, DIFFERENCE, Panel, Statistic
from benchvalid.core import works
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, TableRow, grouped
from benchvalid.core.text import Interval, count, listing, stated
from benchvalid.core.vocabulary import Decision, Tone, tone_of, words_of
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import Shown, saved
from benchvalid.stats.arrays import Floats
from benchvalid.stats.factor import pearson_equivalent
from benchvalid.stats.resample import Estimate, clusters_needed

SMALLEST_DISTINCTION = 0.05
"""A difference of mean correlations under this is too small to matter."""
SAME_CONCEPT_AT = 0.85
"""Two concepts that correlate above this, once their noise is allowed for, are as good as one."""


class Discrimination(Decision):
    DISTINCT = "distinct", Tone.GOOD
    INDISTINCT = "indistinct", Tone.BAD
    UNDECIDED = "undecided"
    UNTESTABLE = "untestable"


class DiscriminationRow(TableRow, table="discrimination"):
    """Whether a concept agrees more with itself than with another."""

    concept: str
    """The concept."""
    other: str
    """The concept that it is compared with."""
    estimate: float
    """The mean rank correlation within the concept, minus its mean with the other."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    verdict: Discrimination | None
    """`indistinct` if `overlap_low` is above 0, and otherwise `distinct` if `separation_low` is. Both orders of a pair
    agree. Under `paper`, `indistinct` if `high` is under 0.05, and otherwise `distinct` if `low` is above 0."""
    families_needed: int | None
    """About how many model families would settle an undecided verdict four times in five."""
    withheld: Withheld | None = None
    """Why there is no verdict."""
    families: int | None = None
    """How many model families the verdict rests on."""
    range: float | None = None
    """The lowest mean `range` of the pairs within either concept and between the two. Under 0.8 there is no verdict."""
    incoherent: str | None = None
    """The concept that leaves the pair without a test, as it lacks two benchmarks that are shown to agree."""
    separation: float | None = None
    """The geometric mean of the correlations within the two concepts, minus the size of that between them.

    It is on Pearson's scale, and is 0 if both measure one thing. `paper` has none."""
    separation_low: float | None = None
    """The low end of its interval, which is widened so that those of all pairs hold together 95% of the time."""
    separation_high: float | None = None
    """The high end of that interval."""
    overlap: float | None = None
    """The size of the correlation between the two concepts, minus 0.85 of the geometric mean of those within."""
    overlap_low: float | None = None
    """The low end of its interval, widened in the same way."""
    overlap_high: float | None = None
    """The high end of that interval."""

    @property
    def separation_interval(self) -> Interval:
        return Interval(self.separation, self.separation_low, self.separation_high)

    @property
    def overlap_interval(self) -> Interval:
        return Interval(self.overlap, self.overlap_low, self.overlap_high)


INDISTINCT = Outcome(
    "indistinct",
    "alert",
    "The {names} label cannot be told apart from {others}: {why}.",
    "Do not present these scores as evidence of {names} in particular.",
    counts_against_claim=True,
    about_concepts=True,
)
SUMMARY = Outcome(
    "discrimination",
    "result",
    "Rank correlations tell two concepts apart in {distinct} of {comparisons}, and leave {undecided} undecided.",
)


def decide_incoherent(within: Estimate, cut: float) -> bool:
    """Whether a concept's benchmarks may be unrelated, and are shown to fall short of converging."""
    return within.low <= 0 and within.high < cut


def decide_discrimination(
    separation: Estimate, overlap: Estimate, within: Sequence[Estimate], cut: float, *, guarded: bool = False
) -> Discrimination | None:
    """The verdict on a pair of concepts. `within` holds each one's agreement with itself."""
    if not separation.has_interval or guarded:
        return None
    if any(decide_incoherent(each, cut) for each in within):
        return Discrimination.UNTESTABLE
    if not all(each.low > 0 for each in within):
        return Discrimination.UNDECIDED
    if overlap.low > 0:
        return Discrimination.INDISTINCT
    if separation.low > 0:
        return Discrimination.DISTINCT
    return Discrimination.UNDECIDED


def decide_discrimination_as_published(within_minus_between: Estimate) -> Discrimination | None:
    if not within_minus_between.has_interval:
        return None
    if within_minus_between.high < SMALLEST_DISTINCTION:
        return Discrimination.INDISTINCT
    if within_minus_between.low > 0:
        return Discrimination.DISTINCT
    return Discrimination.UNDECIDED


def decide_cut_to_clear(estimate: float) -> float:
    """Clearing either cut-off gives the published verdict, and the farther one takes fewer families."""
    if estimate > SMALLEST_DISTINCTION / 2:
        return 0
    return SMALLEST_DISTINCTION


def decide_overlap_is_gone(overlap: Estimate, within: Sequence[Estimate]) -> bool:
    return overlap.has_interval and any(each.low <= 0 for each in (overlap, *within))


def discrimination_rows(panel: Panel) -> list[DiscriminationRow]:
    """A row for each order of a pair in which the first concept has two benchmarks to compare."""
    blocks = concept_blocks(panel)
    rows = {}
    for concept, other in permutations(panel.concepts, 2):
        contrast = blocks[concept, concept].agreement - blocks[concept, other].agreement
        if contrast.defined:
            rows[concept, other] = _as_published(panel, concept, other, contrast)
    if not panel.recipe.discriminates_beyond_noise:
        return list(rows.values())

    for (concept, other), row in rows.items():
        if (other, concept) not in rows:
            rows[concept, other] = replace(
                row, verdict=Discrimination.UNTESTABLE, families_needed=None, withheld=None, incoherent=other
            )
    testable = [(a, b) for a, b in combinations(panel.concepts, 2) if (a, b) in rows and (b, a) in rows]
    for a, b in testable:
        rows[a, b] = _beyond_noise(panel, rows[a, b], level=1 - SIGNIFICANCE / len(testable))
        rows[b, a] = replace(rows[a, b], concept=b, other=a, **estimate_of(rows[b, a]).fields())
    return list(rows.values())


def _as_published(panel: Panel, concept: str, other: str, contrast: Statistic) -> DiscriminationRow:
    result = panel.estimate(contrast, DIFFERENCE)
    verdict = decide_discrimination_as_published(result)
    needed = None
    if verdict is Discrimination.UNDECIDED:
        needed = clusters_needed(result, decide_cut_to_clear(result.estimate), contrast.family_count)
    return DiscriminationRow(
        concept=concept,
        other=other,
        **result.fields(),
        verdict=verdict,
        families_needed=needed,
        withheld=decide_withheld(result),
        families=contrast.family_count,
    )


def _beyond_noise(panel: Panel, row: DiscriminationRow, level: float) -> DiscriminationRow:
    """Judge agreement between two concepts against the most that their own noise would allow."""
    a, b = row.concept, row.other
    involved = [concept_blocks(panel)[sides] for sides in ((a, a), (b, b), (a, b))]
    # On Pearson's scale, a correlation is a product of loadings.
    within_a, within_b, between = (
        Statistic(pearson_equivalent(panel.rho.values[block.pairs]).mean(0), block.agreement.families)
        for block in involved
    )
    families = min(block.agreement.family_count for block in involved)
    separation, overlap = (
        panel.resamples.estimate(values, CORRELATION, level=level, clusters=families)
        for values in _separation_and_overlap(within_a.values, within_b.values, between.values)
    )
    within = {a: panel.estimate(within_a, CORRELATION), b: panel.estimate(within_b, CORRELATION)}
    # One narrow block is enough to tilt the comparison.
    narrowest = float(np.fmin.reduce([block.range for block in involved]))
    guarded = is_guarded(panel, narrowest)
    cut = panel.options.converges_at
    verdict = decide_discrimination(separation, overlap, list(within.values()), cut, guarded=guarded)
    incoherent = needed = None
    if verdict is Discrimination.UNTESTABLE:
        incoherent = next(name for name, each in within.items() if decide_incoherent(each, cut))
    if verdict is Discrimination.UNDECIDED:
        needed = _families_needed([separation, overlap], list(within.values()), families, level)
    return replace(
        row,
        verdict=verdict,
        families_needed=needed,
        withheld=decide_withheld(separation) or (Withheld.NARROW_RANGE if guarded else None),
        families=families,
        range=narrowest,
        incoherent=incoherent,
        separation=separation.estimate,
        separation_low=separation.low,
        separation_high=separation.high,
        overlap=overlap.estimate,
        overlap_low=overlap.low,
        overlap_high=overlap.high,
    )


def _separation_and_overlap(within_a: Floats, within_b: Floats, between: Floats) -> tuple[Floats, Floats]:
    """From mean correlations on Pearson's scale. The last axis holds the full data and then each resample."""
    ceiling = np.sqrt(np.maximum(within_a, 0) * np.maximum(within_b, 0))
    # The full data fixes the sign, as the jackknife fails at the corner of an absolute value.
    shared = np.copysign(1, between[..., :1]) * between
    return ceiling - shared, shared - SAME_CONCEPT_AT * ceiling


def _families_needed(either: list[Estimate], both: list[Estimate], families: int, level: float) -> int | None:
    """Enough to show one of `either` above zero, and each of `both`."""
    counts = [clusters_needed(each, 0, families, level=level) for each in either if each.estimate > 0]
    easier = min(filter(None, counts), default=None)
    if easier is None or any(each.estimate <= 0 for each in both):
        return None
    return max(easier, *(clusters_needed(each, 0, families) or 0 for each in both))


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel = inquiry.panel
    rows = discrimination_rows(panel)
    evidence.put(DiscriminationRow, rows)
    if not rows:
        yield needs_two_concepts("discrimination test")
        return
    yield from _alerts(panel, rows, evidence)

    if panel.recipe.discriminates_beyond_noise:  # Both orders of a pair have one verdict.
        rows = list({frozenset((row.concept, row.other)): row for row in rows}.values())
    verdicts = [row.verdict for row in rows]
    distinct, undecided = verdicts.count(Discrimination.DISTINCT), verdicts.count(Discrimination.UNDECIDED)
    if distinct or undecided:
        comparisons = count(len(rows), "comparison")
        yield SUMMARY.about(
            "concepts", DiscriminationRow, distinct=distinct, undecided=undecided, comparisons=comparisons
        )
    if incoherent := sorted({row.incoherent for row in rows if row.incoherent}):
        why = "a concept can be told from another only if it has two benchmarks that are shown to agree"
        remedy = "Add benchmarks of the same concept, or split a label that is too coarse with --benchmarks."
        yield unsupported(f"discrimination test for {listing(incoherent)}", why, remedy)


def _alerts(panel: Panel, rows: list[DiscriminationRow], evidence: Evidence) -> Iterator[Finding]:
    """For each concept, an alert for its firm pairs and a tentative result for the rest.

    General ability alone can make two concepts correlate this highly, so a pair that differs beyond it raises neither.
    """
    differing = [{row.a, row.b} for row in contrast_rows(panel) if row.verdict is Contrast.DISTINCT]
    tests = len({frozenset((row.concept, row.other)) for row in rows if row.overlap is not None})
    rows = [row for row in rows if row.verdict is Discrimination.INDISTINCT]
    rows = [row for row in rows if {row.concept, row.other} not in differing]
    for blurred in grouped(rows, lambda row: row.concept).values():
        fragile = [each for row in blurred for each in _hangs_on(panel, row, tests)]
        doubtful = {each.other for each in fragile}
        if firm := [row for row in blurred if row.other not in doubtful]:
            yield _indistinct(firm)
        if fragile:
            yield unless_fragile(_indistinct([row for row in blurred if row.other in doubtful]), fragile, evidence)


def _hangs_on(panel: Panel, row: DiscriminationRow, tests: int) -> list[FragileRow]:
    if not panel.recipe.tests_fragility:
        return []
    a, b = sorted((row.concept, row.other))
    variations = Variations(panel, [*panel.concepts[a], *panel.concepts[b]])
    blocks = concept_blocks(panel)
    means = [variations.mean(blocks[sides].pairs, scale=pearson_equivalent) for sides in ((a, a), (b, b), (a, b))]
    families = row.families or panel.families
    _, overlap = _separation_and_overlap(*means)
    overlaps = variations.estimates(overlap, families, level=1 - SIGNIFICANCE / tests)
    within = zip(*(variations.estimates(mean, families) for mean in means[:2]), strict=True)
    gone = [decide_overlap_is_gone(*each) for each in zip(overlaps, within, strict=True)]
    return variations.undoing(_indistinct([row]), overlaps, gone, row.other)


def _indistinct(rows: list[DiscriminationRow]) -> Finding:
    if rows[0].overlap is None:
        worst = min(rows, key=lambda row: row.estimate)
        why = f"agreement within it minus agreement with {worst.other} is {stated(worst, signed=True)}"
    else:
        worst = max(rows, key=lambda row: or_nan(row.overlap))
        why = f"its correlation with {worst.other} exceeds {SAME_CONCEPT_AT:.0%} of the agreement within the two"
        why += f", by {stated(worst.overlap_interval)}"
    return INDISTINCT.about(worst.concept, worst, others=listing(row.other for row in rows), why=why)


def section(record: Record) -> Section:
    rows = record.rows_of(DiscriminationRow)
    shown = [(row, row.separation_interval) for row in rows if row.separation is not None]
    axis = "Separation: within both, minus between"
    reading = (
        "Agreement within a concept and the one most like it, minus the agreement between them. Above zero, the two "
        "differ by more than noise. They are indistinct if agreement between them is shown to exceed 85% of that "
        "within. The intervals are widened for the number of pairs."
    )
    if not shown:
        shown = [(row, Interval.of(row)) for row in rows]
        axis = "Within minus between"
        reading = (
            "Agreement within a concept, minus its agreement with the concept most like it. Above zero, the label "
            "marks something of its own. An interval wholly under 0.05 makes the two indistinct."
        )
    if any(row.verdict is Discrimination.UNTESTABLE for row in rows):
        reading += " A pair is not tested if either concept lacks two benchmarks that are shown to agree."
    if any(row.withheld is Withheld.NARROW_RANGE for row in rows):
        reading += f" {NARROW_RANGE_MEANS}"
    marks = [_nearest(neighbours) for neighbours in grouped(shown, lambda entry: entry[0].concept).values()]
    title, indistinct = "Every concept against every other", Discrimination.INDISTINCT
    return Section(
        "Can each label be told from its nearest neighbour?",
        reading,
        "Indistinct on these models does not mean the same ability: other models might pull the two apart.",
        {"discrimination": forest(marks, axis)},
        folded=[saved(record, DiscriminationRow, title, _columns, flagged=lambda row: row.verdict is indistinct)],
        evidence=[DiscriminationRow.table],
    )


def _nearest(neighbours: list[tuple[DiscriminationRow, Interval]]) -> Mark:
    """A neighbour that could be tested comes before one that could not."""
    tested = [(row, value) for row, value in neighbours if row.verdict not in (None, Discrimination.UNTESTABLE)]
    row, value = min(tested or neighbours, key=lambda entry: entry[1].estimate or 0)
    verdict = words_of(row.verdict or row.withheld or "")
    return Mark(f"{row.concept} vs {row.other}", value, verdict, tone_of(row.verdict))


def _columns(row: DiscriminationRow) -> dict[str, Shown]:
    return {
        "Concept": row.concept,
        "Other concept": row.other,
        "Within minus between": Interval.of(row),
        "Separation": row.separation_interval,
        "Overlap": row.overlap_interval,
        "Spread of ability": row.range,
        "Verdict": row.verdict or row.withheld,
        "Model families needed": row.families_needed,
    }


def methods(record: Record) -> Statements:
    rows = record.rows_of(DiscriminationRow)
    if any(row.separation_low is not None for row in rows):
        yield Statement(
            "Agreement between two concepts was judged against that within both, as in the correction for "
            "attenuation, with Bonferroni's correction over pairs of concepts",
            works.SPEARMAN,
        )
    elif any(row.low is not None and row.incoherent is None for row in rows):
        yield Statement("Concepts were told apart by the mean correlation within one, minus that between the two")


CHECK = Check(run, [DiscriminationRow], section, methods, figures=["discrimination"])
