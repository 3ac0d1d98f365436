"""Do benchmarks with one label agree?"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Annotated, Any

from benchvalid.audits.validity.ability import is_guarded, mean_range
from benchvalid.audits.validity.beyond import beyond_ability
from benchvalid.audits.validity.common import Withheld, decide_withheld, or_nan, unsupported, what_would_decide
from benchvalid.audits.validity.fragile import FragileRow, Variations, unless_fragile
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.pairs import by_concept, correlations_in
from benchvalid.audits.validity.panel import CORRELATION, Panel, Statistic, once_per_panel
from benchvalid.audits.validity.recipes import RECIPES
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome
from benchvalid.core.layout import Section
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow, grouped
from benchvalid.core.text import listing, number, stated
from benchvalid.core.vocabulary import Decision, Tone, tone_of, words_of
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest, heatmap
from benchvalid.report.charts.heatmap import cell_names
from benchvalid.report.listings import saved
from benchvalid.stats.arrays import Ints
from benchvalid.stats.resample import Estimate, clusters_needed

_MOST_DOTS = 1000
"""Shared among the concepts."""
NARROW_RANGE_MEANS = "A narrow range means that the models which share these benchmarks are too alike for a verdict."


class Convergence(Decision):
    CONVERGES = "converges", Tone.GOOD
    WEAK = "weak", Tone.BAD
    UNDECIDED = "undecided"
    UNTESTABLE = "untestable"


class ConceptRow(TableRow, table="concepts"):
    """How well the benchmarks of two concepts agree, or those of one concept among themselves."""

    a: Annotated[str, Header("Concept")]
    """One concept."""
    b: Annotated[str, Header("Other concept")]
    """The other concept, or the same one."""
    pairs: Annotated[int, Header("Pairs")]
    """How many pairs of benchmarks have a correlation."""
    estimate: Annotated[float | None, Header("Mean rank correlation")]
    """Their mean rank correlation, from -1 to 1."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    verdict: Annotated[Convergence | None, Header("Verdict")]
    """Whether the interval lies above `converges_at`. Only a concept paired with itself has one."""
    families_needed: Annotated[int | None, Header("Model families needed")]
    """About how many model families would settle an undecided verdict four times in five."""
    withheld: Annotated[Withheld | None, Header("No verdict because of")] = None
    """Why a concept paired with itself has no verdict."""
    range: Annotated[float | None, Header("Spread of ability")] = None
    """The mean `range` of the pairs. Under 0.8, the default preset gives no verdict but `converges`."""
    families: int | None = None
    """How many model families have scores on a pair."""


WEAK = Outcome(
    "weak-convergence",
    "alert",
    "The {size} {names} benchmarks do not rank models alike: their mean correlation is {agreement}.",
    "Do not average them: report them one by one. The label may be too coarse, rather than any benchmark broken.",
    counts_against_claim=True,
    about_concepts=True,
)
CONVERGES = Outcome(
    "converges",
    "result",
    "Benchmarks with the same label rank models alike for {each}.",
    "Agreement alone does not show that they measure more than general capability.",
)
UNDECIDED = Outcome(
    "convergence-undecided", "result", "Whether agreement reaches {cut} is undecided for {each}.", "{remedy}"
)
NARROW_RANGE = Outcome(
    "narrow-range",
    "result",
    "Rank correlations leave agreement within {names} undecided: the models that share those benchmarks are too "
    "alike in ability.",
    "{remedy}",
)
ESTIMATES_ONLY = Outcome(
    "convergence-estimates",
    "result",
    "Mean agreement within a label, with too few model families for an interval: {each}.",
    "Add models until {fewest} model families have scores on these benchmarks.",
)


def decide_convergence(agreement: Estimate, pairs: int, cut: float, *, guarded: bool = False) -> Convergence | None:
    """A narrow range lowers agreement. So a guarded concept may converge, but falling short shows nothing."""
    if pairs == 0:
        return Convergence.UNTESTABLE
    if not agreement.has_interval:
        return None
    if agreement.low >= cut:
        return Convergence.CONVERGES
    if guarded:
        return None
    if agreement.high < cut:
        return Convergence.WEAK
    return Convergence.UNDECIDED


def decide_weakness_is_gone(agreement: Estimate, cut: float) -> bool:
    return agreement.high >= cut


@dataclass(frozen=True, eq=False)
class Block:
    """The counted pairs of benchmarks between two concepts, or within one."""

    pairs: Ints
    agreement: Statistic
    range: float


@once_per_panel
def concept_blocks(panel: Panel) -> dict[tuple[str, str], Block]:
    """Each pair of concepts, in both orders."""
    blocks = {}
    for a, b in combinations_with_replacement(panel.concepts, 2):
        pairs = panel.rho.between(panel.concepts[a], panel.concepts[b])
        blocks[a, b] = blocks[b, a] = Block(pairs, panel.rho.mean_of(pairs), mean_range(panel, pairs))
    return blocks


def concept_rows(panel: Panel) -> list[ConceptRow]:
    return [_concept_row(panel, a, b) for a, b in combinations_with_replacement(panel.concepts, 2)]


