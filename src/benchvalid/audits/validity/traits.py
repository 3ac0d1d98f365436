"""Do two benchmarks' items measure one ability or two?"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum
from typing import Annotated, NamedTuple

import numpy as np

from benchvalid.audits.validity.benchmarks import BenchmarkRow, reversed_in
from benchvalid.audits.validity.common import Withheld, decide_withheld, or_nan, unsupported
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.item_fits import Fitted, Pair, compare_pairs, fit_benchmarks
from benchvalid.audits.validity.pairs import by_concept
from benchvalid.audits.validity.panel import CORRELATION, Panel, Statistic
from benchvalid.audits.validity.reversing import marking_reversed, with_reversing
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Cell, Section
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.record import Record
from benchvalid.core.scores import ItemMatrix
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import Interval, count, listing, stated
from benchvalid.core.vocabulary import Decision, Tone, tone_of
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest, heatmap
from benchvalid.report.charts.heatmap import cell_names
from benchvalid.report.charts.style import short
from benchvalid.report.listings import Shown, declared_columns, listed, saved
from benchvalid.stats.arrays import Bools, Ints, mean_of_defined
from benchvalid.stats.holdout import Comparison
from benchvalid.stats.resample import Estimate, EstimateFields, clusters_needed
from benchvalid.stats.traits import latent_correlation, latent_estimate

_ANY_DOMAIN = "all"
_MOST_PAIRS_NAMED = 3
_MOST_BENCHMARKS_NAMED = 4
_MOST_LINES = 15
_LEAST_EXTENT = 0.005


class SharedTrait(Decision):
    ONE_TRAIT = "one-trait"
    SEPARATE = "separate"
    UNDECIDED = "undecided"


class ItemPairRow(TableRow, table="item_pairs"):
    """Whether the items of two benchmarks measure one ability or two."""

    a: Annotated[str, Header("Benchmark")]
    """One benchmark."""
    b: Annotated[str, Header("Other benchmark")]
    """The other benchmark."""
    estimate: Annotated[float | None, Header("Gain from two abilities (delta AUC)")]
    """Delta AUC: how much better two abilities predict held-out answers than one does."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    latent_r: Annotated[float | None, Header("Correlation without item noise")]
    """The correlation of the two abilities with item noise removed, from -1 to 1."""
    latent_low: float | None
    """The low end of that correlation's 95% interval."""
    latent_high: float | None
    """The high end of that correlation's 95% interval."""
    verdict: Annotated[SharedTrait | None, Header("Verdict")]
    """Whether the latent interval lies beyond `one_trait_at`, or inside it."""
    models: int
    """How many models took both."""
    families_needed: int | None
    """About how many model families would settle an undecided verdict."""
    slope_ratio: float | None
    """How steeply the items of `b` follow the shared ability, relative to those of `a`."""
    converged: Annotated[bool, Header("Fit converged")]
    """Whether the fits converged."""
    steps: int
    """How many steps the shared fit took."""
    withheld: Withheld | None = None
    """Why there is no verdict."""

    @property
    def latent(self) -> Interval:
        return Interval(self.latent_r, self.latent_low, self.latent_high)


class ItemConceptRow(TableRow, table="item_concepts"):
    """The means of `item_pairs` for two concepts."""

    a: Annotated[str, Header("Concept")]
    """One concept."""
    b: Annotated[str, Header("Other concept")]
    """The other concept, or the same one."""
    pairs: Annotated[int, Header("Pairs")]
    """How many pairs of benchmarks."""
    estimate: Annotated[float | None, Header("Gain from two abilities (delta AUC)")]
    """Their mean delta AUC."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    latent_r: Annotated[float | None, Header("Correlation without item noise")]
    """Their mean latent correlation."""
    latent_low: float | None
    """The low end of that correlation's 95% interval."""
    latent_high: float | None
    """The high end of that correlation's 95% interval."""


class Relation(StrEnum):
    SAME = "same"
    DIFFERENT = "different"


