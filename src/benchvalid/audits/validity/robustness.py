"""Do the headlines hold, and do they survive a change of era or of judge, and removing the general factor?"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from itertools import chain
from typing import NamedTuple

import numpy as np

from benchvalid.audits.validity.common import estimate_of, unsupported, what_would_decide
from benchvalid.audits.validity.discrimination import SMALLEST_DISTINCTION
from benchvalid.audits.validity.fragile import FragileRow, Variations, unless_fragile
from benchvalid.audits.validity.headlines import (
    Change,
    Condition,
    Criterion,
    Headline,
    HeadlineRow,
    decide_by_interval,
    decide_meets,
    factor_removed_rows,
    headline_rows,
    varied_headline,
)
from benchvalid.audits.validity.inquiry import Declared, Inquiry
from benchvalid.audits.validity.other_scores import AlternativeRow, aligned, swap_findings, swap_rows
from benchvalid.audits.validity.overview import ModelRow
from benchvalid.audits.validity.panel import Panel
from benchvalid.core.check import Check
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.layout import Cell, Section, Table
from benchvalid.core.progress import with_progress
from benchvalid.core.record import Record
from benchvalid.core.tables import Evidence
from benchvalid.core.text import Interval, count, number, stated
from benchvalid.errors import InputError
from benchvalid.report.listings import PValue, Shown, saved
from benchvalid.stats.arrays import Floats
from benchvalid.stats.resample import Estimate, clusters_needed

_DATE_CONDITIONS = (Condition.EARLIER, Condition.LATER, Condition.DATE_ADJUSTED)
_NEEDS = {
    Headline.CONVERGENCE_GAP: "a capability concept and a safety concept, each with two benchmarks",
    Headline.WITHIN_MINUS_BETWEEN: "two capability concepts, one of them with two benchmarks",
    Headline.CAPABILITY_PULL: "a capability concept and two safety concepts",
    Headline.PARENT_MINUS_TARGET: "sub-scores with a parent and a target, one target under two parents",
}
_OPENINGS = {True: "The data show that", False: "The data do not show that", None: "It is undecided whether"}
_STATEMENTS = {
    Headline.CONVERGENCE_GAP: "Capability labels converge more than safety labels",
    Headline.WITHIN_MINUS_BETWEEN: "Concepts blur into each other",
    Headline.CAPABILITY_PULL: "Safety follows capability more than other safety concepts",
    Headline.OPPOSED: "Two concepts run against each other",
    Headline.FORMAT_MINUS_CONCEPT: "The judge matters more than the concept",
    Headline.PARENT_MINUS_TARGET: "Sub-scores follow their benchmark, not their target",
    Headline.RELABEL: "A benchmark follows another concept",
}
_ANSWERS = {True: "holds", False: "does not hold", None: "undecided"}
_CHANGES_SHOWN = (Change.GAIN_OF_POWER, Change.LOSS_OF_POWER, Change.REVERSAL)


def _claim(code: str, statement: str, prominence: Prominence = Prominence.USUAL) -> Outcome:
    """It is raised to an alert where its answer is bad news."""
    return Outcome(code, "result", f"{{opening}} {statement}: {{estimate}}.", "{remedy}", prominence=prominence)


CONVERGENCE_GAP = _claim(
    "convergence-gap", "capability benchmarks agree within their labels more than safety benchmarks do"
)
WITHIN_MINUS_BETWEEN = _claim("within-minus-between", "a shared {label} adds almost nothing to agreement")
CAPABILITY_PULL = _claim(
    "capability-pull", "safety concepts follow capability more closely than they follow each other"
)
PARENT_MINUS_TARGET = _claim(
    "parent-minus-target", "sub-scores follow their benchmark more closely than their target group"
)
OPPOSED = _claim("opposed", "{row.named} and {row.against} run against each other", Prominence.ASKED)
NEGATIVE_CONTROL = _claim(
    "negative-control",
    "the negative control {row.named} keeps its label against every capability concept",
    Prominence.ASKED,
)
_CLAIMS = {
    Headline.CONVERGENCE_GAP: CONVERGENCE_GAP,
    Headline.WITHIN_MINUS_BETWEEN: WITHIN_MINUS_BETWEEN,
    Headline.CAPABILITY_PULL: CAPABILITY_PULL,
    Headline.PARENT_MINUS_TARGET: PARENT_MINUS_TARGET,
    Headline.OPPOSED: OPPOSED,
    Headline.RELABEL: NEGATIVE_CONTROL,
}
REVERSAL = Outcome(
    "reversal",
    "alert",
    "The {statistic} result ({row.subject}) reverses under the condition '{row.condition}': {estimate}.",
    "State the condition when you cite it.",
)
SEPARATE_CONCEPTS = Outcome(
    "separate-concepts",
    "result",
    "The concepts still separate once the general factor is removed: {size}",
    "Their labels carry some information.",
)
ONE_FACTOR = Outcome(
    "one-factor", "result", "With the general factor removed, rank correlations show no separate concepts: {size}"
)
ERA_SPLIT = Outcome("era-split", "info", "The eras split at {split}: {sizes}.", "Move it with --split-date.")


def decide_change(
    criterion: Criterion, *, before: float, held: bool | None, after: Estimate, holds: bool | None, newly_holds: Change
) -> Change | None:
    """Tell a reversal from a loss of power. `newly_holds` is the preset's answer when only the test's outcome rose."""
    if held is None:
        return None
    if holds == held:
        return Change.SAME
    if decide_meets(after.estimate, criterion) == decide_meets(before, criterion):
        return newly_holds if holds else Change.LOSS_OF_POWER
    if decide_by_interval(after, criterion) is None:
        return Change.UNDECIDED
    return Change.REVERSAL


def decide_surprising(headline: Headline, *, holds: bool | None) -> bool:
    """The user expects opposed concepts and negative controls to hold. Any other headline is bad news if it does."""
    if headline in (Headline.OPPOSED, Headline.RELABEL):
        return holds is False
    return holds is True


def decide_alert(headline: Headline, *, holds: bool | None) -> bool:
    """A gap between two domains is evidence against no score in particular, and the judge has its own finding."""
    if headline in (Headline.CONVERGENCE_GAP, Headline.FORMAT_MINUS_CONCEPT):
        return False
    return decide_surprising(headline, holds=holds)


def decide_headline_is_gone(result: Estimate, criterion: Criterion, *, holds: bool | None) -> bool:
    return result.has_interval and decide_by_interval(result, criterion) != holds


class _Variant(NamedTuple):
    """The grid under one condition."""

    condition: str
    panel: Panel
    sub_scores: Panel


def run(inquiry: Inquiry, evidence: Evidence) -> Iterator[Finding]:
    panel, declared = inquiry.panel, inquiry.declared
    whole = _Variant(Condition.ALL, panel, inquiry.screening.kept(sub_scores=True))
    baselines = headline_rows(panel, whole.sub_scores, declared, Condition.ALL)
    main = [row for row in baselines if row.without is None]
    for row in main:
        # The method effect and a hypothesis of --relabel have findings in their own checks.
        is_worded_here = row.is_negative_control if row.statistic is Headline.RELABEL else row.statistic in _CLAIMS
        if row.withheld is None and is_worded_here:
            finding = _answer_to(panel, row)
            is_alert = decide_alert(row.statistic, holds=row.holds)
            yield unless_fragile(finding, _hangs_on(whole, declared, row, finding) if is_alert else [], evidence)
    yield from _not_tested(declared, main)
    factor_removed = _with_changes(panel, baselines, factor_removed_rows(panel, declared))
    yield _general_factor(panel, next(iter(factor_removed), None))

    rows = list(baselines)
    notes: list[Finding] = []
    dated = with_progress(_by_date(whole, notes), "Eras and dates", len(_DATE_CONDITIONS))
    for variant in chain(dated, _by_scoring(inquiry, whole, evidence, notes)):
        tested = headline_rows(variant.panel, variant.sub_scores, declared, variant.condition)
        for row in _with_changes(panel, baselines, tested):
            rows.append(row)
            if row.change is Change.REVERSAL:
                alert = _about(row, REVERSAL, statistic=row.statistic.replace("_", " "))
                yield unless_fragile(alert, _hangs_on(variant, declared, row, alert), evidence)
    evidence.put(HeadlineRow, [*rows, *factor_removed])
    yield from notes
    yield from swap_findings(evidence.rows_of(AlternativeRow))


def _by_date(whole: _Variant, notes: list[Finding]) -> Iterator[_Variant]:
    """One variant at a time, since each holds all of its resamples. What could not be done is added to `notes`."""
    _, panel, sub_scores = whole
    days = np.array([model.release_date.toordinal() if model.release_date else np.nan for model in panel.models])
    dated = ~np.isnan(days)
    fewest = panel.options.min_shared
    if dated.sum() < fewest or np.ptp(days[dated]) == 0:
        why = f"only {count(int(dated.sum()), 'model')} of {len(days)} came with a release date, or all share one"
        notes.append(unsupported("era split or date adjustment", why, "Add release_date to --models."))
        return

    split = panel.options.split_date or _median_split(days[dated])
    earlier, later = days < split.toordinal(), days >= split.toordinal()
    sizes = f"{count(int(earlier.sum()), 'model')} before, {later.sum()} from then on"
    if not dated.all():
        sizes += f", {(~dated).sum()} undated"
    notes.append(ERA_SPLIT.about("release date", ModelRow, split=split, sizes=sizes))
    for era, chosen in ((Condition.EARLIER, earlier), (Condition.LATER, later)):
        if chosen.sum() >= fewest:
            yield _Variant(era, panel.of_models(chosen), sub_scores.of_models(chosen))
        else:
            why = f"it has only {count(int(chosen.sum()), 'model')}"
            notes.append(unsupported(f"{era} era", why, "Move --split-date, or add models."))
    yield _Variant(
        Condition.DATE_ADJUSTED,
        replace(panel.of_models(dated), given=days[dated]),
        replace(sub_scores.of_models(dated), given=days[dated]),
    )


def _median_split(days: Floats) -> date:
    """The median date, or the next one where the earliest date is so common that no model precedes the median."""
    median = np.median(days)
    if median > days.min():
        return date.fromordinal(int(np.ceil(median)))
    return date.fromordinal(int(days[days > median].min()))


def _by_scoring(inquiry: Inquiry, whole: _Variant, evidence: Evidence, notes: list[Finding]) -> Iterator[_Variant]:
    """A variant for each --alternative. What each one moves on its own benchmarks is put in the evidence."""
    unscreened = inquiry.screening.panel
    swaps: list[AlternativeRow] = []
    for name, scores in inquiry.alternatives.items():
        if name in tuple(Condition):
            raise InputError(f"--alternative {name}: that label names a built-in condition. Choose another.")
        other = aligned(scores, unscreened, f"--alternative {name}")
        notes += other.findings
        rescored = {unscreened.names[column]: other.values[:, column] for column in other.columns}
        for column, benchmark in enumerate(whole.panel.names):
            if benchmark in rescored:
                swaps += swap_rows(whole.panel, name, column, rescored[benchmark])
        evidence.put(AlternativeRow, swaps)
        yield _Variant(name, _rescored(whole.panel, rescored), _rescored(whole.sub_scores, rescored))


def _rescored(panel: Panel, rescored: Mapping[str, Floats]) -> Panel:
    values = panel.values.copy()
    for column, name in enumerate(panel.names):
        values[:, column] = rescored.get(name, values[:, column])
    return replace(panel, values=values)


def _with_changes(panel: Panel, baselines: list[HeadlineRow], rows: list[HeadlineRow]) -> list[HeadlineRow]:
    baseline_of = {(row.statistic, row.subject): row for row in baselines}
    compared = []
    for row in rows:
        baseline = baseline_of.get((row.statistic, row.subject))
        change = None
        if baseline is not None:
            change = decide_change(
                row.criterion,
                before=baseline.estimate,
                held=baseline.holds,
                after=estimate_of(row),
                holds=row.holds,
                newly_holds=Change.LOSS_OF_POWER if panel.recipe.holds_by_interval else Change.GAIN_OF_POWER,
            )
        compared.append(replace(row, change=change))
    return compared


def _hangs_on(variant: _Variant, declared: Declared, row: HeadlineRow, alert: Finding) -> list[FragileRow]:
    if not variant.panel.recipe.tests_fragility or row.statistic is Headline.RELABEL:
        return []
    tested = variant.sub_scores if row.statistic is Headline.PARENT_MINUS_TARGET else variant.panel
    variations = Variations(tested)
    results = variations.estimates(varied_headline(variations, declared, row), row.families or tested.families)
    gone = [decide_headline_is_gone(result, row.criterion, holds=row.holds) for result in results]
    return variations.undoing(alert, results, gone, None if row.condition == Condition.ALL else row.condition)


def _about(row: HeadlineRow, outcome: Outcome, **facts: object) -> Finding:
    names = filter(None, (row.named, row.against))
    return outcome.about(names, row, subject=row.subject, row=row, estimate=stated(row, signed=True), **facts)


def _answer_to(panel: Panel, row: HeadlineRow) -> Finding:
    outcome, remedy = _CLAIMS[row.statistic], ""
    if row.holds is None:
        cut = SMALLEST_DISTINCTION if row.criterion is Criterion.SMALL else 0
        remedy = what_would_decide(clusters_needed(estimate_of(row), cut, panel.families))
    elif panel.recipe.alerts_on_headlines and decide_surprising(row.statistic, holds=row.holds):
        remedy = "Cite the benchmark, not its label." if row.named is None else "Check these labels and directions."
        if decide_alert(row.statistic, holds=row.holds):
            outcome = replace(outcome, severity="alert")
    label = "capability label" if panel.has_domains else "label"
    opening = _OPENINGS[row.holds]
    if _holds_by_test_alone(row):
        opening = "By the published rule, though not by the interval, it holds that"
    return _about(row, outcome, opening=opening, label=label, remedy=remedy)


def _holds_by_test_alone(row: HeadlineRow) -> bool:
    """The published recipe goes by a p-value or a bare estimate, which the interval need not bear out."""
    return row.holds is True and row.low is not None and not decide_by_interval(estimate_of(row), row.criterion)


def _not_tested(declared: Declared, main: list[HeadlineRow]) -> Iterator[Finding]:
    tested = {row.statistic for row in main}
    for headline, needs in _NEEDS.items():
        if headline not in tested:
            title = f"test of {headline.replace('_', ' ')}"
            yield unsupported(title, f"it needs {needs}", "Add them, with labels in --benchmarks.")

    controls = {row.named for row in main if row.is_negative_control}
    opposed = {(row.named, row.against) for row in main if row.statistic is Headline.OPPOSED}
    missing = [name for name in declared.negative_controls if name not in controls]
    missing += [f"{a}:{b}" for a, b in declared.opposed if (a, b) not in opposed]
    for hypothesis in missing:
        why = "a benchmark it needs was screened out or has no peer to be compared with"
        yield unsupported(f"test of {hypothesis}", why, "Add benchmarks, or use --keep-all.")


def _general_factor(panel: Panel, row: HeadlineRow | None) -> Finding:
    if row is None or row.concepts_separate is None:
        why = f"it needs four capability benchmarks in two concepts, and {panel.options.min_families} model families"
        return unsupported("general-factor test", why, "Add benchmarks or models.")
    size = f"within minus between is {stated(row, signed=True)}."
    if not panel.recipe.fits_general_factor:
        built_in = number(-1 / (len(panel.capability_benchmarks) - 1))
        size += f" After a principal component, residual correlations average {built_in} by construction."
    return _about(row, SEPARATE_CONCEPTS if row.concepts_separate else ONE_FACTOR, size=size)


def section(record: Record) -> Section:
    lines: dict[Cell, dict[str, HeadlineRow]] = defaultdict(dict)
    for row in record.rows_of(HeadlineRow):
        if row.without is None:
            statement = "A control keeps its label" if row.is_negative_control else _STATEMENTS[row.statistic]
            lines[Cell(statement, f"{row.subject}; {row.criterion}")][row.condition] = row
    conditions = list(dict.fromkeys(condition for line in lines.values() for condition in line))
    rows = [[statement, *(_answer_cell(line.get(name)) for name in conditions)] for statement, line in lines.items()]
    headers = ["Statement", *("All models" if name == Condition.ALL else name for name in conditions)]
    every = "Every headline, also with each concept left out"
    return Section(
        "Do the conclusions survive other conditions?",
        "Each statement is tested again on earlier and later models, with release date held fixed, and under any "
        "other scoring that you gave. A reversal contradicts the first column; a loss of power fails to repeat it.",
        "'Holds' means that the statement is true of this grid, which need not be good news.",
        shown=Table("", headers, rows) if rows else None,
        folded=[
            saved(record, HeadlineRow, every, _columns, flagged=lambda row: row.change is Change.REVERSAL),
            saved(record, AlternativeRow, "Under another scorer", flagged=lambda row: row.scorer_effect),
        ],
        evidence=[HeadlineRow.table, AlternativeRow.table],
    )


def _answer_cell(row: HeadlineRow | None) -> Cell:
    if row is None:
        return Cell("–")
    answer = "holds by the published rule, not by the interval" if _holds_by_test_alone(row) else _ANSWERS[row.holds]
    if row.change in _CHANGES_SHOWN:
        answer += f" ({row.change})"
    if row.change is Change.REVERSAL:
        return Cell(answer, stated(row), "bad")
    return Cell(answer, stated(row), "open" if row.holds is None else "")


def _columns(row: HeadlineRow) -> dict[str, Shown]:
    return {
        "Statement": _STATEMENTS.get(row.statistic, row.statistic),
        "About": row.subject,
        "Condition": Cell(row.condition, f"without {row.without}" if row.without else ""),
        "Estimate": Interval.of(row),
        "Holds if": row.criterion,
        "Holds": row.holds,
        "p-value": PValue(row.p),
        "Change": row.change,
    }


CHECK = Check(run, [HeadlineRow, AlternativeRow], section)
