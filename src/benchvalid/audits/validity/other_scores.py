"""Does a second table of scores agree with the audited one? It is a `--reference`, or an `--alternative` scoring."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import Annotated, NamedTuple

import numpy as np

from benchvalid.audits.validity.common import or_nan, unsupported
from benchvalid.audits.validity.inquiry import Screening
from benchvalid.audits.validity.panel import CORRELATION, DIFFERENCE, Panel, oriented
from benchvalid.core.findings import Finding, Outcome, Prominence
from benchvalid.core.labels import JUDGE_FORMAT
from benchvalid.core.scores import Scores
from benchvalid.core.tables import Header, TableRow
from benchvalid.core.text import defined, listing, name_key, number, stated
from benchvalid.errors import InputError
from benchvalid.stats.arrays import Floats
from benchvalid.stats.ranks import spearman
from benchvalid.stats.resample import Estimate

_FEWEST_REFERENCE_MODELS = 3
_ROUNDING = 1e-9


class ReferenceRow(TableRow, table="reference"):
    """How a benchmark's scores compare with the reference scores."""

    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    models: Annotated[int, Header("Shared models")]
    """How many models have both scores."""
    spearman: Annotated[float | None, Header("Rank correlation")]
    """The rank correlation of the two."""
    rmse: Annotated[float | None, Header("Typical difference in score")]
    """Their root mean squared difference, in the unit of the scores."""


class Rescoring(StrEnum):
    AGREEMENT = "agreement"
    CHANGE_WITH_CONCEPT = "change_with_concept"
    CHANGE_WITH_JUDGED = "change_with_judged"


class AlternativeRow(TableRow, table="alternatives"):
    """What moves when one benchmark is scored in a second way."""

    condition: Annotated[str, Header("Other scoring")]
    """The label of the alternative scoring."""
    benchmark: Annotated[str, Header("Benchmark")]
    """The benchmark."""
    statistic: Annotated[Rescoring, Header("What is measured")]
    """The agreement of its two scorings, or the change in its agreement with its concept or with judged benchmarks."""
    estimate: Annotated[float, Header("Estimate")]
    """A rank correlation, or the alternative's mean rank correlation minus the main scoring's."""
    low: float | None
    """The low end of its 95% interval."""
    high: float | None
    """The high end of its 95% interval."""
    scorer_effect: bool = False
    """Whether this is a change whose interval excludes 0."""


UNMATCHED = Outcome(
    "unmatched-names",
    "warning",
    "{names} has scores for {benchmarks}, which the audit does not hold.",
    "Spell the names alike in both.",
    prominence=Prominence.ASKED,
)
UNLIKE_REFERENCE = Outcome(
    "reference-disagrees",
    "warning",
    "{names} orders {models} models unlike the reference (Spearman {rho}, RMSE {rmse:.3g}).",
    "Read some replies: the score may track the answer format. {fate}",
    prominence=Prominence.ASKED,
    counts_against_claim=True,
)
LIKE_REFERENCE = Outcome(
    "reference-agrees",
    "result",
    "The scores order the models like the reference on {names}, with a Spearman correlation of {least} or more.",
    prominence=Prominence.ASKED,
)
AGREEMENT = Outcome(
    "alternative-agreement",
    "result",
    "Scored by {scorer}, {names} agrees with its main scoring at {correlation}.",
    prominence=Prominence.ASKED,
)
SCORER_EFFECT = Outcome(
    "scorer-effect",
    "alert",
    "Scored by {scorer}, {names} changes its agreement with {others} by {change}.",
    "The items are the same, so this is the scorer's doing. Name the scorer beside the score.",
    prominence=Prominence.ASKED,
)
_COMPARED_WITH = {
    Rescoring.CHANGE_WITH_CONCEPT: "its own concept",
    Rescoring.CHANGE_WITH_JUDGED: "other judged benchmarks",
}


def decide_unlike_reference(correlation: float, least: float) -> bool:
    return correlation < least - _ROUNDING


def decide_scorer_effect(change: Estimate) -> bool:
    return change.low > 0 or change.high < 0


class Aligned(NamedTuple):
    values: Floats
    """Oriented and laid out like the panel's own."""
    columns: list[int]
    """The benchmarks that it covers."""
    findings: list[Finding]