def _concept_row(panel: Panel, a: str, b: str) -> ConceptRow:
    block, cut = concept_blocks(panel)[a, b], panel.options.converges_at
    result, families = panel.estimate(block.agreement, CORRELATION), block.agreement.family_count
    verdict = withheld = None
    if a == b:
        verdict = decide_convergence(result, len(block.pairs), cut, guarded=is_guarded(panel, block.range))
        withheld = None if verdict else decide_withheld(result) or Withheld.NARROW_RANGE
    return ConceptRow(
        a=a,
        b=b,
        pairs=len(block.pairs),
        **result.fields(),
        verdict=verdict,
        families_needed=clusters_needed(result, cut, families) if verdict is Convergence.UNDECIDED else None,
        withheld=withheld,
        range=block.range,
        families=families,
    )


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel = inquiry.panel
    rows = concept_rows(panel)
    evidence.put(ConceptRow, rows)
    within = sorted((row for row in rows if row.a == row.b), key=lambda row: -or_nan(row.estimate))
    having = grouped(within, lambda row: row.verdict or row.withheld)

    for row in reversed(having.get(Convergence.WEAK, [])):
        alert = WEAK.about(row.a, row, size=len(panel.concepts[row.a]), agreement=stated(row))
        yield unless_fragile(alert, _hangs_on(panel, row.a, alert), evidence)
    if converging := having.get(Convergence.CONVERGES):
        yield _about(converging, CONVERGES)
    if undecided := having.get(Convergence.UNDECIDED):
        nearest = min(undecided, key=lambda row: row.families_needed or math.inf)
        remedy = f"The nearest to a verdict is {nearest.a}. {what_would_decide(nearest.families_needed)}"
        yield _about(undecided, UNDECIDED, cut=number(panel.options.converges_at), remedy=remedy)
    if narrow := having.get(Withheld.NARROW_RANGE):
        remedy = "Score the grid's weakest and strongest models on all of them."
        if beyond_ability(panel):
            remedy = "Go by the tests beyond ability, which do not depend on how alike the models are."
        yield _about(narrow, NARROW_RANGE, remedy=remedy)
    if without_interval := having.get(Withheld.NO_INTERVAL):
        yield _about(without_interval, ESTIMATES_ONLY, fewest=panel.options.min_families)
    if lone := [row.a for row in having.get(Convergence.UNTESTABLE, [])]:
        why = f"{listing(lone)} {'lacks' if len(lone) == 1 else 'lack'} two benchmarks that share enough models"
        yield unsupported("convergence test", why, "Add a second benchmark of each concept.")


def _about(rows: list[ConceptRow], outcome: Outcome, **facts: Any) -> Finding:
    each = listing(f"{row.a} {stated(row)}" for row in rows)
    return outcome.about([row.a for row in rows], rows[0], each=each, **facts)


def _hangs_on(panel: Panel, concept: str, alert: Finding) -> list[FragileRow]:
    if not panel.recipe.tests_fragility:
        return []
    variations = Variations(panel, panel.concepts[concept])
    block = concept_blocks(panel)[concept, concept]
    results = [
        panel.estimate(Statistic(total / pairs, block.agreement.families, int(pairs)), CORRELATION)
        if pairs
        else Estimate()
        for total, pairs in zip(*variations.sums(block.pairs), strict=True)
    ]
    gone = [decide_weakness_is_gone(result, panel.options.converges_at) for result in results]
    return variations.undoing(alert, results, gone)


def sections(record: Record) -> Iterator[Section]:
    yield _within_concepts(record)
    rows = record.rows_of(ConceptRow)
    concepts = [row.a for row in rows if row.a == row.b]
    cells = {(row.a, row.b): row.estimate for row in rows}
    title = "Concept by concept, with intervals"
    yield Section(
        "Do different labels rank models differently?",
        "Each cell is the mean rank correlation between the benchmarks of two concepts. A label that means something "
        "of its own has a diagonal cell well above the rest of its row. A blank cell has no pair to compare.",
        "Models that are better at everything raise every cell, so high numbers alone show little.",
        {"concepts": heatmap(concepts, cells, "Mean rank correlation")},
        shown=cell_names(concepts, cells),
        folded=[saved(record, ConceptRow, title, flagged=lambda row: row.verdict is Convergence.WEAK)],
    )


def _within_concepts(record: Record) -> Section:
    cut = record.settings_as(ValidityOptions).converges_at
    concept = by_concept(record)
    within = defaultdict(list)
    for (a, b), correlation in correlations_in(record).items():
        if correlation is not None and concept[a] == concept[b]:
            within[concept[a]].append(correlation)
    rows = [row for row in record.rows_of(ConceptRow) if row.a == row.b]
    marks = []
    for row in rows:
        step = 1 + len(within[row.a]) * len(rows) // _MOST_DOTS
        verdict = words_of(row.verdict or row.withheld or "")
        marks.append(Mark(row.a, row, verdict, tone_of(row.verdict), dots=within[row.a][::step]))
    reading = (
        "Each grey dot is a pair of benchmarks with the same label: at 1 they rank models identically, at 0 they are "
        f"unrelated. The marker is their mean, on its 95% interval. A concept converges if that lies above {cut:g}."
    )
    if any(row.withheld is Withheld.NARROW_RANGE for row in rows):
        reading += f" {NARROW_RANGE_MEANS}"
    return Section(
        "Do benchmarks with one label agree?",
        reading,
        "Weak agreement may mean that the label is too coarse, not that a benchmark is broken.",
        {"convergence": forest(marks, "Rank correlation within the concept", rules=[cut], domain=(-1, 1))},
        evidence=[ConceptRow.table],
    )


def methods(record: Record) -> Statements:
    options, rows = record.settings_as(ValidityOptions), record.rows_of(ConceptRow)
    if all(row.low is None for row in rows):
        return
    yield Statement(
        "A concept was said to converge if the interval of its benchmarks' mean correlation lay at or above "
        f"{options.converges_at:g}"
    )
    if RECIPES[options.preset].guards_range and any(row.range is not None for row in rows):
        yield Statement("No concept was called weak where its models had under 0.8 of the full spread in ability")


CHECK = Check(run, [ConceptRow], sections, methods, figures=["convergence", "concepts"])
