"""Does the way a benchmark is scored explain agreement better than what it claims to measure?"""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import product
from typing import Annotated

import numpy as np

from benchvalid.audits.validity.benchmarks import BenchmarkRow
from benchvalid.audits.validity.common import (
    SIGNIFICANCE,
    Withheld,
    decide_withheld,
    estimate_of,
    or_nan,
    unsupported,
    what_would_decide,
)
from benchvalid.audits.validity.fragile import FragileRow, Variations, unless_fragile
from benchvalid.audits.validity.inquiry import Inquiry
from benchvalid.audits.validity.panel import Panel, Statistic
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.labels import JUDGE_FORMAT
from benchvalid.core.layout import Section
from benchvalid.core.options.validity import ValidityOptions
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence, Header, TableRow
from benchvalid.core.text import Interval, count, defined, listing, number, p_value, stated
from benchvalid.core.vocabulary import Decision, Tone, tone_of
from benchvalid.core.works import Statement, Statements
from benchvalid.report.charts import Mark, forest
from benchvalid.report.listings import PValue, Shown, saved
from benchvalid.stats.arrays import Floats, codes
from benchvalid.stats.mantel import Design
from benchvalid.stats.resample import Estimate, clusters_needed


class Coding(StrEnum):
    """What counts as the same method: the same answer format, or being alike in using an LLM judge or not."""

    FORMATS = "formats"
    JUDGE = "judge"


class Term(StrEnum):
    CONCEPT = "concept"
    FORMAT = "format"
    FORMAT_MINUS_CONCEPT = "format-concept"


class MethodTest(StrEnum):
    PERMUTATION = "permutation"
    JACKKNIFE = "jackknife"


class Sign(Decision):
    ABOVE_ZERO = "above zero"
    BY_TEST_ALONE = "test and interval disagree", Tone.OPEN
    """Its p-value is under 0.05, but its interval holds 0. Only the interval allows for the choice of models."""
    BELOW_ZERO = "below zero"
    UNDECIDED = "undecided"


class MethodRow(TableRow, table="method"):
    """One term of the regression of pair correlations on a shared concept and a shared method."""

    coding: Coding
    """What counts as the same method."""
    term: Term
    """The shared concept, the shared method, or the second minus the first."""
    estimate: float | None
    """What the term adds to a pair's rank correlation."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    p: float | None
    """The p-value for the term being above 0."""
    tail: str
    """The tail of that test, which is always `upper`."""
    test: MethodTest
    """Where the p-value comes from."""
    verdict: Sign | None
    """The side of zero on which the term is shown to lie."""
    withheld: Withheld | None = None
    """Why there is no verdict."""


class ConfoundingRow(TableRow, table="confounding"):
    """How far concept and method go together."""

    coding: Annotated[Coding, Header("Methods compared")]
    """What counts as the same method."""
    cramers_v: Annotated[float | None, Header("How far they go together (0 to 1)")]
    """Cramér's V of concept and method, from 0 to 1."""
    spanning_concepts: Annotated[int, Header("Concepts with several methods")]
    """How many concepts are measured by more than one method."""
    confounded: Annotated[bool, Header("Too close to tell apart")]
    """Whether the two are too close to tell apart with confidence."""
    judge_effect: bool = False
    """Whether an LLM judge is shown to raise agreement, though not by more than a shared concept does."""


_METHOD = {Coding.FORMATS: "answer format", Coding.JUDGE: "kind of scoring (LLM judge or not)"}
_CODINGS = {Coding.FORMATS: "By answer format", Coding.JUDGE: "By LLM judge or not"}
_TERMS = {Term.CONCEPT: "same concept", Term.FORMAT: "same method", Term.FORMAT_MINUS_CONCEPT: "method minus concept"}
_KINDS_OF_PAIR = np.array([(1, concept, method) for concept, method in product((0, 1), repeat=2)])
"""The method regression has only four distinct rows: an intercept, a shared concept and a shared method."""