def aligned(other: Scores, panel: Panel, option: str) -> Aligned:
    rows = _places(other.models, [label.model for label in panel.models])
    columns = _places(other.benchmarks, panel.names)
    for what, places, names in (("model", rows, other.models), ("benchmark", columns, other.benchmarks)):
        if not places:
            raise InputError(
                f"{option} {listing(source.name for source in other.sources)}: no {what} in it ({listing(names)}) "
                "is in the audited scores. Spell the names alike in both."
            )
    values = np.full(panel.values.shape, np.nan)
    values[np.ix_(list(rows.values()), list(columns.values()))] = other.values[np.ix_(list(rows), list(columns))]

    findings = [finding for finding in other.findings if finding.severity == "warning"]
    unknown = [name for place, name in enumerate(other.benchmarks) if place not in columns]
    if unknown:
        findings.append(UNMATCHED.about(option, benchmarks=listing(unknown)))
    return Aligned(oriented(values, panel.benchmarks), list(columns.values()), findings)


def _places(theirs: Sequence[str], ours: Sequence[str]) -> dict[int, int]:
    """From the place of each of their names to its place among ours, where it has one."""
    our_place = {name_key(name): place for place, name in enumerate(ours)}
    return {place: our_place[name_key(name)] for place, name in enumerate(theirs) if name_key(name) in our_place}


def screen_reference(screening: Screening, reference: Scores) -> None:
    panel = screening.panel
    other = aligned(reference, panel, "--reference")
    screening.findings += other.findings
    rows = []
    too_thin, alike = [], []
    for column in other.columns:
        name = panel.names[column]
        ours, theirs = panel.values[:, column], other.values[:, column]
        differences = (ours - theirs)[~np.isnan(ours - theirs)]
        if len(differences) < _FEWEST_REFERENCE_MODELS:
            too_thin.append(name)
            continue
        rho = spearman(ours, theirs)
        rmse = float(np.sqrt(np.mean(differences**2)))
        rows.append(ReferenceRow(benchmark=name, models=len(differences), spearman=rho, rmse=rmse))
        is_unlike = decide_unlike_reference(rho, panel.options.min_reference)
        if defined(rho) and not is_unlike:
            alike.append(rows[-1])
        if is_unlike and not screening.is_out(name):
            screening.fail(name, UNLIKE_REFERENCE, ReferenceRow, models=len(differences), rho=number(rho), rmse=rmse)
    if alike:
        least = min(alike, key=lambda row: or_nan(row.spearman))
        names = [row.benchmark for row in alike]
        screening.findings.append(LIKE_REFERENCE.about(names, least, least=number(least.spearman)))
    if too_thin:
        why = f"it shares under {_FEWEST_REFERENCE_MODELS} models on {listing(too_thin)}"
        screening.findings.append(unsupported("test against the reference", why, "Add reference scores."))
    screening.put(ReferenceRow, rows)


def swap_rows(panel: Panel, condition: str, column: int, scores: Floats) -> Iterator[AlternativeRow]:
    """One benchmark scored two ways holds the concept fixed, so what moves is the method's doing."""
    peers = panel.peers_of(column)
    judged = [
        other
        for other, label in enumerate(panel.benchmarks)
        if label.format == JUDGE_FORMAT and other != column and other not in peers
    ]
    part = panel.of_benchmarks([column, column, *peers, *judged])
    main, alternative = [0], [1]
    peers_at = range(2, 2 + len(peers))
    judged_at = range(peers_at.stop, len(part.benchmarks))
    part.values[:, alternative[0]] = scores

    rho = part.rho
    statistics = {
        Rescoring.AGREEMENT: rho.mean(main, alternative),
        Rescoring.CHANGE_WITH_CONCEPT: rho.mean(alternative, peers_at) - rho.mean(main, peers_at),
        Rescoring.CHANGE_WITH_JUDGED: rho.mean(alternative, judged_at) - rho.mean(main, judged_at),
    }
    for name, statistic in statistics.items():
        if not statistic.defined:
            continue
        is_change = name is not Rescoring.AGREEMENT
        result = part.estimate(statistic, DIFFERENCE if is_change else CORRELATION)
        yield AlternativeRow(
            condition=condition,
            benchmark=panel.names[column],
            statistic=name,
            **result.fields(),
            scorer_effect=is_change and decide_scorer_effect(result),
        )


def swap_findings(rows: list[AlternativeRow]) -> Iterator[Finding]:
    for row in rows:
        if row.statistic is Rescoring.AGREEMENT:
            yield AGREEMENT.about(row.benchmark, row, scorer=row.condition, correlation=stated(row))
        elif row.scorer_effect:
            others, change = _COMPARED_WITH[row.statistic], stated(row, signed=True)
            yield SCORER_EFFECT.about(row.benchmark, row, scorer=row.condition, others=others, change=change)