class ItemDomainRow(TableRow, table="item_domains"):
    """The means of `item_pairs` for two domains."""

    a: Annotated[str, Header("Domain")]
    """One domain, or `all`."""
    b: Annotated[str, Header("Other domain")]
    """The other domain, or `all`."""
    concepts: Annotated[Relation, Header("Concepts")]
    """Whether the two benchmarks of each pair have the same concept."""
    pairs: Annotated[int, Header("Pairs")]
    """How many pairs of benchmarks."""
    estimate: Annotated[float | None, Header("Gain from two abilities (delta AUC)")]
    """Their mean delta AUC."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    latent_r: Annotated[float | None, Header("Correlation without item noise")]
    """Their mean latent correlation."""
    latent_low: float | None
    """The low end of that correlation's 95% interval."""
    latent_high: float | None
    """The high end of that correlation's 95% interval."""


class SecondTrait(Decision):
    SEVERAL = "several", Tone.BAD
    NONE_FOUND = "none found"
    UNDECIDED = "undecided"


class ItemFitRow(TableRow, table="item_fits"):
    """Whether one ability is enough for a benchmark's items."""

    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    models: Annotated[int, Header("Models")]
    """How many models took it."""
    items: Annotated[int, Header("Items")]
    """How many items it has."""
    converged: Annotated[bool, Header("Fit converged")]
    """Whether its fits converged."""
    estimate: Annotated[float | None, Header("Correlation of its two parts")]
    """The latent correlation of the two sets of its items that differ most, from -1 to 1."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    verdict: Annotated[SecondTrait | None, Header("Verdict")]
    """`several` if the interval lies under `one_trait_at`, and `none found` if it lies above."""
    withheld: Withheld | None = None
    """Why there is no verdict."""


ONE_TRAIT = Outcome(
    "one-trait",
    "alert",
    "Different labels, one ability: with item noise removed, the correlation is {each}.",
    "Count each such pair as one piece of evidence.",
)
SEPARATE_TRAITS = Outcome(
    "separate-traits",
    "result",
    "One label, separate abilities: even with item noise removed, the correlation is {each}.",
    "Do not let one stand in for the other.",
)
TALLY = Outcome("item-pairs", "result", "Of {pairs} compared item by item: {each}.")
SEVERAL_TRAITS = Outcome(
    "several-traits",
    "warning",
    "One trait is not enough for {benchmarks}. Ability on one set of items correlates with ability on the rest at "
    "only: {each}.",
    "Report sub-scores. Pair tests compare the blend of traits that each total happens to hold.",
    prominence=Prominence.IF_ROOM,
)
NOT_CONVERGED = Outcome(
    "not-converged",
    "warning",
    "The item fit did not converge for {fits}, so those pairs have no verdict.",
    "Look for near-constant benchmarks.",
)
GRADED_ITEMS = Outcome(
    "graded-items",
    "warning",
    "Items of {benchmarks} have graded scores, so they get a reliability and no item response fit.",
    "Score them 0 or 1 for that.",
)


def decide_shared_trait(latent: Estimate, cut: float, *, converged: bool) -> SharedTrait | None:
    if not converged or not latent.has_interval:
        return None
    if latent.low > cut or latent.high < -cut:
        return SharedTrait.ONE_TRAIT
    if -cut < latent.low and latent.high < cut:
        return SharedTrait.SEPARATE
    return SharedTrait.UNDECIDED


def decide_second_trait(between_halves: Estimate, cut: float) -> SecondTrait | None:
    if not between_halves.has_interval:
        return None
    if between_halves.high < cut:
        return SecondTrait.SEVERAL
    if between_halves.low > cut:
        return SecondTrait.NONE_FOUND
    return SecondTrait.UNDECIDED


class _PairStatistics(NamedTuple):
    delta_auc: Statistic
    latent: Statistic
    shrink: float
    """The factor by which item noise shrinks the correlation."""


class _BothEstimates(EstimateFields):
    latent_r: float
    latent_low: float
    latent_high: float


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel, matrices = inquiry.panel, inquiry.screening.items
    if not matrices:
        return
    evidence.add(trait_tables(panel, matrices, inquiry.declared.reverse_code))
    pairs, fits = evidence.rows_of(ItemPairRow), evidence.rows_of(ItemFitRow)
    for finding in _against_the_labels(panel, pairs):
        yield with_reversing(finding, finding.subjects, reversed_in(evidence))
    if verdicts := Counter(row.verdict for row in pairs if row.verdict):
        each = ", ".join(f"{verdicts[verdict]} {verdict.replace('-', ' ')}" for verdict in SharedTrait)
        yield TALLY.about("benchmarks", ItemPairRow, pairs=count(verdicts.total(), "pair"), each=each)
    if several := [row for row in fits if row.verdict is SecondTrait.SEVERAL]:
        several.sort(key=lambda row: or_nan(row.estimate))
        each = listing((f"{row.benchmark} {stated(row)}" for row in several), _MOST_BENCHMARKS_NAMED)
        names = [row.benchmark for row in several]
        yield SEVERAL_TRAITS.about(names, several[0], benchmarks=count(len(names), "benchmark"), each=each)

    stuck = [row.benchmark for row in fits if not row.converged]
    stuck += [f"{row.a} with {row.b}" for row in pairs if not row.converged]
    if stuck:
        yield NOT_CONVERGED.about("items", ItemPairRow, fits=listing(stuck))
    if graded := [name for name in panel.names if name in matrices and not matrices[name].binary]:
        yield GRADED_ITEMS.about(graded, BenchmarkRow, benchmarks=listing(graded))
    if not pairs:
        why = "it needs two kept benchmarks with five or more right-or-wrong items and enough shared models"
        yield unsupported("shared-trait test", why, "Add item rows for another benchmark.")


def trait_tables(panel: Panel, matrices: Mapping[str, ItemMatrix], reversed_concepts: Collection[str]) -> Evidence:
    panel = panel.in_fixed_order()
    fits = fit_benchmarks(panel, matrices, reversed_concepts)
    weights = panel.weights(panel.jackknife)
    statistics = {}
    pair_rows = []
    for (a, b), comparison in compare_pairs(panel, fits).items():
        shared = np.intersect1d(fits[a].split.models, fits[b].split.models)
        measured = np.flatnonzero(~np.isnan(fits[a].ability.value + fits[b].ability.value))
        r, shrink = latent_correlation(fits[a].ability, fits[b].ability, weights)
        delta_auc = Statistic(comparison.delta_auc, _families_among(panel, shared))
        statistics[a, b] = _PairStatistics(delta_auc, Statistic(r, _families_among(panel, measured)), shrink)
        pair_rows.append(_pair_row(panel, (a, b), statistics[a, b], comparison, len(shared)))

    evidence = Evidence()
    evidence.put(ItemPairRow, pair_rows)
    _put_means(panel, statistics, evidence)
    evidence.put(ItemFitRow, [_fit_row(panel, column, fit) for column, fit in fits.items()])
    return evidence


def _families_among(panel: Panel, rows: Ints) -> Bools:
    return np.bincount(panel.family[rows], minlength=panel.families) > 0


def _pair_row(
    panel: Panel, pair: Pair, statistics: _PairStatistics, comparison: Comparison, models: int
) -> ItemPairRow:
    cut = panel.options.one_trait_at
    estimates = _means(panel, [statistics])
    latent = Estimate(estimates["latent_r"], estimates["latent_low"], estimates["latent_high"])
    verdict = decide_shared_trait(latent, cut, converged=comparison.converged)
    needed = None
    if verdict is SharedTrait.UNDECIDED:
        needed = clusters_needed(latent, math.copysign(cut, latent.estimate), statistics.latent.family_count)
    return ItemPairRow(
        a=panel.names[pair[0]],
        b=panel.names[pair[1]],
        **estimates,
        verdict=verdict,
        models=models,
        families_needed=needed,
        slope_ratio=math.tan(comparison.angle),
        converged=comparison.converged,
        steps=comparison.steps,
        withheld=decide_withheld(latent, converged=comparison.converged),
    )


def _fit_row(panel: Panel, column: int, fit: Fitted) -> ItemFitRow:
    return ItemFitRow(
        benchmark=panel.names[column],
        models=fit.models,
        items=fit.items,
        converged=fit.converged,
        **fit.halves.fields(),
        verdict=decide_second_trait(fit.halves, panel.options.one_trait_at),
        withheld=decide_withheld(fit.halves),
    )


def _put_means(panel: Panel, statistics: Mapping[Pair, _PairStatistics], evidence: Evidence) -> None:
    """By concept and by domain."""
    by_concepts, by_domains = defaultdict(list), defaultdict(list)
    for (a, b), pair in statistics.items():
        label_a, label_b = panel.benchmarks[a], panel.benchmarks[b]
        if not (label_a.concept and label_b.concept):
            continue
        first, second = sorted((label_a.concept, label_b.concept), key=list(panel.concepts).index)
        by_concepts[first, second].append(pair)
        relation = Relation.SAME if first == second else Relation.DIFFERENT
        by_domains[_ANY_DOMAIN, _ANY_DOMAIN, relation].append(pair)
        if label_a.domain and label_b.domain:
            first, second = sorted((str(label_a.domain), str(label_b.domain)))
            by_domains[first, second, relation].append(pair)
    concept_rows = [
        ItemConceptRow(a=a, b=b, pairs=len(pairs), **_means(panel, pairs))
        for (a, b), pairs in sorted(by_concepts.items())
    ]
    domain_rows = [
        ItemDomainRow(a=a, b=b, concepts=relation, pairs=len(pairs), **_means(panel, pairs))
        for (a, b, relation), pairs in sorted(by_domains.items())
    ]
    evidence.put(ItemConceptRow, concept_rows)
    evidence.put(ItemDomainRow, domain_rows)


def _means(panel: Panel, pairs: list[_PairStatistics]) -> _BothEstimates:
    jackknife = panel.jackknife
    delta_auc = panel.average((pair.delta_auc for pair in pairs), jackknife)
    # Delta AUC is like a variance, and has a long upper tail.
    delta = jackknife.intervals(delta_auc.values, CORRELATION, clusters=delta_auc.family_count, skewed=True)
    latent = panel.average((pair.latent for pair in pairs), jackknife)
    shrink = float(mean_of_defined(np.array([pair.shrink for pair in pairs])))
    r, low, high = latent_estimate(jackknife, latent.values, shrink, latent.family_count)
    return {**Estimate(*delta.tolist()).fields(), "latent_r": r, "latent_low": low, "latent_high": high}


def _against_the_labels(panel: Panel, pairs: list[ItemPairRow]) -> Iterator[Finding]:
    concept = {label.benchmark: label.concept for label in panel.benchmarks if label.concept}
    labelled = [row for row in pairs if row.a in concept and row.b in concept]
    one_trait = [row for row in labelled if row.verdict is SharedTrait.ONE_TRAIT and concept[row.a] != concept[row.b]]
    separate = [row for row in labelled if row.verdict is SharedTrait.SEPARATE and concept[row.a] == concept[row.b]]
    if one_trait:
        yield _about(sorted(one_trait, key=_closeness, reverse=True), ONE_TRAIT)
    if separate:
        yield _about(sorted(separate, key=_closeness), SEPARATE_TRAITS)


def _closeness(row: ItemPairRow) -> float:
    return abs(or_nan(row.latent_r))


def _about(rows: list[ItemPairRow], outcome: Outcome) -> Finding:
    pairs = [f"{row.a} with {row.b} {stated(row.latent)}" for row in rows]
    names = [name for row in rows for name in (row.a, row.b)]
    return outcome.about(names, rows[0], each=listing(pairs, _MOST_PAIRS_NAMED))


def sections(record: Record) -> list[Section]:
    if not record.has(ItemPairRow):
        return []
    cut = record.settings_as(ValidityOptions).one_trait_at
    return [_latent_correlations(record, cut), _delta_auc(record), _second_traits(record, cut)]


def _latent_correlations(record: Record, cut: float) -> Section:
    pairs = [row for row in record.rows_of(ItemPairRow) if row.latent_r is not None]
    closest = sorted(pairs, key=_closeness, reverse=True)[:_MOST_LINES]
    marks = [
        Mark(f"{short(row.a, 18)} with {short(row.b, 16)}", row.latent, row.verdict or "", tone_of(row.verdict))
        for row in closest
    ]
    stand_out = {*closest, *(row for row in pairs if row.verdict is SharedTrait.ONE_TRAIT)}
    section = Section(
        "With item noise removed, are two benchmarks one ability?",
        "The correlation between the abilities behind two benchmarks, for the closest pairs. An interval beyond "
        f"{cut:g} means one trait, and one inside it separate traits.",
        "The test assumes that each benchmark has one trait of its own, which a section below checks.",
        {"latent-correlations": forest(marks, "Latent correlation", rules=[cut])},
        folded=[saved(record, ItemPairRow, "Every pair", _pair_columns, 3, flagged=lambda row: row in stand_out)],
        evidence=[ItemPairRow.table],
    )
    return marking_reversed(section, reversed_in(record))


def _pair_columns(row: ItemPairRow) -> dict[str, Shown]:
    latent = Cell(stated(row.latent), numeric=True) if row.latent_r is not None else None
    return declared_columns(row) | {"Correlation without item noise": latent}


def _delta_auc(record: Record) -> Section:
    fitted = {row.benchmark for row in record.rows_of(ItemFitRow)}
    concept = {name: label for name, label in by_concept(record).items() if name in fitted}
    deltas = {(row.a, row.b): row.estimate for row in record.rows_of(ItemPairRow)}
    extent = max([_LEAST_EXTENT, *(abs(delta or 0) for delta in deltas.values())])
    some_share_a_concept = len(concept) > len(set(concept.values()))
    groups = concept if some_share_a_concept else None
    return Section(
        "How much is lost by treating two benchmarks as one?",
        "Delta AUC is how much better two abilities predict held-out answers than one shared ability. A pale cell is "
        "a pair that one ability explains about as well.",
        "Delta AUC also grows with how widely the models differ, so it is no effect size and carries no verdict.",
        {"delta-auc": heatmap(list(concept), deltas, "Delta AUC", extent=extent, digits=3, groups=groups)},
        shown=cell_names(list(concept), deltas, digits=3),
        folded=[
            saved(record, ItemConceptRow, "Means by concept", digits=3),
            saved(record, ItemDomainRow, "Means by domain", digits=3),
        ],
        evidence=[ItemConceptRow.table, ItemDomainRow.table],
    )


def _second_traits(record: Record, cut: float) -> Section:
    fits = [row for row in record.rows_of(ItemFitRow) if row.estimate is not None]
    fits.sort(key=lambda row: row.estimate or 0)
    marks = [Mark(row.benchmark, row, row.verdict or "", tone_of(row.verdict)) for row in fits[:_MOST_LINES]]
    return Section(
        "Does any benchmark hide a second trait?",
        "Each benchmark's items are split where some models' errors suggest, and the two parts are then correlated "
        f"on the other models. Below {cut:g}, the total blends several traits. The lowest are shown.",
        "With few models a real second trait can go unfound.",
        {"one-trait": forest(marks, "Latent correlation of the two parts", rules=[cut])},
        folded=[listed("Every benchmark's fit", record.rows_of(ItemFitRow), declared_columns)],
        evidence=[ItemFitRow.table],
    )


def methods(record: Record) -> Statements:
    options = record.settings_as(ValidityOptions)
    if not record.ran(ItemPairRow):
        return
    fit = "Pairs of benchmarks with item scores were fitted by logistic item-response models"
    if options.preset == "paper":
        yield Statement(f"{fit} with equal slopes, and one shared trait was compared with two by held-out AUC")
    else:
        yield Statement(
            f"{fit}, and said to measure one trait if their latent correlation lay beyond ±{options.one_trait_at:g}"
        )


CHECK = Check(
    run,
    [ItemPairRow, ItemConceptRow, ItemDomainRow, ItemFitRow],
    sections,
    methods,
    figures=["latent-correlations", "delta-auc", "one-trait"],
)