METHOD_OVER_CONCEPT = Outcome(
    "method-over-concept",
    "alert",
    "Scoring method explains more than concept ({support}): {sizes}",
    "Confirm conclusions that rest on one scoring method with a second method.",
)
CONCEPT_OVER_METHOD = Outcome("concept-over-method", "result", "Concept explains more than method: {sizes}")
UNDECIDED = Outcome(
    "method-undecided", "result", "Whether method or concept explains more is undecided: {sizes}", "{remedy}"
)
JUDGE_EFFECT = Outcome(
    "judge-effect",
    "alert",
    "The judge leaves a mark: two benchmarks correlate {term} more when both or neither are scored by an LLM judge, "
    "whatever their concepts.",
    "Score one benchmark both ways, and give the second scoring with --alternative.",
)
CONFOUNDED = Outcome(
    "method-confounded",
    "warning",
    "Concept and {method} are confounded: Cramér's V is {cramers_v}, with {spanning} measured in more than one way. "
    "{upshot}.",
    "Score some benchmarks of one concept in a second way, such as by exact match and by a judge.",
    prominence=Prominence.IF_ROOM,
)
NO_FORMAT = Outcome(
    "no-format",
    "info",
    "The method effect leaves out {benchmarks}, for want of a format.",
    "Fill in the format column.",
)


def decide_sign(term: Estimate, p: float, spanning_concepts: int) -> Sign | None:
    if not term.has_interval or spanning_concepts == 0:
        return None
    if term.high < 0:
        return Sign.BELOW_ZERO
    if p < SIGNIFICANCE and term.estimate > 0:
        return Sign.ABOVE_ZERO if term.low > 0 else Sign.BY_TEST_ALONE
    return Sign.UNDECIDED


def decide_method_against_concept(difference: Estimate, spanning_concepts: int) -> Sign | None:
    """Neither answer is the default, so each needs the same two-sided interval."""
    if not difference.has_interval or spanning_concepts == 0:
        return None
    if difference.high < 0:
        return Sign.BELOW_ZERO
    if difference.low > 0:
        return Sign.ABOVE_ZERO
    return Sign.UNDECIDED


def decide_confounded(cramers_v: float, spanning_concepts: int, *, max_confounding: float, min_spanning: int) -> bool:
    return cramers_v > max_confounding or spanning_concepts < max(min_spanning, 1)


def decide_judge_effect(shared_judge: Estimate, judge_minus_concept: Sign | None, *, confounded: bool) -> bool:
    """A judge that outweighs the concept has a stronger finding of its own."""
    if confounded or judge_minus_concept in (None, Sign.ABOVE_ZERO, Sign.BY_TEST_ALONE):
        return False
    return shared_judge.low > 0


def decide_effect_is_gone(term: Estimate) -> bool:
    """So is one that cannot be computed: if one benchmark alone separates method from concept, it may be its own."""
    return not term.low > 0


class MethodFit:
    """The partial Mantel regression under one coding of format."""

    def __init__(self, panel: Panel, coding: Coding) -> None:
        self.panel = panel
        self.coding = coding
        members = [column for column, label in enumerate(panel.benchmarks) if label.concept and label.format]
        # A permutation moves benchmarks by their place, which must not depend on the order of the input.
        members.sort(key=lambda column: panel.names[column])
        labels = [panel.benchmarks[column] for column in members]
        if coding is Coding.JUDGE:
            methods = codes([label.format == JUDGE_FORMAT for label in labels])
        else:
            methods = codes([str(label.format) for label in labels])
        a, b = np.triu_indices(len(members), 1)
        pairs = panel.rho.numbers[np.ix_(members, members)][a, b]
        counted = panel.rho.counted[pairs]
        self.pairs = pairs[counted]
        self._families = np.asarray(panel.rho.families[self.pairs].any(0))
        self.families = int(self._families.sum())
        self.design = Design(codes([str(label.concept) for label in labels]), methods, a[counted], b[counted])

    def rows(self, terms: Sequence[Term] = tuple(Term)) -> list[MethodRow]:
        """Nothing where the terms cannot be separated."""
        two_terms = self.design.two_term_contrasts()
        if two_terms is None:
            return []
        concept, method = two_terms
        contrasts = {Term.CONCEPT: concept, Term.FORMAT: method, Term.FORMAT_MINUS_CONCEPT: method - concept}
        observed = self.panel.rho.values[self.pairs, 0]
        permutations, seed = self.panel.options.permutations, self.panel.seed
        p: dict[Term, float] = {}
        if not self.panel.recipe.permutes_within_formats:
            p = dict(zip(Term, self.design.joint_p(observed, permutations, seed), strict=True))
        elif Term.CONCEPT in terms:
            p = {Term.CONCEPT: self.design.within_format_p(observed, permutations, seed)}
            within_formats = self.design.concept_contrast()
            contrasts[Term.CONCEPT] = np.full(len(observed), np.nan) if within_formats is None else within_formats
        return [self._row(term, contrasts[term], p.get(term)) for term in terms]

    def varied_terms(self, variations: Variations) -> tuple[Floats, Floats]:
        """What a shared concept adds, and what a shared method does. They are NaN where they cannot be separated."""
        same_concept, same_method = self.design.same(self.design.concept), self.design.same(self.design.format)
        kinds = [
            self.pairs[(same_concept == concept) & (same_method == method)] for _, concept, method in _KINDS_OF_PAIR
        ]
        sums, counts = (np.stack(each, axis=1) for each in zip(*map(variations.sums, kinds), strict=True))
        terms = np.linalg.pinv((_KINDS_OF_PAIR.T * counts[:, None]) @ _KINDS_OF_PAIR) @ _KINDS_OF_PAIR.T @ sums
        terms[np.count_nonzero(counts, axis=1) < _KINDS_OF_PAIR.shape[1]] = np.nan
        return terms[:, 1], terms[:, 2]

    def _row(self, term: Term, contrast: Floats, permutation_p: float | None) -> MethodRow:
        statistic = self._combined(contrast)
        result = self.panel.estimate(statistic)
        p = self.panel.p_above_zero(statistic) if permutation_p is None else permutation_p
        spanning = self.design.spanning_concepts()
        verdict = decide_sign(result, p, spanning)
        if term is Term.FORMAT_MINUS_CONCEPT and self.panel.recipe.compares_terms_by_interval:
            verdict = decide_method_against_concept(result, spanning)
        return MethodRow(
            coding=self.coding,
            term=term,
            **result.fields(),
            p=p if result.has_interval else None,
            tail="upper",
            test=MethodTest.JACKKNIFE if permutation_p is None else MethodTest.PERMUTATION,
            verdict=verdict,
            withheld=decide_withheld(result, confounded=spanning == 0),
        )

    def _combined(self, contrast: Floats) -> Statistic:
        rho = self.panel.rho
        if rho.counted.all():
            # With no NaN to avoid, weights on every pair spare a copy of the resamples.
            weights = np.zeros(len(rho.values))
            weights[self.pairs] = contrast
            values = weights @ rho.values
        else:
            values = contrast @ rho.values[self.pairs]
        return Statistic(values, self._families)


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel = inquiry.panel
    rows: list[MethodRow] = []
    confounding = []
    for coding in Coding:
        fit = MethodFit(panel, coding)
        terms = {row.term: row for row in fit.rows()}
        if not terms:
            why = f"sharing a concept and sharing the {_METHOD[coding]} do not vary separately in this grid"
            judged = ", one of them llm-judge" if coding is Coding.JUDGE else ""
            remedy = f"Give each benchmark a format, and add a concept measured in two formats{judged}."
            yield unsupported(f"method effect ({coding} coding)", why, remedy)
            continue
        rows += terms.values()
        confounding.append(_confounding(fit, terms))
        yield from _findings(fit, terms, confounding[-1], evidence)
    evidence.put(MethodRow, rows)
    evidence.put(ConfoundingRow, confounding)

    without_format = [label.benchmark for label in panel.benchmarks if label.concept and not label.format]
    if rows and without_format:
        yield NO_FORMAT.about("format", BenchmarkRow, benchmarks=listing(without_format))


def _confounding(fit: MethodFit, terms: dict[Term, MethodRow]) -> ConfoundingRow:
    options = fit.panel.options
    cramers_v = fit.design.cramers_v()
    spanning = fit.design.spanning_concepts()
    confounded = decide_confounded(
        cramers_v, spanning, max_confounding=options.max_confounding, min_spanning=options.min_spanning
    )
    judge_effect = fit.coding is Coding.JUDGE and decide_judge_effect(
        estimate_of(terms[Term.FORMAT]), terms[Term.FORMAT_MINUS_CONCEPT].verdict, confounded=confounded
    )
    return ConfoundingRow(
        coding=fit.coding,
        cramers_v=cramers_v,
        spanning_concepts=spanning,
        confounded=confounded,
        judge_effect=judge_effect,
    )


def _findings(
    fit: MethodFit, terms: Mapping[Term, MethodRow], confounding: ConfoundingRow, evidence: Evidence
) -> Iterator[Finding]:
    coding, shared, difference = fit.coding.value, terms[Term.FORMAT], terms[Term.FORMAT_MINUS_CONCEPT]
    if confounding.confounded:
        yield CONFOUNDED.about(
            coding,
            confounding,
            method=_METHOD[fit.coding],
            cramers_v=number(confounding.cramers_v),
            spanning=count(confounding.spanning_concepts, "concept"),
            upshot="Read the method effect with care" if confounding.spanning_concepts else "There is no verdict",
        )
    sizes = f"the same {_METHOD[fit.coding]} adds {stated(shared, signed=True)} to a pair's correlation"
    concept = terms[Term.CONCEPT]
    if defined(concept.estimate) and fit.panel.recipe.permutes_within_formats:
        # The difference is between the terms of one fit, so the concept's row would not add up to it.
        in_this_fit = number(or_nan(shared.estimate) - or_nan(difference.estimate), signed=True)
        sizes += f", the same concept {in_this_fit}, or {stated(concept, signed=True)} with the methods held equal"
    elif defined(concept.estimate):
        sizes += f", the same concept {stated(concept, signed=True)}"
    sizes += ". The two are confounded in this grid." if confounding.confounded else "."

    leaves_a_mark = confounding.judge_effect
    if difference.verdict is Sign.BELOW_ZERO:
        yield CONCEPT_OVER_METHOD.about(coding, shared, sizes=sizes)
    elif difference.verdict is Sign.UNDECIDED:
        remedy = what_would_decide(clusters_needed(estimate_of(difference), 0, fit.panel.families))
        yield UNDECIDED.about(coding, shared, sizes=sizes, remedy=remedy)
    elif difference.verdict is not None:
        support = f"by {stated(difference, signed=True)}"
        if not fit.panel.recipe.compares_terms_by_interval:
            support += f", going by the test alone: upper-tail {p_value(or_nan(difference.p))}"
        alert = METHOD_OVER_CONCEPT.about(coding, difference, support=support, sizes=sizes)
        fragile = _hangs_on(fit, Term.FORMAT_MINUS_CONCEPT, alert)
        yield unless_fragile(alert, fragile, evidence)
        if fragile and fit.coding is Coding.JUDGE:  # A judge that may not outweigh the concept can still matter.
            leaves_a_mark = decide_judge_effect(estimate_of(shared), Sign.UNDECIDED, confounded=confounding.confounded)

    if leaves_a_mark:
        alert = JUDGE_EFFECT.about(coding, shared, term=stated(shared, signed=True))
        yield unless_fragile(alert, _hangs_on(fit, Term.FORMAT, alert), evidence)


def _hangs_on(fit: MethodFit, term: Term, alert: Finding) -> list[FragileRow]:
    if not fit.panel.recipe.tests_fragility:
        return []
    variations = Variations(fit.panel)
    concept, method = fit.varied_terms(variations)
    results = variations.estimates(method if term is Term.FORMAT else method - concept, fit.families)
    return variations.undoing(alert, results, map(decide_effect_is_gone, results))


def section(record: Record) -> Section:
    marks = []
    for row in record.rows_of(MethodRow):
        tone = tone_of(row.verdict)
        if row.term is Term.FORMAT_MINUS_CONCEPT and row.verdict in (Sign.ABOVE_ZERO, Sign.BELOW_ZERO):
            tone = Tone.BAD if row.verdict is Sign.ABOVE_ZERO else Tone.GOOD  # No other term's sign is good or bad.
        marks.append(Mark(_TERMS[row.term], row, row.verdict or "", tone, _CODINGS[row.coding]))
    return Section(
        "Does the scoring method explain more than the concept?",
        "How much higher two benchmarks correlate when they share a concept, or a way of scoring. If method minus "
        "concept lies above zero, how a benchmark is scored matters more than what it claims to measure. That "
        "difference comes from one fit of both terms. By default the concept's own line comes from another, which "
        "holds the methods equal, so the three need not add up.",
        "Where each concept has its own format, the two cannot be separated; a caution above then says so.",
        {"method": forest(marks, "Added to a pair's correlation")},
        folded=[
            saved(record, MethodRow, "Terms and tests", _term_columns),
            saved(record, ConfoundingRow, "How far concept and format go together"),
        ],
        evidence=[MethodRow.table, ConfoundingRow.table],
    )


def _term_columns(row: MethodRow) -> dict[str, Shown]:
    return {
        "Methods compared": _CODINGS[row.coding],
        "What a pair shares": _TERMS[row.term],
        "Added to its correlation": Interval.of(row),
        "p-value": PValue(row.p),
        "Test": row.test,
        "Verdict": row.verdict,
    }


def methods(record: Record) -> Statements:
    options = record.settings_as(ValidityOptions)
    if all(row.p is None for row in record.rows_of(MethodRow)):
        return
    test = f"{options.permutations:,} permutations" if options.preset == "paper" else "the jackknife"
    yield Statement(
        "The correlations were regressed on shared concept and shared format (a partial Mantel test), and the "
        f"difference of the two terms was tested by {test}"
    )


CHECK = Check(run, [MethodRow, ConfoundingRow], section, methods, figures=["method"])
